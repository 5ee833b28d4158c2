"""How the prediction follows one feature, or two."""

import math
from collections.abc import Sequence
from typing import Any, Literal

import numpy as np

from components.figures import base
from components.figures.base import DOWN, INK, SERIES, safe
from components.parts import Figure, address
from components.words import Words, counted
from models.description import Value

Style = Literal["plain", "centred", "derivative"]
MOST_LINES = 80
LINE, FADED_LINE = "rgba(28,126,214,0.24)", "rgba(128,128,128,0.15)"
FADED = 0.3  # the opacity of a main line where it has left the data


class Sweep:
    """A grid as an axis. The missing point of an ordered feature stands apart, to the right."""

    def __init__(self, words: Words, feature: str, grid: Sequence[Value]) -> None:
        self.words, self.feature, self.grid, self.column = words, feature, grid, words.columns[feature]
        self.labels = [words.value(feature, value) for value in grid]
        self.known = np.array([value is not None for value in grid])
        self.continuous = self.column.ordered and self.known.sum() > 2
        self.at = np.array([self.position(value) for value in grid]) if self.continuous else np.arange(len(grid))
        if self.continuous and not self.known.all():
            self.at[~self.known] = np.nanmax(self.at) + 0.12 * (np.nanmax(self.at) - np.nanmin(self.at))

    def position(self, value: Any) -> float:
        if value is None:
            return np.nan
        return float(np.datetime64(value, "ms").astype(np.int64)) if self.column.kind == "date" else float(value)

    def axis(self) -> dict[str, Any]:
        kind = {"type": "date"} if self.column.kind == "date" else {"exponentformat": "none"}
        ticks = {"tickformat": "d"} if self.labels[0].isdigit() and len(self.labels[0]) == 4 else {"tickformat": ",~g"}
        ticks = {} if self.column.kind == "date" else ticks if abs(self.at).max() < 1e6 else {"tickformat": "~s"}
        return base.titled(self.words.name(self.feature), zeroline=False, nticks=8, **kind | ticks)


def restyled(sweep: Sweep, curves: np.ndarray, style: Style) -> np.ndarray:
    """Curves over the grid's last axis: as they are, from their first point, or as slopes."""
    if style == "derivative":
        slopes = np.full(curves.shape, np.nan)
        slopes[..., sweep.known] = np.gradient(curves[..., sweep.known], sweep.at[sweep.known], axis=-1)
        return slopes
    return curves - curves[..., :1] if style == "centred" else curves


