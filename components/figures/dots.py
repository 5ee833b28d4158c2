"""Figures with a dot for each row: a click opens the row, and a lasso makes a cohort."""

from collections import Counter
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd

from components.figures import base
from components.figures.base import SERIES, safe
from components.figures.effects import Sweep
from components.parts import Figure, address
from components.words import Words, capital
from explainers.methods.rows import Columns
from models.errors import Inapplicable

MOST_DOTS, MOST_LEVELS, MOST_COLOURS = 2000, 20, 7
GREY = SERIES[-1]
HINT = "Click a dot for its row, or draw around some for a cohort."


class Dots:
    def __init__(self, columns: Columns, x: np.ndarray, y: np.ndarray, said: Sequence[str]) -> None:
        """`said` is markup, to follow each row's name."""
        self.x, self.y = x, y
        self.links = np.array([address("row", row=row) for row in columns.rows])
        self.said = np.array([f"{safe(label, 40)}<br>{text}" for label, text in zip(columns.labels, said, strict=True)])

    def trace(self, among: Any = slice(None), name: str = "", **marker: Any) -> dict[str, Any]:
        return {
            "type": "scatter",
            "mode": "markers",
            "x": self.x[among],
            "y": self.y[among],
            "name": safe(name, 40),
            "showlegend": bool(name),
            "marker": {"size": 5 if len(self.x) > 300 else 7, "opacity": 0.75, "color": SERIES[0]} | marker,
            "customdata": self.links[among].tolist(),
            **base.hover(self.said[among].tolist()),
        }


def lassoed(
    traces: Sequence[dict[str, Any]], height: int, xaxis: dict[str, Any], yaxis: dict[str, Any], **layout: Any
) -> Figure:
    free = {"fixedrange": False, "exponentformat": "none", "separatethousands": True}
    legend = base.LAYOUT["legend"] | {"itemsizing": "constant"} | layout.pop("legend", {})  # type: ignore[operator]
    return base.figure(
        traces,
        height,
        xaxis=free | xaxis,
        yaxis=free | yaxis,
        dragmode="lasso",
        showlegend=True,
        legend=legend,
        **layout,
    )


def _coloured(words: Words, dots: Dots, columns: Columns, feature: str) -> tuple[list[dict[str, Any]], dict[str, Any]]:
    """Traces coloured by a feature, and their legend."""
    cells, column, name = columns.values[feature], words.columns[feature], safe(words.name(feature), 30)
    if not column.ordered or column.distinct <= 2:
        levels = sorted((level for level, _ in Counter(cells).most_common(MOST_COLOURS)), key=str)
        place = np.array([levels.index(cell) if cell in levels else -1 for cell in cells])
        traces = [
            dots.trace(place == k, words.value(feature, level), color=SERIES[k]) for k, level in enumerate(levels)
        ]
        return [dots.trace(place < 0, "other", color=GREY)] * bool((place < 0).any()) + traces, {
            "title": {"text": name}
        }
    ranks = pd.Series(columns.numbers[feature]).rank(method="dense").to_numpy()
    known = np.flatnonzero(~np.isnan(ranks))
    traces = [dots.trace(np.isnan(ranks), f"{words.name(feature)} missing", color=GREY)] * (len(known) < len(ranks))
    if not len(known):
        return traces, {}
    # By rank, so that a few extreme values do not take all the colours.
    ranks = (pd.Series(ranks).rank(pct=True) + ranks / ranks[known].max()).to_numpy()
    marks = [known[abs(ranks[known] - at).argmin()] for at in np.linspace(ranks[known].min(), ranks[known].max(), 4)]
    bar = {
        "title": {"text": name, "side": "right", "font": {"size": 12}},
        "tickvals": ranks[marks],
        "ticktext": [safe(words.value(feature, cells[k]), 16) for k in marks],
        "thickness": 10,
        "outlinewidth": 0,
    }
    return [*traces, dots.trace(known, color=ranks[known], colorscale=base.LOW_TO_HIGH, colorbar=bar)], {}


