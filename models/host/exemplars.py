"""The training rows that a model keeps: support vectors, or neighbours."""

from __future__ import annotations

from typing import Any

import numpy as np

from .inputs import is_a
from .predictor import Predictor
from .rows import Rows


def _dense(values: Any) -> np.ndarray:
    return np.asarray(values.toarray() if hasattr(values, "toarray") else values, float)


def _encoded(predictor: Predictor, rows: Rows) -> Any:
    encoded = predictor.transform(predictor.entering(rows.frame))
    return encoded.tocsr() if hasattr(encoded, "tocsr") else np.asarray(encoded, float)


def neighbours(predictor: Predictor, rows: Rows) -> np.ndarray | None:
    """The first row's neighbours, as positions among the training rows."""
    model = predictor.estimator.model
    return model.kneighbors(_encoded(predictor, rows)[:1])[1][0] if is_a(model, "KNeighborsMixin") else None


def kept(predictor: Predictor, rows: Rows, count: int) -> dict[str, Any] | None:
    """Those that weigh most for the first row. The other rows serve to put them back in the user's units."""
    model = predictor.estimator.model
    if not is_a(model, "KNeighborsMixin", "BaseLibSVM") or "precomputed" in (
        getattr(model, "kernel", None),
        getattr(model, "metric", None),
    ):
        return None
    encoded = _encoded(predictor, rows)
    if is_a(model, "KNeighborsMixin"):
        distances, found = (each[0][:count] for each in model.kneighbors(encoded[:1]))
        stored, outcomes = model._fit_X[found], np.asarray(getattr(model, "_y", None))
        answer = {"kind": "neighbours", "total": model.n_neighbors, "trained": model._fit_X.shape[0]}
        answer.update(weights=distances, outcomes=None if outcomes.ndim != 1 else outcomes[found].astype(float))
    else:
        found, answer = _support_vectors(model, encoded[:1], count)
        stored = model.support_vectors_[found]
    return {**answer, **_decoded(predictor, rows, encoded, _dense(stored))}


def _support_vectors(model: Any, row: Any, count: int) -> tuple[np.ndarray, dict[str, Any]]:
    from sklearn.metrics.pairwise import pairwise_kernels

    options = {"gamma": model._gamma, "degree": model.degree, "coef0": model.coef0}
    likeness = pairwise_kernels(model.support_vectors_, row, model.kernel, filter_params=True, **options)[:, 0]
    duals = _dense(model.dual_coef_)
    # With more than two classes a vector takes part in several contests, so only its size can be given.
    pulls = likeness * (duals[0] if len(duals) == 1 else np.abs(duals).sum(axis=0))
    found = np.argsort(-np.abs(pulls), kind="stable")[:count]
    by_class = model.n_support_ if hasattr(model, "classes_") else None
    return found, {
        "kind": "support vectors",
        "total": len(pulls),
        "trained": model.shape_fit_[0],
        "by_class": None if by_class is None else by_class.tolist(),
        "weights": pulls[found],
        "outcomes": None if by_class is None else np.repeat(np.arange(len(by_class)), by_class)[found].astype(float),
    }


def _decoded(predictor: Predictor, rows: Rows, encoded: Any, stored: np.ndarray) -> dict[str, Any]:
    """For each stored row and feature: a row that is encoded most alike, whether exactly, and the number if scaled."""
    from sklearn.metrics import pairwise_distances_argmin_min as closest

    shape = len(stored), int(rows.features.max()) + 1
    donors, exact, numbers = np.zeros(shape, int), np.zeros(shape, bool), np.full(shape, np.nan)
    twins, gaps = closest(stored, encoded)
    same = gaps <= 1e-5 * (1 + np.linalg.norm(stored, axis=1))
    if predictor.columnwise == len(predictor.steps):
        sources = np.array([column.source for column in predictor.encoded])
        for feature in np.unique(rows.features[sources]):
            own = np.flatnonzero(rows.features[sources] == feature)
            donors[:, feature], gaps = closest(stored[:, own], encoded[:, own])
            exact[:, feature] = gaps <= 1e-6 * (1 + np.linalg.norm(stored[:, own], axis=1))
            column = rows.frame.iloc[:, sources[own[0]]]
            if len(own) == 1 and column.dtype.kind in "iuf":
                numbers[:, feature] = _unscaled(
                    column.to_numpy(float), _dense(encoded[:, own])[:, 0], stored[:, own[0]]
                )
    else:
        donors[:] = twins[:, None]
    donors[same], exact[same] = twins[same, None], True
    return {"twins": np.where(same, twins, -1), "donors": donors, "exact": exact, "numbers": numbers}


def _unscaled(raw: np.ndarray, scaled: np.ndarray, wanted: np.ndarray) -> Any:
    """Undoes a shift and a stretch; NaN for any other transform."""
    raw, scaled = raw[~np.isnan(raw)], scaled[~np.isnan(raw)]
    if len(np.unique(scaled)) < 3:
        return np.nan
    line = np.polyfit(scaled, raw, 1)
    return np.polyval(line, wanted) if np.abs(np.polyval(line, scaled) - raw).max() <= 1e-6 * np.ptp(raw) else np.nan
