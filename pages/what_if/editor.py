"""A control for each of the row's values. `assets/what_if.js` keeps them and the URL in step."""

import json
import zlib
from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, ClientsideFunction, Input, Output, clientside_callback, html
from msgspec import Struct

from components import controls
from components.cards import card
from components.counterfactuals import edits_address
from components.feature_lists import MOST_LINES, few_of
from components.parts import Tools, param, quiet
from components.view import View
from components.words import Words
from explainers.features import Feature
from explainers.rounding import round_step
from models.description import Value

CONTROL = {"type": "edit", "feature": MATCH, "part": MATCH}
clientside_callback(
    ClientsideFunction("whatIf", "edited"),
    Output(CONTROL, "className"),
    Input(CONTROL, "value"),
    prevent_initial_call=True,
)


class Edits(Struct, frozen=True):
    row: int
    changes: dict[str, Value]


def changes_of(view: View) -> dict[str, Value]:
    edits = view.parsed("edits", Edits, Edits(-1, {}))
    return edits.changes if edits.row == view.row.row else {}


@card("what-if", "Edit the row", region="side", order=1)
def editor(view: View) -> Iterator[Any]:
    row, words, features = view.row, view.words_on("response"), view.profile.features
    yield Tools([html.A("Reset", href=edits_address(row.row, {}), className="link")], "title")
    changes = changes_of(view)
    view.reads.discard("edits")  # drawing the lines again would interrupt typing
    if len(features) > MOST_LINES:
        view.get("loaded")  # but a link may change a feature that has no line yet
    places = {feature.name: j for j, feature in enumerate(features)}
    names, search = few_of(view, list(places), list(changes))
    yield search
    lines = [_line(words, places[name], row.values[name], changes.get(name, row.values[name])) for name in names]
    # Under a new id the browser makes new elements, and so drops what the script noted on the old ones.
    id = f"editor-{zlib.crc32(param([row.row, names, changes]).encode())}"
    form = html.Div(lines, id, className="editor", **{"data-row": row.row})
    yield Tools([form], "block") if lines else quiet("No match.")


def _line(words: Words, place: int, own: Value, value: Value) -> html.Div:
    feature = words.profile.features[place]
    label, levels = words.name(feature.name), []
    field: dict[str, Any] = {"id": {"type": "edit", "feature": place, "part": "field"}, "aria-label": label}
    if feature.kind == "category":
        levels = list(dict.fromkeys((*feature.levels, own, value, *[None] * bool(feature.missing))))
        options = controls.choices({str(k): words.value(feature.name, level) for k, level in enumerate(levels)})
        picked = {"value": str(levels.index(value)), "searchable": len(levels) > 12, "allowDeselect": False}
        inputs = [dmc.Select(data=options, **picked, **field)]
    elif feature.kind == "number":
        number = dmc.NumberInput(
            value="" if value is None else value,
            placeholder="missing" if feature.missing else "",
            allowDecimal=not feature.whole,
            step=_step(feature),
            hideControls=True,
            debounce=350,
            **field,
        )
        inputs = [number, *_slider(feature, place, label, value)]
    else:
        entry = dmc.TextInput if feature.kind == "date" else dmc.Textarea
        inputs = [entry(value=value or "", placeholder="YYYY-MM-DD" * (feature.kind == "date"), debounce=True, **field)]
    facts = {"place": place, "name": feature.name, "own": own, "levels": levels, "optional": bool(feature.missing)}
    name = html.Div([html.Span(label, title=label), html.Small(f"was {words.value(feature.name, own)[:40]}")])
    return html.Div(
        [name, *inputs],
        className=f"line {feature.kind}{' changed' * (value != own)}",
        **{"data-edit": json.dumps(facts)},
    )


def _step(feature: Feature) -> float:
    marks = feature.percentiles or (0.0,)
    return max(round_step((marks[-1] - marks[0] or 1) / 80), feature.whole * 1.0)


def _slider(feature: Feature, place: int, label: str, value: Any) -> list[dmc.Slider]:
    if feature.distinct < 2:
        return []
    step, marks = _step(feature), feature.percentiles
    return [
        dmc.Slider(
            id={"type": "edit", "feature": place, "part": "slider"},
            value=value if isinstance(value, int | float) else marks[50],
            min=float(f"{-(-marks[0] // step) * step:.14g}"),  # a round start, so that every stop is round
            max=marks[-1],
            step=step,
            size="sm",
            thumbLabel=f"{label}, slider",
        )
    ]
