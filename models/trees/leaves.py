"""Shapley values and interactions of one leaf, for each distinct mask of the explained rows.

A row mixed from an explained row and a background row reaches the leaf only if no player fails in both. Then it needs
the `a` players that fail in the background row, and none of the `b` that fail in the explained one. With
B(i, j) = i! j! / (i + j + 1)!, each of the former gains B(a - 1, b), and each of the latter loses B(a, b - 1).
A pair interacts by B(a - 2, b) among the former, by B(a, b - 2) among the latter, and by -B(a - 1, b - 1) across.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from models.trees.compiling import add_four, helper, inline, lowest_bit
from models.trees.masks import Groups, failed_slots, partners, words_for


class Leaf(NamedTuple):
    """Scratch arrays. A line of values has `side` cells, a multiple of four; interactions take `side` lines."""

    beta: np.ndarray  # B(i, j) at [i + 2, j + 2], and zero for negative arguments
    cell: np.ndarray  # where each slot stands in a line
    failing: np.ndarray  # see `partners`
    failed: np.ndarray  # a line for each background mask, with its weight in the cells that it fails
    failures: np.ndarray  # how many those are
    own: np.ndarray  # slots of an explained mask
    lines: np.ndarray  # two more lines
    shares: np.ndarray  # the result, for a leaf of value one

    @staticmethod
    def sized(slots: int, side: int, cells: int, background: int, rows: int) -> Leaf:
        i, j = np.arange(slots + 1)[:, None], np.arange(slots + 1)
        beta = np.zeros((slots + 3, slots + 3))
        beta[2:, 2:] = (np.maximum(j, 1) / (i + j + 1)).cumprod(axis=1)
        return Leaf(
            beta,
            np.empty(slots, np.uint32),
            np.empty(((background + 63) // 64, slots), np.int64),
            np.empty(background * side),
            np.empty(background, np.uint32),
            np.empty(slots, np.uint32),
            np.empty(2 * side),
            np.empty(rows * cells),
        )


@inline
def add_line(target: np.ndarray, at: int, source: np.ndarray, start: int, factor: float, cells: int) -> None:
    for k in range(cells >> 2):
        add_four(target, at + 4 * k, source, start + 4 * k, factor)


@inline
def clear(values: np.ndarray, count: int) -> None:
    for k in range(count):
        values[k] = 0


@helper
def note_background(groups: Groups, middle: int, slots: int, side: int, leaf: Leaf) -> None:
    for chunk in range((middle + 63) >> 6):
        clear(leaf.failing[chunk], slots)
    clear(leaf.failed, middle * side)
    for other in range(middle):
        count = failed_slots(groups.masks, other, words_for(slots), leaf.own)
        leaf.failures[other] = count
        for k in range(count):
            leaf.failing[other >> 6, leaf.own[k]] |= 1 << (other & 63)
            leaf.failed[np.uint64(other * side + leaf.cell[leaf.own[k]])] = groups.weight[other]


@helper
def solve_values(groups: Groups, middle: int, end: int, slots: int, side: int, leaf: Leaf) -> None:
    shares, beta = leaf.shares, leaf.beta
    clear(shares, (end - middle) * side)
    for entry in range(middle, end):
        at, lost = (entry - middle) * side, 0.0
        b = failed_slots(groups.masks, entry, words_for(slots), leaf.own)
        gains, losses = beta[b + 2, 1:], beta[b + 1, 2:]
        for chunk in range((middle + 63) >> 6):
            bits = partners(leaf.failing, chunk, middle, leaf.own, b)
            while bits:
                other = 64 * chunk + lowest_bit(bits)
                a = leaf.failures[np.uint64(other)]
                add_line(shares, at, leaf.failed, other * side, gains[a], side)
                lost += groups.weight[np.uint64(other)] * losses[a]
                bits &= bits - 1
        for k in range(b):
            shares[np.uint64(at + leaf.cell[leaf.own[k]])] = -lost


@helper
def solve_pairs(groups: Groups, middle: int, end: int, slots: int, side: int, leaf: Leaf) -> None:
    """Half of each pair's interaction on either side of the diagonal, and the Shapley values on it."""
    shares, beta, lines = leaf.shares, leaf.beta, leaf.lines
    clear(shares, (end - middle) * side * side)
    for entry in range(middle, end):
        at, lost, both = (entry - middle) * side * side, 0.0, 0.0
        b = failed_slots(groups.masks, entry, words_for(slots), leaf.own)
        clear(lines, 2 * side)  # the gains, then the interactions across
        for chunk in range((middle + 63) >> 6):
            bits = partners(leaf.failing, chunk, middle, leaf.own, b)
            while bits:
                other = 64 * chunk + lowest_bit(bits)
                a, start = np.int64(leaf.failures[other]), other * side
                add_line(lines, 0, leaf.failed, start, beta[a + 1, b + 2], side)
                add_line(lines, side, leaf.failed, start, -beta[a + 1, b + 1] / 2, side)
                for i in range(side):
                    if leaf.failed[start + i]:
                        add_line(shares, at + i * side, leaf.failed, start, beta[a, b + 2] / 2, side)
                lost += groups.weight[other] * beta[a + 2, b + 1]
                both += groups.weight[other] * beta[a + 2, b] / 2
                bits &= bits - 1
        for k in range(b):
            i = leaf.cell[leaf.own[k]]
            lines[i], lines[side + i] = -lost, both
        for k in range(b):
            i = leaf.cell[leaf.own[k]]
            for j in range(side):
                shares[at + i * side + j] = shares[at + j * side + i] = lines[side + j]
        for j in range(side):
            shares[at + j * side + j] = lines[j]
