"""The flat tree format, and the checks that make a host's arrays safe for the kernels."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from models.host.trees.reader import MOST_NODES
from models.trees.compiling import inline, kernel

LARGEST = np.finfo(float).max
MOST_COLUMNS = 1 << 15
MOST_SET_CELLS = 1 << 27

NODE = np.dtype(
    [
        ("threshold", np.float64),  # infinite at a leaf; for a split by set, where its row of `Packed.sets` starts
        ("left", np.uint32),  # the right child follows it; a leaf points to itself
        ("lane", np.uint16),  # twice the column, plus one when a missing value goes right
        ("by_set", np.uint16),
    ],
    align=True,
)


class Malformed(ValueError):
    """The arrays do not describe trees."""


class Packed(NamedTuple):
    """The trees as the kernels read them."""

    nodes: np.ndarray
    splits: np.ndarray  # how many splits each node's subtree holds
    sets: np.ndarray  # 1 where a code goes right
    value: np.ndarray
    roots: np.ndarray
    output: np.ndarray
    owner: np.ndarray


@inline
def goes_right(node: Any, sets: np.ndarray, value: float) -> Any:
    if node.by_set:
        return np.int64(sets[np.uint64(np.int64(node.threshold + value))])
    return np.int64((value > node.threshold) | ((value != value) & (node.lane & 1 == 1)))


class Flat:
    """All trees in one set of arrays, with an entry for each node.

    Tree `t` takes the nodes from `roots[t]` up to the next root, parents before children. At a split, a row goes to
    `left[node]` when its number in `column[node]` is at most `threshold[node]`, or is among `categories[node]` if the
    node is listed there, or is missing and `missing_left[node]` is set; otherwise to `right[node]`. Both are -1 at a
    leaf, which adds `value[node] / divisor` to the outputs from `output[t]` on. `count` is the training weight that
    reached a node, and `owner[column]` the user's feature behind a column.
    """

    def __init__(self, read: dict[str, Any], owner: np.ndarray, outputs: int) -> None:
        size = len(read["left"])
        _require(0 < size <= MOST_NODES and 0 < len(owner) <= MOST_COLUMNS and read["value"].ndim == 2)
        self.owner, self.outputs, self.divisor = owner.astype(np.int64), outputs, float(read["divisor"])
        width = read["value"].shape[1]
        roots = _array(read["roots"], np.int32, len(read["roots"]), range(size))
        self.output = _array(read["output"], np.int32, len(roots), range(outputs - width + 1))
        _require(len(roots) > 0 and width > 0 and len(read["value"]) == size and self.divisor >= 1)

        order, first = np.empty(size, np.int32), np.empty(size, np.int32)
        self.roots, splits, depth = np.empty_like(roots), np.zeros(size, np.int32), np.zeros(size, np.int32)
        left, right = (_array(read[side], np.int32, size) for side in ("left", "right"))
        kept = arrange(
            roots, left, right, np.zeros(size, np.bool_), np.empty_like(order), order, first, self.roots, splits, depth
        )
        _require(kept > 0)
        order, self.left = order[:kept], first[:kept]
        leaf = self.left < 0
        self.column = _array(
            np.where(leaf, 0, _array(read["column"], np.int32, size)[order]), np.int32, kept, range(len(owner))
        )
        self.missing_left = _array(read["missing_left"], np.bool_, size)[order] | leaf
        self.count = _array(read["count"], np.float32, size)[order]
        self.value = read["value"].astype(float, copy=False).take(order, axis=0)
        self.value[~leaf] = 0
        _require(np.isfinite(self.value).all())
        # Two shares that sum to one, as in a binary forest, have opposite Shapley values.
        self.two_shares = width == outputs == 2 and bool(
            (np.abs(self.value[:, 0] + self.value[:, 1] - leaf) < 1e-14).all()
        )
        self.depth = int(depth.max())
        self.steps = float(depth[:kept][leaf].mean()) * len(roots)  # about how many splits a row passes in all

        nodes = np.zeros(kept, NODE)
        threshold = _array(read["threshold"], np.float64, size)[order].clip(-LARGEST, LARGEST)
        nodes["threshold"] = np.where(leaf, np.inf, threshold)
        nodes["left"] = np.where(leaf, np.arange(kept, dtype=np.int32), self.left)
        nodes["lane"] = 2 * self.column + ~self.missing_left
        self.categories = self._categories(read, order, size)
        self._codes: dict[int, np.ndarray] = {}  # for each column that is split by sets, the codes that they name
        sets = self._pack_sets(nodes)
        self.packed = Packed(nodes, splits[:kept], sets, self.value, self.roots, self.output, self.owner)

    @property
    def right(self) -> np.ndarray:
        return np.where(self.left < 0, -1, self.left + 1)

    @property
    def threshold(self) -> np.ndarray:
        """NaN at leaves and at splits by set."""
        nodes = self.packed.nodes
        return np.where((self.left < 0) | (nodes["by_set"] > 0), np.nan, nodes["threshold"])

    def nodes_of(self, tree: int) -> range:
        return range(self.roots[tree], self.roots[tree + 1] if tree + 1 < len(self.roots) else len(self.left))

    def path(self, numbers: np.ndarray, tree: int) -> list[int]:
        """The nodes that one encoded row passes, from the root to its leaf."""
        values, path = self.prepared(numbers[:, None])[:, 0], [int(self.roots[tree])]
        while (left := int(self.left[path[-1]])) >= 0:
            node = self.packed.nodes.view(np.recarray)[path[-1]]
            path.append(left + int(goes_right.py_func(node, self.packed.sets, values[node.lane >> 1])))
        return path

    def prepared(self, numbers: np.ndarray) -> np.ndarray:
        """Numbers of (columns, rows) for the kernels: finite or missing, and codes as places in a set's row."""
        _require(numbers.ndim == 2 and len(numbers) == len(self.owner))
        matrix = np.array(numbers, np.float64, order="C")
        matrix.clip(-LARGEST, LARGEST, out=matrix)
        for column, named in self._codes.items():
            codes = np.trunc(matrix[column])
            place = np.searchsorted(named, codes)
            place[np.append(named, np.nan)[place] != codes] = len(named)
            matrix[column] = place + np.isnan(codes)
        return matrix

    def _categories(self, read: dict[str, Any], order: np.ndarray, size: int) -> dict[int, np.ndarray]:
        listed = _array(read["set_nodes"], np.int32, len(read["set_nodes"]), range(size))
        if not len(listed):
            return {}
        sizes = _array(read["set_sizes"], np.int32, len(listed), range(MOST_SET_CELLS))
        sets = np.split(_array(read["set_codes"], np.int32, sizes.sum()), np.cumsum(sizes)[:-1])
        renumbered = np.full(size, -1)
        renumbered[order] = np.where(self.left < 0, -1, np.arange(len(order)))
        return {node: codes for node, codes in zip(renumbered[listed].tolist(), sets, strict=True) if node >= 0}

    def _pack_sets(self, nodes: np.ndarray) -> np.ndarray:
        """A row for each set, with a cell for each named code of its column, one for any other, and one for missing."""
        listed = np.array(list(self.categories), int)
        nodes["by_set"][listed] = 1
        blocks, start = [np.zeros(1, np.uint8)], 1
        for column in np.unique(self.column[listed]).tolist():
            own = listed[self.column[listed] == column]
            sets = [self.categories[node] for node in own]
            named, places = np.unique(np.concatenate(sets), return_inverse=True)
            _require(start + len(own) * (len(named) + 2) <= MOST_SET_CELLS)
            block = np.ones((len(own), len(named) + 2), np.uint8)
            block[np.repeat(np.arange(len(own)), [len(codes) for codes in sets]), places] = 0
            block[:, -1] = ~self.missing_left[own]
            nodes["threshold"][own] = start + block.shape[1] * np.arange(len(own))
            self._codes[column], start = named.astype(float), start + block.size
            blocks.append(block.ravel())
        if self._codes:
            _require(np.isin(self.column[self.left >= 0], list(self._codes)).sum() == len(listed))
        return np.concatenate(blocks)


