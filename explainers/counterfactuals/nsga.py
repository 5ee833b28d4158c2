"""NSGA-II's survival (Deb, Pratap, Agarwal and Meyarivan, 2002). All aims are minimised."""

import numpy as np


def survivors(aims: np.ndarray, count: int) -> np.ndarray:
    """The best `count` of (candidates, aims), best first: by front, and within a front the least crowded."""
    no_worse = np.ones((len(aims), len(aims)), bool)
    for aim in aims.T:
        no_worse &= aim[:, None] <= aim
    dominates = no_worse & ~no_worse.T
    left, kept = np.arange(len(aims)), np.empty(0, int)
    while len(left) and len(kept) < count:
        beaten = np.logical_or.reduce(dominates[left])[left]
        front, left = left[~beaten], left[beaten]
        kept = np.append(kept, front[np.argsort(-_room(aims[front]), kind="stable")])
    return kept[:count]


def _room(front: np.ndarray) -> np.ndarray:
    """The crowding distance: the gap between each one's two neighbours, summed over the aims."""
    room = np.zeros(len(front))
    for aim in front.T:
        order = np.argsort(aim, kind="stable")
        if span := aim[order[-1]] - aim[order[0]]:
            room[order[1:-1]] += (aim[order[2:]] - aim[order[:-2]]) / span
            room[order[[0, -1]]] = np.inf
    return room
