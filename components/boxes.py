"""A card on screen: its slot on the page, its parts as Dash components, and its waiting and failed states."""

from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import dcc, html

from components.cards import Card, Drawn
from components.figures.base import CONFIG
from components.parts import Chart, Tools, finding, quiet
from components.view import View
from models.errors import Inapplicable, Refusal
from workspace.jobs.job import Cancelled
from workspace.results import Pending


def slot(card: Card) -> html.Section:
    """Where a card will be drawn. The browser asks for it as soon as the slot appears."""
    boxed = card.region not in ("head", "bare")
    waiting = [html.Header(html.H2(card.title))] if card.title else None
    return html.Section(
        [
            dcc.Store({"type": "ask", "card": card.name}),
            dcc.Store({"type": "state", "card": card.name}, data={"card": card.name}),
            dcc.Store({"type": "acted", "card": card.name}),
            html.Div(waiting, {"type": "body", "card": card.name}, className="body"),
            html.Div(html.Div(className="pending skeleton"), {"type": "status", "card": card.name}, className="status"),
        ],
        className=f"slot {card.region}{' card' if boxed else ''}",
        **{"data-card": card.name},
    )


def body(card: Card, view: View, drawn: Drawn) -> list[Any]:
    if not drawn.parts and drawn.stopped is None:
        return []
    tools = [
        part for part in drawn.parts if isinstance(part, Tools) and any(each is not None for each in part.controls)
    ]
    beside_title = [control for part in tools if part.place == "title" for control in part.controls]
    charted = any(isinstance(part, Chart) for part in drawn.parts)
    told = card.title and all(part.place != "block" for part in tools)  # a block of controls would be left out
    if view.caller.owner and card.pinnable and drawn.stopped is None and (charted or told):
        beside_title.append(html.Button("Pin", className="plain pin", **{"data-pin": card.name}))
    header = html.Header([html.H2(card.title), html.Div(beside_title, className="tools")])
    content = [header] if card.title or beside_title else []
    for number, part in enumerate(drawn.parts):
        if isinstance(part, Chart):
            content.append(_chart(part, view, number))
        elif not isinstance(part, Tools):
            content.append(html.P(part) if isinstance(part, str | list) else part)
        elif part.place in ("inline", "block"):
            content.append(html.Div(list(part.controls), className="tools" if part.place == "inline" else "block"))
    for part in tools:
        if part.place == "folded":
            content.append(html.Details([html.Summary(part.label), html.Div(list(part.controls), className="tools")]))
    return content


def _chart(chart: Chart, view: View, number: int) -> html.Figure:
    params = {name: value for name, value in view.params.items() if name in view.reads}
    download = html.A("Download", href=f"download/{view.card}/{number}.csv?{urlencode(params)}")
    graph = dcc.Graph(figure=chart.figure, config=CONFIG, style={"height": chart.figure["layout"]["height"]})
    return html.Figure([graph, html.Figcaption([chart.caption, " ", download])])


def status(view: View, stopped: Exception | None) -> Any:
    if stopped is None:
        return None
    if isinstance(stopped, Pending):
        job = stopped.job
        bar = dmc.Progress(
            value=100 * job.share or 100, animated=not job.share, size="sm", **{"aria-label": "Progress"}
        )
        cancel = html.Button("Cancel", **{"data-ask": "cancel"}) if view.caller.owner else None
        return html.Div([html.Span(f"{job.doing or 'Working'}…"), bar, cancel], className="pending", role="status")
    if isinstance(stopped, Cancelled):
        return quiet(["Cancelled. ", html.Button("Start again", **{"data-ask": "again"})])
    if isinstance(stopped, Inapplicable):
        return html.P(str(stopped), className="inapplicable")
    if isinstance(stopped, Refusal):
        return html.Div(finding("warning", str(stopped)), className="refused")
    text = [f"Whyboard failed here ({stopped.args[0]}). ", html.Button("Try again", **{"data-ask": "again"})]
    return html.Div(finding("warning", text), className="fault")
