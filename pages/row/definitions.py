"""Whether a row's reasons survive another background or definition."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from dash import html

from components import controls
from components.cards import card
from components.drivers import left_out, linked
from components.figures import base
from components.parts import Chart, Figure, Tools, headline, link, table
from components.view import View
from components.words import capital, counted
from explainers.methods.definitions import Definitions, DefinitionsSettings
from explainers.methods.rows import RowSettings
from explainers.ranking import largest_first
from pages.row.contrast import other_row

TAB: dict[str, Any] = {"tab": "Other definitions", "media": ("table",)}
TITLES = {
    "interventional": "Whyboard",
    "baseline": "One baseline row",
    "path_dependent": "Path-dependent TreeSHAP",
    "kernel": "KernelSHAP",
    "integrated_gradients": "Integrated gradients",
}
SYMBOLS = ("circle", "square", "diamond", "x", "triangle-up")
LINES = 8


def _sparse(view: View) -> int | None:
    return int(view.number("sparse", 0, 0, 10_000)) or None


def _result(view: View) -> Definitions:
    """On the table's scale, since path-dependent values exist only where the trees add up."""
    single = other_row(view)
    background = view.row_shap.background if single is None else None
    groups = view.preferences.groups
    return view.ask(
        DefinitionsSettings(view.row.row, background, single, view.table_scale, groups, view.output, _sparse(view))
    )


@card("row", region="head", order=60, **TAB)
def survival(view: View) -> Iterator[Any]:
    result, label = _result(view), view.row.label
    tried = sum(each.values is not None for each in result.definitions)
    moving = [name for name in result.leaders if name not in result.surviving]
    if not result.leaders:
        yield headline(f"No feature moves {label} away from its background")
        return
    held = f"{len(result.surviving)} of the {counted(len(result.leaders), 'main reason')} for {label}"
    verb = "holds" if len(result.surviving) == 1 else "hold"
    if len(result.leaders) == 1:
        held, verb = f"The main reason for {label}", "holds" if result.surviving else "does not hold"
    yield headline(f"{held} {verb} under all {tried} definitions")
    yield [
        *(
            ["Among the top three everywhere, in the same direction: ", *linked(view, list(result.surviving)), ". "]
            * bool(result.surviving)
        ),
        *(["Dependent on what the row is compared with, or how: ", *linked(view, moving), "."] * bool(moving)),
    ]


def _figure(view: View, result: Definitions, top: np.ndarray) -> Figure:
    words, traces = view.words_on(view.table_scale), []
    names = [base.safe(words.name(result.features[j]), 30) for j in top]
    answered = [
        (k, each.name, each.values[top]) for k, each in enumerate(result.definitions) if each.values is not None
    ]
    for place, (k, name, values) in enumerate(answered):
        said = (
            f"{TITLES[name]}<br>{label}: {words.shift(value)}"
            for label, value in zip(names, np.nan_to_num(values), strict=True)
        )
        dots = {"x": values * words.factor, "y": np.arange(len(top)) + 0.15 * (place - (len(answered) - 1) / 2)}
        marker = {
            "color": base.INK if k == 0 else base.SERIES[k + 1],
            "symbol": SYMBOLS[k],
            "size": 11 if k == 0 else 9,
        }
        links = base.clicks("effects", feature=[result.features[j] for j in top])
        traces.append(
            {
                "type": "scatter",
                "mode": "markers",
                "name": TITLES[name],
                "marker": marker,
                **dots,
                **links,
                **base.hover(said),
            }
        )
    rules = [base.line_at("y", line + 0.5, color=base.FAINT, width=1, dash="solid") for line in range(len(top) - 1)]
    xaxis = base.titled(capital(words.unit), rangemode="tozero", exponentformat="none")
    return base.figure(
        traces, 46 * len(top) + 100, xaxis=xaxis, yaxis=base.label_axis(names), shapes=rules, showlegend=True
    )


@card("row", "Each feature under each definition", order=61, **TAB)
def definitions(view: View) -> Iterator[Any]:
    backgrounds = {" ": "all rows"} | {name: name for name in view.preferences.cohorts}
    against = controls.select(view, "against", "Compared with", backgrounds, view.choice("against", backgrounds))
    yield Tools([against, controls.scale_switch(view, view.table_scale)], "title")
    sparse = controls.number_input(
        view, "sparse", "Features that KernelSHAP keeps", _sparse(view), min=1, placeholder="All", w=230
    )
    yield Tools([sparse], "folded")
    result = _result(view)
    numbers = {TITLES[each.name]: each.values for each in result.definitions if each.values is not None}
    top = largest_first(abs(numbers["Whyboard"]), LINES)
    caption = (
        "Where the marks of a line lie together, "
        f"the reason does not depend on the definition.{left_out(len(result.features), len(top))}"
    )
    yield Chart(_figure(view, result, top), caption, {"feature": result.features} | numbers)


@card("row", "What each one computes", order=62, **TAB)
def meanings(view: View) -> Iterator[Any]:
    result, words = _result(view), view.words_on(view.table_scale)
    baseline = link(view.ask(RowSettings(result.baseline)).label, row=result.baseline, tab=None)
    kept = f", keeping at most {counted(sparse, 'feature')}" if (sparse := _sparse(view)) else ""
    meaning: dict[str, Any] = {
        "interventional": "Shapley values in which an absent feature takes the values of "
        f"{counted(len(result.background), 'background row')}.",
        "baseline": ["The same with one background row, ", baseline, ": why this row and not that one."],
        "path_dependent": "shap's default for trees: an absent feature follows both branches, "
        "as the training rows did. It takes no background.",
        "kernel": "shap's regression estimate of the first, "
        f"from {counted(result.kernel_background, 'background row')}{kept}.",
        "integrated_gradients": [
            "The model's slopes along a straight line from ",
            baseline,
            ". Words and missing values stay as they are.",
        ],
    }
    lines = [
        [TITLES[each.name], html.Span(f"Does not apply. {each.why_not}", className="inapplicable"), "", ""]
        if each.base is None
        else [
            TITLES[each.name],
            meaning[each.name],
            words.amount(each.base),
            f"{len(each.agrees)} of {len(result.leaders)}" if result.leaders else "–",
        ]
        for each in result.definitions
    ]
    yield table(["Definition", "", "Starts from", "Main reasons shared"], lines, numeric=(2, 3))
