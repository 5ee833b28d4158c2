"""A table's columns in plain values: what each holds, and the way from a cell to JSON and back."""

from collections.abc import Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from models.description import Value
from models.errors import Refusal

Kind = Literal["number", "category", "text", "date", "image"]
MOST_LEVELS = 200


class Feature(Struct, frozen=True, kw_only=True):
    name: str
    kind: Kind
    missing: int
    distinct: int
    whole: bool = False  # a number that is never fractional
    levels: tuple[Value, ...] = ()  # a category's most common values, most common first
    counts: tuple[int, ...] = ()
    percentiles: tuple[float, ...] = ()  # 0 to 100, of `numbers`
    fill: Value = None  # what the model puts in place of a missing value

    @property
    def ordered(self) -> bool:
        return self.kind in ("number", "date")


def kind_of(column: pd.Series) -> Kind:
    if isinstance(column.dtype, pd.CategoricalDtype) or column.dtype.kind == "b":
        return "category"
    return "date" if column.dtype.kind == "M" else "number" if column.dtype.kind in "iuf" else "text"


def numbers(column: pd.Series) -> np.ndarray:
    """Floats that are equal where the cells are: dates as milliseconds, words as codes, missing as NaN."""
    if column.dtype.kind in "biuf":
        return column.to_numpy(float)
    if column.dtype.kind == "M":
        return np.where(column.isna(), np.nan, column.to_numpy("datetime64[ms]").view(np.int64))
    codes = pd.Categorical(column).codes
    return np.where(codes < 0, np.nan, codes)


def plain(cell: Any) -> Value:
    if pd.isna(cell):
        return None
    if isinstance(cell, pd.Timestamp):
        return cell.isoformat(sep=" ").removesuffix(" 00:00:00")
    return cell.item() if isinstance(cell, np.generic) else cell


def cells(column: pd.Series) -> tuple[Value, ...]:
    return tuple(map(plain, column.tolist()))


def typed(like: pd.Series, values: Sequence[Any]) -> pd.Series:
    """Plain values as a column of the same type as `like`. A level that it does not have is refused."""
    if isinstance(like.dtype, pd.CategoricalDtype):
        levels = like.cat.categories
        codes = {key: code for code, level in enumerate(levels) for key in (str(level), level)} | {None: -1}
        unknown = [value for value in values if value not in codes]
        if unknown:
            raise Refusal(f"{like.name!r} has no value {unknown[0]!r}. It has: {', '.join(map(str, levels[:20]))}.")
        return pd.Series(pd.Categorical.from_codes([codes[value] for value in values], dtype=like.dtype))
    try:
        if like.dtype.kind == "M":
            return pd.Series(pd.to_datetime(list(values), format="ISO8601")).astype(like.dtype)
        if like.dtype.kind not in "biuf":
            return pd.Series(values, dtype=like.dtype)
        floats = pd.Series(values, dtype=float)
    except (TypeError, ValueError) as error:
        raise Refusal(f"{like.name!r} holds {kind_of(like)}s, and a value given for it is not one.") from error
    if np.isinf(floats).any():
        raise Refusal(f"A value given for {like.name!r} is infinite.")
    fits = like.dtype.kind == "f" or (floats.notna().all() and (floats.astype(like.dtype) == floats).all())
    return floats.astype(like.dtype) if fits else floats


def summarise(column: pd.Series, fill: Value = None) -> Feature:
    kind, missing = kind_of(column), int(column.isna().sum())
    common: dict[str, Any] = {"name": str(column.name), "kind": kind, "missing": missing, "fill": fill}
    if kind == "category":
        counts = column.value_counts()
        counts = counts[counts > 0]
        top = counts.head(MOST_LEVELS)
        return Feature(**common, distinct=len(counts), levels=cells(top.index.to_series()), counts=tuple(top.tolist()))
    if kind == "text" or missing == len(column):
        return Feature(**common, distinct=column.nunique())
    values = numbers(column)
    values = np.sort(values[~np.isnan(values)])
    return Feature(
        **common,
        distinct=1 + int(np.count_nonzero(np.diff(values))),
        whole=kind == "number" and bool((values == np.round(values)).all()),
        percentiles=tuple(values[np.linspace(0, len(values) - 1, 101).round().astype(int)].tolist()),
    )
