"""Find the rows that the model cannot predict, and the cells that are to blame."""

from bisect import bisect_left
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from explainers.features import numbers
from explainers.selection import sample
from models.description import Value
from models.errors import Refusal
from workspace.tables.review import REVIEWED_ROWS, reviewed_rows
from workspace.tables.spelling import listed, quoted

SAMPLE_ROWS = 200
MOST_EXTREMES = 400
Failure = Callable[[pd.DataFrame], Refusal | None]  # what the model has against some rows, if anything


@dataclass
class Rejection:
    rows: np.ndarray
    cause: str


def sample_of(frame: pd.DataFrame) -> pd.DataFrame:
    """A seeded sample, with a missing value of each feature that has any."""
    rows = sample(np.arange(len(frame)), SAMPLE_ROWS)
    if len(rows) < len(frame):
        holes = [missing.argmax() for missing in _missing(frame) if missing.any() and not missing[rows].any()]
        rows = np.union1d(rows, np.array(holes[:SAMPLE_ROWS], int))
    return frame.take(rows).reset_index(drop=True)


def rejections(frame: pd.DataFrame, unseen: Mapping[str, list[Value]], failure: Failure) -> list[Rejection]:
    """Tries a few rows that stand for all: those with missing values, new levels and the extremes."""
    rows = _awkward_rows(frame, unseen)
    error = failure(frame.take(rows))
    if error is None:
        return []
    usual = pd.DataFrame({name: _usual(column, unseen.get(str(name), [])) for name, column in frame.items()})
    if failure(usual) is not None:
        good = next((row for row in rows[:: max(len(rows) // 20, 1)] if failure(frame.take([row])) is None), None)
        if good is None:
            raise _with_empty_columns(error, frame)
        usual = frame.take([good])
    found = [each for name in frame for each in _blamed(frame, name, unseen.get(name, []), usual, failure)]
    return found or _searched(frame, rows, failure, error)


def _missing(frame: pd.DataFrame) -> Iterator[np.ndarray]:
    return iter(frame.isna().to_numpy().T)


def _awkward_rows(frame: pd.DataFrame, unseen: Mapping[str, list[Value]]) -> np.ndarray:
    if len(frame) <= REVIEWED_ROWS + MOST_EXTREMES:
        return np.arange(len(frame))
    rows = [missing.argmax() for missing in _missing(frame)]
    rows += [frame[name].isin(levels).argmax() for name, levels in unseen.items()]
    for _, column in frame.iloc[:, : MOST_EXTREMES // 2].items():
        if column.dtype.kind in "iuf" and column.notna().any():
            rows += [column.argmin(), column.argmax()]
    return np.union1d(rows, reviewed_rows(len(frame)))


def _usual(column: pd.Series, unseen: list[Value]) -> Any:
    """One cell that the model has least reason to refuse."""
    good = column[column.notna() & ~column.isin(unseen)].iloc[:1001]
    if len(good):
        return good.iloc[[np.argsort(numbers(good))[len(good) // 2]]].array
    if isinstance(column.dtype, pd.CategoricalDtype) and len(column.cat.categories):
        return pd.Categorical.from_codes([0], dtype=column.dtype)
    return np.zeros(1) if column.dtype.kind == "f" else column.iloc[:1].array


def _blamed(
    frame: pd.DataFrame, name: str, unseen: list[Value], usual: pd.DataFrame, failure: Failure
) -> Iterator[Rejection]:
    column = frame[name]

    def fails(row: int) -> bool:
        """The cell fails in an ordinary row, and its own row fails too."""
        changed = usual.copy()
        changed[name] = column.iloc[[row]].array
        return failure(changed) is not None and failure(frame.take([row])) is not None

    missing, new = np.flatnonzero(column.isna()), np.flatnonzero(column.isin(unseen))
    if len(missing) and fails(missing[0]):
        yield Rejection(missing, f"{quoted(name)} is missing")
    if len(new) and fails(new[0]):
        yield Rejection(new, f"{quoted(name)} is {listed(unseen, 4)}, which the model never saw,")
    if column.dtype.kind in "iuf" and len(missing) < len(column):
        values = column.to_numpy()
        for sign, side in ((1, "less"), (-1, "more")):
            if fails(int(np.nanargmin(sign * values))):
                steps, rows = np.unique(sign * values, return_index=True)
                rows = rows[~np.isnan(steps)]
                edge = values[rows[bisect_left(rows, True, lo=1, key=lambda row: not fails(row)) - 1]]
                yield Rejection(np.flatnonzero(sign * values <= sign * edge), f"{quoted(name)} is {edge:g} or {side}")


def _searched(frame: pd.DataFrame, rows: np.ndarray, failure: Failure, error: Refusal) -> list[Rejection]:
    """When no one cell is to blame: halve the table until the failing rows stand alone."""
    bad: list[int] = []
    parts = np.array_split(np.arange(len(frame)), -(-len(frame) // 20_000))
    for _ in range(2000):
        if not parts:
            break
        part = parts.pop()
        if failure(frame.take(part)) is not None:
            bad += part.tolist() if len(part) == 1 else []
            parts += np.array_split(part, 2) if len(part) > 1 else []
    if parts or not bad:
        raise error
    return [Rejection(np.sort(bad), f"it fails ({str(error).rstrip('.')})")]


def _with_empty_columns(error: Refusal, frame: pd.DataFrame) -> Refusal:
    empty = [str(name) for name, missing in zip(frame, _missing(frame), strict=True) if missing.all()]
    return Refusal(f"{error} The table has no value at all in {listed(empty)}.", error.details) if empty else error
