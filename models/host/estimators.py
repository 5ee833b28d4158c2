"""One way to call the last step of a model, whichever library made it."""

from __future__ import annotations

import json
import os
import re
import struct
from typing import Any, Callable

import numpy as np
import pandas as pd

from .errors import Refused
from .inputs import Input, declared_inputs, is_a, library_of, plain

THREADS = int(os.environ.get("OMP_NUM_THREADS", "1"))  # for libraries that do not read this themselves


class Estimator:
    """Anything that predicts as scikit-learn does. Subclasses cover what other libraries do differently."""

    def __init__(self, model: Any) -> None:
        self.model = model
        self.name = type(model).__name__
        self.notes: list[str] = []
        self.tensor: list[int | None] | None = None  # the input's shape, when that is no table
        self.wants_dense = False

    @property
    def method(self) -> str:
        for name in ("predict_proba", "decision_function", "predict"):
            if hasattr(self.model, name):
                return name
        raise Refused(f"The file holds a {self.name}, which cannot predict. Upload the fitted model itself.")

    def inputs(self) -> list[Input] | None:
        inputs = declared_inputs(self.model)
        if inputs is None and library_of(self.model) == "sklearn":  # old wrappers leave it to what they wrap
            inputs = next(filter(None, map(declared_inputs, wrapped(self.model))), None)
        encoder = getattr(self.model, "_preprocessor", None)  # a tree ensemble's own, for its categories
        if inputs and encoder is not None:
            categorical = np.flatnonzero(self.model.is_categorical_)
            ordinal = next(step for _, step, _ in encoder.transformers_ if hasattr(step, "categories_"))
            for j, levels in zip(categorical, ordinal.categories_):
                inputs[j].learn_levels(levels)
        return inputs

    def takes_only_numbers(self) -> bool:
        """False for wrappers and unknown classes, which may hold an encoder."""
        wraps = any(is_a(inner, "Pipeline") for inner in wrapped(self.model))
        return library_of(self.model) == "sklearn" and not wraps and not self.name.startswith("Dummy")

    def classes(self) -> list[Any]:
        classes = getattr(self.model, "classes_", None)
        if classes is None or not len(classes) or np.ndim(classes[0]):  # several targets have a list each
            return []
        return [plain(label) for label in classes]

    def threshold(self) -> float | None:
        """Where a binary model changes its decision, if it has a setting for that."""
        threshold = getattr(self.model, "best_threshold_", getattr(self.model, "threshold", None))
        return float(threshold) if isinstance(threshold, (int, float)) else None

    def decides_by_rule(self) -> bool:
        """Whether the decision is known to follow from the outputs. An SVC's probabilities can disagree with it."""
        known = library_of(self.model) in ("sklearn", "xgboost", "lightgbm", "catboost")
        return known and not getattr(self.model, "probability", False)

    def answering(self, ask: Callable[[Any], Any], X: Any) -> Any:
        """A model saved beside its vectorizer may have been trained on `toarray()`, and take nothing else."""
        if hasattr(X, "toarray") and not self.wants_dense:
            try:
                return ask(X)
            except (TypeError, ValueError) as error:
                if "dense" not in str(error):
                    raise
                self.wants_dense = True
        return ask(X.toarray() if hasattr(X, "toarray") else X)

    def response(self, X: Any) -> Any:
        return getattr(self.model, self.method)(X)

    def link(self, X: Any) -> Any:
        """The margin, or None."""
        for name in ("decision_function", "_linear_predictor", "_raw_predict"):
            if hasattr(self.model, name) and (name == "decision_function" or not self.classes()):
                return getattr(self.model, name)(X)
        return None

    def labels(self, X: Any) -> Any:
        return self.model.predict(X)


class Booster(Estimator):
    """A library's own model object, which has no classes and may give just the second one's probability."""

    def __init__(self, model: Any) -> None:
        super().__init__(model)
        if self.name == "Booster":
            self.name = f"{type(self).__name__} Booster"
        # It may have been trained on a larger machine. None and -1 would take every processor too.
        if hasattr(model, "n_jobs") and not 0 < (model.n_jobs or 0) <= THREADS:
            model.n_jobs = THREADS

    def takes_only_numbers(self) -> bool:
        return True

    def class_count(self) -> int:
        raise NotImplementedError

    def raw_response(self, X: Any) -> Any:
        raise NotImplementedError

    @property
    def native(self) -> bool:
        return is_a(self.model, "Booster") or self.name == "CatBoost"

    @property
    def method(self) -> str:
        return "predict_proba" if self.native and self.class_count() else super().method

    def classes(self) -> list[Any]:
        return super().classes() or (list(range(self.class_count())) if self.native else [])

    def response(self, X: Any) -> Any:
        if not self.native:
            return super().response(X)
        values = np.asarray(self.raw_response(X), float)
        return np.c_[1 - values, values] if values.ndim == 1 and self.class_count() == 2 else values

    def labels(self, X: Any) -> Any:
        return np.array(self.classes())[self.response(X).argmax(axis=1)] if self.native else super().labels(X)


