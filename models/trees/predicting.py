"""Sums of the trees for mixed rows, and along a grid."""

from __future__ import annotations

import numpy as np

from models.trees.compiling import kernel, lowest_bit, threads_for, together
from models.trees.flat import Flat, Packed, goes_right
from models.trees.lookup import Lookup, add_looked_up, lookup, rows_to_pay_off

POINTS_PER_PASS = 62  # a set of grid points is the bits of one word
NANOSECONDS_PER_STEP = 1.5


def _spans(flat: Flat, rows: int, steps_per_step: float = 1) -> list[slice]:
    parts = threads_for(rows * flat.steps * steps_per_step * NANOSECONDS_PER_STEP, rows)
    return [slice(rows * k // parts, rows * (k + 1) // parts) for k in range(parts)]


class Donors:
    """A prepared matrix, which gets its lookup tables once it has served enough predictions."""

    def __init__(self, flat: Flat, matrix: np.ndarray) -> None:
        self.flat, self.matrix = flat, matrix
        self.tables: Lookup | None = None
        self.rows_until_tables = rows_to_pay_off(flat, matrix.shape[1])

    def sums(self, picks: np.ndarray) -> np.ndarray:
        """For each mixed row, the sum of its leaves."""
        flat, totals = self.flat, np.zeros((len(picks), self.flat.outputs))
        picks = np.require(picks, np.uint32, ["C", "A", "W"])
        if picks.size and (picks.shape[1] <= flat.owner.max() or picks.max() >= self.matrix.shape[1]):
            raise IndexError("A pick names no donor.")
        self.rows_until_tables -= len(picks)
        if self.rows_until_tables < 0:
            self.tables, self.rows_until_tables = lookup(flat, self.matrix), np.inf
        together(lambda span: self._add(picks[span], totals[span]), _spans(flat, len(picks), 0.2 if self.tables else 1))
        return totals / flat.divisor

    def _add(self, picks: np.ndarray, totals: np.ndarray) -> None:
        flat, columns = self.flat, len(self.matrix)
        if self.tables:
            add_looked_up(self.tables, picks, np.empty(len(flat.roots), np.int64), totals)
            return
        # Small trees stay in the cache, so the rows should too; a large tree is worth fetching only for many rows.
        large = len(flat.left) > 2000 * len(flat.roots)
        block = int(np.clip((1 << 15 if large else 1 << 11) // columns, 512 if large else 64, 4096))
        size = max(min(block, len(picks)), 1)
        add_leaves(
            flat.packed, self.matrix, picks, np.empty(size * 2 * columns), np.empty((3, size), np.uint32), totals
        )


@kernel
def add_leaves(
    trees: Packed, donors: np.ndarray, picks: np.ndarray, mixed: np.ndarray, walking: np.ndarray, totals: np.ndarray
) -> None:
    """A block of rows goes down each tree level by level, with no branch for the processor to guess."""
    nodes, sets, lanes = trees.nodes, trees.sets, 2 * len(donors)
    rows, at, leaves = walking[0], walking[1], walking[2]
    for start in range(0, len(picks), len(rows)):
        size = min(len(rows), len(picks) - start)
        for column in range(len(donors)):
            values, feature = donors[column], trees.owner[column]
            for row in range(size):
                value, lane = values[picks[start + row, feature]], np.uint64(row * lanes + 2 * column)
                mixed[lane] = value if value == value else -np.inf
                mixed[lane + np.uint64(1)] = value if value == value else np.inf

        for tree in range(len(trees.roots)):
            for row in range(size):
                rows[row], at[row] = row, trees.roots[tree]
            active = np.int64(size)
            while active:
                kept = np.uint64(0)
                for k in range(active):
                    row, node = rows[k], nodes[at[k]]
                    value = mixed[np.uint64(row * lanes + node.lane)]
                    right = np.uint32(value > node.threshold)
                    if len(sets) > 1:
                        cell = np.int64(node.threshold + value if node.by_set else 0.0)
                        right = np.uint32(sets[np.uint64(cell)] | (right & (node.by_set ^ 1)))
                    child = np.uint32(node.left + right)
                    leaves[row], rows[kept], at[kept] = child, row, child
                    kept += np.uint64(nodes[child].left != child)
                active = np.int64(kept)
            block, output = totals[start : start + size], np.uint64(trees.output[tree])
            if trees.value.shape[1] == 1:
                for row in range(size):
                    block[row, output] += trees.value[leaves[row], 0]
            else:
                for row in range(size):
                    for k in range(trees.value.shape[1]):
                        block[row, output + np.uint64(k)] += trees.value[leaves[row], k]


def swept_sums(flat: Flat, rows: np.ndarray, feature: int, grid: np.ndarray) -> np.ndarray:
    """As (rows, points, outputs), with the columns of `feature` taken from each point. Both matrices are prepared."""
    curves = np.empty((rows.shape[1], grid.shape[1], flat.outputs))
    largest_tree = 2 * int(flat.packed.splits[flat.roots].max()) + 1

    def run(span: slice) -> None:
        own = np.array(rows[:, span].T, order="C")
        for start in range(0, grid.shape[1], POINTS_PER_PASS):
            points = np.array(grid[:, start : start + POINTS_PER_PASS], order="C")
            steps = np.zeros((len(own), points.shape[1] + 1, flat.outputs))
            known, stack = np.empty(largest_tree, np.int64), np.empty((POINTS_PER_PASS + 1, 2), np.int64)
            add_steps(flat.packed, own, int(feature), points, known, stack, steps)
            curves[span, start : start + POINTS_PER_PASS] = steps[:, :-1].cumsum(axis=1)

    together(run, _spans(flat, rows.shape[1], 8))
    return curves / flat.divisor


@kernel
def add_steps(
    trees: Packed,
    rows: np.ndarray,
    feature: int,
    grid: np.ndarray,
    known: np.ndarray,
    stack: np.ndarray,
    steps: np.ndarray,
) -> None:
    """All points go down a tree together, and part only at splits on the feature.

    A leaf adds its value where a run of its points begins, and takes it off where the run ends.
    """
    nodes, sets = trees.nodes, trees.sets
    for tree in range(len(trees.roots)):
        root, output = np.int64(trees.roots[tree]), np.int64(trees.output[tree])
        for k in range(2 * trees.splits[root] + 1):
            known[k] = -1  # the points that go right at this node, once some row has come by
        for row in range(len(rows)):
            stack[0, 0], stack[0, 1], top = root, (1 << grid.shape[1]) - 1, 1
            while top:
                top -= 1
                at, points = np.uint64(stack[top, 0]), stack[top, 1]
                while nodes[at].left != at:
                    node = nodes[at]
                    column = np.uint64(node.lane >> 1)
                    if trees.owner[column] != feature:
                        at = np.uint64(node.left + goes_right(node, sets, rows[row, column]))
                        continue
                    right = known[np.int64(at) - root]
                    if right < 0:
                        right = 0
                        for point in range(grid.shape[1]):
                            right |= goes_right(node, sets, grid[column, point]) << point
                        known[np.int64(at) - root] = right
                    left = points & ~right
                    stack[top, 0], stack[top, 1] = node.left + 1, points & right
                    top += (left != 0) & (left != points)
                    at, points = np.uint64(node.left + (left == 0)), left if left else points
                ends, sign = points ^ (points << 1), 1.0
                while ends:
                    end = np.uint64(lowest_bit(ends))
                    for k in range(trees.value.shape[1]):
                        steps[row, end, np.uint64(output + k)] += sign * trees.value[at, k]
                    ends, sign = ends & (ends - 1), -sign
