"""A table as plain matrices, for the simple models that Whyboard fits itself."""

import numpy as np
import pandas as pd

from explainers.association import coarse
from explainers.features import cells, kind_of, numbers
from explainers.selection import Condition

MOST_LEVELS = 12


def regressors(column: pd.Series) -> np.ndarray:
    """(rows, any) standardised columns: a number and whether it is missing, or a category's commonest levels."""
    if kind_of(column) in ("number", "date"):
        values = numbers(column)
        missing = np.isnan(values)
        block = np.c_[np.where(missing, 0 if missing.all() else np.nanmedian(values), values), missing]
    else:
        codes = coarse(column, MOST_LEVELS)
        block = (codes[:, None] == np.arange(1, codes.max() + 1)).astype(float)
    block = block[:, np.ptp(block, axis=0) > 0]
    return (block - block.mean(axis=0)) / block.std(axis=0)


def questions(column: pd.Series, cuts: int) -> list[Condition]:
    """Tests that part the rows: at most a quantile, equal to a common level, or missing."""
    name, present = str(column.name), column.dropna().sort_values()
    if kind_of(column) in ("number", "date") and len(present):
        places = np.linspace(0, len(present) - 1, cuts + 2).astype(int)[1:-1]
        marks = present.drop_duplicates() if present.nunique() <= cuts else present.iloc[places].drop_duplicates()
        found = [Condition(name, "<=", value) for value in cells(marks[marks < present.iloc[-1]])]
    else:
        counts = present.value_counts()
        common = cells(counts[(counts > 1) & (counts < len(column))].index[:MOST_LEVELS].to_series())
        found = [Condition(name, "==", level) for level in common] if kind_of(column) == "category" else []
    return found + [Condition(name, "==", None)] * (0 < len(present) < len(column))


def opposite(question: Condition) -> Condition:
    """A missing number meets neither a comparison nor its opposite."""
    return Condition(question.feature, ">" if question.op == "<=" else "!=", question.value)


def answers(frame: pd.DataFrame, conditions: list[Condition]) -> np.ndarray:
    """(rows, conditions) booleans."""
    held = [condition.holds(frame[condition.feature]) for condition in conditions]
    return np.array(held, bool).reshape(len(conditions), len(frame)).T
