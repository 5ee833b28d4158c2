"""How much worse the model does when a feature's values are shuffled among the rows."""

from collections.abc import Callable
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from explainers import metrics
from explainers.registry import Result, Seed, Settings, method
from explainers.selection import Groups, Rows, players
from explainers.shapley import value_codes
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
) -> tuple[float, Callable[[np.ndarray, np.ndarray], np.ndarray]]:
    """The score of `frame`, and a function that scores versions of it.

    In version `v`, the `members` (a mask of the features) of row `i` come from row `orders[v, i]`.
    """
    metric = None if targets is None else metrics.metric_named(name, model.about)
    count, width, reads = *frame.shape, model.reads()
    kept = np.arange(count, dtype=np.min_scalar_type(count))

    def answers(rows: np.ndarray, members: np.ndarray, donors: np.ndarray) -> np.ndarray:
        parts, step = [], max(CELLS_PER_CALL // width, 1)
        for start in range(0, len(rows), step):
            picks = np.repeat(kept[rows[start : start + step], None], width, axis=1)
            picks[:, members] = donors[start : start + step, None]
            decides = metric and metric.takes == "decisions"
            parts.append(model.decide(frame, picks, threshold) if decides else model.predict(frame, picks))
        return np.concatenate(parts)

    def score(versions: np.ndarray) -> np.ndarray:
        if metric is None or targets is None:
            return -abs(versions - own).mean(axis=(1, 2))
        return metrics.score(metric, targets, versions)

    def scores(members: np.ndarray, orders: np.ndarray) -> np.ndarray:
        if not reads[members].any():
            return np.full(len(orders), baseline)
        # A row often gets its own values back, or the same ones in two versions. Each case is predicted once.
        codes = value_codes(frame.iloc[:, members & reads])
        version, row = np.nonzero(codes[orders] != codes)
        donor, versions = orders[version, row], np.repeat(own[None], len(orders), axis=0)
        if len(row):
            case, cases = pd.factorize(row * count + codes[donor])
            example = np.empty(len(cases), int)
            example[case] = np.arange(len(case))
            versions[version, row] = answers(row[example], members, donor[example])[case]
        return score(versions)

    own = answers(kept, np.zeros(width, bool), kept)
    baseline = float(score(own[None])[0])
    return baseline, scores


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
    baseline, scores = scorer(study.model, data.take(rows), targets, name, settings.threshold)

    kept = np.arange(len(rows), dtype=np.min_scalar_type(len(rows)))
    # Every feature gets the same shuffles, so that chance weighs less on their order.
    orders = np.random.default_rng(settings.seed).permuted(np.tile(kept, (repeats, 1)), axis=1)
    drops = np.empty((len(names), repeats))
    step = max(CELLS_PER_CALL // (len(rows) * len(about.outputs)), 1)
    for player in study.steps(range(len(names)), "Shuffling features"):
        for start in range(0, repeats, step):
            drops[player, start : start + step] = baseline - scores(owners == player, orders[start : start + step])
    return Importance(
        features=names,
        metric=name,
        baseline=baseline,
        mean=drops.mean(axis=1),
        std=drops.std(axis=1),
        drops=drops,
        rows=rows,
    )
