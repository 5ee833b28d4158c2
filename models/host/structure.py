"""The way that each input takes through the steps, and the estimator's own settings."""

from __future__ import annotations

import inspect
from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .estimators import wrapped
from .inputs import Input, is_a
from .predictor import Predictor
from .rows import Rows
from .steps import Codes, OnColumns
from .tracing import SCALERS, Column, chosen, trace

UNTOLD = {"n_jobs", "verbose", "verbosity", "copy", "dtype", "sparse", "sparse_output", "random_state", "categories"}
MOST_SETTINGS = 12


class Strand(NamedTuple):
    """One column on its way. Once a step has mixed columns, a strand stands for all that its input reaches."""

    source: int
    path: tuple[int, ...] = ()  # positions in `Walk.steps`
    mixed: bool = False


class Walk:
    def __init__(self, names: list[str]) -> None:
        self.names = names
        self.steps: list[dict[str, Any]] = []

    def through(self, step: Any, strands: list[Strand]) -> list[Strand]:
        if step is None or isinstance(step, str) or not strands:
            return [] if step == "drop" else strands
        if is_a(step, "FunctionTransformer") and step.func is None:
            return strands
        if is_a(step, "Pipeline"):
            for _, inner in step.steps:
                strands = self.through(inner, strands)
            return strands
        if is_a(step, "FeatureUnion"):
            return [each for _, inner in step.transformer_list for each in self.through(inner, strands)]
        apart = not any(strand.mixed for strand in strands)
        if apart and is_a(step, "ColumnTransformer"):
            return [
                each
                for _, inner, selection in step.transformers_
                for each in self.through(inner, [strands[j] for j in chosen(step, selection, len(strands))])
            ]
        if apart and isinstance(step, OnColumns):
            named = dict(zip(step.feature_names_in_, strands))
            made = self.through(step.transformer, [named[name] for name in step.reads])
            if any(strand.mixed for strand in made):
                return made + [strand for name, strand in named.items() if name not in step.reads]
            named.update(zip(step.makes, made))
            return [named[name] for name in step.order]
        return self._single(step.transformer if isinstance(step, OnColumns) else step, strands, apart)

    def _single(self, step: Any, strands: list[Strand], apart: bool) -> list[Strand]:
        name = "LabelEncoder" if isinstance(step, Codes) else type(step).__name__
        self.steps.append({"name": name, "role": _role(step, name), "settings": settings_of(step)})
        strands = [strand._replace(path=(*strand.path, len(self.steps) - 1)) for strand in strands]
        columns = [Column(k, Input(self.names[strand.source])) for k, strand in enumerate(strands)]
        with suppress(AttributeError, IndexError, KeyError, TypeError):  # a release that stores things otherwise
            made = columns if isinstance(step, Codes) else trace(step, columns) if apart else None
            if made is not None:
                return [strands[column.source] for column in made]
        return list(dict.fromkeys(strand._replace(mixed=True) for strand in strands))


def _role(step: Any, name: str) -> str:
    if "Imputer" in name or name == "MissingIndicator":
        return "impute"
    if any(word in name for word in ("Encoder", "Vectorizer", "Discretizer", "Tfidf")):
        return "encode"
    if name in SCALERS or name == "Normalizer":
        return "scale"
    return "select" if is_a(step, "SelectorMixin") else "transform"


def settings_of(step: Any) -> dict[str, str]:
    """Those that differ from the class's defaults, and have a short spelling."""
    told = {}
    with suppress(Exception):  # any object may stand here
        defaults = inspect.signature(type(step).__init__).parameters
        for name, value in step.get_params(deep=False).items():
            value = getattr(value, "__name__", value)
            usual = name in defaults and repr(defaults[name].default) == repr(value) and name != "strategy"
            if isinstance(value, (str, int, float, tuple)) and value == value and not usual and name not in UNTOLD:
                told[name] = (f"{value:.4g}" if isinstance(value, float) else str(value))[:40]
    return dict(list(told.items())[:MOST_SETTINGS])


def pipeline(predictor: Predictor, rows: Rows) -> dict[str, Any]:
    """A lane holds the features that take one path, and how many columns they become, if that can be told."""
    walk, model = Walk(list(rows.frame.columns)), predictor.estimator.model
    strands = [Strand(j) for j in range(len(rows.features))]
    for step in predictor.steps:
        strands = walk.through(step, strands)
    lanes: dict[tuple[int, ...], list[Strand]] = {}
    for strand in strands:
        lanes.setdefault(strand.path, []).append(strand)
    return {
        "lanes": [
            {
                "features": sorted({int(rows.features[strand.source]) for strand in members}),
                "steps": [walk.steps[k] for k in path],
                "columns": None if any(strand.mixed for strand in members) else len(members),
            }
            for path, members in lanes.items()
        ],
        "estimator": {"name": predictor.estimator.name, "role": "predict", "settings": settings_of(model)},
        "inner": [kind for kind in dict.fromkeys(map(_kind, wrapped(model))) if not kind.startswith("_")][:6],
    }


def _kind(inner: Any) -> str:
    """Gradient boosting keeps its trees in an array."""
    return type(inner.flat[0] if isinstance(inner, np.ndarray) else inner).__name__
