"""How far predictions and explanations move when the model is refitted, or is explained on other rows."""

from collections import Counter
from typing import Literal

import msgspec
import numpy as np
import pandas as pd
from msgspec import Struct

from explainers.features import cells, numbers
from explainers.grids import grid_of
from explainers.methods.shap import Shap, ShapSettings
from explainers.methods.tree import Splits, trees_of
from explainers.ranking import largest_first, ranks
from explainers.registry import Caveat, Result, method
from explainers.selection import Condition, Rows, sample
from explainers.study import Study
from explainers.variants import Refit, VariedSettings, copies, held_out
from models.description import Value
from models.errors import Inapplicable
from models.protocol import Model

CURVES, CURVE_POINTS, TOP_SPLIT_TREES = 6, 15, 50
BACKGROUND, SAMPLED_PREDICTIONS = 30, 100_000
CLEAR = 0.3  # the correlation of a feature with its own Shapley values at which it has a direction
# Steady means no more than these.
FLIPPED, SCATTERED = 0.1, 0.3  # decisions on which two copies differ; their spread, against that between rows
SHIFTED, RESHAPED = 0.2, 0.2  # the share of credit that moves; one minus the correlation of two curves


class Curves(Struct, frozen=True):
    feature: str
    grid: tuple[Value, ...]
    values: np.ndarray  # (variants, points): partial dependence
    likeness: float  # the mean correlation of two variants' curves


class Steadiness(Struct, frozen=True):
    spread: float  # a row's standard deviation across copies, in the mean
    relative: float  # the same, against the standard deviation between rows
    flipped: float | None  # the share of rows on which two copies decide differently
    steady: bool


class Stability(Result, frozen=True, kw_only=True):
    labels: tuple[str, ...]  # of the variants
    features: tuple[str, ...]
    own: np.ndarray  # (features): the uploaded model's mean |SHAP|
    sizes: np.ndarray  # (variants, features)
    ranks: np.ndarray
    signs: np.ndarray  # 1 where the prediction rises with the feature, -1 where it falls, 0 for no clear direction
    reversed: tuple[str, ...]  # features that matter, and take both signs
    shifted: float  # the share of credit that two variants give to different features
    curves: tuple[Curves, ...]
    splits: tuple[Condition | None, ...]  # each copy's commonest first split
    predictions: Steadiness | None  # none when the model stays the same
    steady: bool  # of the explanations
    trained: int  # rows that a copy was fitted on
    rows: np.ndarray


class StabilitySettings(VariedSettings[Stability], frozen=True, kw_only=True):
    vary: Refit | Literal["rows", "backgrounds"] = "rows"
    rows: Rows = None


def between_pairs(values: np.ndarray, measure: Literal["moved", "differ", "correlation"]) -> float:
    """The mean over all pairs of variants, which run along the first axis."""
    one, other = (values[side] for side in np.triu_indices(len(values), 1))
    if measure == "differ":
        return float((one != other).mean())
    if measure == "moved":
        one, other = (each / np.maximum(abs(each).sum(axis=1, keepdims=True), 1e-300) for each in (one, other))
        return float(abs(one - other).sum(axis=1).mean() / 2)
    one, other = (each - each.mean(axis=1, keepdims=True) for each in (one, other))
    lengths = np.linalg.norm(one, axis=1) * np.linalg.norm(other, axis=1)
    return float(
        np.where(
            lengths > 0, (one * other).sum(axis=1) / np.maximum(lengths, 1e-300), (one == other).all(axis=1)
        ).mean()
    )


