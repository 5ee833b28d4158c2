"""The chosen cohort beside another: the gap in its predictions, what makes it up, and its rates."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from components import controls
from components.cards import ALL_MEDIA, card
from components.cohorts import described, rates_table
from components.drivers import left_out
from components.figures.base import bars
from components.parts import Chart, Tools, caveats, headline, joined, link, quiet
from components.reasons import provenance
from components.view import View
from components.words import capital, counted, percent, shortened
from explainers.methods.cohorts import CensusSettings, CohortRates, CohortRatesSettings, Gap, GapSettings
from explainers.ranking import largest_first
from explainers.selection import Cohort

REST = " "
BARS = 10


def _size(view: View) -> int:
    return view.profile.rows if view.cohort is None else view.ask(CensusSettings((view.cohort,))).counts[0]


def _others(view: View) -> dict[str, str]:
    return {REST: "all other rows"} | {name: name for name in view.preferences.cohorts if name != view.get("cohort")}


def _versus(view: View) -> str:
    return view.choice("versus", _others(view))


def _comparable(view: View) -> bool:
    return view.cohort is not None and _size(view) > 0 and (_size(view) < view.profile.rows or _versus(view) != REST)


def _names(view: View) -> tuple[str, str]:
    kept = view.get("cohort") in view.preferences.cohorts
    return view.get("cohort") if kept else "This cohort", _others(view)[_versus(view)]


def _rates(view: View) -> CohortRates:
    return view.ask(
        CohortRatesSettings(view.cohort, view.preferences.cohorts.get(_versus(view)), view.output, view.threshold)
    )


def _gap(view: View) -> Gap:
    return view.ask(
        GapSettings(view.cohort, view.preferences.cohorts.get(_versus(view)), view.scale, view.preferences.groups)
    )


@card("cohorts", region="head", order=0, media=ALL_MEDIA)
def answer(view: View) -> Iterator[Any]:
    if view.cohort is None:
        yield headline("Choose a cohort to see how the model treats it")
        ways = [" Make one from filters below, or by drawing around dots on any scatter plot"]
        ways += [", or from ", link("a cluster", tab="Clusters")] * (view.profile.medium == "table")
        yield ["A cohort is a group of rows, and every page can be limited to it.", *ways, "."]
        return
    who, size = shortened(described(view, view.cohort), 300), _size(view)
    if not _comparable(view):
        yield headline("This cohort holds every row" if size else "No row is in this cohort")
        yield f"It asks for: {who}. {'Add' if size else 'Remove'} a filter below."
        return
    (first, second), rates, words = _names(view), _rates(view), view.words_on("response")
    own, other = (words.amount(side["prediction"].value) for side in (rates.first, rates.second))
    yield headline(f"{first} has a mean {words.quantity} of {own}, against {other} for {second}")
    tests = "" if view.cohort == Cohort(rows=view.cohort.rows) else f": {who}"
    shared = f" {counted(rates.shared, 'row')} belong to both sides." if rates.shared else ""
    chance = "" if "prediction" in rates.differing or size == 1 else " The gap is within what chance would give."
    yield [
        link(counted(size, "row"), "row", row=None),
        f", {percent(size / view.profile.rows)} of the table{tests}.{shared}{chance}",
    ]
    yield caveats(rates)


@card("cohorts", "What makes up the gap", region="main", order=1, media=("table",))
def contributions(view: View) -> Iterator[Any]:
    if not _comparable(view):
        return
    yield Tools(
        [controls.select(view, "versus", "Against", _others(view), _versus(view)), controls.scale_switch(view)], "title"
    )
    result, words = _gap(view), view.words
    values = view.pick(result.values)
    margins = np.zeros_like(values) if result.margin is None else abs(view.pick(result.margin))
    top = largest_first(abs(values), BARS)
    clear = [j for j in top[:3] if abs(values[j]) > max(margins[j], 0.1 * abs(values).max())]
    clear = clear if any(values[j] * values.sum() > 0 for j in clear) else []  # those against it do not make it up
    total = f"{words.shift(values.sum())} {'points' if words.chance else 'in ' + words.quantity}"
    parts = [
        [link(words.name(result.features[j]), "effects", feature=result.features[j]), f" ({words.shift(values[j])})"]
        for j in clear
    ]
    yield (
        [f"The gap of {total} comes most from ", *joined(parts), "."]
        if clear
        else f"No feature clearly makes up the gap of {total}."
    )
    figure = bars(
        [words.name(result.features[j]) for j in top],
        values[top] * words.factor,
        [words.shift(value) for value in values[top]],
        capital(words.unit),
        None if result.margin is None else margins[top] * words.factor,
        [result.features[j] for j in top],
    )
    intervals = "One row gives no interval." if result.margin is None else "Lines are 95% intervals."
    caption = (
        f"Mean Shapley value of {counted(result.counts[0], 'row')} of the cohort, less that of {result.counts[1]:,} "
        f"of the other side. {intervals} "
        f"{provenance(result)}{left_out(len(values), len(top))}"  # type: ignore[arg-type]
    )
    yield Chart(figure, caption, {"feature": result.features, "contribution": values, "95% margin": margins})


@card("cohorts", "Side by side", region="side", order=2, media=ALL_MEDIA)
def rates(view: View) -> Iterator[Any]:
    if _comparable(view):
        result, names = _rates(view), [shortened(capital(name), 24) for name in _names(view)]
        yield rates_table(view.words_on("response"), names, (result.first, result.second), result.differing)
        yield quiet("With 95% intervals. Measures in bold differ beyond chance.")
