"""An outcome to reach or to hold, and the real rows that have it."""

from dataclasses import dataclass

import numpy as np
import pandas as pd
from msgspec import Struct

from explainers.methods.predict import PredictSettings
from explainers.rounding import multiples, round_step
from explainers.study import Study
from models.errors import Refusal
from models.protocol import Model

CENSUS_ROWS = 50_000
CENSUS_CELLS = 2_000_000


class Goal(Struct, frozen=True, kw_only=True):
    """A decision, a range of one output, or both."""

    output: int  # a position among the classes or outputs
    decision: bool | None = None  # whether `output` must be the decision, or must not
    low: float | None = None
    high: float | None = None
    threshold: float | None = None

    def __post_init__(self) -> None:
        if self.low is not None and self.high is not None and self.low > self.high:
            raise Refusal(f"The range from {self.low:g} to {self.high:g} is empty. Swap its ends.")

    def met(self, model: Model, values: np.ndarray, decisions: np.ndarray | None) -> np.ndarray:
        inside = self._beyond_range(model, values) <= 0
        return inside if self.decision is None else inside & ((decisions == self.output) == self.decision)

    def shortfall(self, model: Model, values: np.ndarray) -> np.ndarray:
        """How far each answer is from the goal, and below zero how far past it. It steers; only `met` judges."""
        about, beyond = model.about, self._beyond_range(model, values)
        if self.decision is None:
            return beyond
        cut = about.threshold if self.threshold is None else self.threshold
        if about.binary and (cut is not None or values.shape[1] == 1):
            lead = (values[:, -1] - (cut or 0)) * (1 if self.output else -1)
        else:
            lead = values[:, self.output] - np.delete(values, self.output, axis=1).max(axis=1)
        return np.maximum(beyond, -lead if self.decision else lead)

    def _beyond_range(self, model: Model, values: np.ndarray) -> np.ndarray:
        chosen = model.about.pick(values, self.output)
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return np.maximum(low - chosen, chosen - high)


def answers(
    model: Model, donors: pd.DataFrame, picks: np.ndarray | None, threshold: float | None
) -> tuple[np.ndarray, np.ndarray | None]:
    """The model's outputs and, where it makes them, its decisions."""
    values = model.predict(donors, picks)
    decides = model.about.task == "classification"
    return values, model.decide(donors, picks, threshold, values) if decides else None


def answer_for(study: Study, row: int, threshold: float | None) -> tuple[np.ndarray, np.ndarray | None]:
    """Like `answers`, for one real row."""
    known = census(study, threshold)
    place = np.flatnonzero(known.rows == row)
    if not len(place):
        return answers(study.model, study.data.take([row]), None, threshold)
    return known.values[place], None if known.decisions is None else known.decisions[place]


@dataclass(frozen=True)
class Census:
    """The model's answers for the table, or for a large sample of it."""

    rows: np.ndarray
    values: np.ndarray
    decisions: np.ndarray | None

    def around(self, model: Model, output: int, value: float) -> tuple[float, float]:
        """Round numbers half a standard deviation below and above: a change of the output that matters."""
        stride = float(model.about.pick(self.values, output).std()) / 2 or 1.0
        low, high = multiples(np.array([value - stride, value + stride]), round_step(stride / 4)).tolist()
        return low, high


def census(study: Study, threshold: float | None) -> Census:
    def count() -> Census:
        limit = max(min(CENSUS_ROWS, CENSUS_CELLS // len(study.data.names)), 1000)
        some = tuple(study.select(None, limit).tolist()) if len(study.data) > limit else None
        predicted = study.result(PredictSettings(rows=some, threshold=threshold))
        return Census(predicted.rows, predicted.values, predicted.decisions)

    return study.remember(("census", threshold), count)
