"""The user's table, typed for the model."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from propcache import cached_property

from explainers.features import Feature, numbers, summarise, typed
from explainers.table_report import TableReport
from models.description import Value
from models.errors import Inapplicable, Refusal


@dataclass(eq=False)
class Dataset:
    """Columns are numpy numbers, booleans or dates, pandas categories for words, and `str` for free text."""

    frame: pd.DataFrame  # the features, in the model's order, indexed from 0
    extras: pd.DataFrame  # every other column, the target and the ID among them
    targets: np.ndarray | None = None  # (rows, outputs) floats: a class's position or a number; NaN where unknown
    target_columns: tuple[str, ...] = ()
    id_column: str | None = None
    class_names: tuple[str, ...] = ()  # the table's words for the model's classes, when they differ
    fills: Mapping[str, Value] = field(default_factory=dict)
    report: TableReport = field(default_factory=TableReport)
    without_targets: str = "This needs the true outcomes. Choose a target column on the check screen."

    def __len__(self) -> int:
        return len(self.frame)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(map(str, self.frame.columns))

    @cached_property
    def features(self) -> tuple[Feature, ...]:
        return tuple(summarise(column, self.fills.get(str(name))) for name, column in self.frame.items())

    @cached_property
    def numbers(self) -> np.ndarray:
        """The features as one float matrix (see `features.numbers`), for comparing and measuring."""
        return np.stack([numbers(column) for _, column in self.frame.items()]).T

    def position(self, feature: str) -> int:
        if feature not in self.names:
            raise Refusal(f"The model has no feature {feature!r}. Its features: {', '.join(self.names[:40])}.")
        return self.names.index(feature)

    def column(self, name: str) -> pd.Series:
        """A feature or any other column."""
        if name not in self.frame and name not in self.extras:
            raise Refusal(f"The table has no column {name!r}.")
        return self.frame[name] if name in self.frame else self.extras[name]

    def checked(self, rows: Sequence[int] | np.ndarray) -> np.ndarray:
        outside = [row for row in (min(rows), max(rows)) if not 0 <= row < len(self)] if len(rows) else []
        if outside:
            raise Refusal(f"There is no row {outside[0]}: the table has rows 0 to {len(self) - 1}.")
        return np.asarray(rows, np.int64)

    def take(self, rows: Sequence[int] | np.ndarray) -> pd.DataFrame:
        return self.frame.take(self.checked(rows)).reset_index(drop=True)

    def edited(self, row: int, changes: Mapping[str, Value]) -> pd.DataFrame:
        """One row, with some of its values changed."""
        frame = self.take([row])
        for name, value in changes.items():
            frame[name] = typed(self.frame.iloc[:, self.position(name)], [value])
        return frame

    def labels(self, rows: Sequence[int] | np.ndarray) -> tuple[str, ...]:
        """What to call these rows."""
        ids = self.column(self.id_column).take(rows).tolist() if self.id_column else [None] * len(rows)
        prefix = f"{self.id_column} " if self.id_column and self.column(self.id_column).dtype.kind in "iuf" else ""
        return tuple(f"Row {row}" if pd.isna(id) else f"{prefix}{id}" for row, id in zip(rows, ids, strict=True))

    def known(self, rows: np.ndarray) -> np.ndarray:
        """Those of the rows that have a target."""
        if self.targets is None:
            raise Inapplicable(self.without_targets)
        known = rows[~np.isnan(self.targets[rows]).any(axis=1)]
        if not len(known):
            raise Inapplicable("None of these rows has a known outcome.")
        return known
