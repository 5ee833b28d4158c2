"""What the model says of the edited row."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from msgspec.structs import replace

from components import controls
from components.cards import card
from components.counterfactuals import edits_address
from components.feature_lists import by_weight
from components.figures.waterfall import waterfall as waterfall_figure
from components.figures.what_if import curve_figure
from components.parts import Chart, Tools, caveats, finding, headline, link, quiet
from components.reasons import provenance, reasons, reasons_columns
from components.view import View
from components.words import Words, capital, counted, listed, shortened
from explainers.methods.what_if import MOST_CURVES, Curve, WhatIfSettings
from pages.what_if.editor import changes_of

CURVES = 12


@card("what-if", region="head", order=0)
def answer(view: View) -> Iterator[Any]:
    row, words, changes = view.row, view.words_on("response"), changes_of(view)
    if not changes:
        yield headline(words.verdict(row.label, row.prediction, row.decision))
        yield ["Edit a value, or try one of the changes below. ", link("Write a reasons notice →", "notice")]
        return
    edited = view.ask(WhatIfSettings(row.row, changes, threshold=view.threshold))
    label = f"With {counted(len(changes), 'change')}, {row.label}"
    yield headline(words.verdict(label, edited.prediction, edited.decision))
    before = f"Unedited, its {words.quantity} is {words.amount(float(view.pick(row.prediction)))}"
    if row.decision is not None:
        verb = "stays" if edited.decision == row.decision else "flips from"
        before = f"The decision {verb} {words.choice(row.decision)}. {before}"
    yield [f"{before}. ", link("Write a reasons notice →", "notice")]
    for names, why in (
        (edited.outside, "lies beyond anything in the table"),
        (edited.rare, "has hardly a row near it"),
    ):
        for name in names:
            yield finding("warning", f"{capital(words.name(name))} = {words.value(name, changes[name])} {why}.")
    if edited.far and not edited.outside:
        yield finding("warning", "No real row is near this combination of values, so the model is guessing.")


@card("what-if", "How each feature moves the prediction", region="main", order=2)
def waterfall(view: View) -> Iterator[Any]:
    row, words, changes = view.row, view.words, changes_of(view)
    starts = {"average": "Average row", "own": "Unedited row"}
    start = view.choice("start", starts) if changes else "average"
    yield Tools([controls.select(view, "start", "From", starts, start) if changes else None], "title")
    shap = view.ask(replace(view.row_shap, changes=changes, background=(row.row,) if start == "own" else None))
    ranked = reasons(view, shap, row.values | changes)
    first, last = float(view.pick(shap.base)), float(view.pick(shap.predictions[0]))
    figure = waterfall_figure(
        words, ranked, (starts[start], first), ("Edited" if changes else row.label, last), view.cut
    )
    error = " ± is one standard error." if shap.stderr is not None else ""
    yield Chart(figure, f"{capital(words.unit)}. {provenance(shap)}{error}", reasons_columns(ranked))
    yield caveats(shap)


@card("what-if", "One feature at a time", order=20)
def curves(view: View) -> Iterator[Any]:
    row, words, changes = view.row, view.words_on("response"), changes_of(view)
    names = [
        name for name in by_weight(view) if words.columns[name].kind != "text" and words.columns[name].distinct > 1
    ]
    most = MOST_CURVES if view.get("curves") == "all" else CURVES
    if len(names) > CURVES:
        options = {"top": f"Top {CURVES}", "all": "All" if len(names) <= MOST_CURVES else f"Top {MOST_CURVES}"}
        picker = controls.feature_select(view, view.get("feature") or None, label="First", among=names, clearable=True)
        yield Tools([picker, controls.switch(view, "curves", options, view.choice("curves", options))], "title")
        names.sort(key=lambda name: name != view.get("feature"))
    found = view.ask(WhatIfSettings(row.row, changes, tuple(names[:most]), view.threshold)).curves
    if not found:
        yield quiet("No feature has other values to try.")
        return
    flips = " A diamond is where the decision flips." if row.decision is not None else ""
    yield quiet(
        f"The {words.quantity}, with all other values as in the editor.{flips} Dotted lines and hollow marks have no "
        "data nearby. Click a point to set that value."
    )
    cut = view.cut if view.scale == "response" else None
    heights = np.concatenate([*(view.pick(curve.values) for curve in found), [] if cut is None else [cut]])
    for curve in found:
        others = {name: value for name, value in changes.items() if name != curve.feature}
        links = [
            edits_address(
                row.row, others | ({} if value == row.values[curve.feature] else {curve.feature: value}), None
            )
            for value in curve.grid
        ]
        numbers = {"value": curve.grid, words.quantity: view.pick(curve.values), "no data nearby": curve.far}
        figure = curve_figure(words, curve, cut, (heights.min(), heights.max()), links)
        yield Chart(figure, _flips(words, curve), numbers)


def _flips(words: Words, curve: Curve) -> str:
    if curve.decisions is None:
        heights = words.about.pick(curve.values, words.output)
        return f"From {words.amount(heights.min())} to {words.amount(heights.max())}."
    if not curve.flips:
        return "No value flips it."
    places = [shortened(words.value(curve.feature, curve.grid[k], exact=True), 24) for k in curve.flips[:2]]
    more = [counted(len(curve.flips) - 2, "other value")] if len(curve.flips) > 2 else []
    return f"Flips at {listed([*places, *more])}."