class XGBoost(Booster):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.booster = model if self.native else model.get_booster()
        self.booster.set_param("nthread", getattr(model, "n_jobs", THREADS))
        modern = hasattr(self.booster, "save_config")
        self.learner = json.loads(self.booster.save_config())["learner"] if modern else self._learner_before_1_0()
        self.rounds = (0, 0)  # all of them
        self.saved_classes: list[Any] = []

    def _learner_before_1_0(self) -> dict[str, Any]:
        raw = bytes(self.booster.save_raw())
        features, classes = struct.unpack_from("<Ii", raw, 4)
        objective, booster = re.findall(rb"[a-z][a-z:_-]+", raw[144:200])[:2]
        return {
            "learner_model_param": {"num_feature": features, "num_class": classes},
            "objective": {"name": objective.decode()},
            "gradient_booster": {"name": booster.decode()},
        }

    def stop_at_best_iteration(self) -> None:
        """As the scikit-learn class does that wrote this file, or the author who stopped early."""
        best, rounds = self.booster.attr("best_iteration"), self.booster.num_boosted_rounds()
        if best is not None and int(best) + 1 < rounds and self.learner["gradient_booster"]["name"] != "gblinear":
            self.rounds = (0, int(best) + 1)
            self.notes.append(f"Training stopped early, so the best {int(best) + 1} of its {rounds} rounds are used.")
        self.saved_classes = json.loads(self.booster.attr("scikit_learn") or "{}").get("classes_", [])

    def classes(self) -> list[Any]:
        return self.saved_classes or super().classes()

    def answering(self, ask: Callable[[Any], Any], X: Any) -> Any:
        """XGBoost insists on the names that it was trained with, or on none."""
        names = self.booster.feature_names
        numbered = not names or list(names) == [f"f{j}" for j in range(len(names))]
        if isinstance(X, pd.DataFrame) and names and len(names) == X.shape[1]:
            X = X[list(names)] if set(names) == set(X.columns) else X.set_axis(names, axis=1)
        elif isinstance(X, np.ndarray) and not numbered and len(names) == X.shape[1]:
            X = pd.DataFrame(X.astype(float), columns=names)
        return ask(X.to_numpy(np.float32) if self._quicker_as_array(X) else X)

    def _quicker_as_array(self, X: Any) -> bool:
        """XGBoost spends 0.1 ms on each column of a frame. From release 2, its wrappers of trees also take arrays."""
        import xgboost

        takes = not self.native and self.learner["gradient_booster"]["name"] == "gbtree"
        wide = isinstance(X, pd.DataFrame) and X.shape[1] > 100 and all(dtype.kind in "biuf" for dtype in X.dtypes)
        return takes and wide and int(xgboost.__version__.partition(".")[0]) >= 2

    def class_count(self) -> int:
        objective = self.learner["objective"]["name"]
        classes = int(self.learner["learner_model_param"]["num_class"])
        return 2 if objective == "binary:logistic" else classes if objective.startswith("multi:") else 0

    def inputs(self) -> list[Input] | None:
        count = int(self.learner["learner_model_param"]["num_feature"])
        names = list(self.booster.feature_names or ())
        unnamed = names in ([], [f"f{j}" for j in range(len(names))])  # old releases make these up
        inputs = [Input(name) for name in ([None] * (len(names) or count) if unnamed else names)]
        categorical = [j for j, kind in enumerate(self.booster.feature_types or ()) if kind == "c"]
        stored = self._stored_levels() if categorical else []
        for j in categorical:
            inputs[j].kind, inputs[j].as_category = "category", True
            if stored:
                inputs[j].learn_levels(stored[j])
        if categorical and not stored:
            note = "The model does not store its category levels, so the table's levels are coded in order."
            self.notes += [note] * (note not in self.notes)
        return inputs

    def _stored_levels(self) -> list[list[Any]]:
        trees = json.loads(self.booster.save_raw("json"))["learner"]["gradient_booster"]
        levels = []
        for column in trees.get("gbtree", trees)["model"].get("cats", {}).get("enc", []):
            if "offsets" in column:
                text, at = bytes(byte % 256 for byte in column["values"]), column["offsets"]
                levels.append([text[start:end].decode(errors="replace") for start, end in zip(at, at[1:])])
            else:
                levels.append(column["values"])
        return levels

    def raw_response(self, X: Any, margin: bool = False) -> Any:
        import xgboost

        options = {"iteration_range": self.rounds} if self.rounds[1] else {}
        categorical = {"enable_categorical": True} if "c" in (self.booster.feature_types or ()) else {}
        only_names_class = self.learner["objective"]["name"] == "multi:softmax"
        values = self.booster.predict(
            xgboost.DMatrix(X, **categorical), output_margin=margin or only_names_class, **options
        )
        if only_names_class and not margin:
            odds = np.exp(values - values.max(axis=1, keepdims=True))
            return odds / odds.sum(axis=1, keepdims=True)
        return values

    def link(self, X: Any) -> Any:
        return self.raw_response(X, margin=True) if self.native else self.model.predict(X, output_margin=True)


