"""A table as it was saved: named columns, not yet typed."""

from __future__ import annotations

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.errors import Refusal
from workspace.tables.reading import Reading
from workspace.tables.spelling import MISSING_WORDS, NUMBER, counted, listed, quoted, relaxed, unambiguous

MOST_BYTES = 1 << 30
MOST_ROWS = 10_000_000
MOST_COLUMNS = 2_000
TOTALS = {"total", "totals", "grand total", "sum", "subtotal"}


@dataclass
class Cells:
    columns: dict[str, pa.ChunkedArray]  # text, unless the format has types of its own
    lines: np.ndarray  # each row's number in the file, as a spreadsheet shows it
    reading: Reading
    format: str
    separator: str | None = None
    header: bool = True
    sheets: tuple[str, ...] = ()
    sheet: str | None = None
    repeats: dict[str, str] = field(default_factory=dict)  # the heading behind each name that had to be numbered
    notes: list[str] = field(default_factory=list)
    decimal: str | None = None  # the mark that the table's numbers show, if they do

    def __len__(self) -> int:
        return len(self.lines)

    def find(self, name: str, role: str) -> str:
        """The column that a user named."""
        found = name if name in self.columns else unambiguous(self.columns, relaxed).get(relaxed(name))
        if found is None:
            raise Refusal(
                f"The table has no column {quoted(name)} to use as {role}. It has {listed(list(self.columns), 30)}.",
                {"fix": "labels"},
            )
        return found

    def where(self, rows: np.ndarray) -> str:
        return f"row{'s' if len(rows) > 1 else ''} {listed(self.lines[rows], 5)} of the file"

    def keep(self, wanted: np.ndarray) -> None:
        mask = pa.array(wanted)
        for name, column in self.columns.items():
            self.columns[name] = column.filter(mask)
        self.lines = self.lines[wanted]


def within_limits(rows: int = 0, columns: int = 0, size: int = 0) -> None:
    if size > MOST_BYTES:
        raise Refusal("Unpacked, the table is larger than the limit of 1 GiB. Save a sample of its rows.")
    if rows > MOST_ROWS:
        raise Refusal(f"The table has more rows than the limit of {MOST_ROWS:,}. Save a sample of them.")
    if columns > MOST_COLUMNS:
        raise Refusal(f"The table has {columns:,} columns, and the limit is {MOST_COLUMNS:,}. Save only those needed.")


def named(headings: Sequence[str]) -> tuple[list[str], dict[str, str]]:
    """Distinct names, made as pandas makes them, since a model may have been trained on those; and the repeats."""
    plain = [heading.strip(" \t\r\n\xa0\ufeff\u200b") or f"Unnamed: {j}" for j, heading in enumerate(headings)]
    taken, seen, names, repeats = set(plain), Counter[str](), [], {}
    for heading in plain:
        name = heading
        while seen[heading] and name in taken:
            name = f"{heading}.{seen[heading]}"
            seen[heading] += name in taken
        if name != heading:
            repeats[name] = heading
        seen[heading] += 1
        taken.add(name)
        names.append(name)
    return names, repeats


def is_text(column: pa.ChunkedArray) -> bool:
    return pa.types.is_string(column.type) or pa.types.is_large_string(column.type)


def is_prose(column: pa.ChunkedArray) -> bool:
    """Free text: several words to a cell, and mostly different ones."""
    if not is_text(column):
        return False
    filled = column[:1000].filter(pc.not_equal(column[:1000], ""))
    return 2 * len(filled.unique()) > len(filled) and pc.mean(pc.count_substring(filled, " ")).as_py() >= 4


def flags(mask: pa.ChunkedArray) -> np.ndarray:
    return mask.fill_null(False).to_numpy(zero_copy_only=False)


def tidy(cells: Cells, headings: Sequence[str]) -> None:
    """Take out what people put around a table's rows: gaps, the header again, a total, a footnote."""
    columns = list(cells.columns.values())
    unwanted = np.zeros(len(cells), bool)
    if len(columns) > 1:
        unwanted[_rows_where(columns, lambda j, column: _blank(column))] = True
    else:  # there, an empty line among the others is a missing value
        unwanted[np.flatnonzero(~flags(_blank(columns[0]))).max(initial=-1) + 1 :] = True
    if cells.header and len(columns) > 1:
        unwanted[_rows_where(columns, lambda j, column: pc.equal(column, headings[j]))] = True
    if cells.header and len(cells) > 3 and not unwanted[0] and _holds_units(columns):
        unwanted[0] = True
        cells.notes.append(f"Skipped {cells.where(np.array([0]))}: the units below the header.")
    closing = []
    for row in np.flatnonzero(~unwanted)[:-8:-1]:
        if not _closes(columns, row):
            break
        closing.append(row)
    if closing:
        unwanted[closing] = True
        cells.notes.append(f"Skipped {cells.where(np.sort(closing))}: a total or a note below the table.")
    del columns
    if unwanted.any():
        cells.keep(~unwanted)
    for name, heading in zip(list(cells.columns), headings, strict=True):
        spare = not heading.strip() if cells.header else name == f"column {len(headings)}"
        if spare and not flags(pc.invert(_blank(cells.columns[name]))).any():
            del cells.columns[name]


def skipped_note(count: int, what: str) -> list[str]:
    return [f"Skipped {counted(count, 'line')} {what}."] if count else []


def _blank(column: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.or_(pc.equal(column, ""), pc.utf8_is_space(column))


def _rows_where(columns: list[pa.ChunkedArray], test: Callable[[int, pa.ChunkedArray], pa.ChunkedArray]) -> np.ndarray:
    """The rows that pass in every column. Each column is asked only about those still left."""
    rows = np.flatnonzero(flags(test(0, columns[0])))
    for j, column in enumerate(columns[1:], 1):
        if not len(rows):
            break
        rows = rows[flags(test(j, column.take(rows)))]
    return rows


def _holds_units(columns: list[pa.ChunkedArray]) -> bool:
    """The first row has words over two or more columns of numbers, and nothing else."""
    units = 0
    for column in columns:
        top, *below = (cell.strip() for cell in column[:4].to_pylist())
        if top and (
            top in MISSING_WORDS or NUMBER.fullmatch(top) or not all(map(NUMBER.fullmatch, filter(None, below)))
        ):
            return False
        units += bool(top)
    return units > 1


def _closes(columns: list[pa.ChunkedArray], row: int) -> bool:
    """A last row with words where the rows above have none like them."""
    first = columns[0][row].as_py().strip()
    if not any(map(str.isalpha, first)) or len(columns) < 2 or row < 2:
        return False
    total = relaxed(first).rstrip(":") in TOTALS
    lone = (" " in first or first.startswith("#")) and not any(column[row].as_py().strip() for column in columns[1:])
    return (total or (lone and len(columns) > 2)) and pc.index(columns[0], columns[0][row]).as_py() == row
