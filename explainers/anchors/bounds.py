"""Confidence bounds on a share, from the Kullback-Leibler divergence (Kaufmann and Kalyanakrishnan, 2013)."""

import numpy as np

HALVINGS = 14
TINY = 1e-12


def kl_bounds(hits: np.ndarray, tries: np.ndarray, beta: float) -> np.ndarray:
    """The lowest and the highest `q` with `tries × KL(hits / tries, q) ≤ beta`, as (2, shares)."""
    share = np.clip(hits / tries, TINY, 1 - TINY)
    least = share * np.log(share) + (1 - share) * np.log1p(-share) - beta / tries
    inside, outside = np.stack([share, share]), np.stack([np.zeros_like(share), np.ones_like(share)])
    for _ in range(HALVINGS):
        middle = np.clip((inside + outside) / 2, TINY, 1 - TINY)
        fits = share * np.log(middle) + (1 - share) * np.log1p(-middle) >= least
        inside, outside = np.where(fits, middle, inside), np.where(fits, outside, middle)
    return outside


def exploration_rate(arms: int, turn: int, risk: float) -> float:
    """KL-LUCB's `beta`, under which all arms' bounds hold at every turn, but for this risk."""
    level = np.log(405.5 * arms * turn**1.1 / risk)
    return level + np.log(level)
