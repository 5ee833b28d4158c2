"""Lists of bit masks, each saying which players' conditions a row fails on the way to a node.

A list is an array of (words, entries) that holds the background's entries first, up to `middle`, and then the
explained rows', up to `end`. Each player on the path has a slot; slot `s` is bit `TWIG + s`. Slots are read four at a
time, as a quad, and `side` is their number rounded up to whole quads. Two entries on opposite sides are partners when
they share no failure.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from models.trees.compiling import clear, count_bits, helper, inline, short_loops

TWIG = 8  # a subtree with at most this many splits is solved in one go; the lowest bits hold its decisions
DIRECT_BITS = 16  # masks up to this long index a table, and longer ones are hashed
GOLDEN = 0x1E3779B97F4A7C15


class Groups(NamedTuple):
    """The distinct masks of a list."""

    masks: np.ndarray
    weight: np.ndarray  # how many background rows each stands for
    of: np.ndarray  # the group of each entry of the list

    @staticmethod
    def sized(words: int, entries: int) -> Groups:
        return Groups(np.empty((words, entries), np.int64), np.empty(entries), np.empty(entries, np.uint32))


class Finder(NamedTuple):
    """Scratch arrays for finding equal masks, and partners."""

    table: np.ndarray  # one more than the group at each spot; all zero between uses
    spots: np.ndarray
    clashes: np.ndarray
    alive: np.ndarray

    @staticmethod
    def sized(side: int, entries: int) -> Finder:
        table = np.zeros(max(1 << DIRECT_BITS, 8 * entries), np.uint32)
        return Finder(table, np.empty(entries, np.uint32), np.empty(4 * side, np.int64), np.empty(entries, np.uint32))


@inline
def words_for(slots: int) -> int:
    return (TWIG + slots + 63) >> 6


@inline
def side_for(slots: int) -> int:
    return (slots + 3) & ~3


@inline
def quad(masks: np.ndarray, entry: int, k: int) -> int:
    return (masks[np.uint64((TWIG + 4 * k) >> 6), np.uint64(entry)] >> ((TWIG + 4 * k) & 63)) & 15


@inline
def failures(masks: np.ndarray, entry: int, side: int) -> int:
    count = count_bits(masks[0, np.uint64(entry)])
    for word in range(1, words_for(side)):
        count += count_bits(masks[word, entry])
    return count


@helper
def mark_right(
    masks: np.ndarray, bit: int, node: Any, sets: np.ndarray, values: np.ndarray, rows: np.ndarray, end: int
) -> None:
    """Set bit number `bit` for each of the rows that goes right."""
    threshold, missing_right = node.threshold, node.lane & 1 == 1
    if node.by_set:
        cells = sets[np.int64(threshold) :]
        for k in range(end):
            masks[k] |= np.int64(cells[np.uint64(np.int64(values[rows[k]]))]) << bit
    elif end == len(values) and missing_right:  # no row has been dropped, so the values are read in order
        for k in range(end):
            masks[k] |= np.int64(not values[k] <= threshold) << bit
    elif end == len(values):
        for k in range(end):
            masks[k] |= np.int64(values[k] > threshold) << bit
    elif missing_right:
        for k in range(end):
            masks[k] |= np.int64(not values[rows[k]] <= threshold) << bit
    else:
        for k in range(end):
            masks[k] |= np.int64(values[rows[k]] > threshold) << bit


@helper
def group(masks: np.ndarray, middle: int, end: int, slots: int, unused: int, groups: Groups, finder: Finder) -> Any:
    """Merge equal masks, whose lowest `unused` bits are zero. Returns the `middle` and `end` of the groups."""
    table, spots, words, lowest = finder.table, finder.spots, words_for(slots), groups.masks[0]
    count = between = 0
    for start, stop in ((0, middle), (middle, end)):
        between, own, of = count, masks[0, start:stop], groups.of[start:stop]
        if TWIG + slots - unused <= DIRECT_BITS:
            for k in range(len(own)):
                spot = np.uint64(own[k] >> unused)
                found = table[spot]
                if found == 0:
                    lowest[count], spots[count] = own[k], spot
                    count += 1
                    table[spot] = found = np.uint32(count)
                of[k] = found - 1
        else:
            bits = 2
            while 1 << bits < 4 * len(own):
                bits += 1
            for k in range(len(own)):
                mixed = (own[k] >> unused) * GOLDEN
                for word in range(1, words):
                    mixed = ((mixed ^ (mixed >> 29)) + masks[word, start + k]) * GOLDEN
                spot = np.uint64(mixed) >> np.uint64(64 - bits)
                while True:
                    found = table[spot]
                    if found == 0:
                        for word in range(words):
                            groups.masks[word, count] = masks[word, start + k]
                        spots[count] = spot
                        count += 1
                        table[spot] = found = np.uint32(count)
                        break
                    same = lowest[np.uint32(found - 1)] == own[k]
                    for word in range(1, words):
                        same &= groups.masks[word, found - 1] == masks[word, start + k]
                    if same:
                        break
                    spot = np.uint64((np.int64(spot) + 1) & ((1 << bits) - 1))
                of[k] = found - 1
        for k in range(between, count):
            table[spots[k]] = 0
    return between, count


@helper
def note_clashes(masks: np.ndarray, start: int, stop: int, side: int, clashes: np.ndarray) -> None:
    """For up to 64 masks: which of them share a bit with each value of each quad."""
    for k in range(side >> 2):
        own, shift = masks[(TWIG + 4 * k) >> 6, start:stop], (TWIG + 4 * k) & 63
        one = two = four = eight = 0
        for entry in range(len(own)):
            bits = own[entry] >> shift
            one, two = one | (bits & 1) << entry, two | (bits >> 1 & 1) << entry
            four, eight = four | (bits >> 2 & 1) << entry, eight | (bits >> 3 & 1) << entry
        table = clashes[16 * k :]
        for bits in range(16):
            table[bits] = one * (bits & 1) | two * (bits >> 1 & 1) | four * (bits >> 2 & 1) | eight * (bits >> 3)


@inline
def partners(masks: np.ndarray, entry: int, noted: int, side: int, clashes: np.ndarray) -> int:
    """A bit for each of the `noted` masks that is a partner of this one."""
    bits = -1 if noted == 64 else (1 << noted) - 1
    for k in range(side >> 2):
        bits &= ~clashes[np.uint64(16 * k + quad(masks, entry, k))]
    return bits


@helper
def sieve(masks: np.ndarray, middle: int, end: int, side: int, finder: Finder) -> None:
    """Set `finder.alive` to 1 for each entry that has a partner, and to 0 for the others."""
    short_loops()
    alive = finder.alive
    few, many = ((0, middle), (middle, end)) if 2 * middle <= end else ((middle, end), (0, middle))
    clear(alive, end)
    for start in range(few[0], few[1], 64):
        stop, wanted = min(start + 64, few[1]), 0
        note_clashes(masks, start, stop, side, finder.clashes)
        for entry in range(many[0], many[1]):
            bits = partners(masks, entry, stop - start, side, finder.clashes)
            alive[np.uint64(entry)] |= bits != 0
            wanted |= bits
        for entry in range(start, stop):
            alive[np.uint64(entry)] = (wanted >> (entry - start)) & 1


@helper
def keep(
    masks: np.ndarray, middle: int, end: int, side: int, alive: np.ndarray, names: np.ndarray, kept: np.ndarray
) -> Any:
    """Drop the entries that are not alive, and write the others' `names` to `kept`. Returns the new `middle`, `end`."""
    between = at = np.uint64(0)
    for word in range(words_for(side)):
        own, at = masks[word], np.uint64(0)
        for k in range(end):
            own[at] = own[k]
            at += alive[k]
    at = np.uint64(0)
    for k in range(end):
        kept[at] = names[k]
        at += alive[k]
    for k in range(middle):
        between += alive[k]
    return np.int64(between), np.int64(at)
