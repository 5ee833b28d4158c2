"""A twig is a subtree of a few splits, whose leaves are summed before any row is touched.

Rows that agree in their mask and in the twig's decisions form a group. Each leaf is solved for the groups' distinct
masks, the results are summed by group, and each row then takes its group's sum.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from models.trees.compiling import add_four, clear, helper, inline
from models.trees.flat import Packed
from models.trees.leaves import Leaf, solve_pairs, solve_values
from models.trees.masks import TWIG, Finder, Groups, group, keep, mark_right, side_for, sieve, words_for

FEW_TO_SIEVE = 128  # entries on the smaller side
FEWEST_SLOTS_TO_SIEVE = 5  # with fewer, nearly every entry has a partner
NODE, PARENT, DECISION, SLOT = range(4)  # what is noted of each node of a twig


class Game(NamedTuple):
    matrix: np.ndarray  # prepared, with the background first
    background: int
    player: np.ndarray  # of each column
    players: int  # rounded up to whole quads when the game is narrow
    narrow: bool  # whether a total has the layout (rows, players), or else (players, rows)
    pairs: bool
    skipped: int  # leading outputs that need no work


class Scratch(NamedTuple):
    player_in: np.ndarray  # by slot
    slot_of: np.ndarray  # by player, and stale unless `player_in` agrees
    counting: np.ndarray  # 0, 1, 2, ...
    nodes: np.ndarray
    merged: Groups
    at_leaf: np.ndarray  # the masks of `merged` at one leaf
    live: np.ndarray  # those of them that have a partner there
    distinct: Groups
    sums: np.ndarray  # by output: the values of each of `merged`
    touched: np.ndarray  # whether those are in use
    by_player: np.ndarray  # one output's sums, with a cell for each player instead of each slot
    finder: Finder
    leaf: Leaf

    @staticmethod
    def sized(game: Game, slots: int, width: int) -> Scratch:
        entries, order = game.matrix.shape[1], 1 + game.pairs
        rows, words, side = entries - game.background, words_for.py_func(slots), side_for.py_func(slots)
        return Scratch(
            np.zeros(slots, np.int64),
            np.zeros(game.players, np.int64),
            np.arange(entries, dtype=np.uint32),
            np.empty((2 * TWIG + 1, 4), np.int64),
            Groups.sized(words, entries),
            np.empty((words, entries), np.int64),
            np.empty(entries, np.uint32),
            Groups.sized(words, entries),
            np.empty((width, rows * side**order)),
            np.empty(width, np.bool_),
            np.empty(rows * game.players**order * game.narrow),
            Finder.sized(side, entries),
            Leaf.sized(side, side**order, game.background, rows),
        )


@inline
def slot_for(player: int, slots: int, scratch: Scratch) -> int:
    """The player's slot, which is the next free one if it is new on this path."""
    slot = scratch.slot_of[player]
    if slot >= slots or scratch.player_in[slot] != player:
        slot = scratch.slot_of[player] = slots
        scratch.player_in[slot] = player
    return slot


@helper
def solve_twig(
    trees: Packed,
    root: int,
    masks: np.ndarray,
    rows: np.ndarray,
    background: int,
    slots: int,
    game: Game,
    scratch: Scratch,
    totals: np.ndarray,
) -> None:
    """Add to `totals`, which begins at the tree's first output. The first `background` of `rows` are the background."""
    nodes, merged, decisions = scratch.nodes, scratch.merged, np.int64(0)
    nodes[0, NODE], size = root, 2 * trees.splits[root] + 1
    for place in range(size):
        node = trees.nodes[nodes[place, NODE]]
        if node.left != nodes[place, NODE]:
            column = node.lane >> 1
            nodes[place, DECISION], nodes[place, SLOT] = decisions, slot_for(game.player[column], slots, scratch)
            slots = max(slots, nodes[place, SLOT] + 1)
            mark_right(masks[0], decisions, node, trees.sets, game.matrix[column], rows, len(rows))
            for right in range(2):  # so a left child has an odd place
                child = 2 * decisions + 1 + right
                nodes[child, NODE], nodes[child, PARENT] = node.left + right, place
            decisions += 1
    middle, end = group(masks, background, len(rows), slots, np.int64(0), merged, scratch.finder)
    clear(merged.weight, middle)
    for k in range(background):
        merged.weight[merged.of[k]] += 1

    clear(scratch.touched, len(scratch.touched))
    for place in range(size):
        value, matters = trees.value[nodes[place, NODE]], False
        for k in range(game.skipped, len(value)):
            matters |= value[k] != 0
        if matters:
            _add_leaf(place, value, middle, end, slots, game, scratch)

    explained, of = rows[background:], merged.of[background : len(rows)]
    for k in range(len(scratch.touched)):
        if scratch.touched[k]:
            _hand_out(scratch.sums[k], of, middle, end, slots, explained, game, scratch, totals[k])