def _require(holds: Any) -> None:
    if not holds:
        raise Malformed


def _array(values: np.ndarray, kind: type, size: int, allowed: range | None = None) -> np.ndarray:
    _require(values.shape == (size,) and values.dtype == kind)
    if allowed is not None and size:
        _require(allowed.start <= values.min() and values.max() < allowed.stop)
    return np.require(values, requirements=["C", "A", "W"])


@kernel
def arrange(
    roots: np.ndarray,
    left: np.ndarray,
    right: np.ndarray,
    seen: np.ndarray,
    stack: np.ndarray,
    order: np.ndarray,
    first: np.ndarray,
    new_roots: np.ndarray,
    splits: np.ndarray,
    depth: np.ndarray,
) -> int:
    """Renumber each tree so that siblings are neighbours, and a subtree's nodes stay together.

    `order` gets the old number of each node and `first` its new left child. Returns how many nodes the roots reach,
    or 0 when a child is out of range or has two parents.
    """
    count = 0
    for tree in range(len(roots)):
        if seen[roots[tree]]:
            return 0
        seen[roots[tree]], new_roots[tree], order[count] = True, count, roots[tree]
        stack[0], top, count = count, 1, count + 1
        while top:
            top -= 1
            parent = stack[top]
            node, first[parent] = order[parent], -1
            if left[node] >= 0:
                first[parent] = count
                for child in (left[node], right[node]):
                    if child < 0 or child >= len(left) or seen[child]:
                        return 0
                    seen[child], order[count], depth[count], stack[top] = True, child, depth[parent] + 1, count
                    top, count = top + 1, count + 1
    for node in range(count - 1, -1, -1):
        if first[node] >= 0:
            splits[node] = 1 + splits[first[node]] + splits[first[node] + 1]
    return count
