"""One result that is being computed, as the web process sees it."""

import threading
import time
from dataclasses import dataclass, field
from enum import IntEnum

from explainers.registry import Result, Settings
from models.errors import Refusal
from workspace.projects import Project


class Priority(IntEnum):
    FIRST = 0  # a page's main chart
    NORMAL = 1
    IDLE = 2  # nobody has asked yet


class Cancelled(Refusal):
    def __init__(self, message: str = "This was cancelled.", details: dict | None = None) -> None:
        super().__init__(message, details)


class Fault(Exception):
    """A method failed for a reason that is ours, not the user's."""


@dataclass(eq=False)
class Job:
    key: str
    project: Project
    settings: Settings
    priority: Priority
    share: float = 0.0
    doing: str = ""
    tries: int = 0
    waiters: int = 0  # callers that block on it: they outrank a Cancel button
    result: Result | None = None
    error: Exception | None = None
    started: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)

    def end(self, result: Result | None = None, error: Exception | None = None) -> None:
        self.result, self.error = result, error
        self.ended.set()
