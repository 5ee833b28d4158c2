"""From a file to its cells. The format is told by content."""

import bz2
import csv
import gzip
import io
import lzma
import re
import zipfile
import zlib
from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import IO, Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
from charset_normalizer import from_bytes

from models.description import Input
from models.errors import Refusal
from workspace.tables.cells import (
    MOST_BYTES,
    MOST_COLUMNS,
    MOST_ROWS,
    Cells,
    is_text,
    named,
    skipped_note,
    tidy,
    within_limits,
)
from workspace.tables.layout import FIRST_ROWS, SEPARATORS, Layout, laid_out, separated
from workspace.tables.numbers import decimal_mark
from workspace.tables.reading import Reading
from workspace.tables.spelling import counted, listed, quoted

PACKINGS: dict[bytes, Any] = {
    b"\x1f\x8b": gzip.open,
    b"\xfd7zXZ": lzma.open,
    **{b"BZh%d" % level: bz2.open for level in range(1, 10)},
}
OLD_EXCEL = b"\xd0\xcf\x11\xe0"
FIRST_BYTES = 1 << 19
ACCEPTED = "Save it as CSV, TSV, xlsx or Parquet."


def read(path: Path, reading: Reading, inputs: Sequence[Input] = ()) -> Cells:
    try:
        cells = _read(path, reading, inputs)
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile, csv.Error, pa.ArrowException) as error:
        cause = " ".join(str(error).split())[:200]
        raise Refusal(f"{path.name} is damaged or cut short ({cause}). Save it again.") from error
    if not len(cells) or not cells.columns:
        raise Refusal(f"{path.name} has no rows of data.")
    within_limits(len(cells), len(cells.columns))
    cells.decimal = reading.decimal or decimal_mark(cells)
    return cells


def _read(path: Path, reading: Reading, inputs: Sequence[Input]) -> Cells:
    with path.open("rb") as file:
        magic = file.read(8)
    if magic.startswith(b"PAR1"):
        return _parquet(path, reading)
    if magic.startswith(OLD_EXCEL):
        return _workbook(path, reading, inputs)
    if magic.startswith(b"PK\x03\x04"):
        return _zipped(path, reading, inputs)
    unpack = next((opener for start, opener in PACKINGS.items() if magic.startswith(start)), None)
    if unpack is None:
        return _delimited(path.read_bytes(), path.name, reading, inputs)
    with unpack(path) as stream:
        return _delimited(_unpacked(stream), path.name, reading, inputs)


def _unpacked(stream: IO[bytes]) -> bytes:
    """Measured before it is kept, so that a file past the limit costs no memory."""
    size = 0
    while size <= MOST_BYTES and (block := stream.read(1 << 22)):
        size += len(block)
    within_limits(size=size)
    stream.seek(0)
    return stream.read(size)


def _zipped(path: Path, reading: Reading, inputs: Sequence[Input]) -> Cells:
    with zipfile.ZipFile(path) as archive:
        members = [each for each in archive.infolist() if not each.is_dir() and "__MACOSX" not in each.filename]
        names = [each.filename for each in members]
        within_limits(size=sum(each.file_size for each in members))
        if any(each.flag_bits & 1 for each in members):
            raise Refusal(f"{path.name} is protected by a password. Save it without one.")
        if "content.xml" in names or any(name.startswith("xl/") for name in names):
            for name in names:
                if name.startswith("xl/worksheets/") and name.endswith(".xml"):
                    _check_extent(archive.open(name).read(4096))
            return _workbook(path, reading, inputs)
        if len(members) != 1:
            raise Refusal(f"{path.name} holds {counted(len(names), 'file')}, not one table. Upload the table alone.")
        return _delimited(archive.read(members[0]), path.name, reading, inputs)


def _check_extent(sheet_start: bytes) -> None:
    """A sheet is read as a full rectangle, however few of its cells are filled."""
    if extent := re.search(rb'dimension ref="\w+:([A-Z]+)(\d+)"', sheet_start):
        columns = sum((letter - 64) * 26**k for k, letter in enumerate(reversed(extent[1])))
        within_limits(columns=columns, size=8 * columns * int(extent[2]))


