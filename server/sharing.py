"""The API of pins, links, reports, archives and the audit log. All of it is the owner's."""

import tempfile
from io import BytesIO
from typing import Annotated, Any
from urllib.parse import urlencode

import msgspec
from flask import Blueprint, Response, abort, jsonify, request, send_file
from flask.typing import ResponseReturnValue
from msgspec import Meta, Struct
from werkzeug.utils import secure_filename

from components.cards import PAGES
from components.report import document, outline, views
from models.errors import Refusal
from server.api import waiting
from server.context import workspace
from server.uploads import keep_if_it_predicts
from workspace import archives, audit, keeping, links
from workspace.keeping import Pins, Report, Reports
from workspace.links import Kind, Link, Links
from workspace.projects import Project, T

sharing = Blueprint("sharing", __name__, url_prefix="/api")


class NewPin(Struct, forbid_unknown_fields=True):
    card: str
    params: dict[str, str] = {}
    note: str = ""


class NewLink(Struct, forbid_unknown_fields=True):
    kind: Kind
    label: Annotated[str, Meta(max_length=120)] = ""
    page: str = "overview"
    params: dict[str, str] = {}


def address_of(link: Link) -> str:
    """Relative to the app's root."""
    return f"{link.page}?{urlencode(link.params | {'project': link.project, 'token': link.token})}"


@sharing.post("/projects/<id>/links")
def create_link(id: str) -> ResponseReturnValue:
    new = _body(NewLink)
    page = "present" if new.kind == "pins" else new.page
    page = page if page in PAGES and PAGES[page].audience != "owner" else "overview"
    params = {name: value for name, value in new.params.items() if name != "page"} if page == new.page else {}
    return jsonify(_described(links.create(_project(id), new.kind, new.label.strip(), page, params))), 201


@sharing.get("/projects/<id>/links")
def list_links(id: str) -> ResponseReturnValue:
    return jsonify(links=[_described(link) for link in _project(id).document(Links).links])


@sharing.delete("/projects/<id>/links/<link>")
def revoke_link(id: str, link: str) -> ResponseReturnValue:
    if all(each.id != link for each in _project(id).document(Links).links):
        abort(404, "There is no such link.")
    links.revoke(_project(id), link)
    return "", 204


@sharing.post("/projects/<id>/pins")
def create_pin(id: str) -> ResponseReturnValue:
    new = _body(NewPin)
    with waiting():
        return jsonify(id=views.pin(workspace(), _project(id), new.card, new.params, new.note).id), 201


@sharing.get("/projects/<id>/pins")
def list_pins(id: str) -> ResponseReturnValue:
    return jsonify(msgspec.to_builtins(_project(id).document(Pins)))


@sharing.delete("/projects/<id>/pins/<pin>")
def remove_pin(id: str, pin: str) -> ResponseReturnValue:
    keeping.change_pins(_project(id), lambda pins: [each for each in pins if each.id != pin])
    return "", 204


@sharing.get("/projects/<id>/report.html")
def new_report(id: str) -> ResponseReturnValue:
    with waiting():
        return _report(_project(id), outline.make(workspace(), _project(id), request.args))


@sharing.get("/projects/<id>/reports/<report>.html")
def stored_report(id: str, report: str) -> ResponseReturnValue:
    found = [each for each in _project(id).document(Reports).reports if each.id == report]
    return _report(_project(id), found[0] if found else abort(404, "There is no such report."))


@sharing.get("/projects/<id>/audit.jsonl")
def audit_log(id: str) -> ResponseReturnValue:
    return Response(audit.in_full(_project(id)), mimetype="application/jsonl")


@sharing.get("/projects/<id>/archive.zip")
def export_project(id: str) -> ResponseReturnValue:
    project = _project(id)
    file = tempfile.TemporaryFile(dir=workspace().projects.folder)  # noqa: SIM115  the response closes it
    with waiting():
        archives.export(project, file)
    file.seek(0)
    return send_file(file, "application/zip", as_attachment=True, download_name=_file_name(project, "whyboard.zip"))


@sharing.post("/imports")
def import_project() -> ResponseReturnValue:
    """Like an upload, it stays only if its model predicts. With `keep`, the check screen takes over."""
    if "archive" not in request.files:
        raise Refusal("Send the exported file as `archive`, in a multipart form.")
    with waiting():
        project = archives.restore(workspace().projects, request.files["archive"].stream)
        if "keep" not in request.form:
            keep_if_it_predicts(project)
    return jsonify(id=project.id), 201


def _project(id: str) -> Project:
    return workspace().projects.get(id)


def _body(kind: type[T]) -> T:
    request.max_content_length = 4 << 20
    try:
        return msgspec.json.decode(request.get_data() or b"{}", type=kind)
    except msgspec.DecodeError as error:
        raise Refusal(f"The request is not valid: {error}") from error


def _described(link: Link) -> dict[str, Any]:
    return {"id": link.id, "kind": link.kind, "label": link.label, "token": link.token, "address": address_of(link)}


def _file_name(project: Project, ending: str) -> str:
    return f"{secure_filename(project.manifest.name) or 'project'}.{ending}"


def _report(project: Project, report: Report) -> Response:
    content = BytesIO(document.render(workspace(), project, report))
    response = send_file(content, "text/html", download_name=_file_name(project, "report.html"))
    response.headers["Content-Security-Policy"] = f"{document.policy()}; frame-ancestors 'none'"
    return response
