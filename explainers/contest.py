"""What every simple challenger shares: the rows, the folds, what is to be learnt, and how it is scored."""

from typing import Annotated, Literal, TypeVar

import numpy as np
from msgspec import Meta, Struct
from propcache import cached_property

from explainers.conditions import regressors
from explainers.rates import truth_of
from explainers.refits import FEWEST_ROWS, folds
from explainers.registry import Output, Result, Seed, Settings
from explainers.selection import Rows
from explainers.study import Study
from models.errors import Inapplicable
from models.protocol import Model

R = TypeVar("R", bound=Result)
MOST_CELLS = 4_000_000
RESAMPLES = 400


class Estimate(Struct, frozen=True):
    """With a 95% interval, from resampling the rows."""

    value: float
    low: float
    high: float


class ContestSettings(Settings[R], frozen=True):
    rows: Rows = None
    learn: Literal["outcome", "model"] = "outcome"  # without a target, always the model's answers
    without: tuple[str, ...] = ()  # features that challengers may not use
    output: Output = None  # of a model that predicts several numbers
    threshold: float | None = None
    folds: Annotated[int, Meta(ge=2, le=20)] = 5
    limit: Annotated[int, Meta(ge=FEWEST_ROWS, le=100_000)] = 10_000
    seed: Seed = 0


class Contest:
    """Answers are classes by position, scored by accuracy, or numbers, scored by R²."""

    def __init__(self, study: Study, settings: ContestSettings) -> None:
        data, about = study.data, study.model.about
        self.study, self.settings, self.classes = study, settings, len(about.classes)
        rows = study.select(settings.rows, min(settings.limit, max(MOST_CELLS // len(data.names), 1000)), settings.seed)
        targets = None if about.task == "score" else data.targets
        self.rows = rows if targets is None else data.known(rows)
        if len(self.rows) < FEWEST_ROWS:
            raise Inapplicable(f"Simpler models need at least {FEWEST_ROWS} rows to learn from and be tested on.")
        self.frame = data.take(self.rows)
        self.model = self.answers_of(study.model, np.arange(len(self.rows)))
        self.outcome = None
        if targets is not None:
            outcome = truth_of(study, settings.output)[self.rows]
            self.outcome = outcome.astype(int) if self.classes else outcome
        self.learns = "model" if self.outcome is None else settings.learn
        self.goal = self.model if self.outcome is None or self.learns == "model" else self.outcome
        if not np.ptp(self.goal):
            raise Inapplicable("All these rows have the same answer, so there is nothing to learn.")
        self.fold = folds(len(self.rows), settings.folds, settings.seed, self.goal if self.classes else None)
        barred = {data.position(name) for name in settings.without}
        usable = [j for j, each in enumerate(data.features) if j not in barred and each.kind not in ("text", "image")]
        self.blocks = {j: block for j in usable if (block := regressors(self.frame.iloc[:, j])).shape[1]}
        if not self.blocks:
            raise Inapplicable("Simpler models need a column of numbers, dates or categories that varies.")

    def answers_of(self, model: Model, among: np.ndarray) -> np.ndarray:
        frame = self.frame.take(among).reset_index(drop=True)
        if self.classes:
            return model.decide(frame, threshold=self.settings.threshold)
        return model.about.pick(model.predict(frame), self.settings.output)

    @cached_property
    def weights(self) -> np.ndarray:
        """What a row of each class weighs, so that challengers decide at the user's threshold as the model does."""
        cut, about = self.settings.threshold, self.study.model.about
        if cut is None or self.learns == "model" or about.response != "probability" or not 0 < cut < 1:
            return np.ones(self.classes)
        return 2 * np.array([cut, 1 - cut])

    @cached_property
    def wanted(self) -> np.ndarray:
        """The goal as (rows, any) numbers."""
        return np.eye(self.classes)[self.goal] if self.classes else self.goal[:, None]

    def trainings(self) -> list[np.ndarray]:
        """Masks: all but each fold in turn, then every row, for the version that is shown."""
        return [self.fold != k for k in range(self.settings.folds + 1)]

    def shortlist(self, train: np.ndarray, most: int) -> list[int]:
        """The features that say most by themselves. Judged on the training rows alone, so that no fold leaks."""
        if len(self.blocks) <= most:
            return list(self.blocks)
        centred = (self.wanted - self.wanted[train].mean(axis=0)) * train[:, None]
        strength = {j: np.square(block.T @ centred).sum(axis=1).max() for j, block in self.blocks.items()}
        return sorted(sorted(strength, key=strength.__getitem__)[-most:])

    def scores(self, answers: np.ndarray, truth: np.ndarray) -> np.ndarray:
        """The score on all rows, then on each resample. Resamples are shared, so differences are paired."""
        if self.classes:
            return self._means(answers == truth)
        centred = truth - truth.mean()
        spread = self._means(centred**2) - self._means(centred) ** 2
        return 1 - self._means((answers - truth) ** 2) / np.maximum(spread, 1e-12 * (spread[0] or 1))

    def _means(self, values: np.ndarray) -> np.ndarray:
        return np.einsum("ij,j->i", self._draws, values.astype(float)) / len(values)

    @cached_property
    def _draws(self) -> np.ndarray:
        count, rng = len(self.rows), np.random.default_rng(self.settings.seed)
        drawn = [np.bincount(rng.integers(count, size=count), minlength=count) for _ in range(RESAMPLES)]
        return np.array([np.ones(count), *drawn], np.uint8)


def estimate(scores: np.ndarray) -> Estimate:
    return Estimate(float(scores[0]), *np.quantile(scores[1:], [0.025, 0.975]).tolist())
