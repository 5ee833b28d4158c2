"""Partial dependence and ICE: for one feature, for each class, and for two features."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from components import controls
from components.cards import card
from components.figures import effects as figures
from components.parts import Chart, Tools, headline
from components.view import View
from components.words import capital, listed, percent
from explainers.methods.ice import IceSettings, PairSettings
from explainers.methods.support import CurveSupportSettings
from explainers.ranking import largest_first

STYLES = {"plain": "Plain", "centred": "Centred", "derivative": "Slope"}
FLAT = 1e-12


def ice_settings(view: View) -> IceSettings:
    return IceSettings(view.feature, rows=view.cohort, scale=view.scale)


@card("effects", region="head", order=0)
def answer(view: View) -> Iterator[Any]:
    words, ice = view.words, view.ask(ice_settings(view))
    sweep, name, mean = figures.Sweep(words, ice.feature, ice.grid), words.name(ice.feature), view.pick(ice.mean)
    if len(ice.grid) < 2:
        yield headline(f"The table has no two values of {name} to compare")
        yield "A curve tries the values that occur in the table, so this one says nothing about the model."
        return
    if np.ptp(view.pick(ice.values), axis=1).max() <= FLAT:
        yield headline(f"The {words.quantity} does not change with {name}")
        yield f"It stays the same at every value, for {view.rows_used(len(ice.rows))}."
        return
    points = np.flatnonzero(sweep.known) if sweep.continuous else np.arange(len(mean))
    low, high = points[mean[points].argmin()], points[mean[points].argmax()]
    steps = np.diff(mean[points])
    steady = sweep.continuous and abs(steps.sum()) > 0.6 * abs(steps).sum()
    verb = ("rises" if steps.sum() > 0 else "falls") if steady else "varies"
    yield headline(f"The {words.quantity} {verb} with {name}")
    first, last = sorted((low, high))
    lines = view.pick(ice.values)
    contrary = (lines[:, high] < lines[:, low] - FLAT).mean()
    yield (
        f"If every row had {name} = {sweep.labels[first]}, the model's average would be {words.amount(mean[first])}; "
        f"with {sweep.labels[last]} it would be {words.amount(mean[last])}."
        + (f" {contrary:.0%} of rows move the other way." if contrary >= 0.05 else "")
    )


@card("effects", "What the model says as one feature changes", region="main", order=1)
def curves(view: View) -> Iterator[Any]:
    words = view.words
    sloped = words.columns[view.feature].kind == "number" and words.columns[view.feature].distinct > 2
    styles = {style: label for style, label in STYLES.items() if sloped or style != "derivative"}
    style = view.choice("style", styles)
    picker = controls.feature_select(view, view.feature)
    yield Tools([picker, controls.switch(view, "style", styles, style), controls.scale_switch(view)], "title")

    ice, row = view.ask(ice_settings(view)), view.row
    own = view.pick(view.ask(msgspec.structs.replace(ice_settings(view), rows=(row.row,))).values[0])
    sweep, value = figures.Sweep(words, ice.feature, ice.grid), row.values[ice.feature]
    actual = view.pick(view.ask(IceSettings(view.feature, (row.row,), view.scale, grid=(value,))).values[0, 0])
    lines = figures.restyled(sweep, view.pick(ice.values), style) * words.factor
    height = {"plain": actual, "centred": actual - own[0], "derivative": np.nan}[style] * words.factor
    title = {
        "plain": capital(words.quantity),
        "centred": f"Change from {sweep.labels[0]}",
        "derivative": "Change for each unit",
    }[style]
    marked = row.label, value, figures.restyled(sweep, own, style) * words.factor, height
    draw = figures.curves if sweep.continuous else figures.levels
    support = view.ask(CurveSupportSettings(ice.feature, ice.grid, (*ice.rows.tolist(), row.row)))
    near, suffix = support.near[:-1], words.suffix if style == "plain" else ""
    figure = draw(sweep, lines, ice.rows, ice.counts, marked, title, suffix, near, support.near[-1])  # type: ignore[arg-type]
    given = f", given {listed([words.name(name) for name in support.partners])}" if support.partners else ""
    faded = "" if near.all() else f" Faded parts ({percent(1 - near.mean(), 0)}) have no data nearby{given}."
    density = " Grey shows where the table's rows are." if sweep.continuous else ""
    cut = (
        " Only the most common levels are shown."
        if not sweep.continuous and sweep.column.distinct > len(ice.grid)
        else ""
    )
    caption = (
        f"{capital(words.quantity if style == 'plain' else words.unit)}, with all else held as it is. "
        f"The average is over {view.rows_used(len(ice.rows))}; up to {figures.MOST_LINES} are drawn."
        f"{density}{faded}{cut}"
    )
    by_row = {f"row {position}": line for position, line in zip(ice.rows, lines, strict=True)}
    averages = {ice.feature: list(ice.grid), "average": lines.mean(axis=0), "share with data nearby": near.mean(axis=0)}
    yield Chart(figure, caption, averages | by_row)


@card(
    "effects",
    "Every output",
    region="half",
    order=30,
    when=lambda view: len(view.about.choices) > 1 + view.about.binary,
)
def outputs(view: View) -> Iterator[Any]:
    ice, names = view.ask(ice_settings(view)), view.profile.choices
    figure = figures.by_output(figures.Sweep(view.words, ice.feature, ice.grid), ice.mean, names)
    table = {ice.feature: list(ice.grid)} | dict(zip(names, ice.mean.T, strict=True))
    yield Chart(figure, f"Each output's average over {view.rows_used(len(ice.rows))}.", table)


@card(
    "effects",
    "Together with a second feature",
    region="half",
    order=31,
    when=lambda view: len(view.profile.features) > 1,
)
def pair(view: View) -> Iterator[Any]:
    others = [each.name for each in view.profile.features if each.name != view.feature and each.kind != "text"]
    if not others:
        return
    other = view.get("other")
    if other not in others:
        shap = view.ask(view.table_shap)
        ranked = [shap.features[j] for j in largest_first(abs(shap.values).mean(axis=(0, 2)))]
        other = next((name for name in ranked if name in others), others[0])
    yield Tools([controls.feature_select(view, other, "other", "With", others)], "title")
    result = view.ask(PairSettings(view.feature, other, rows=view.cohort, scale=view.scale))
    values, (first, second) = view.pick(result.values), result.grids
    table = {
        view.feature: [value for value in first for _ in second],
        other: list(second) * len(first),
        "average": values.ravel(),
    }
    caption = (
        f"{capital(view.words.quantity)}, averaged over {view.rows_used(len(result.rows))}. "
        "Steps follow the data, so they are not evenly spaced."
    )
    yield Chart(figures.pair_heatmap(view.words, result.features, result.grids, values), caption, table)
