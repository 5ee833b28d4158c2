"""Orders of features, and how far two of them agree."""

from collections.abc import Mapping

import numpy as np


def largest_first(values: np.ndarray, most: int | None = None) -> np.ndarray:
    return np.argsort(-np.asarray(values), kind="stable")[:most]


def ranks(values: np.ndarray) -> np.ndarray:
    """1 for the largest; equal values share a rank."""
    return np.searchsorted(np.sort(-values), -values) + 1


def leaders(values: Mapping[str, float], most: int) -> list[str]:
    """The names of the largest values by size, without those that are zero."""
    return [name for name in sorted(values, key=lambda name: -abs(values[name])) if values[name]][:most]


def shared_leaders(one: Mapping[str, float], other: Mapping[str, float], most: int = 3) -> list[str]:
    """Those that lead in both, in the same direction."""
    return [name for name in leaders(one, most) if name in leaders(other, most) and one[name] * other[name] > 0]
