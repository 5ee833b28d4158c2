"""Two projects, or two models, in one chart."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from components.figures import base
from components.figures.base import SERIES, safe
from components.figures.effects import Sweep
from components.parts import Figure
from components.words import Words

COLOURS = SERIES[0], SERIES[-1]  # blue and grey, since orange elsewhere means down
Two = Sequence[Any]


def paired_bars(labels: Sequence[str], values: Two, names: Two, axis: str, suffix: str = "") -> Figure:
    traces = [
        {
            "type": "bar",
            "orientation": "h",
            "x": each,
            "y": np.arange(len(labels)) + shift,
            "width": 0.36,
            "name": safe(name, 40),
            "marker": {"color": colour, "cornerradius": 2},
            **base.hover(
                f"{safe(label)}, {safe(name)}: {x:,.3g}{suffix}" for label, x in zip(labels, each, strict=True)
            ),
        }
        for each, name, colour, shift in zip(values, names, COLOURS, (-0.19, 0.19), strict=True)
    ]
    return base.figure(
        traces,
        len(labels) * 36 + 100,
        xaxis=base.titled(axis, ticksuffix=suffix, nticks=6),
        yaxis=base.label_axis([safe(label, 30) for label in labels]),
        barmode="overlay",
        showlegend=True,
    )


def paired_curves(sweeps: Sequence[Sweep], means: Two, names: Two, axis: str) -> Figure:
    words = sweeps[0].words
    if not all(sweep.continuous for sweep in sweeps):
        labels = list(dict.fromkeys(label for sweep in sweeps for label in sweep.labels))[:30]
        found = [dict(zip(sweep.labels, mean, strict=True)) for sweep, mean in zip(sweeps, means, strict=True)]
        values = [np.array([each.get(label, np.nan) for label in labels]) * words.factor for each in found]
        return paired_bars(labels, values, names, axis, words.suffix)
    traces = [
        {
            "type": "scatter",
            "mode": "lines",
            "x": np.where(sweep.known, sweep.at, np.nan),
            "y": mean * words.factor,
            "name": safe(name, 40),
            "line": {"color": colour, "width": 2.5, "dash": dash},
            **base.hover(
                f"{safe(name)} at {safe(at)}: {words.amount(y)}" for at, y in zip(sweep.labels, mean, strict=True)
            ),
        }
        for sweep, mean, name, colour, dash in zip(sweeps, means, names, COLOURS, ("solid", "dash"), strict=True)
    ]
    return base.figure(
        traces, 380, xaxis=sweeps[0].axis(), yaxis=base.titled(axis, ticksuffix=words.suffix), showlegend=True
    )


def against_each_other(words: Words, rows: np.ndarray, values: Two, names: Two) -> Figure:
    """A point for each row; those on the diagonal get the same prediction from both."""
    x, y = (each * words.factor for each in values)
    low, high = min(x.min(), y.min()), max(x.max(), y.max())
    points = {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": {"color": COLOURS[0], "size": 5, "opacity": 0.5},
        **base.hover(f"{words.amount(a)} against {words.amount(b)}" for a, b in zip(*values, strict=True)),
        **base.clicks("row", row=rows),
    }
    diagonal = base.line_at("x", low) | {"x1": high, "y0": low, "y1": high, "yref": "y"}
    xaxis, yaxis = (base.titled(name, ticksuffix=words.suffix, zeroline=False) for name in names)
    return base.figure([points], 340, xaxis=xaxis, yaxis=yaxis, shapes=[diagonal])
