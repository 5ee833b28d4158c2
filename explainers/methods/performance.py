"""How good the model is, beside a baseline that ignores every feature."""

import numpy as np
from msgspec import Struct

from explainers import metrics
from explainers.methods.predict import PredictSettings
from explainers.rates import mean_of
from explainers.registry import Caveat, Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from models.errors import Inapplicable

MOST_ROWS, RESAMPLES = 50_000, 100
LEAST_SKILL = 0.1  # of the way from the baseline to a perfect score


class Score(Struct, frozen=True):
    metric: str
    model: float
    baseline: float  # of always answering with the class shares, or the mean
    low: float  # a 95% interval of the model's score: Wilson's for accuracy, or else by bootstrap
    high: float


class Performance(Result, frozen=True, kw_only=True):
    rows: int
    scores: tuple[Score, ...]  # the first is the main one
    weak: bool


class PerformanceSettings(Settings[Performance], frozen=True):
    rows: Rows = None
    threshold: float | None = None
    seed: Seed = 0


@method("performance", version=2)
def performance(study: Study, settings: PerformanceSettings) -> Performance:
    about, data = study.model.about, study.data
    rows = data.known(study.select(settings.rows, MOST_ROWS, settings.seed))
    assert data.targets is not None
    targets = data.targets[rows]
    predicted = study.result(PredictSettings(rows=tuple(rows.tolist()), threshold=settings.threshold))
    if predicted.decisions is None:
        constant, names = targets.mean(axis=0), ["r2", "neg_mean_absolute_error", "neg_root_mean_squared_error"]
    else:
        constant = np.bincount(targets[:, 0].astype(int), minlength=len(about.classes)) / len(rows)
        names = ["roc_auc", "accuracy", "balanced_accuracy", "neg_log_loss"]
    draws = np.random.default_rng(settings.seed).integers(len(rows), size=(RESAMPLES, len(rows)), dtype=np.int32)

    scores = []
    for name in study.steps([name for name in names if name in metrics.offered(about)]):
        metric = metrics.metric_named(name, about)
        answers = predicted.decisions if metric.takes == "decisions" else predicted.values
        assert answers is not None
        trivial = np.full(len(rows), constant.argmax()) if answers.ndim == 1 else np.tile(constant, (len(rows), 1))
        own = _scored(metric, targets, answers)
        if np.isnan(own):
            continue
        if name == "accuracy":  # resampling finds no doubt in a few rows that are all right
            share = mean_of(answers == targets[:, 0])
            low, high = share.low, share.high
        else:
            resampled = [_scored(metric, targets[draw], answers[draw]) for draw in draws]
            low, high = np.nanpercentile([own, *resampled], [2.5, 97.5])
        scores.append(Score(name, own, _scored(metric, targets, trivial), low, high))
    if not scores:
        raise Inapplicable("The model's outputs cannot be scored against the chosen target.")

    main = scores[0]
    perfect = 0 if main.metric.startswith("neg_") else 1
    weak = main.low <= main.baseline or main.model - main.baseline < LEAST_SKILL * (perfect - main.baseline)
    weak = bool(weak and np.ptp(targets, axis=0).any())  # nothing beats a constant where all outcomes are the same
    text = "The model is hardly better than a guess on these rows, so its reasons say little about the outcome."
    return Performance(rows=len(rows), scores=tuple(scores), weak=weak, caveats=(Caveat("weak-model", text),) * weak)


def _scored(metric: metrics.Metric, targets: np.ndarray, answers: np.ndarray) -> float:
    try:
        return float(metrics.score(metric, targets, answers[None])[0])
    except Inapplicable:
        return np.nan
