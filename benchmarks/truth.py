"""Shapley values from the definition, on the model's own output."""

from collections.abc import Callable, Sequence
from math import factorial

import numpy as np
import pandas as pd


def enumerated(
    predict: Callable[[pd.DataFrame], np.ndarray], X: pd.DataFrame, rows: Sequence[int], background: Sequence[int]
) -> np.ndarray:
    """As (rows, features), for a `predict` that gives one number for each row."""
    count = X.shape[1]
    inside = (np.arange(1 << count)[:, None] >> np.arange(count)) & 1
    weight = np.array([factorial(k) * factorial(count - 1 - k) / factorial(count) for k in range(count)] + [0.0])
    size = inside.sum(axis=1, keepdims=True)
    signed, values = np.where(inside, weight[size - 1], -weight[size]), []
    for row in rows:
        picks = np.where(inside[:, None], row, np.array(background)[:, None]).reshape(-1, count)
        mixed = pd.DataFrame({name: X[name].array.take(picks[:, j]) for j, name in enumerate(X)})
        values.append(predict(mixed).reshape(1 << count, -1).mean(axis=1) @ signed)
    return np.array(values)
