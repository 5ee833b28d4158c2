"""The JSON API."""

import logging
import threading
import traceback
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import msgspec
from dash.exceptions import DependencyException
from flask import Blueprint, Response, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from explainers.packing import as_json
from explainers.registry import method_named
from models.errors import Refusal
from server.context import caller, for_links, workspace
from workspace.allowance import Busy
from workspace.callers import Forbidden
from workspace.jobs.job import Fault
from workspace.projects import UnknownProject

THREADS = 64
LARGEST_SETTINGS = 128 << 20
api = Blueprint("api", __name__, url_prefix="/api")
log = logging.getLogger("whyboard")
_owners_waiting, _links_waiting = threading.BoundedSemaphore(THREADS // 2), threading.BoundedSemaphore(THREADS // 8)

# A read-only link chooses what to look at. The settings that decide how hard to work keep their defaults.
LINK_METHODS = ("anchor", "counterfactual", "ice", "importance", "interactions", "lime", "lime_text", "predict", "shap")
LINK_SETTINGS = ("feature", "frozen", "kind", "metric", "output", "row", "rows", "scale", "seed", "threshold")
LINK_ROWS = 100


@contextmanager
def waiting() -> Iterator[None]:
    """Around a call that blocks on a job: too many would leave no thread for pages and the health check."""
    seats = _owners_waiting if caller().owner else _links_waiting
    if not seats.acquire(blocking=False):
        raise ServiceUnavailable("Too many calls are waiting. Try again shortly.", retry_after=2)
    try:
        yield
    finally:
        seats.release()


@api.get("/projects")
def list_projects() -> ResponseReturnValue:
    return jsonify(projects=[{"id": each.id, "name": each.manifest.name} for each in workspace().projects])


@api.delete("/projects/<id>")
def delete_project(id: str) -> ResponseReturnValue:
    workspace().delete(workspace().projects.get(id))
    return "", 204


@api.post("/projects/<id>/<name>")
@for_links
def run_method(id: str, name: str) -> ResponseReturnValue:
    caller().admit("explore", id)
    project, method = workspace().projects.get(id), method_named(name)
    request.max_content_length = request.max_content_length or LARGEST_SETTINGS
    try:
        fields = msgspec.json.decode(request.get_data() or b"{}")
    except msgspec.DecodeError as error:
        raise Refusal(f"The settings are not JSON: {error}") from error
    if not caller().owner:
        _admit_link(name, fields if isinstance(fields, dict) else {})
    settings = method.parse(fields)
    with waiting():
        result = workspace().result(project, settings, caller())
    return Response(as_json(settings, result), mimetype="application/json")


def _admit_link(method: str, given: dict[str, Any]) -> None:
    if method not in LINK_METHODS:
        raise Forbidden(f"Through the API, a read-only link may ask for: {', '.join(LINK_METHODS)}.")
    if closed := [name for name in given if name not in LINK_SETTINGS]:
        raise Forbidden(f"A read-only link may not set {closed[0]}. It may set: {', '.join(LINK_SETTINGS)}.")
    if isinstance(rows := given.get("rows"), list) and len(rows) > LINK_ROWS:
        raise Forbidden(f"A read-only link may list up to {LINK_ROWS} rows at a time.")


@api.app_errorhandler(Busy)
def busy(error: Busy) -> ResponseReturnValue:
    return jsonify(error=str(error)), 503, {"Retry-After": "2"}


@api.app_errorhandler(Refusal)
def refused(error: Refusal) -> ResponseReturnValue:
    status = 403 if isinstance(error, Forbidden) else 404 if isinstance(error, UnknownProject) else 422
    return jsonify(error=str(error)), status


@api.app_errorhandler(Fault)
def failed(error: Fault) -> ResponseReturnValue:
    return jsonify(error=f"Whyboard failed on this request. {error.args[0]}"), 500


@api.app_errorhandler(DependencyException)
def no_such_script(error: DependencyException) -> ResponseReturnValue:
    return jsonify(error="There is no such script."), 404


@api.app_errorhandler(Exception)
def crashed(error: Exception) -> ResponseReturnValue:
    # An error's message may quote the table, so the log gets only the place.
    log.error(
        "%s in %s:\n%s", type(error).__name__, request.endpoint, "".join(traceback.format_tb(error.__traceback__))
    )
    return jsonify(error=f"Whyboard failed on this request ({type(error).__name__})."), 500


@api.app_errorhandler(OSError)
def not_stored(error: OSError) -> ResponseReturnValue:
    return jsonify(error=f"The server could not use its disk: {error.strerror}. What it had stored is unchanged."), 507


@api.app_errorhandler(HTTPException)
def as_json_error(error: HTTPException) -> ResponseReturnValue:
    headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    return jsonify(error=error.description), error.code or 500, headers
