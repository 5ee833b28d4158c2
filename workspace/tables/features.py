"""From matched columns to typed features, and the binding that turns those back into the model's inputs."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import pandas as pd

from explainers.table_report import Dummies
from models.binding import Binding, Source
from models.description import Value
from workspace.tables import columns
from workspace.tables.cells import Cells
from workspace.tables.dummies import dummy_groups, folded
from workspace.tables.levels import as_levels
from workspace.tables.matching import Feed


@dataclass
class Features:
    frame: pd.DataFrame
    binding: Binding
    consumed: set[str]  # the table's columns that the features stand for
    dummies: list[Dummies] = field(default_factory=list)
    fills: dict[str, Value] = field(default_factory=dict)
    unseen: dict[str, list[Value]] = field(default_factory=dict)  # levels that the model did not meet in training


def typed_features(cells: Cells, feeds: Sequence[Feed], as_pandas: bool = False) -> Features:
    direct = {feed.column: feed for feed in feeds if feed.column is not None and feed.level is None}
    values = {column: columns.feature(cells, column, feed.input, as_pandas) for column, feed in direct.items()}
    # Without a header, the model's names say more than "column 3".
    titles = {column: column if cells.header else feed.name for column, feed in direct.items()}
    values = {titles[column]: typed for column, typed in values.items()}
    origins: dict[str, tuple[str, Value]] = {feed.name: (titles[column], None) for column, feed in direct.items()}
    result = Features(pd.DataFrame(), (), set(direct))
    for column, feed in direct.items():
        if feed.input.fill is not None:
            result.fills[titles[column]] = feed.input.fill
        if feed.input.levels and feed.input.kind == "category":
            known = set(feed.input.levels)
            result.unseen[titles[column]] = [x for x in values[titles[column]].categories.tolist() if x not in known]

    inputs = {titles[column]: feed.name for column, feed in direct.items()}
    for source, levels in dummy_groups(values).items():
        fold = source not in cells.reading.unfolded
        result.dummies.append(Dummies(source, tuple(levels), fold, in_table=True))
        if fold:
            title = f"{source} (from dummies)" if source in cells.columns or source in values else source
            values[title] = folded(values, levels)
            origins |= {inputs[name]: (title, level) for name, level in levels.items()}

    made = [feed for feed in feeds if feed.level is not None]
    for source in dict.fromkeys(str(feed.column) for feed in made):
        group = [feed for feed in made if feed.column == source]
        words, fold = _source_column(cells, source, group, result), source not in cells.reading.unfolded
        result.dummies.append(Dummies(source, tuple(feed.name for feed in group), fold, in_table=False))
        if fold:
            values[source] = words
            result.consumed.add(source)
            origins |= {feed.name: (source, feed.level) for feed in group}
        else:
            values |= {feed.name: (words == feed.level).astype(np.int64) for feed in group}
            origins |= {feed.name: (feed.name, None) for feed in group}

    order = dict.fromkeys(origins[feed.name][0] for feed in feeds if feed.name in origins)
    positions = {title: j for j, title in enumerate(order)}
    result.frame = pd.DataFrame({title: values[title] for title in order}, copy=False)
    result.binding = tuple(
        Source(feed.name, positions[origins[feed.name][0]], origins[feed.name][1])
        if feed.name in origins
        else Source(feed.name, None)
        for feed in feeds
    )
    result.unseen = {name: levels for name, levels in result.unseen.items() if levels and name in order}
    return result


def _source_column(cells: Cells, source: str, group: Sequence[Feed], result: Features) -> Any:
    levels = [feed.level for feed in group]
    words = as_levels(cells, source, levels)
    without_dummy = words.categories[len(levels) :].tolist()
    if len(without_dummy) > 1:  # one of them is what `drop_first` dropped
        result.unseen[source] = without_dummy
    return words.fillna("nan") if "nan" in levels else words  # from `dummy_na`
