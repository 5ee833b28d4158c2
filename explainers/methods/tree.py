"""One of the model's trees, in the user's columns and units, with a row's path through it."""

from __future__ import annotations

from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import numpy as np
from msgspec import Meta

from explainers.branches import Branch
from explainers.features import cells, numbers
from explainers.grids import grid_of
from explainers.registry import Result, Settings, method
from explainers.selection import Condition
from explainers.study import Study
from models.description import Scale
from models.donors import with_values
from models.errors import Inapplicable, Refusal
from models.protocol import Model

if TYPE_CHECKING:
    from models.trees import Trees

GRID_POINTS = 300
DEEPEST_PATH = 200
LIGHTGBM_ZERO = 1e-34
OPERATORS: dict[bool, Any] = {False: ("<=", ">"), True: ("<", ">=")}  # by whether the cut is strict
Index = Annotated[int, Meta(ge=0)]


class Tree(Result, frozen=True, kw_only=True):
    trees: int
    scale: Scale  # on which the trees add up
    averaged: bool  # or else the leaves are summed
    output: int  # the first that its values speak of
    counts_rows: bool  # false for XGBoost, which keeps sums of Hessians
    branches: tuple[Branch, ...]  # to `depth` below `node`, and all along the row's path


class TreeSettings(Settings[Tree], frozen=True):
    tree: Index = 0
    row: int | None = None
    node: Index = 0  # where to start, counted within the tree
    depth: Annotated[int, Meta(ge=1, le=8)] = 3


def trees_of(model: Model) -> tuple[Trees, Scale] | None:
    scales: tuple[Scale, ...] = ("response", "link")
    return next(((trees, scale) for scale in scales if (trees := model.trees(scale))), None)


@method("tree")
def tree(study: Study, settings: TreeSettings) -> Tree:
    found = trees_of(study.model)
    if found is None:
        raise Inapplicable("This model has no trees that Whyboard can read.")
    trees, scale = found
    if settings.tree >= len(trees.roots):
        raise Refusal(f"There is no tree {settings.tree}: the model has trees 0 to {len(trees.roots) - 1}.")
    nodes = trees.nodes_of(settings.tree)
    if settings.node >= len(nodes):
        raise Refusal(f"There is no node {settings.node}: this tree has nodes 0 to {len(nodes) - 1}.")
    path = [] if settings.row is None else trees.path(trees.encode(study.data.take([settings.row]))[0], settings.tree)
    values, leaves = _subtrees(trees, nodes)
    splits = Splits(study, trees)

    def outline(node: int, depth: int, way: dict[str, Any]) -> Iterator[Branch]:
        own = node - nodes.start
        count, value = float(trees.count[node]), tuple(values[own].tolist())
        yield Branch(node=own, depth=depth, count=count, value=value, leaves=leaves[own], on_path=node in path, **way)
        if trees.left[node] >= 0 and depth < (DEEPEST_PATH if node in path else settings.depth):
            for side, way in enumerate(splits.ways(node)):
                yield from outline(int(trees.left[node]) + side, depth + 1, way)

    return Tree(
        trees=len(trees.roots),
        scale=scale,
        averaged=trees.divisor > 1 or (len(trees.roots) == 1 and np.allclose(trees.base, 0)),
        output=trees.output[settings.tree],
        counts_rows=trees.counts_rows,
        branches=tuple(outline(nodes[settings.node], 0, {})),
    )


def _subtrees(trees: Trees, nodes: range) -> tuple[np.ndarray, np.ndarray]:
    """Each node's mean value and number of leaves. Nodes are stored level by level, so each level is one step."""
    left, values = trees.left[nodes] - nodes.start, trees.value[nodes]
    weights, leaves = np.maximum(trees.count[nodes], 1e-9)[:, None], np.ones(len(nodes), int)
    levels, level = [], np.array([0])
    while len(level := level[left[level] >= 0]):
        levels.append(level)
        level = np.append(left[level], left[level] + 1)
    for level in reversed(levels):
        one, other = left[level], left[level] + 1
        values[level] = (values[one] * weights[one] + values[other] * weights[other]) / (weights[one] + weights[other])
        leaves[level] = leaves[one] + leaves[other]
    return values, leaves


