"""What a method may ask of a model."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Protocol

import numpy as np
import pandas as pd

from models.description import About, Scale

if TYPE_CHECKING:
    from models.trees import Trees


class Model(Protocol):
    """`donors` is a typed frame of real or made-up rows, with one column for each feature.

    Mixed row `i` takes column `j` from donor `picks[i, j]`; without `picks` the donors are taken as they are.
    Donors are never changed after a call, so passing the same frame again reuses its encoding.
    """

    about: About

    def predict(self, donors: pd.DataFrame, picks: np.ndarray | None = None, scale: Scale = "response") -> np.ndarray:
        """The model's answers, as (rows, outputs)."""

    def sweep(self, rows: pd.DataFrame, feature: int, grid: pd.Series, scale: Scale = "response") -> np.ndarray:
        """Each row's answers with one feature set to each value of `grid`, as (rows, points, outputs)."""

    def decide(
        self,
        donors: pd.DataFrame,
        picks: np.ndarray | None = None,
        threshold: float | None = None,
        values: np.ndarray | None = None,
    ) -> np.ndarray:
        """Each row's class, by position. Pass the rows' response `values`, if at hand, to save predicting them."""

    def reads(self) -> np.ndarray:
        """For each feature, whether it can matter. It cannot when a Pipeline drops it, or no tree splits on it."""

    def trees(self, scale: Scale) -> Trees | None:
        """The model's trees, when their sum is its output on this scale."""

    def terms(self, donors: pd.DataFrame, scale: Scale) -> np.ndarray | None:
        """Each feature's term as (rows, features, outputs), when the model is linear on this scale."""

    def ask(self, question: str, donors: pd.DataFrame | None = None, **arguments: Any) -> Any:
        """Call `module.function` of `models.host` beside the model. The answer is untrusted arrays and JSON."""

    def derive(self, question: str, donors: pd.DataFrame | None = None, **arguments: Any) -> Model:
        """Like `ask`, for a function that makes another model on the same columns, such as a refitted copy."""
