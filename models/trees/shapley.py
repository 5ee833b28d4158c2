"""Exact interventional Shapley values and interactions of a sum of trees.

Rows and background go down each tree together, collecting masks (`masks.py`), and rows that have no partner left are
dropped on the way. At a twig, rows that agree in mask and decisions are merged, its leaves are solved once for each
distinct mask (`leaves.py`), and each row then takes one sum for the whole twig.
"""

from __future__ import annotations

from functools import partial
from typing import NamedTuple

import numpy as np

from models.trees.compiling import helper, inline, kernel, threads_for, together
from models.trees.flat import Flat, Packed
from models.trees.leaves import Leaf, add_line, clear, note_background, solve_pairs, solve_values
from models.trees.masks import TWIG, Groups, Index, failed_slots, group, mark_right, partners, words_for

NARROW = 16  # with up to this many players, a line of values has a cell for each; with more, for each slot
CELLS_PER_BLOCK = 1 << 22
MOST_ROWS_PER_BLOCK = 12_000
SMALLEST_TO_PRUNE = 24  # splits
NODE, MIDDLE, END, SLOTS, ROWS, PRUNED_AT = range(6)  # what a frame of the walk holds


class Game(NamedTuple):
    matrix: np.ndarray  # prepared, with the background first
    background: int
    player: np.ndarray  # of each column
    side: int  # cells in a line when the game is narrow, and otherwise 0
    pairs: bool
    skipped: int  # leading outputs that need no work


class Walk(NamedTuple):
    """Scratch arrays. The smaller child gets a new frame and the larger reuses its parent's, so few are needed."""

    frames: np.ndarray
    masks: np.ndarray  # a list for each frame
    rows: np.ndarray  # which rows those are; the last line counts them all
    ones: np.ndarray
    player_in: np.ndarray  # by slot
    slot_of: np.ndarray  # by player, and stale unless `player_in` agrees
    twig: np.ndarray  # for each node of a twig: its number, its parent's place, and its own bit and slot
    at_leaf: np.ndarray  # the masks of a twig's groups at one of its leaves
    sums: np.ndarray  # by output: the values of each of a twig's groups
    touched: np.ndarray  # whether those have been cleared
    alive: np.ndarray


def nanoseconds(flat: Flat, rows: int, background: int) -> float:
    """A rough guess at the time on one core."""
    splits = flat.packed.splits[flat.roots].astype(float)
    reached = np.minimum(splits, 40 * np.sqrt(splits * background / 100) + 64).sum()
    return float(reached * (rows + background) * (1.5 + 0.3 * (flat.value.shape[1] - 1)))


