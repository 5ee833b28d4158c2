"""Shapley values in sentences."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from components.parts import joined, link
from components.view import View
from components.words import Words, counted, percent
from explainers.features import Feature
from explainers.methods.shap import Shap
from models.description import Value

MINOR = 0.1  # of the largest reason: anything smaller is not worth a mention
HOW = {
    "tree": "Exact Shapley values, from the model's trees",
    "linear": "Exact Shapley values, from the model's weights",
    "exact": "Exact Shapley values, from every coalition",
    "sampled": "Sampled Shapley values",
}


@dataclass(frozen=True)
class Reason:
    feature: str  # or a group of them
    shift: float
    error: float  # one standard error; 0 when exact
    value: Value
    shown: str  # the value in words; empty for a group


def reasons(view: View, shap: Shap, values: dict[str, Value]) -> list[Reason]:
    """Those of the first explained row, which has these values; the largest first."""
    words, shifts = view.words_on(shap.scale), view.pick(shap.values[0])
    errors = np.zeros_like(shifts) if shap.stderr is None else abs(view.pick(shap.stderr[0]))
    alone = {name: value for name, value in values.items() if name not in view.preferences.groups}
    found = [
        Reason(name, shift, error, alone.get(name), words.value(name, alone[name], fill=True) if name in alone else "")
        for name, shift, error in zip(shap.features, shifts.tolist(), errors.tolist(), strict=True)
    ]
    return sorted(found, key=lambda reason: -abs(reason.shift))


def reasons_columns(ranked: list[Reason]) -> dict[str, Any]:
    return {
        "feature": [reason.feature for reason in ranked],
        "value": [reason.value for reason in ranked],
        "shapley value": [reason.shift for reason in ranked],
        "standard error": [reason.error for reason in ranked],
    }


def provenance(shap: Shap) -> str:
    return f"{HOW[shap.algorithm]}, against {counted(len(shap.background), 'background row')}."


def phrase(words: Words, reason: Reason, rank: bool = False) -> list[Any]:
    """Such as "a high debt ratio (0.58, above 83% of rows)"."""
    name, column = (
        link(words.name(reason.feature), "effects", feature=reason.feature),
        words.columns.get(reason.feature),
    )
    if reason.shown and column is not None and column.kind == "text":
        return [link(words.name(reason.feature), "lime", feature=reason.feature, tab="Words")]
    if not reason.shown or column is None:
        return [name]
    side, share = standing(column, reason.value)
    if not side:
        return [name, f" ({reason.shown})"]
    beyond = f", {'above' if side == 'high' else 'below'} {percent(min(share, 0.99), 0)} of rows"
    return [f"a {side} ", name, f" ({reason.shown}{beyond if rank else ''})"]


def standing(column: Feature, value: Value) -> tuple[str, float]:
    """Whether a number is "high", "low" or neither for its column, and the share of rows that it lies beyond."""
    if column.kind != "number" or column.distinct <= 2 or not isinstance(value, int | float):
        return "", 0
    percentiles = np.array(column.percentiles[:-1])
    above, below = (percentiles < value).mean(), (percentiles > value).mean()
    return "" if max(above, below) < 0.65 else "high" if above > below else "low", max(above, below)


def two_sentences(words: Words, ranked: list[Reason]) -> list[Any]:
    """What moved the prediction the way it went, and what pulled the other way."""
    if not ranked[0].shift:
        return ["No feature moves this prediction away from the rows that it is compared with."]
    total = sum(reason.shift for reason in ranked) or ranked[0].shift
    notable = [reason for reason in ranked if abs(reason.shift) >= MINOR * abs(ranked[0].shift)]
    along = [reason for reason in ranked if reason.shift * total > 0]
    along = [reason for reason in along[:2] if reason in notable] or along[:1]
    against = [reason for reason in notable if reason.shift * total < 0][:1]
    phrases = joined([phrase(words, reason, rank=k == 0) for k, reason in enumerate(along)])
    pieces = [f"The {words.quantity} is {'raised' if total > 0 else 'lowered'} most by ", *phrases, "."]
    for reason in against:
        little = " a little" if abs(reason.shift) < abs(along[0].shift) / 3 else ""
        pieces += [f" It is {'lowered' if total > 0 else 'raised'}{little} by ", *phrase(words, reason), "."]
    return pieces
