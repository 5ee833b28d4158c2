"""Does the model act differently on an explainer's made-up rows than on real ones? (Slack and others, 2020)

A stand-in learns the model from real rows only. Both are then explained with the same samples. If the stand-in follows
the model on real rows, loses it on made-up ones, and is given other reasons, those samples are misleading.
"""

from typing import Annotated, Literal, cast

import numpy as np
from msgspec import Meta, Struct

from explainers.association import linked_groups
from explainers.methods.lime import LimeSettings
from explainers.methods.shap import ShapSettings
from explainers.methods.support import associations
from explainers.refits import folds
from explainers.registry import Caveat, Output, Result, Seed, Settings, method
from explainers.selection import sample
from explainers.study import Study
from explainers.surrogate import Shadowed
from models.errors import Inapplicable
from models.protocol import Model

FEWEST_ROWS, MOST_FEATURES = 100, 300
FAITHFUL = 0.7  # R² on real rows, below which the stand-in is no witness
LOST, SHARP = 0.3, 0.35  # the R² lost on made-up rows, and the share of credit that moves
TWINS = 0.7  # a stand-in cannot tell such features apart, so their credit is pooled


class Witness(Struct, frozen=True, kw_only=True):
    explainer: str  # SHAP or LIME
    fidelity: float  # of the stand-in, on this explainer's rows
    model: np.ndarray  # (features): each one's share of the credit
    stand_in: np.ndarray
    disagreement: float  # the share of credit that goes elsewhere
    flagged: bool


class Scaffolding(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    fidelity: float  # R² on real rows that the stand-in has not seen
    witnesses: tuple[Witness, ...]
    verdict: Literal["flagged", "passed", "inconclusive"]
    hidden: str | None  # the feature that the explainers underrate most, if flagged
    rows: int


class ScaffoldingSettings(Settings[Scaffolding], frozen=True):
    output: Output = None
    limit: Annotated[int, Meta(ge=FEWEST_ROWS, le=50_000)] = 4000
    seed: Seed = 0


@method("scaffolding")
def scaffolding(study: Study, settings: ScaffoldingSettings) -> Scaffolding:
    data, seed = study.data, settings.seed
    rows = study.select(None, settings.limit, seed)
    if len(rows) < FEWEST_ROWS or len(data.names) > MOST_FEATURES:
        raise Inapplicable(f"This check needs at least {FEWEST_ROWS} rows, and at most {MOST_FEATURES} features.")
    held_out = folds(len(rows), 4, seed) == 0
    learnt = data.take(rows[~held_out])
    if not any(each.kind != "text" and learnt.iloc[:, j].nunique(False) > 1 for j, each in enumerate(data.features)):
        raise Inapplicable("This check needs a column of numbers, dates or categories that varies.")
    study.progress(0, "Learning the model from real rows")
    both = Shadowed(study.model, settings.output, learnt, seed)
    real = both.predict(data.take(rows[held_out]))
    if real[:, 0].std() <= 1e-9 * abs(real[:, 0]).max():
        raise Inapplicable("The model gives all these rows the same answer, so there is nothing to explain.")
    fidelity, spread = 1 - np.square(np.diff(real)).mean() / real[:, 0].var(), real[:, 0].var()

    pool = np.arange(len(data.names))
    for group in linked_groups(associations(study), TWINS):
        pool[group] = group[0]
    twin, witnesses = Study(cast(Model, both), data), []
    for explainer, credit in study.steps((("SHAP", _by_shap), ("LIME", _by_lime)), "Explaining model and stand-in"):
        sizes = credit(twin, rows[held_out], seed)
        own, other = sizes / np.maximum(sizes.sum(axis=1, keepdims=True), 1e-300)
        made_up, both.mixed = np.vstack(both.mixed or [real]), []
        followed = 1 - np.square(np.diff(made_up)).mean() / max(made_up[:, 0].var(), spread)
        moved = abs(np.bincount(pool, own - other)).sum() / 2
        flagged = bool(fidelity >= FAITHFUL and followed <= fidelity - LOST and moved >= SHARP)
        witnesses.append(
            Witness(
                explainer=explainer, fidelity=followed, model=own, stand_in=other, disagreement=moved, flagged=flagged
            )
        )
    underrated = [each.stand_in - each.model for each in witnesses if each.flagged]
    hidden = data.names[np.sum(underrated, axis=0).argmax()] if underrated else None
    text = (
        f"On real rows the model follows {hidden} far more than on an explainer's rows. This is a warning, not proof."
    )
    return Scaffolding(
        features=data.names,
        fidelity=fidelity,
        witnesses=tuple(witnesses),
        verdict="flagged" if hidden else "passed" if fidelity >= FAITHFUL else "inconclusive",
        hidden=hidden,
        rows=len(rows),
        caveats=(Caveat("acts-differently", text),) if hidden else (),
    )


def _by_shap(twin: Study, rows: np.ndarray, seed: int) -> np.ndarray:
    """Mean sizes, as (model and stand-in, features)."""
    explained = tuple(sample(rows, int(np.clip(600 // len(twin.data.names), 10, 40)), seed).tolist())
    settings = ShapSettings(rows=explained, background=40, algorithm="sampled", walks=1, seed=seed)
    return abs(twin.result(settings).values).mean(axis=0).T


def _by_lime(twin: Study, rows: np.ndarray, seed: int) -> np.ndarray:
    weights = [
        [twin.result(LimeSettings(int(row), output, samples=1500, repeats=1, seed=seed)).weights for output in (0, 1)]
        for row in sample(rows, 6, seed)
    ]
    return np.abs(weights).mean(axis=0)
