"""Draw cards without a server or a browser, and read what they say."""

import io
import json
from dataclasses import dataclass
from urllib.parse import parse_qsl

from dash.development.base_component import Component
from plotly.io.json import to_json_plotly

from components import boxes
from components.cards import CARDS, PAGES, draw
from components.parts import Chart, param
from components.spreadsheets import as_csv
from components.view import View
from explainers.packing import pack
from pages.frame import import_pages
from tests.studies import PackingStudy
from tests.tables.opened import opened
from workspace.callers import OWNER
from workspace.preferences import Preferences
from workspace.projects import Projects

BLOCKS = {"P", "H1", "H2", "H3", "Div", "Tr", "Li", "Figcaption", "Summary"}


class KeepingStudy(PackingStudy):
    """Computes each result once, as a worker does."""

    def __init__(self, model, data):
        super().__init__(model, data)
        self.kept = {}

    def result(self, settings):
        if not self.has(settings):
            self.kept[type(settings), pack(settings)] = super().result(settings)
        return self.kept[type(settings), pack(settings)]

    def has(self, settings):
        return (type(settings), pack(settings)) in self.kept


@dataclass
class Shown:
    card: str
    params: dict[str, str]
    text: str  # all that a reader sees outside the controls, with the words of charts
    stopped: Exception | None
    reads: set[str]
    offers: list[dict[str, str]]  # what its controls and links can put in the URL, with the page if it is another


class Desk:
    """Stands in for the workspace: one project, read from a CSV file and answered in this process."""

    def __init__(self, folder, estimator, table, **reading):
        import_pages()
        self.study = KeepingStudy(*opened(folder, estimator, table, **reading))
        self.projects = Projects(folder / "projects")
        self.project = self.projects.create([("model", io.BytesIO(b"model"))], ("rows", io.BytesIO(b"rows")))

    def result(self, project, settings, caller=OWNER, **waiting):
        return self.study.result(settings)

    def has(self, project, settings):
        return self.study.has(settings)

    def prefetch(self, project, settings):
        pass

    def prefer(self, **preferences):
        """In place of all earlier preferences."""
        self.project.update(Preferences, lambda old: Preferences(**preferences))

    def show(self, name, **params):
        card = CARDS[name]
        params = {"project": self.project.id, "page": card.page or ""} | {k: param(v) for k, v in params.items()}
        view = View(self, OWNER, params, card=name, one_row=card.one_row)
        if card.page and not card.applies(view):
            return None
        drawn = draw(card, view)
        body = boxes.body(card, view, drawn)
        to_json_plotly([body, boxes.status(view, drawn.stopped)])
        for chart in drawn.parts:
            if isinstance(chart, Chart):
                as_csv(chart.table() if callable(chart.table) else chart.table)
        lines = [line.strip() for line in f"{_text(body)}\n{drawn.stopped or ''}".splitlines()]
        text = "\n".join(filter(None, lines))
        return Shown(name, params, text, drawn.stopped, view.reads, list(_offers(body)))

    def show_all(self, **params):
        names = [name for name, card in CARDS.items() if card.page and PAGES[card.page].audience == "explore"]
        shown = (self.show(name, **params) for name in ("header.pickers", *names))
        return (each for each in shown if each)


def _text(part):
    if isinstance(part, list | tuple):
        return "".join(map(_text, part))
    if not isinstance(part, Component):
        return "" if part is None else str(part)
    kind = type(part).__name__
    if kind == "Graph":
        return f"\n[{' | '.join(dict.fromkeys(_chart_words(json.loads(to_json_plotly(part.figure)))))}]\n"
    if kind == "Button":
        return ""
    inner = _text(getattr(part, "children", None))
    return f"\n{inner}\n" if kind in BLOCKS else f"{inner} | " if kind in ("Td", "Th", "Strong", "Small") else inner


def _chart_words(part, key=""):
    if isinstance(part, dict):
        for name, value in part.items():
            yield from _chart_words(value, name)
    elif isinstance(part, list):
        for value in part:
            yield from _chart_words(value, key)
    elif isinstance(part, str) and key in ("text", "ticktext", "name", "hovertext", "x", "y"):
        yield part


def _offers(part):
    if isinstance(part, list | tuple):
        for each in part:
            yield from _offers(each)
    elif isinstance(part, Component):
        id = getattr(part, "id", None)
        if isinstance(id, dict) and id["type"] == "param":
            for option in getattr(part, "data", None) or ():
                value = option["value"] if isinstance(option, dict) else option
                if value != getattr(part, "value", None):
                    yield {id["name"]: param([value] if type(part).__name__ == "MultiSelect" else value).strip()}
        if "link" in (getattr(part, "className", None) or "").split() and "?" in (getattr(part, "href", None) or ""):
            page, _, query = part.href.partition("?")
            yield dict(parse_qsl(query, keep_blank_values=True)) | ({"page": page} if page else {})
        yield from _offers(getattr(part, "children", None))
