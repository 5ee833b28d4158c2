"""Shapley interaction values for any model, from the same games as in `shapley.py`.

Each pair's joint effect is split equally between its two cells. The diagonal is left at zero.
"""

from math import factorial

import numpy as np

from explainers.shapley import CELLS_PER_CALL, Predict, coalitions, games


def _pair_weights(size: int) -> np.ndarray:
    """The weight of each coalition's worth in each pair's value, as (pairs, 2^size)."""
    inside, (first, second) = coalitions(size)[0], np.triu_indices(size, 1)
    by_others = np.array([factorial(k) * factorial(size - 2 - k) / factorial(size - 1) / 2 for k in range(size - 1)])
    present = inside.T[first].astype(np.int8) + inside.T[second]
    return np.where(present == 1, -1, 1) * by_others[inside.sum(axis=1) - present]


def exact(
    predict: Predict, own: np.ndarray, others: np.ndarray, differs: np.ndarray, players: np.ndarray, outputs: int
) -> np.ndarray:
    """By enumeration, as (rows, players, players, outputs)."""
    values = np.zeros((len(own), differs.shape[2], differs.shape[2], outputs))
    for row, active, worth in games(predict, own, others, differs, players):
        if (size := active.shape[1]) > 1:
            first, second = np.triu_indices(size, 1)
            np.add.at(values, (row[:, None], active[:, first], active[:, second]), _pair_weights(size) @ worth)
    return (values + values.swapaxes(1, 2)) / len(others)


def sampled(
    predict: Predict,
    own: int,
    others: np.ndarray,
    differs: np.ndarray,
    players: np.ndarray,
    outputs: int,
    generator: np.random.Generator,
    draws: int,
) -> tuple[np.ndarray, np.ndarray]:
    """One row's values and their variances, each as (players, players, outputs). `differs` is (background, players).

    A draw takes a coalition of uniform size, and its complement, and turns every player and every pair over in them.
    Each second difference is an unbiased estimate, and is exact where no three players act together. The diagonal of
    the variances is that of a line's sum.
    """
    background, count = differs.shape
    first, second = np.triu_indices(count, 1)
    eye = np.eye(count, dtype=bool)
    turned = np.vstack([np.zeros(count, bool), eye, eye[first] | eye[second]])
    inside = generator.random((background, draws, count)) < generator.random((background, draws, 1))
    inside, origins = inside.reshape(-1, count), np.repeat(np.arange(background), draws)

    # Draws vary around their own background row's mean. With one for each, the mean of all has to stand in.
    strata = origins * (draws > 1)
    sums, squares = np.zeros((strata[-1] + 1, count, count, outputs)), np.zeros((count, count, outputs))
    step = max(CELLS_PER_CALL // (2 * len(turned) * len(players)), 1)
    for start in range(0, len(origins), step):
        origin, chosen = origins[start : start + step], inside[start : start + step]
        active, chosen = differs[origin], np.stack([chosen, ~chosen], axis=1)  # (draws, 2, players)
        needed = np.hstack([np.ones_like(active[:, :1]), active, active[:, first] & active[:, second]])
        draw, turn = np.nonzero(needed)
        taken = (chosen[draw] ^ turned[turn, None])[..., players]
        answers = predict(np.where(taken, own, others[origin[draw], None, None]).reshape(-1, len(players)))
        worth = np.zeros((*needed.shape, 2, outputs))
        worth[draw, turn] = answers.reshape(len(draw), 2, -1)

        joint = worth[:, :1] - worth[:, 1 + first] - worth[:, 1 + second] + worth[:, 1 + count :]
        signs = np.where(chosen[:, 0, first] == chosen[:, 0, second], 0.5, -0.5) * needed[:, 1 + count :]
        cells = np.zeros((len(origin), count, count, outputs))
        cells[:, first, second] = cells[:, second, first] = signs[..., None] * joint.mean(axis=2)
        cells[:, eye] = cells.sum(axis=2)
        np.add.at(sums, strata[start : start + step], cells)
        squares += np.square(cells).sum(axis=0)

    spread = (squares - np.square(sums).sum(axis=0) * len(sums) / len(origins)) / (len(origins) - len(sums))
    return sums.sum(axis=0) * ~eye[..., None] / len(origins), spread.clip(0) / len(origins)
