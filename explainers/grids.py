"""The values through which a feature is swept. All are observed, so whole numbers stay whole."""

import numpy as np
import pandas as pd

from explainers.features import kind_of, numbers
from models.errors import Inapplicable


def grid_of(column: pd.Series, points: int) -> tuple[pd.Series, np.ndarray]:
    """Up to `points` values, the missing one last, and how many rows each stands for."""
    if kind_of(column) == "text":
        raise Inapplicable(f"{column.name} is free text, which has no order or levels to sweep. See its words in LIME.")
    values = numbers(column)
    present, missing = np.flatnonzero(~np.isnan(values)), np.flatnonzero(np.isnan(values))
    distinct, first, counts = np.unique(values[present], return_index=True, return_counts=True)
    room = points - bool(len(missing))
    if len(distinct) <= room:
        kept = np.arange(len(distinct))
    elif kind_of(column) == "category":
        kept = np.sort(np.argsort(-counts, kind="stable")[:room])
    else:
        kept = _spread(distinct, counts, room)
    if kind_of(column) == "category" or not len(kept):
        counts = counts[kept]
    else:
        nearest = np.searchsorted((distinct[kept][1:] + distinct[kept][:-1]) / 2, distinct)
        counts = np.bincount(nearest, counts, len(kept)).astype(int)
    grid = column.take([*present[first[kept]], *missing[:1]]).reset_index(drop=True)
    return grid, np.append(counts, len(missing)) if len(missing) else counts


def _spread(distinct: np.ndarray, counts: np.ndarray, points: int) -> np.ndarray:
    """Mostly by quantile, partly by distance, so that neither a crowded value nor a long tail is left bare."""
    gaps = np.diff(distinct)
    shares = np.minimum(counts[1:] / counts.sum(), 1 / points)
    lengths = np.minimum(gaps / gaps.sum(), 1 / points)
    along = np.append(0, np.cumsum(0.7 * shares / shares.sum() + 0.3 * lengths / lengths.sum()))
    wanted = np.searchsorted(along, np.linspace(0, along[-1], points))
    steps = np.arange(points)  # pushed apart where two land on one value
    return np.minimum(np.maximum.accumulate(wanted - steps), len(distinct) - points) + steps
