"""The size and layout of picture that a model takes."""

import math
from collections import Counter
from collections.abc import Iterable

from models.description import Description
from models.errors import Refusal
from models.preparation import LONGEST_SIDE, Preparation

SHORTEST_SIDE, USUAL_SIDE, LARGEST_UNASKED = 4, 224, 512
BY_HAND = {"fix": "preparation"}


def proposed(model: Description, sizes: Iterable[tuple[int, int]]) -> Preparation:
    """From the model's input, and where that leaves it open, from the pictures' most common size."""
    ((common, _),) = Counter(sizes).most_common(1)
    free = common if min(common) >= SHORTEST_SIDE and max(common) <= LARGEST_UNASKED else (USUAL_SIDE, USUAL_SIDE)
    if model.tensor:
        first = model.tensor[1] in (1, 3) or (model.tensor[3] not in (1, 3) and model.tensor[1] is None)
        channels, height, width = model.tensor[1:] if first else (model.tensor[3], *model.tensor[1:3])
        if channels not in (1, 3, None):
            raise Refusal(f"The model takes {_told(model.tensor[1:])}, which is neither a grey nor a colour image.")
        return _sized(width or free[0], height or free[1], channels or 3, first)
    if model.inputs is None:
        return _sized(*free, 3)
    count = len(model.inputs)
    if count < SHORTEST_SIDE**2 or any(each.kind in ("category", "text") for each in model.inputs):
        raise Refusal("This model takes the columns of a table, not pixels. Upload a table in place of the images.")
    squares = [(math.isqrt(count // channels),) * 2 for channels in (1, 3)]
    for width, height in (common, *squares):
        if count in (width * height, 3 * width * height):
            return _sized(width, height, count // (width * height))
    raise Refusal(
        f"The model takes {count:,} numbers, which fits neither these images ({common[0]} × {common[1]}) nor a square. "
        "Give the size that it was trained on.",
        BY_HAND,
    )


def check(model: Description, how: Preparation) -> None:
    if model.tensor and any(size not in (None, own) for size, own in zip(model.tensor[1:], how.shape, strict=True)):
        raise Refusal(f"The model takes {_told(model.tensor[1:])}, but these choices give {_told(how.shape)}.", BY_HAND)
    if model.inputs and len(model.inputs) != math.prod(how.shape):
        raise Refusal(
            f"The model takes {len(model.inputs):,} numbers, but {_told(how.shape)} is {math.prod(how.shape):,}.",
            BY_HAND,
        )


def _sized(width: int, height: int, channels: int, first: bool = False) -> Preparation:
    if min(width, height) < SHORTEST_SIDE or max(width, height) > LONGEST_SIDE:
        raise Refusal(
            f"The model takes images of {width} × {height}. A side must have {SHORTEST_SIDE} to {LONGEST_SIDE} pixels."
        )
    return Preparation(width=width, height=height, colours="grey" if channels == 1 else "RGB", channels_first=first)


def _told(shape: Iterable[int | None]) -> str:
    return " × ".join("any" if size is None else str(size) for size in shape)
