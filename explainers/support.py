"""How near a row, real or made up, is to the table's real rows.

The distance is Gower's: the mean over columns of a gap from 0 to 1. For numbers and dates the gap is a share of the
column's span, which runs from its 1st to its 99th percentile so that one outlier does not hide the column. For words
it is whether they differ. Missing equals missing, and is a full gap from anything else.
"""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from propcache import cached_property

from explainers.dataset import Dataset
from explainers.features import Feature, numbers
from explainers.selection import sample
from explainers.study import Study

REFERENCE_ROWS = 2000
REFERENCE_CELLS = 400_000
CALIBRATION_ROWS = 1000
USUAL = 0.99  # the share of real rows that count as having data nearby
LEAST_GAP = 0.02  # of one column's span: where rows repeat, a hair's breadth is still near
MISSING = -1e6


class Support:
    """Points are rows as (rows, features) floats, from `encode`. Only `columns` are compared; by default all."""

    def __init__(self, data: Dataset, columns: Sequence[int] | None = None, size: int = REFERENCE_ROWS) -> None:
        self.data = data
        self.columns = np.arange(len(data.names)) if columns is None else np.asarray(columns)
        self.rows = sample(np.arange(len(data)), max(min(size, REFERENCE_CELLS // len(self.columns)), 200))
        self.points = self.encode(data.take(self.rows))
        self._reference = np.ascontiguousarray(self.points.T)

    def encode(self, donors: pd.DataFrame, picks: np.ndarray | None = None) -> np.ndarray:
        """Given or mixed rows as points. To mix the same donors often, encode them once and call `mixed`."""
        points = np.stack([self.scaled(j, donors.iloc[:, j]) for j in self.columns.tolist()], axis=1)
        return points if picks is None else self.mixed(points, picks)

    def scaled(self, feature: int, values: pd.Series) -> np.ndarray:
        return _scaled(values, self.data.features[feature])

    def mixed(self, points: np.ndarray, picks: np.ndarray) -> np.ndarray:
        return points[picks[:, self.columns], np.arange(len(self.columns))]

    def nearest(
        self, points: np.ndarray, count: int = 1, own: np.ndarray | None = None
    ) -> tuple[np.ndarray, np.ndarray]:
        """Table positions and distances, each (points, count), nearest first. A point's `own` row is left out."""
        from explainers import gower

        skip = np.full(len(points), -1) if own is None else pd.Index(self.rows).get_indexer(own).astype(np.int64)
        count = max(min(count, len(self.rows) - (own is not None)), 1)
        found, distances = gower.nearest(np.ascontiguousarray(points, np.float32), self._reference, skip, count)
        return self.rows[found], np.minimum(distances, 1)

    def distance(self, points: np.ndarray, own: np.ndarray | None = None) -> np.ndarray:
        """To the nearest real row."""
        return self.nearest(points, 1, own)[1][:, 0]

    @cached_property
    def usual(self) -> np.ndarray:
        """Real rows' distances to their own nearest neighbours, in rising order."""
        some = sample(np.arange(len(self.rows)), CALIBRATION_ROWS)
        return np.sort(self.distance(self.points[some], self.rows[some]))

    @cached_property
    def limit(self) -> float:
        """Beyond this distance there is no data nearby."""
        return max(float(np.quantile(self.usual, USUAL, method="higher")), LEAST_GAP / len(self.columns)) * (1 + 1e-5)

    def remoteness(self, distances: np.ndarray) -> np.ndarray:
        """The share of real rows that have a nearer neighbour than this."""
        return np.searchsorted(self.usual, distances) / len(self.usual)

    def outside(self, points: np.ndarray) -> np.ndarray:
        """(points, columns): which numbers lie beyond anything in the whole table."""
        low, high = self._ranges
        return ((points < low) | (points > high)) & (points != MISSING)

    def far(self, points: np.ndarray, distances: np.ndarray | None = None) -> np.ndarray:
        """Which points have no data nearby. Pass their `distances`, if at hand."""
        distances = self.distance(points) if distances is None else distances
        return (distances > self.limit) | self.outside(points).any(axis=1)

    @cached_property
    def _ranges(self) -> np.ndarray:
        features = [self.data.features[j] for j in self.columns]
        ends = [_spans(np.array(f.percentiles)[[0, -1]], f) if f.percentiles else (-np.inf, np.inf) for f in features]
        return np.array(ends, np.float32).T


def support_of(study: Study, columns: Sequence[int] | None = None) -> Support:
    """The table's support, kept between jobs when it covers all columns."""
    return study.remember("support", lambda: Support(study.data)) if columns is None else Support(study.data, columns)


def gaps(points: np.ndarray, others: np.ndarray) -> np.ndarray:
    """Each column's gap between points that broadcast. Its mean over the last axis is their distance."""
    return np.minimum(np.abs(points - others), 1)


def _spans(values: np.ndarray, feature: Feature) -> np.ndarray:
    marks = feature.percentiles
    return (values - marks[50]) / (marks[99] - marks[1] or marks[100] - marks[0] or 1)


def _scaled(column: pd.Series, feature: Feature) -> np.ndarray:
    """Floats whose difference, capped at 1, is the gap."""
    if feature.kind in ("text", "image"):  # whole numbers that a float32 holds exactly
        values = np.where(column.isna(), np.nan, pd.util.hash_array(column.to_numpy(object)) >> np.uint64(40))
    else:
        values = _spans(numbers(column), feature) if feature.percentiles else numbers(column)
    return np.where(np.isnan(values), MISSING, values.clip(MISSING / 2, 1e30)).astype(np.float32)
