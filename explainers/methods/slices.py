"""The parts of the table where the model errs most. Half the rows suggest them, and the other half tests them."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from explainers.methods.predict import PredictSettings
from explainers.rates import Estimate, mean_of, truth_of
from explainers.registry import Output, Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from explainers.subgroups import Rule, Search, covered
from models.errors import Inapplicable

MOST_ROWS, CELLS = 20_000, 4_000_000
FEWEST_ROWS = 60
FALSE_ALARM = 0.05  # the chance that any slice is confirmed when errors fall at random


class Slice(Struct, frozen=True):
    rule: Rule
    suggested: float  # its mean loss on the rows that suggested it, which is too high
    inside: Estimate  # on the other rows
    outside: float
    share: float  # of those rows
    p_value: float
    confirmed: bool


class Slices(Result, frozen=True, kw_only=True):
    loss: Literal["error_rate", "absolute_error"]
    overall: float  # on the test rows
    slices: tuple[Slice, ...]  # the confirmed first, each kind by the low end of its interval
    counts: tuple[int, int]  # of the rows that suggest, and that test


class SlicesSettings(Settings[Slices], frozen=True):
    rows: Rows = None
    output: Output = None
    threshold: float | None = None
    most: Annotated[int, Meta(ge=1, le=20)] = 5
    conditions: Annotated[int, Meta(ge=1, le=4)] = 3
    seed: Seed = 0


@method("slices")
def slices(study: Study, settings: SlicesSettings) -> Slices:
    data = study.data
    rows = data.known(study.select(settings.rows, min(MOST_ROWS, CELLS // len(data.names)), settings.seed))
    if len(rows) < FEWEST_ROWS:
        raise Inapplicable(f"Finding and testing slices needs {FEWEST_ROWS} rows with an outcome, not {len(rows)}.")
    rows = np.random.default_rng(settings.seed).permutation(rows)
    answers = study.result(PredictSettings(tuple(rows.tolist()), threshold=settings.threshold))
    truth = truth_of(study, settings.output)[rows]
    if answers.decisions is None:
        losses = abs(study.model.about.pick(answers.values, settings.output) - truth)
        losses[losses < 1e-12 * abs(truth).max()] = 0  # or an exact model's rounding would make slices
    else:
        losses = answers.decisions != truth
    (seen, unseen), (early, late) = map(data.take, np.array_split(rows, 2)), np.array_split(losses, 2)

    search, left, fewest = Search(seen), np.ones(len(seen), bool), max(0.01 * len(seen), 15)
    excess = (early - early.mean()) / (early.std() or 1)

    def surprise(counts: np.ndarray, sums: np.ndarray) -> np.ndarray:
        return np.where(counts >= fewest, sums / np.sqrt(counts), -np.inf)

    rules = []
    for _ in study.steps(range(settings.most), "Looking for slices"):
        if not (rule := search.best(excess, surprise, settings.conditions, left, gain=0.12)):
            break
        rules.append(rule)
        left &= ~covered(rule, seen)  # so that the next one is about other rows

    found = []
    for rule in rules:
        inside = covered(rule, unseen)
        if 1 < inside.sum() < len(inside) - 1:
            p_value, suggested = _p_value(late, inside), early[covered(rule, seen)].mean()
            figures = suggested, mean_of(late[inside]), late[~inside].mean(), inside.mean()
            found.append(Slice(rule, *figures, p_value, p_value < FALSE_ALARM / len(rules)))
    return Slices(
        loss="absolute_error" if answers.decisions is None else "error_rate",
        overall=late.mean(),
        slices=tuple(sorted(found, key=lambda each: (not each.confirmed, -each.inside.low))),
        counts=(len(seen), len(unseen)),
    )


def _p_value(losses: np.ndarray, inside: np.ndarray) -> float:
    """One-sided: Fisher's exact test for errors, and Welch's for their sizes."""
    from scipy import stats

    if losses.dtype == bool:
        return float(stats.hypergeom.sf(losses[inside].sum() - 1, len(losses), losses.sum(), inside.sum()))
    test = stats.ttest_ind(losses[inside], losses[~inside], equal_var=False, alternative="greater")
    return float(np.nan_to_num(test.pvalue, nan=1))
