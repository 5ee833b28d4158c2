"""A picture beside a grey copy on which each region is shaded by its weight."""

import math

import numpy as np

from components.figures.base import MUTED, figure, safe
from components.parts import Figure
from components.words import Words
from explainers.methods.lime_image import ImageLime

FINEST = 256  # cells along a side
GAP = 0.04
SHADES = [
    [0, "rgba(232,89,12,0.8)"],
    [0.5, "rgba(232,89,12,0)"],
    [0.5001, "rgba(28,126,214,0)"],
    [1, "rgba(28,126,214,0.8)"],
]


def shaded(words: Words, lime: ImageLime, numbered: int) -> Figure:
    """The first `numbered` regions by weight carry their rank."""
    step = math.ceil(max(lime.regions.shape) / FINEST)
    regions = lime.regions[::step, ::step]
    height, width = regions.shape
    left = width * (1 + GAP)
    weights = np.zeros(len(lime.parts))
    weights[lime.parts] = lime.weights * words.factor
    reach = abs(weights).max() or 1
    heat = {
        "type": "heatmap",
        "z": weights.round(3 - math.floor(math.log10(reach)))[regions],
        "x0": left + 0.5,
        "y0": 0.5,
        "zmin": -reach,
        "zmax": reach,
        "colorscale": SHADES,
        "showscale": False,
        "hovertemplate": "%{z:+.3~g}<extra></extra>",
    }
    place = {"xref": "x", "yref": "y", "y": 0, "sizex": width, "sizey": height, "sizing": "stretch", "layer": "below"}
    hidden = {"visible": False, "constrain": "domain"}
    badge = {"showarrow": False, "bgcolor": "rgba(0,0,0,0.65)", "font": {"color": "#ffffff", "size": 11}}
    titles = ((0, "As the model sees it"), (left, f"Blue is for {words.choice(words.output)}, orange against"))
    title = {"y": 0, "xanchor": "left", "yanchor": "bottom", "showarrow": False, "font": {"color": MUTED, "size": 12}}
    return figure(
        [heat],
        400,
        margin={"l": 0, "r": 0, "t": 24, "b": 0},
        xaxis=hidden | {"range": [0, left + width]},
        yaxis=hidden | {"range": [height, 0], "scaleanchor": "x", "constraintoward": "top"},
        images=[place | {"source": lime.picture, "x": 0}, place | {"source": lime.outlines, "x": left}],
        annotations=[
            *(title | {"x": x, "text": safe(text, 52)} for x, text in titles),
            *(
                badge | _middle(regions == part, left) | {"text": str(rank)}
                for rank, part in enumerate(lime.parts[:numbered], 1)
            ),
        ],
    )


def whereabouts(regions: np.ndarray, part: int) -> str:
    """Such as "top left"."""
    down, across = (
        int(3 * (places.mean() + 0.5) / size)
        for places, size in zip(np.nonzero(regions == part), regions.shape, strict=True)
    )
    return " ".join(filter(None, [("top", "", "bottom")[down], ("left", "", "right")[across]])) or "centre"


def _middle(inside: np.ndarray, left: float) -> dict[str, float]:
    """The region's pixel that is nearest to its centre, which may itself lie outside."""
    cells = np.argwhere(inside)
    y, x = cells[((cells - cells.mean(axis=0)) ** 2).sum(axis=1).argmin()]
    return {"x": left + x + 0.5, "y": y + 0.5}
