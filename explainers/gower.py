"""The kernel behind `explainers.support`."""

import numba
import numpy as np


@numba.njit(cache=True, nogil=True, fastmath=True)
def nearest(points: np.ndarray, reference: np.ndarray, skip: np.ndarray, count: int) -> tuple[np.ndarray, np.ndarray]:
    """Each point's `count` nearest reference rows but `skip[point]`. `reference` is (columns, rows), to vectorise."""
    columns, rows = reference.shape
    found, distances = np.zeros((len(points), count), np.int64), np.full((len(points), count), np.inf)
    sums, one = np.empty(rows, np.float32), np.float32(1)
    for point in range(len(points)):
        sums[:] = 0
        for column in range(columns):
            value, others = points[point, column], reference[column]
            for row in range(rows):
                sums[row] += min(abs(others[row] - value), one)
        worst = np.float32(columns + 1)
        distances[point] = worst
        for row in range(rows):
            if sums[row] < worst and row != skip[point]:
                place = count - 1
                while place and distances[point, place - 1] > sums[row]:
                    distances[point, place], found[point, place] = distances[point, place - 1], found[point, place - 1]
                    place -= 1
                distances[point, place], found[point, place] = sums[row], row
                worst = np.float32(distances[point, count - 1])
    return found, distances / columns


def warm_up() -> None:
    nearest(np.zeros((2, 2), np.float32), np.zeros((2, 2), np.float32), np.zeros(2, np.int64), 1)
