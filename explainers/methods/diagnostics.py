"""The usual performance charts, as numbers."""

import numpy as np
from msgspec import Struct

from explainers.methods.predict import PredictSettings
from explainers.rates import Estimate, mean_of, truth_of
from explainers.registry import Output, Result, Settings, method
from explainers.selection import Rows, sample
from explainers.study import Study

POINTS, BINS, DOTS = 200, 10, 3000


class Ranking(Struct, frozen=True):
    """What follows from selecting the rows whose value for the chosen class is at least each cut, from the top."""

    cuts: np.ndarray
    selected: np.ndarray  # as a share of all rows
    recall: np.ndarray
    false_positive_rate: np.ndarray
    precision: np.ndarray
    prevalence: float
    auc: float
    average_precision: float


class Bin(Struct, frozen=True):
    low: float  # the least and the greatest prediction in it
    high: float
    predicted: float
    actual: Estimate


class Diagnostics(Result, frozen=True, kw_only=True):
    count: int  # of rows with an outcome
    confusion: np.ndarray | None = None  # (true class, decision)
    ranking: Ranking | None = None  # none unless the rows include the chosen class and another
    calibration: tuple[Bin, ...] = ()  # of about equal size
    rows: np.ndarray  # a sample, for the two below
    predicted: np.ndarray
    actual: np.ndarray


class DiagnosticsSettings(Settings[Diagnostics], frozen=True):
    rows: Rows = None
    output: Output = None
    threshold: float | None = None


@method("diagnostics")
def diagnostics(study: Study, settings: DiagnosticsSettings) -> Diagnostics:
    about, rows = study.model.about, study.data.known(study.select(settings.rows))
    answers = study.result(PredictSettings())
    values, truth = about.pick(answers.values[rows], settings.output), truth_of(study, settings.output)[rows]
    dots, confusion, ranking, outcomes = sample(np.arange(len(rows)), DOTS), None, None, truth
    if answers.decisions is not None:
        decisions, classes = answers.decisions[rows], len(about.classes)
        if settings.threshold is not None:
            decisions = study.model.decide(study.data.frame, None, settings.threshold, answers.values)[rows]
        confusion = np.bincount(truth.astype(int) * classes + decisions, minlength=classes**2).reshape(classes, -1)
        outcomes = truth == about.choice(settings.output)
        ranking = _ranking(values, outcomes) if 0 < outcomes.mean() < 1 else None
    calibrated = answers.decisions is None or about.response == "probability"
    return Diagnostics(
        count=len(rows),
        confusion=confusion,
        ranking=ranking,
        calibration=_calibration(values, outcomes) if calibrated else (),
        rows=rows[dots],
        predicted=values[dots],
        actual=truth[dots],
    )


def _ranking(values: np.ndarray, positive: np.ndarray) -> Ranking:
    cuts, place = np.unique(-values, return_inverse=True)
    selected, hits = np.bincount(place).cumsum(), np.bincount(place, positive).cumsum()
    recall, false_rate, precision = hits / hits[-1], (selected - hits) / (~positive).sum(), hits / selected
    kept = np.unique(np.searchsorted(recall + false_rate, np.linspace(0, 2, POINTS)))  # evenly along the ROC curve
    return Ranking(
        cuts=-cuts[kept],
        selected=selected[kept] / len(values),
        recall=recall[kept],
        false_positive_rate=false_rate[kept],
        precision=precision[kept],
        prevalence=positive.mean(),
        auc=float(np.trapezoid(np.r_[0, recall], np.r_[0, false_rate])),
        average_precision=np.diff(recall, prepend=0) @ precision,
    )


def _calibration(values: np.ndarray, outcomes: np.ndarray) -> tuple[Bin, ...]:
    count = int(np.clip(len(values) // 20, 1, BINS))
    place = np.searchsorted(np.quantile(values, np.arange(1, count) / count), values)
    bins = [(values[place == k], outcomes[place == k]) for k in np.unique(place)]
    return tuple(Bin(own.min(), own.max(), own.mean(), mean_of(actual)) for own, actual in bins)
