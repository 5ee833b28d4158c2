"""The best short rule list, by branch and bound over bit sets (after Angelino and others, 2018).

A list's cost is the weight of the rows that it gets wrong, plus a penalty for each rule. Rows are packed class by
class, so one pass over a bit set counts every class.
"""

from dataclasses import dataclass
from typing import Any

import numba
import numpy as np
from numba.extending import intrinsic

MINING_ROUNDS = 4
PER_MEASURE = 7
SLACK = 1e-9


@dataclass(frozen=True)
class Found:
    order: list[int]  # positions among the candidates
    proved: int  # no list of this many rules or fewer costs less


def mined(held: np.ndarray, owners: np.ndarray, labels: np.ndarray, weights: np.ndarray) -> list[tuple[int, ...]]:
    """Promising conditions and pairs of them, given which `held` in each row and which feature `owners` each.

    Each round takes the best by three measures, then sets aside the rows of the winner, as a list would.
    """
    left, chosen = np.ones(len(held), bool), dict[tuple[int, ...], None]()
    first, second = np.triu_indices(held.shape[1])
    for _ in range(MINING_ROUNDS):
        blocks = [held[left & (labels == k)].astype(np.float32) for k in range(len(weights))]
        inside = np.stack([(block.T @ block)[first, second] for block in blocks]) * weights[:, None]
        totals = np.array([len(block) for block in blocks]) * weights
        outside, caught, right = totals[:, None] - inside, inside.sum(axis=0), inside.max(axis=0)
        sides = np.stack([inside, outside])
        purity = (np.square(sides).sum(axis=1) / np.maximum(sides.sum(axis=1), SLACK)).sum(axis=0)
        measures = (right + outside.max(axis=0), purity, right - 3 * (caught - right))
        useful = np.flatnonzero((caught > 0) & (caught < totals.sum() - SLACK))
        if not len(useful):
            break
        winners = []
        for measure in measures:
            ranked = useful[np.lexsort((first[useful] != second[useful], -measure[useful].round(6)))]
            pairs = owners[first[ranked]] * (owners.max() + 1) + owners[second[ranked]]
            best = ranked[
                np.sort(np.unique(pairs, return_index=True)[1])[:PER_MEASURE]
            ]  # one for each pair of features
            chosen |= dict.fromkeys(tuple(sorted({int(first[k]), int(second[k])})) for k in best)
            winners.append(best[0])
        left &= ~(held[:, first[winners[-1]]] & held[:, second[winners[-1]]])
    return list(chosen)


def best_list(
    captures: np.ndarray, labels: np.ndarray, weights: np.ndarray, penalty: float, longest: int, budget: int
) -> Found:
    """`captures` is (rows, candidates). `penalty` is a share of all weight, and `budget` counts 64-row words read."""
    by_class = [labels == k for k in range(len(weights))]

    def packed(rows: np.ndarray) -> np.ndarray:
        padded = [np.pad(rows[own], ((0, -own.sum() % 64), (0, 0))) for own in by_class]
        return np.ascontiguousarray(np.packbits(np.vstack(padded), axis=0).T).view(np.uint64)

    # Rows that no candidate tells apart get one class, so all but their heaviest class are lost to any list.
    alike = np.unique(np.packbits(captures, axis=1), axis=0, return_inverse=True)[1].ravel()
    tally = np.zeros((alike.max() + 1, len(weights)))
    np.add.at(tally, (alike, labels), weights[labels])
    everyone, lost = packed(np.c_[np.ones(len(labels), bool), tally.argmax(axis=1)[alike] != labels])
    ends = np.cumsum([0, *(-(-own.sum() // 64) for own in by_class)])
    price = penalty * weights[labels].sum()
    order, proved = _search(packed(captures), everyone, lost, ends, weights.astype(float), price, longest, budget)
    return Found(order[order >= 0].tolist(), proved)


@intrinsic
def _ones(_context: Any, word: Any) -> Any:
    return numba.int64(numba.uint64), lambda _context, builder, _signature, words: builder.ctpop(words[0])


@numba.njit(cache=True, nogil=True, inline="always")
def _weigh(first: np.ndarray, second: np.ndarray, ends: np.ndarray, weights: np.ndarray, into: np.ndarray) -> None:
    """The weight of each class among the rows in both sets."""
    for k in range(len(weights)):
        count = 0
        for word in range(np.uint64(ends[k]), np.uint64(ends[k + 1])):
            count += _ones(first[word] & second[word])
        into[k] = count * weights[k]


@numba.njit(cache=True, nogil=True)
def _search(
    rules: np.ndarray,
    everyone: np.ndarray,
    lost: np.ndarray,
    ends: np.ndarray,
    weights: np.ndarray,
    price: float,
    longest: int,
    budget: int,
) -> tuple[np.ndarray, int]:
    """Depth first, for ever longer lists, so that a search cut short still has a proof for the shorter ones."""
    classes, words = len(weights), len(everyone)
    free, waiting = np.empty((longest + 1, words), np.uint64), np.empty((longest + 1, classes))
    spent, caught = np.zeros(longest + 1), np.empty(classes)
    at, label, best = np.empty(longest, np.int64), np.empty(longest, np.int64), np.full(longest, -1)
    free[0] = everyone
    _weigh(everyone, everyone, ends, weights, waiting[0])
    least = waiting[0].sum() - waiting[0].max()
    for length in range(1, longest + 1):
        depth, at[0] = 0, -1
        while depth >= 0:
            at[depth] += 1
            rule = at[depth]
            if rule == len(rules):
                depth -= 1
                continue
            budget -= words + 16
            if budget < 0:
                return best, length - 1
            _weigh(rules[rule], free[depth], ends, weights, caught)
            top, total, rest, most = 0, 0.0, 0.0, 0.0
            for k in range(classes):
                top = k if caught[k] > caught[top] else top
                total += caught[k]
                waiting[depth + 1, k] = waiting[depth, k] - caught[k]
                rest, most = rest + waiting[depth + 1, k], max(most, waiting[depth + 1, k])
            # A rule must earn its price, and neighbours with one label need trying in one order only.
            if caught[top] <= price or (depth > 0 and top == label[depth - 1] and rule < at[depth - 1]):
                continue
            cost = spent[depth] + total - caught[top] + price
            if cost + rest - most < least - SLACK:
                least = cost + rest - most
                for place in range(longest):
                    best[place] = at[place] if place <= depth else -1
            if depth + 1 == length or cost + price >= least - SLACK:
                continue
            for word in range(words):
                free[depth + 1, word] = free[depth, word] & ~rules[rule, word]
            _weigh(lost, free[depth + 1], ends, weights, caught)
            if cost + price + caught.sum() < least - SLACK:
                label[depth], spent[depth + 1] = top, cost
                depth += 1
                at[depth] = -1
    return best, longest


def warm_up() -> None:
    best_list(np.eye(2, dtype=bool), np.arange(2), np.ones(2), 0.1, 1, 100)
