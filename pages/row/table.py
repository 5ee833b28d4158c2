"""The searchable table of rows. The grid fetches only the rows in view."""

from collections.abc import Iterator
from typing import Any, get_args

import dash_ag_grid as dag
import dash_mantine_components as dmc
import msgspec
import numpy as np
from dash import Input, Output, State, callback
from dash.exceptions import PreventUpdate

from components import controls
from components.cards import card
from components.parts import Tools, quiet
from components.view import View
from components.words import capital, counted, shortened
from explainers.methods.rows import Listing, ListingSettings, Order
from models.errors import Refusal
from server.context import caller, for_links, workspace
from workspace.results import Pending

BLOCK, ROW_PIXELS, MOST_COLUMNS = 50, 34, 100
SORTED_BY_MODEL = {"asc": "lowest", "desc": "highest"}


def listing_settings(view: View) -> ListingSettings:
    return ListingSettings(
        rows=view.cohort,
        order=view.choice("order", get_args(Order)),
        search=view.get("search")[:200],
        output=view.output,
        threshold=view.threshold,
        count=BLOCK,
    )


def listing_tools(view: View, settings: ListingSettings) -> Tools:
    classes = view.about.task == "classification"
    orders = {"table": "In order"} | ({"borderline": "Borderline"} if classes else {"highest": "Highest"})
    orders |= {"wrong": "Confidently wrong" if classes else "Largest error"} if view.profile.target_columns else {}
    search = dmc.TextInput(
        id=controls.bound(view, "search"),
        value=settings.search,
        placeholder="Search",
        debounce=True,
        **{"aria-label": "Search"},
    )
    return Tools([controls.switch(view, "order", orders | {"typical": "Typical"}, settings.order), search], "title")


@card("row", "Rows", order=20, media=("table", "text"))
def rows(view: View) -> Iterator[Any]:
    view.one_row = False  # or else each click on a row would draw the grid again
    settings, words, classes = listing_settings(view), view.words_on("response"), view.about.task == "classification"
    yield listing_tools(view, settings)

    total = view.ask(settings).total
    if not total:
        yield quiet("No row matches.")
        return
    columns: list[dict[str, Any]] = [
        {"field": "label", "headerName": view.profile.id_column or "Row", "pinned": "left", "sortable": False},
        *([{"field": "decision", "headerName": "Decision", "sortable": False}] if classes else []),
        {"field": "prediction", "headerName": f"Its {view.about.response}", "sortable": False}
        if _own_class(view)
        else {"field": "prediction", "headerName": capital(words.quantity)},
        *([{"field": "actual", "headerName": "Actual", "sortable": False}] if view.profile.target_columns else []),
        # The grid reads a dot in a field's name as a path, so features go by position.
        *(
            {"field": f"f{j}", "headerName": words.name(each.name)}
            for j, each in enumerate(view.profile.features[:MOST_COLUMNS])
        ),
    ]
    longest_class = max(map(len, view.profile.choices)) if classes else 0
    for column in columns:
        letters = max(len(column["headerName"]), longest_class if column["field"] in ("decision", "actual") else 0)
        column["minWidth"] = min(60 + 8 * letters, 280)
    grid = dag.AgGrid(
        id="rows",
        columnDefs=columns,
        defaultColDef={"flex": 1, "cellDataType": False},
        rowModelType="infinite",
        getRowId="params.data.row",
        dashGridOptions={
            "cacheBlockSize": BLOCK,
            "maxBlocksInCache": 20,
            "rowHeight": ROW_PIXELS,
            "headerHeight": ROW_PIXELS,
        },
        style={"height": (min(total, 8) + 1) * ROW_PIXELS + 2, "marginBottom": 8},
        className="grid",
    )
    yield Tools([grid], "block")
    hidden = f" The first {MOST_COLUMNS} features are shown." if len(view.profile.features) > MOST_COLUMNS else ""
    yield quiet(f"{counted(total, 'row')}. Click one, or press Enter on it, to explain it.{hidden}")


@callback(Output("rows", "getRowsResponse"), Input("rows", "getRowsRequest"), State("params", "data"))
@for_links
def fetch_rows(request: dict[str, Any] | None, params: dict[str, str]) -> dict[str, Any]:
    if not request:
        raise PreventUpdate
    view = View(workspace(), caller(), params, wait=30)
    try:
        changes: dict[str, Any] = {"start": max(int(request["startRow"]), 0)}
        for sort in request.get("sortModel", [])[:1]:
            if sort["colId"] == "prediction":
                changes["order"] = SORTED_BY_MODEL[sort["sort"]]
            else:
                changes |= {
                    "sort": view.profile.features[int(sort["colId"][1:])].name,
                    "descending": sort["sort"] == "desc",
                }
        listing = view.ask(msgspec.structs.replace(listing_settings(view), **changes))
    except (Refusal, Pending):
        return {"rowData": [], "rowCount": 0}
    return {"rowData": list(_records(view, listing)), "rowCount": listing.total}


def _own_class(view: View) -> bool:
    """Among many classes each row speaks of its own, as the headline does, until one is chosen."""
    return view.about.task == "classification" and not view.about.binary and not view.get("output")


def _records(view: View, listing: Listing) -> Iterator[dict[str, str]]:
    words = view.words_on("response")
    features = list(listing.values.items())[:MOST_COLUMNS]
    predictions = view.pick(listing.predictions)
    if _own_class(view) and listing.decisions is not None:
        predictions = listing.predictions[np.arange(len(listing.rows)), listing.decisions]
    for i, (row, prediction) in enumerate(zip(listing.rows, predictions, strict=True)):
        record = {"row": str(row), "label": listing.labels[i], "prediction": words.amount(prediction)}
        record |= {"decision": words.decision(listing.decisions, i), "actual": words.outcome(listing.targets, i)}
        yield record | {
            f"f{j}": shortened(words.value(name, cells[i]), 200) for j, (name, cells) in enumerate(features)
        }
