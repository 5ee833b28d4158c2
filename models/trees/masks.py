"""Lists of bit masks, each saying which players' conditions a row fails on the way to a node.

A list is an array of (words, entries) that holds the background's entries first, up to `middle`, and then the
explained rows', up to `end`. Each player on the path has a slot; slot `s` is bit `TWIG + s`.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np

from models.trees.compiling import helper, inline, lowest_bit

TWIG = 7  # a subtree with at most this many splits is solved in one go; the lowest bits hold its decisions
DIRECT_BITS = 16  # masks up to this long index a table, and longer ones are hashed
GOLDEN = 0x1E3779B97F4A7C15


class Groups(NamedTuple):
    """The distinct masks of a list."""

    masks: np.ndarray
    weight: np.ndarray  # how many background rows each stands for
    of: np.ndarray  # the group of each entry of the list


class Index(NamedTuple):
    table: np.ndarray  # all zero between uses
    spots: np.ndarray

    @staticmethod
    def for_entries(entries: int) -> Index:
        return Index(np.zeros(max(1 << DIRECT_BITS, 8 * entries), np.uint32), np.empty(entries + 1, np.uint32))


@inline
def words_for(slots: int) -> int:
    return (TWIG + slots + 63) >> 6


@helper
def mark_right(
    masks: np.ndarray, bit: int, node: Any, sets: np.ndarray, values: np.ndarray, rows: np.ndarray, end: int
) -> None:
    """Set `bit` for each of the rows that goes right."""
    threshold, missing_right = node.threshold, node.lane & 1 == 1
    if node.by_set:
        cells = sets[np.int64(threshold) :]
        for k in range(end):
            masks[k] |= bit * cells[np.uint64(np.int64(values[rows[k]]))]
    elif end == len(values):  # no row has been dropped, which lets this loop use vectors
        for k in range(end):
            masks[k] |= bit * ((values[k] > threshold) | ((values[k] != values[k]) & missing_right))
    else:
        for k in range(end):
            value = values[rows[k]]
            masks[k] |= bit * ((value > threshold) | ((value != value) & missing_right))


@helper
def group(
    masks: np.ndarray, weight: np.ndarray, middle: int, end: int, slots: int, unused: int, groups: Groups, index: Index
) -> tuple[int, int]:
    """Merge equal masks, whose lowest `unused` bits are zero. Returns the `middle` and `end` of the groups."""
    table, spots, words, lowest = index.table, index.spots, words_for(slots), groups.masks[0]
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
    for k in range(between):
        groups.weight[k] = 0
    for k in range(middle):
        groups.weight[groups.of[k]] += weight[k]
    return between, count


@inline
def failed_slots(masks: np.ndarray, entry: int, words: int, slots: np.ndarray) -> int:
    """List the slots of one mask, and return how many there are."""
    count = 0
    for word in range(words):
        bits = masks[word, np.uint64(entry)]
        while bits:
            slots[np.uint64(count)] = 64 * word + lowest_bit(bits) - TWIG
            bits, count = bits & (bits - 1), count + 1
    return count


@inline
def partners(failing: np.ndarray, chunk: int, middle: int, slots: np.ndarray, count: int) -> int:
    """Of 64 background masks, those that fail none of the slots. `failing[chunk, slot]` marks those that do."""
    bits = -1 if middle - 64 * chunk >= 64 else (1 << (middle - 64 * chunk)) - 1
    for k in range(count):
        bits &= ~failing[np.uint64(chunk), slots[k]]
    return bits
