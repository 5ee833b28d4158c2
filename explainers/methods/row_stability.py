"""Whether one row's prediction, reasons, neighbours and counterfactuals survive a refit or a small change."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from explainers.goals import Goal, answers
from explainers.methods.shap import ShapSettings
from explainers.methods.stability import explain
from explainers.ranking import largest_first
from explainers.registry import Result, method
from explainers.study import Study
from explainers.support import support_of
from explainers.variants import Copy, Refit, VariedSettings, copies
from models.description import Value
from models.errors import Inapplicable
from models.protocol import Model

TOP = 5


class RowStability(Result, frozen=True, kw_only=True):
    labels: tuple[str, ...]  # of the variants
    features: tuple[str, ...]
    prediction: float  # the uploaded model's, for the row itself
    predictions: np.ndarray  # (variants)
    same_decision: np.ndarray | None  # (variants)
    own: np.ndarray  # (features): Shapley values
    values: np.ndarray  # (variants, features)
    top: np.ndarray  # the row's largest reasons, by position
    places: np.ndarray  # (variants, top): the place that each takes, from 1; 0 where its sign turns
    firm: int  # how many leading reasons keep their very place in at least three variants of four
    changed: np.ndarray  # (variants, counterfactuals): the prediction with those changes
    holds: np.ndarray | None  # like `changed`: whether they meet the goal, by default the decision that they give now
    neighbours: float | None  # for a nearest-neighbour model: the share that two copies have in common
    seen: int  # how many copies were fitted on this row


class RowStabilitySettings(VariedSettings[RowStability], frozen=True, kw_only=True):
    row: int
    vary: Refit | Literal["backgrounds", "nearby"] = "backgrounds"
    counterfactuals: Annotated[tuple[dict[str, Value], ...], Meta(max_length=20)] = ()
    goal: Goal | None = None


@method("row_stability")
def row_stability(study: Study, settings: RowStabilitySettings) -> RowStability:
    data, model, about, row = study.data, study.model, study.model.about, settings.row
    asked = ShapSettings(rows=(row,), scale=settings.scale, groups=settings.groups, seed=settings.seed)
    own = study.result(asked)
    fitted: list[Copy] = []
    variants: list[tuple[str, Model, int, tuple[int, ...] | None]]  # label, model, row, background
    if settings.vary == "backgrounds":
        drawn = np.random.default_rng(settings.seed).integers(len(data), size=(settings.copies, len(own.background)))
        variants = [(f"Sample {k + 1}", model, row, tuple(each)) for k, each in enumerate(drawn.tolist())]
    elif settings.vary == "nearby":
        if len(data) < 2:
            raise Inapplicable("The table has no other row.")
        support = support_of(study)
        near = support.nearest(support.encode(data.take([row])), settings.copies, np.array([row]))[0][0].tolist()
        variants = [(label, model, other, None) for label, other in zip(data.labels(near), near, strict=True)]
    else:
        fitted = copies(study, settings.vary, settings)
        variants = [(copy.label, copy.model, row, None) for copy in fitted]

    def outcomes(model: Model, row: int) -> tuple[np.ndarray, np.ndarray | None]:
        """For the row as it is, then with each counterfactual's changes."""
        rows = pd.concat([data.edited(row, each) for each in ({}, *settings.counterfactuals)], ignore_index=True)
        return answers(model, rows, None, settings.threshold)

    now, decided = outcomes(model, row)
    values, predictions, decisions = [], [], []
    for _, other_model, other_row, background in study.steps(variants, "Explaining the row again"):
        shap = explain(study, other_model, asked, rows=(other_row,), background=background)
        values.append(about.pick(shap.values[0], settings.output))
        predicted, decision = outcomes(other_model, other_row)
        predictions.append(predicted)
        decisions.append(decision)
    shifts, same = (
        about.pick(own.values[0], settings.output),
        None if decided is None else np.array(decisions) == decided,
    )
    holds = same
    if settings.goal:
        holds = np.array([settings.goal.met(model, *each) for each in zip(predictions, decisions, strict=True)])
    picked = about.pick(np.array(predictions), settings.output)
    top = np.array([j for j in largest_first(abs(shifts), TOP) if shifts[j]], int)
    places = np.array(
        [(np.argsort(largest_first(abs(each)))[top] + 1) * (each[top] * shifts[top] > 0) for each in values]
    )
    kept = (places == np.arange(1, len(top) + 1)).mean(axis=0) >= 0.75
    return RowStability(
        labels=tuple(label for label, *_ in variants),
        features=own.features,
        prediction=about.pick(now, settings.output)[0],
        predictions=picked[:, 0],
        same_decision=None if same is None else same[:, 0],
        own=shifts,
        values=np.array(values),
        top=top,
        places=places,
        firm=int(kept.cumprod().sum()),
        changed=picked[:, 1:],
        holds=None if holds is None else holds[:, 1:],
        neighbours=_shared_neighbours(fitted, data.take([row])),
        seen=sum(row in copy.trained for copy in fitted),
    )


def _shared_neighbours(fitted: list[Copy], row: pd.DataFrame) -> float | None:
    found = [copy.model.ask("exemplars.neighbours", row) for copy in fitted]
    if not fitted or any(each is None for each in found):
        return None
    sets = [set(copy.trained.take(each, mode="clip")) for copy, each in zip(fitted, found, strict=True)]
    return float(np.mean([2 * len(a & b) / (len(a) + len(b)) for k, a in enumerate(sets) for b in sets[:k]]))
