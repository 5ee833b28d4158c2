"""A cohort's size, and why the model's answers for two cohorts differ."""

import numpy as np
from msgspec.structs import replace

from explainers.methods.interactions import is_black_box
from explainers.methods.shap import Algorithm, ShapSettings
from explainers.rates import Estimate, Z, apart, measures
from explainers.registry import Caveat, Output, Result, Seed, Settings, method
from explainers.selection import Cohort, Groups, Rows, sample
from explainers.study import Study
from models.description import Scale
from models.errors import Inapplicable

FEW_ROWS = 30
BACKGROUND = 16  # without trees: a mean gains more from many rows than from many background rows


class Census(Result, frozen=True, kw_only=True):
    counts: tuple[int, ...]


class CensusSettings(Settings[Census], frozen=True):
    cohorts: tuple[Cohort, ...] = ()


@method("census")
def census(study: Study, settings: CensusSettings) -> Census:
    return Census(counts=tuple(len(study.members(cohort)) for cohort in settings.cohorts))


def _sides(study: Study, rows: Rows, other: Rows) -> tuple[np.ndarray, np.ndarray]:
    first = np.unique(study.select(rows))
    if other is not None:
        return first, np.unique(study.select(other))
    if len(first) == len(study.data):
        raise Inapplicable("This cohort holds every row, so none is left to compare it with.")
    return first, np.setdiff1d(np.arange(len(study.data)), first, assume_unique=True)


class CohortRates(Result, frozen=True, kw_only=True):
    first: dict[str, Estimate]
    second: dict[str, Estimate]
    differing: tuple[str, ...]  # the measures whose difference has an interval without zero
    shared: int  # rows in both


class CohortRatesSettings(Settings[CohortRates], frozen=True):
    rows: Rows = None
    other: Rows = None  # by default, all other rows
    output: Output = None
    threshold: float | None = None


@method("cohort_rates")
def cohort_rates(study: Study, settings: CohortRatesSettings) -> CohortRates:
    sides = _sides(study, settings.rows, settings.other)
    first, second = measures(study, list(sides), settings.output, settings.threshold)
    fewest = min(map(len, sides))
    text = f"One side has only {fewest} row{'s' * (fewest > 1)}, so its figures say little about others like it."
    return CohortRates(
        first=first,
        second=second,
        differing=tuple(name for name in first if name in second and apart(first[name], second[name])),
        shared=len(np.intersect1d(*sides)),
        caveats=(Caveat("few-rows", text),) * (fewest < FEW_ROWS),
    )


class Gap(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    outputs: tuple[str, ...]
    counts: tuple[int, int]  # of the rows explained on each side
    means: np.ndarray  # (2, outputs): their mean predictions
    values: np.ndarray  # (features, outputs): these sum to the first mean less the second
    margin: np.ndarray | None  # half the width of a 95% interval; none when a side has one row
    background: np.ndarray
    algorithm: Algorithm


class GapSettings(Settings[Gap], frozen=True):
    rows: Rows = None
    other: Rows = None
    scale: Scale = "response"
    groups: Groups = {}
    seed: Seed = 0


@method("gap")
def gap(study: Study, settings: GapSettings) -> Gap:
    """The difference of the two sides' mean Shapley values, against one background."""
    asked = ShapSettings(scale=settings.scale, groups=settings.groups, seed=settings.seed)
    if is_black_box(study, settings.scale):
        asked = replace(asked, background=BACKGROUND, walks=1, algorithm="sampled")
    sides, shap = list(_sides(study, settings.rows, settings.other)), study.result(asked)
    if len(shap.rows) < len(study.data):  # a sample of the table may miss a small cohort, so sample each side
        limit = max(len(shap.rows) // 2, FEW_ROWS)
        sides = [sample(side, limit, settings.seed) for side in sides]
        shap = study.result(replace(asked, rows=tuple(np.union1d(*sides).tolist())))
    places = [np.searchsorted(shap.rows, side) for side in sides]
    means = [shap.values[place].mean(axis=0) for place in places]
    influence = np.zeros_like(shap.values)  # a row that is on both sides partly cancels itself
    for sign, place, mean in zip((1, -1), places, means, strict=True):
        influence[place] += sign * (shap.values[place] - mean) / np.sqrt(len(place) * max(len(place) - 1, 1))
    return Gap(
        features=shap.features,
        outputs=shap.outputs,
        counts=(len(sides[0]), len(sides[1])),
        means=np.array([shap.predictions[place].mean(axis=0) for place in places]),
        values=means[0] - means[1],
        margin=Z * np.sqrt(np.square(influence).sum(axis=0)) if min(map(len, sides)) > 1 else None,
        background=shap.background,
        algorithm=shap.algorithm,
        caveats=shap.caveats,
    )
