"""How the table was read, for the check screen."""

from msgspec import Struct


class TableReport(Struct, frozen=True, kw_only=True):
    notes: tuple[str, ...] = ()
