"""A first look at the model's answers for this table."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explainers.dataset import Dataset
from explainers.features import cells
from explainers.selection import sample
from explainers.table_report import Concern, Example
from models.description import About
from models.hosted import HostedModel

REVIEWED_ROWS = 1000
FEWEST_ROWS = 30  # to say anything about chance
EXAMPLES, EXAMPLE_FEATURES = 5, 4
ADVICE = "The table may not be prepared as it was for training: check its units, scaling and column order."


@dataclass
class Answers:
    rows: np.ndarray
    values: np.ndarray
    decisions: np.ndarray | None


def reviewed_rows(count: int) -> np.ndarray:
    """The first rows, and a sample of the others."""
    return np.union1d(np.arange(min(EXAMPLES, count)), sample(np.arange(count), REVIEWED_ROWS))


def answers_for(model: HostedModel, frame: pd.DataFrame) -> Answers:
    rows = reviewed_rows(len(frame))
    donors = frame.take(rows).reset_index(drop=True)
    values = model.predict(donors)
    return Answers(rows, values, model.decide(donors, values=values) if model.about.task == "classification" else None)


def skill(about: About, answers: Answers, targets: np.ndarray) -> tuple[float, bool]:
    """From 0 for chance to 1 for perfect (R², or 2 AUC − 1), and whether luck is unlikely to give as much."""
    truth = targets[answers.rows]
    known = ~np.isnan(truth).any(axis=1)
    truth, values = truth[known], answers.values[known]
    if len(truth) < 2 or about.task == "score" or not np.ptp(truth, axis=0).all():
        return 0.0, False
    if about.task == "regression":
        level = float(np.mean(1 - ((truth - values) ** 2).mean(axis=0) / truth.var(axis=0)))
        return level, level > 4 / len(truth)
    levels, weights = [], []
    for position in np.unique(truth).astype(int):
        inside = truth[:, 0] == position
        ranks = pd.Series(about.pick(values, int(position))).rank().to_numpy()
        levels.append(2 * (ranks[inside].mean() - (len(truth) + 1) / 2) / (~inside).sum())
        weights.append(inside.sum() * (~inside).sum())
    level = float(np.average(levels, weights=weights))
    return level, level > 2 * np.sqrt((len(truth) + 1) / 3 / max(weights))  # two standard errors of Mann-Whitney


def concerns(about: About, answers: Answers, data: Dataset, advice: str = ADVICE) -> list[Concern]:
    rows = len(answers.rows)
    if rows > 1 and np.ptp(answers.values, axis=0).max() <= 1e-9 * np.abs(answers.values).max():
        return [Concern("constant", f"The model gives the same answer for all {rows:,} rows tried. {advice}")]
    if rows < FEWEST_ROWS:
        return []
    if about.response == "probability" and np.ptp(answers.values, axis=0).max() < 1e-4:
        return [Concern("constant", f"The model gives almost the same answer for all {rows:,} rows tried. {advice}")]
    if data.targets is None or about.task == "score":
        return []
    truth = data.targets[answers.rows]
    truth = truth[~np.isnan(truth).any(axis=1)]
    level, certain = skill(about, answers, data.targets)
    if certain or len(truth) < FEWEST_ROWS or not np.ptp(truth, axis=0).all():
        return []
    if about.task == "regression":
        found = f"no closer to the target than its average is (R² {level:.2f} on {len(truth):,} rows)"
        advice += " The model may also predict a transformed target, such as its logarithm."
    else:
        found = f"no better than chance (AUC {(level + 1) / 2:.2f} on {len(truth):,} rows)"
        advice = "The classes may be matched the wrong way round." if level < -0.2 else advice
    return [Concern("chance", f"The predictions are {found}. {advice}")]


def examples(answers: Answers, data: Dataset) -> tuple[Example, ...]:
    rows = list(range(min(EXAMPLES, len(data))))
    shown = [cells(data.frame[name].iloc[: len(rows)]) for name in data.frame.columns[:EXAMPLE_FEATURES]]
    truths = [cells(data.column(name).iloc[: len(rows)]) for name in data.target_columns]
    return tuple(
        Example(
            label,
            tuple(column[row] for column in shown),
            tuple(answers.values[row].tolist()),
            None if answers.decisions is None else int(answers.decisions[row]),
            tuple(column[row] for column in truths),
        )
        for row, label in zip(rows, data.labels(rows), strict=True)
    )
