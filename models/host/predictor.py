"""A saved model, seen as steps and an estimator."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd

from .errors import Refused
from .estimators import estimator_for, wrapped
from .inputs import Input, declared_inputs, is_a, library_of, reads_text
from .steps import OnColumns
from .tracing import Column, chosen, trace


class Predictor:
    def __init__(
        self,
        saved: Any,
        before: list[Any] | None = None,
        labels: list[Any] | None = None,
        names: list[Any] | None = None,
    ) -> None:
        """Saved beside the model were: `before`, its transformers; `labels`, its classes; `names`, its columns."""
        self.saved = _pipeline([*before, saved]) if before else saved
        *steps, last = [step for part in (*(before or ()), saved) for step in flatten(part)]
        self.steps = steps
        self.estimator = estimator_for(last)
        self.estimator.method  # noqa: B018  (refuses what cannot predict)
        self.labels = labels
        self.threshold: float | None = None  # saved beside the model, for the second class's probability
        self.parts: list[str] = []  # a bundle's objects
        self.chain: list[str] = []  # those of them that are used
        self.notes: list[str] = []
        self.memory: dict[str, Any] = {}  # what other modules have worked out about this model

        first = steps[0] if steps else None
        self.inputs = self.estimator.inputs() if first is None else declared_inputs(first)
        unnamed = not any(each.name for each in self.inputs or ())
        self.reads_text = is_a(first, "CountVectorizer", "HashingVectorizer") or (unnamed and reads_text(steps))
        if self.reads_text:
            self.inputs = [Input(kind="text", missing="")]
        self.named = self.inputs is None or all(each.name for each in self.inputs)
        if names and self.inputs is None:
            self.inputs, self.named = [Input() for _ in names], all(names)
        if names and self.inputs and len(names) == len(self.inputs):
            for each, name in zip(self.inputs, names):
                each.name = each.name or name
        self.columnwise = 0  # how many leading steps keep the inputs apart
        self.encoded: list[Column] = []  # the columns that leave those steps
        if self.inputs is not None:
            self._learn(self.inputs)

    def _learn(self, inputs: list[Input]) -> None:
        self.encoded = [Column(j, each) for j, each in enumerate(inputs)]
        if self.steps and is_a(self.steps[0], "ColumnTransformer"):
            first = self.steps[0]
            kept = [selection for _, step, selection in first.transformers_ if step != "drop"]
            read = {j for selection in kept for j in chosen(first, selection, len(inputs))}
            for j, each in enumerate(inputs):
                each.used = j in read
        for step in self.steps:
            columns = None
            with suppress(AttributeError, IndexError, KeyError, TypeError):  # a release that stores things otherwise
                columns = step.trace(self.encoded) if isinstance(step, OnColumns) else trace(step, self.encoded)
            if columns is None:
                return
            self.columnwise, self.encoded = self.columnwise + 1, columns
        self._learn_from_estimator()

    def _learn_from_estimator(self) -> None:
        """Inputs that reach the estimator untouched have the types that it, or a Pipeline inside it, asks for."""
        wanted = self.estimator.inputs() if self.steps else None
        inner = [
            model
            for model in wrapped(self.estimator.model)
            if is_a(model, "Pipeline", "XGBModel", "LGBMModel", "CatBoost")
        ]
        if inner:
            with suppress(Exception):  # it may be an unfitted template
                wanted = Predictor(inner[0]).inputs
        if wanted and len(wanted) == len(self.encoded):
            for column, model in zip(self.encoded, wanted):
                if column.raw and column.raw.kind == "unknown":
                    vars(column.raw).update(vars(model), name=column.raw.name, used=True)
        for column in self.encoded:
            if column.raw and column.raw.kind == "unknown" and self.estimator.takes_only_numbers():
                column.raw.kind = "number"

    def bind(self, names: list[str]) -> list[Input]:
        """The inputs; a model that did not say which it takes gets the table's."""
        if self.inputs is None:
            self.inputs = [Input(name) for name in names]
            self.encoded = [Column(j, each) for j, each in enumerate(self.inputs)]
        if len(names) != len(self.inputs):
            raise Refused(f"The model takes {len(self.inputs)} columns, but was given {len(names)}.")
        return self.inputs

    def entering(self, frame: pd.DataFrame) -> Any:
        """The rows in the container that the first step takes."""
        first = self.steps[0] if self.steps else None
        if is_a(first, "DictVectorizer"):
            return frame.to_dict("records")
        if self.reads_text:
            return frame.iloc[:, 0]
        if self.named or any(each.as_category or each.kind == "text" for each in self.inputs or ()):
            return frame
        return frame.to_numpy(float if all(dtype.kind in "biuf" for dtype in frame.dtypes) else object)

    def transform(self, X: Any, start: int = 0, stop: int | None = None) -> Any:
        for step in self.steps[start:stop]:
            X = step.transform(X)
        return X

    def output(self, X: Any, scale: str, start: int = 0) -> np.ndarray:
        """The answer, as (rows, outputs), for rows that have passed `start` steps. A decision is a class's position."""
        X, estimator = self.transform(X, start), self.estimator
        if scale == "decision" and self.threshold is not None:
            return np.asarray(estimator.answering(estimator.response, X))[:, -1:] > self.threshold
        if scale == "decision":
            return self._positions(estimator.answering(estimator.labels, X))[:, None]
        values = estimator.answering(estimator.link if scale == "link" else estimator.response, X)
        if values is None:
            raise Refused(f"{estimator.name} has no margin.")
        if isinstance(values, list) and values and np.ndim(values[0]) == 2:  # one block of classes for each target
            values = np.hstack(values)
        values = np.asarray(values.toarray() if hasattr(values, "toarray") else values)
        if values.dtype.kind in "OUS" and estimator.classes():  # a classifier that only names its class
            return np.eye(len(estimator.classes()))[self._positions(values)]
        if values.dtype.kind in "OUS" and values.size and isinstance(values.flat[0], str):
            raise Refused("The model answers in words but does not list its classes, so there is no number to explain.")
        return values.astype(float, copy=False).reshape(len(values), -1)

    def _positions(self, labels: Any) -> np.ndarray:
        return pd.Index([str(label) for label in self.estimator.classes()]).get_indexer(np.ravel(labels).astype(str))

    def describe(self) -> dict[str, Any]:
        return {
            "estimator": self.estimator.name,
            "steps": [step.title if isinstance(step, OnColumns) else type(step).__name__ for step in self.steps],
            "parts": self.parts,
            "chain": self.chain,
            "inputs": None if self.inputs is None else [each.describe() for each in self.inputs],
            "classes": self.labels or self.estimator.classes(),
            "tensor": self.estimator.tensor,
            "notes": self.notes + self.estimator.notes,
        }


