"""How strongly two columns of any kind go together, from 0 to 1.

Each column becomes orthonormal directions: one for a number's ranks, one for each level of a category. The overlap of
two columns' directions is then Spearman's correlation, the correlation ratio or Cramér's V, as their kinds have it.
"""

import numpy as np
import pandas as pd

from explainers.features import kind_of, numbers

MOST_DIRECTIONS = 4000
MOST_LEVELS = 40
BINS = 10
ROWS = 5000  # enough for an error of about 0.015


def association(frame: pd.DataFrame, others: pd.DataFrame | None = None) -> np.ndarray:
    """(columns of `frame`, columns of `others`), by default of `frame` with itself. Pass at most about ROWS rows.

    What chance alone would give is taken off, so a column of many levels does not seem tied to everything. A curved
    relation counts too, except in tables of hundreds of columns. A constant column goes with nothing.
    """
    width = frame.shape[1] + (0 if others is None else others.shape[1])
    levels = int(np.clip(min(MOST_DIRECTIONS // width, len(frame) // 5), 2, MOST_LEVELS))
    ranked = _directions(frame, levels, bins=0)
    other_ranked = ranked if others is None else _directions(others, levels, bins=0)
    strength = _overlap(ranked, other_ranked)
    if levels >= BINS:
        curved = _overlap(_directions(frame, levels, BINS), other_ranked)
        back = curved if others is None else _overlap(_directions(others, levels, BINS), ranked)
        strength = np.maximum.reduce([strength, curved, back.T])
    if others is None:
        np.fill_diagonal(strength, 1)
    return strength


def linked_groups(strength: np.ndarray, least: float) -> list[np.ndarray]:
    """Sets of two or more columns that are chained by associations of at least `least`, the tightest first."""
    from scipy.sparse.csgraph import connected_components

    count, labels = connected_components(strength >= least, directed=False)
    groups = [members for label in range(count) if len(members := np.flatnonzero(labels == label)) > 1]
    return sorted(groups, key=lambda members: -np.triu(strength[np.ix_(members, members)], 1).max())


def coarse(column: pd.Series, most: int) -> np.ndarray:
    """Codes from 0: a number's quantile bins, or the commonest levels with the rest pooled. Missing has its own."""
    values = numbers(column)
    missing = np.isnan(values)
    distinct, codes, counts = np.unique(values[~missing], return_inverse=True, return_counts=True)
    if len(distinct) > most and kind_of(column) in ("number", "date"):
        codes = ((counts.cumsum() - counts / 2) * most // counts.sum())[codes]
    elif len(distinct) > most:
        places = np.argsort(np.argsort(-counts, kind="stable"))
        codes = np.where(counts > 1, np.minimum(places, most - 1), most - 1)[codes]
    full = np.full(len(values), most)
    full[~missing] = codes
    return np.unique(full, return_inverse=True)[1]


Directions = tuple[np.ndarray, np.ndarray, np.ndarray]  # (directions, rows); each column's first; its freedom


def _directions(frame: pd.DataFrame, levels: int, bins: int) -> Directions:
    blocks, freedom = [], []
    for _, column in frame.items():
        ordered = kind_of(column) in ("number", "date")
        if ordered and not bins:
            ranks = pd.Series(numbers(column)).rank()
            centred = (ranks - ranks.mean()).fillna(0).to_numpy()
            block, free = centred[None] / (np.linalg.norm(centred) or 1), int(centred.any())
        else:
            codes = coarse(column, bins if ordered else levels)
            counts = np.bincount(codes)[:, None]
            block = ((codes == np.arange(len(counts))[:, None]) - counts / len(codes)) / np.sqrt(counts)
            free = len(counts) - 1
        blocks.append(block.astype(np.float32))
        freedom.append(free)
    return np.vstack(blocks), np.cumsum([0, *map(len, blocks[:-1])]), np.array(freedom)


def _overlap(first: Directions, second: Directions) -> np.ndarray:
    squares = np.square(first[0] @ second[0].T)
    shared = np.add.reduceat(np.add.reduceat(squares, first[1], axis=0), second[1], axis=1).astype(float)
    chance = np.outer(first[2], second[2]) / max(first[0].shape[1] - 1, 1)
    room = np.minimum.outer(first[2], second[2]) - chance
    return np.sqrt(np.divide(shared - chance, room, out=np.zeros_like(shared), where=room > 1e-9).clip(0, 1))