def values(flat: Flat, rows: np.ndarray, background: np.ndarray, players: np.ndarray, pairs: bool) -> np.ndarray:
    """For prepared matrices: (rows, players, outputs), or with `pairs` (rows, players, players, outputs)."""
    # Players that no tree reads get zero, and need no room in the kernel.
    active, player = np.unique(players[flat.owner], return_inverse=True)
    count, order, others = len(active), 1 + pairs, background.shape[1]
    slots = min(count, flat.depth + TWIG)
    side = _padded(count) if count <= NARROW else 0
    cells = (side or _padded(slots)) ** order
    per_row = max(cells * flat.value.shape[1], max(count, side) ** order * flat.outputs, len(rows))
    blocks = -(-rows.shape[1] // int(np.clip(CELLS_PER_BLOCK // per_row, 1, MOST_ROWS_PER_BLOCK)))
    skipped = int(flat.two_shares)

    result = np.zeros((rows.shape[1], *[players.max() + 1] * order, flat.outputs))
    for k in range(blocks):
        span = slice(rows.shape[1] * k // blocks, rows.shape[1] * (k + 1) // blocks)
        matrix = np.ascontiguousarray(np.hstack([background, rows[:, span]]))
        game = Game(matrix, others, player.astype(np.int64), side, pairs, skipped)
        threads = threads_for(nanoseconds(flat, span.stop - span.start, others), len(flat.roots))
        shares = [np.arange(first, len(flat.roots), threads) for first in range(threads)]
        total, *more = together(partial(_share, flat, game, count, slots, cells), shares)
        for part in more:
            total += part
        total /= others * flat.divisor
        if skipped:
            total[..., 0] = 0 - total[..., 1]
        result[(span, *np.ix_(*[active] * order))] = total
    if pairs:
        diagonal = np.arange(result.shape[1])
        result[:, diagonal, diagonal] += result[:, diagonal, diagonal] - result.sum(axis=2)
    return result


def _padded(cells: int) -> int:
    return (cells + 3) // 4 * 4


def _share(flat: Flat, game: Game, players: int, slots: int, cells: int, trees: np.ndarray) -> np.ndarray:
    """One thread's part of the sum, as (rows, players[, players], outputs)."""
    entries, order, width = game.matrix.shape[1], 1 + game.pairs, flat.value.shape[1]
    rows, words, levels = entries - game.background, words_for.py_func(slots), len(flat.left).bit_length() + 1
    walk = Walk(
        np.empty((levels, 6), np.int64),
        np.empty((levels, words, entries), np.int64),
        np.empty((levels + 1, entries), np.uint32),
        np.ones(entries),
        np.zeros(slots, np.int64),
        np.zeros(players, np.int64),
        np.empty((2 * TWIG + 1, 4), np.int64),
        np.empty((words, entries), np.int64),
        np.empty((width, rows * cells)),
        np.empty(width, np.bool_),
        np.empty(entries, np.int64),
    )
    walk.rows[-1] = np.arange(entries)
    merged, distinct = (
        Groups(np.empty((words, entries), np.int64), np.empty(entries), np.empty(entries, np.uint32)) for _ in range(2)
    )
    leaf = Leaf.sized(slots, game.side or _padded(slots), cells, game.background, rows)
    # A narrow game adds whole lines to a row, and a wide one adds one cell to many rows.
    shape = (rows, *[game.side] * order) if game.side else (*[players] * order, rows)
    total = np.zeros((flat.outputs, *shape))
    index = Index.for_entries(entries)
    walk_trees(flat.packed, trees, game, walk, merged, distinct, index, leaf, total.reshape(flat.outputs, -1))
    if game.side:
        return np.moveaxis(total, 0, -1)[(slice(None), *[slice(players)] * order)]
    return total.swapaxes(0, -1)


@inline
def _slot(player: int, slots: int, game: Game, walk: Walk, leaf: Leaf) -> int:
    """The player's slot, which is the next free one if it is new on this path."""
    slot = walk.slot_of[player]
    if slot >= slots or walk.player_in[slot] != player:
        slot = walk.slot_of[player] = slots
        walk.player_in[slot], leaf.cell[slot] = player, player if game.side else slot
    return slot


@kernel
def walk_trees(
    trees: Packed,
    chosen: np.ndarray,
    game: Game,
    walk: Walk,
    merged: Groups,
    distinct: Groups,
    index: Index,
    leaf: Leaf,
    total: np.ndarray,
) -> None:
    entries, words = game.matrix.shape[1], walk.masks.shape[1]
    for tree in chosen:
        level, frame = np.int64(0), walk.frames[0]
        frame[NODE], frame[MIDDLE], frame[END], frame[SLOTS] = trees.roots[tree], game.background, entries, 0
        frame[ROWS], frame[PRUNED_AT] = len(walk.rows) - 1, trees.splits[trees.roots[tree]] >> 2
        for word in range(words):
            clear(walk.masks[0, word], entries)
        while level >= 0:
            frame, masks = walk.frames[level], walk.masks[level]
            splits, node = trees.splits[frame[NODE]], trees.nodes[frame[NODE]]
            if SMALLEST_TO_PRUNE <= splits <= frame[PRUNED_AT] >> 1:
                frame[PRUNED_AT] = splits
                _prune(level, walk, distinct, index, leaf)
            if frame[MIDDLE] == frame[END]:
                level -= 1
                continue
            if splits <= TWIG:
                _twig(trees, tree, frame, masks, game, walk, merged, distinct, index, leaf, total)
                level -= 1
                continue

            end, column, right = frame[END], node.lane >> 1, walk.alive
            slot = _slot(game.player[column], frame[SLOTS], game, walk, leaf)
            frame[SLOTS] = max(frame[SLOTS], slot + 1)
            bit = 1 << ((TWIG + slot) & 63)
            clear(right, end)
            mark_right(right, bit, node, trees.sets, game.matrix[column], walk.rows[frame[ROWS]], end)
            smaller = np.int64(trees.splits[node.left + 1] < trees.splits[node.left])
            level += 1
            for field in range(len(frame)):
                walk.frames[level, field] = frame[field]
            walk.frames[level, NODE], frame[NODE] = node.left + smaller, node.left + 1 - smaller
            for word in range(words):
                stays, goes = masks[word], walk.masks[level, word]
                own, turn = bit * (word == (TWIG + slot) >> 6), bit * smaller
                for k in range(end):
                    fails = right[k] ^ turn
                    goes[k], stays[k] = stays[k] | (fails & own), stays[k] | (~fails & own)


@helper
def _prune(level: int, walk: Walk, distinct: Groups, index: Index, leaf: Leaf) -> None:
    """Drop the rows, on both sides, that share a failure with every row of the other side."""
    frame, masks, alive = walk.frames[level], walk.masks[level], walk.alive
    slots = frame[SLOTS]
    middle, end = group(masks, walk.ones, frame[MIDDLE], frame[END], slots, np.int64(TWIG), distinct, index)
    note_background(distinct, middle, slots, np.int64(0), leaf)
    clear(alive, end)
    for chunk in range((middle + 63) >> 6):
        wanted = 0
        for entry in range(middle, end):
            count = failed_slots(distinct.masks, entry, words_for(slots), leaf.own)
            bits = partners(leaf.failing, chunk, middle, leaf.own, count)
            alive[entry] |= bits != 0
            wanted |= bits
        for other in range(64 * chunk, min(64 * chunk + 64, middle)):
            alive[other] = (wanted >> (other & 63)) & 1

    kept = kept_background = 0
    for k in range(frame[END]):
        kept += alive[distinct.of[k]]
        kept_background += alive[distinct.of[k]] & (k < frame[MIDDLE])
    if 4 * kept > 3 * frame[END]:
        return
    before, after, at = walk.rows[frame[ROWS]], walk.rows[level], np.uint64(0)
    for k in range(frame[END]):
        after[at] = before[k]
        for word in range(len(masks)):
            masks[word, at] = masks[word, k]
        at += np.uint64(alive[distinct.of[k]])
    frame[MIDDLE], frame[END], frame[ROWS] = kept_background, kept, level


@helper
def _twig(
    trees: Packed,
    tree: int,
    frame: np.ndarray,
    masks: np.ndarray,
    game: Game,
    walk: Walk,
    merged: Groups,
    distinct: Groups,
    index: Index,
    leaf: Leaf,
    total: np.ndarray,
) -> None:
    twig, slots, rows = walk.twig, frame[SLOTS], walk.rows[frame[ROWS]]
    twig[0, 0], size = frame[NODE], 2 * trees.splits[frame[NODE]] + 1
    decisions = 0
    for place in range(size):
        node = trees.nodes[twig[place, 0]]
        if node.left != twig[place, 0]:
            column = node.lane >> 1
            twig[place, 2], twig[place, 3] = decisions, _slot(game.player[column], slots, game, walk, leaf)
            slots = max(slots, twig[place, 3] + 1)
            mark_right(masks[0], 1 << decisions, node, trees.sets, game.matrix[column], rows, frame[END])
            for right in range(2):
                twig[2 * decisions + 1 + right, 0], twig[2 * decisions + 1 + right, 1] = node.left + right, place
            decisions += 1
    middle, end = group(masks, walk.ones, frame[MIDDLE], frame[END], slots, np.int64(0), merged, index)
    side = game.side if game.side else (slots + 3) & ~3
    cells = side * side if game.pairs else side
    clear(walk.touched, len(walk.touched))

    for place in range(size):
        value, matters = trees.value[twig[place, 0]], False
        for k in range(game.skipped, len(value)):
            matters |= value[k] != 0
        if not matters:
            continue
        for word in range(words_for(slots)):
            source, target, kept = merged.masks[word], walk.at_leaf[word], -1 << (0 if word else TWIG)
            for k in range(end):
                target[k] = source[k] & kept
        child = place
        while child:
            parent, left = twig[child, 1], child & 1
            decision, at = twig[parent, 2], TWIG + twig[parent, 3]
            source, target = merged.masks[0], walk.at_leaf[at >> 6]
            for k in range(end):
                target[k] |= (((source[k] >> decision) ^ left ^ 1) & 1) << (at & 63)
            child = parent
        between, count = group(walk.at_leaf, merged.weight, middle, end, slots, np.int64(TWIG), distinct, index)
        note_background(distinct, between, slots, side, leaf)
        if game.pairs:
            solve_pairs(distinct, between, count, slots, side, leaf)
        else:
            solve_values(distinct, between, count, slots, side, leaf)
        for k in range(game.skipped, len(value)):
            if value[k] != 0:
                sums, of, factor = walk.sums[k], distinct.of[middle:end], value[k]
                if not walk.touched[k]:
                    walk.touched[k] = True
                    clear(sums, len(of) * cells)
                for entry in range(len(of)):
                    add_line(sums, entry * cells, leaf.shares, (of[entry] - between) * cells, factor, cells)

    of, explained = merged.of[frame[MIDDLE] : frame[END]], rows[frame[MIDDLE] : frame[END]]
    count, players = game.matrix.shape[1] - game.background, len(walk.slot_of)
    for k in range(len(walk.touched)):
        if not walk.touched[k]:
            continue
        sums, target = walk.sums[k], total[trees.output[tree] + k]
        if game.side:
            for entry in range(len(of)):
                at = (explained[entry] - game.background) * cells
                add_line(target, at, sums, (of[entry] - middle) * cells, 1.0, cells)
            continue
        for i in range(slots if game.pairs else 1):
            for j in range(slots):
                at = (walk.player_in[i] * players * game.pairs + walk.player_in[j]) * count - game.background
                cell = i * side + j - middle * cells
                for entry in range(len(of)):
                    target[np.uint64(at + explained[entry])] += sums[np.uint64(of[entry] * cells + cell)]
