"""A project's jobs share one host, so they take turns. Each offers its turn between calls to the model."""

import math
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, field

from workspace.jobs.job import Priority

QUICK_SECONDS = 0.4


@dataclass(eq=False)
class Turn:
    priority: Priority
    cancelled: bool = False
    spent: float = 0.0
    arrived: float = field(default_factory=time.monotonic)

    @property
    def rank(self) -> tuple[bool, int, Priority, float]:
        """Lower goes first. A job falls back each time its cost doubles, so quick ones pass long ones."""
        doublings = int(math.log2(1 + self.spent / QUICK_SECONDS))
        return self.priority == Priority.IDLE, doublings, self.priority, self.arrived


class Turns:
    def __init__(self) -> None:
        self.changed = threading.Condition()
        self.waiting: list[Turn] = []
        self.current: Turn | None = None
        self.since = 0.0

    @contextmanager
    def held(self, turn: Turn) -> Iterator[None]:
        self._take(turn)
        try:
            yield
        finally:
            self._leave()

    @contextmanager
    def lent(self) -> Iterator[None]:
        """Let others work while the current job waits for something else."""
        turn = self._leave()
        try:
            yield
        finally:
            self._take(turn)

    def pause(self) -> None:
        turn = self.current
        if turn is None:
            return
        if self.waiting:
            with self.changed:
                self._take(self._leave())
        if turn.cancelled:
            raise Stop

    def _take(self, turn: Turn) -> None:
        with self.changed:
            self.waiting.append(turn)
            # Ranks change without notice when a job is promoted, hence the time-out.
            while self.current is not None or min(self.waiting, key=lambda each: each.rank) is not turn:
                self.changed.wait(0.5)
            self.waiting.remove(turn)
            self.current, self.since = turn, time.monotonic()

    def _leave(self) -> Turn:
        with self.changed:
            turn, self.current = self.current, None
            assert turn
            turn.spent += time.monotonic() - self.since
            self.changed.notify_all()
            return turn


class Stop(BaseException):
    """Ends a cancelled job. It is no Exception, so that no method can catch it by mistake."""
