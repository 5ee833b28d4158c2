"""Interventional Shapley values for any model, from its answers on mixed rows.

Donors are the explained rows followed by the background. Each pair of an explained row and a background row is a
game of its own, in which only the players that differ between the two take part.
"""

from collections.abc import Callable, Iterator
from functools import cache
from math import factorial

import numpy as np
import pandas as pd

Predict = Callable[[np.ndarray], np.ndarray]  # from picks to (rows, outputs)
CELLS_PER_CALL = 1 << 22


def value_codes(columns: pd.DataFrame) -> np.ndarray:
    """A number for each row, below their count, that is equal where the rows are. Missing equals missing."""
    codes = np.zeros(len(columns), np.int64)
    for k, (_, column) in enumerate(columns.items()):
        own = pd.factorize(column, use_na_sentinel=False)[0]
        codes = pd.factorize(codes * len(columns) + own)[0] if k else own
    return codes


def differing(donors: pd.DataFrame, rows: int, players: np.ndarray, reads: np.ndarray | None = None) -> np.ndarray:
    """Where the first `rows` donors differ from the others, as (rows, background, players).

    Only the features in the mask `reads` count.
    """
    differs = np.zeros((players.max() + 1, rows, len(donors) - rows), bool)
    for j in range(len(players)) if reads is None else np.flatnonzero(reads):
        codes = pd.factorize(donors.iloc[:, j])[0]
        differs[players[j]] |= codes[:rows, None] != codes[rows:]
    return np.ascontiguousarray(differs.transpose(1, 2, 0))


def _picks(taken: np.ndarray, own: np.ndarray, other: np.ndarray) -> np.ndarray:
    """`np.where(taken, own, other)`, without a branch for each cell."""
    return (taken * (own ^ other) ^ other).reshape(-1, taken.shape[-1])


@cache
def coalitions(size: int) -> tuple[np.ndarray, np.ndarray]:
    """Every coalition as (2^size, size) booleans, and the weight of its worth in each player's value."""
    inside = (np.arange(1 << size)[:, None] >> np.arange(size) & 1).astype(bool)
    weights = np.array([factorial(k) * factorial(size - 1 - k) / factorial(size) for k in range(size)] + [0.0])
    members = inside.sum(axis=1, keepdims=True)
    return inside, np.where(inside, weights[members - 1], -weights[members])


def games(
    predict: Predict, own: np.ndarray, others: np.ndarray, differs: np.ndarray, players: np.ndarray
) -> Iterator[tuple[np.ndarray, np.ndarray, np.ndarray]]:
    """Batches of games of one size: their explained rows, their players, and worths as (games, 2^size, outputs).

    `own` and `others` are positions among the donors.
    """
    sizes = differs.sum(axis=2)
    for size in np.unique(sizes[sizes > 0]).tolist():
        inside = coalitions(size)[0]
        all_rows, all_others = np.nonzero(sizes == size)
        step = max(min(1 << 17, CELLS_PER_CALL // len(players)) >> size, 1)
        for start in range(0, len(all_rows), step):
            row, other = all_rows[start : start + step], all_others[start : start + step]
            active = differs[row, other]
            seat = np.maximum(active.cumsum(axis=1) - 1, 0)[:, players]  # an idle player may follow anyone
            taken = np.ascontiguousarray(inside.T[seat].transpose(0, 2, 1))
            worth = predict(_picks(taken, own[row, None, None], others[other, None, None]))
            yield row, np.nonzero(active)[1].reshape(len(row), size), worth.reshape(len(row), 1 << size, -1)


def exact(
    predict: Predict, own: np.ndarray, others: np.ndarray, differs: np.ndarray, players: np.ndarray, outputs: int
) -> np.ndarray:
    """Values by enumeration, as (rows, players, outputs)."""
    values = np.zeros((len(own), differs.shape[2], outputs))
    for row, active, worth in games(predict, own, others, differs, players):
        np.add.at(values, (row[:, None], active), coalitions(active.shape[1])[1].T @ worth)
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
    shape, outputs = (rows, background, walks), ends.shape[1]
    keys = np.stack([generator.random((background, walks, count)) for generator in generators])
    keys += ~differs[:, :, None]  # idle players come last, and gain nothing
    keys, sizes = keys.reshape(-1, count), np.repeat(differs.sum(axis=2), walks)
    walker, origin = (np.broadcast_to(donors, shape).ravel() for donors in (own[:, None, None], others[:, None]))

    gains = np.empty((len(keys), count, outputs))
    step = max(CELLS_PER_CALL // (2 * max(sizes.max(), 1) * max(len(players), outputs)), 1)
    for start in range(0, len(keys), step):
        part = slice(start, start + step)
        gains[part] = _walk(predict, keys[part], sizes[part], walker[part], origin[part], players, ends)
    gains = gains.reshape(*shape, count, outputs)
    # The spread within a background row leaves out the differences between them, which are no error.
    variance = gains.var(axis=2, ddof=1).mean(axis=1) if walks > 1 else gains[:, :, 0].var(axis=1, ddof=1)
    return gains.mean(axis=(1, 2)), np.sqrt(variance / (walks * background))


def _walk(
    predict: Predict,
    keys: np.ndarray,
    sizes: np.ndarray,
    walker: np.ndarray,
    origin: np.ndarray,
    players: np.ndarray,
    ends: np.ndarray,
) -> np.ndarray:
    """What each player gains, on average over the order of `keys` and its reverse: (walks, players, outputs)."""
    count, longest = keys.shape[1], sizes.max()
    turn = np.empty(keys.shape, np.min_scalar_type(count))
    np.put_along_axis(turn, keys.argsort(axis=1), np.arange(count), axis=1)
    steps = np.arange(longest + 2)
    walk, step = np.nonzero((steps > 0) & (steps < sizes[:, None]))

    # The reverse walk passes through the complements, so one curve serves both: a coalition's worth less the rest's.
    taken = turn.take(players, axis=1).take(walk, axis=0) < step.astype(turn.dtype)[:, None]
    one, other = walker[walk, None], origin[walk, None]
    worth = predict(np.vstack([_picks(taken, one, other), _picks(taken, other, one)]))
    whole = ends[walker] - ends[origin]
    curve = np.repeat(whole[:, None], len(steps), axis=1)
    curve[:, 0] = np.where(sizes[:, None] > 0, -whole, whole)
    curve[walk, step] = worth[: len(walk)] - worth[len(walk) :]
    rises = np.diff(curve, axis=1).reshape(-1, ends.shape[1]) / 2
    return rises.take(np.minimum(turn, longest) + (longest + 1) * np.arange(len(keys))[:, None], axis=0)
