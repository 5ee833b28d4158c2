"""Models as people save them: in a tuple, a dict or several files, with scalers, encoders and lists of names."""

from __future__ import annotations

import re
from pathlib import PurePosixPath
from typing import Any

import numpy as np
import pandas as pd

from .chaining import Names, chains, named, names_in, names_out, spelling, usual_place, with_names
from .errors import Refused
from .estimators import Estimator, wrapped
from .inputs import is_a, library_of, plain
from .opaque import Function
from .predictor import Predictor, flatten
from .steps import Codes, OnColumns

DEEPEST = 4
MOST_ITEMS = 3000
MOST_TRANSFORMERS = 6
MAIN_MODEL = {"model", "best", "final", "pipeline", "classifier", "clf", "regressor", "estimator"}
TARGET = {"y", "target", "label", "labels", "output", "class", "classes"}
ENCODER = {"le", "lb", "label", "labels", "labelencoder", "encoder", "encoders", "enc", "encoding"}


class Bundle:
    def __init__(self, files: dict[str, Any]) -> None:
        self.models: dict[str, Any] = {}
        self.transformers: dict[str, Any] = {}
        self.encoders: dict[str, Any] = {}  # LabelEncoders, each for a column or for the target
        self.values: dict[str, Any] = {}  # lists of names, and thresholds
        self.keys: dict[str, str] = {}  # each part's own key or file name, which hints at its role
        self.files = files
        for name, saved in files.items():
            self._gather(name, PurePosixPath(name).name.partition(".")[0], saved, 0)
        self._drop_what_is_inside_a_model()
        self.parts = [*self.encoders, *self.transformers, *self.models, *self.values]

    def _gather(self, name: str, key: str, saved: Any, depth: int) -> None:
        self.keys[name] = key
        if isinstance(saved, type):
            return
        if is_a(saved, "LabelEncoder"):
            self.encoders[name] = saved
        elif isinstance(saved, Estimator) or any(
            hasattr(saved, f) for f in ("predict", "predict_proba", "decision_function")
        ):
            self.models[name] = saved
        elif isinstance(saved, (pd.DataFrame, pd.Series, pd.Index, np.ndarray)) or _are_words(saved):
            words = saved.columns if isinstance(saved, pd.DataFrame) else saved
            if _are_words(words) and len(set(words)) == len(words):
                self.values[name] = [str(word) for word in words]
        elif hasattr(saved, "transform"):
            self.transformers[name] = saved
        elif callable(saved) and (depth == 0 or "predict" in key):
            self.models[name] = Function(saved)
        elif isinstance(saved, (float, np.floating)) and re.search("thresh|cutoff", key.lower()) and 0 < saved < 1:
            self.values[name] = float(saved)
        elif classes := _class_map(saved) if self._words(name) & TARGET else None:
            self.values[name] = classes
        elif depth < DEEPEST:
            for inner, item in _items(saved)[:MOST_ITEMS]:
                label = f"{type(item).__name__} {inner + 1}" if isinstance(inner, int) else str(inner)
                short = depth == 0 and len(self.files) == 1
                self._gather(
                    label if short else f"{name}: {label}", inner if isinstance(inner, str) else "", item, depth + 1
                )

    def _drop_what_is_inside_a_model(self) -> None:
        """People save a Pipeline or a search together with its own steps, or one model under two keys."""
        for name, model in list(self.models.items()):
            if name in self.models:
                inside = [model, getattr(model, "best_estimator_", None), *flatten(model), *wrapped(model)]
                inside += [step for _, step in model.steps] if is_a(model, "Pipeline") else []
                for role in (self.models, self.transformers):
                    for other in [other for other, part in role.items() if any(part is each for each in inside)]:
                        if other != name:
                            del role[other]

    def _words(self, name: str) -> set[str]:
        return set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", self.keys[name]).lower()))

    def predictor(self, chosen: list[str] | None) -> Predictor:
        """`chosen` are the parts that the user wants, in order. Otherwise every transformer must find its place."""
        if chosen is not None:
            self._keep(chosen)
        name = self._model()
        bare = Predictor(self.models[name])
        if self.parts == [name]:
            return bare
        self.used = [name]
        wanted = None if bare.inputs is None else [each.name for each in bare.inputs]
        model = self._with_target_scaler(bare)
        lists = self._column_lists()
        steps, columns = self._chain(name, bare, wanted, lists, in_order=chosen is not None)
        columns = with_names(columns, lists)
        steps = {**self._column_encoders(columns), **steps}
        self.used = [
            *steps,
            *self.used,
            *(each for each in self.values if self._lists(each, (columns, with_names(wanted, lists)))),
        ]

        predictor = Predictor(model, list(steps.values()), self._labels(bare.estimator.classes(), columns), columns)
        thresholds = [each for each, value in self.values.items() if isinstance(value, float)]
        if len(thresholds) == 1 and len(bare.estimator.classes()) == 2 and bare.estimator.method == "predict_proba":
            predictor.threshold = self.values[thresholds[0]]
            predictor.notes.append(f"The model decides above the saved threshold of {predictor.threshold:.4g}.")
            self.used += thresholds
        predictor.parts, predictor.chain = self.parts, list(dict.fromkeys(self.used))
        if unused := [each for each in (*self.models, *self.encoders) if each not in self.used]:
            predictor.notes.append(f"Not used: {', '.join(unused)}.")
        return predictor

    def _keep(self, chosen: list[str]) -> None:
        if strangers := [name for name in chosen if name not in self.parts]:
            raise Refused(f"The files hold no {strangers[0]}. They hold: {', '.join(self.parts)}.", parts=self.parts)
        if self.models and not set(chosen) & set(self.models):
            raise Refused(f"The chain has no model. Add one of: {', '.join(self.models)}.", parts=self.parts)
        for role in ("models", "transformers", "encoders", "values"):
            setattr(self, role, {name: getattr(self, role)[name] for name in chosen if name in getattr(self, role)})

    def _model(self) -> str:
        if not self.models:
            things = {**self.transformers, **self.encoders} or self.files
            held = ", ".join(sorted({type(saved).__name__ for saved in things.values()}))
            raise Refused(
                f"{', '.join(self.files)} holds no model that can predict, only: {held}. Upload the fitted model too."
            )
        # One of several is the model only when its key within one file says so.
        main = [name for name in self.models if len(self.files) == 1 and set() < self._words(name) <= MAIN_MODEL]
        best = [name for name in main if self._words(name) & {"best", "final"}]
        for candidates in (list(self.models), main, best):
            if len(candidates) == 1:
                return candidates[0]
        raise Refused(
            f"There are {len(self.models)} models here: {', '.join(self.models)}. Choose one, or add a .py file whose "
            "predict(frame) combines them.",
            parts=self.parts,
        )

    def _with_target_scaler(self, bare: Predictor) -> Any:
        for name, scaler in self.transformers.items():
            for_target = self._words(name) & TARGET and hasattr(scaler, "inverse_transform")
            if (
                for_target
                and len(names_in(scaler) or ()) == 1
                and library_of(scaler) == "sklearn"
                and bare.estimator.method == "predict"
            ):
                from sklearn.compose import TransformedTargetRegressor

                model = TransformedTargetRegressor(bare.saved, transformer=self.transformers.pop(name))
                vars(model).update(regressor_=bare.saved, transformer_=scaler, _training_dim=1)
                self.used.append(name)
                return model
        return bare.saved

    def _column_lists(self) -> list[list[str]]:
        other = TARGET | {"importance", "importances", "top", "sorted", "ranking", "categories", "levels", "metrics"}
        lists = {name: value for name, value in self.values.items() if isinstance(value, list)}
        return [
            names
            for name, names in lists.items()
            if re.search("feat|col|input|predictor|variable", self.keys[name].lower())
            or self._words(name) <= {"x", "train", "test", "names"}
            if not self._words(name) & other
        ]

    def _lists(self, name: str, places: tuple[Names, Names]) -> bool:
        return self.values[name] in places

    def _chain(
        self, name: str, bare: Predictor, wanted: Names, lists: list[list[str]], in_order: bool
    ) -> tuple[dict[str, Any], Names]:
        transformers = self.transformers
        if not in_order:
            transformers = dict(sorted(transformers.items(), key=lambda item: usual_place(item[1])))
        found = (
            next(chains(transformers, wanted, lists, in_order), None)
            if len(transformers) <= MOST_TRANSFORMERS
            else None
        )
        if found and not in_order:
            # Two scalers for the same columns are alternatives rather than a chain.
            jobs = [(usual_place(each), str(names_in(each))) for each in transformers.values()]
            found = found if len(set(jobs)) == len(jobs) else None
            # A Pipeline that has its own step of this kind was saved beside a copy of it.
            if {type(step) for step in bare.steps} & {type(each) for each in transformers.values()}:
                found = None
        if found:
            return found
        offers = "; ".join(
            f"{each} takes {_told(names_in(transformer))} and gives {_told(names_out(transformer), listed=False)}"
            for each, transformer in transformers.items()
        )
        raise Refused(
            f"The saved objects do not plainly form a chain. The model ({name}) takes {_told(wanted)}, while {offers}. "
            "Add a .py file whose predict(frame) prepares the table as in training, or save one Pipeline. If the "
            "table already holds what the model takes, choose the model alone.",
            parts=self.parts,
        )

    def _column_encoders(self, columns: Names) -> dict[str, OnColumns]:
        steps = {}
        by_spelling = {spelling(column): str(column) for column in columns or ()} if named(columns) else {}
        for name, encoder in self.encoders.items():
            words = re.findall(r"[^\W_]+", self.keys[name].lower())
            spellings = ("".join(words), "".join(word for word in words if word not in ENCODER))
            if column := next((by_spelling[each] for each in spellings if each in by_spelling), None):
                steps[name] = OnColumns(Codes(encoder.classes_), [column], [column], list(map(str, columns or ())))
        return steps

    def _labels(self, classes: list[Any], columns: Names) -> list[Any] | None:
        """The names behind classes 0, 1, 2…, from a list or an encoder that is plainly the target's."""
        if not classes or classes != list(range(len(classes))):
            return None
        lists = {
            name: value for name, value in self.values.items() if isinstance(value, list) and self._words(name) & TARGET
        }
        spare = {name: list(encoder.classes_) for name, encoder in self.encoders.items() if name not in self.used}
        plainly = {name: labels for name, labels in spare.items() if self._words(name) <= TARGET | ENCODER}
        for candidates in (lists, plainly, spare if named(columns) or len(classes) > 2 else {}):
            fitting = {name: labels for name, labels in candidates.items() if len(labels) == len(classes)}
            if len({str(labels) for labels in fitting.values()}) == 1:
                self.used += fitting
                return [plain(label) for label in next(iter(fitting.values()))]
        return None


