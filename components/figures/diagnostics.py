"""The usual performance charts."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from components.figures import base
from components.figures.base import DOWN, UP, safe
from components.parts import Figure
from components.words import percent

SHARE = {"tickformat": ".0%", "range": [-0.02, 1.02], "zeroline": False}
HEIGHT = 320


def guide(x: Sequence[float], y: Sequence[float]) -> dict[str, Any]:
    """A dotted line for what chance, or perfection, would give."""
    line = {"color": "#adb5bd", "width": 1.5, "dash": "dot"}
    return {"type": "scatter", "mode": "lines", "x": x, "y": y, "line": line, "hoverinfo": "skip", "showlegend": False}


def confusion(names: Sequence[str], counts: np.ndarray, links: Sequence[Sequence[str]]) -> Figure:
    """Shaded by the share of the true class. With many classes, the columns are only numbered."""
    shares, places, few = counts / counts.sum(axis=1, keepdims=True).clip(1), range(len(names)), len(names) <= 4
    trace = {
        "type": "heatmap",
        "z": shares,
        "zmin": 0,
        "zmax": 1,
        "xgap": 3,
        "ygap": 3,
        "colorscale": base.BLUES,
        "showscale": False,
        "text": [
            [
                f"<b>{counts[i, j]:,}</b>" + f"<br>{percent(shares[i, j], 0)}" * few if counts[i, j] or few else ""
                for j in places
            ]
            for i in places
        ],
        "texttemplate": "%{text}" if len(names) <= 15 else "",
        "textfont": {"size": 14 if few else 10},
        "customdata": links,
        "hovertext": [
            [f"Actually {safe(one)}, predicted {safe(other)}: {counts[i, j]:,}" for j, other in enumerate(names)]
            for i, one in enumerate(names)
        ],
        "hoverinfo": "text",
    }
    ticks = list(places)[:: -(-len(names) // 20)]
    across = [safe(names[k], 48 // len(names)) if few else str(k + 1) for k in ticks]
    down = [safe(name, 20) + ("" if few else f" {base.muted(k + 1)}") for k, name in enumerate(names)]
    return base.figure(
        [trace],
        max(HEIGHT, 18 * len(names) + 60),
        xaxis=base.titled("Predicted", tickvals=ticks, ticktext=across, showgrid=False, zeroline=False),
        yaxis=base.label_axis(down) | base.titled("Actual"),
    )


def curve(
    points: tuple[np.ndarray, np.ndarray],
    said: Sequence[str],
    links: Sequence[str],
    axes: tuple[dict[str, Any], dict[str, Any]],
    extras: Sequence[dict[str, Any]],
) -> Figure:
    line = {"type": "scatter", "mode": "lines", "x": points[0], "y": points[1], "line": {"color": UP, "width": 2.5}}
    trace = line | {"customdata": list(links), **base.hover(said)}
    return base.figure([extras[0], trace, *extras[1:]], HEIGHT, xaxis=axes[0], yaxis=axes[1])


def operating_point(x: float, y: float) -> dict[str, Any]:
    marker = {"color": DOWN, "size": 11}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": [x],
        "y": [y],
        "marker": marker,
        **base.hover(["The decisions as they are"]),
    }