def dependence(
    words: Words,
    columns: Columns,
    feature: str,
    values: np.ndarray,
    title: str,
    partner: str | None = None,
    height: int = 380,
) -> tuple[Figure, str]:
    """Each row's `values` against its value of a feature, and a note on any dots that are out of sight."""
    column, cells = words.columns[feature], columns.values[feature]
    if column.kind not in ("number", "date", "category"):
        raise Inapplicable(f"{words.name(feature)} has no values to plot along an axis.")
    sweep, heights = Sweep(words, feature, cells), values * words.factor
    said = [
        f"{safe(words.name(feature), 40)}: {safe(label, 40)}<br>"
        + (
            f"{safe(words.name(partner), 40)}: {safe(words.value(partner, columns.values[partner][k]), 40)}<br>"
            if partner
            else ""
        )
        + f"<b>{words.shift(value)}</b>"
        for k, (label, value) in enumerate(zip(sweep.labels, values.tolist(), strict=True))
    ]
    jitter, amounts, notes, note = (
        np.random.default_rng(0).uniform(-1, 1, len(cells)),
        base.titled(capital(title)),
        [],
        "",
    )
    if sweep.continuous and column.distinct > 2:
        at, axis = sweep.at.copy(), sweep.axis()
        known = at[sweep.known]
        low, high = np.percentile(known, [1, 99])
        near = known[abs(known - (low + high) / 2) <= 2.5 * (high - low)] if high > low else known
        span, steps = np.ptp(near) or 1, np.diff(np.unique(near))
        at[~sweep.known] = near.max() + 0.12 * span
        if len(near) < len(known):
            axis["range"] = [near.min() - 0.04 * span, near.max() + 0.18 * span]
            note = f" {len(known) - len(near):,} far off the axis are not shown."
        if 0 < len(steps) < 25:
            at += 0.2 * steps.min() * jitter
        if not sweep.known.all():
            notes = [
                {
                    "x": near.max() + 0.12 * span,
                    "y": 1,
                    "yref": "paper",
                    "text": base.muted("missing"),
                    "showarrow": False,
                }
            ]
        dots, axes = Dots(columns, at, heights, said), (axis, amounts)
    else:
        labels = pd.Series(sweep.labels)
        labels = labels.where(labels.isin(labels.value_counts().index[:MOST_LEVELS]), "all other values")
        order = pd.Series(heights).groupby(labels).mean().sort_values(ascending=False).index
        dots = Dots(columns, heights, order.get_indexer(labels) + 0.3 * jitter, said)
        axes = amounts, base.label_axis([safe(label, 26) for label in order]) | base.titled(words.name(feature))
        height = max(min(height, 140 + 70 * len(order)), 110 + 24 * len(order))
    traces, legend = _coloured(words, dots, columns, partner) if partner else ([dots.trace()], {})
    return lassoed(traces, height, *axes, legend=legend, annotations=notes), note


def on_map(words: Words, columns: Columns, coordinates: tuple[str, str], values: np.ndarray, height: int) -> Figure:
    """The rows themselves draw the map, so it needs no tiles."""
    x, y = (columns.numbers[name] for name in coordinates)
    places = zip(*(columns.values[name] for name in coordinates), values.tolist(), strict=True)
    said = [
        f"{safe(words.value(coordinates[0], east))}, "
        f"{safe(words.value(coordinates[1], north))}<br><b>{words.shift(value)}</b>"
        for east, north, value in places
    ]
    reach, order = float(np.percentile(abs(values), 98) * words.factor) or 1, np.argsort(abs(values))
    colours = {"color": values[order] * words.factor, "colorscale": base.DOWN_TO_UP, "cmin": -reach, "cmax": reach}
    bar = {"thickness": 10, "outlinewidth": 0, "len": 0.7, "exponentformat": "none"}
    edge = {"width": 0.4, "color": "rgba(128,128,128,0.6)"}
    trace = Dots(columns, x, y, said).trace(order, size=7, opacity=0.95, line=edge, colorbar=bar, **colours)
    degrees = not (abs(y) > 85).any() and not (abs(x) > 360).any() and not np.isnan(y).all()
    stretch = 1 / np.cos(np.radians(np.nanmean(y))) if degrees else 1  # degrees east are shorter than degrees north
    east, north = (base.titled(words.name(name), zeroline=False, nticks=6) for name in coordinates)
    return lassoed([trace], height, east, north | {"scaleanchor": "x", "scaleratio": stretch})
