"""Columns that are plainly `get_dummies` of one source column."""

import re
from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from workspace.tables.spelling import relaxed

REST = "(other)"  # the level that `drop_first` left without a column
FLAG_PREFIXES = {"is", "has", "had", "was", "no", "flag", "num", "cat", "x", "f", "feature", "column", "remainder"}
FEWEST_CLASHES = 5  # independent flags would have been 1 together this often


def dummy_groups(columns: Mapping[str, Any]) -> dict[str, dict[str, str]]:
    """For each source, the level that each of its columns stands for."""
    flags = {name: values == 1 for name, values in columns.items() if re.search("[_=]", name) and _is_flag(values)}
    by_prefix: dict[str, list[str]] = {}
    for name in flags:
        for prefix in _prefixes(name):
            by_prefix.setdefault(prefix, []).append(name)
    groups: dict[str, dict[str, str]] = {}
    for prefix in sorted(by_prefix, key=len):
        names = [name for name in by_prefix[prefix] if name in flags]
        if len(names) < 2 or not _exclusive([flags[name] for name in names]):
            continue
        cut = max(len(longer) for longer in _prefixes(names[0]) if set(names) <= set(by_prefix[longer]))
        source = names[0][:cut].rstrip("_=")
        complete = sum(np.count_nonzero(flags[name]) for name in names) == len(flags[names[0]])
        if source and source not in groups and (complete or relaxed(source) not in FLAG_PREFIXES):
            groups[source] = {name: name[cut:] for name in names}
            for name in names:
                del flags[name]
    return groups


def folded(columns: Mapping[str, Any], levels: Mapping[str, str]) -> pd.Categorical:
    codes = np.full(len(columns[next(iter(levels))]), len(levels), np.int16)
    for code, name in enumerate(levels):
        codes[columns[name] == 1] = code
    return pd.Categorical.from_codes(codes, [*levels.values(), *[REST] * bool(codes.max() == len(levels))])


def _prefixes(name: str) -> list[str]:
    return [name[: mark.end()] for mark in re.finditer("[_=](?=.)", name)]


def _is_flag(values: Any) -> bool:
    numeric = isinstance(values, np.ndarray) and values.dtype.kind in "biuf"
    return numeric and all(((part == 0) | (part == 1)).all() for part in (values[:50], values))


def _exclusive(flags: list[np.ndarray]) -> bool:
    """Never 1 together, and not by luck."""
    seen = np.zeros(len(flags[0]), bool)
    for flag in flags:
        if (seen & flag).any():
            return False
        seen |= flag
    counts = np.array([np.count_nonzero(flag) for flag in flags], float)
    clashes = (counts.sum() ** 2 - (counts**2).sum()) / 2 / len(seen)
    return bool(clashes >= FEWEST_CLASHES or (seen.all() and clashes > 0))
