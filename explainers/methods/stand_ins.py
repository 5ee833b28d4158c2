"""Which features give a column away, so that a model could use it without being given it."""

from statistics import NormalDist

import numpy as np

from explainers.association import coarse
from explainers.features import kind_of
from explainers.registry import Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from models.errors import Inapplicable

ROWS, CELLS = 20_000, 4_000_000
FEWEST_ROWS, FEWEST_IN_GROUP = 40, 10
NUMBER_GROUPS, MOST_GROUPS = 4, 8
LEAST_STRENGTH = 0.2


class StandIns(Result, frozen=True, kw_only=True):
    column: str
    features: tuple[str, ...]  # all others, the strongest first
    accuracy: np.ndarray  # (features): how often a row's group is guessed right, each group counting alike
    stderr: np.ndarray
    strength: np.ndarray  # the same, from 0 at chance to 1
    chance: float
    found: tuple[str, ...]  # those whose strength is material and beyond doubt
    together: float  # the accuracy of the best few at once
    rows: np.ndarray


class StandInsSettings(Settings[StandIns], frozen=True):
    column: str
    rows: Rows = None
    seed: Seed = 0


@method("stand_ins")
def stand_ins(study: Study, settings: StandInsSettings) -> StandIns:
    data, column = study.data, study.data.column(settings.column)
    names = [name for name in data.names if name != settings.column]
    rows = study.select(settings.rows, min(ROWS, CELLS // len(data.names)), settings.seed)
    groups = coarse(column.take(rows), NUMBER_GROUPS if kind_of(column) in ("number", "date") else MOST_GROUPS)
    large = np.bincount(groups)[groups] >= FEWEST_IN_GROUP
    rows, groups = rows[large], np.unique(groups[large], return_inverse=True)[1]
    if len(rows) < FEWEST_ROWS or not groups.any() or not names:
        raise Inapplicable(
            f"Looking for stand-ins needs another feature, {FEWEST_ROWS} rows, "
            f"and two groups of {settings.column} with {FEWEST_IN_GROUP} rows each."
        )
    # Alternate within each group, so that both halves have every group.
    order = np.lexsort((np.random.default_rng(settings.seed).random(len(rows)), groups))
    half, sizes = np.argsort(order) % 2, np.bincount(groups)
    frame, bins = data.take(rows), int(np.clip(len(rows) // 40, 2, 50))

    def evidence(name: str) -> np.ndarray:
        """The log chance of each row's value in each group, as learnt on the other half: (rows, groups)."""
        codes = coarse(frame[name], min(bins, 12) if kind_of(frame[name]) in ("number", "date") else max(bins, 12))
        shape = 2, codes.max() + 1, len(sizes)
        counts = np.bincount(np.ravel_multi_index((half, codes, groups), shape), minlength=np.prod(shape))
        smoothed = counts.reshape(shape) + sizes / len(rows)
        return np.log(smoothed / smoothed.sum(axis=1, keepdims=True))[1 - half, codes]

    def recalls(logs: np.ndarray) -> np.ndarray:
        return np.bincount(groups, logs.argmax(axis=1) == groups) / sizes

    hits = np.array([recalls(evidence(name)) for name in study.steps(names, "Looking for stand-ins")])
    ranked = np.argsort(-hits.mean(axis=1), kind="stable")
    names, hits, chance = [names[j] for j in ranked], hits[ranked], 1 / len(sizes)
    accuracy, stderr = hits.mean(axis=1), np.sqrt((hits * (1 - hits) / sizes).sum(axis=1)) / len(sizes)
    strength = ((accuracy - chance) / (1 - chance)).clip(0)
    certain = accuracy - chance > NormalDist().inv_cdf(1 - 0.005 / len(names)) * stderr
    combined = np.cumsum([evidence(name) for name in names[:8]], axis=0)  # naive Bayes on the best 1, 2, ...
    return StandIns(
        column=settings.column,
        features=tuple(names),
        accuracy=accuracy,
        stderr=stderr,
        strength=strength,
        chance=chance,
        found=tuple(names[j] for j in np.flatnonzero(certain & (strength >= LEAST_STRENGTH))),
        together=max(recalls(logs).mean() for logs in combined),
        rows=rows,
    )
