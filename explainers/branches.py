"""A tree as the lines of an outline."""

from msgspec import Struct

from explainers.selection import Condition


class Branch(Struct, frozen=True, kw_only=True):
    """One node. A parent comes just before its children."""

    node: int
    depth: int
    test: Condition | None = None  # what leads here from the parent
    or_missing: bool = False  # a missing value leads here too
    encoded: str | None = None  # set when `test` is on this encoded column of the feature, not on its own values
    count: float  # the training rows, or weight, that came here
    value: tuple[float, ...]  # for an inner node, the mean of its leaves by count
    leaves: int  # at or below it
    on_path: bool = False
