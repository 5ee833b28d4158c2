"""One row's prediction along one feature, as a small chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from components.figures import base
from components.figures.base import DOWN, INK, MUTED, UP, safe
from components.parts import Figure
from components.words import Words
from explainers.methods.what_if import Curve

HEIGHT, MOST_LEVELS = 190, 7


def curve_figure(
    words: Words, curve: Curve, cut: float | None, span: tuple[float, float], links: Sequence[str]
) -> Figure:
    """`span` is the range of predictions that all of the row's curves share, and `links` has one for each point."""
    heights = words.about.pick(curve.values, words.output)
    texts = [
        f"{safe(words.value(curve.feature, value), 60)}: {safe(words.amount(height))}{' (no data nearby)' * bool(far)}"
        for value, height, far in zip(curve.grid, heights, curve.far, strict=True)
    ]

    def trace(points: Sequence[int], xs: Any, ys: Any, **style: Any) -> dict[str, Any]:
        pointing = {"customdata": [links[k] for k in points], **base.hover(texts[k] for k in points)}
        return {"type": "scatter", "mode": "markers", "x": xs, "y": ys, "cliponaxis": False, **pointing, **style}

    heights = heights * words.factor
    scale = {
        "range": base.padded(span[0] * words.factor, span[1] * words.factor, 0.08, 0.08),
        "ticksuffix": words.suffix,
        "nticks": 5,
    }
    ordered = words.columns[curve.feature].ordered
    layout = {
        "title": {"text": f"<b>{safe(words.name(curve.feature), 34)}</b>", "font": {"size": 13}, "x": 0.02, "y": 0.96},
        "margin": {"l": 8, "r": 16, "t": 28, "b": 8},
        "shapes": [] if cut is None else [base.line_at("y" if ordered else "x", cut * words.factor)],
    }
    if not ordered:
        farthest = sorted(curve.flips, key=lambda k: -abs(heights[k] - heights[curve.own]))[: MOST_LEVELS // 2]
        shown = sorted(list(dict.fromkeys((curve.own, *farthest, *range(len(heights)))))[:MOST_LEVELS])
        marker = {
            "color": [INK if k == curve.own else DOWN if k in curve.flips else UP for k in shown],
            "symbol": [("diamond" if k in curve.flips else "circle") + "-open" * bool(curve.far[k]) for k in shown],
            "size": 10,
        }
        labels = [safe(words.value(curve.feature, curve.grid[k]), 16) for k in shown]
        dots = trace(shown, heights[shown], list(range(len(shown))), marker=marker)
        return base.figure([dots], HEIGHT, xaxis=scale | {"nticks": 4}, yaxis=base.label_axis(labels), **layout)

    known = [k for k, value in enumerate(curve.grid) if value is not None]
    xs, supported = [curve.grid[k] for k in known], np.where(curve.far, np.nan, heights)
    traces = [
        trace(known, xs, heights[known], mode="lines", line={"color": MUTED, "width": 1.2, "dash": "dot"}),
        trace(known, xs, supported[known], mode="lines", line={"color": UP, "width": 2}),
    ]
    for points, colour, symbol in ((curve.flips, DOWN, "diamond"), ((curve.own,), INK, "circle")):
        marked = [k for k in points[:2] if k in known]
        marker = {"color": colour, "symbol": symbol, "size": 10}
        traces.append(trace(marked, [curve.grid[k] for k in marked], heights[marked], marker=marker))
    return base.figure(traces, HEIGHT, xaxis={"showgrid": False, "zeroline": False, "nticks": 5}, yaxis=scale, **layout)
