"""Made-up rows, for values that no real row has."""

import numpy as np
import pandas as pd


def with_values(rows: pd.DataFrame, feature: int, values: pd.Series) -> pd.DataFrame:
    """Copies of the first row, one for each of a feature's `values`."""
    copies = rows.iloc[np.zeros(len(values), int)].reset_index(drop=True)
    copies.isetitem(feature, values.array)
    return copies
