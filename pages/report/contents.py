"""The report: its question, its pins, its making, and those made before."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import html
from msgspec.structs import replace

from components import controls
from components.cards import ALL_MEDIA, CARDS, action, card, draw
from components.parts import Tools, address, finding, headline, link, quiet, table
from components.report import outline
from components.report.views import checked_note, doubt_about, title_of
from components.view import View
from components.words import counted
from workspace import keeping
from workspace.jobs.job import Cancelled
from workspace.keeping import Brief, Pin, Pins, Reports
from workspace.results import Pending


def download(view: View, text: str, path: str, prominent: bool = False) -> html.A:
    href = f"api/projects/{view.project.id}/{path}"
    return html.A(text, href=href, download="", className="prominent" if prominent else "")


@card("report", region="head", order=0, media=ALL_MEDIA)
def summary(view: View) -> Iterator[Any]:
    yield headline("Pins and the main evidence, in one file")
    yield (
        "The report opens in any browser, with working charts and no network, and prints to PDF. "
        "It follows the output, cohort and row chosen above, and it shows values of some rows."
    )


@card("report", "Pins", region="main", order=1, media=ALL_MEDIA)
def pins(view: View) -> Iterator[Any]:
    pinned = view.project.document(Pins).pins
    if not pinned:
        yield quiet("Press Pin on any chart. Pins lead the report and make a presentation, and they never change.")
        return
    yield Tools([link("Present", "present")], "title")
    yield Tools([html.Ol([_listed(view, pin, number, len(pinned)) for number, pin in enumerate(pinned)])], "block")


def _listed(view: View, pin: Pin, number: int, count: int) -> html.Li:
    this, source = {"id": pin.id}, CARDS.get(pin.view.card)
    live = dict.fromkeys(outline.CHOICES, "") | pin.view.params | {"project": view.project.id}
    title = [html.Strong(link(title_of(pin.view), "present", slide=number + 1)), html.Small(f" {pin.created:%Y-%m-%d}")]
    note = html.P(pin.note, className="note") if pin.note else None
    buttons = [
        source and html.A("Open live", href=f"{source.page}?{urlencode(live | {'tab': source.tab})}", className="link"),
        link("Edit note", edit=pin.id),
        _small(view, "↑", "Move up", this | {"by": -1}, disabled=number == 0),
        _small(view, "↓", "Move down", this | {"by": 1}, disabled=number == count - 1),
        controls.button(view, "Unpin", unpin, this, variant="subtle", color="red"),
    ]
    if view.get("edit") == pin.id:
        note = dmc.Textarea(id=controls.field(view, "note"), value=pin.note, autosize=True, **{"aria-label": "Note"})
        buttons = [controls.button(view, "Save note", save_note, this), link("Cancel", edit=None)]
    doubt = finding("warning", text) if (text := doubt_about(pin.view)) else None
    return html.Li([html.Div([html.Div(title), note, doubt]), html.Div(buttons, className="buttons")])


def _small(view: View, sign: str, label: str, arguments: dict[str, Any], disabled: bool) -> Any:
    return controls.button(
        view, sign, move, arguments, variant="subtle", px=8, disabled=disabled, **{"aria-label": label}
    )


@action
def save_note(view: View, fields: dict[str, Any], id: str) -> str:
    note = checked_note(str(fields.get("note") or ""))
    keeping.change_pins(view.project, lambda pins: [replace(pin, note=note) if pin.id == id else pin for pin in pins])
    return address(edit=None)


@action
def move(view: View, fields: dict[str, Any], id: str, by: int) -> None:
    def moved(pins: list[Pin]) -> list[Pin]:
        places = {pin.id: place + 1.5 * by * (pin.id == id) for place, pin in enumerate(pins)}
        return sorted(pins, key=lambda pin: places[pin.id])

    keeping.change_pins(view.project, moved)


@action
def unpin(view: View, fields: dict[str, Any], id: str) -> None:
    keeping.change_pins(view.project, lambda pins: [pin for pin in pins if pin.id != id])


@card("report", "The question that it answers", region="main", order=2, media=ALL_MEDIA)
def question(view: View) -> Iterator[Any]:
    text = dmc.Textarea(
        id=controls.field(view, "question"),
        value=view.project.document(Brief).question,
        placeholder="What drives this model’s predictions, and how far can that account be relied on?",
        autosize=True,
        flex=1,
        **{"aria-label": "Question"},
    )
    yield Tools([text, controls.button(view, "Save", save_question)])


@action
def save_question(view: View, fields: dict[str, Any]) -> None:
    view.project.update(Brief, lambda _: Brief(checked_note(str(fields.get("question") or ""))))


@card("report", "The report", region="side", order=3, media=ALL_MEDIA)
def prepared(view: View) -> Iterator[Any]:
    """Its results are computed here, with progress, so that the download is quick."""
    params = outline.choices(view.project, {name: view.get(name) for name in outline.CHOICES})
    cards = list(outline.cards(view))
    sections = ["The question", "Pinned views", *dict.fromkeys(section for section, _ in cards)]
    yield html.Ol([html.Li(title) for title in (*sections, "What the evidence does not establish", "The record")])
    for _, each in cards:
        stopped = draw(each, view.changed(params, card=each.name, one_row=each.one_row)).stopped
        if isinstance(stopped, Pending | Cancelled):
            raise stopped
    yield download(view, "Download the report", f"report.html?{urlencode(params)}", prominent=True)


@card("report", "Reports made before", order=4, media=ALL_MEDIA)
def earlier(view: View) -> Iterator[Any]:
    lines = [
        [
            download(view, f"{report.created:%Y-%m-%d %H:%M} UTC", f"reports/{report.id}.html"),
            counted(len(report.pins), "pin"),
            doubt_about(*report.views),
            controls.button(view, "Remove", remove, {"id": report.id}, variant="subtle", color="red"),
        ]
        for report in reversed(view.project.document(Reports).reports)
    ]
    if lines:
        yield Tools([table(["Made", "Holds", "", ""], lines, numeric=[3])], "block")
        yield quiet("Each is stored with its results, and downloads again just as it was.")


@action
def remove(view: View, fields: dict[str, Any], id: str) -> None:
    keeping.remove_report(view.project, id)
