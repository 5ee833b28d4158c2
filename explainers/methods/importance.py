"""How much worse the model does when a feature's values are shuffled among the rows."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from explainers import metrics
from explainers.registry import Result, Seed, Settings, method
from explainers.selection import Groups, Rows, players
from explainers.study import Study
from models.errors import Inapplicable
from models.protocol import Model

PREDICTION_CHANGE = "prediction_change"  # the mean absolute change of the outputs, which needs no target
DEFAULT_PREDICTIONS = 1_500_000
CELLS_PER_CALL = 1 << 22


class Importance(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    metric: str
    baseline: float  # the score with nothing shuffled
    mean: np.ndarray  # (features): the score lost
    std: np.ndarray
    drops: np.ndarray  # (features, repeats)
    rows: np.ndarray


class ImportanceSettings(Settings[Importance], frozen=True):
    kind: Literal["permutation"] = "permutation"
    metric: str | None = None
    repeats: Annotated[int, Meta(ge=1, le=200)] = 5
    rows: Rows = None
    groups: Groups = {}
    threshold: float | None = None
    limit: Annotated[int, Meta(ge=2)] | None = None  # how many rows of a cohort or the table; by default, by cost
    seed: Seed = 0


def scorer(
    model: Model, frame: pd.DataFrame, targets: np.ndarray | None, name: str, threshold: float | None
) -> Callable[[np.ndarray | None], np.ndarray]:
    """A function from picks that hold whole versions of `frame`, one after another, to each version's score."""
    if targets is None:
        own = model.predict(frame)
        return lambda picks: -abs(model.predict(frame, picks).reshape(-1, *own.shape) - own).mean(axis=(1, 2))
    metric = metrics.metric_named(name, model.about)

    def scores(picks: np.ndarray | None) -> np.ndarray:
        answers = model.decide(frame, picks, threshold) if metric.takes == "decisions" else model.predict(frame, picks)
        return metrics.score(metric, targets, answers.reshape(-1, len(frame), *answers.shape[1:]))

    return scores


@method("importance")
def importance(study: Study, settings: ImportanceSettings) -> Importance:
    data, about, repeats = study.data, study.model.about, settings.repeats
    names, owners = players(data, settings.groups)
    name = settings.metric or (PREDICTION_CHANGE if data.targets is None else metrics.offered(about)[0])
    affordable = int(np.clip(DEFAULT_PREDICTIONS / len(names) / repeats, 200, 10_000))
    rows = study.select(settings.rows, settings.limit or affordable, settings.seed)
    rows = rows if name == PREDICTION_CHANGE else data.known(rows)
    if len(rows) < 2:
        raise Inapplicable("Shuffling needs at least two rows.")
    targets = None if name == PREDICTION_CHANGE or data.targets is None else data.targets[rows]
    scores = scorer(study.model, data.take(rows), targets, name, settings.threshold)

    kept = np.arange(len(rows), dtype=np.min_scalar_type(len(rows)))
    # Every feature gets the same shuffles, so that chance weighs less on their order.
    orders = np.random.default_rng(settings.seed).permuted(np.tile(kept, (repeats, 1)), axis=1)
    baseline = scores(np.repeat(kept[:, None], len(owners), axis=1))[0]
    drops = np.empty(len(names) * repeats)
    for part in study.chunks(len(drops), CELLS_PER_CALL / len(rows) / len(owners), "Shuffling features"):
        picks = np.tile(kept[:, None], (part.stop - part.start, 1, len(owners)))
        for version, task in zip(picks, range(part.start, part.stop), strict=True):
            version[:, owners == task // repeats] = orders[task % repeats, :, None]
        drops[part] = baseline - scores(picks.reshape(-1, len(owners)))
    drops = drops.reshape(len(names), repeats)
    return Importance(
        features=names,
        metric=name,
        baseline=baseline,
        mean=drops.mean(axis=1),
        std=drops.std(axis=1),
        drops=drops,
        rows=rows,
    )
