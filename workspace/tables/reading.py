"""How the user wants the table read."""

from typing import Literal

import msgspec
from msgspec import Struct

from models.errors import Refusal
from models.preparation import Preparation


class Reading(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """Kept in the project's manifest, and part of every cache key. None leaves a choice to Whyboard."""

    target: str | tuple[str, ...] | None = None  # one column for each output; () for no target
    id_column: str | None = None  # "" for no ID
    classes: dict[str, int | None] | None = None  # a class's position for each of the target's values
    columns: dict[str, str] = {}  # the table's column for an input, where their names differ
    features: tuple[str, ...] | None = None  # the columns, in order, for a model that does not name its inputs
    unfolded: tuple[str, ...] = ()  # source columns whose dummies stay separate features
    leave_out_rows: bool = False  # those that the model cannot predict
    missing_words: tuple[str, ...] = ()  # further spellings of a missing value
    sheet: str | None = None
    header: bool | None = None
    decimal: Literal[".", ","] | None = None
    day_first: bool | None = None
    images: Preparation | None = None  # for a zip of images in place of a table
    class_names: tuple[str, ...] = ()  # for the classes of a model of images, in its order


def parse_reading(text: str | None, target: str | None) -> Reading:
    """From JSON. A target that is named apart from it wins."""
    try:
        reading = msgspec.json.decode(text or "{}", type=Reading)
    except msgspec.DecodeError as error:
        raise Refusal(f"`reading` is not valid: {error}") from error
    return msgspec.structs.replace(reading, target=target or reading.target)
