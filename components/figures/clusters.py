"""Rows by their reasons: a map of clusters, and many force plots side by side."""

from collections.abc import Sequence

import numpy as np

from components.figures import base
from components.figures.base import INK, SERIES, safe
from components.figures.dots import Dots, lassoed
from components.parts import Figure
from components.words import Words, capital
from explainers.methods.clusters import Clusters
from explainers.methods.rows import Columns
from explainers.ranking import largest_first

COLOURS = ("#63b3ed", "#ffc078", "#69db9c", "#d0a3f0", "#f7a1b5", "#ffe066", "#ced4da")  # light, so the line shows
LAYERS = len(COLOURS) - 1
OTHERS = "all other features"


def cluster_map(words: Words, result: Clusters, shown: np.ndarray, columns: Columns) -> Figure:
    labels = result.labels[shown]
    x, y = result.map[shown].T * words.factor
    dots = Dots(columns, x, y, [f"Cluster {label + 1}" for label in labels])
    traces = [dots.trace(labels == k, f"Cluster {k + 1}", color=SERIES[k]) for k in range(len(result.clusters))]
    leads = [
        [words.name(result.features[j]) for j in largest_first(abs(axis), 2) if abs(axis[j]) > 0.35]
        for axis in result.axes
    ]
    axes = [
        base.titled("Mostly " + " and ".join(names) if names else "", showticklabels=False, zeroline=False)
        for names in leads
    ]
    return lassoed(traces, 400, *axes)


def stacked_forces(
    words: Words, features: Sequence[str], values: np.ndarray, start: float, columns: Columns, labels: np.ndarray
) -> Figure:
    """A column for each row. What raises it is stacked below its prediction, and what lowers it above."""
    top = largest_first(abs(values).mean(axis=0), LAYERS)
    rest, names = np.delete(values, top, axis=1), [*(words.name(features[j]) for j in top), OTHERS]
    ends, places = start + values.sum(axis=1), np.arange(len(values))
    links, rows = base.clicks("row", row=columns.rows), [safe(label, 40) for label in columns.labels]
    traces = []
    for sign in (1, -1):
        sizes = np.c_[(sign * values[:, top]).clip(0), (sign * rest).clip(0).sum(axis=1)]
        edges = ends[:, None] - sign * (sizes.cumsum(axis=1) - sizes)
        for k, name in enumerate(names):
            there = np.flatnonzero(sizes[:, k])
            traces.append(
                {
                    "type": "bar",
                    "x": there,
                    "base": edges[there, k] * words.factor,
                    "y": -sign * sizes[there, k] * words.factor,
                    "width": 1.02,
                    "name": safe(name, 24),
                    "legendgroup": str(k),
                    "showlegend": sign == 1,
                    "marker": {"color": COLOURS[k], "line": {"width": 0}},
                    "customdata": [links["customdata"][i] for i in there],
                    **base.hover(f"{rows[i]}<br>{safe(name, 40)}: {words.shift(sign * sizes[i, k])}" for i in there),
                }
            )
    line = {"color": INK, "width": 1.5, "shape": "hvh"}
    traces.append(
        {
            "type": "scatter",
            "mode": "lines",
            "x": places,
            "y": ends * words.factor,
            "line": line,
            "hoverinfo": "skip",
            "showlegend": False,
        }
    )
    present = np.unique(labels)
    ticks = {"tickvals": [places[labels == k].mean() for k in present], "ticktext": [str(k + 1) for k in present]}
    return base.figure(
        traces,
        380,
        xaxis=base.titled("Cluster", showgrid=False, zeroline=False, range=[-0.5, len(values) - 0.5], **ticks),
        yaxis=base.titled(capital(words.quantity), ticksuffix=words.suffix, exponentformat="none", zeroline=False),
        shapes=[base.line_at("x", at + 0.5) for at in np.flatnonzero(np.diff(labels))],
        barmode="overlay",
        showlegend=True,
    )