def _parquet(path: Path, reading: Reading) -> Cells:
    from pyarrow.parquet import ParquetFile

    with ParquetFile(path) as file:
        about = file.metadata
        size = sum(about.row_group(k).total_byte_size for k in range(about.num_row_groups))
        within_limits(about.num_rows, len(file.schema_arrow), max(size, 4 * about.num_rows * about.num_columns))
        table = file.read(use_threads=False)
    names, repeats = named(table.column_names)
    cells = Cells({}, np.arange(1, len(table) + 1, dtype=np.int32), reading, "Parquet", repeats=repeats)
    for name, column in zip(names, table.columns, strict=True):
        if pa.types.is_dictionary(column.type):
            column = column.cast(column.type.value_type)
        if pa.types.is_nested(column.type) or "binary" in str(column.type):
            cells.notes.append(f"Skipped {quoted(name)}, which holds {column.type} and not single values.")
        elif pa.types.is_timestamp(column.type) and column.type.tz:
            cells.columns[name] = pc.local_timestamp(column)
        elif is_text(column) or re.match("u?int|float|double|bool|timestamp|date", str(column.type)):
            cells.columns[name] = column
        else:
            cells.columns[name] = column.cast(pa.string())
    return cells


def _workbook(path: Path, reading: Reading, inputs: Sequence[Input]) -> Cells:
    from python_calamine import CalamineError, CalamineWorkbook

    try:
        with path.open("rb") as file:
            book = CalamineWorkbook.from_filelike(file)
        sheets = tuple(book.sheet_names)
        if reading.sheet is not None and reading.sheet not in sheets:
            raise Refusal(f"{path.name} has no sheet {quoted(reading.sheet)}. It has {listed(sheets)}.")
        found = []
        for name in [reading.sheet] if reading.sheet else sheets:
            sheet = book.get_sheet_by_name(name, load_merged_cells=False)
            first = [list(map(_written, row)) for row in sheet.to_python(nrows=FIRST_ROWS)]
            found.append((sheet, laid_out(first, inputs, reading.header)))
    except CalamineError as error:
        raise Refusal(f"{path.name} cannot be read as a workbook ({error}). {ACCEPTED}") from error
    sheet, layout = max(found, key=lambda each: (each[1].matched, each[0].height * each[0].width))
    within_limits(sheet.height, sheet.width)
    rows = sheet.to_python()[layout.start :]
    if not rows:
        raise Refusal(f"{path.name} has no rows of data.")
    columns = [pa.chunked_array([list(map(_written, column))], pa.string()) for column in zip(*rows, strict=True)]
    lines = np.arange(len(rows), dtype=np.int32) + (sheet.start or (0, 0))[0] + layout.start + 1
    cells = _cells(columns, lines, layout, reading, "Workbook")
    cells.sheets, cells.sheet = sheets, sheet.name
    return cells


def _written(cell: Any) -> str:
    """A workbook's cell as text that reads back to the same value."""
    if isinstance(cell, float):
        return repr(cell).removesuffix(".0")
    return str(cell).removesuffix(" 00:00:00") if isinstance(cell, datetime) else str(cell)


def _delimited(raw: bytes, name: str, reading: Reading, inputs: Sequence[Input]) -> Cells:
    # One character to judge by, so that valid UTF-8 is never outvoted for looking odd.
    decoded = from_bytes(raw, 1, 1, cp_isolation=["utf_8", "utf_16", "cp1252"], preemptive_behaviour=False).best()
    if decoded is None or (first := str(decoded)[:FIRST_BYTES]).count("\0") > len(first) / 20:
        raise Refusal(f"{name} is not a table, or its text is not in UTF-8, UTF-16 or Windows-1252. {ACCEPTED}")
    if first.lstrip().startswith(("{", "[{", "[\n", "[[", "<?xml", "<!", "<html", "%PDF")):
        raise Refusal(f"{name} holds JSON, markup or a document, not a table. {ACCEPTED}")
    text = raw.removeprefix(b"\xef\xbb\xbf") if decoded.encoding == "utf_8" else decoded.output()
    del raw, decoded
    separator, layout, skip = separated(first, len(first) < FIRST_BYTES, inputs, reading.header)
    within_limits(columns=layout.width - (layout.width == MOST_COLUMNS + 1))  # the last may yet prove empty
    body = pa.py_buffer(text)[len(first[:skip].encode()) :]
    if separator == " " or f'{separator} "' in first:
        body = _respaced(body, separator)
    del text
    if not body.size:
        raise Refusal(f"{name} has no rows of data.")
    columns, lines, remarks = _split(body, separator, layout, name)
    del body
    kind = "CSV" if layout.width == 1 else f"CSV separated by {SEPARATORS[separator]}"
    cells = _cells(columns, lines, layout, reading, kind)
    cells.separator = separator
    cells.notes += skipped_note(len(remarks), "of comment")
    return cells


