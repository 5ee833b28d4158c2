"""Read a tree model into flat arrays, and turn rows into the numbers that its splits compare."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..inputs import is_a, library_of
from ..predictor import Predictor
from ..rows import Rows
from . import edges
from .from_catboost import CatBoost
from .from_lightgbm import LightGBM
from .from_sklearn import Classic, Histogram
from .from_xgboost import XGBoost
from .reader import MOST_NODES, MOST_VALUES, Reader, Tree, Unreadable

BOOSTERS = {"XGBoost": XGBoost, "LightGBM": LightGBM, "CatBoost": CatBoost}
CLASSIC = ("BaseDecisionTree", "ForestClassifier", "ForestRegressor", "BaseGradientBoosting")
BAGGING = ("BaggingClassifier", "BaggingRegressor")


def _reader(predictor: Predictor) -> Reader | None:
    estimator, model = predictor.estimator, predictor.estimator.model
    if predictor.columnwise < len(predictor.steps):
        return None
    for name, reader in BOOSTERS.items():
        if is_a(estimator, name):
            return reader(estimator)
    if library_of(model) not in ("sklearn", "imblearn"):  # a user's subclass may predict in its own way
        return None
    if is_a(model, "BaseHistGradientBoosting"):
        return Histogram(estimator)
    return Classic(estimator) if is_a(model, *CLASSIC, *BAGGING) else None


def read(predictor: Predictor, rows: Rows, scales: list[str]) -> dict[str, Any] | None:
    """The trees (see `models.trees.flat`), with the model's answers at their edges; None for other models."""
    reader = _reader(predictor)
    if reader is None:
        return None
    try:
        flat = _joined(reader.trees())
    except Unreadable:
        return None
    encoded = predictor.transform(predictor.entering(rows.frame))
    if encoded.shape[1] != len(predictor.encoded):
        return None
    predictor.memory["trees"] = reader

    splits = flat["left"] >= 0
    used = np.bincount(flat["column"][splits], minlength=1) > 0
    used[0] |= not used.any()
    reader.columns = np.flatnonzero(used)
    flat["column"] = (np.cumsum(used, dtype=np.int32) - 1)[np.where(splits, flat["column"], 0)]
    columns = [predictor.encoded[j] for j in reader.columns]
    return {
        **flat,
        **edges.probe(predictor, reader, encoded, flat, scales),
        "divisor": reader.divisor,
        "slope": reader.slope,
        "strict": reader.strict,
        "counts_rows": reader.counts_rows,
        "columns": [
            {
                "input": column.source,
                "level": column.level,
                "raw": bool(column.raw),
                "levels": reader.levels.get(int(j)),
            }
            for j, column in zip(reader.columns, columns)
        ],
    }


def encode(predictor: Predictor, rows: Rows | None = None) -> np.ndarray:
    """Without `rows`, those that were last predicted, which need not pass through the steps again."""
    reader = predictor.memory["trees"]
    if rows is None:
        donors = predictor.memory["donors"]
        if donors.transformed is not None:
            return reader.numbers(donors.transformed)
        rows = donors.rows
    return reader.numbers(predictor.transform(predictor.entering(rows.frame)))


def _joined(trees: list[Tree]) -> dict[str, Any]:
    sizes = [len(tree.left) for tree in trees]
    widths = {tree.value.shape[1] for tree in trees}
    if len(widths) != 1 or sum(sizes) > MOST_NODES or sum(sizes) * max(widths) > MOST_VALUES:
        raise Unreadable
    roots = np.cumsum([0, *sizes[:-1]]).astype(np.int32)

    def field(name: str, kind: Any) -> np.ndarray:
        return np.concatenate([getattr(tree, name).astype(kind, copy=False) for tree in trees])

    left, offset = field("left", np.int32), np.repeat(roots, sizes)
    sets = [(root + node, codes) for root, tree in zip(roots, trees) for node, codes in tree.sets.items()]
    return {
        "roots": roots,
        "output": np.array([tree.output for tree in trees], np.int32),
        "left": np.where(left < 0, left, left + offset),
        "right": field("right", np.int32) + offset,
        "column": field("column", np.int32),
        "threshold": field("threshold", np.float64),
        "missing_left": field("missing_left", bool),
        "count": field("weight", np.float32),
        "value": field("value", np.float64),
        "set_nodes": np.array([node for node, _ in sets], np.int32),
        "set_sizes": np.array([len(codes) for _, codes in sets], np.int32),
        "set_codes": np.concatenate([[], *(codes for _, codes in sets)]).astype(np.int32),
    }
