"""What every library's reader gives: its trees, and the numbers that they compare."""

from __future__ import annotations

import json
import tempfile
from pathlib import Path
from typing import Any, Callable, NamedTuple

import numpy as np
import pandas as pd

# Beyond these, a copy of the trees would take too much of a worker's memory.
MOST_NODES = 16_000_000
MOST_VALUES = 64_000_000


class Unreadable(Exception):
    """The model holds something that the flat format cannot express, so it stays a black box."""


class Tree(NamedTuple):
    """Node 0 is the root. A row goes left when its value is at most the threshold, or in the node's set."""

    left: np.ndarray  # negative at a leaf
    right: np.ndarray
    column: np.ndarray
    threshold: np.ndarray
    missing_left: np.ndarray
    weight: np.ndarray  # the training weight that reached each node
    value: np.ndarray  # (nodes, width)
    sets: dict[int, Any]
    output: int = 0  # the first of the outputs that `value` adds to


class Reader:
    precision: Any = np.float32  # what the library casts its inputs to
    absent = 0.0  # how it reads a cell that a sparse matrix leaves out
    strict = False  # whether it writes a split as `<`
    counts_rows = True  # or else a node's weight is not a number of rows

    def __init__(self, estimator: Any) -> None:
        self.estimator, self.model = estimator, estimator.model
        self.divisor = 1  # for forests, which average
        self.slope = 1.0  # what multiplies the sum before it passes through the link
        self.levels: dict[int, list[Any]] = {}  # what the codes of a column stand for
        self.columns = np.empty(0, int)  # those that some split reads

    def trees(self) -> list[Tree]:
        raise NotImplementedError

    def numbers(self, X: Any) -> np.ndarray:
        """What the splits compare, as (columns, rows); NaN is missing."""
        if hasattr(X, "tocsc"):
            cells = X.tocsc()[:, self.columns].tocoo()
            dense = np.full(cells.shape[::-1], self.absent, self.precision)
            dense[cells.col, cells.row] = cells.data
            return dense
        if not isinstance(X, pd.DataFrame):
            return np.asarray(X).T[self.columns].astype(self.precision, copy=False)
        dense = np.empty((len(self.columns), len(X)), self.precision)
        coded = np.array([dtype.name == "category" for dtype in X.dtypes])[self.columns]
        dense[~coded] = X.iloc[:, self.columns[~coded]].to_numpy(self.precision).T
        for k, j in zip(np.flatnonzero(coded), self.columns[coded]):
            dense[k] = self._codes(X.iloc[:, j], j)
        return dense

    def _codes(self, column: pd.Series, j: int) -> np.ndarray:
        codes = (column.cat.set_categories(self.levels[j]) if j in self.levels else column).cat.codes
        return np.where(codes < 0, np.nan, codes)

    def learn_levels(self) -> None:
        """For boosters, which code a pandas category by the levels that they stored."""
        inputs = self.estimator.inputs()
        self.levels = {j: each.levels for j, each in enumerate(inputs) if each.as_category and each.levels is not None}


def members(bitset: np.ndarray) -> np.ndarray:
    return np.flatnonzero(np.unpackbits(np.ascontiguousarray(bitset, "<u4").view(np.uint8), bitorder="little"))


def saved_json(save: Callable[[str], Any]) -> Any:
    """For a library that writes its JSON only to a file."""
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "model.json")
        save(str(path))
        return json.loads(path.read_bytes())