def _items(saved: Any) -> list[tuple[Any, Any]]:
    if isinstance(saved, (list, tuple)):
        return list(zip(getattr(saved, "_fields", range(len(saved))), saved))
    return [
        (str(key), item) for key, item in (saved if isinstance(saved, dict) else getattr(saved, "__dict__", {})).items()
    ]


def _are_words(saved: Any) -> bool:
    listed = isinstance(saved, (list, tuple)) or getattr(saved, "ndim", None) == 1
    return listed and len(saved) > 0 and all(isinstance(item, str) for item in saved)


def _class_map(saved: Any) -> list[str] | None:
    """From {0: "no", 1: "yes"}, or the other way round."""
    if not isinstance(saved, dict) or not all(np.isscalar(value) for value in saved.values()):
        return None
    for pairs in (saved.items(), [pair[::-1] for pair in saved.items()]):
        labels = {str(code): label for code, label in pairs if isinstance(label, str)}
        if set(labels) == set(map(str, range(len(saved)))):
            return [labels[str(code)] for code in range(len(saved))]
    return None


def _told(columns: Names, listed: bool = True) -> str:
    if columns is None:
        return "an unknown number of columns"
    count = f"{len(columns)} column{'s' * (len(columns) != 1)}"
    if not listed:
        return count
    if not named(columns):
        return f"{count} without names"
    return f"{count} ({', '.join(map(str, columns[:12]))}{', …' * (len(columns) > 12)})"
