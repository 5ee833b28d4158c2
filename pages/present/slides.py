"""One slide for each pin, drawn from its stored results."""

from collections.abc import Iterator
from typing import Any

from dash import dcc, html

from components.cards import card
from components.figures.base import CONFIG
from components.parts import Figure, address, headline, link
from components.report.still import enlarged, preface, still, unlinked
from components.report.views import replay, title_of
from components.view import View
from workspace.keeping import Pins

LARGER = 1.45


@card("present", region="bare")
def slide(view: View) -> Iterator[Any]:
    project = view.workspace.projects.get(view.get("project"))  # `view.project` is closed to a link to the pins
    pins = project.document(Pins).pins
    way_out = "report" if view.caller.owner else "overview" if view.caller.among("explore", project.id) else None
    leave = html.A("Close", href=address(way_out), className="link", **{"data-key": "Escape"}) if way_out else None
    if not pins:
        yield headline("Nothing is pinned yet")
        yield ["Each chart has a Pin button. ", link("Find one", "overview")] if view.caller.owner else []
        yield html.Footer([html.Span(project.manifest.name), leave])
        return
    number = int(view.number("slide", 1, 1, len(pins)))
    pin = pins[number - 1]
    yield headline(title_of(pin.view))
    if pin.note:
        yield html.P(pin.note, className="note")
    shown = replay(view.workspace, project, pin.view)
    yield html.Div([*preface(shown), *still(shown, _graph)], className="slide", key=pin.id)

    def step(sign: str, label: str, key: str, to: int) -> Any:
        if not 1 <= to <= len(pins):
            return html.Span(sign, className="turn")
        return html.A(sign, href=address(slide=to), className="link turn", **{"data-key": key, "aria-label": label})

    back, on = step("‹", "Previous", "ArrowLeft", number - 1), step("›", "Next", "ArrowRight", number + 1)
    yield html.Footer([html.Span(project.manifest.name), back, f"{number} of {len(pins)}", on, leave])


def _graph(figure: Figure) -> dcc.Graph:
    """It takes the height that is left, within what keeps its labels apart."""
    height, large = figure["layout"]["height"], enlarged(unlinked(figure), LARGER)
    del large["layout"]["height"]
    style = {"height": f"clamp({height * 1.1:.0f}px, 100vh - 340px, {height * 2}px)"}
    return dcc.Graph(figure=large, config=CONFIG, responsive=True, style=style)
