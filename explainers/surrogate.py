"""A stand-in that has learnt the model's answers on real rows, and has never seen a made-up one."""

from typing import Any

import numpy as np
import pandas as pd

from explainers.features import kind_of, numbers
from explainers.registry import Output
from models.description import About, Scale
from models.protocol import Model

MOST_LEVELS = 250


class Shadowed:
    """A model of two outputs, the real model's chosen one and its stand-in's, so that both get the very same rows.

    It keeps what both said about mixed rows.
    """

    about = About(estimator="Shadowed", task="regression", response="prediction", outputs=("model", "stand-in"))

    def __init__(self, model: Model, output: Output, rows: pd.DataFrame, seed: int) -> None:
        from sklearn.ensemble import HistGradientBoostingRegressor

        self.model, self.output, self.width = model, output, rows.shape[1]
        self.columns = [
            j for j, (_, each) in enumerate(rows.items()) if kind_of(each) != "text" and each.nunique(False) > 1
        ]
        self.mixed: list[np.ndarray] = []
        known = self._numbers(rows)
        words = [
            kind_of(rows.iloc[:, j]) == "category" and rows.iloc[:, j].nunique() <= MOST_LEVELS for j in self.columns
        ]
        self.stand_in = HistGradientBoostingRegressor(
            learning_rate=0.15,
            max_iter=80,
            max_leaf_nodes=16,
            min_samples_leaf=int(np.clip(len(rows) // 50, 3, 20)),
            categorical_features=np.array(words, bool),
            early_stopping=False,
            random_state=seed,
        ).fit(known, model.about.pick(model.predict(rows), output))

    def _numbers(self, donors: pd.DataFrame) -> np.ndarray:
        return np.stack([numbers(donors.iloc[:, j]) for j in self.columns], axis=1)

    def predict(self, donors: pd.DataFrame, picks: np.ndarray | None = None, scale: Scale = "response") -> np.ndarray:
        known = self._numbers(donors)
        if picks is not None:
            known = np.take_along_axis(known, picks[:, self.columns].astype(np.intp), axis=0)
        if not len(known):
            return np.empty((0, 2))
        both = np.c_[
            self.model.about.pick(self.model.predict(donors, picks), self.output), self.stand_in.predict(known)
        ]
        self.mixed += [both] * (picks is not None)
        return both

    def reads(self) -> np.ndarray:
        return np.ones(self.width, bool)

    def trees(self, scale: Scale) -> None:
        return None

    def terms(self, donors: pd.DataFrame, scale: Scale) -> Any:
        return None
