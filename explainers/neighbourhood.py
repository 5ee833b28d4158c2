"""LIME's made-up rows around one real row. Each value is an observed one, so every column keeps its type."""

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explainers.features import kind_of, numbers, plain
from explainers.selection import Condition


@dataclass(frozen=True)
class Neighbourhood:
    donors: pd.DataFrame  # the row first, then real rows
    alike: np.ndarray  # (donors, features): whether the donor's value is in the row's bin
    bins: tuple[tuple[Condition, ...], ...]  # the row's bin of each feature

    def draw(self, samples: int, generator: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
        """Picks, of which the first is the row itself, and for each where it shares the row's bins."""
        shape = samples, self.alike.shape[1]
        picks = generator.integers(1, len(self.donors), shape, dtype=np.min_scalar_type(len(self.donors)))
        picks[0] = 0
        return picks, np.take_along_axis(self.alike, picks, axis=0)


def around(donors: pd.DataFrame) -> Neighbourhood:
    """Numbers fall into quartiles. Each level is a bin, and so is being missing."""
    alike, bins = zip(*(_bin(str(name), column) for name, column in donors.items()), strict=True)
    return Neighbourhood(donors, np.stack(alike, axis=1), bins)


def _bin(name: str, column: pd.Series) -> tuple[np.ndarray, tuple[Condition, ...]]:
    values = numbers(column)
    if np.isnan(values[0]):
        return np.isnan(values), (Condition(name, "==", None),)
    observed = np.sort(values[1:][~np.isnan(values[1:])])
    if kind_of(column) not in ("number", "date") or len(np.unique(observed)) <= 2:
        return values == values[0], (Condition(name, "==", plain(column.iloc[0])),)
    edges = np.unique(np.quantile(observed, [0.25, 0.5, 0.75], method="lower"))
    edges = edges[edges < observed[-1]] if edges[0] < observed[-1] else observed[observed < observed[-1]][-1:]
    own = int(np.searchsorted(edges, values[0]))
    cells = [plain(column.iloc[np.argmax(values == edge)]) for edge in edges]
    lower = [Condition(name, ">", cell) for cell in cells[:own][-1:]]
    upper = [Condition(name, "<=", cell) for cell in cells[own:][:1]]
    return (np.searchsorted(edges, values) == own) & ~np.isnan(values), (*lower, *upper)
