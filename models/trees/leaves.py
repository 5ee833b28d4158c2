"""Shapley values and interactions of one leaf, for each distinct mask of the explained rows.

A row mixed from an explained row and a background row reaches the leaf only if no player fails in both. Then it needs
the `a` players that fail in the background row, and none of the `b` that fail in the explained one. With
B(i, j) = i! j! / (i + j + 1)!, each of the former gains B(a - 1, b), and each of the latter loses B(a, b - 1).
A pair interacts by B(a - 2, b) among the former, by B(a, b - 2) among the latter, and by -B(a - 1, b - 1) across.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from models.trees.compiling import add_four, clear, helper, inline, lowest_bit, short_loops
from models.trees.masks import TWIG, Groups, failures, note_clashes, partners, quad, words_for


class Leaf(NamedTuple):
    """Scratch arrays. A line of values has a cell for each slot, and interactions take a line for each slot."""

    beta: np.ndarray  # B(i, j) at [i + 2, j + 2], and zero for negative arguments
    quads: np.ndarray  # the bits of each quad, as four cells
    clashes: np.ndarray  # for each 64 background masks
    failed: np.ndarray  # a line for each background mask, with its weight in the cells that it fails
    failures: np.ndarray  # how many those are
    lines: np.ndarray  # three more lines
    shares: np.ndarray  # the result, for a leaf of value one

    @staticmethod
    def sized(side: int, cells: int, background: int, rows: int) -> Leaf:
        i, j = np.arange(side + 1)[:, None], np.arange(side + 1)
        beta = np.zeros((side + 3, side + 3))
        beta[2:, 2:] = (np.maximum(j, 1) / (i + j + 1)).cumprod(axis=1)
        return Leaf(
            beta,
            (np.arange(16)[:, None] >> np.arange(4) & 1).astype(float).ravel(),
            np.empty(((background + 63) // 64, 4 * side), np.int64),
            np.empty(background * side),
            np.empty(background, np.uint32),
            np.empty(3 * side),
            np.empty(rows * cells),
        )


@inline
def _add_line(target: np.ndarray, at: int, source: np.ndarray, start: int, factor: float, side: int) -> None:
    for k in range(side >> 2):
        add_four(target, at + 4 * k, source, start + 4 * k, factor)


@inline
def _add_mask(target: np.ndarray, at: int, masks: np.ndarray, entry: int, factor: float, side: int, leaf: Leaf) -> None:
    for k in range(side >> 2):
        add_four(target, at + 4 * k, leaf.quads, 4 * quad(masks, entry, k), factor)


@inline
def _note_background(groups: Groups, middle: int, side: int, leaf: Leaf) -> None:
    for start in range(0, middle, 64):
        note_clashes(groups.masks, start, min(start + 64, middle), side, leaf.clashes[start >> 6])
    clear(leaf.failed, middle * side)
    for other in range(middle):
        leaf.failures[other] = failures(groups.masks, other, side)
        _add_mask(leaf.failed, other * side, groups.masks, other, groups.weight[other], side, leaf)


@helper
def solve_values(groups: Groups, middle: int, end: int, side: int, leaf: Leaf) -> None:
    short_loops()
    _note_background(groups, middle, side, leaf)
    shares, beta, masks = leaf.shares, leaf.beta, groups.masks
    clear(shares, (end - middle) * side)
    for entry in range(middle, end):
        at, lost, b = (entry - middle) * side, 0.0, failures(masks, entry, side)
        gains, losses = beta[np.uint64(b + 2), 1:], beta[np.uint64(b + 1), 2:]
        for chunk in range((middle + 63) >> 6):
            bits = partners(masks, entry, min(middle - 64 * chunk, 64), side, leaf.clashes[chunk])
            while bits:
                other = 64 * chunk + lowest_bit(bits)
                a = leaf.failures[np.uint64(other)]
                _add_line(shares, at, leaf.failed, other * side, gains[a], side)
                lost += groups.weight[np.uint64(other)] * losses[a]
                bits &= bits - 1
        _add_mask(shares, at, masks, entry, -lost, side, leaf)


@helper
def solve_pairs(groups: Groups, middle: int, end: int, side: int, leaf: Leaf) -> None:
    """Half of each pair's interaction on either side of the diagonal, and the Shapley values on it."""
    short_loops()
    _note_background(groups, middle, side, leaf)
    shares, beta, masks, lines = leaf.shares, leaf.beta, groups.masks, leaf.lines
    clear(shares, (end - middle) * side * side)
    gains, across, own = 0, side, 2 * side  # where these start in `lines`
    for entry in range(middle, end):
        at, lost, both, b = (entry - middle) * side * side, 0.0, 0.0, failures(masks, entry, side)
        clear(lines, 3 * side)
        met = False
        for chunk in range((middle + 63) >> 6):
            bits = partners(masks, entry, min(middle - 64 * chunk, 64), side, leaf.clashes[chunk])
            while bits:
                other, met = 64 * chunk + lowest_bit(bits), True
                a, start = np.int64(leaf.failures[other]), other * side
                _add_line(lines, gains, leaf.failed, start, beta[a + 1, b + 2], side)
                _add_line(lines, across, leaf.failed, start, -beta[a + 1, b + 1] / 2, side)
                for word in range(words_for(side)):
                    failing = masks[word, other]
                    while failing:
                        line = at + (64 * word + lowest_bit(failing) - TWIG) * side
                        _add_line(shares, line, leaf.failed, start, beta[a, b + 2] / 2, side)
                        failing &= failing - 1
                lost += groups.weight[other] * beta[a + 2, b + 1]
                both += groups.weight[other] * beta[a + 2, b] / 2
                bits &= bits - 1
        if met:
            _add_mask(lines, own, masks, entry, 1.0, side, leaf)
            for i in range(side):
                _add_line(shares, at + i * side, lines, across, lines[own + i], side)
                _add_line(shares, at + i * side, lines, own, lines[across + i] + both * lines[own + i], side)
                shares[at + i * side + i] = lines[gains + i] - lost * lines[own + i]
