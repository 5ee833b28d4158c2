"""Dates as people write them."""

import re

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from models.errors import Refusal
from workspace.tables.cells import Cells, is_text
from workspace.tables.spelling import MISSING_WORDS, quoted

TIME = r"([ T]\d\d?:\d\d(:\d\d(\.\d+)?)?( ?[AP]M)?)?"
YEAR_FIRST = re.compile(rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?{TIME}")
YEAR_LAST = re.compile(rf"(\d\d?)([-/.])(\d\d?)\2(\d{{4}}|\d\d){TIME}")
MONTH_NAMED = re.compile(rf"(\d\d?[- ][A-Za-z]{{3,9}}[- ]|[A-Za-z]{{3,9}} \d\d?,? )(\d{{4}}|\d\d){TIME}")


def as_dates(cells: Cells, name: str) -> np.ndarray | None:
    """None unless every cell is a date or missing."""
    column = cells.columns[name]
    if not is_text(column):
        return column.cast(pa.timestamp("us"), safe=False).to_numpy() if pa.types.is_temporal(column.type) else None
    first = next((cell.strip() for cell in column[:200].to_pylist() if cell and cell.strip() not in MISSING_WORDS), "")
    shape = next((shape for shape in (YEAR_FIRST, YEAR_LAST, MONTH_NAMED) if shape.fullmatch(first)), None)
    if shape is None:
        return None
    codes, words = pd.factorize(pc.utf8_trim_whitespace(column).to_pandas())
    words = words.where(~words.isin([*MISSING_WORDS, *cells.reading.missing_words]))
    if not words.dropna().str.fullmatch(shape.pattern).all():
        return None
    day_first = shape is YEAR_LAST and _day_first(cells, name, words.dropna())
    for spelling in ["ISO8601", "mixed"] if shape is YEAR_FIRST else ["mixed"]:
        dates = pd.to_datetime(words, format=spelling, dayfirst=day_first, errors="coerce")
        if (dates.isna() == words.isna()).all():
            return np.append(dates.to_numpy("datetime64[us]"), np.datetime64("NaT"))[codes]
    return None


def _day_first(cells: Cells, name: str, words: pd.Index) -> bool:
    parts = words.str.extract(YEAR_LAST.pattern)
    left, right = parts[0].astype(int), parts[2].astype(int)
    if left.max() > 12 and right.max() > 12:
        raise Refusal(f"{quoted(name)} has the day first in some dates and the month in others. Write them one way.")
    if left.max() > 12 or right.max() > 12:
        return bool(left.max() > 12)
    if cells.reading.day_first is not None:
        return cells.reading.day_first
    if (parts[1] == ".").all() or (left == right).all():
        return True
    raise Refusal(
        f"{quoted(words[(left != right).argmax()])} in {quoted(name)} can be read in two ways. "
        "Say whether the day or the month comes first.",
        {"fix": "day_first"},
    )
