"""What the LIME views of text and of images share: weights as bars, and how far to trust them."""

from collections.abc import Sequence

import numpy as np

from components.figures.base import bars
from components.parts import Chart
from components.words import Words, capital, percent
from explainers.switching import DRAWS, StandIn

NOTABLE = 0.1  # of the largest weight


def beyond_chance(lime: StandIn) -> np.ndarray:
    """Which weights another seed would hardly undo."""
    return abs(lime.weights) > 3 * lime.spread


def notable(lime: StandIn, sign: int, most: int = 3) -> list[int]:
    """The ranks of the parts that push this way, and are worth a mention."""
    strong = sign * lime.weights > NOTABLE * abs(lime.weights[0])
    return np.flatnonzero(strong & beyond_chance(lime))[:most].tolist()


def fidelity(words: Words, lime: StandIn, parts: str) -> str:
    if lime.r2 is None:
        return f"The model's answer stays the same whichever {parts} are removed."
    return (
        f"LIME fits a simple stand-in to the model's answers with {parts} removed at random. This one accounts for "
        f"{percent(max(lime.r2, 0), 0)} of the variation on samples that it has not seen. It puts the "
        f"{words.quantity} at {words.amount(lime.surrogate)}, and the model at {words.amount(lime.prediction)}."
    )


def weight_bars(words: Words, lime: StandIn, names: Sequence[str], part: str, most: int) -> Chart:
    """`names` has one for each weight."""
    weights, spread = lime.weights[:most], lime.spread[:most]
    figure = bars(
        names[:most],
        weights * words.factor,
        [words.shift(weight) for weight in weights],
        "Percentage points" if words.chance else capital(words.unit),
        spread * words.factor,
    )
    caption = (
        f"What each {part} adds to the {words.quantity}. {lime.samples:,} samples; ± the standard deviation across "
        f"seeds, estimated from {DRAWS} separate draws."
    )
    return Chart(figure, caption, {part: names, "weight": lime.weights, "spread": lime.spread})
