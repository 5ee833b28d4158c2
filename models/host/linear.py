"""The weights of a linear estimator, and the importances that an estimator keeps itself."""

from __future__ import annotations

from typing import Any

import numpy as np

from .predictor import Predictor
from .rows import Rows


def _weights(predictor: Predictor) -> np.ndarray | None:
    """As (encoded columns, outputs), when every encoded column belongs to one input."""
    if predictor.columnwise < len(predictor.steps):
        return None
    try:
        weights = predictor.estimator.model.coef_
    except AttributeError:
        return None
    weights = np.atleast_2d(weights.toarray() if hasattr(weights, "toarray") else weights).astype(float)
    if predictor.estimator.name.startswith("XGB"):
        weights = weights.reshape(len(predictor.encoded), -1).T
    return weights.T if weights.shape[1] == len(predictor.encoded) else None


def _encoded(predictor: Predictor, rows: Rows) -> Any:
    encoded = predictor.transform(predictor.entering(rows.frame))
    return encoded.tocsc() if hasattr(encoded, "tocsc") else np.asarray(encoded, float)


def _features(predictor: Predictor, rows: Rows) -> np.ndarray:
    return rows.features[[column.source for column in predictor.encoded]]


def terms(predictor: Predictor, rows: Rows, features: int) -> np.ndarray | None:
    """Weights times encoded values, summed by the user's feature: (rows, features, outputs)."""
    weights = _weights(predictor)
    if weights is None:
        return None
    encoded, owners = _encoded(predictor, rows), _features(predictor, rows)
    return np.stack([encoded[:, owners == j] @ weights[owners == j] for j in range(features)], axis=1)


def coefficients(predictor: Predictor, rows: Rows) -> dict[str, Any] | None:
    """Each encoded column's weights, with its standard deviation over `rows`."""
    weights = _weights(predictor)
    if weights is None:
        return None
    encoded = _encoded(predictor, rows)
    if hasattr(encoded, "tocsc"):
        variance = np.ravel(encoded.multiply(encoded).mean(axis=0)) - np.ravel(encoded.mean(axis=0)) ** 2
    else:
        variance = np.nanvar(encoded, axis=0)
    return {
        "features": _features(predictor, rows),
        "levels": [column.level for column in predictor.encoded],
        "weights": weights,
        "deviations": np.sqrt(np.maximum(variance, 0)),
    }


def impurity(predictor: Predictor, rows: Rows, features: int) -> np.ndarray | None:
    """The share of a tree model's training gain that each feature earned."""
    model = predictor.estimator.model
    if predictor.columnwise < len(predictor.steps):
        return None
    booster: Any = getattr(predictor.estimator, "booster", None)
    if hasattr(booster, "feature_importance"):  # LightGBM's attribute counts splits instead
        gains = booster.feature_importance("gain")
    elif booster is not None and predictor.estimator.learner["gradient_booster"]["name"] != "gblinear":  # type: ignore[attr-defined]
        scores = booster.get_score(importance_type="total_gain")
        gains = [
            scores.get(name, 0) for name in booster.feature_names or map("f{}".format, range(len(predictor.encoded)))
        ]
    else:
        gains = getattr(model, "feature_importances_", None) if booster is None else None
    if np.ndim(gains) != 1 or len(gains) != len(predictor.encoded) or not np.sum(gains) > 0:
        return None
    return np.bincount(_features(predictor, rows), gains, features) / np.sum(gains)
