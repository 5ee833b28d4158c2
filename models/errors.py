"""The one kind of error that is written for users."""

from typing import Any


class Refusal(Exception):
    """Something that the user can mend. The message names the cause and the way forward."""

    def __init__(self, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.details = details or {}  # plain values with which a page can offer the way forward


class Inapplicable(Refusal):
    """Nothing is wrong: the question makes no sense for this model or table."""


class HostDied(Refusal):
    """The model's process ended without a word. It may have been killed from outside, so one more try is fair."""
