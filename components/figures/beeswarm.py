"""Every row's Shapley values, a line of dots for each feature."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from components.figures import base
from components.figures.base import safe
from components.parts import Figure
from components.words import Words, capital
from explainers.methods.rows import Columns

BINS = 80


def _offsets(values: np.ndarray, span: float) -> np.ndarray:
    """Dots that would cover each other fan out, alternately up and down."""
    bins = pd.Series(np.round(values / (span or 1) * BINS))
    place = bins.groupby(bins).cumcount().to_numpy()
    return np.where(place % 2, 1, -1) * ((place + 1) // 2) * min(0.8 / (place.max() + 1), 0.08)


def beeswarm(words: Words, features: Sequence[str], values: np.ndarray, columns: Columns) -> Figure:
    """`values` is (rows, features), for the rows of `columns`."""
    traces, links, labels = [], base.clicks("row", row=columns.rows), [safe(label, 40) for label in columns.labels]
    for line, (feature, shifts) in enumerate(zip(features, values.T, strict=True)):
        cells = columns.values.get(feature, ())
        shown = {cell: safe(words.value(feature, cell), 60) for cell in set(cells)}
        said = [f"{label}: {words.shift(shift)}" for label, shift in zip(labels, shifts.tolist(), strict=True)]
        marker = {"size": 5, "opacity": 0.8, "color": "#868e96"}
        if cells:
            said = [f"{text}<br>{shown[cell]}" for text, cell in zip(said, cells, strict=True)]
        if cells and words.columns[feature].ordered:
            ranks = pd.Series(columns.numbers[feature]).rank(method="dense")
            shares = ((ranks - 1) / max(ranks.max() - 1, 1)).to_numpy(np.float32)
            marker |= {"color": shares, "coloraxis": "coloraxis"}
        heights = (line + _offsets(shifts, float(np.ptp(values)))).astype(np.float32)
        dots = {"x": (shifts * words.factor).astype(np.float32), "y": heights, "marker": marker}
        traces.append({"type": "scatter", "mode": "markers", **dots, **links, **base.hover(said)})
    bar = {"tickvals": [0, 1], "ticktext": ["low value", "high value"], "thickness": 8, "outlinewidth": 0, "len": 0.6}
    return base.figure(
        traces,
        len(features) * 38 + 70,
        xaxis=base.titled(capital(words.unit), fixedrange=False),
        yaxis=base.label_axis([safe(words.name(feature), 32) for feature in features]) | {"fixedrange": False},
        coloraxis={"colorscale": base.LOW_TO_HIGH, "cmin": 0, "cmax": 1, "colorbar": bar},
        dragmode="lasso",
    )
