"""Rows on which a misread tree shows: values on and beside thresholds, zeros, and missing values.

They are made after the Pipeline's steps, since no value of the user's need land on a scaled threshold.
"""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from ..predictor import Predictor
from .reader import Reader

ROWS = 256
CHANGES_PER_ROW = 4
SPLITS_TO_DRAW_FROM = 50_000


def probe(predictor: Predictor, reader: Reader, real: Any, flat: dict[str, Any], scales: list[str]) -> dict[str, Any]:
    """Such rows as the trees see them, with the estimator's own answers."""
    rng = np.random.default_rng(0)
    splits = np.flatnonzero(flat["left"] >= 0)[:SPLITS_TO_DRAW_FROM]
    weight = flat["count"][splits].clip(0).astype(float) + 1e-9  # a row seldom reaches a small node
    nodes = rng.choice(splits, ROWS * CHANGES_PER_ROW, p=weight / weight.sum()) if len(splits) else splits
    cut = np.nan_to_num(flat["threshold"][nodes]).clip(-1e30, 1e30)
    narrow = cut.astype(np.float32)
    beside = [np.nextafter(at, at.dtype.type(side)) for at in (cut, narrow) for side in (-np.inf, np.inf)]
    choices = np.array([cut, narrow, *beside, cut * 0, cut * np.nan, cut * np.nan])
    values = choices[rng.integers(len(choices), size=len(nodes)), np.arange(len(nodes))]
    columns = reader.columns[flat["column"][nodes]]
    coded = np.isin(nodes, flat["set_nodes"]) | np.isin(columns, list(reader.levels))
    rows, donors = np.arange(len(nodes)) % ROWS, rng.integers(real.shape[0], size=ROWS)

    def answers(chosen: np.ndarray) -> dict[str, Any]:
        X = _changed(real, donors, rows[chosen], columns[chosen], values[chosen])
        truths = {scale: predictor.output(X, scale, len(predictor.steps)) for scale in scales}
        return {"edges": reader.numbers(X), "truths": truths}

    try:
        return {**answers(~coded | np.isnan(values)), "takes_missing": True}
    except ValueError:
        return {**answers(~coded & ~np.isnan(values)), "takes_missing": False}


def _changed(real: Any, donors: np.ndarray, rows: np.ndarray, columns: np.ndarray, values: np.ndarray) -> Any:
    """Copies of the donors with some cells changed, in the kind of container that the estimator gets."""
    if hasattr(real, "tocsr"):
        changed = real.tocsr()[donors].astype(float).tolil()
        changed[rows, columns] = values
        return changed.tocsr()
    if not isinstance(real, pd.DataFrame):
        changed = np.asarray(real)[donors]
        changed = changed if changed.dtype == object else changed.astype(float)
        changed[rows, columns] = values
        return changed
    parts = dict(enumerate(column for _, column in real.iloc[donors].reset_index(drop=True).items()))
    for j in np.unique(columns):
        column = parts[j].astype(float) if parts[j].dtype.kind in "biuf" else parts[j].copy()
        column.iloc[rows[columns == j]] = values[columns == j] if column.dtype.kind == "f" else np.nan
        parts[j] = column
    changed = pd.DataFrame(parts)
    changed.columns = real.columns
    return changed
