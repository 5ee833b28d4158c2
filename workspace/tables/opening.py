"""Bring a table and a loaded model together."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from explainers.dataset import Dataset
from explainers.table_report import Concern, Match, TableReport
from models.description import UNSCORED, Description
from models.errors import Refusal
from models.examination import described
from models.hosted import HostedModel
from models.process import Host
from workspace.tables import columns, files, labels, matching, review, targets
from workspace.tables.cells import Cells
from workspace.tables.features import Features
from workspace.tables.matching import Feed
from workspace.tables.probing import Trial, accepted_features, with_types
from workspace.tables.reading import Reading
from workspace.tables.rejections import Rejection, rejections, sample_of
from workspace.tables.spelling import counted, listed, quoted


def open_table(
    path: Path, reading: Reading, host: Host, loaded: Any, pause: Callable[[], None] = lambda: None
) -> tuple[HostedModel, Dataset]:
    description = described(loaded)
    cells = files.read(path, reading, description.inputs or ())
    try:
        return open_cells(cells, description, host, loaded, pause)
    except Refusal as refusal:
        refusal.details |= {"columns": list(cells.columns), "sheets": list(cells.sheets), "header": cells.header}
        raise
    finally:
        cells.columns.clear()
        pa.default_memory_pool().release_unused()


def offer(path: Path, reading: Reading) -> str:
    """What the table has, for a message about a model that could not be put together."""
    try:
        names = list(files.read(path, reading).columns)
    except Refusal as refusal:
        return str(refusal)
    return f"The table has {counted(len(names), 'column')}: {listed(names, 12)}."


def open_cells(
    cells: Cells, description: Description, host: Host, loaded: Any, pause: Callable[[], None]
) -> tuple[HostedModel, Dataset]:
    target, id_column = labels.chosen_targets(cells), labels.chosen_id(cells)
    named = matching.is_named(description.inputs, cells)
    feeds = _feeds(cells, description, named, {*(target or ()), *filter(None, [id_column])}, target is None)
    read = {feed.column for feed in feeds if feed.input.used}
    if cells.reading.id_column is None:
        id_column = labels.proposed_id(cells, (name for name in cells.columns if name not in {*read, *(target or ())}))
    for feed in feeds:
        label = feed.column == id_column or feed.column in (target or ())
        if feed.column and not feed.input.used and (label or (target is None and labels.is_outcome(feed.column))):
            feed.match = Match(feed.name, None, "unused")

    trial, rows = Trial(host, loaded["handle"], pause), len(cells)
    features = accepted_features(cells, feeds, trial)
    warnings = list(_without_rejected(cells, feeds, features, trial))
    frame = features.frame
    model = HostedModel(host, loaded, features.binding, sample_of(frame), pause)
    answers = review.answers_for(model, frame)

    spare = [name for name in cells.columns if name not in features.consumed and name not in frame]
    if target is None:
        outcomes = targets.proposed(cells, (name for name in spare if name != id_column), model.about, answers)
    else:
        outcomes = targets.outcomes(cells, target, model.about, answers)
    spare += [name for name in (*outcomes.columns, id_column) if name and name not in frame and name not in spare]
    extras = pd.DataFrame({name: columns.extra(cells, name) for name in spare}, index=frame.index, copy=False)
    data = Dataset(frame, extras, outcomes.values, outcomes.columns, id_column, outcomes.class_names, features.fills)
    if not model.about.estimates_outcome:
        data.without_targets = UNSCORED
    data.report = TableReport(
        format=cells.format,
        sheets=cells.sheets,
        sheet=cells.sheet,
        header=cells.header,
        columns=tuple(cells.columns),
        named=named,
        matches=tuple(feed.match for feed in feeds),
        dummies=tuple(features.dummies),
        classes=outcomes.classes,
        examples=review.examples(answers, data),
        left_out=rows - len(cells),
        notes=tuple(dict.fromkeys(filter(None, [*cells.notes, outcomes.note]))),
        warnings=(*review.concerns(model.about, answers, data), *_concerns(feeds, features, outcomes), *warnings),
    )
    return model, data


def _feeds(cells: Cells, description: Description, named: bool, chosen: set[str], seek_target: bool) -> list[Feed]:
    inputs = description.inputs
    if named and inputs:
        return matching.by_name(cells, inputs)
    likely = {name for name in cells.columns if labels.is_id(cells, name)}
    never = {name for name in cells.columns if labels.is_index(name) or (seek_target and labels.is_outcome(name))}
    # "y" is as often a coordinate as a target.
    coordinate = {name for name in never if name.lower() == "y" and {"x", "X"} & cells.columns.keys()}
    left = [name for name in cells.columns if name not in chosen | never | likely]
    if seek_target and inputs and len(left) == len(inputs) + 1:
        likely |= labels.lone_classes(cells, left, description.classes)
    return matching.by_position(cells, inputs, chosen | (never - coordinate), likely | coordinate)


def _without_rejected(cells: Cells, feeds: Sequence[Feed], features: Features, trial: Trial) -> Iterator[Concern]:
    while True:  # one cause can hide another
        try:
            rejected = rejections(features.frame, features.unseen, partial(trial.failure, features.binding))
        except Refusal as refusal:
            raise with_types(refusal, cells, feeds, features) if trial.host.alive else refusal from None
        if not rejected:
            return
        yield _leave_out(cells, features, rejected)


def _leave_out(cells: Cells, features: Features, rejected: list[Rejection]) -> Concern:
    kept = np.ones(len(cells), bool)
    for each in rejected:
        kept[each.rows] = False
    count = int((~kept).sum())
    causes = "; ".join(f"{each.cause} in {cells.where(each.rows)}" for each in rejected[:5])
    causes += f"; and {counted(len(rejected) - 5, 'further cause')}" if len(rejected) > 5 else ""
    if not kept.any():
        raise Refusal(f"The model cannot predict any row of this table: {causes}. {matching.PREPARE}")
    if not cells.reading.leave_out_rows:
        raise Refusal(
            f"The model cannot predict {count:,} of the {len(cells):,} rows: {causes}. "
            "Mend those cells, or choose on the check screen to leave the rows out.",
            {"fix": "leave_out_rows", "rows": count},
        )
    cells.keep(kept)
    frame = features.frame = features.frame[kept].reset_index(drop=True)
    for name, levels in list(features.unseen.items()):
        present = set(frame[name].unique())
        frame[name] = frame[name].cat.remove_categories([level for level in levels if level not in present])
        features.unseen[name] = [level for level in levels if level in present]
    return Concern("left out", f"Left out {counted(count, 'row')} that the model cannot predict: {causes}.")


def _concerns(feeds: Sequence[Feed], features: Features, outcomes: targets.Outcomes) -> list[Concern]:
    found = []
    if len(feeds) > 1 and feeds[0].match.how == "position":
        text = "The columns could not be matched by name, so they are taken in the table's order."
        found.append(Concern("order", f"{text} Check that the model was trained on the same order."))
    sources = {each.source for each in features.dummies}
    for name, levels in features.unseen.items():
        if levels:
            rows = counted(int(features.frame[name].isin(levels).sum()), "row")
            kind = "has no dummy for, and so treats alike" if name in sources else "does not know"
            found.append(
                Concern("unseen", f"{quoted(name)} has values that the model {kind}: {listed(levels)} ({rows}).")
            )
    if unmatched := [match for match in outcomes.classes if match.position is None]:
        rows, values = counted(sum(match.rows for match in unmatched), "row"), [match.value for match in unmatched]
        found.append(Concern("outcomes", f"No class matches the target's {listed(values)}. Scores leave out {rows}."))
    if leaked := [name for name in outcomes.columns if name in features.consumed]:
        found.append(Concern("leak", f"The target {listed(leaked)} is also an input of the model, which flatters it."))
    return found
