"""The frame around all pages, and the two callbacks that serve them: one draws a card, one runs an action."""

import importlib
import itertools
import json
import pkgutil
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import ALL, MATCH, ClientsideFunction, Dash, Input, Output, State, callback, ctx, dcc, html, no_update
from dash.exceptions import PreventUpdate

import pages
from components import boxes
from components.cards import ACTIONS, CARDS, PAGES, Card, card, cards_on, draw
from components.parts import address, headline, link
from components.view import View
from models.errors import Refusal
from server.context import caller, for_links, workspace
from workspace.jobs.job import Fault, Priority
from workspace.projects import UnknownProject
from workspace.results import Pending

FIRST_WAIT, POLL_WAIT = 0.5, 0.25  # short, since a browser opens only six connections
SMALL = {"defaultProps": {"size": "xs"}}
THEME = {
    "fontFamily": "Inter, system-ui, sans-serif",
    "primaryShade": 8,
    "fontSizes": {"xs": "13px"},
    "components": dict.fromkeys(
        ("Select", "MultiSelect", "NumberInput", "TextInput", "Textarea", "InputWrapper"), SMALL
    ),
}


def import_pages() -> None:
    """Importing a page registers its cards."""
    for module in pkgutil.walk_packages(pages.__path__, "pages."):
        importlib.import_module(module.name)


def install(app: Dash) -> None:
    import_pages()
    # Inline, since a browser asks for the icon again whenever the address changes.
    icon = quote(Path(app.config.assets_folder, "favicon.svg").read_text())
    icon = f'<link rel="icon" href="data:image/svg+xml,{icon}">'
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace("{%favicon%}", icon)
    top = [html.A("Whyboard", href=address(""), className="link brand"), boxes.slot(CARDS["header.pickers"])]
    shell = [
        html.Header(top, className="top"),
        html.Nav(list(_menu()), **{"aria-label": "Pages"}),
        html.Main(boxes.slot(CARDS["frame.page"])),
    ]
    stores = [dcc.Store("params"), html.Div(id="toast", role="alert")]
    app.layout = dmc.MantineProvider(
        [html.Div(shell, className="shell"), *stores], theme=THEME, defaultColorScheme="auto"
    )

    # Dash wants each of these to have an output that matches its input, though none changes anything through it.
    control = _each("param", name=MATCH)
    for name, output, trigger in (
        ("settled", Output(_each("body"), "title"), Input(_each("state"), "data")),
        ("acted", Output(_each("status"), "title"), Input(_each("acted"), "data")),
        ("chosen", Output(control, "className"), Input(control, "value")),
    ):
        app.clientside_callback(
            ClientsideFunction("frame", name), output, trigger, prevent_initial_call=name != "settled"
        )


def _each(kind: str, **more: Any) -> dict[str, Any]:
    return {"type": kind, "card": MATCH, **more}


def _menu() -> Iterator[Any]:
    listed = [(path, page) for path, page in PAGES.items() if page.group is not None and cards_on(path)]
    for group, members in itertools.groupby(listed, lambda item: item[1].group):
        yield html.Div(group, className="group")
        yield from (link(page.title, path, tab=None) for path, page in members)
    yield html.Div([link("Check the upload", "check"), link("All projects", "")], className="foot")


@card(None, region="bare")
def page(view: View) -> Iterator[Any]:
    path = view.get("page")
    if path not in PAGES or not cards_on(path):
        yield from (headline("There is no such page"), [link("Go to the projects", "")])
        return
    if not view.caller.among(PAGES[path].audience, view.get("project")):
        yield from _shared_projects(view)
        return
    try:
        if PAGES[path].needs_model:
            _ = view.profile
    except Refusal as refusal:
        way_out = (
            ("See the projects", "")
            if isinstance(refusal, UnknownProject) or not view.get("project")
            else ("Check the upload", "check")
        )
        yield [link(*way_out)]
        raise
    cards = [each for each in cards_on(path) if each.applies(view)]
    if not cards:
        yield from _needs_table(view, path)
        return
    tabs = list(dict.fromkeys(sorted((each.tab for each in cards), key=bool)))
    tab = view.choice("tab", tabs) if len(tabs) > 1 else tabs[0]
    if len(tabs) > 1:
        links = [link(name or PAGES[path].title.split(" and ")[0], tab=name) for name in tabs]
        setattr(links[tabs.index(tab)], "aria-current", "true")
        yield html.Div(links, className="tabs")
    yield from _arranged([each for each in cards if each.tab == tab])


