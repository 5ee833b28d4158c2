"""What a method is given."""

from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any, TypeVar

import numpy as np
from cachetools import LRUCache

from explainers.dataset import Dataset
from explainers.registry import R, Settings, method_for
from explainers.selection import Cohort, Rows, sample
from models.description import Scale
from models.errors import Inapplicable
from models.protocol import Model

T = TypeVar("T")
REMEMBERED = 48


@dataclass
class Study:
    """A model with its table. A worker's subclass adds the cache, progress and cancelling."""

    model: Model
    data: Dataset
    memory: LRUCache = field(default_factory=lambda: LRUCache(REMEMBERED))

    def result(self, settings: Settings[R]) -> R:
        """Another method's result."""
        return method_for(settings).function(self, settings)  # type: ignore[return-value]

    def progress(self, share: float, doing: str = "") -> None:
        """Report how far the work is. The job may be cancelled here, or wait while a more urgent one runs."""

    def steps(self, items: Sequence[T], doing: str = "") -> Iterator[T]:
        for done, item in enumerate(items):
            self.progress(done / len(items), doing)
            yield item

    def chunks(self, count: int, size: float, doing: str = "") -> Iterator[slice]:
        step = max(int(size), 1)
        return self.steps([slice(start, min(start + step, count)) for start in range(0, count, step)], doing)

    def select(self, rows: Rows, limit: int | None = None, seed: int = 0) -> np.ndarray:
        """Positions in the table. Listed rows are taken as they are; others are sampled down to `limit`."""
        if isinstance(rows, tuple):
            chosen = self.data.checked(rows)
        else:
            chosen = sample(np.arange(len(self.data)) if rows is None else self.members(rows), limit, seed)
        if not len(chosen):
            raise Inapplicable("No row is selected. Choose another cohort, or loosen its filters.")
        return chosen

    def members(self, cohort: Cohort) -> np.ndarray:
        """All of a cohort's rows, which may be none."""
        from explainers.methods.predict import PredictSettings  # which imports this module

        inside, about = cohort.in_table(self.data), self.model.about
        if cohort.decision is not None or cohort.predicted:
            answers = self.result(PredictSettings(threshold=cohort.threshold))
            if cohort.decision is not None:
                if answers.decisions is None:
                    raise Inapplicable("This cohort goes by the model's decision, and the model predicts a number.")
                inside &= answers.decisions == about.choice(cohort.decision)
            for span in cohort.predicted:
                inside &= span.holds(about.pick(answers.values, span.output))
        return np.flatnonzero(inside)

    def answers(self, rows: Sequence[int] | np.ndarray, scale: Scale = "response") -> np.ndarray:
        """The model's own, for rows of the table. Each card about one row asks for the same, so that is remembered."""

        def predicted() -> np.ndarray:
            return self.model.predict(self.data.take(rows), scale=scale)

        return self.remember(("answer", int(rows[0]), scale), predicted).copy() if len(rows) == 1 else predicted()

    def remember(self, key: Hashable, make: Callable[[], T]) -> T:
        """Keep something in memory between jobs, such as a frame whose encoding the model holds."""
        found: Any = self.memory.get(key)
        if found is None:
            found = self.memory[key] = make()
        return found
