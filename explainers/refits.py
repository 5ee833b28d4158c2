"""Copies of the model, fitted on the uploaded rows."""

from typing import Any, TypeVar

import msgspec
import numpy as np
import pandas as pd
from msgspec import Struct

from explainers.study import Study
from models.errors import Inapplicable, Refusal
from models.protocol import Model

T = TypeVar("T")
REFIT_ROWS = 5000
FEWEST_ROWS = 30


class RefitOptions(Struct, frozen=True):
    obstacle: str | None = None  # why no copy can be fitted, as a clause
    swaps: tuple[str, ...] = ()  # other imputing strategies and scalers that a copy can be given


def understood(answer: Any, kind: type[T]) -> T:
    """A host's answer, which is untrusted, as the type that it should have."""
    try:
        return msgspec.convert(answer, kind, dec_hook=lambda _, value: value)
    except msgspec.ValidationError as error:
        raise Refusal(f"The model describes itself in a way that Whyboard cannot use: {error}") from error


def refit_options(study: Study) -> RefitOptions:
    about, targets = study.model.about, study.data.targets
    options = understood(study.model.ask("refitting.options"), RefitOptions)
    if options.obstacle:
        return options
    if about.task == "score":
        return RefitOptions("it gives a score that no column of outcomes stands for")
    if targets is None:
        return RefitOptions("the table has no target column to learn from")
    known = targets[~np.isnan(targets).any(axis=1)]
    if len(known) < FEWEST_ROWS:
        return RefitOptions(f"fewer than {FEWEST_ROWS} rows have a known outcome")
    if about.task == "regression" and targets.shape[1] != len(about.outputs):
        return RefitOptions("the table does not have a target column for each of its outputs")
    if absent := [str(name) for k, name in enumerate(about.classes) if not (known == k).any()]:
        return RefitOptions(f"the table has no row of the class {absent[0]}")
    return options


class Refitter:
    def __init__(self, study: Study) -> None:
        self.study, self.options = study, refit_options(study)
        if self.options.obstacle:
            raise Inapplicable(f"This model cannot be refitted: {self.options.obstacle}.")
        assert study.data.targets is not None
        self.targets = study.data.targets

    def completed(self, rows: np.ndarray) -> np.ndarray:
        """With one more row for each class that these lack, so that a copy has the model's outputs."""
        absent = np.setdiff1d(np.arange(len(self.study.model.about.classes)), self.targets[rows, 0])
        return np.append(rows, [np.argmax(self.targets[:, 0] == k) for k in absent]).astype(int)

    def fit(self, rows: np.ndarray, seed: int = 0, swap: str | None = None, frame: pd.DataFrame | None = None) -> Model:
        """On `completed` rows. A `frame` stands in for their features."""
        frame = self.study.data.take(rows) if frame is None else frame
        seed %= 1 << 31
        return self.study.model.derive("refitting.refit", frame, targets=self.targets[rows], seed=seed, swap=swap)


def folds(count: int, parts: int, seed: int, classes: np.ndarray | None = None) -> np.ndarray:
    """Each row's fold. Classes are spread evenly."""
    order = np.random.default_rng(seed).permutation(count)
    if classes is not None:
        order = order[np.argsort(classes[order], kind="stable")]
    fold = np.empty(count, int)
    fold[order] = np.arange(count) % parts
    return fold
