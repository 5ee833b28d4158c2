"""A feature's effect row by row, within groups, and from small steps only."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from components import controls
from components.cards import card
from components.cohorts import rule_words
from components.dependence import dependence_plot, partner_of, plottable
from components.figures import bands
from components.figures.base import MUTED, SERIES, UP
from components.figures.effects import Sweep
from components.parts import Chart, Tools, finding
from components.view import View
from components.words import capital
from explainers.methods.local_effects import AleSettings, SplitIceSettings
from explainers.rates import Z

TIED = 0.4  # from this association on, sweeping a feature alone makes rows unlike any real one
APART = 0.2  # of the curves' range


@card("effects", "What it does to each row", region="half", order=20)
def dependence(view: View) -> Iterator[Any]:
    if view.feature in plottable(view):
        yield from dependence_plot(view, view.feature, to_pair=True)


@card("effects", "Split by a second feature", region="half", order=21)
def split(view: View) -> Iterator[Any]:
    others = [name for name in plottable(view) if name != view.feature]
    if not others or view.feature not in plottable(view):
        return
    by = view.get("by") if view.get("by") in others else partner_of(view, view.feature) or others[0]
    yield Tools([controls.feature_select(view, by, "by", "By", others)], "title")
    result, words = view.ask(SplitIceSettings(view.feature, by, view.cohort, view.scale)), view.words
    lines = []
    for k, band in enumerate(result.bands):
        mean, low, high = (view.pick(each) * words.factor for each in (band.mean, band.low, band.high))
        name = rule_words(words, band.rule).removeprefix(f"{words.name(by)} is ")
        lines.append(
            bands.Curve("other" if band.rule[0].op == "!=" else name, mean, SERIES[k % len(SERIES)], (low, high))
        )
    sweep = Sweep(words, view.feature, result.grid)
    shaded = " Shading holds the middle half of its rows." if sweep.continuous else ""
    caption = (
        f"The average of each group among {view.rows_used(len(result.rows))}.{shaded} Where their shapes "
        "differ, the two act together."
    )
    numbers = {view.feature: result.grid} | {line.name: line.heights / words.factor for line in lines}
    yield Chart(bands.curves(sweep, lines, capital(words.quantity), words.suffix), caption, numbers)


@card("effects", "From small steps only", region="half", order=32)
def accumulated(view: View) -> Iterator[Any]:
    words = view.words
    if not words.columns[view.feature].ordered or words.columns[view.feature].distinct < 3:
        return
    result = view.ask(AleSettings(view.feature, view.cohort, view.scale))
    local, swept, error = (view.pick(each) for each in (result.values, result.partial_dependence, result.stderr))
    band = (local - Z * abs(error)) * words.factor, (local + Z * abs(error)) * words.factor
    lines = [
        bands.Curve("Accumulated local effect", local * words.factor, UP, band),
        bands.Curve("Partial dependence", swept * words.factor, MUTED, dash="dot"),
    ]
    caption = (
        f"In {words.unit}, with a 95% band. From {view.rows_used(len(result.rows))}: each moves only across "
        f"its own interval, one of {len(result.counts)}, so it stays like a real row."
    )
    numbers = {view.feature: result.grid, "accumulated local effect": local, "partial dependence": swept}
    yield Chart(
        bands.curves(Sweep(words, view.feature, result.grid), lines, "Change from the average"), caption, numbers
    )
    if result.closest and result.association >= TIED:
        tie = (
            f"{capital(words.name(view.feature))} goes with {words.name(result.closest)} (association "
            f"{result.association:.2f})"
        )
        if abs(local - swept).max() > APART * max(np.ptp(local), np.ptp(swept)):
            yield finding(
                "warning", f"{tie}, and the curves differ. Prefer the local one: the other relies on unlikely rows."
            )
        else:
            yield finding("good", f"{tie}, yet the two curves agree.")
