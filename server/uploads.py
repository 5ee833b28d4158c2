"""Making a project from uploaded files."""

from flask import Blueprint, jsonify, request
from flask.typing import ResponseReturnValue

from explainers.methods.profile import ProfileSettings
from models.errors import Refusal
from server.api import waiting
from server.context import caller, workspace
from workspace.tables.reading import Reading

uploads = Blueprint("uploads", __name__, url_prefix="/api")


@uploads.post("/projects")
def create_project() -> ResponseReturnValue:
    models, tables = (
        [(file.filename or "", file.stream) for file in request.files.getlist(part)] for part in ("model", "data")
    )
    if not models or len(tables) != 1:
        raise Refusal("Send the model's files as `model` and one table as `data`, in a multipart form.")
    with waiting():
        project = workspace().projects.create(
            models, tables[0], reading=Reading(target=request.form.get("target") or None)
        )
        try:
            workspace().result(project, ProfileSettings(), caller())
        except Exception:
            workspace().delete(project)
            raise
    return jsonify(id=project.id), 201
