"""How the table was read, for the check screen."""

from typing import Literal

from msgspec import Struct

from models.description import Value


class Match(Struct, frozen=True):
    """Where one input of the model comes from."""

    input: str
    column: str | None  # None for an input that the model never reads, and that is not a feature
    how: Literal["name", "similar name", "position", "chosen", "dummy", "unused"]


class Dummies(Struct, frozen=True):
    """Inputs that are `get_dummies` of one source column."""

    source: str
    inputs: tuple[str, ...]
    folded: bool
    in_table: bool  # false when the table holds the source column, and the dummies are made from it


class ClassMatch(Struct, frozen=True):
    value: str  # as the target column spells it
    rows: int
    position: int | None  # of the model's class; None leaves these rows without an outcome


class Concern(Struct, frozen=True):
    code: Literal["order", "constant", "chance", "unseen", "outcomes", "leak", "left out"]
    text: str


class Example(Struct, frozen=True):
    """One row with the model's answer."""

    label: str
    cells: tuple[Value, ...]  # of the first features
    values: tuple[float, ...]
    decision: int | None
    outcome: tuple[Value, ...]


class TableReport(Struct, frozen=True, kw_only=True):
    format: str = ""
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    header: bool = True
    columns: tuple[str, ...] = ()
    named: bool = True  # whether the model's inputs are matched by name
    matches: tuple[Match, ...] = ()
    dummies: tuple[Dummies, ...] = ()
    classes: tuple[ClassMatch, ...] = ()
    examples: tuple[Example, ...] = ()
    left_out: int = 0
    notes: tuple[str, ...] = ()
    warnings: tuple[Concern, ...] = ()