class LightGBM(Booster):
    def __init__(self, model: Any) -> None:
        super().__init__(model)
        self.booster = model if self.native else model.booster_
        self.text = self.booster.model_to_string(num_iteration=1)
        self.objective = self._header("^objective=(\\w+)")

    def _header(self, pattern: str) -> str:
        found = re.search(pattern, self.text, re.MULTILINE)
        return found.group(1) if found else ""

    def class_count(self) -> int:
        several = self.objective.startswith("multiclass")
        return self.booster.num_model_per_iteration() if several else 2 if self.objective == "binary" else 0

    def inputs(self) -> list[Input] | None:
        names = self.booster.feature_name()
        unnamed = names == [f"Column_{j}" for j in range(len(names))]
        inputs = [Input(None if unnamed else name) for name in names]
        declared = self._header(r"^\[categorical_feature: ([\d,]+)\]")
        ranges = self._header("^feature_infos=(.*)").split()
        seen = [j for j, text in enumerate(ranges) if text != "none" and not text.startswith("[")]
        categorical = sorted({*seen, *map(int, filter(None, declared.split(",")))})
        stored = self.booster.pandas_categorical or []
        if stored and len(stored) != len(categorical):
            # Ordered categories are trained as numbers, and the file does not say which columns they were.
            fits = [j for j, text in enumerate(ranges) if text in {f"[0:{len(levels) - 1}]" for levels in stored}]
            categorical = sorted({*categorical, *fits})
            if len(stored) != len(categorical):
                raise Refused(
                    f"The model was trained on {len(stored)} pandas categories but does not say which columns they "
                    "were. Add a .py file whose predict(frame) restores them."
                )
        for position, j in enumerate(categorical):
            if stored:
                inputs[j].learn_levels(stored[position])
                inputs[j].as_category = True
            elif j in seen:
                inputs[j].learn_levels(sorted({int(code) for code in ranges[j].split(":")} - {-1}))
        return inputs

    def raw_response(self, X: Any) -> Any:
        return self.booster.predict(X)

    def link(self, X: Any) -> Any:
        return self.model.predict(X, raw_score=True)


class CatBoost(Booster):
    def class_count(self) -> int:
        return len(Estimator.classes(self))

    def inputs(self) -> list[Input] | None:
        names = self.model.feature_names_
        unnamed = names == [str(j) for j in range(len(names))]
        inputs = [Input(None if unnamed else name) for name in names]
        for j in self.model.get_cat_feature_indices():
            inputs[j].kind, inputs[j].missing = "category", "nan"  # CatBoost takes a missing level only as a word
        for j in self.model.get_text_feature_indices():
            inputs[j].kind, inputs[j].missing = "text", ""
        return inputs

    def raw_response(self, X: Any) -> Any:
        return self.model.predict(X, "Probability" if self.class_count() else "RawFormulaVal", thread_count=THREADS)

    def response(self, X: Any) -> Any:
        return super().response(X) if self.native else getattr(self.model, self.method)(X, thread_count=THREADS)

    def link(self, X: Any) -> Any:
        return self.model.predict(X, "RawFormulaVal", thread_count=THREADS)


def wrapped(model: Any) -> list[Any]:
    """The fitted estimators inside a scikit-learn wrapper, at any depth."""
    inner: list[Any] = []
    for name in ("best_estimator_", "estimator_", "regressor_", "estimators_", "calibrated_classifiers_"):
        found = getattr(model, name, None)
        inner += found[:20] if isinstance(found, list) else [] if found is None else [found]
    if is_a(model, "_CalibratedClassifier", "FrozenEstimator"):
        inner.append(getattr(model, "estimator", None) or model.base_estimator)
    return [each for one in inner for each in (one, *wrapped(one))]


def estimator_for(model: Any) -> Estimator:
    if isinstance(model, Estimator):
        return model
    if is_a(model, "XGBModel") or (is_a(model, "Booster") and library_of(model) == "xgboost"):
        return XGBoost(model)
    if is_a(model, "LGBMModel", "Booster"):
        return LightGBM(model)
    return CatBoost(model) if is_a(model, "CatBoost") else Estimator(model)
