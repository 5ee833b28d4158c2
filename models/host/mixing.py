"""Predict rows that are mixed from donors, encoding each donor once."""

from __future__ import annotations

from typing import Any, Callable

import numpy as np
import pandas as pd

from .errors import Refused
from .predictor import Predictor
from .rows import Rows

CELLS_PER_BATCH = 1 << 19  # small enough to stay in the processor's cache
FEWEST_ROWS_PER_BATCH = 4096  # below this, a library's checks on each call cost more than the cache saves

Mixer = Callable[[np.ndarray], Any]


def predict(
    predictor: Predictor,
    rows: Rows | None = None,
    picks: np.ndarray | None = None,
    scale: str = "response",
    encode_once: bool = False,
) -> np.ndarray:
    """Without `rows`, the donors of the last call serve again."""
    if rows is not None:
        predictor.memory["donors"] = Donors(predictor, rows)
    values = predictor.memory["donors"].predict(picks, scale, encode_once)
    wanted = len(predictor.memory["donors"].rows if picks is None else picks)
    if len(values) != wanted:
        raise Refused(f"The model gave {len(values)} answers for {wanted} rows.")
    return values


class Donors:
    def __init__(self, predictor: Predictor, rows: Rows) -> None:
        self.predictor, self.rows = predictor, rows
        self.encoded: Mixer | None = None

    def predict(self, picks: np.ndarray | None, scale: str, encode_once: bool) -> np.ndarray:
        predictor, frame = self.predictor, self.rows.frame
        if picks is None:
            return predictor.output(predictor.entering(frame), scale)
        if not encode_once:
            return predictor.output(predictor.entering(_frame_mixer(frame, self.rows.features)(picks)), scale)
        if self.encoded is None:
            encoded = predictor.transform(predictor.entering(frame), stop=predictor.columnwise)
            self.encoded = _mixer(encoded, self.rows.features[[column.source for column in predictor.encoded]])
        batch = max(CELLS_PER_BATCH // len(predictor.encoded), FEWEST_ROWS_PER_BATCH)
        parts = np.array_split(picks, -(-len(picks) // batch))
        return np.concatenate([predictor.output(self.encoded(part), scale, predictor.columnwise) for part in parts])


def _mixer(encoded: Any, features: np.ndarray) -> Mixer:
    """A function from picks to encoded rows; `features[c]` is the column of picks that encoded column `c` follows."""
    if encoded.shape[1] != len(features):
        raise Refused("The encoded columns are not the expected ones.")
    if isinstance(encoded, pd.DataFrame):
        return _frame_mixer(encoded, features)
    starts = np.flatnonzero(np.diff(features, prepend=-1))
    runs = [(features[start], slice(start, end)) for start, end in zip(starts, [*starts[1:], len(features)])]

    if hasattr(encoded, "tocsr"):
        from scipy import sparse

        # Stays sparse, since XGBoost reads an absent cell as missing.
        blocks = [(feature, encoded.tocsr()[:, run]) for feature, run in runs]
        return lambda picks: sparse.hstack([block[picks[:, feature]] for feature, block in blocks], format="csr")

    dense = [(feature, run, np.ascontiguousarray(encoded[:, run])) for feature, run in runs]

    def mix(picks: np.ndarray) -> np.ndarray:
        mixed = np.empty((len(picks), len(features)), encoded.dtype)
        for feature, run, block in dense:
            mixed[:, run] = block.take(picks[:, feature], axis=0)
        return mixed

    return mix


def _frame_mixer(frame: pd.DataFrame, features: np.ndarray) -> Mixer:
    columns = [column for _, column in frame.items()]

    def mix(picks: np.ndarray) -> pd.DataFrame:
        taken = {
            j: pd.Series(column.array.take(picks[:, feature]), dtype=column.dtype, copy=False)
            for j, (column, feature) in enumerate(zip(columns, features))
        }
        mixed = pd.DataFrame(taken, copy=False)
        mixed.columns = frame.columns
        return mixed

    return mix
