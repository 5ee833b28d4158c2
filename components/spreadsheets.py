"""Tables as CSV that a spreadsheet shows, and never runs."""

from typing import Any

import pandas as pd

FORMULA_STARTS = ("=", "+", "-", "@", "\t", "\r")


def _inert(cell: Any) -> Any:
    return "'" + cell if isinstance(cell, str) and cell.lstrip(" ").startswith(FORMULA_STARTS) else cell


def as_csv(columns: Any) -> bytes:
    """From a frame or a dict of columns. The byte order mark tells Excel that it is UTF-8."""
    frame = pd.DataFrame(columns)
    frame = frame.apply(lambda column: column if column.dtype.kind in "biufM" else column.astype(object).map(_inert))
    return frame.rename(columns=_inert).to_csv(index=False).encode("utf-8-sig")
