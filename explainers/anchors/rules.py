"""Rules as the search holds them: for each of some features, a clause on its numbers."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from explainers.counterfactuals.ladders import Ladder
from explainers.rounding import roundest
from explainers.selection import Condition

MISSING = -np.inf  # in place of NaN, so that it equals itself and lies in no range
MOST_LEVELS = 6
FEWEST_SAMPLES = 8  # of a level, before it may join a clause


class Clause(NamedTuple):
    """Above `low` and up to `high`; or, when there are `levels`, one of those."""

    low: float = -np.inf
    high: float = np.inf
    levels: tuple[float, ...] = ()

    def holds(self, values: np.ndarray) -> np.ndarray:
        return np.isin(values, self.levels) if self.levels else (self.low < values) & (values <= self.high)

    def within(self, other: "Clause") -> "Clause":
        return Clause(max(self.low, other.low), min(self.high, other.high), self.levels)

    def conditions(self, ladder: Ladder) -> Iterator[Condition]:
        name = ladder.feature.name
        levels = tuple(None if level == MISSING else ladder.value(level) for level in self.levels)
        if levels:
            yield Condition(name, "in", levels) if len(levels) > 1 else Condition(name, "==", levels[0])
        if self.low > -np.inf:
            yield Condition(name, ">", ladder.value(self.low))
        if self.high < np.inf:
            yield Condition(name, "<=", ladder.value(self.high))


Rule = tuple[tuple[int, Clause], ...]  # by rising feature


def with_clause(rule: Rule, feature: int, clause: Clause | None) -> Rule:
    """The rule with this clause for the feature, or with none."""
    others = [pair for pair in rule if pair[0] != feature]
    return tuple(others if clause is None else sorted([*others, (feature, clause)]))


def first_clauses(ladder: Ladder, values: np.ndarray, own: float) -> list[Clause]:
    """Those that the row meets: its level, or a limit at a quartile or right beside its own value."""
    if ladder.feature.kind in ("text", "image"):
        return []
    if not ladder.feature.ordered or own == MISSING:
        return [Clause(levels=(own,))]
    marks, below, above = ladder.feature.percentiles, values[(values < own) & (values > MISSING)], values[values > own]
    limits = [_between(ladder, marks[at - 2], marks[at + 2]) for at in (25, 50, 75)]
    limits += [_between(ladder, below.max(), own)] if len(below) else []
    limits += [_between(ladder, own, above.min())] if len(above) else []
    clauses = [Clause(low=limit) if limit < own else Clause(high=limit) for limit in limits]
    return list(
        {int(clause.holds(values).sum()) * (1 if clause.low > MISSING else -1): clause for clause in clauses}.values()
    )


def refitted(ladder: Ladder, clause: Clause, own: float, values: np.ndarray, hits: np.ndarray, wanted: float) -> Clause:
    """The clause that takes in every part where most samples hit, as far as the `wanted` precision allows.

    Stopping where most miss, though there may be precision to spare, puts a limit where the model has its own.
    """
    distinct, inverse, counts = np.unique(values, return_inverse=True, return_counts=True)
    parts = np.stack([counts, np.bincount(inverse, hits)], axis=1)  # (distinct values, samples and hits)
    if clause.levels:
        if ladder.feature.ordered:
            return clause
        others = np.flatnonzero((distinct != own) & (counts >= FEWEST_SAMPLES))
        others = others[np.argsort(-parts[others, 1] / counts[others], kind="stable")[: MOST_LEVELS - 1]]
        taken = _taken(parts[distinct == own].sum(axis=0), parts[others], wanted)
        return Clause(levels=(own, *sorted(distinct[others[:taken]].tolist())))
    low, high = clause.low, clause.high
    if low > -np.inf:
        below = np.flatnonzero((distinct < own) & (distinct > MISSING))[::-1]
        taken = _taken(parts[(own <= distinct) & (distinct <= high)].sum(axis=0), parts[below], wanted)
        edges = [own, *distinct[below]]
        low = _between(ladder, edges[taken + 1], edges[taken]) if taken < len(below) else low
    if high < np.inf:
        above = np.flatnonzero(distinct > own)
        taken = _taken(parts[(low < distinct) & (distinct <= own)].sum(axis=0), parts[above], wanted)
        edges = [own, *distinct[above]]
        high = _between(ladder, edges[taken], edges[taken + 1]) if taken < len(above) else high
    return Clause(low, high)


def _taken(core: np.ndarray, parts: np.ndarray, wanted: float) -> int:
    """How many of the parts, in order, to add to the core."""
    samples, hits = np.vstack([core, parts]).cumsum(axis=0).T
    return int(np.where(hits >= wanted * samples, 2 * hits - samples, -np.inf).argmax())


def _between(ladder: Ladder, low: float, high: float) -> float:
    return low if low == high else roundest(low / ladder.unit, high / ladder.unit) * ladder.unit
