"""Exact interventional Shapley values and interactions of a sum of trees.

Rows and background go down each tree together and collect masks (`masks.py`). Rows that have no partner left are
dropped on the way, and small subtrees are solved in one go (`twigs.py`), leaf by leaf (`leaves.py`). So the cost
grows with rows plus background, and with their product only where the masks are all different.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from models.trees.compiling import clear, inline, kernel, threads_for, together
from models.trees.flat import Flat, Packed
from models.trees.masks import TWIG, group, keep, mark_right, side_for, sieve, words_for
from models.trees.twigs import FEW_TO_SIEVE, Game, Scratch, slot_for, solve_twig

NARROW = 32  # players
CELLS_PER_BLOCK = 1 << 22
MOST_ROWS_PER_BLOCK = 25_000
NANOSECONDS_PER_ROUND = 5e7  # on each thread; other jobs get their turn between rounds
SMALLEST_TO_PRUNE = 12  # splits
NODE, MIDDLE, END, SLOTS, ROWS, PRUNED_AT = range(6)  # what a frame holds


class Stack(NamedTuple):
    """The smaller child gets a new frame and the larger reuses its parent's, so few are needed."""

    frames: np.ndarray
    masks: np.ndarray  # a list for each frame, and a spare one
    rows: np.ndarray  # which rows a frame kept; the last line holds them all


def nanoseconds(flat: Flat, rows: int, background: int) -> float:
    """A rough guess at the time on one core. Its constants were fitted to boosters and forests of many shapes."""
    features, splits = len(np.unique(flat.owner)), (len(flat.left) - len(flat.roots)) / 2
    on_a_path = 0.85 * features * -np.expm1(-flat.steps / len(flat.roots) / features)
    masks = 2 ** min(on_a_path, 20)
    solving = min(masks, rows / 2 + 50) * (28 + 0.16 * min(masks, background))
    width = flat.value.shape[1] - flat.two_shares
    return float(splits * ((rows + background) * (0.8 + 0.2 * width) + solving) + 5 * rows * features * flat.outputs)


