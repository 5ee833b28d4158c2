"""Models that do not say what they answer: their first answer tells."""

from __future__ import annotations

from types import ModuleType
from typing import Any, Callable

import numpy as np
import pandas as pd

from .errors import Refused
from .estimators import Estimator
from .inputs import Input, plain


class Opaque(Estimator):
    def __init__(self, model: Any, classes: Any = ()) -> None:
        super().__init__(model)
        self.known_classes = [plain(label) for label in classes]
        self.gives_shares: bool | None = None

    def answer(self, X: Any) -> Any:
        raise NotImplementedError

    @property
    def method(self) -> str:
        return "predict_proba" if self.gives_shares else "decision_function" if self.known_classes else "predict"

    def classes(self) -> list[Any]:
        return self.known_classes

    def takes_only_numbers(self) -> bool:
        return False

    def decides_by_rule(self) -> bool:
        return True

    def response(self, X: Any) -> Any:
        values = self.answer(X)
        if self.gives_shares is None:
            numbers = np.asarray(values)
            several = numbers.ndim == 2 and numbers.shape[1] > 1 and numbers.dtype.kind in "biuf"
            self.gives_shares = bool(several and numbers.min() >= -1e-6 and np.allclose(numbers.sum(1), 1, atol=1e-3))
            if self.gives_shares and not self.known_classes:
                self.known_classes = [plain(label) for label in getattr(values, "columns", range(numbers.shape[1]))]
        return np.asarray(values)

    def link(self, X: Any) -> Any:
        return None

    def labels(self, X: Any) -> Any:
        return np.array(self.known_classes, object)[self.response(X).argmax(axis=1)]


class Function(Opaque):
    """predict(frame), from a .py file or a pickle."""

    def __init__(self, function: Callable[[Any], Any], columns: Any = None, classes: Any = ()) -> None:
        super().__init__(function, classes)
        self.name, self.columns = f"{getattr(function, '__name__', 'predict')}(frame)", columns

    @classmethod
    def of_script(cls, script: ModuleType) -> Function:
        """The script may list `columns`, which it reads, and `classes`, in the order of its outputs."""
        columns, classes = (vars(script).get(name) for name in ("columns", "classes"))
        lists = (list, tuple, np.ndarray, pd.Index)
        return cls(
            script.predict,
            columns if isinstance(columns, lists) else None,
            classes if isinstance(classes, lists) else (),
        )

    def inputs(self) -> list[Input] | None:
        return None if self.columns is None else [Input(str(name)) for name in self.columns]

    def answer(self, X: Any) -> Any:
        values = self.model(X.copy())  # preparation often changes the frame that it is given
        if values is None or np.ndim(values) == 0:
            raise Refused(f"{self.name} returned {type(values).__name__}. It must return one answer for each row.")
        lone, classes = np.ravel(values), self.known_classes
        if len(lone) != len(X) or not (classes or isinstance(lone[0], str)):
            return values
        if lone.dtype.kind == "f" and len(classes) == 2 and np.nanmin(lone) >= 0 and np.nanmax(lone) <= 1:
            return np.c_[1 - lone, lone]
        positions = pd.Index(classes, dtype=object).get_indexer(lone.astype(object))
        if (positions < 0).any() and lone.dtype.kind in "biu" and lone.min() >= 0 and lone.max() < len(classes):
            positions = lone.astype(int)
        if (positions < 0).any():
            raise Refused(
                f"{self.name} answered {plain(lone[positions.argmin()])!r}, which is not among its classes. Return "
                "probabilities, or list every class in the .py file as classes = [...]."
            )
        return np.eye(len(classes))[positions]
