"""Figures of doubt: intervals, spreads across copies, associations, and rows without data nearby."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from components.figures import base
from components.figures.base import DOWN, INK, MUTED, UP, safe
from components.figures.effects import Sweep
from components.parts import Figure
from components.words import Words
from explainers.contest import Estimate
from explainers.methods.stability import Curves
from explainers.methods.support import ShuffledPair
from models.description import Value

COPY = "rgba(28,126,214,0.45)"


def _markers(x: Any, y: Any, name: str, colour: Any, size: int, symbol: str = "circle") -> dict[str, Any]:
    marker = {
        "color": colour,
        "size": size,
        "symbol": symbol,
        "line": {"color": colour, "width": 2 * ("line" in symbol)},
    }
    return {"type": "scatter", "mode": "markers", "x": x, "y": y, "name": name, "marker": marker, "hoverinfo": "skip"}


def intervals(
    labels: Sequence[str], scores: Sequence[Estimate], texts: Sequence[str], axis: str, factor: float
) -> Figure:
    """The first is the model's, to which the others are compared."""
    value, low, high = (np.array([getattr(each, end) for each in scores]) * factor for end in ("value", "low", "high"))
    whiskers = {"array": high - value, "arrayminus": value - low, "color": MUTED, "thickness": 1.5, "width": 4}
    dots = _markers(value, np.arange(len(value)), "", [INK] + [UP] * (len(value) - 1), 10) | {"error_x": whiskers}
    return base.figure(
        [dots, base.notes_at(high, texts, [True] * len(value))],
        len(value) * 36 + 60,
        xaxis=base.titled(
            axis, range=base.padded(low.min(), high.max(), 0.05), zeroline=False, ticksuffix="%" * (factor > 1)
        ),
        yaxis=base.label_axis([safe(label, 36) for label in labels]),
        shapes=[base.line_at("x", value[0])],
    )


def spreads(
    labels: Sequence[str],
    values: np.ndarray,
    variants: Sequence[str],
    own: np.ndarray,
    names: tuple[str, str],
    axis: str,
) -> Figure:
    """A line of dots for each label. `values` is (variants, labels); `names` are for those and for `own`."""
    places = np.arange(len(labels))
    offsets = np.linspace(-0.16, 0.16, len(values))[:, None]
    said = (f"{safe(variant)}: {value:.3g}" for variant, line in zip(variants, values, strict=True) for value in line)
    traces = [
        _markers(values.ravel(), (places + offsets).ravel(), safe(names[0], 30), COPY, 8) | base.hover(said),
        _markers(own, places, safe(names[1], 30), DOWN, 16, "line-ns"),
    ]
    return base.figure(
        traces,
        len(labels) * base.BAR_PIXELS + 100,
        xaxis=base.titled(axis, exponentformat="none"),
        yaxis=base.label_axis([safe(label, 30) for label in labels]),
        showlegend=True,
    )


def bundle(words: Words, curves: Curves, variants: Sequence[str]) -> Figure:
    """One feature's partial dependence in every variant."""
    sweep, heights = Sweep(words, curves.feature, curves.grid), curves.values * words.factor
    amounts = base.titled(words.quantity, ticksuffix=words.suffix, exponentformat="none", zeroline=False)
    if not sweep.continuous:
        dots = _markers(heights.ravel(), np.tile(sweep.at, len(heights)), "", COPY, 8)
        labels = base.label_axis([safe(label, 28) for label in sweep.labels])
        return base.figure([dots], len(sweep.at) * 30 + 80, xaxis=amounts, yaxis=labels)
    lines = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": sweep.at[sweep.known],
            "y": line[sweep.known],
            "line": {"color": COPY},
        }
        | base.hover([safe(variant)] * len(line))
        for variant, line in zip(variants, heights, strict=True)
    ]
    return base.figure(lines, 300, xaxis=sweep.axis(), yaxis=amounts)


def associations(names: Sequence[str], strength: np.ndarray) -> Figure:
    """Columns go by number, so that no name is rotated."""
    said = [
        [f"{safe(a, 40)} and {safe(b, 40)}: {strength[i, j]:.2f}" for j, b in enumerate(names)]
        for i, a in enumerate(names)
    ]
    trace = {
        "type": "heatmap",
        "z": np.where(np.eye(len(names)) > 0, np.nan, strength),
        "zmin": 0,
        "zmax": 1,
        "xgap": 1,
        "ygap": 1,
        "colorscale": [[0, "rgba(128,128,128,0.08)"], [0.2, "rgba(28,126,214,0.15)"], [1, UP]],
        "colorbar": {"thickness": 10, "outlinewidth": 0},
        "hovertext": said,
        "hoverinfo": "text",
    }
    across = base.label_axis([str(k + 1) for k in range(len(names))]) | {"range": [-0.5, len(names) - 0.5]}
    down = base.label_axis([f"{safe(name, 22)} {base.muted(k + 1)}" for k, name in enumerate(names)])
    across["tickfont"] = {"size": 11 if len(names) < 16 else 8}
    return base.figure(
        [trace], max(len(names) * 24 + 50, 200), xaxis=across | {"ticks": ""}, yaxis=down | {"ticks": ""}
    )


def _scattered(words: Words, feature: str, values: Sequence[Value], seed: int) -> tuple[np.ndarray, dict[str, Any]]:
    """Positions and their axis. Levels and whole numbers are shaken a little, so that their dots part."""
    column, shake = words.columns[feature], np.random.default_rng(seed).uniform(-0.3, 0.3, len(values))
    if column.ordered:
        sweep = Sweep(words, feature, [value for value in dict.fromkeys(values) if value is not None] or [None])
        return np.array([sweep.position(value) for value in values]) + shake * column.whole, sweep.axis()
    levels = list(column.levels[:8])
    places = np.array([levels.index(value) if value in levels else len(levels) for value in values])
    ticks = [safe(words.value(feature, level), 12) for level in levels] + ["other"]
    axis = base.titled(words.name(feature), tickvals=list(range(len(ticks))), ticktext=ticks, zeroline=False)
    return places + shake, axis


def shuffled(words: Words, pair: ShuffledPair) -> Figure:
    both, y_axis = _scattered(words, pair.feature, pair.real + pair.shuffled, 0)
    (real, moved), (x, x_axis) = np.split(both, 2), _scattered(words, pair.partner, pair.partner_values, 1)
    traces = [
        _markers(x, real, "Real rows", "rgba(128,128,128,0.55)", 5)
        | base.clicks("row", row=pair.rows)
        | {"hoverinfo": "none"},
        _markers(x[~pair.far], moved[~pair.far], "Shuffled", "rgba(28,126,214,0.3)", 4),
        _markers(x[pair.far], moved[pair.far], "Shuffled, no data nearby", DOWN, 6, "x"),
    ]
    return base.figure(traces, 380, xaxis=x_axis, yaxis=y_axis, showlegend=True)