def _shared_projects(view: View) -> Iterator[Any]:
    yield headline("This is a read-only link")
    yield "It does not open this page. It opens:" if view.get("page") else "It opens:"
    for each in view.caller.links:
        name = view.workspace.projects.get(each.project).manifest.name
        yield [link(name, "present" if each.kind == "pins" else "overview", project=each.project)]


def _needs_table(view: View, path: str) -> Iterator[Any]:
    takes, parts = ("images", "regions") if view.profile.medium == "images" else ("only text", "words")
    yield headline(f"The {PAGES[path].title} page needs a table of features")
    yield [f"This model takes {takes}. ", link("LIME", "lime"), f" shows which {parts} a prediction rests on."]


def _arranged(cards: list[Card]) -> Iterator[Any]:
    def slots(*regions: str) -> list[Any]:
        return [boxes.slot(each) for each in cards if each.region in regions]

    yield from slots("head")
    if slots("main", "side"):
        yield html.Div([html.Div(slots(region)) for region in ("main", "side") if slots(region)], className="columns")
    yield html.Div(slots("half", "wide", "bare"), className="halves")


@callback(
    Output(_each("body"), "children"),
    Output(_each("status"), "children"),
    Output(_each("state"), "data"),
    Input(_each("ask"), "data"),
    prevent_initial_call=True,
)
@for_links
def draw_card(ask: dict[str, Any] | None) -> tuple[Any, Any, dict[str, Any]]:
    """`ask` holds the URL's parameters. A poll also says how many parts are on screen."""
    asked = CARDS.get(ctx.outputs_list[0]["id"]["card"])
    if not ask or not asked:
        raise PreventUpdate
    polling, params = "shown" in ask, {str(name): str(value) for name, value in ask["params"].items()}
    view = View(
        workspace(),
        caller(),
        params,
        card=asked.name,
        one_row=asked.one_row,
        wait=0 if ask.get("cancel") else POLL_WAIT if polling else FIRST_WAIT,
        priority=Priority.FIRST if asked.region in ("head", "main") or asked.page is None else Priority.NORMAL,
        retry=not polling,
    )
    drawn = draw(asked, view)
    if isinstance(drawn.stopped, Pending) and ask.get("cancel") and view.caller.owner:
        workspace().cancel(drawn.stopped.job)
        drawn.stopped = drawn.stopped.job.error or drawn.stopped  # type: ignore[assignment]
    pending = isinstance(drawn.stopped, Pending)
    state = {
        "card": asked.name,
        "params": params,
        "reads": sorted(view.reads),
        "pending": pending,
        "shown": len(drawn.parts),
    }
    unchanged = pending and ask.get("shown") == len(drawn.parts)
    return no_update if unchanged else boxes.body(asked, view, drawn), boxes.status(view, drawn.stopped), state


@callback(
    Output(_each("acted"), "data"),
    Input(_each("action", name=ALL, arguments=ALL), "n_clicks"),
    State(_each("field", name=ALL), "value"),
    State("params", "data"),
    prevent_initial_call=True,
)
def run_action(_clicks: list[int | None], _values: list[Any], params: dict[str, str]) -> dict[str, Any]:
    pressed = ctx.triggered_id
    if not pressed or not ctx.triggered[0]["value"] or pressed["name"] not in ACTIONS:
        raise PreventUpdate
    if not caller().owner:
        return {"error": "This link is read-only."}
    fields = {entry["id"]["name"]: entry.get("value") for entry in ctx.states_list[0]}
    one_row = pressed["card"] in CARDS and CARDS[pressed["card"]].one_row
    view = View(workspace(), caller(), params, card=pressed["card"], one_row=one_row)
    try:
        return {"link": ACTIONS[pressed["name"]](view, fields, **json.loads(bytes.fromhex(pressed["arguments"])))}
    except (Refusal, Fault) as error:
        return {"error": error.args[0]}
    except OSError as error:
        return {"error": f"That could not be saved: {error.strerror}. What was stored is unchanged."}
