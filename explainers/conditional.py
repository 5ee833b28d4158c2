"""Shuffles that keep a feature's tie to the others (Molnar and others, 2020)."""

import numpy as np
import pandas as pd

from explainers.conditions import regressors

ROWS_PER_STRATUM = 10


def strata(frame: pd.DataFrame, features: np.ndarray, partners: list[int]) -> np.ndarray:
    """Each row's leaf in a tree that predicts the features from their partners."""
    if not partners:
        return np.zeros(len(frame), int)
    from sklearn.tree import DecisionTreeRegressor

    wanted, given = (np.hstack([regressors(frame.iloc[:, j]) for j in side]) for side in (features, partners))
    if not wanted.size or not given.size:
        return np.zeros(len(frame), int)
    least = max(ROWS_PER_STRATUM, len(frame) // 100)
    return DecisionTreeRegressor(min_samples_leaf=least, random_state=0).fit(given, wanted).apply(given)


def within(strata: np.ndarray, orders: np.ndarray) -> np.ndarray:
    """Turns shuffles of all rows, as (shuffles, rows), into shuffles within each stratum."""
    shuffled = np.empty_like(orders)
    regrouped = np.take_along_axis(orders, np.argsort(strata[orders], axis=1, kind="stable"), axis=1)
    shuffled[:, np.argsort(strata, kind="stable")] = regrouped
    return shuffled
