"""Curves with a band around them, and estimates with their intervals."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from components.figures import base
from components.figures.base import INK, UP, safe
from components.figures.effects import Sweep
from components.parts import Figure
from components.words import number
from explainers.rates import Estimate


class Curve(NamedTuple):
    name: str
    heights: np.ndarray  # in the axis' units
    colour: str
    band: tuple[np.ndarray, np.ndarray] | None = None
    dash: str = "solid"


def curves(sweep: Sweep, lines: Sequence[Curve], title: str, suffix: str = "") -> Figure:
    """Over an ordered feature; for a category, a dot for each level."""
    traces: list[dict[str, Any]] = []
    at, known = sweep.at[sweep.known], sweep.known
    for line in lines:
        points = zip(sweep.labels, line.heights.tolist(), strict=True)
        said = np.array([f"{safe(line.name)}<br>{safe(label)}: {number(height)}{suffix}" for label, height in points])
        common = {"type": "scatter", "name": safe(line.name, 44), "legendgroup": safe(line.name)}
        dot = common | {"mode": "markers", "marker": {"color": line.colour, "size": 9}}
        if not sweep.continuous:
            traces.append(dot | {"x": line.heights, "y": sweep.at, **base.hover(said.tolist())})
            continue
        if line.band:
            outline = {"x": np.r_[at, at[::-1]], "y": np.r_[line.band[0][known], line.band[1][known][::-1]]}
            fill = {"mode": "none", "fill": "toself", "fillcolor": line.colour, "opacity": 0.13}
            traces.insert(0, common | outline | fill | {"showlegend": False, "hoverinfo": "skip"})
        stroke = {"mode": "lines", "line": {"color": line.colour, "width": 2.5, "dash": line.dash}}
        traces.append(common | stroke | {"x": at, "y": line.heights[known], **base.hover(said[known].tolist())})
        missing = {"x": sweep.at[~known], "y": line.heights[~known], "showlegend": False}
        traces.append(dot | missing | base.hover(said[~known].tolist()))
    amounts = base.titled(title, ticksuffix=suffix, exponentformat="none", separatethousands=True)
    if sweep.continuous:
        notes = [
            {"x": x, "y": 0, "yref": "paper", "text": base.muted("missing"), "showarrow": False}
            for x in sweep.at[~known]
        ]
        return base.figure(traces, 380, xaxis=sweep.axis(), yaxis=amounts, showlegend=True, annotations=notes)
    labels = base.label_axis([safe(label, 28) for label in sweep.labels])
    return base.figure(traces, len(sweep.grid) * 28 + 140, xaxis=amounts, yaxis=labels, showlegend=True)


def estimates(
    labels: Sequence[str],
    found: Sequence[Estimate],
    texts: Sequence[str],
    title: str,
    factor: float,
    links: Sequence[str],
) -> Figure:
    """A bar for each estimate, with its interval, which need not be even. A factor of 100 shows percentages."""
    values, lows, highs = np.array([(each.value, each.low, each.high) for each in found]).T * factor
    below, above = np.nan_to_num(values - lows), np.nan_to_num(highs - values)
    figure = base.bars(labels, values, texts, title, np.where(values < 0, below, above), colours=[UP] * len(values))
    figure["data"][0]["error_x"] |= {"array": above, "arrayminus": below, "symmetric": False, "color": INK}
    figure["data"][0]["customdata"] = list(links)
    figure["layout"]["xaxis"]["ticksuffix"] = "%" if factor == 100 else ""
    return figure