def _pipeline(steps: list[Any]) -> Any:
    """A chain as one object, which can be cloned and fitted again where its parts can."""
    from sklearn.pipeline import Pipeline

    pipeline = Pipeline([("none", "passthrough")])  # old releases check here that each step can be fitted
    pipeline.steps = [(f"step{number}", step) for number, step in enumerate(steps)]
    return pipeline


def flatten(model: Any) -> list[Any]:
    """The steps that a prediction runs. A wrapper is opened only where that leaves the output the same."""
    if library_of(model) in ("sklearn", "imblearn"):
        if is_a(model, "BaseSearchCV") and hasattr(model, "best_estimator_"):
            return flatten(model.best_estimator_)
        if is_a(model, "Pipeline"):
            steps = [step for _, step in model.steps if step is not None and not isinstance(step, str)]
            return [inner for step in steps if not hasattr(step, "fit_resample") for inner in flatten(step)]
    return [model]


def traits(predictor: Predictor) -> dict[str, Any]:
    estimator = predictor.estimator
    return {
        "method": estimator.method,
        "classes": predictor.labels or estimator.classes(),
        "threshold": predictor.threshold or estimator.threshold(),
        "decides_by_rule": predictor.threshold is not None or estimator.decides_by_rule(),
        "targets": [list(map(str, each)) for each in getattr(estimator.model, "classes_", ()) if np.ndim(each)]
        if estimator.method == "predict_proba"
        else [],
    }
