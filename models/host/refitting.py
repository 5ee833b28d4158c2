"""Fit a copy of the model, with its own settings, on other rows."""

from __future__ import annotations

import copy
from typing import Any

import numpy as np

from .errors import Refused, worded
from .estimators import Booster, wrapped
from .inputs import is_a, library_of
from .opaque import Opaque
from .predictor import Predictor
from .rows import Rows
from .steps import Codes, OnColumns

IMPUTING = ("mean", "median", "most_frequent")
SCALING = ("StandardScaler", "MinMaxScaler", "RobustScaler")
CATBOOST_STOPPING = ("od_", "early_stopping", "use_best_model", "n_estimators", "num_trees", "num_boost_round")
CATBOOST_RESET = (*CATBOOST_STOPPING, "random_state", "verbose", "silent", "logging_level")


def options(predictor: Predictor) -> dict[str, Any]:
    """Why the model cannot be refitted, if it cannot, and which other imputing or scaling it could be given."""
    obstacle = _obstacle(predictor)
    swaps = []
    for swap in () if obstacle else IMPUTING + SCALING:
        blank = Blank(swap)
        blank.of(predictor.saved)
        swaps += [swap] * blank.swapped
    return {"obstacle": obstacle, "swaps": swaps}


def refit(predictor: Predictor, rows: Rows, targets: np.ndarray, seed: int, swap: str | None = None) -> Predictor:
    """`targets` are (rows, outputs): numbers, or classes by position."""
    classes = predictor.estimator.classes()
    y = np.array(classes)[targets[:, 0].astype(int)] if classes else targets[:, 0] if targets.shape[1] == 1 else targets
    model = Blank(swap, seed).of(predictor.saved)
    try:
        model.fit(predictor.entering(rows.frame), y)
    except MemoryError:
        raise
    except Exception as error:
        raise Refused(f"A copy of the model could not be fitted on these rows. {worded(error)}") from error
    fitted = Predictor(model, labels=predictor.labels)
    fitted.inputs, fitted.named, fitted.threshold = predictor.inputs, predictor.named, predictor.threshold
    return fitted


def _obstacle(predictor: Predictor) -> str | None:
    estimator, model = predictor.estimator, predictor.estimator.model
    if isinstance(estimator, Booster) and estimator.native:
        return "it was saved as a bare booster, without the estimator that trains it"
    if isinstance(estimator, Opaque) or not (hasattr(model, "fit") and hasattr(model, "get_params")):
        return "its file says how to predict, but not how to train"
    parts = [*predictor.steps, model, getattr(model, "estimator", None), *wrapped(model)]
    if any(is_a(part, "FrozenEstimator") or getattr(part, "cv", None) == "prefit" for part in parts):
        return "a part of it was fitted beforehand and frozen, so a copy would not learn afresh"
    try:
        Blank().of(predictor.saved)
    except Exception as error:
        return f"it cannot be copied with its settings ({type(error).__name__})"
    return None


class Blank:
    """Makes unfitted copies. `swap` names an imputing strategy or a scaler to use in place of the model's own."""

    def __init__(self, swap: str | None = None, seed: int = 0) -> None:
        self.swap, self.seed, self.swapped = swap, seed, False

    def of(self, fitted: Any) -> Any:
        from sklearn.base import clone

        if fitted is None or isinstance(fitted, (str, Codes)):
            return fitted
        if is_a(fitted, "BaseSearchCV"):
            return self.of(fitted.best_estimator_)
        if isinstance(fitted, OnColumns):
            return OnColumns(self.of(fitted.transformer), fitted.reads, fitted.makes, fitted.order)
        if is_a(fitted, "Pipeline"):
            blank = copy.copy(fitted)
            blank.steps, blank.memory = [(name, self.of(step)) for name, step in fitted.steps], None
            return blank
        if is_a(fitted, "CatBoost"):
            return self._catboost(fitted)
        blank = self._settled(clone(fitted), fitted)
        if is_a(fitted, "ColumnTransformer"):
            branches = {name: (step, columns) for name, step, columns in getattr(fitted, "transformers_", ())}
            blank.transformers = [
                (name, step if isinstance(step, str) else self.of(branches[name][0]), branches[name][1])
                if name in branches
                else (name, step, columns)
                for name, step, columns in blank.transformers
            ]
            if "remainder" in branches and not isinstance(blank.remainder, str):
                blank.remainder = self.of(branches["remainder"][0])
        elif is_a(fitted, "FeatureUnion"):
            blank.transformer_list = [(name, self.of(step)) for name, step in fitted.transformer_list]
        elif is_a(fitted, "TransformedTargetRegressor"):
            blank.regressor = self.of(fitted.regressor_)
        elif getattr(fitted, "is_categorical_", None) is not None:  # it may have told them by a type that is gone
            blank.categorical_features = fitted.is_categorical_
        elif is_a(fitted, "_BaseEncoder") and hasattr(fitted, "categories_"):
            blank.categories = list(fitted.categories_)  # a sample may lack a level that other rows have
        return self._swapped(blank, fitted)

    def _catboost(self, fitted: Any) -> Any:
        """Its settings have synonyms, and only one of each may be given."""
        settings = {name: value for name, value in fitted.get_params().items() if not name.startswith(CATBOOST_RESET)}
        settings.update(iterations=fitted.tree_count_, random_seed=self.seed, allow_writing_files=False)
        settings.update(cat_features=fitted.get_cat_feature_indices() or None, thread_count=1)
        return type(fitted)(**settings, verbose=False)

    def _settled(self, blank: Any, fitted: Any) -> Any:
        """Seeded, in one process, and for as many rounds as early stopping kept."""
        forced = {"random_state": self.seed, "n_jobs": 1}
        names = {name: name.rpartition("__")[2] for name in blank.get_params()}
        blank.set_params(**{name: forced[last] for name, last in names.items() if last in forced})
        if is_a(fitted, "XGBModel", "LGBMModel"):
            best = getattr(fitted, "best_iteration", None) if is_a(fitted, "XGBModel") else None
            rounds = getattr(fitted, "best_iteration_", None) if best is None else best + 1
            blank.set_params(**{name: None for name in names if name.startswith("early_stopping")})
            blank.set_params(n_estimators=rounds or blank.n_estimators)
        return blank

    def _swapped(self, blank: Any, fitted: Any) -> Any:
        name = type(fitted).__name__ if library_of(fitted) == "sklearn" else ""
        if self.swap in SCALING and name in SCALING and name != self.swap and getattr(fitted, "with_mean", True):
            from sklearn import preprocessing

            other = getattr(preprocessing, str(self.swap))()
        elif self.swap in IMPUTING and _imputes_numbers(name, fitted) and getattr(fitted, "strategy", "") != self.swap:
            from sklearn.impute import SimpleImputer

            shared = {"missing_values", "add_indicator", "keep_empty_features"} & set(blank.get_params())
            other = SimpleImputer(strategy=self.swap, **{setting: getattr(blank, setting) for setting in shared})
        else:
            return blank
        self.swapped = True
        if hasattr(blank, "_sklearn_output_config"):
            other._sklearn_output_config = blank._sklearn_output_config
        return other


def _imputes_numbers(name: str, step: Any) -> bool:
    return name in ("KNNImputer", "IterativeImputer") or (name == "SimpleImputer" and step.strategy in IMPUTING[:2])
