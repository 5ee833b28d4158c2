"""Where a model does not say how it wants a column, its answers to a few rows do."""

from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import pandas as pd

from explainers.features import kind_of
from models.binding import Binding, input_columns
from models.errors import Refusal
from models.process import Host
from workspace.tables import columns
from workspace.tables.cells import Cells
from workspace.tables.features import Features, typed_features
from workspace.tables.levels import distinct
from workspace.tables.matching import PREPARE, Feed
from workspace.tables.numbers import NotNumbers, as_numbers
from workspace.tables.spelling import MISSING_WORDS, listed, quoted

TRIED_ROWS = 100


class Trial:
    """Asks the model about rows that it may well refuse."""

    def __init__(self, host: Host, handle: int, pause: Callable[[], None]) -> None:
        self.host, self.handle, self.pause = host, handle, pause

    def answer(self, binding: Binding, rows: pd.DataFrame) -> np.ndarray | Refusal:
        self.pause()
        request = {"question": "mixing.predict", "handle": self.handle, "arguments": {}}
        try:
            values = self.host.call(request | {"columns": input_columns(binding, rows)})
        except Refusal as refusal:
            if not self.host.alive:
                raise
            return refusal
        finite = isinstance(values, np.ndarray) and np.isfinite(values).all()
        return values if finite else Refusal("The model's answer is not a number.")

    def failure(self, binding: Binding, rows: pd.DataFrame) -> Refusal | None:
        answer = self.answer(binding, rows)
        return answer if isinstance(answer, Refusal) else None


def accepted_features(cells: Cells, feeds: Sequence[Feed], trial: Trial) -> Features:
    features = typed_features(cells, feeds)
    doubtful = any(kind_of(features.frame[name]) != "number" for name in _untyped(feeds, features))
    if doubtful and trial.failure(features.binding, features.frame.head(20)):
        other = typed_features(cells, feeds, as_pandas=True)
        features = features if trial.failure(other.binding, other.frame.head(20)) else other
    for feed in feeds:
        column = features.frame.get(feed.column)
        unlisted = feed.input.used and not feed.input.levels and feed.level is None
        if unlisted and column is not None and isinstance(column.dtype, pd.CategoricalDtype):
            _respell(cells, feed, features, trial)
    return features


def with_types(refusal: Refusal, cells: Cells, feeds: Sequence[Feed], features: Features) -> Refusal:
    """The model fails on every row. The likeliest cause is a column of another type than it expects."""
    kinds: dict[str, list[str]] = {}
    for name in _untyped(feeds, features):
        kinds.setdefault(kind_of(features.frame[name]), []).append(name)
    for name in kinds.get("category", []):
        try:
            as_numbers(cells, name)
        except NotNumbers as stray:
            if stray.details.get("fix") == "missing_words" and features.frame[name].nunique() > 20:
                return stray
    words = {"number": "numbers", "date": "dates"}
    read = "; ".join(f"{listed(names)} as {words.get(kind, 'words')}" for kind, names in kinds.items())
    return Refusal(f"{str(refusal).rstrip('.')}. It was given {read}. {PREPARE}") if kinds else refusal


def _untyped(feeds: Sequence[Feed], features: Features) -> list[str]:
    direct = (feed for feed in feeds if feed.input.kind == "unknown" and feed.input.used and feed.level is None)
    return [str(feed.column) for feed in direct if feed.column in features.frame]


def _respell(cells: Cells, feed: Feed, features: Features, trial: Trial) -> None:
    """A model that does not list its levels still shows which it knows: it treats the others like nonsense."""
    name, frame = str(feed.column), features.frame

    def answer(column: pd.Series, rows: np.ndarray) -> Any:
        tried = frame.take(rows)
        tried[name] = column.array.take(rows)
        values = trial.answer(features.binding, tried)
        return None if isinstance(values, Refusal) else values

    def knows(column: pd.Series, levels: Sequence[str], rows: np.ndarray) -> bool:
        own = answer(column, rows)
        nonsense = column.cat.rename_categories({level: f"¿{k}?" for k, level in enumerate(levels)})
        return own is not None and not np.array_equal(own, answer(nonsense, rows))

    def holding(levels: Sequence[str]) -> np.ndarray:
        return np.flatnonzero(frame[name].isin(levels))[:TRIED_ROWS]

    written = {value for value in distinct(cells.columns[name])[1] if isinstance(value, str)}
    levels = [level for level in frame[name].cat.categories if isinstance(level, str)]
    trimmed = set(levels) - written
    padded = {word.strip(): word for word in sorted(written) if word.strip() in trimmed}
    if padded:
        as_written = frame[name].cat.rename_categories(padded)
        if knows(as_written, list(padded.values()), holding(list(padded))):
            frame[name] = as_written
            return

    marks = [level for level in levels if level in MISSING_WORDS]
    if marks and not knows(frame[name], marks, rows := holding(marks)):
        as_missing = frame[name].cat.remove_categories(marks)
        if answer(as_missing, rows) is not None:
            frame[name] = as_missing
            cells.notes.append(f"In {quoted(name)}, read {listed(marks)} as missing: the model knows no such value.")

    if columns.is_code(cells.columns[name]) and not knows(frame[name], levels, rows := holding(levels)):
        as_pandas = pd.Series(columns.feature(cells, name, feed.input, as_pandas=True))
        if answer(as_pandas, rows) is not None:
            frame[name] = as_pandas