def curves(
    sweep: Sweep,
    lines: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    own: tuple[str, Value, np.ndarray, float],
    title: str,
    suffix: str,
    near: np.ndarray,
    own_near: np.ndarray,
) -> Figure:
    """Some rows' `lines` and the mean of all, over the data's density. `own` is the chosen row's label, value, line
    and height at that value. Heights are in the axis' units. A line fades where it is not `near` the data, and the
    mean where most lines do."""
    known, mean = sweep.known, lines.mean(axis=0)
    label, value, own_line, own_height = own
    step = -(-len(lines) // MOST_LINES)
    shown, links = lines[::step], [address("row", row=row) for row in rows[::step]]
    gaps = np.append(np.where(known, sweep.at, np.nan), np.nan)

    def thin(heights: np.ndarray, colour: str) -> dict[str, Any]:
        return {
            "x": np.tile(gaps, len(shown)),
            "y": np.c_[heights, np.full(len(shown), np.nan)].ravel().astype(np.float32),
            "line": {"color": colour, "width": 1},
            "customdata": np.repeat(links, len(gaps)).tolist(),
            "hoverinfo": "none",
        }

    def fading(heights: np.ndarray, solid: np.ndarray, name: str, colour: str, width: int) -> list[dict[str, Any]]:
        line = {"color": colour, "width": width}
        whole = {"x": gaps[:-1], "y": heights, "line": line | {"dash": "dot"}, "opacity": FADED, "showlegend": False}
        part = {"x": gaps[:-1], "y": np.where(solid, heights, np.nan), "line": line, "name": name}
        return [whole | {"hoverinfo": "skip"}, part | {"hoverinfo": "skip"}]

    shares = near.mean(axis=0)
    said = [
        f"{safe(name)}: {height:,.4g}{suffix} on average<br>{share:.0%} of rows have data nearby"
        for name, height, share in zip(sweep.labels, mean, shares, strict=True)
    ]
    average = fading(mean, shares >= 0.5, "Average", INK, 3)
    traces = [
        *([] if near[::step].all() else [thin(shown, FADED_LINE) | {"name": "No data nearby"}]),
        thin(np.where(near[::step], shown, np.nan), LINE) | {"name": "One row each"},
        average[0] | base.hover(said),
        average[1],
        *fading(own_line, own_near, safe(label, 30), DOWN, 2),
    ]
    traces = [{"type": "scatter", "mode": "lines"} | trace for trace in traces]
    own_at = sweep.at[-1] if value is None else sweep.position(value)
    traces.append(
        _dots([own_at], [own_height], DOWN, 11, [f"{safe(label)}: {safe(sweep.words.value(sweep.feature, value))}"])
    )
    notes = []
    if not known.all() and not np.isnan(mean[-1]):
        traces.insert(
            1, _dots([sweep.at[-1]] * len(shown), shown[:, -1], LINE, 5, [""] * len(shown)) | {"customdata": links}
        )
        traces.insert(2, _dots(sweep.at[-1:], mean[-1:], INK, 11, said[-1:]))
        notes = [{"x": sweep.at[-1], "y": 0.13, "yref": "paper", "text": base.muted("missing"), "showarrow": False}]
    return base.figure(
        [*traces, _density(sweep, counts)],
        420,
        xaxis=sweep.axis() | {"anchor": "y2"},
        yaxis=base.titled(title, domain=[0.15, 1], ticksuffix=suffix, exponentformat="none", separatethousands=True),
        yaxis2={"domain": [0, 0.1], "visible": False},
        annotations=notes,
        showlegend=True,
    )


def _dots(x: Any, y: Any, colour: str, size: int, texts: Sequence[str]) -> dict[str, Any]:
    marker = {"color": colour, "size": size}
    return {
        "type": "scatter",
        "mode": "markers",
        "x": x,
        "y": y,
        "marker": marker,
        "showlegend": False,
        **base.hover(texts),
    }


def _density(sweep: Sweep, counts: np.ndarray) -> dict[str, Any]:
    """Each bar reaches halfway to its neighbours, and its area is its share of the rows."""
    at, known = sweep.at[sweep.known], counts[sweep.known]
    edges = np.r_[at[0] - (at[1] - at[0]) / 2, (at[1:] + at[:-1]) / 2, at[-1] + (at[-1] - at[-2]) / 2]
    heights = known / np.diff(edges)
    return {
        "type": "bar",
        "x": (edges[1:] + edges[:-1]) / 2,
        "width": np.diff(edges),
        "y": np.minimum(heights, 2 * np.percentile(heights, 90)),  # one crowded value would flatten the rest
        "yaxis": "y2",
        "marker": {"color": "rgba(128,128,128,0.35)"},
        "showlegend": False,
        **base.hover(f"about {counted(int(count), 'row')}" for count in known),
    }


def levels(
    sweep: Sweep,
    lines: np.ndarray,
    rows: np.ndarray,
    counts: np.ndarray,
    own: tuple[str, Value, np.ndarray, float],
    title: str,
    suffix: str,
    near: np.ndarray,
    own_near: np.ndarray,
) -> Figure:
    """Like `curves`, for a category: a line of dots for each level."""
    mean, (label, value, own_line, _) = lines.mean(axis=0), own
    order = np.arange(len(mean)) if sweep.column.ordered else np.argsort(-mean, kind="stable")
    step, places = -(-len(lines) // MOST_LINES), np.arange(len(order))
    shown = lines[::step][:, order]
    jitter = np.random.default_rng(0).uniform(-0.28, 0.28, (len(shown), 1))
    links = np.repeat([address("row", row=row) for row in rows[::step]], len(order)).tolist()
    said = [f"{safe(sweep.labels[k])}: {mean[k]:,.4g}{suffix} on average" for k in order]
    mine = _dots(own_line[order], places, DOWN, 9, [safe(label)] * len(order))
    mine["marker"]["symbol"] = ["circle" if sweep.grid[k] == value else "circle-open" for k in order]
    traces = [
        _dots(shown.ravel(), (places + jitter).ravel(), "rgba(28,126,214,0.3)", 5, [])
        | {"customdata": links, "hoverinfo": "none"},
        _dots(mean[order], places, INK, 12, said),
        mine,
    ]
    for trace, solid in zip(traces, (near[::step], near.mean(axis=0) >= 0.5, own_near), strict=True):
        trace["marker"]["opacity"] = np.where(solid[..., order], 1, FADED).ravel()
    names = ("One row each", "Average", safe(label, 30))
    labels = [f"{safe(sweep.labels[k], 28)} {base.muted(counted(int(counts[k]), 'row'))}" for k in order]
    return base.figure(
        [trace | {"name": name, "showlegend": True} for trace, name in zip(traces, names, strict=True)],
        max(len(order) * (44 if len(order) < 9 else 26), 140) + 90,
        xaxis=base.titled(title, ticksuffix=suffix, zeroline=False, exponentformat="none", separatethousands=True),
        yaxis=base.label_axis(labels),
        showlegend=True,
    )


def by_output(sweep: Sweep, means: np.ndarray, names: Sequence[str]) -> Figure:
    """The mean curve of each output; `means` is (points, outputs)."""
    words, traces = sweep.words, []
    for k, name in enumerate(names):
        heights = means[:, k] * words.factor
        said = (
            f"{safe(name)} at {safe(at)}: {words.amount(y)}" for at, y in zip(sweep.labels, means[:, k], strict=True)
        )
        line = {"color": SERIES[k % len(SERIES)], "dash": ("solid", "dash", "dot")[k // len(SERIES) % 3]}
        if sweep.continuous:
            trace = {"mode": "lines", "x": np.where(sweep.known, sweep.at, np.nan), "y": heights, "line": line}
        else:
            trace = {"mode": "markers", "x": heights, "y": sweep.at, "marker": {"color": line["color"], "size": 10}}
        traces.append({"type": "scatter", "name": safe(name, 24), **trace, **base.hover(said)})
    amounts = {"ticksuffix": words.suffix}
    if sweep.continuous:
        return base.figure(traces, 340 + 12 * min(len(names), 30), xaxis=sweep.axis(), yaxis=amounts, showlegend=True)
    labels = base.label_axis([safe(label, 28) for label in sweep.labels])
    return base.figure(traces, len(sweep.grid) * 28 + 120, xaxis=amounts, yaxis=labels, showlegend=True)


def pair_heatmap(words: Words, features: Sequence[str], grids: Sequence[Sequence[Value]], values: np.ndarray) -> Figure:
    """`values` is (points of the first feature, points of the second), for one output. Cells are of equal size."""
    labels = [
        [safe(words.value(name, value), 22) for value in grid] for name, grid in zip(features, grids, strict=True)
    ]
    # Words go on the vertical axis, where they have room.
    across, down = (1, 0) if not words.columns[features[0]].ordered and words.columns[features[1]].ordered else (0, 1)
    cells = values.T if across == 0 else values
    names = [safe(words.name(feature), 40) for feature in features]
    said = [
        [
            f"{names[across]}: {x}<br>{names[down]}: {y}<br><b>{words.amount(cell)}</b>"
            for x, cell in zip(labels[across], line, strict=True)
        ]
        for y, line in zip(labels[down], cells, strict=True)
    ]

    def axis(k: int, room: int) -> dict[str, Any]:
        kept = list(range(len(labels[k])))[:: -math.ceil(len(labels[k]) / room)]
        return base.titled(
            words.name(features[k]),
            tickvals=kept,
            ticktext=[labels[k][i] for i in kept],
            showgrid=False,
            zeroline=False,
        )

    trace = {
        "type": "heatmap",
        "z": cells * words.factor,
        "colorscale": base.BLUES,
        "colorbar": {"ticksuffix": words.suffix, "thickness": 12, "outlinewidth": 0, "exponentformat": "none"},
        "hovertext": said,
        "hoverinfo": "text",
    }
    room = max(60 // (max(map(len, labels[across])) + 2), 2)
    return base.figure([trace], 420, xaxis=axis(across, room), yaxis=axis(down, 20))
