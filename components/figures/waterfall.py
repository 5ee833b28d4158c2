"""One row's Shapley values: the waterfall and the force plot."""

import numpy as np

from components.figures import base
from components.figures.base import DOWN, INK, MUTED, UP, muted, safe
from components.parts import Figure, address
from components.reasons import Reason
from components.words import Words, counted


def _folded(ranked: list[Reason], most: int) -> tuple[list[Reason], int]:
    """At most `most` reasons, the last of which may stand for several others, and how many."""
    moving = [reason for reason in ranked if reason.shift]
    kept = moving if len(ranked) <= most else moving[: most - 1]
    rest = ranked[len(kept) :]
    if not rest:
        return kept, 0
    return [*kept, Reason("", sum(reason.shift for reason in rest), 0, None, "")], len(rest)


def _label(words: Words, reason: Reason, others: int, short: bool = True) -> str:
    if not reason.feature:
        return counted(others, "other feature")
    name = safe(words.name(reason.feature), 28 if short else 200)
    if not reason.shown:
        return name
    return f"{name} {muted('= ' + reason.shown, 30)}" if short else f"{name} = {safe(reason.shown, 80)}"


def _amount(words: Words, reason: Reason) -> str:
    error = words.shift(reason.error, signed=False)
    return words.shift(reason.shift) + (f" ±{error}" if error.strip("0.") else "")


def _link(reason: Reason) -> str:
    return address("effects", feature=reason.feature) if reason.feature else ""


def waterfall(
    words: Words,
    ranked: list[Reason],
    start: tuple[str, float],
    end: tuple[str, float],
    threshold: float | None = None,
    most: int = 10,
) -> Figure:
    """From `start` to `end`, each a label and a prediction. A threshold is drawn when it is in reach."""
    shown, others = _folded(ranked, most)
    shifts = np.array([reason.shift for reason in shown]) * words.factor
    first, last = start[1] * words.factor, end[1] * words.factor
    ends = first + np.cumsum(shifts)
    colours = [UP if shift >= 0 else DOWN for shift in shifts]
    steps = {
        "type": "bar",
        "orientation": "h",
        "base": ends - shifts,
        "x": shifts,
        "y": list(range(1, len(shown) + 1)),
        "width": 0.62,
        "marker": {"color": colours, "cornerradius": 3, "line": {"color": colours, "width": 0.5}},
        "customdata": [_link(reason) for reason in shown],
        **base.hover(f"{_label(words, reason, others, short=False)}<br>{_amount(words, reason)}" for reason in shown),
    }
    dots = {
        "type": "scatter",
        "mode": "markers",
        "x": [first, last],
        "y": [0, len(shown) + 1],
        "marker": {"color": [MUTED, INK], "size": 10},
        "hoverinfo": "skip",
    }
    texts = [
        "\u2002" + safe(words.amount(start[1])),
        *(_amount(words, reason) for reason in shown),
        f"\u2002<b>{safe(words.amount(end[1]))}</b>",
    ]
    notes = base.notes_at([first, *ends, last], texts, [True, *(shifts >= 0), True], [INK, *colours, INK])

    low, high = min(first, *ends), max(first, *ends)
    cut = None if threshold is None else threshold * words.factor
    marks = {}
    if cut is not None and low - (high - low) <= cut <= high + (high - low):
        low, high = min(low, cut), max(high, cut)
        text = f"decision changes at {words.amount(cut / words.factor)}"
        note = {"x": cut, "y": 1, "yref": "paper", "yanchor": "bottom", "text": text, "showarrow": False}
        marks = {"shapes": [base.line_at("x", cut)], "annotations": [note | {"font": {"color": MUTED, "size": 12}}]}
    labels = [muted(start[0], 40), *(_label(words, reason, others) for reason in shown), f"<b>{safe(end[0], 40)}</b>"]
    return base.figure(
        [steps, dots, notes],
        len(labels) * base.BAR_PIXELS + 30,
        xaxis={"visible": False, "range": base.padded(low, high, 0.3, 0.3)},
        yaxis=base.label_axis(labels),
        margin={"l": 8, "r": 8, "t": 22, "b": 4},
        **marks,
    )


def force(words: Words, ranked: list[Reason], start: float, end: float) -> Figure:
    """Features that raise the prediction push from the left, and those that lower it from the right."""
    traces = []
    for sign, colour in ((1, UP), (-1, DOWN)):
        shown, others = _folded([reason for reason in ranked if reason.shift * sign > 0], 12)
        shifts = np.array([reason.shift for reason in shown]) * words.factor
        trace = {
            "type": "bar",
            "orientation": "h",
            "base": end * words.factor - np.cumsum(shifts),
            "x": shifts,
            "y": [0] * len(shown),
            "width": 0.8,
            "marker": {"color": colour, "line": {"color": "#ffffff", "width": 1}},
            "text": [safe(words.name(reason.feature), 24) if reason.feature else "" for reason in shown],
            "textposition": "inside",
            "insidetextanchor": "middle",
            "textangle": 0,
            "textfont": {"color": "#ffffff"},
            "customdata": [_link(reason) for reason in shown],
        }
        traces.append(
            trace | base.hover(f"{_label(words, each, others, False)}<br>{_amount(words, each)}" for each in shown)
        )
    notes = [
        {"x": end * words.factor, "y": 0.45, "yanchor": "bottom", "text": f"<b>{safe(words.amount(end))}</b>"},
        {"x": start * words.factor, "y": -0.45, "yanchor": "top", "text": muted(f"start {words.amount(start)}")},
    ]
    return base.figure(
        traces,
        130,
        barmode="overlay",
        uniformtext={"minsize": 11, "mode": "hide"},
        xaxis={"ticksuffix": words.suffix, "showgrid": False, "zeroline": False},
        yaxis={"visible": False, "range": [-1.1, 1.1]},
        shapes=[base.line_at("x", start * words.factor) | {"y0": 0.28, "y1": 0.72, "layer": "above"}],
        annotations=[note | {"showarrow": False} for note in notes],
    )