@inline
def _add_leaf(place: int, value: np.ndarray, middle: int, end: int, slots: int, game: Game, scratch: Scratch) -> None:
    nodes, merged, masks, distinct = scratch.nodes, scratch.merged, scratch.at_leaf, scratch.distinct
    for word in range(words_for(slots)):
        source, target, kept = merged.masks[word], masks[word], -1 << (0 if word else TWIG)
        for k in range(end):
            target[k] = source[k] & kept
    while place:
        parent, wrong = nodes[place, PARENT], 1 - (place & 1)
        decision, bit = nodes[parent, DECISION], TWIG + nodes[parent, SLOT]
        source, target = merged.masks[0], masks[bit >> 6]
        for k in range(end):
            target[k] |= ((source[k] >> decision & 1) ^ wrong) << (bit & 63)
        place = parent

    side, live, others, entries = side_for(slots), scratch.counting, middle, end
    if slots >= FEWEST_SLOTS_TO_SIEVE and min(middle, end - middle) <= FEW_TO_SIEVE:
        sieve(masks, middle, end, side, scratch.finder)
        others, entries = keep(masks, middle, end, side, scratch.finder.alive, live, scratch.live)
        live = scratch.live
        if not entries:
            return
    between, count = group(masks, others, entries, slots, np.int64(TWIG), distinct, scratch.finder)
    clear(distinct.weight, between)
    for k in range(others):
        distinct.weight[distinct.of[k]] += merged.weight[live[k]]
    if game.pairs:
        solve_pairs(distinct, between, count, side, scratch.leaf)
    else:
        solve_values(distinct, between, count, side, scratch.leaf)

    cells, live, of = side * side if game.pairs else side, live[others:entries], distinct.of[others:entries]
    for k in range(game.skipped, len(value)):
        if value[k] != 0:
            if not scratch.touched[k]:
                scratch.touched[k] = True
                clear(scratch.sums[k], (end - middle) * cells)
            _add_lines(scratch.sums[k], live, middle, scratch.leaf.shares, of, between, value[k], cells)


@inline
def _hand_out(
    sums: np.ndarray,
    of: np.ndarray,
    middle: int,
    end: int,
    slots: int,
    rows: np.ndarray,
    game: Game,
    scratch: Scratch,
    total: np.ndarray,
) -> None:
    """Give each row its group's sums, moving them from slots to players; once for each group where that pays."""
    side, line = side_for(slots), game.players * game.players if game.pairs else game.players
    by_row, by_cell = (line, 1) if game.narrow else (1, game.matrix.shape[1] - game.background)
    target, places, groups, first = total, rows, of, game.background
    by_group = game.narrow and 2 * (end - middle) < len(rows)
    if by_group:
        target, places, groups, first = (
            scratch.by_player,
            scratch.counting[middle:end],
            scratch.counting[middle:end],
            middle,
        )
        clear(target, len(places) * line)
    cells = side * side if game.pairs else side
    for i in range(slots if game.pairs else 1):
        for j in range(slots):
            at = (scratch.player_in[i] * game.players * game.pairs + scratch.player_in[j]) * by_cell - first * by_row
            cell = i * side + j - middle * cells
            for k in range(len(places)):
                target[np.uint64(at + places[k] * by_row)] += sums[np.uint64(groups[k] * cells + cell)]
    if by_group:
        _add_lines(total, rows, game.background, target, of, middle, 1.0, line)


@helper
def _add_lines(
    target: np.ndarray,
    places: np.ndarray,
    first: int,
    source: np.ndarray,
    of: np.ndarray,
    start: int,
    factor: float,
    cells: int,
) -> None:
    """Add line `of[k] - start` of the source to line `places[k] - first` of the target, in strips of eight cells."""
    for strip in range(0, cells, 8):
        to, since = strip - first * cells, strip - start * cells
        if strip + 8 <= cells:
            for k in range(len(of)):
                at, origin = to + places[k] * cells, since + of[k] * cells
                add_four(target, at, source, origin, factor)
                add_four(target, at + 4, source, origin + 4, factor)
        else:
            for k in range(len(of)):
                add_four(target, to + places[k] * cells, source, since + of[k] * cells, factor)
