"""What a model knows about each column that it takes."""

from __future__ import annotations

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd


@dataclass
class Input:
    name: str | None = None
    kind: str = "unknown"
    levels: list[Any] | None = None
    fill: Any = None
    used: bool = True
    as_category: bool = False  # the model wants a pandas category, with `levels` in their order
    missing: Any = np.nan  # how it spells a missing word

    def learn_levels(self, levels: Any) -> None:
        levels = [plain(level) for level in levels]
        self.kind, self.levels = "category", [level for level in levels if not pd.isna(level)]
        if None in levels:
            self.missing = None

    def describe(self) -> dict[str, Any]:
        return {"name": self.name, "kind": self.kind, "levels": self.levels, "fill": self.fill, "used": self.used}


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def is_a(thing: Any, *class_names: str) -> bool:
    """`isinstance` by name, for libraries that may not be installed."""
    return any(base.__name__ in class_names for base in type(thing).__mro__)


def library_of(thing: Any) -> str:
    return type(thing).__module__.partition(".")[0]


def reads_text(steps: list[Any]) -> bool:
    """Whether these steps take one column of texts to a vectorizer. Only a trial tells a cleaner from a selector."""
    last = next((k for k, step in enumerate(steps) if _vectorizes(step)), None)
    if last is not None:
        with suppress(Exception):  # the model's own code can raise anything
            X = pd.Series(["Two words", "and three more", "end"], dtype=object)
            for step in steps[: last + 1]:
                X = step.transform(X)
            return X.shape[0] == 3
    return False


def _vectorizes(step: Any) -> bool:
    inner = step.transformer_list if is_a(step, "FeatureUnion") else step.steps if is_a(step, "Pipeline") else ()
    return is_a(step, "CountVectorizer", "HashingVectorizer") or any(_vectorizes(each) for _, each in inner)


def declared_inputs(step: Any) -> list[Input] | None:
    """The inputs of a fitted scikit-learn object, if it recorded their names or number."""
    if is_a(step, "DictVectorizer"):
        return [Input(name) for name in dict.fromkeys(name.split(step.separator)[0] for name in step.feature_names_)]
    if is_a(step, "CountVectorizer", "HashingVectorizer"):
        return [Input(kind="text", missing="")]
    for attribute in ("feature_names_in_", "_feature_names_in", "_df_columns"):
        if getattr(step, attribute, None) is not None:
            return [Input(str(name)) for name in getattr(step, attribute)]
    for attribute in ("n_features_in_", "n_features_", "_n_features"):
        if getattr(step, attribute, None):
            return [Input() for _ in range(getattr(step, attribute))]
    if is_a(step, "FeatureUnion"):
        return next(filter(None, (declared_inputs(inner) for _, inner in step.transformer_list)), None)
    if is_a(step, "Pipeline"):
        return declared_inputs(step.steps[0][1])
    count = _count_before_0_23(step) if library_of(step) == "sklearn" else 0
    return [Input() for _ in range(count)] or None


def _count_before_0_23(step: Any) -> int:
    if hasattr(step, "n_input_features_"):
        return int(step.n_input_features_)
    for attribute in ("categories_", "scale_", "statistics_", "scores_", "support_", "lambdas_"):
        if getattr(step, attribute, None) is not None and not hasattr(step, "support_vectors_"):
            return len(getattr(step, attribute))
    for attribute in ("support_vectors_", "coef_", "components_", "_fit_X", "theta_", "cluster_centers_"):
        if getattr(step, attribute, None) is not None:
            return int(getattr(step, attribute).shape[-1])
    return len(step.coefs_[0]) if hasattr(step, "coefs_") else 0
