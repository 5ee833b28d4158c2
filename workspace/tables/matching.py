"""Which column of the table feeds each input of the model."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass

from msgspec.structs import replace

from explainers.table_report import Match
from models.description import Input, Value
from models.errors import Refusal
from workspace.tables.cells import Cells, is_prose
from workspace.tables.levels import amount, distinct, recogniser
from workspace.tables.spelling import counted, letters, listed, quoted, relaxed, unambiguous

PLACEHOLDER = re.compile(r"(x|f|column_|feature_?)?\d+", re.IGNORECASE)
PREPARE = "If columns were prepared before training, upload the table as it was then, or add a .py file that does so."


@dataclass
class Feed:
    input: Input  # always with a name
    match: Match
    level: Value = None  # for a dummy that is made from its source column

    @property
    def name(self) -> str:
        return self.match.input

    @property
    def column(self) -> str | None:
        return self.match.column


def is_named(inputs: Sequence[Input] | None, cells: Cells) -> bool:
    """False too where the names cannot help: the table has none, or a library made them up."""
    if inputs is None or not all(each.name for each in inputs) or not cells.header:
        return False
    made_up = all(PLACEHOLDER.fullmatch(str(each.name)) for each in inputs)
    return not made_up or bool({letters(each.name) for each in inputs} & set(map(letters, cells.columns)))


def by_name(cells: Cells, inputs: Sequence[Input]) -> list[Feed]:
    names = [str(each.name) for each in inputs]
    chosen = {name: column for name, column in cells.reading.columns.items() if name in names}
    found = {name: Match(name, cells.find(column, quoted(name)), "chosen") for name, column in chosen.items()}
    if len({match.column for match in found.values()}) < len(found):
        raise Refusal("One column is chosen for two inputs. Give each input a column of its own.", {"fix": "columns"})
    for key in (str.strip, relaxed, letters):
        taken = {match.column for match in found.values()}
        free = unambiguous((column for column in cells.columns if column not in taken), key)
        for likeness, name in unambiguous((name for name in names if name not in found), key).items():
            if likeness in free:
                found[name] = Match(name, free[likeness], "name" if key is str.strip else "similar name")
    _refuse_repeats(cells, found.values())
    levels = _dummies_of_columns(cells, [name for name in names if name not in found], found)

    absent = [each.name for each in inputs if each.used and each.name not in found]
    if absent:
        spare = [column for column in cells.columns if column not in {match.column for match in found.values()}]
        offer = f"Its other columns are {listed(spare, 12)}." if spare else "It has no other columns."
        raise Refusal(
            f"The model takes {counted(len(inputs), 'column')}, and the table lacks {len(absent):,} of them: "
            f"{listed(absent, 12)}. {offer} Match them by hand if only the names differ. {PREPARE}",
            {"fix": "columns", "absent": absent, "spare": spare},
        )
    return [
        Feed(each, found.get(name, Match(name, None, "unused")), levels.get(name))
        for name, each in zip(names, inputs, strict=True)
    ]


def by_position(
    cells: Cells, inputs: Sequence[Input] | None, labels: Collection[str], likely: Collection[str]
) -> list[Feed]:
    """`labels` are never features, and `likely` labels are none unless the model needs that many columns."""
    if cells.reading.features is not None:
        columns = [cells.find(name, "a feature") for name in cells.reading.features]
        if len(set(columns)) < len(columns):
            raise Refusal("One column is chosen twice. Give each input a column of its own.", {"fix": "features"})
    else:
        offered = [name for name in cells.columns if name not in labels]
        columns = [name for name in offered if name not in likely]
        if inputs is not None and len(columns) < len(inputs) == len(offered):
            columns = offered
        if inputs is not None and [each.kind for each in inputs] == ["text"] and len(offered) > 1:
            prose = [name for name in offered if is_prose(cells.columns[name])]
            if len(prose) == 1:
                columns = prose
                cells.notes.append(f"The model takes one text, and {quoted(prose[0])} is the only column of free text.")
    if not columns or (inputs is not None and len(columns) != len(inputs)):
        raise _miscounted(cells, inputs or (), columns)
    how = "position" if cells.reading.features is None else "chosen"
    feeds = []
    for column, each in zip(columns, inputs or [Input()] * len(columns), strict=True):
        name = each.name or column
        feeds.append(Feed(replace(each, name=name), Match(name, column, how if inputs else "name")))  # type: ignore[arg-type]
    return feeds


def _miscounted(cells: Cells, inputs: Sequence[Input], columns: list[str]) -> Refusal:
    details = {"fix": "features", "count": len(inputs), "offered": columns}
    if not inputs:
        return Refusal("No column is left for the model. Choose the columns that it takes.", details)
    unnamed = "does not record their names" if cells.header else "the table has no header to match them by"
    advice = (
        "Name the target and the ID, or choose the model's columns in order." if len(columns) > len(inputs) else PREPARE
    )
    return Refusal(
        f"The model takes {counted(len(inputs), 'column')}, and {unnamed}. "
        f"The table offers {len(columns):,}: {listed(columns, 12)}. {advice}",
        details,
    )


def _refuse_repeats(cells: Cells, matches: Collection[Match]) -> None:
    how = {match.column: match.how for match in matches}
    for copy, heading in cells.repeats.items():
        guessed = how.get(heading, "chosen") != "chosen" and copy not in how
        if guessed and copy in cells.columns and not cells.columns[copy].equals(cells.columns[heading]):
            raise Refusal(
                f"Two different columns are headed {quoted(heading)}. Choose the one that the model takes.",
                {
                    "fix": "columns",
                    "absent": [m.input for m in matches if m.column == heading],
                    "spare": [heading, copy],
                },
            )


def _dummies_of_columns(cells: Cells, absent: list[str], found: dict[str, Match]) -> dict[str, Value]:
    """Add to `found` the inputs that `get_dummies` makes of a spare column, and give each one's level."""
    taken = {match.column for match in found.values()}
    spare = unambiguous((column for column in cells.columns if column not in taken), relaxed)
    suffixes: dict[str, dict[str, str]] = {}
    for name in absent:
        cuts = [mark.start() for mark in re.finditer("[_=]", name)]
        cut = next((cut for cut in reversed(cuts) if relaxed(name[:cut]) in spare), None)
        if cut is not None:
            suffixes.setdefault(spare[relaxed(name[:cut])], {})[name[cut + 1 :]] = name
    levels: dict[str, Value] = {}
    for column, names in suffixes.items():
        values = [value for value in distinct(cells.columns[column])[1] if value is not None]
        recognise, unpunctuated = recogniser(list(names), values), unambiguous(values, letters)
        spelled = {
            suffix: unpunctuated[key]
            for key, suffix in unambiguous(names, letters).items()
            if key in unpunctuated and amount(suffix) is None
        }
        spelled |= {str(suffix): value for value in reversed(values) if (suffix := recognise(value)) is not None}
        if spelled:
            for suffix, name in names.items():
                found[name], levels[name] = Match(name, column, "dummy"), str(spelled.get(suffix, suffix)).strip()
    return levels
