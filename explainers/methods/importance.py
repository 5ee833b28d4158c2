"""How much worse the model does without a feature: shuffled among the rows, or taken from a refitted copy."""

from collections.abc import Callable
from typing import Annotated, Literal

import msgspec
import numpy as np
import pandas as pd
from msgspec import Meta

from explainers import metrics
from explainers.association import linked_groups
from explainers.conditional import strata, within
from explainers.methods.support import TIED, associations, partners
from explainers.ranking import largest_first
from explainers.refits import REFIT_ROWS, Refitter, folds
from explainers.registry import Caveat, Result, Seed, Settings, method
from explainers.selection import Groups, Rows, players, sample
from explainers.shapley import value_codes
from explainers.study import Study
from models.errors import Inapplicable, Refusal
from models.protocol import Model

PREDICTION_CHANGE = "prediction_change"  # the mean absolute change of the outputs, which needs no target
DEFAULT_PREDICTIONS = 1_500_000
CELLS_PER_CALL = 1 << 22
HELD_OUT_PARTS, MOST_REFITTED = 4, 30
CONDITIONED_ON, LEAST_ASSOCIATION = 8, 0.15
FLOOR_QUANTILE = 0.975

Kind = Literal["permutation", "conditional", "grouped", "drop_column", "permute_refit"]
REFIT_KINDS = ("drop_column", "permute_refit")


