"""All that may be done to one row, as a few options for each gene.

A gene is a feature, or features that move together. A candidate names one option for each gene, where 0 changes
nothing. Donor `i` holds every gene's option `i`, so candidates are picks, and none can break a constraint.
"""

from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import pandas as pd

from explainers.counterfactuals.constraints import Constraint
from explainers.counterfactuals.ladders import as_written, ladders_of
from explainers.features import numbers
from explainers.study import Study
from models.description import Value
from models.errors import Refusal

JOINT_ROWS, JOINT_OPTIONS = 20_000, 200


@dataclass(frozen=True)
class Gene:
    """After option 0 come those that go up, nearest first, and then those that go down."""

    features: tuple[int, ...]
    values: np.ndarray  # (options, features)
    gaps: np.ndarray  # (options, features)
    first_down: int


class Space:
    def __init__(
        self,
        study: Study,
        row: pd.DataFrame,
        frozen: Collection[str] = (),
        constraints: Mapping[str, Constraint] | None = None,
        together: Sequence[Sequence[str]] = (),
    ) -> None:
        self.study, self.data, self.ladders = study, study.data, ladders_of(study)
        self.cells = [column for _, column in row.items()]
        self.own = np.array([as_written(numbers(column), column.dtype)[0] for column in self.cells])
        self.constraints = [Constraint()] * len(self.own)
        for name, constraint in (constraints or {}).items():
            constraint.check(self.data.features[self.data.position(name)])
            self.constraints[self.data.position(name)] = constraint
        fixed = set(map(self.data.position, frozen))
        genes = [self._gene(features) for features in self._tied(together) if fixed.isdisjoint(features)]
        self.genes = [gene for gene in genes if len(gene.values) > 1]
        self.sizes = np.array([len(gene.values) for gene in self.genes], int)
        self.first_down = np.array([gene.first_down for gene in self.genes], int)

        weights = np.array([constraint.cost for constraint in self.constraints]) / len(self.own)
        self.costs = np.full((len(self.genes), self.sizes.max(initial=1)), np.inf)  # (genes, options)
        self.owners = np.full(len(self.own), -1)  # each feature's gene
        columns: dict[int, np.ndarray] = {}
        for g, gene in enumerate(self.genes):
            self.costs[g, : len(gene.values)] = gene.gaps @ weights[list(gene.features)]
            self.owners[list(gene.features)] = g
            padded = gene.values[np.arange(self.costs.shape[1]) % len(gene.values)]
            columns |= dict(zip(gene.features, padded.T, strict=True))
        self.donors = self.frame(columns, self.costs.shape[1])

    def frame(self, columns: Mapping[int, np.ndarray], rows: int) -> pd.DataFrame:
        """Copies of the row, with these numbers for some features."""
        first = np.zeros(rows, int)
        arrays = {
            name: self.ladders[j].array(columns[j]) if j in columns else self.cells[j].array.take(first)
            for j, name in enumerate(self.data.frame.columns)
        }
        return pd.DataFrame(arrays, copy=False)

    def combined(self, genes: np.ndarray, options: np.ndarray) -> np.ndarray:
        """Candidates from (candidates, changes) genes and their options."""
        candidates = np.zeros((len(genes), len(self.genes)), np.int16)
        candidates[np.arange(len(genes))[:, None], genes] = options
        return candidates

    def picks(self, candidates: np.ndarray) -> np.ndarray:
        return np.where(self.owners < 0, 0, candidates[:, self.owners])

    def cost(self, candidates: np.ndarray) -> np.ndarray:
        """The Gower distance from the row, with each feature weighted by its cost."""
        return self.costs[np.arange(len(self.genes)), candidates].sum(axis=1)

    def changed(self, candidates: np.ndarray) -> np.ndarray:
        """How many features each changes."""
        return (candidates > 0) @ np.bincount(self.owners[self.owners >= 0])

    def distance(self, candidate: np.ndarray) -> float:
        return float(sum(self.genes[g].gaps[candidate[g]].sum() for g in np.flatnonzero(candidate)) / len(self.own))

    def moves(self, candidate: np.ndarray) -> dict[int, float]:
        """The new number of each changed feature."""
        genes = [(self.genes[g], candidate[g]) for g in np.flatnonzero(candidate)]
        return {j: value for gene, option in genes for j, value in zip(gene.features, gene.values[option], strict=True)}

    def changes(self, candidate: np.ndarray) -> dict[str, Value]:
        return {self.data.names[j]: self.ladders[j].value(value) for j, value in self.moves(candidate).items()}

    def side(self, genes: np.ndarray, options: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The first and last of the options that go the same way as these."""
        turn = self.first_down[genes]
        return np.where(options < turn, 1, turn), np.where(options < turn, turn, self.sizes[genes]) - 1

    def like(self, rows: np.ndarray) -> np.ndarray:
        """The candidates that come closest to these real rows."""
        real, candidates = self.data.numbers[rows], np.zeros((len(rows), len(self.genes)), np.int16)
        for g, gene in enumerate(self.genes):
            apart = np.zeros((len(rows), len(gene.values)))
            for j, values in zip(gene.features, gene.values.T, strict=True):
                gaps = abs(real[:, j, None] - values)
                span = self.ladders[j].ends[1] - self.ladders[j].ends[0]
                apart += np.fmin(gaps / span if span else gaps, 1)
            candidates[:, g] = apart.argmin(axis=1)
        return candidates

    def _tied(self, together: Sequence[Sequence[str]]) -> list[tuple[int, ...]]:
        groups = [tuple(sorted(set(map(self.data.position, group)))) for group in together if group]
        tied = {j for group in groups for j in group}
        if len(tied) < sum(map(len, groups)):
            raise Refusal("A feature can move together with only one group. Join the groups that share it.")
        return sorted([*groups, *((j,) for j in range(len(self.own)) if j not in tied)])

    def _gene(self, features: tuple[int, ...]) -> Gene:
        values = self._joint(features) if len(features) > 1 else self._single(features[0])[:, None]
        own = self.own[list(features)]
        gaps = np.stack([self.ladders[j].gaps(values[:, k], own[k]) for k, j in enumerate(features)], axis=1)
        down = (values[:, 0] < own[0]) & self.ladders[features[0]].feature.ordered
        order = np.lexsort((gaps.sum(axis=1), down))
        values, gaps = np.vstack([own, values[order]]), np.vstack([np.zeros(len(own)), gaps[order]])
        return Gene(features, values, gaps, 1 + int((~down).sum()))

    def _single(self, j: int) -> np.ndarray:
        ladder, constraint, own = self.ladders[j], self.constraints[j], self.own[j]
        values = ladder.around(own, constraint.low, constraint.high)
        if constraint.step:
            ends = [*values[:1], *values[-1:], own]  # rounding may push the outermost values out of the range
            beside = np.add.outer(ends, [-constraint.step, constraint.step]).ravel()
            values = np.unique(constraint.stepped(np.append(values, beside), own))
        return values[constraint.allows(ladder, values, own)]

    def _joint(self, features: tuple[int, ...]) -> np.ndarray:
        """Real rows' combinations in which all change. Numbers move the same way, unless they are opposed."""
        real = self.data.numbers[np.ix_(self.study.select(None, JOINT_ROWS), np.array(features))]
        real = real[~np.isnan(real).any(axis=1)]
        if len(real) < 2 or any(self.ladders[j].feature.kind in ("text", "image") for j in features):
            return real[:0]
        values, allowed, gaps = np.empty_like(real), np.ones(len(real), bool), np.zeros(len(real))
        ordered = [k for k, j in enumerate(features) if self.ladders[j].feature.ordered and not np.isnan(self.own[j])]
        for k, j in enumerate(features):
            values[:, k] = self.constraints[j].stepped(self.ladders[j].stated(real[:, k]), self.own[j])
            allowed &= self.constraints[j].allows(self.ladders[j], values[:, k], self.own[j])
            gaps += self.ladders[j].gaps(values[:, k], self.own[j])
        rises = values > self.own[list(features)]
        for k in ordered[1:]:
            alike = np.cov(real[:, ordered[0]], real[:, k])[0, 1] >= 0
            allowed &= (rises[:, ordered[0]] == rises[:, k]) == alike
        values, first = np.unique(values[allowed], axis=0, return_index=True)
        values = values[np.argsort(gaps[allowed][first], kind="stable")]
        if len(values) <= JOINT_OPTIONS:
            return values
        return values[np.unique(np.geomspace(1, len(values), JOINT_OPTIONS).round().astype(int)) - 1]