def _respaced(body: pa.Buffer, separator: str) -> pa.Buffer:
    """Without spaces after separators, which Arrow takes for cells or for the start of one."""
    lines = io.TextIOWrapper(pa.BufferReader(body), "utf-8", newline="")
    rows = csv.reader((line.lstrip(" ") for line in lines), delimiter=separator, skipinitialspace=True)
    written = io.StringIO()
    csv.writer(written, delimiter=separator).writerows(rows)
    return pa.py_buffer(written.getvalue().encode())


def _split(body: pa.Buffer, separator: str, layout: Layout, name: str) -> tuple[list[Any], np.ndarray, list[int]]:
    """The columns, each row's number, and the numbers of the comment lines."""
    gaps: list[int] = []
    remarks: list[int] = []
    uneven: list[Any] = []

    def on_uneven(row: Any) -> str:
        if not row.text.strip(f' \t"{separator}'):
            gaps.append(row.number)
        elif row.text.startswith("#"):
            remarks.append(row.number)
        else:
            uneven.append(row)
        return "error" if len(uneven) > 5 else "skip"

    def refusal() -> Refusal:
        return Refusal(
            f"Row {uneven[0].number + layout.start} of {name} has {counted(uneven[0].actual_columns, 'cell')} where "
            f"{layout.width} are expected: {quoted(uneven[0].text)}. The file may be cut short, or a cell may hold "
            f"{SEPARATORS[separator]} and lack quotes. Mend that row, or save the table again."
        )

    keys = [str(j) for j in range(layout.width)]
    batches, count = [], 0
    try:
        for batch in pyarrow.csv.open_csv(
            body,
            pyarrow.csv.ReadOptions(column_names=keys, use_threads=False, block_size=1 << 24),
            pyarrow.csv.ParseOptions(
                delimiter=separator, newlines_in_values=True, ignore_empty_lines=False, invalid_row_handler=on_uneven
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(keys, pa.string()), check_utf8=False),
        ):
            batches.append(batch)
            count += len(batch)
            within_limits(rows=count - MOST_ROWS // 100)  # some may yet prove empty
    except pa.ArrowInvalid as error:
        if not uneven:
            raise
        raise refusal() from error
    skipped = np.array(gaps + remarks + [row.number for row in uneven], int)
    lines = np.delete(np.arange(1, count + len(skipped) + 1, dtype=np.int32), skipped - 1)
    if not count:
        raise refusal() if uneven else Refusal(f"{name} has no rows of data.")
    columns = pa.Table.from_batches(batches).columns
    if "\n" in columns[-1][-1].as_py() and not body[-min(body.size, 64) :].to_pybytes().rstrip().endswith(b'"'):
        raise Refusal(f"Row {lines[-1] + layout.start} of {name} opens a quote that is never closed. Mend that row.")
    last = max((lines[-k] for k in range(1, min(count, 9) + 1) if any(c[-k].as_py() for c in columns)), default=0)
    # Words on a line of their own after the last row are a footnote. Anything else may be a damaged row.
    if any(row.number < last or 2 * row.actual_columns > layout.width or " " not in row.text for row in uneven):
        raise refusal()
    return columns, lines + layout.start, remarks + [row.number for row in uneven]


def _cells(columns: list[Any], lines: np.ndarray, layout: Layout, reading: Reading, kind: str) -> Cells:
    headings = layout.headings or [f"column {j + 1}" for j in range(layout.width)]
    names, repeats = named(headings)
    cells = Cells(dict(zip(names, columns, strict=True)), lines, reading, kind, repeats=repeats)
    columns.clear()
    cells.header = layout.headings is not None
    cells.notes += skipped_note(layout.titles, "above the table")
    tidy(cells, headings)
    return cells
