"""How far a LIME stand-in follows the model, and how its weights follow the kernel's width."""

import numpy as np

from components.figures import base
from components.figures.base import DOWN, SERIES, UP, safe
from components.parts import Figure
from components.words import Words
from explainers.methods.lime import Lime, LimeWidths
from explainers.ranking import largest_first


def fidelity(words: Words, lime: Lime, label: str) -> Figure:
    model, surrogate = lime.held_out[:, :2].T * words.factor
    closeness = lime.held_out[:, 2] / (lime.held_out[:, 2].max() or 1)
    own = lime.prediction * words.factor, lime.surrogate * words.factor
    ends = [min(model.min(), own[0]), max(model.max(), own[0])]
    traces = [
        {"mode": "lines", "x": ends, "y": ends, "line": {"color": "#adb5bd", "dash": "dot"}, "hoverinfo": "skip"},
        {
            "x": model,
            "y": surrogate,
            "marker": {"color": UP, "opacity": 0.4, "size": 3 + 6 * closeness},
            "hoverinfo": "skip",
        },
        {"x": own[:1], "y": own[1:], "marker": {"color": DOWN, "size": 12}, **base.hover([safe(label)])},
    ]
    return base.figure(
        [{"type": "scatter", "mode": "markers"} | trace for trace in traces],
        280,
        xaxis=base.titled("The model", ticksuffix=words.suffix, zeroline=False, nticks=5),
        yaxis=base.titled("The stand-in", ticksuffix=words.suffix, zeroline=False, nticks=6),
    )


def by_width(words: Words, result: LimeWidths, width: float) -> Figure:
    traces = []
    for j in largest_first(abs(result.weights).mean(axis=0), len(SERIES) - 2):
        name = safe(words.name(result.features[j]), 20)
        points = zip(result.widths, result.weights[:, j], result.r2, strict=True)
        said = base.hover(f"{name}: {words.shift(weight)} at width {at:.2f} (R² {r2:.2f})" for at, weight, r2 in points)
        traces.append(
            {"type": "scatter", "x": result.widths, "y": result.weights[:, j] * words.factor, "name": name, **said}
        )
    ticks = {"tickvals": result.widths, "ticktext": [f"{at:.2g}" for at in result.widths]}
    marks = [base.line_at("x", width)] if np.min(result.widths) <= width <= np.max(result.widths) else []
    return base.figure(
        traces, 340, xaxis=base.titled("Kernel width", type="log", **ticks), shapes=marks, showlegend=True
    )
