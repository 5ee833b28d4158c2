"""Find the separator and the header in a table's first lines, with the help of the model's column names."""

import csv
import io
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice

from models.description import Input
from workspace.tables.spelling import MISSING_WORDS, NUMBER, letters, relaxed

SEPARATORS = {"\t": "tabs", ";": "semicolons", "|": "bars", ",": "commas", " ": "spaces"}  # a tie goes to the first
FIRST_ROWS = 60

csv.field_size_limit(1 << 30)


@dataclass(frozen=True)
class Layout:
    start: int  # how many rows come before the first row of data
    width: int
    headings: list[str] | None
    titles: int  # rows with something in them above the header
    matched: int  # headings that the model knows
    regular: bool  # nearly all rows are as wide as each other


def separated(text: str, whole: bool, inputs: Sequence[Input], header: bool | None) -> tuple[str, Layout, int]:
    """The separator, the layout, and how many characters of `text` precede the data."""
    found = []
    for separator in SEPARATORS:
        if separator not in text and separator != ",":
            continue
        stream, rows, ends = io.StringIO(text, newline=""), [], [0]
        for row in islice(csv.reader(stream, delimiter=separator, skipinitialspace=True), FIRST_ROWS):
            rows.append(row)
            ends.append(stream.tell())
        if not whole and ends[-1] == len(text) and len(rows) > 1:
            rows.pop()
        layout = laid_out(rows, inputs, header)
        if separator == " " and not layout.matched and not _mostly_numbers(rows[layout.start :]):
            continue
        splits = layout.width > 1 and layout.regular
        rank = (layout.matched, splits and separator != " ", splits, layout.regular, layout.width > 1)
        found.append((rank, separator, layout, ends[layout.start]))
    return max(found, key=lambda each: each[0])[1:]


def laid_out(rows: Sequence[Sequence[str]], inputs: Sequence[Input], header: bool | None) -> Layout:
    filled = {i: count for i, row in enumerate(rows) if (count := sum(bool(cell.strip()) for cell in row))}
    if not filled:
        return Layout(len(rows), 1, None, 0, 0, False)
    names = {letters(each.name) for each in inputs if each.name and not each.name.isdigit()} - {""}
    worded = [i for i in filled if names and not _mostly_numbers([rows[i][:20]])] or list(filled)[:1]
    matches = {i: len(names & set(map(letters, rows[i]))) if names else 0 for i in worded[:30]}
    exact = {each.name for each in inputs}  # these count even if they are numbers, such as years
    matches |= {i: len(exact) for i in list(filled)[:5] if exact and exact <= {cell.strip() for cell in rows[i]}}
    top = max(matches, key=matches.__getitem__)
    matched = matches[top] if header is not False else 0
    if not matched:
        fullest = max(filled.values())
        usual = Counter(len(rows[i]) for i in reversed(filled)).most_common(1)[0][0]
        top = next(
            (i for i in filled if 2 * filled[i] > fullest and len(rows[i]) >= usual - 1 and not _remark(rows[i])),
            next(iter(filled)),
        )
    below = [rows[i] for i in filled if i > top]
    if header is None:
        header = bool(matched) or _is_header(rows[top], below, inputs)
    body = below if header and below else [rows[top], *below]
    width, agreeing = Counter(map(len, body)).most_common(1)[0]
    headings = _fitted(list(rows[top]), body, width) if header else None
    regular = agreeing >= 0.8 * len(body) and (headings is None or (len(headings) == width and len(rows[top]) > 1))
    regular = regular or width == len(rows[top]) == 1 == len(max(body, key=len))
    titles = sum(i < top for i in filled)
    return Layout(top + header, len(headings) if headings else width, headings, titles, matched, regular)


def _remark(row: Sequence[str]) -> bool:
    return row[0].startswith(("# ", "sep="))


def _mostly_numbers(rows: Sequence[Sequence[str]]) -> bool:
    cells = [cell for row in rows[:5] for cell in row if cell.strip()]
    return 2 * sum(bool(NUMBER.fullmatch(cell)) for cell in cells) > len(cells)


def _is_header(row: Sequence[str], below: Sequence[Sequence[str]], inputs: Sequence[Input]) -> bool:
    cells = [cell.strip() for cell in row]
    numbered = cells[1:] if cells[0] == "" else cells
    if len(numbered) > 2 and numbered[:-1] == [str(j) for j in range(len(numbered) - 1)]:
        return True  # pandas wrote a frame that had no names
    columns = [[other[j].strip() for other in below if j < len(other)] for j in range(len(cells))]
    over_numbers = [
        cell
        for cell, column in zip(cells, columns, strict=True)
        if cell not in MISSING_WORDS and _mostly_numbers([column])
    ]
    if over_numbers:
        return not all(NUMBER.fullmatch(cell) for cell in over_numbers)
    levels = {relaxed(level) for each in inputs for level in each.levels or ()}
    recurs = [cell in column or relaxed(cell) in levels for cell, column in zip(cells, columns, strict=True) if cell]
    return 2 * sum(recurs) < len(recurs)


def _fitted(headings: list[str], body: Sequence[Sequence[str]], width: int) -> list[str]:
    """Headings for rows that end in a separator, or that begin with R's row names."""
    while len(headings) > width and not headings[-1].strip():
        headings.pop()
    if len(headings) < width and not any(cell.strip() for row in body for cell in row[len(headings) :]):
        return headings + [""] * (width - len(headings))
    row_names = len(headings) == width - 1 > 1 and len({row[0] for row in body}) == len(body)
    return ["", *headings] if row_names and all(len(row) == width for row in body) else headings