@method("stability")
def stability(study: Study, settings: StabilitySettings) -> Stability:
    data, about, vary, rng = study.data, study.model.about, settings.vary, np.random.default_rng(settings.seed)
    asked = ShapSettings(rows=settings.rows, scale=settings.scale, groups=settings.groups, seed=settings.seed)
    few = int(np.clip(SAMPLED_PREDICTIONS / (2 * BACKGROUND * len(data.names)), 10, 200))
    fitted, predictions = [], None
    if vary in ("rows", "backgrounds"):
        own = study.result(asked)
        if len(own.rows) < 2:
            raise Inapplicable("Stability needs at least two rows.")
        labels = [f"Sample {k + 1}" for k in range(settings.copies)]
        if vary == "rows":
            draws = rng.integers(len(own.rows), size=(settings.copies, len(own.rows)))
            explained = [msgspec.structs.replace(own, rows=own.rows[each], values=own.values[each]) for each in draws]
        else:
            asked = msgspec.structs.replace(asked, rows=tuple(sample(own.rows, few).tolist()))
            own, backgrounds = study.result(asked), rng.integers(len(data), size=(settings.copies, len(own.background)))
            steps = study.steps(backgrounds.tolist(), "Explaining against other backgrounds")
            explained = [explain(study, study.model, asked, background=tuple(each)) for each in steps]
    else:
        fitted = copies(study, vary, settings)
        chosen = study.select(settings.rows)
        unseen = np.setdiff1d(chosen, np.concatenate([copy.trained for copy in fitted]))
        unseen = (
            np.intersect1d(chosen, held_out(study, settings.seed)) if settings.rows is None else sample(unseen, 500)
        )
        if len(unseen) < 2:
            raise Inapplicable("Fewer than two of these rows were kept out of the refits. Choose a larger cohort.")
        asked = msgspec.structs.replace(asked, rows=tuple(sample(unseen, few).tolist()), background=BACKGROUND, walks=1)
        labels, own = [copy.label for copy in fitted], study.result(asked)
        explained = [explain(study, copy.model, asked) for copy in study.steps(fitted, "Explaining the copies")]
        predictions = _steadiness([copy.model for copy in fitted], data.take(unseen), settings)

    values = [about.pick(shap.values, settings.output) for shap in explained]
    sizes = np.array([abs(each).mean(axis=0) for each in values])
    signs = np.array([_signs(study, shap, each) for shap, each in zip(explained, values, strict=True)])
    matters = sizes.mean(axis=0) >= 0.1 * sizes.mean(axis=0).max()
    turned = [own.features[j] for j in np.flatnonzero(matters & (np.ptp(signs, axis=0) == 2))]
    leading = [
        own.features[j]
        for j in largest_first(sizes.mean(axis=0))
        if matters[j] and own.features[j] not in settings.groups
    ]
    swept = [name for name in leading if data.features[data.position(name)].kind != "text"][:CURVES]
    models = [copy.model for copy in fitted] or [study.model] * len(explained)
    curves = [] if vary == "backgrounds" else [_curves(study, name, models, explained, settings) for name in swept]
    shifted = between_pairs(sizes, "moved")
    steady = shifted <= SHIFTED and not turned and all(each.likeness >= 1 - RESHAPED for each in curves[:3])

    caveats = [] if steady else [Caveat("unstable-explanations", f"The explanations change with the {vary}.")]
    if predictions and not predictions.steady:
        caveats.append(Caveat("unstable-predictions", f"The predictions change with the {vary}."))
    return Stability(
        labels=tuple(labels),
        features=own.features,
        own=abs(about.pick(own.values, settings.output)).mean(axis=0),
        sizes=sizes,
        ranks=np.array([ranks(each) for each in sizes]),
        signs=signs,
        reversed=tuple(turned),
        shifted=shifted,
        curves=tuple(curves),
        splits=tuple(_first_split(study, copy.model) for copy in fitted),
        predictions=predictions,
        steady=steady,
        trained=len(fitted[0].trained) if fitted else 0,
        rows=own.rows,
        caveats=tuple(caveats),
    )


def explain(study: Study, model: Model, settings: ShapSettings, **changes: object) -> Shap:
    """Apart from the cache, which holds only what is said of the uploaded model."""
    return Study(model, study.data).result(msgspec.structs.replace(settings, **changes))


def _steadiness(models: list[Model], rows: pd.DataFrame, settings: StabilitySettings) -> Steadiness:
    about = models[0].about
    values = np.array([about.pick(model.predict(rows), settings.output) for model in models])
    spread = float(values.std(axis=0, ddof=1).mean())
    relative = spread / max(float(values.std(axis=1).mean()), 1e-12)
    if about.task != "classification":
        return Steadiness(spread, relative, None, relative <= SCATTERED)
    flipped = between_pairs(np.array([model.decide(rows, threshold=settings.threshold) for model in models]), "differ")
    return Steadiness(spread, relative, flipped, flipped <= FLIPPED)


def _signs(study: Study, shap: Shap, values: np.ndarray) -> np.ndarray:
    """Only numbers, dates and columns of two levels have a direction."""
    frame = study.data.take(shap.rows[:1000])
    directed = {each.name for each in study.data.features if each.ordered or each.distinct == 2}
    own = pd.DataFrame({j: numbers(frame[name]) for j, name in enumerate(shap.features) if name in directed})
    with np.errstate(all="ignore"):
        slopes = own.rank().corrwith(pd.DataFrame(values[:1000])).reindex(range(len(shap.features))).to_numpy(float)
    return np.where(abs(slopes) >= CLEAR, np.sign(slopes), 0).astype(int)


def _curves(study: Study, name: str, models: list[Model], explained: list[Shap], settings: StabilitySettings) -> Curves:
    feature = study.data.position(name)
    grid = grid_of(study.data.frame.iloc[:, feature], CURVE_POINTS)[0]
    swept = [
        model.sweep(study.data.take(shap.rows[:200]), feature, grid, settings.scale).mean(axis=0)
        for model, shap in zip(models, explained, strict=True)
    ]
    values = study.model.about.pick(np.array(swept), settings.output)
    return Curves(name, cells(grid), values, between_pairs(values, "correlation"))


def _first_split(study: Study, model: Model) -> Condition | None:
    """Of the commonest root among the first trees, at its median threshold."""
    if (found := trees_of(model)) is None:
        return None
    trees = found[0]
    roots = [int(root) for root in trees.roots[:TOP_SPLIT_TREES] if trees.left[root] >= 0]
    if not roots:
        return None
    splits, column = Splits(study, trees), Counter(trees.column[roots].tolist()).most_common(1)[0][0]
    alike = sorted((root for root in roots if trees.column[root] == column), key=splits.thresholds.__getitem__)
    return min(
        (way["test"] for way in splits.ways(alike[len(alike) // 2])), key=lambda test: test.op in ("!=", ">", ">=")
    )
