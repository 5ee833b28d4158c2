"""What the model does to a group of rows, each figure with a 95% interval."""

import numpy as np
from msgspec import Struct

from explainers.methods.predict import PredictSettings
from explainers.registry import Output
from explainers.study import Study

Z = 1.959964


class Estimate(Struct, frozen=True):
    value: float
    low: float  # NaN where one row gives no interval
    high: float
    count: int


def mean_of(values: np.ndarray) -> Estimate:
    """Wilson's interval for booleans, and Student's for numbers."""
    from scipy.special import stdtrit

    count, mean = len(values), float(values.mean())
    if values.dtype == bool:
        middle = (mean + Z**2 / 2 / count) / (1 + Z**2 / count)
        reach = Z * np.sqrt(mean * (1 - mean) / count + Z**2 / 4 / count**2) / (1 + Z**2 / count)
        return Estimate(mean, float(np.clip(middle - reach, 0, mean)), float(np.clip(middle + reach, mean, 1)), count)
    reach = float(stdtrit(count - 1, 0.975) * values.std(ddof=1) / np.sqrt(count)) if count > 1 else np.nan
    return Estimate(mean, mean - reach, mean + reach, count)


def apart(one: Estimate, other: Estimate, comparisons: int = 1) -> bool:
    """Whether the interval of the difference (Newcombe's) leaves out zero, allowing for this many comparisons."""
    from scipy.special import ndtri

    low, high = sorted((one, other), key=lambda each: each.value)
    reach = np.hypot(high.value - high.low, low.high - low.value) * ndtri(1 - 0.025 / comparisons) / Z
    return bool(high.value - low.value > reach)


def truth_of(study: Study, output: Output) -> np.ndarray:
    """Each row's true class, or its true number for this output; NaN where unknown."""
    targets, about = study.data.targets, study.model.about
    if targets is None:
        return np.full(len(study.data), np.nan)
    return targets[:, 0 if about.task == "classification" else min(about.choice(output), targets.shape[1] - 1)]


def measures(
    study: Study, groups: list[np.ndarray], output: Output, threshold: float | None
) -> list[dict[str, Estimate]]:
    """For each group of rows, every measure that it has rows for. The chosen class counts as the positive one."""
    about, answers = study.model.about, study.result(PredictSettings(threshold=threshold))
    values, truth = about.pick(answers.values, output), truth_of(study, output)
    everyone, known = np.ones(len(values), bool), ~np.isnan(truth)
    each = {"prediction": (values, everyone)}
    if answers.decisions is None:
        each |= {"actual": (truth, known), "bias": (values - truth, known), "error": (abs(values - truth), known)}
    else:
        selected, positive = answers.decisions == about.choice(output), truth == about.choice(output)
        each |= {
            "selection_rate": (selected, everyone),
            "actual_rate": (positive, known),
            "accuracy": (answers.decisions == truth, known),
            "true_positive_rate": (selected, positive),
            "false_positive_rate": (selected, known & ~positive),
            "precision": (positive, known & selected),
        }
    return [
        {name: mean_of(cells[rows[among[rows]]]) for name, (cells, among) in each.items() if among[rows].any()}
        for rows in groups
    ]
