"""Words as categories, spelled as the model knows them."""

from collections.abc import Callable, Hashable, Sequence
from decimal import Decimal, InvalidOperation
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from explainers.features import plain
from models.description import Value
from workspace.tables.cells import Cells
from workspace.tables.spelling import MISSING_WORDS, listed, quoted, relaxed, unambiguous

TRUTHS = {"true": Decimal(1), "false": Decimal(0)}


def distinct(column: pa.ChunkedArray) -> tuple[np.ndarray, list[Value]]:
    """Each row's position among the column's different values, and those."""
    if pa.types.is_temporal(column.type):
        column = column.cast(pa.timestamp("ns"), safe=False)
    encoded = pc.dictionary_encode(column, null_encoding="encode").combine_chunks()
    values = encoded.dictionary.to_pylist()
    return encoded.indices.to_numpy(), [value if isinstance(value, str) else plain(value) for value in values]


def amount(value: Any) -> Decimal | None:
    """The same for 1, "1.0", "01" and true."""
    text = str(value).strip().lower()
    try:
        number = TRUTHS[text] if text in TRUTHS else Decimal(text)
    except InvalidOperation:
        return None
    return number if number.is_finite() else None


def recogniser(levels: Sequence[Value], cells: Sequence[Value]) -> Callable[[Value], Value]:
    """From a cell to the level that it spells, or None. A looser likeness counts only where one level has it."""
    keys: list[Callable[[Any], Hashable]] = [str, lambda value: str(value).strip(), relaxed, amount]
    # A spreadsheet turns "01" into 1, but a table that has both means two things by them.
    spelled = {cell.strip() for cell in cells if isinstance(cell, str)}
    lookups: list[dict[Hashable, Value]] = [{str(level): level for level in levels}]

    def recognise(value: Value) -> Value:
        for k, key in enumerate(keys):
            if k == len(lookups):
                lookups.append(unambiguous(levels, key))
            if (level := lookups[k].get(key(value))) is not None and (key is not amount or level not in spelled):
                return level
            if k == 1 and str(value).strip() in MISSING_WORDS:
                break  # "None" is no way to spell the level "none"
        return None

    return lambda value: None if value is None else recognise(value)


def as_levels(cells: Cells, name: str, levels: Sequence[Value]) -> pd.Categorical:
    """The model's levels, then any that only the table has."""
    codes, values = distinct(cells.columns[name])
    recognise, missing = recogniser(levels, values), MISSING_WORDS | set(cells.reading.missing_words)
    read: list[Value] = []
    respelled = {}
    for value in values:
        level = recognise(value)
        if level is None and value is not None and str(value).strip() not in missing:
            level = str(value).strip()
        elif isinstance(level, str) and isinstance(value, str) and value.strip() != level.strip():
            respelled[value.strip()] = level
        read.append(level)
    if respelled:
        spellings = [*dict.fromkeys(respelled.values())]
        cells.notes.append(f"In {quoted(name)}, read {listed([*respelled], 3)} as the model's {listed(spellings, 3)}.")
    return categorical(codes, read, levels)


def as_words(cells: Cells, name: str) -> pd.Categorical:
    """For a column whose levels nobody knows. Only a blank is missing: "NA" may well be North America."""
    codes, values = distinct(cells.columns[name])
    missing = {"", "nan", "NaN", *cells.reading.missing_words}
    words = [None if value is None or str(value).strip() in missing else str(value).strip() for value in values]
    return categorical(codes, words, ())


def categorical(codes: np.ndarray, values: Sequence[Value], first: Sequence[Value]) -> pd.Categorical:
    levels = [*dict.fromkeys([*first, *sorted(set(values) - {None, *first}, key=str)])]
    positions = {level: k for k, level in enumerate(levels)}
    recoded = np.array([positions.get(value, -1) for value in values], np.int32)[codes]
    return pd.Categorical.from_codes(recoded, pd.Index(levels), validate=False)
