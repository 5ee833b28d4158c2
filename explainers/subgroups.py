"""Groups of rows that a person can read: a column's bands, and the short rule that best fits a goal."""

import math
from collections.abc import Callable, Sequence
from itertools import pairwise

import numpy as np
import pandas as pd

from explainers.features import cells, kind_of, numbers, plain
from explainers.grids import grid_of
from explainers.selection import Condition
from models.description import Value
from models.errors import Inapplicable

Rule = tuple[Condition, ...]
Goal = Callable[[np.ndarray, np.ndarray], np.ndarray]  # from rules' row counts and sums of weights, to their merit
MOST_CELLS = 1 << 24  # conditions times rows
BEAM = 8


def covered(rule: Rule, frame: pd.DataFrame) -> np.ndarray:
    return np.all([np.ones(len(frame), bool), *(each.holds(frame[each.feature]) for each in rule)], axis=0)


def _cuts(column: pd.Series, shares: np.ndarray) -> dict[float, Value]:
    """Thresholds near these quantiles, by their number. They are rounded first, so the rule shown is the rule used."""
    values = numbers(column)
    order = np.argsort(values)[: np.count_nonzero(~np.isnan(values))]
    if not len(order):
        return {}
    at, top = order[(shares * (len(order) - 1)).astype(int)], values[order[-1]]
    if kind_of(column) == "date":
        return {values[row]: plain(column.iloc[row]) for row in at if values[row] < top}
    found, spread = {}, np.ptp(values[at]) or np.ptp(values[order]) or 1
    for value in values[at].tolist():
        digits = 2 - math.floor(math.log10(min(abs(value), 10 * spread) or 1))
        cut = round(value, max(digits, 0) if abs(value) < 10_000 else digits)
        if values[order[0]] <= cut < top:
            found[cut] = int(cut) if cut.is_integer() and abs(cut) < 1e15 else cut
    return found


def _levels(column: pd.Series) -> tuple[Value, ...]:
    """The commonest first."""
    counts = column.value_counts()
    return cells(counts.index[counts > 0].to_series())


def bands(column: pd.Series, most: int, most_levels: int = 8) -> list[Rule]:
    """Rules that split a column's rows with none left over: its values, or `most` ranges. Missing is a band too."""
    name, kind, distinct = str(column.name), kind_of(column), column.nunique()
    holes: tuple[Value, ...] = (None,) if column.isna().any() else ()
    rules: list[Rule]
    if kind in ("number", "date") and distinct > most:
        cuts = _cuts(column, np.arange(1, most) / most) or _cuts(column[column < column.max()], np.ones(1))
        ends = [None, *(cuts.values() or [plain(column[column < column.max()].max())]), None]
        rules = [
            tuple(Condition(name, op, end) for op, end in ((">", low), ("<=", high)) if end is not None)  # type: ignore[arg-type]
            for low, high in pairwise(ends)
        ]
    elif kind == "text" and distinct > 5 * most_levels:
        raise Inapplicable(f"{name} is free text, which does not split the rows into groups.")
    else:
        levels = cells(column.dropna().drop_duplicates().sort_values()) if distinct <= most_levels else _levels(column)
        own = levels if distinct <= max(most_levels, most) else levels[: most_levels - 1]
        rules = [(Condition(name, "==", level),) for level in own]
        rules += [(Condition(name, "!=", own + holes),)] * (len(own) < distinct)
    return rules + [(Condition(name, "==", None),)] * len(holes)


class Search:
    """A beam search among conjunctions of simple conditions on a frame's columns."""

    def __init__(self, frame: pd.DataFrame) -> None:
        each = int(np.clip(MOST_CELLS / frame.size / 2, 1, 19))
        shares = np.linspace(0, 1, 2 * each + 4)
        self.conditions: list[Condition] = []
        masks = []
        for label, column in frame.items():
            name, kind, values = str(label), kind_of(column), numbers(column)
            tests: list[tuple[Condition, np.ndarray]] = [(Condition(name, "==", None), np.isnan(values))]
            if kind in ("number", "date"):
                # From a grid, since plain quantiles all land on a crowded value such as zero.
                for at, cut in _cuts(grid_of(column, each + 2)[0], shares).items():
                    tests += [(Condition(name, "<=", cut), values <= at), (Condition(name, ">", cut), values > at)]
            elif kind == "category":
                codes, first, counts = np.unique(values, return_index=True, return_counts=True)
                for k in np.argsort(-counts, kind="stable")[: max(each, 2)]:
                    level, same = plain(column.iloc[first[k]]), values == codes[k]
                    tests += [(Condition(name, "==", level), same)]
                    tests += [(Condition(name, "!=", level), ~same)] * (len(codes) > 2)
            for condition, mask in tests:
                if mask.any() and not mask.all():
                    self.conditions.append(condition)
                    masks.append(mask)
        self.masks = np.array(masks, np.float32).reshape(len(masks), len(frame))

    def best(self, weights: np.ndarray, goal: Goal, depth: int, among: np.ndarray, gain: float) -> Rule:
        """The rule of most merit on the rows `among`. Each further condition must raise it by the share `gain`."""
        beam: list[tuple[tuple[int, ...], np.ndarray]] = [((), among.astype(np.float32))]
        chosen: Sequence[int] = ()
        record = 0.0
        for _ in range(depth if self.conditions else 0):
            inside = np.array([mask for _, mask in beam])
            counts, sums = inside @ self.masks.T, (inside * weights.astype(np.float32)) @ self.masks.T
            merit = np.where((counts > 0) & (counts < inside.sum(axis=1)[:, None]), goal(counts.clip(1), sums), -np.inf)
            grown: dict[bytes, tuple[tuple[int, ...], np.ndarray]] = {}
            for flat in np.argsort(-merit, axis=None, kind="stable")[: 8 * BEAM]:
                parent, condition = divmod(int(flat), len(self.conditions))
                if merit[parent, condition] > -np.inf and len(grown) < BEAM:
                    mask = inside[parent] * self.masks[condition]
                    grown.setdefault(mask.tobytes(), ((*beam[parent][0], condition), mask))
            if not (beam := list(grown.values())):
                break
            if merit.max() > record * (1 + gain):
                chosen, record = beam[0][0], merit.max()
        # A later condition narrows the rule, so it replaces an earlier bound on the same side.
        tightest = {(c.feature, c.op, c.value if c.op == "!=" else 0): c for c in (self.conditions[k] for k in chosen)}
        return tuple(tightest.values())
