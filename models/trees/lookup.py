"""Prediction without walking, for trees of up to 64 leaves.

For each feature and each class of donors that the splits cannot tell apart, a table holds the leaves that remain
possible in every tree. A mixed row's leaves are what its features' lines have in common. This is the idea of
QuickScorer (Lucchese et al., 2015). The sums are the walk's to the last bit.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np
import pandas as pd

from models.trees.compiling import kernel, lowest_bit
from models.trees.flat import Flat, Packed, goes_right

LEAVES = 64
MOST_CELLS = 1 << 23


class Lookup(NamedTuple):
    features: np.ndarray  # those that the trees read
    line_of: np.ndarray  # (those features, donors)
    possible: np.ndarray  # (lines, trees), a bit for each leaf
    value: np.ndarray  # (trees, leaves, width)
    output: np.ndarray


def rows_to_pay_off(flat: Flat, donors: int) -> float:
    """After how many predictions the tables have saved the time that they take to build."""
    trees, features, columns = len(flat.roots), len(np.unique(flat.owner)), len(flat.owner)
    saved = 2 * flat.steps - trees * (1 + features / 4)  # nanoseconds
    if (
        saved <= 0
        or flat.packed.splits[flat.roots].max() >= LEAVES
        or trees * LEAVES * flat.value.shape[1] > MOST_CELLS
    ):
        return np.inf
    return (columns * (50_000 + 30 * donors) + len(flat.left) * (30 + min(donors, 256))) / saved


def lookup(flat: Flat, donors: np.ndarray) -> Lookup | None:
    """For a prepared matrix; None if the tables would be too large."""
    features, feature_of = np.unique(flat.owner, return_inverse=True)
    classes = np.zeros((len(features), donors.shape[1]), np.int64)
    splits = flat.packed.nodes[flat.left >= 0]
    for column, values in enumerate(donors):
        own = splits[splits["lane"] >> 1 == column]
        bins = values if own["by_set"].any() else np.searchsorted(np.sort(own["threshold"]), values) + np.isnan(values)
        known = classes[feature_of[column]]
        known[:] = pd.factorize(known + bins.astype(np.int64) * len(values))[0]
    starts = np.append(0, np.cumsum(classes.max(axis=1) + 1))
    if starts[-1] * len(flat.roots) > MOST_CELLS:
        return None
    line_of, example = (classes + starts[:-1, None]).astype(np.uint32), np.empty(starts[-1], np.uint32)
    example[line_of] = np.arange(donors.shape[1])
    possible = np.full((len(flat.roots), starts[-1]), -1)
    value = np.zeros((len(flat.roots), LEAVES, flat.value.shape[1]))
    spans = np.stack([starts[feature_of], starts[feature_of + 1]], axis=1)
    rule_out(flat.packed, donors, spans, example, np.empty(2 * LEAVES, np.int64), possible, value)
    return Lookup(features, line_of, possible.T.copy(), value, flat.output)


@kernel
def rule_out(
    trees: Packed,
    donors: np.ndarray,
    spans: np.ndarray,
    example: np.ndarray,
    below: np.ndarray,
    possible: np.ndarray,
    value: np.ndarray,
) -> None:
    """Each split rules out the leaves of the child that a class does not take. `spans` are each column's lines."""
    for tree in range(len(trees.roots)):
        root, leaves = trees.roots[tree], 0
        for place in range(2 * trees.splits[root], -1, -1):
            node = trees.nodes[root + place]
            if node.left == root + place:
                below[place] = 1 << leaves
                for k in range(value.shape[2]):
                    value[tree, leaves, k] = trees.value[root + place, k]
                leaves += 1
                continue
            left, right, column = below[node.left - root], below[node.left - root + 1], node.lane >> 1
            below[place] = left | right
            for line in range(spans[column, 0], spans[column, 1]):
                possible[tree, line] &= ~(
                    left if goes_right(node, trees.sets, donors[column, example[line]]) else right
                )


@kernel
def add_looked_up(tables: Lookup, picks: np.ndarray, leaves: np.ndarray, totals: np.ndarray) -> None:
    features, value = tables.features, tables.value
    for row in range(len(picks)):
        for tree in range(len(leaves)):
            leaves[tree] = -1
        for k in range(0, len(features), 2):
            next_one = min(k + 1, len(features) - 1)
            one = tables.possible[tables.line_of[k, picks[row, features[k]]]]
            two = tables.possible[tables.line_of[next_one, picks[row, features[next_one]]]]
            for tree in range(len(leaves)):
                leaves[tree] &= one[tree] & two[tree]
        if totals.shape[1] == 1:
            total = 0.0
            for tree in range(len(leaves)):
                total += value[tree, np.uint64(lowest_bit(leaves[tree])), 0]
            totals[row, 0] = total
            continue
        for tree in range(len(leaves)):
            leaf, output = np.uint64(lowest_bit(leaves[tree])), np.uint32(tables.output[tree])
            for k in range(value.shape[2]):
                totals[row, np.uint64(output + k)] += value[tree, leaf, k]
