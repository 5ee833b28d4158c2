"""The choices that all pages share: project, output, cohort and row."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

from dash import html

from components import controls
from components.cards import card
from components.cohorts import described
from components.parts import Tools, address
from components.view import View
from components.words import counted, shortened
from explainers.selection import Cohort
from models.errors import Refusal

EVERYONE = AUTOMATIC = " "  # Mantine takes an empty value for no choice; the browser trims this one away


@card(None, region="bare")
def pickers(view: View) -> Iterator[Any]:
    if view.get("project"):
        with suppress(Refusal):  # the page itself says what is wrong
            for picker in (_project, _output, _cohort, _row):
                yield Tools([picker(view)])
    theme = html.Button("◐", className="outline", title="Light or dark", **{"data-theme": "turn"})
    yield html.Div([*_sharing(view), theme], className="end")


def _sharing(view: View) -> Iterator[Any]:
    project = view.get("project")
    if not view.caller.owner:
        yield html.Span("Read-only", className="read-only")
        if view.caller.link_to(project):
            yield html.A("Pinned views", href=address("present"), className="link read-only")
    yield html.Button("Copy link", className="outline", title="For those who have access", **{"data-copy": "link"})
    if project and view.caller.owner:
        yield html.Button("Share", className="outline", **{"data-share": ""})


def _project(view: View) -> Any:
    projects = view.workspace.projects if view.caller.owner else [view.project]
    names = {project.id: project.manifest.name for project in projects}
    return controls.select(view, "project", "Project", names, view.project.id)


def _output(view: View) -> Any:
    options = {str(k): choice for k, choice in enumerate(view.profile.choices)}
    if len(options) < 2:
        return None
    if view.about.task == "classification" and not view.about.binary:
        return controls.select(
            view, "output", "Output", {AUTOMATIC: "Automatic"} | options, view.get("output", AUTOMATIC)
        )
    return controls.select(view, "output", "Output", options, str(view.output))


def _cohort(view: View) -> Any:
    options = {EVERYONE: f"All {counted(view.profile.rows, 'row')}"} | {name: name for name in view.preferences.cohorts}
    chosen = view.get("cohort", EVERYONE)
    if chosen not in options:
        options[chosen] = "Not found"
        with suppress(Refusal):
            options[chosen] = shortened(described(view, view.cohort or Cohort()), 60)
    return controls.select(view, "cohort", "Cohort", options, chosen)


def _row(view: View) -> Any:
    def step(sign: str, title: str, row: int | None) -> Any:
        if row is None:
            return html.Span(sign, className="step")
        return html.A(sign, href=address(row=row), className="link step", **{"aria-label": title})

    row = view.row
    label = html.A(shortened(row.label, 24), href=address("row", row=row.row), className="link")
    return html.Div(
        [step("‹", "Previous row", row.previous), label, step("›", "Next row", row.next)], className="stepper"
    )
