"""Columns that name a row or hold its outcome."""

import re
from collections.abc import Iterable, Sequence

import pyarrow as pa
import pyarrow.compute as pc

from models.description import Value
from workspace.tables.cells import Cells, is_text
from workspace.tables.spelling import relaxed

INDEX = re.compile(r"Unnamed: 0(\.\d+)?|__index_level_\d+__|index|level_0|row\.?names", re.IGNORECASE)
ID = re.compile(r"(?i:(^|[\W_])(id|uuid|guid|key|row ?number)$|^id[\W_]|^(customer|user|client|row)id$)|[a-z]I[Dd]$")
OUTCOMES = {"target", "label", "labels", "y", "class", "outcome", "response", "y true", "actual", "ground truth"}


def is_index(name: str) -> bool:
    return bool(INDEX.fullmatch(name))


def is_outcome(name: str) -> bool:
    return relaxed(name) in OUTCOMES


def is_id(cells: Cells, name: str) -> bool:
    return bool(ID.search(name)) and _all_different(cells.columns[name])


def chosen_targets(cells: Cells) -> tuple[str, ...] | None:
    target = cells.reading.target
    if isinstance(target, str):
        several = target not in cells.columns and all(part.strip() in cells.columns for part in target.split(","))
        target = tuple(target.split(",")) if several else (target,) if target else None
    return None if target is None else tuple(cells.find(name, "the target") for name in target)


def chosen_id(cells: Cells) -> str | None:
    return cells.find(cells.reading.id_column, "the ID") if cells.reading.id_column else None


def proposed_id(cells: Cells, spare: Iterable[str]) -> str | None:
    """A column that is called an ID, or else one of short words that never repeat."""
    spare = list(spare)
    called = next((name for name in spare if is_id(cells, name)), None)
    return called or next((name for name in spare if _names_rows(cells.columns[name])), None)


def lone_classes(cells: Cells, names: Sequence[str], classes: Sequence[Value]) -> set[str]:
    """The one column with as many values as there are classes, if it stands at an end, as targets do."""
    fitting = {name for name in names if len(cells.columns[name][:100_000].unique()) == len(classes) > 1}
    return fitting if fitting in ({names[0]}, {names[-1]}) else set()


def _all_different(column: pa.ChunkedArray) -> bool:
    return all(len(part.unique()) == len(part) for part in (column[:1000], column))


def _names_rows(column: pa.ChunkedArray) -> bool:
    if not is_text(column) or len(column) < 20:
        return False
    worded = pc.all(pc.match_substring_regex(column[:1000], r"^.{0,60}\pL{2}.{0,40}$|^\pL.{0,20}$")).as_py()
    return bool(worded) and pc.mean(pc.utf8_length(column[:1000])).as_py() <= 40 and _all_different(column)
