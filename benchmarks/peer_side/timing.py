"""The one stopwatch, for Whyboard and for the peers."""

import gc
import statistics
import time
from collections.abc import Callable
from typing import Any, NamedTuple

TURNS = 5
PATIENCE = 3.0  # seconds after which no further turn starts


class Timing(NamedTuple):
    seconds: float
    answer: Any


def timed(work: Callable[[int], Any]) -> Timing:
    """The median wall time of `work(turn)`, and the first answer. Use `turn` to keep a cache from answering."""
    seconds: list[float] = []
    first = None
    while len(seconds) < TURNS and sum(seconds) < PATIENCE:
        gc.disable()  # as timeit does
        try:
            start = time.perf_counter()
            answer = work(len(seconds))
            seconds.append(time.perf_counter() - start)
        finally:
            gc.enable()
        first, answer = answer if len(seconds) == 1 else first, None
    return Timing(statistics.median(seconds), first)
