"""The JSON API."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

import msgspec
from flask import Blueprint, Response, jsonify, request
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import HTTPException, ServiceUnavailable

from explainers.packing import as_json
from explainers.registry import method_named
from models.errors import Refusal
from server.context import caller, workspace
from workspace.callers import Forbidden
from workspace.jobs.job import Fault
from workspace.projects import UnknownProject

THREADS = 64
LARGEST_SETTINGS = 128 << 20
api = Blueprint("api", __name__, url_prefix="/api")
_waiting = threading.BoundedSemaphore(THREADS // 2)


@contextmanager
def waiting() -> Iterator[None]:
    """Around a call that blocks on a job: too many would leave no thread for pages and the health check."""
    if not _waiting.acquire(blocking=False):
        raise ServiceUnavailable("Too many calls are waiting. Try again shortly.", retry_after=2)
    try:
        yield
    finally:
        _waiting.release()


@api.get("/projects")
def list_projects() -> ResponseReturnValue:
    return jsonify(projects=[{"id": each.id, "name": each.manifest.name} for each in workspace().projects])


@api.delete("/projects/<id>")
def delete_project(id: str) -> ResponseReturnValue:
    workspace().delete(workspace().projects.get(id))
    return "", 204


@api.post("/projects/<id>/<name>")
def run_method(id: str, name: str) -> ResponseReturnValue:
    project, method = workspace().projects.get(id), method_named(name)
    request.max_content_length = LARGEST_SETTINGS
    try:
        settings = method.parse(msgspec.json.decode(request.get_data() or b"{}"))
    except msgspec.DecodeError as error:
        raise Refusal(f"The settings are not JSON: {error}") from error
    with waiting():
        result = workspace().result(project, settings, caller())
    return Response(as_json(settings, result), mimetype="application/json")


@api.app_errorhandler(Refusal)
def refused(error: Refusal) -> ResponseReturnValue:
    status = 403 if isinstance(error, Forbidden) else 404 if isinstance(error, UnknownProject) else 422
    return jsonify(error=str(error)), status


@api.app_errorhandler(Fault)
def failed(error: Fault) -> ResponseReturnValue:
    return jsonify(error=f"Whyboard failed on this request. {error.args[0]}"), 500


@api.app_errorhandler(OSError)
def not_stored(error: OSError) -> ResponseReturnValue:
    return jsonify(error=f"The server could not use its disk: {error.strerror}. What it had stored is unchanged."), 507


@api.app_errorhandler(HTTPException)
def as_json_error(error: HTTPException) -> ResponseReturnValue:
    headers = [header for header in error.get_headers() if header[0] != "Content-Type"]
    return jsonify(error=error.description), error.code or 500, headers
