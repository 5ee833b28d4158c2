"""How the user wants the table read."""

from msgspec import Struct


class Reading(Struct, frozen=True, kw_only=True):
    """Kept in the project's manifest, and part of every cache key."""

    target: str | None = None
