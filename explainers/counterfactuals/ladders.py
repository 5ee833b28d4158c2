"""The values to which a feature may be changed. All are round, so no answer has to be rounded after the search."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explainers.features import MOST_LEVELS, Feature, numbers, plain
from explainers.rounding import multiples, round_step, round_steps
from explainers.study import Study
from models.description import Value

DAY = 86_400_000.0  # in the milliseconds of `features.numbers`
FINEST, COARSEST = 200, 60  # steps to a column's usual span, and to its whole range
STEPS_PER_CHANGE = 12  # a change is at least this many steps long, so that rounding adds little to it
FEW_VALUES = 12  # a column with no more is a scale, such as a term of 36 or 60 months, with nothing in between
KNOWN_VALUES = 128


@dataclass(frozen=True)
class Ladder:
    """What one column's values have in common. Its numbers are those of `features.numbers`."""

    feature: Feature
    dtype: Any
    known: np.ndarray  # the values that the table repeats
    grain: float = 0  # a round step of which all values are multiples, if there is one
    continuous: bool = False  # whether other values than the known ones make sense

    @property
    def unit(self) -> float:
        return DAY if self.feature.kind == "date" else 1.0

    @property
    def ends(self) -> tuple[float, float]:
        marks = self.feature.percentiles or (0.0,)
        low, high = as_written(np.array([marks[0], marks[-1]]), self.dtype).tolist()
        return low, high

    def gaps(self, values: np.ndarray, own: float) -> np.ndarray:
        """Gower's: a share of the column's range, or 1 between levels and from a missing value."""
        if not self.feature.ordered or np.isnan(own):
            return (values != own).astype(float)
        return abs(values - own) / (self.ends[1] - self.ends[0] or abs(own) or 1)

    def around(self, own: float, low: float | None = None, high: float | None = None) -> np.ndarray:
        """Rising values within the table's range, or else the given one: finely spaced near `own`, coarser far off."""
        given = [end for end in (low, high) if end is not None]
        low, high = self.ends[0] if low is None else low, self.ends[1] if high is None else high
        if not self.feature.ordered:
            return self.known
        values = self.known
        if self.continuous and low < high:
            rungs = self._rungs(own / self.unit, low / self.unit, high / self.unit)
            values = np.append(values, self.on_grain(rungs * self.unit))
        if self.continuous or any(not self.ends[0] <= end <= self.ends[1] for end in given):
            values = np.append(values, self.on_grain(np.array(given)) if self.feature.whole else given)
        return np.unique(values[(low <= values) & (values <= high)])

    def on_grain(self, values: np.ndarray) -> np.ndarray:
        return multiples(values / self.unit, self.grain) * self.unit if self.grain else values

    def stated(self, values: np.ndarray) -> np.ndarray:
        """Real rows' values, rounded."""
        return (
            multiples(values / self.unit, self.step) * self.unit if self.continuous else as_written(values, self.dtype)
        )

    @property
    def step(self) -> float:
        """The smallest that is worth taking; in days for a date."""
        marks = self.feature.percentiles or (0.0,) * 101
        span = (marks[99] - marks[1] or marks[100] - marks[0] or 1) / self.unit
        return max(round_step(span / FINEST), self.grain)

    def _rungs(self, own: float, low: float, high: float) -> np.ndarray:
        coarsest = (high - low) / COARSEST
        steps = round_steps(max(min(self.step, coarsest), self.grain, coarsest / 1e4), coarsest)
        fine = steps[0]
        rungs = [multiples(np.array([np.ceil(low / fine - 1e-9), np.floor(high / fine + 1e-9)]) * fine, fine)]
        near = 0.0
        for step, coarser in zip(steps, [*steps[1:], np.inf], strict=True):
            far = STEPS_PER_CHANGE * coarser
            if np.isnan(own) and far < np.inf:
                continue
            start, stop = np.fmax(own - far, low), np.fmin(own + far, high)
            values = multiples(np.arange(np.ceil(start / step), np.floor(stop / step) + 1) * step, step)
            rungs.append(values[~(abs(values - own) <= near)])
            near = far
        return np.concatenate(rungs)

    def array(self, values: np.ndarray) -> Any:
        """Numbers as the column's cells: the way back from `features.numbers`."""
        if isinstance(self.dtype, pd.CategoricalDtype):
            return pd.Categorical.from_codes(np.where(np.isnan(values), -1, values).astype(int), dtype=self.dtype)
        if self.feature.kind == "date":
            return pd.to_datetime(values, unit="ms").astype(self.dtype).array
        with np.errstate(invalid="ignore"):
            cast = values.astype(self.dtype)
        return cast if self.dtype.kind == "f" or (cast == values).all() else values

    def value(self, number: float) -> Value:
        if self.feature.kind != "number":
            return plain(self.array(np.array([number]))[0])
        return None if np.isnan(number) else int(number) if self.feature.whole and number % 1 == 0 else float(number)


def as_written(values: np.ndarray, dtype: Any) -> np.ndarray:
    """A float32's 0.58 as 0.58, and not as 0.57999998."""
    return values.astype(np.float32).astype(str).astype(float) if dtype == np.float32 else values


def ladders_of(study: Study) -> list[Ladder]:
    columns = zip(study.data.features, study.data.frame.items(), strict=True)
    return study.remember("ladders", lambda: [_ladder(feature, column) for feature, (_, column) in columns])


def _ladder(feature: Feature, column: pd.Series) -> Ladder:
    if feature.kind in ("text", "image") or not feature.distinct:
        return Ladder(feature, column.dtype, np.empty(0))
    values = numbers(column)
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    if feature.kind == "category":
        return Ladder(feature, column.dtype, distinct[np.argsort(-counts, kind="stable")[:MOST_LEVELS]])
    repeats = counts.sum() / len(distinct)
    known = distinct if len(distinct) <= KNOWN_VALUES and repeats >= 3 else np.empty(0)
    grain = 1.0 if feature.kind == "date" else _grain(distinct[:: -(-len(distinct) // 1000)], feature.whole)
    return Ladder(feature, column.dtype, as_written(known, column.dtype), grain, not 0 < len(known) <= FEW_VALUES)


def _grain(values: np.ndarray, whole: bool) -> float:
    gap = np.diff(values).min() * 1.001 if len(values) > 1 else 1
    for step in reversed(round_steps(gap / 100, gap)):
        if (step >= 1 or not whole) and (abs(values / step - np.round(values / step)) < 1e-3).all():
            return step
    return float(whole)
