"""Upload, demos and the list of projects."""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
from dash import html

from components import controls
from components.cards import action, card
from components.parts import address, headline, link, quiet
from components.view import View
from components.words import shortened
from models.errors import Inapplicable, Refusal
from pages.dropping import drop_zone
from workspace.demos import DEMOS, open_demo
from workspace.projects import Project

LONGEST_NAME = 120
ACCEPTED = {
    "Model": "scikit-learn, XGBoost, LightGBM, CatBoost, ONNX or an MLflow folder, old versions too. "
    "Add its scaler or .py file if it has one.",
    "Table": "CSV, TSV, xlsx or Parquet, with the columns that the model takes. "
    "Or a zip of PNG or JPEG images, in folders named by class. The true outcomes are optional. Up to 1 GiB a file.",
}


@card("", region="head", order=0)
def upload(view: View) -> Iterator[Any]:
    if not view.caller.owner:
        raise Inapplicable("This link opens one project only.")
    yield headline("See why your model predicts what it does")
    yield html.P("Drop in a trained model and some rows for it to predict. Both stay on this server.", className="lead")
    yield drop_zone("Drop a model and a table here", "or click to choose the files")
    yield html.Div([quiet([html.B(f"{part}: "), text]) for part, text in ACCEPTED.items()], className="accepted")


@card("", "Your projects", order=1, when=lambda view: view.caller.owner)
def projects(view: View) -> Iterator[Any]:
    if rows := [_listed(view, project) for project in view.workspace.projects]:
        yield html.Ul(rows, className="projects")


def _listed(view: View, project: Project) -> html.Li:
    manifest, this = project.manifest, {"id": project.id}
    cancel = link("Cancel", "")
    if view.get("rename") == project.id:
        name = dmc.TextInput(
            id=controls.field(view, "name"), value=manifest.name, className="grow", **{"aria-label": "Project name"}
        )
        return html.Li(
            [name, controls.button(view, "Save", rename, this, variant="filled"), cancel], **{"data-form": ""}
        )
    if view.get("delete") == project.id:
        question = f"Delete “{manifest.name}” with its uploaded files and results? This cannot be undone."
        confirm = controls.button(view, "Delete for good", delete, this, variant="filled", color="red")
        return html.Li([html.Span(question, className="grow"), confirm, cancel])
    opened = bool(manifest.libraries)
    files = f"{shortened(', '.join(file.name for file in manifest.models), 60)} · {shortened(manifest.data.name, 40)}"
    title = [link(manifest.name, "overview" if opened else "check", project=project.id)]
    title += [] if opened else [html.Span("Not opened yet", className="badge")]
    return html.Li(
        [
            html.Div([html.Div(title, className="name"), html.Small(files)], className="grow"),
            html.Small(f"{manifest.created.day} {manifest.created:%b %Y}"),
            link("Rename", "", rename=project.id),
            link("Delete", "", delete=project.id),
        ]
    )


@card("", region="bare", order=2, when=lambda view: view.caller.owner)
def demos(view: View) -> Iterator[Any]:
    yield html.H2("No model at hand? Open a demo")
    tiles: list[Any] = [
        ([html.Strong(each.title), html.Span(each.summary), html.Small(each.note)], name)
        for name, each in DEMOS.items()
    ]
    buttons = [
        controls.button(view, tile, demo, {"name": name}, variant="default", className="demo") for tile, name in tiles
    ]
    yield html.Div(buttons, className="demos")


@action
def demo(view: View, fields: dict[str, Any], name: str) -> str:
    return address("overview", project=open_demo(view.workspace.projects, name).id)


@action
def rename(view: View, fields: dict[str, Any], id: str) -> str:
    name = " ".join(str(fields.get("name") or "").split())
    if not 0 < len(name) <= LONGEST_NAME:
        raise Refusal(f"Give the project a name of 1 to {LONGEST_NAME} characters.")
    view.workspace.projects.get(id).change(name=name)
    return address("")


@action
def delete(view: View, fields: dict[str, Any], id: str) -> str:
    view.workspace.delete(view.workspace.projects.get(id))
    return address("")