class Splits:
    """Words a split by sending the feature's own values through the model's steps, and seeing where each goes."""

    def __init__(self, study: Study, trees: Trees) -> None:
        self.data, self.trees, self.thresholds = study.data, trees, trees.threshold
        self.swept: dict[int, tuple[Any, np.ndarray]] = {}

    def ways(self, node: int) -> list[dict[str, Any]]:
        """The fields of the left and the right `Branch`."""
        trees, column, cut = self.trees, int(self.trees.column[node]), float(self.thresholds[node])
        feature = self.data.features[trees.owner[column]]
        if feature.kind == "text":
            return self._as_encoded(node)
        grid, encoded = self._sweep(int(trees.owner[column]))
        encoded, present = encoded[:, column].astype(float), grid.notna().to_numpy()
        left = np.isin(encoded, trees.categories[node]) if node in trees.categories else encoded <= cut
        left = np.where(np.isnan(encoded), trees.missing_left[node], left)
        sides = (left, ~left)
        if (left == present).all() or (left != present).all():
            if not present.all():
                return [{"test": Condition(feature.name, "!=" if side[0] else "==", None)} for side in sides]
        elif not feature.ordered or node in trees.categories:
            return self._by_levels(feature.name, grid, sides) if 0 < left.sum() < len(left) else self._as_encoded(node)
        turns = np.flatnonzero(np.diff(left[present]))
        if feature.kind == "number" and trees.columns[column].raw and node not in trees.categories:
            value, low_left = cut if abs(cut) > LIGHTGBM_ZERO else 0.0, True
        elif feature.ordered and len(turns) == 1:
            (x0, x1), (e0, e1) = (each[turns[0] : turns[0] + 2] for each in (numbers(grid), encoded))
            share = (cut - e0) / (e1 - e0) if trees.columns[column].level is None else 0
            between = float(x0 + np.nan_to_num(share) * (x1 - x0))
            value, low_left = between if feature.kind == "number" else cells(grid)[turns[0]], bool(left[0])
        else:
            return self._as_encoded(node)
        # XGBoost cuts at a value that rows have, and sends those rows right.
        strict = trees.strict and low_left and feature.kind == "number" and trees.columns[column].level is None
        below, above = OPERATORS[strict]
        return [
            {"test": Condition(feature.name, below if low else above, value), "or_missing": bool(side[~present].any())}
            for low, side in zip((low_left, not low_left), sides, strict=True)
        ]

    def _sweep(self, feature: int) -> tuple[Any, np.ndarray]:
        if feature not in self.swept:
            grid = grid_of(self.data.frame.iloc[:, feature], GRID_POINTS)[0]
            self.swept[feature] = grid, self.trees.encode(with_values(self.data.take([0]), feature, grid))
        return self.swept[feature]

    def _by_levels(self, name: str, grid: Any, sides: tuple[np.ndarray, np.ndarray]) -> list[dict[str, Any]]:
        """The side with fewer levels names them, and the other is all else."""
        levels = [cells(grid[side]) for side in sides]
        return [
            {"test": Condition(name, "in", own) if len(own) <= max(len(other), 2) else Condition(name, "!=", other)}
            for own, other in (levels, levels[::-1])
        ]

    def _as_encoded(self, node: int) -> list[dict[str, Any]]:
        trees, column = self.trees, self.trees.column[node]
        name, encoded = self.data.names[trees.owner[column]], trees.columns[column].level or "encoded"
        if node in trees.categories:
            codes = tuple(trees.categories[node].tolist())
            return [{"test": Condition(name, op, codes), "encoded": "code"} for op in ("in", "!=")]
        cut, ops = float(self.thresholds[node]), OPERATORS[trees.strict]
        missing_left = trees.missing_left[node] if trees.strict else None  # XGBoost takes an absent word for missing
        return [
            {"test": Condition(name, op, cut), "encoded": encoded, "or_missing": bool(missing_left == left)}
            for op, left in zip(ops, (True, False), strict=True)
        ]
