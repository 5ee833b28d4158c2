"""Interventional Shapley values for any model, from its answers on mixed rows.

Donors are the explained rows followed by the background. Each pair of an explained row and a background row is a
game of its own, in which only the players that differ between the two take part.
"""

from collections.abc import Callable
from functools import cache
from math import factorial

import numpy as np
import pandas as pd

Predict = Callable[[np.ndarray], np.ndarray]  # from picks to (rows, outputs)


def differing(donors: pd.DataFrame, rows: int, players: np.ndarray) -> Callable[[slice], np.ndarray]:
    """A function from some explained rows to where each differs from each background row: (rows, background, players)."""
    codes = np.stack([pd.factorize(column)[0] for _, column in donors.items()], axis=1)
    order = np.argsort(players, kind="stable")
    starts = np.flatnonzero(np.diff(players[order], prepend=-1))
    codes = codes[:, order]
    return lambda part: np.logical_or.reduceat(codes[:rows][part, None] != codes[None, rows:], starts, axis=2)


@cache
def coalitions(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Every coalition as (2^size, size) booleans, and the weight of its worth in each player's value."""
    inside = (np.arange(1 << size)[:, None] >> np.arange(size) & 1).astype(bool)
    weights = np.array([factorial(k) * factorial(size - 1 - k) / factorial(size) for k in range(size)] + [0.0])
    members = inside.sum(axis=1, keepdims=True)
    return inside, np.where(inside, weights[members - 1], -weights[members])


def exact(
    predict: Predict, own: np.ndarray, others: np.ndarray, differs: np.ndarray, players: np.ndarray, outputs: int
) -> np.ndarray:
    """Values by enumeration, as (rows, players, outputs). `own` and `others` are positions among the donors."""
    values = np.zeros((len(own), differs.shape[2], outputs))
    sizes = differs.sum(axis=2)
    for size in np.unique(sizes[sizes > 0]):
        inside, weights = coalitions(int(size))
        all_rows, all_others = np.nonzero(sizes == size)
        step = max((1 << 17) >> size, 1)
        for start in range(0, len(all_rows), step):
            row, other = all_rows[start : start + step], all_others[start : start + step]
            active = differs[row, other]
            seat = np.maximum(active.cumsum(axis=1) - 1, 0)[:, players]  # an idle player may follow anyone
            taken = inside[:, seat].transpose(1, 0, 2)
            picks = np.where(taken, own[row, None, None], others[other, None, None])
            worth = predict(picks.reshape(-1, len(players))).reshape(len(row), 1 << size, outputs)
            np.add.at(values, (row[:, None], np.nonzero(active)[1].reshape(len(row), size)), weights.T @ worth)
    return values / len(others)


def sampled(
    predict: Predict,
    own: np.ndarray,
    others: np.ndarray,
    differs: np.ndarray,
    players: np.ndarray,
    ends: np.ndarray,
    generators: list[np.random.Generator],
    walks: int,
) -> tuple[np.ndarray, np.ndarray]:
    """Values and their standard errors, each as (rows, players, outputs). `ends` are the donors' own predictions.

    Each background row is walked to the explained row in `walks` random orders of the players, and in their reverses.
    """
    rows, background, count = differs.shape
    keys = np.stack([generator.random((walks, background, count)) for generator in generators])
    keys = np.stack([keys, 1 - keys], axis=3)  # (rows, walks, background, 2, players)
    active = np.broadcast_to(differs[:, None, :, None], keys.shape).reshape(-1, count)
    turn = np.where(active, keys.reshape(-1, count), 2).argsort(axis=1).argsort(axis=1).astype(np.int16)
    walker = np.broadcast_to(own[:, None, None, None], keys.shape[:-1]).ravel()
    origin = np.broadcast_to(others[:, None], keys.shape[:-1]).ravel()

    steps = np.arange(count + 1, dtype=np.int16)
    worth = np.repeat(ends[walker][:, None], count + 1, axis=1)
    worth[:, 0] = ends[origin]
    walk, step = np.nonzero((steps > 0) & (steps < active.sum(axis=1, keepdims=True)))
    taken = turn[:, players][walk] < steps[step, None]
    worth[walk, step] = predict(np.where(taken, walker[walk, None], origin[walk, None]))

    gains = np.take_along_axis(np.diff(worth, axis=1), turn[:, :, None], axis=1)
    pairs = gains.reshape(rows, walks, background, 2, count, -1).mean(axis=3)
    if walks > 1:  # the spread within a background row leaves out the differences between them, which are no error
        variance = pairs.var(axis=1, ddof=1).mean(axis=1)
    else:
        variance = pairs[:, 0].var(axis=1, ddof=1)
    return pairs.mean(axis=(1, 2)), np.sqrt(variance / (walks * background))
