"""Which pairs of features act together."""

from collections.abc import Sequence

import numpy as np

from components.figures import base
from components.figures.base import SERIES, UP, safe
from components.parts import Figure, address
from components.words import Words
from explainers.methods.pairs import Pair


def ranked(words: Words, pairs: Sequence[Pair], chosen: set[str]) -> Figure:
    names = [(words.name(pair.first), words.name(pair.second)) for pair in pairs]
    sizes = np.array([pair.joint for pair in pairs])
    figure = base.bars(
        [" × ".join(both) for both in names],
        sizes * words.factor,
        [words.shift(size, signed=False) for size in sizes],
        colours=[UP if {pair.first, pair.second} == chosen else SERIES[-1] for pair in pairs],
    )
    figure["data"][0] |= {
        "width": 0.5,
        "customdata": [address(feature=pair.first, other=pair.second) for pair in pairs],
    }
    figure["layout"]["height"] = 46 * len(pairs) + 40
    figure["layout"]["yaxis"]["ticktext"] = [f"{safe(one, 20)}<br>× {safe(other, 18)}" for one, other in names]
    figure["layout"]["xaxis"] |= {"range": [0, 1.45 * sizes.max() * words.factor], "visible": False}
    return figure


def heatmap(words: Words, features: Sequence[str], sizes: np.ndarray) -> Figure:
    """Lines are named and numbered, and columns only numbered, so that no label is turned."""
    places, names = range(len(features)), [safe(words.name(feature), 24) for feature in features]
    trace = {
        "type": "heatmap",
        "z": np.where(np.eye(len(sizes), dtype=bool), np.nan, sizes * words.factor),
        "zmin": 0,
        "xgap": 2,
        "ygap": 2,
        "hoverongaps": False,
        "colorscale": base.BLUES,
        "colorbar": {"thickness": 10, "outlinewidth": 0, "exponentformat": "none"},
        "customdata": [[address(feature=one, other=other) for other in features] for one in features],
        "hovertext": [[f"{names[i]} × {names[j]}: {words.shift(sizes[i, j], False)}" for j in places] for i in places],
        "hoverinfo": "text",
    }
    numbers = {"tickvals": list(places), "ticktext": [str(j + 1) for j in places], "showgrid": False, "zeroline": False}
    labels = [f"{name} {base.muted(j + 1)}" for j, name in enumerate(names)]
    return base.figure([trace], min(420, 60 * len(names) + 60), xaxis=numbers, yaxis=base.label_axis(labels))
