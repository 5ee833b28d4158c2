"""Features that all but give the target away."""

import numpy as np
import pandas as pd

from explainers.association import ROWS, coarse
from explainers.refits import folds
from explainers.registry import Caveat, Result, Settings, method
from explainers.study import Study
from models.errors import Inapplicable

FEWEST_ROWS, BINS = 50, 64
CERTAIN = 0.97
SUSPECT, LONELY = 0.8, 0.3  # a very good feature is suspect only when it is this far ahead of the next


class Leaks(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    skill: np.ndarray  # (features): the share of the target's variance that each predicts alone, cross-validated
    suspects: tuple[str, ...]
    rows: int


class LeakSettings(Settings[Leaks], frozen=True):
    pass


@method("leaks")
def leaks(study: Study, settings: LeakSettings) -> Leaks:
    data = study.data
    rows = data.known(study.select(None, ROWS))
    assert data.targets is not None
    if len(rows) < FEWEST_ROWS or not np.ptp(data.targets[rows], axis=0).any():
        raise Inapplicable(f"Looking for a leak needs at least {FEWEST_ROWS} rows whose outcomes vary.")
    # Ranks keep a long tail from hiding a copy of the target.
    wanted = pd.DataFrame(data.targets[rows])
    wanted = (pd.get_dummies(wanted[0]) if study.model.about.classes else wanted.rank()).to_numpy(float)
    fold, bins = folds(len(rows), 5, 0), min(BINS, len(rows) // 10)
    skill = np.array([_skill(coarse(column, bins), wanted, fold) for _, column in data.take(rows).items()])
    second = np.sort(skill)[-2] if len(skill) > 1 else 1
    suspects = tuple(
        name
        for name, own in zip(data.names, skill, strict=True)
        if own >= CERTAIN or own >= max(SUSPECT, second + LONELY)
    )
    text = f"These predict the target almost perfectly by themselves: {', '.join(suspects)}."
    caveats = (Caveat("target-leak", text),) if suspects else ()
    return Leaks(features=data.names, skill=skill, suspects=suspects, rows=len(rows), caveats=caveats)


def _skill(codes: np.ndarray, wanted: np.ndarray, fold: np.ndarray) -> float:
    """R² of answering with the mean of the row's bin in the other folds."""
    centred, shape = wanted - wanted.mean(axis=0), (fold.max() + 1, codes.max() + 1)
    cell = np.ravel_multi_index((fold, codes), shape)
    sums = np.stack(
        [np.bincount(cell, each, np.prod(shape)).reshape(shape) for each in (np.ones(len(cell)), *centred.T)]
    )
    others = (sums.sum(axis=1, keepdims=True) - sums)[:, fold, codes]
    guessed = (others[1:] / np.maximum(others[0], 1)).T
    return float(max(1 - np.square(centred - guessed).sum() / np.square(centred).sum(), 0))
