"""Setting two projects' results side by side."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from explainers.features import Feature


def paired(keys: Sequence | np.ndarray, other_keys: Sequence | np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Where each key that occurs once on both sides stands on each."""
    left, right = (pd.Series(np.arange(len(each)), pd.Index(each)) for each in (keys, other_keys))
    left, right = (each[~each.index.duplicated(keep=False)] for each in (left, right))
    shared = left.index.intersection(right.index, sort=False)
    return left[shared].to_numpy(), right[shared].to_numpy()


def drift(one: Feature, other: Feature) -> float:
    """The largest gap between two columns' shares of rows: below any value, or in any set of levels. NaN for text.

    These are the Kolmogorov-Smirnov distance, to within the percentiles' 0.01, and the total variation distance.
    """
    if one.percentiles and other.percentiles:
        points = np.union1d(one.percentiles, other.percentiles)
        below = [np.searchsorted(each.percentiles, points, "right") / len(each.percentiles) for each in (one, other)]
        return float(abs(below[0] - below[1]).max())
    if one.counts and other.counts:
        shares = [pd.Series(each.counts, list(map(str, each.levels))) / sum(each.counts) for each in (one, other)]
        return float(shares[0].sub(shares[1], fill_value=0).abs().sum() / 2)
    return np.nan
