"""Scores under scikit-learn's names, larger being better, for many sets of predictions at once."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

import numpy as np

from models.description import About
from models.errors import Inapplicable, Refusal

Score = Callable[[np.ndarray, np.ndarray], np.ndarray]  # truth and (sets, rows, ...) answers, to (sets)


@dataclass(frozen=True)
class Metric:
    title: str
    takes: Literal["decisions", "probabilities", "ranking", "numbers"]
    score: Score
    binary: bool = False


def _class_counts(truth: np.ndarray, decisions: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Hits, true members and predicted members of each class, each as (sets, classes)."""
    classes = max(truth.max(), decisions.max(), 1) + 1
    table = np.stack([np.bincount(truth * classes + each, minlength=classes**2) for each in decisions])
    table = table.reshape(-1, classes, classes)
    return table.diagonal(axis1=1, axis2=2), table.sum(axis=2), table.sum(axis=1)


def _balanced_accuracy(truth: np.ndarray, decisions: np.ndarray) -> np.ndarray:
    hits, actual, _ = _class_counts(truth, decisions)
    return (hits / np.maximum(actual, 1)).sum(axis=1) / (actual > 0).sum(axis=1)


def _f1(truth: np.ndarray, decisions: np.ndarray, macro: bool = False) -> np.ndarray:
    hits, actual, predicted = _class_counts(truth, decisions)
    each = 2 * hits / np.maximum(actual + predicted, 1)
    return each.sum(axis=1) / (actual + predicted > 0).sum(axis=1) if macro else each[:, 1]


def auc(positive: np.ndarray, scores: np.ndarray) -> np.ndarray:
    """The chance that a positive row outranks a negative one, for each set of scores."""
    if positive.all() or not positive.any():
        raise Inapplicable("AUC needs rows of more than one class. Choose another metric or cohort.")
    pairs = zip(np.sort(scores[:, ~positive]), np.sort(scores[:, positive]), strict=True)
    wins = [np.searchsorted(low, high, "left").sum() + np.searchsorted(low, high, "right").sum() for low, high in pairs]
    return np.array(wins) / (2 * positive.sum() * (~positive).sum())


def _log_loss(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    tiny = np.finfo(float).eps
    return np.log(np.clip(values[:, np.arange(len(truth)), truth], tiny, 1 - tiny)).mean(axis=1)


def _r2(truth: np.ndarray, values: np.ndarray) -> np.ndarray:
    if not truth.var(axis=0).all():
        raise Inapplicable("R² needs outcomes that vary. Choose another metric or cohort.")
    return (1 - ((values - truth) ** 2).mean(axis=1) / truth.var(axis=0)).mean(axis=1)


METRICS = {
    "roc_auc": Metric("AUC", "ranking", lambda y, v: auc(y == 1, v[..., -1]), binary=True),
    "accuracy": Metric("Accuracy", "decisions", lambda y, d: (d == y).mean(axis=1)),
    "balanced_accuracy": Metric("Balanced accuracy", "decisions", _balanced_accuracy),
    "f1": Metric("F1", "decisions", _f1, binary=True),
    "f1_macro": Metric("Macro F1", "decisions", lambda y, d: _f1(y, d, macro=True)),
    "roc_auc_ovr": Metric(
        "AUC, each class against the rest",
        "probabilities",
        lambda y, v: np.mean([auc(y == k, v[..., k]) for k in np.unique(y)], axis=0),
    ),
    "neg_log_loss": Metric("Log loss", "probabilities", _log_loss),
    "neg_brier_score": Metric(
        "Brier score", "probabilities", lambda y, v: -((v[..., -1] - y) ** 2).mean(axis=1), binary=True
    ),
    "r2": Metric("R²", "numbers", _r2),
    "neg_root_mean_squared_error": Metric(
        "Root mean squared error", "numbers", lambda y, v: -np.sqrt(((v - y) ** 2).mean(axis=1)).mean(axis=1)
    ),
    "neg_mean_absolute_error": Metric("Mean absolute error", "numbers", lambda y, v: -abs(v - y).mean(axis=(1, 2))),
    "neg_mean_squared_error": Metric("Mean squared error", "numbers", lambda y, v: -((v - y) ** 2).mean(axis=(1, 2))),
}


def _from_scikit_learn(name: str) -> Metric:
    """Any other scorer, one set at a time."""
    from sklearn.metrics import get_scorer, get_scorer_names

    if name not in get_scorer_names():
        raise Refusal(f"There is no metric {name!r}. Use one of scikit-learn's names, such as: {', '.join(METRICS)}.")
    scorer = get_scorer(name)
    function, wants = scorer._score_func, scorer._response_method

    def score(truth: np.ndarray, sets: np.ndarray) -> np.ndarray:
        second_class = wants != "predict" and sets.shape[-1] <= 2
        try:
            scores = [function(truth, each[:, -1] if second_class else each, **scorer._kwargs) for each in sets]
        except ValueError as error:
            raise Refusal(f"The metric {name} does not fit these outcomes: {error}") from error
        return scorer._sign * np.array(scores)

    if function.__module__.endswith("_regression"):
        return Metric(name, "numbers", score)
    return Metric(
        name, "decisions" if wants == "predict" else "probabilities" if wants == "predict_proba" else "ranking", score
    )


def fits(metric: Metric, about: About) -> bool:
    if about.task != "classification":
        return metric.takes == "numbers"
    lacks = metric.takes == "probabilities" and about.response != "probability"
    return metric.takes != "numbers" and not lacks and (about.binary or not metric.binary)


def offered(about: About) -> list[str]:
    """The usual metrics for this model, the default first."""
    return [name for name, metric in METRICS.items() if fits(metric, about)]


def metric_named(name: str, about: About) -> Metric:
    metric = METRICS.get(name) or _from_scikit_learn(name)
    if not fits(metric, about):
        raise Refusal(f"The metric {name} does not fit this model. These do: {', '.join(offered(about))}.")
    return metric


def score(metric: Metric, targets: np.ndarray, answers: np.ndarray) -> np.ndarray:
    """`targets` are a dataset's; `answers` are (sets, rows) decisions or (sets, rows, outputs) values, as it takes."""
    if metric.takes == "numbers" and targets.shape[1] != answers.shape[-1]:
        raise Inapplicable(
            f"The model has {answers.shape[-1]} outputs, but {targets.shape[1]} target columns are chosen."
        )
    return metric.score(targets if metric.takes == "numbers" else targets[:, 0].astype(int), answers)
