"""Making a project from uploaded files, and adding files to one."""

from flask import Blueprint, jsonify, request
from flask.typing import ResponseReturnValue

from explainers.methods.profile import ProfileSettings
from models.errors import Refusal
from server.api import waiting
from server.context import caller, workspace
from workspace.amending import amend
from workspace.callers import Forbidden
from workspace.jobs.job import Priority
from workspace.projects import Project, Upload
from workspace.tables.reading import parse_reading

uploads = Blueprint("uploads", __name__, url_prefix="/api")


@uploads.before_request
def owner_only() -> None:
    if not caller().owner:
        raise Forbidden("Only the owner may upload files.")


@uploads.post("/projects")
def create_project() -> ResponseReturnValue:
    """For programs: the project exists only if its model predicts."""
    with waiting():
        project = _created()
        keep_if_it_predicts(project)
    return jsonify(id=project.id), 201


@uploads.post("/uploads")
def keep_upload() -> ResponseReturnValue:
    """For the home page: the files are kept whatever becomes of them, so that the check screen can mend things."""
    project = _created()
    workspace().start(project, ProfileSettings(), Priority.FIRST)
    return jsonify(id=project.id), 201


@uploads.post("/uploads/<id>")
def add_files(id: str) -> ResponseReturnValue:
    models, tables = _files("model"), _files("data")
    if len(tables) > 1 or not (models or tables):
        raise Refusal("Send model files as `model`, or one table as `data`, in a multipart form.")
    return jsonify(id=amend(workspace(), id, models, tables[0] if tables else None).id)


def keep_if_it_predicts(project: Project) -> None:
    try:
        workspace().result(project, ProfileSettings(), caller())
    except Exception:
        workspace().delete(project)
        raise


def _files(part: str) -> list[Upload]:
    return [(file.filename or "", file.stream) for file in request.files.getlist(part)]


def _created() -> Project:
    models, tables = _files("model"), _files("data")
    if not models or len(tables) != 1:
        raise Refusal("Send the model's files as `model` and one table as `data`, in a multipart form.")
    reading = parse_reading(request.form.get("reading"), request.form.get("target"))
    return workspace().projects.create(models, tables[0], reading=reading)
