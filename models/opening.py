"""The choices that decide how a model file is opened: the user's, and the operator's."""

from pathlib import Path

from msgspec import Struct

from models.errors import Refusal


class Opening(Struct, frozen=True, kw_only=True):
    """Kept in the project's manifest, and part of the cache key."""

    versions: dict[str, str] = {}  # by library, or "python"; for files that name none
    python: str | None = None  # the caller's own interpreter: never from an upload or an import
    trusted: bool = False  # named on the command line, a demo, or confirmed by the owner on loopback
    chain: tuple[str, ...] | None = None  # names from `Description.parts` in the order they run, in place of the guess


class Policy(Struct, frozen=True, kw_only=True):
    """The operator's settings."""

    runtimes: Path
    allow_unconfined: bool = False
    loopback: bool = True
    python: str | None = None  # one interpreter for all models
    memory_mb: int = 4096
    seconds_per_call: float = 120
    runtimes_mb: int = 10_240  # beyond it the least recently used go, but never one in use
    threads: int = 1


class NeedsConfirmation(Refusal):
    """The file can run code, and this machine cannot confine it. The owner may open it as `trusted`."""


class NeedsChain(Refusal):
    """The files hold several objects, and how they fit is not plain. The user may choose a `chain` from `parts`."""

    def __init__(self, message: str, parts: tuple[str, ...] = ()) -> None:
        super().__init__(message)
        self.parts = parts