class Importance(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    metric: str
    baseline: float  # the score with nothing shuffled
    mean: np.ndarray  # (features): the score lost
    std: np.ndarray
    drops: np.ndarray  # (features, repeats)
    rows: np.ndarray
    groups: Groups  # the members of those features that are groups
    floor: np.ndarray | None = None  # (features): a mean up to this is what a random column would reach


class ImportanceSettings(Settings[Importance], frozen=True):
    kind: Kind = "permutation"
    metric: str | None = None
    repeats: Annotated[int, Meta(ge=1, le=200)] = 5
    rows: Rows = None
    groups: Groups = {}
    threshold: float | None = None
    limit: Annotated[int, Meta(ge=2)] | None = None  # how many rows of a cohort or the table; by default, by cost
    seed: Seed = 0
    only: tuple[str, ...] = ()  # the features or groups to measure; by default all
    floor: bool = False
    refit: bool = False  # shuffle for a copy of the model, on rows that the copy has not seen


def scorer(
    model: Model, frame: pd.DataFrame, targets: np.ndarray | None, name: str, threshold: float | None
) -> tuple[float, Callable[[np.ndarray, np.ndarray], np.ndarray]]:
    """The score of `frame`, and a function that scores versions of it.

    In version `v`, the `members` (a mask of the features) of row `i` come from row `orders[v, i]`.
    """
    metric = None if targets is None else metrics.metric_named(name, model.about)
    (count, width), reads = frame.shape, model.reads()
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


@method("importance", version=2)
def importance(study: Study, settings: ImportanceSettings) -> Importance:
    data, about, refits = study.data, study.model.about, settings.kind in REFIT_KINDS
    refitter = Refitter(study) if refits or settings.refit else None
    groups = _with_tied(study, settings.groups) if settings.kind == "grouped" else settings.groups
    names, owners = players(data, groups)
    wanted = [data.position(member) for name in settings.only for member in groups.get(name, (name,))]
    chosen = np.unique(owners[wanted]) if wanted else np.arange(len(names))
    name = settings.metric or (PREDICTION_CHANGE if data.targets is None else metrics.offered(about)[0])
    if name == PREDICTION_CHANGE and (refits or settings.floor):
        raise Inapplicable("This compares scores, so it needs a target column and a metric that uses it.")
    if settings.floor and (refits or settings.repeats < 2):
        raise Refusal("A noise floor needs a kind that shuffles, and at least two repeats.")
    affordable = (
        REFIT_ROWS if refitter else int(np.clip(DEFAULT_PREDICTIONS / len(chosen) / settings.repeats, 200, 10_000))
    )
    rows = study.select(settings.rows, settings.limit or affordable, settings.seed)
    rows = rows if name == PREDICTION_CHANGE else data.known(rows)
    if len(rows) < (2 * HELD_OUT_PARTS if refitter else 2):
        raise Inapplicable(
            "Too few rows are left to hold some out." if refitter else "Shuffling needs at least two rows."
        )

    settings, asked = msgspec.structs.replace(settings, metric=name), len(chosen)
    masks = owners == chosen[:, None]
    if refitter and refits:
        if asked > MOST_REFITTED:
            costs = _shuffled(
                study, study.model, sample(rows, 200), masks, msgspec.structs.replace(settings, repeats=1)
            )[1]
            kept = np.sort(largest_first(costs[:, 0], MOST_REFITTED))
            chosen, masks = chosen[kept], masks[kept]
        baseline, drops = _refitted(refitter, rows, masks, settings)
    elif refitter:
        train, rows = _split(refitter, rows, 0, settings)
        baseline, drops = _shuffled(study, refitter.fit(train, settings.seed), rows, masks, settings)
    else:
        baseline, drops = _shuffled(study, study.model, rows, masks, settings)
    text = f"Only the {len(chosen)} features that cost most when shuffled were refitted, of {asked:,}."
    return Importance(
        features=tuple(names[player] for player in chosen),
        metric=name,
        baseline=baseline,
        mean=drops.mean(axis=1),
        std=drops.std(axis=1),
        drops=drops,
        rows=rows,
        groups=groups,
        floor=_floor(drops) if settings.floor else None,
        caveats=(Caveat("some-features", text),) if len(chosen) < asked else (),
    )


def _with_tied(study: Study, groups: Groups) -> Groups:
    """The user's groups, and one for each set of associated features among the rest."""
    names, taken = study.data.names, {member for members in groups.values() for member in members}
    free = np.array([j for j, name in enumerate(names) if name not in taken], int)
    found = [
        tuple(names[j] for j in free[each]) for each in linked_groups(associations(study)[np.ix_(free, free)], TIED)
    ]
    return groups | {
        " + ".join(each if len(each) < 4 else (*each[:2], f"{len(each) - 2} more")): each for each in found
    }


def _shuffled(
    study: Study, model: Model, rows: np.ndarray, masks: np.ndarray, settings: ImportanceSettings
) -> tuple[float, np.ndarray]:
    """The score, and its drops as (players, repeats). `masks` mark each player's features."""
    data, repeats, frame = study.data, settings.repeats, study.data.take(rows)
    targets = None if settings.metric == PREDICTION_CHANGE or data.targets is None else data.targets[rows]
    baseline, scores = scorer(model, frame, targets, str(settings.metric), settings.threshold)
    kept = np.arange(len(rows), dtype=np.min_scalar_type(len(rows)))
    # Every feature gets the same shuffles, so that chance weighs less on their order.
    shared = np.random.default_rng(settings.seed).permuted(np.tile(kept, (repeats, 1)), axis=1)
    drops = np.empty((len(masks), repeats))
    step = max(CELLS_PER_CALL // (len(rows) * len(model.about.outputs)), 1)
    for player in study.steps(range(len(drops)), "Shuffling features"):
        orders, members = shared, np.flatnonzero(masks[player])
        if settings.kind == "conditional":
            orders = within(strata(frame, members, partners(study, members, LEAST_ASSOCIATION, CONDITIONED_ON)), shared)
        for start in range(0, repeats, step):
            drops[player, start : start + step] = baseline - scores(masks[player], orders[start : start + step])
    return baseline, drops


def _floor(drops: np.ndarray) -> np.ndarray:
    """A random column in its real order is just one more shuffle, so this is a prediction limit for one."""
    from scipy.special import stdtrit

    repeats = drops.shape[1]
    return stdtrit(repeats - 1, FLOOR_QUANTILE) * drops.std(axis=1, ddof=1) * np.sqrt(1 + 1 / repeats)


def _split(
    refitter: Refitter, rows: np.ndarray, repeat: int, settings: ImportanceSettings
) -> tuple[np.ndarray, np.ndarray]:
    """Rows to fit on, from the whole table, and a part of the chosen rows to score on."""
    study, (lap, part) = refitter.study, divmod(repeat, HELD_OUT_PARTS)
    classes = refitter.targets[rows, 0] if study.model.about.classes else None
    test = rows[folds(len(rows), HELD_OUT_PARTS, settings.seed + lap, classes) == part]
    others = study.data.known(np.delete(np.arange(len(study.data)), test))
    return refitter.completed(sample(others, settings.limit or REFIT_ROWS, settings.seed)), test


def _refitted(
    refitter: Refitter, rows: np.ndarray, masks: np.ndarray, settings: ImportanceSettings
) -> tuple[float, np.ndarray]:
    study, nothing = refitter.study, np.zeros_like(masks[0])
    scores = np.empty((len(masks) + 1, settings.repeats))
    tasks = [(repeat, *each) for repeat in range(settings.repeats) for each in enumerate([nothing, *masks])]
    for repeat, version, removed in study.steps(tasks, "Refitting the model"):
        train, test = _split(refitter, rows, repeat, settings)
        frame, rng = study.data.take(np.append(train, test)), np.random.default_rng([settings.seed, repeat])
        order = np.append(rng.permutation(len(train)), len(train) + rng.permutation(len(test)))
        for j in np.flatnonzero(removed):
            # A Pipeline names its columns, so a dropped one stays, with one value throughout.
            usual = frame.iloc[:, j].dropna().sort_values().index
            constant = np.full(len(frame), usual[len(usual) // 2] if len(usual) else 0)
            frame.isetitem(j, frame.iloc[:, j].array.take(constant if settings.kind == "drop_column" else order))
        copy = refitter.fit(train, settings.seed + repeat, frame=frame[: len(train)])
        unseen = frame[len(train) :].reset_index(drop=True)
        scores[version, repeat] = scorer(
            copy, unseen, refitter.targets[test], str(settings.metric), settings.threshold
        )[0]
    return float(scores[0].mean()), scores[0] - scores[1:]
