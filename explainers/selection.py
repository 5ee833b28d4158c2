"""Which rows and which players a method works on."""

import operator
from typing import Literal

import numpy as np
import pandas as pd
from msgspec import Struct

from explainers.dataset import Dataset
from explainers.features import kind_of, typed
from models.description import Value
from models.errors import Inapplicable, Refusal

COMPARISONS = {"<": operator.lt, "<=": operator.le, ">": operator.gt, ">=": operator.ge}


class Condition(Struct, frozen=True, forbid_unknown_fields=True):
    """A test on any column. A missing cell passes no comparison, and equals only null."""

    feature: str
    op: Literal["==", "!=", "<", "<=", ">", ">=", "in"]
    value: Value | tuple[Value, ...]

    def holds(self, column: pd.Series) -> np.ndarray:
        values = self.value if isinstance(self.value, tuple) else (self.value,)
        if self.op in COMPARISONS:
            if kind_of(column) not in ("number", "date") or len(values) != 1:
                raise Refusal(
                    f"{self.op} compares a column of numbers or dates with one value, unlike {self.feature!r}."
                )
            return COMPARISONS[self.op](column, typed(column, values)[0]).to_numpy()
        wanted = typed(column, values)
        found = column.isin(wanted.dropna()) | (column.isna() & wanted.isna().any())
        return found.to_numpy() != (self.op == "!=")


class Span(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """A range of one of the model's outputs, with both ends included."""

    output: int
    low: float | None = None
    high: float | None = None

    def holds(self, values: np.ndarray) -> np.ndarray:
        low, high = -np.inf if self.low is None else self.low, np.inf if self.high is None else self.high
        return (values >= low) & (values <= high)


class Cohort(Struct, frozen=True, forbid_unknown_fields=True, omit_defaults=True):
    """The rows that pass every test that is given. `Study.select` finds them."""

    conditions: tuple[Condition, ...] = ()
    rows: tuple[int, ...] | None = None
    actual: int | None = None  # the true class, by position
    decision: int | None = None  # the predicted class
    threshold: float | None = None  # for that decision
    predicted: tuple[Span, ...] = ()

    def in_table(self, data: Dataset) -> np.ndarray:
        """Whether each row passes the tests that need no model."""
        inside = np.full(len(data), self.rows is None)
        inside[data.checked(self.rows or ())] = True
        for condition in self.conditions:
            inside &= condition.holds(data.column(condition.feature))
        if self.actual is not None:
            if data.targets is None:
                raise Inapplicable("This cohort goes by the true outcomes, and the table has no target column.")
            inside &= data.targets[:, 0] == self.actual
        return inside


Rows = tuple[int, ...] | Cohort | None  # exactly these; or a cohort or everyone, which a method may sample
Groups = dict[str, tuple[str, ...]]  # features that act as one player, by the group's name


def sample(rows: np.ndarray, limit: int | None, seed: int = 0) -> np.ndarray:
    """At most `limit` of the rows, in order. A smaller sample is part of a larger one."""
    if limit is None or len(rows) <= limit:
        return rows
    return np.sort(np.random.default_rng(seed).permutation(rows)[:limit])


def players(data: Dataset, groups: Groups) -> tuple[tuple[str, ...], np.ndarray]:
    """The players' names, and each feature's player. A group stands where its first feature does."""
    owners = list(data.names)
    for group, members in groups.items():
        if group in data.names and group not in members:
            raise Refusal(f"The group {group!r} has the name of a feature. Give it another.")
    grouped = [(data.position(member), group) for group, members in groups.items() for member in set(members)]
    if len(dict(grouped)) < len(grouped):
        raise Refusal("A feature can be in only one group.")
    for position, group in grouped:
        owners[position] = group
    positions, names = pd.factorize(np.array(owners, object))
    return tuple(names), positions