def values(
    flat: Flat,
    rows: np.ndarray,
    background: np.ndarray,
    players: np.ndarray,
    pairs: bool,
    progress: Callable[[float], None] = lambda share: None,
) -> np.ndarray:
    """For prepared matrices: (rows, players, outputs), or with `pairs` (rows, players, players, outputs)."""
    # Players that no tree reads get zero, and need no room in the kernel.
    active, player = np.unique(players[flat.owner], return_inverse=True)
    count, order, others = len(active), 1 + pairs, background.shape[1]
    slots, narrow = min(count, flat.depth + TWIG), bool(count <= NARROW)
    per_row = max(side_for.py_func(count) ** order * flat.outputs, len(rows))
    blocks = -(-rows.shape[1] // int(np.clip(CELLS_PER_BLOCK // per_row, 1, MOST_ROWS_PER_BLOCK)))
    rules = player.astype(np.int64), side_for.py_func(count) if narrow else count, narrow, pairs, int(flat.two_shares)

    result = np.zeros((rows.shape[1], *[players.max() + 1] * order, flat.outputs))
    for k in range(blocks):
        span = slice(rows.shape[1] * k // blocks, rows.shape[1] * (k + 1) // blocks)
        game = Game(np.ascontiguousarray(np.hstack([background, rows[:, span]])), others, *rules)
        work = nanoseconds(flat, span.stop - span.start, others) * (slots / 2 + 1) ** pairs
        walkers = [Walker(flat, game, slots) for _ in range(threads_for(work, len(flat.roots)))]
        rounds = int(np.clip(work / len(walkers) / NANOSECONDS_PER_ROUND, 1, len(flat.roots) // len(walkers)))
        for done in range(rounds):
            progress((k + done / rounds) / blocks)
            first = done * len(walkers)
            together(
                Walker.add,
                walkers,
                [np.arange(first + n, len(flat.roots), rounds * len(walkers)) for n in range(len(walkers))],
            )
        total, *more = (walker.total for walker in walkers)
        for part in more:
            total += part
        total /= others * flat.divisor
        if flat.two_shares:
            total[..., 0] = 0 - total[..., 1]
        if pairs:
            result[span, active[:, None], active] = total[:, :count, :count]
        else:
            result[span, active] = total[:, :count]
    if pairs:
        diagonal = np.arange(result.shape[1])
        result[:, diagonal, diagonal] += result[:, diagonal, diagonal] - result.sum(axis=2)
    return result


class Walker:
    """One thread's part of the sum."""

    def __init__(self, flat: Flat, game: Game, slots: int) -> None:
        entries, levels = game.matrix.shape[1], len(flat.left).bit_length() + 2
        stack = Stack(
            np.empty((levels, 6), np.int64),
            np.empty((levels, words_for.py_func(slots), entries), np.int64),
            np.empty((levels, entries), np.uint32),
        )
        stack.rows[-1] = np.arange(entries)
        rows, cells = entries - game.background, [game.players] * (1 + game.pairs)
        total = np.zeros((flat.outputs, rows, *cells) if game.narrow else (flat.outputs, *cells, rows))
        self.arguments = flat.packed, game, stack, Scratch.sized(game, slots, flat.value.shape[1])
        self.totals = total.reshape(flat.outputs, -1)
        self.total = np.moveaxis(total, 0, -1) if game.narrow else total.swapaxes(0, -1)  # as the result is laid out

    def add(self, trees: np.ndarray) -> None:
        walk_trees(trees, *self.arguments, self.totals)


@kernel
def walk_trees(
    chosen: np.ndarray, trees: Packed, game: Game, stack: Stack, scratch: Scratch, totals: np.ndarray
) -> None:
    entries, words = game.matrix.shape[1], stack.masks.shape[1]
    for tree in chosen:
        level, frame = np.int64(0), stack.frames[0]
        frame[NODE], frame[MIDDLE], frame[END], frame[SLOTS] = trees.roots[tree], game.background, entries, 0
        frame[ROWS], frame[PRUNED_AT] = len(stack.rows) - 1, trees.splits[trees.roots[tree]] >> 3
        for word in range(words):
            clear(stack.masks[0, word], entries)
        while level >= 0:
            frame, masks = stack.frames[level], stack.masks[level]
            splits, node = trees.splits[frame[NODE]], trees.nodes[frame[NODE]]
            if SMALLEST_TO_PRUNE <= splits <= frame[PRUNED_AT] >> 1:
                frame[PRUNED_AT] = splits
                _prune(level, stack, scratch)
            rows = stack.rows[frame[ROWS], : frame[END]]
            if splits <= TWIG or not len(rows):
                if len(rows):
                    own = totals[trees.output[tree] :]
                    solve_twig(trees, frame[NODE], masks, rows, frame[MIDDLE], frame[SLOTS], game, scratch, own)
                level -= 1
                continue

            column, right = node.lane >> 1, stack.masks[-1, 0]
            slot = slot_for(game.player[column], frame[SLOTS], scratch)
            frame[SLOTS] = max(frame[SLOTS], slot + 1)
            bit = (TWIG + slot) & 63
            clear(right, len(rows))
            mark_right(right, bit, node, trees.sets, game.matrix[column], rows, len(rows))
            smaller = np.int64(trees.splits[node.left + 1] < trees.splits[node.left])
            level += 1
            for field in range(len(frame)):
                stack.frames[level, field] = frame[field]
            stack.frames[level, NODE], frame[NODE] = node.left + smaller, node.left + 1 - smaller
            for word in range(words):
                stays, goes = masks[word], stack.masks[level, word]
                mine, turn = np.int64(word == (TWIG + slot) >> 6) << bit, smaller << bit
                for k in range(len(rows)):
                    fails = right[k] ^ turn
                    goes[k], stays[k] = stays[k] | (fails & mine), stays[k] | (~fails & mine)


@inline
def _prune(level: int, stack: Stack, scratch: Scratch) -> None:
    """Drop the rows, on both sides, that have no partner."""
    frame, masks, finder, distinct = stack.frames[level], stack.masks[level], scratch.finder, scratch.distinct
    middle, end, side, alive = frame[MIDDLE], frame[END], side_for(frame[SLOTS]), finder.alive
    if min(middle, end - middle) <= FEW_TO_SIEVE:
        sieve(masks, middle, end, side, finder)
    else:
        between, count = group(masks, middle, end, frame[SLOTS], np.int64(TWIG), distinct, finder)
        sieve(distinct.masks, between, count, side, finder)
        alive = scratch.live
        for k in range(end):
            alive[k] = finder.alive[distinct.of[k]]
    frame[MIDDLE], frame[END] = keep(masks, middle, end, side, alive, stack.rows[frame[ROWS]], stack.rows[level])
    frame[ROWS] = level
