"""Give a column its type: by what the model knows of it, or else by what it holds."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from models.description import Input
from models.errors import Refusal
from workspace.tables.cells import Cells, is_prose, is_text
from workspace.tables.dates import as_dates
from workspace.tables.levels import as_levels, as_words
from workspace.tables.numbers import NO_NUMBER, NotNumbers, as_numbers

MOST_WORD_LEVELS = 200  # beyond it, words that seldom repeat are IDs or free text


def feature(cells: Cells, name: str, wanted: Input, as_pandas: bool = False) -> Any:
    """Where the model does not say, `as_pandas` does as `read_csv`: dates stay words, and "01" is 1."""
    if wanted.kind == "number":
        return as_numbers(cells, name)
    if wanted.kind == "text" or (wanted.kind == "unknown" and wanted.used and is_prose(cells.columns[name])):
        return as_text(cells, name)
    if wanted.levels and not any(isinstance(level, str | bool) for level in wanted.levels):
        return _numbered_levels(as_numbers(cells, name), wanted.levels)
    if wanted.levels:
        return as_levels(cells, name, wanted.levels)
    if not wanted.used:
        return extra(cells, name)
    if wanted.kind == "category":
        values = None if is_code(cells.columns[name]) and not as_pandas else _numbers(cells, name)
        if values is not None and values.dtype.kind == "i":
            return pd.Categorical(values)
        return as_words(cells, name)
    if not as_pandas and is_code(cells.columns[name]):
        return as_words(cells, name)
    values = _numbers(cells, name)
    if values is None and not as_pandas:
        values = as_dates(cells, name)
    return as_words(cells, name) if values is None else values


def extra(cells: Cells, name: str) -> Any:
    """A column that the model does not read. Whatever it holds, it is no reason to refuse the table."""
    column = cells.columns[name]
    with suppress(Refusal):
        values = None if is_code(column) else _numbers(cells, name)
        values = as_dates(cells, name) if values is None else values
        if values is not None:
            return values
    if pa.types.is_floating(column.type):
        return np.where(np.isinf(values := column.to_numpy().astype(float)), np.nan, values)
    first = column[:20_000]
    different = len(first.unique())
    if (different > MOST_WORD_LEVELS and 2 * different > len(first)) or different == len(column) > 20:
        return as_text(cells, name)
    return as_words(cells, name)


def as_text(cells: Cells, name: str) -> Any:
    text = cells.columns[name].cast(pa.large_string())
    return pd.array(pc.if_else(pc.equal(text, ""), pa.scalar(None, text.type), text), dtype="str")


def _numbers(cells: Cells, name: str) -> np.ndarray | None:
    """The column as numbers or booleans, if it is that."""
    column = cells.columns[name]
    first = {str(cell).strip().lower() for cell in column[:30].to_pylist()} - NO_NUMBER
    first -= set(map(str.lower, cells.reading.missing_words))
    truths = bool(first) and first <= {"true", "false"}
    if is_text(column) and not truths and any(word.lstrip("e")[:1].isalpha() and word != "inf" for word in first):
        return None  # spares parsing a long column of words
    try:
        values = as_numbers(cells, name)
    except NotNumbers:
        return None
    return values.astype(bool) if truths and values.dtype.kind == "i" else values


def is_code(column: pa.ChunkedArray) -> bool:
    """Digits that a number would not keep: leading zeros, or more than fit."""
    return is_text(column) and bool(pc.any(pc.match_substring_regex(column[:20_000], r"^(0\d+|\d{19,})$")).as_py())


def _numbered_levels(values: np.ndarray, levels: tuple[Any, ...]) -> pd.Categorical:
    known, seen = np.array(levels), pd.unique(values[~np.isnan(values)])
    if known.dtype.kind == "f" and (known == known.astype(np.float32)).all():
        # Trained in float32, where the 0.1 of a file is another number.
        narrow = values.astype(np.float32).astype(float)
        values = np.where(np.isin(narrow, known), narrow, values)
        seen = pd.unique(values[~np.isnan(values)])
    if known.dtype.kind == "i" and (seen == seen.round()).all():
        seen = seen.astype(np.int64)
    categories = pd.Index(np.union1d(known, seen))
    return pd.Categorical.from_codes(categories.get_indexer(values), categories)
