"""Numbers as people write them, read exactly."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from models.errors import Refusal
from workspace.tables.cells import Cells, flags, is_text
from workspace.tables.spelling import MISSING_WORDS, listed, quoted

NO_NUMBER = {word.lower() for word in MISSING_WORDS} | {"?", "-", "--", "–", "—", ".", "n.a.", "missing"}
GROUPING = r"[ '’\x{a0}\x{202f}\x{2009}]"
PATTERNS = {
    mark: rf"^[-+]?((\d+|[1-9]\d{{0,2}}(({other}|{GROUPING})\d{{3}})+|[1-9]\d?(,\d\d)+,\d{{3}})"
    rf"([{mark}]\d*)?|[{mark}]\d+)([eE][-+]?\d+)?$"
    for mark, other in ((".", ","), (",", r"\."))
}


class NotNumbers(Refusal):
    """A column holds something else."""


def decimal_mark(cells: Cells) -> str | None:
    """The mark that the first rows show in numbers which can be read in only one way."""
    rows = max(20_000 // len(cells.columns), 20)
    chunks = [chunk for each in cells.columns.values() if each.type == pa.string() for chunk in each[:rows].chunks]
    if not chunks:
        return None
    text = pc.utf8_trim(pa.concat_arrays(chunks), " $€£¥\xa0")
    point, comma = (flags(pc.match_substring_regex(text, PATTERNS[mark])) for mark in ".,")
    lead = int((point & ~comma).sum() - (comma & ~point).sum())
    return "." if lead > 0 else "," if lead < 0 else None


def as_numbers(cells: Cells, name: str) -> np.ndarray:
    """Integers where every cell is written as one, else floats. True and false are 1 and 0."""
    column = cells.columns[name]
    if pa.types.is_temporal(column.type):
        raise NotNumbers(f"{quoted(name)} holds dates where numbers are needed.")
    if is_text(column):
        column = _parsed(cells, name)
    whole = not column.null_count and column.type != pa.uint64() and not pa.types.is_floating(column.type)
    values = column.cast(pa.int64() if whole else pa.float64(), safe=False).to_numpy()
    if whole or not (infinite := np.isinf(values)).any():
        return values
    words = [str(cell).strip() for cell in cells.columns[name].filter(infinite).unique().to_pylist()]
    if set(words) <= set(cells.reading.missing_words):
        return np.where(infinite, np.nan, values)
    raise Refusal(
        f"{quoted(name)} is infinite in {cells.where(np.flatnonzero(infinite))}. Mend that, or read it as missing.",
        {"fix": "missing_words", "words": words},
    )


def _cast(text: pa.ChunkedArray) -> pa.ChunkedArray | None:
    for kind in (pa.int64(), pa.float64()):
        with suppress(pa.ArrowInvalid):
            text[:20].cast(kind)  # a cast goes on past its first failure
            values = text.cast(kind)
            hexadecimal = kind == pa.int64() and pc.any(pc.starts_with(text, "0x")).as_py()
            return None if hexadecimal else values
    return None


def _without(text: pa.ChunkedArray, missing: pa.ChunkedArray) -> pa.ChunkedArray:
    return pc.if_else(missing, pa.scalar(None, text.type), text) if pc.any(missing).as_py() else text


def _parsed(cells: Cells, name: str) -> pa.ChunkedArray:
    saved, own_words = cells.columns[name], cells.reading.missing_words
    # Semicolons come from places where 1.234 is a thousand and more.
    point_is_decimal = cells.decimal == "." or (cells.decimal is None and cells.separator != ";")
    if point_is_decimal and not own_words and (plain := _cast(_without(saved, pc.equal(saved, "")))) is not None:
        return plain

    text = pc.utf8_lower(pc.utf8_trim_whitespace(saved))
    text = _without(text, pc.is_in(text, pa.array([*NO_NUMBER, *map(str.lower, own_words)], text.type)))
    if point_is_decimal and (plain := _cast(text)) is not None:
        return plain
    if pc.all(pc.is_in(text, pa.array(["true", "false", None], text.type))).as_py():
        return pc.equal(text, "true")

    text = pc.replace_substring(text, "−", "-")
    if pc.any(pc.match_substring_regex(text, "[$€£¥₹(']|-$")).as_py():
        text = pc.replace_substring_regex(text, r"^'|[\s\x{a0}]*[$€£¥₹][\s\x{a0}]*", "")
        text = pc.replace_substring_regex(text, r"^\((.+)\)$|^(.+)-$", r"-\1\2")  # as accountants write a loss
    unfit = {mark: flags(pc.invert(pc.match_substring_regex(text, PATTERNS[mark]))) for mark in ".,"}
    marks = [mark for mark in ".," if not unfit[mark].any()]
    if not marks:
        raise _not_numbers(cells, name, np.flatnonzero(min(unfit.values(), key=np.count_nonzero)))
    mark = cells.decimal if cells.decimal in marks else marks[0]
    if len(marks) == 2 and cells.decimal is None:
        _refuse_if_ambiguous(cells, name, text)
    text = pc.replace_substring_regex(text, f"{GROUPING}|^[+]|[{',' if mark == '.' else '.'}]", "")
    return _cast(pc.replace_substring(text, ",", "."))


def _refuse_if_ambiguous(cells: Cells, name: str, text: pa.ChunkedArray) -> None:
    rows = np.flatnonzero(flags(pc.match_substring_regex(text, "[.,]")))[:1]
    if len(rows):
        example = text[rows[0]].as_py()
        raise Refusal(
            f"{quoted(example)} in {quoted(name)} ({cells.where(rows)}) can be read in two ways: its mark may set "
            "off decimals or thousands. Say which mark this table uses for decimals.",
            {"fix": "decimal"},
        )


def _not_numbers(cells: Cells, name: str, rows: np.ndarray) -> NotNumbers:
    column = cells.columns[name]
    words = [word.strip() for word in column.take(rows[:10_000]).unique().to_pylist()]
    found = f"{quoted(name)} must hold numbers, but has {listed(words, 4)} in {cells.where(rows)}."
    if 2 * len(rows) < len(column) and len(words) <= 20:
        return NotNumbers(
            f"{found} Mend those cells, or read them as missing.", {"fix": "missing_words", "words": words}
        )
    return NotNumbers(
        f"{found} If the column was turned into numbers before training, upload the table as it was then, or add "
        "the encoder or a .py file whose predict(frame) prepares it."
    )
