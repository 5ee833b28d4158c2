"""What all figures share: colours, layout, escaping, links and horizontal bars."""

import html
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from components.parts import Figure, address
from components.words import shortened

UP, DOWN = "#1c7ed6", "#e8590c"  # blue and orange stay apart for colour-blind readers
INK, MUTED, FAINT = "#212529", "#6b7280", "rgba(128,128,128,0.2)"  # the stylesheet turns the first two for dark mode
LOW_TO_HIGH = [[0, "#0c8599"], [0.5, "#b8b2c4"], [1, "#c2255c"]]  # a feature's value, never a direction
DOWN_TO_UP = [[0, DOWN], [0.5, "#eceef0"], [1, UP]]
BLUES = [[0, "#f1f7fe"], [0.5, "#74b3ee"], [1, "#0b4a8b"]]
SERIES = ("#1c7ed6", "#e8590c", "#0ca678", "#9c36b5", "#f59f00", "#c2255c", "#15aabf", "#868e96")
CONFIG = {"displayModeBar": False, "showSendToCloud": False, "responsive": True}
BAR_PIXELS = 30
AXIS = {
    "gridcolor": FAINT,
    "zerolinecolor": "rgba(128,128,128,0.5)",
    "automargin": True,
    "tickangle": 0,
    "fixedrange": True,
}
LAYOUT = {
    "font": {"family": "Inter, system-ui, sans-serif", "size": 13, "color": INK},
    "paper_bgcolor": "rgba(0,0,0,0)",
    "plot_bgcolor": "rgba(0,0,0,0)",
    "margin": {"l": 8, "r": 16, "t": 8, "b": 8},
    "showlegend": False,
    "legend": {"orientation": "h", "x": 0, "y": 1, "yanchor": "bottom"},
    "hovermode": "closest",
    "hoverlabel": {"bgcolor": "#25262b", "bordercolor": "#25262b", "font": {"color": "#ffffff"}, "align": "left"},
    "colorway": SERIES,
    "dragmode": False,
}


def safe(text: object, length: int = 400) -> str:
    """Plotly reads some HTML, so users' text goes through here. Keep it out of `hovertemplate`."""
    text, tail = str(text), length // 3
    if len(text) > length:  # long names often differ only at their ends
        text = shortened(text, length - tail) + text[len(text) - tail :]
    return html.escape(text, quote=False)


def muted(text: object, length: int = 400) -> str:
    return f'<span style="color:{MUTED}">{safe(text, length)}</span>'


def figure(traces: Sequence[dict[str, Any]], height: int = 340, **layout: Any) -> Figure:
    axes = {name: AXIS | layout.get(name, {}) for name in {"xaxis", "yaxis", *layout} if name[1:5] == "axis"}
    return {"data": list(traces), "layout": LAYOUT | layout | axes | {"height": height}}


def titled(text: str, **axis: Any) -> dict[str, Any]:
    return {"title": {"text": safe(text, 52), "font": {"size": 12, "color": MUTED}, "standoff": 8}, **axis}


def clicks(page: str | None, **columns: Iterable[Any]) -> dict[str, list[str]]:
    """For a trace: a click on point `i` follows the link with each column's value `i`."""
    points = zip(*columns.values(), strict=True)
    return {"customdata": [address(page, **dict(zip(columns, point, strict=True))) for point in points]}


def hover(texts: Iterable[str]) -> dict[str, Any]:
    """For a trace: what each point says. The texts are markup already."""
    return {"hovertext": list(texts), "hoverinfo": "text"}


def line_at(axis: str, value: Any, **line: Any) -> dict[str, Any]:
    """A shape across the whole plot, at this value of "x" or "y"."""
    other = "y" if axis == "x" else "x"
    ends = {f"{axis}0": value, f"{axis}1": value, f"{other}0": 0, f"{other}1": 1, f"{other}ref": "paper"}
    return {"type": "line", **ends, "line": {"color": "#adb5bd", "width": 1.5, "dash": "dot"} | line, "layer": "below"}


def label_axis(labels: Sequence[str]) -> dict[str, Any]:
    """Lines 0, 1, ... from the top. The labels are markup already, and may repeat."""
    ticks = {"tickvals": list(range(len(labels))), "ticktext": list(labels), "ticklabelstandoff": 8}
    return ticks | {"range": [len(labels) - 0.5, -0.5], "showgrid": False, "zeroline": False}


def padded(low: float, high: float, left: float = 0.16, right: float = 0.16) -> list[float]:
    """A range with room for the labels at the bars' ends."""
    span = (high - low) or abs(high) or 1
    return [low - left * span, high + right * span]


def notes_at(xs: Iterable[float], texts: Iterable[str], right: Iterable[bool], colours: Any = MUTED) -> dict[str, Any]:
    """A trace of labels, one for each line, to the right or left of these positions."""
    sides = list(right)
    return {
        "type": "scatter",
        "mode": "text",
        "x": list(xs),
        "y": list(range(len(sides))),
        "text": [f"\u2002{text}\u2002" for text in texts],
        "textposition": ["middle right" if side else "middle left" for side in sides],
        "textfont": {"color": colours, "size": 12},
        "cliponaxis": False,
        "hoverinfo": "skip",
    }


def bars(
    labels: Sequence[str],
    values: np.ndarray,
    texts: Sequence[str],
    axis: str = "",
    errors: np.ndarray | None = None,
    features: Sequence[str] | None = None,
    colours: Any = None,
) -> Figure:
    """Horizontal bars from the top down, from plain text. With `features`, a click opens that feature's effect."""
    reach = np.zeros(len(values)) if errors is None else errors
    # Where little lies left of zero, there is no room for a label there.
    right = (values >= 0) | (values.min(initial=0) > -0.25 * values.max(initial=0))
    ends = np.where(right, np.maximum(values + reach, 0), values - reach)
    trace = {
        "type": "bar",
        "orientation": "h",
        "x": values,
        "y": list(range(len(values))),
        "width": 0.62,
        "marker": {"color": colours or [DOWN if value < 0 else UP for value in values], "cornerradius": 3},
        "error_x": {"array": reach, "visible": errors is not None, "color": MUTED, "thickness": 1.2, "width": 3},
        **hover(f"{safe(label)}: {safe(text)}" for label, text in zip(labels, texts, strict=True)),
        **(clicks("effects", feature=features) if features else {}),
    }
    low, high = min((values - reach).min(initial=0), 0), max((values + reach).max(initial=0), 0)
    return figure(
        [trace, notes_at(ends, map(safe, texts), right)],
        len(values) * BAR_PIXELS + 60,
        xaxis=titled(axis, range=padded(low, high, left=0.01 if right.all() else 0.25, right=0.2), nticks=6),
        yaxis=label_axis([safe(label, 36) for label in labels]),
    )
