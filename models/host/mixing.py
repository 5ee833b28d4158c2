"""Predict rows that are mixed from donors, encoding each donor once."""

from __future__ import annotations

from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from functools import lru_cache
from typing import Any, Callable

import numpy as np
import pandas as pd

from .errors import Refused
from .estimators import THREADS, wrapped
from .inputs import library_of
from .predictor import Predictor
from .rows import Rows

CELLS_PER_BATCH = 1 << 18  # small enough to stay in the processor's cache
FEWEST_ROWS_PER_BATCH = 1024  # below this, a library's checks on each call cost more than the cache saves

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
        self.transformed: Any = None  # the rows as the estimator last got them

    def predict(self, picks: np.ndarray | None, scale: str, encode_once: bool) -> np.ndarray:
        predictor, frame = self.predictor, self.rows.frame
        if picks is None:
            self.transformed = predictor.transform(predictor.entering(frame))
            return predictor.output(self.transformed, scale, len(predictor.steps))
        if not encode_once:
            return predictor.output(predictor.entering(_frame_mixer(frame, self.rows.features)(picks)), scale)
        if self.encoded is None:
            encoded = predictor.transform(predictor.entering(frame), stop=predictor.columnwise)
            self.encoded = _mixer(encoded, self.rows.features[[column.source for column in predictor.encoded]])
        mix = self.encoded

        def answer(part: np.ndarray) -> np.ndarray:
            return predictor.output(mix(part), scale, predictor.columnwise)

        if not _plain_scikit_learn(predictor):  # others have threads of their own, or may not bear ours
            return _in_turn(answer, picks, max(8 * CELLS_PER_BATCH // len(predictor.encoded), FEWEST_ROWS_PER_BATCH))
        return _side_by_side(answer, picks, max(CELLS_PER_BATCH // len(predictor.encoded), FEWEST_ROWS_PER_BATCH))


def _plain_scikit_learn(predictor: Predictor) -> bool:
    """Whether the estimator is one of scikit-learn's that predicts on one thread, with little cost for each call."""
    model = predictor.estimator.model
    alone = not wrapped(model) and not hasattr(model, "_predictors") and not hasattr(model, "_fit_X")
    return alone and library_of(model) == "sklearn" and predictor.columnwise == len(predictor.steps)


def _in_turn(answer: Mixer, picks: np.ndarray, batch: int) -> np.ndarray:
    return np.concatenate([answer(part) for part in np.array_split(picks, -(-len(picks) // batch))])


def _side_by_side(answer: Mixer, picks: np.ndarray, batch: int) -> np.ndarray:
    """A thread for each share of the rows gains more than BLAS does with them, as it leaves no step to one core."""
    threads = min(THREADS, len(picks) // FEWEST_ROWS_PER_BATCH)
    if threads < 2 or _blas() is None:
        return _in_turn(answer, picks, batch)
    with _blas().limit(limits=1), ThreadPoolExecutor(threads) as pool:
        return np.concatenate(
            list(pool.map(lambda share: _in_turn(answer, share, batch), np.array_split(picks, threads)))
        )


@lru_cache(maxsize=None)
def _blas() -> Any:
    with suppress(ImportError):  # old runtimes have none
        from threadpoolctl import ThreadpoolController

        return ThreadpoolController().select(user_api="blas")


def _mixer(encoded: Any, features: np.ndarray) -> Mixer:
    """A function from picks to encoded rows; `features[c]` is the column of picks that encoded column `c` follows."""
    if encoded.shape[1] != len(features):
        raise Refused("The encoded columns are not the expected ones.")
    if isinstance(encoded, pd.DataFrame):
        return _frame_mixer(encoded, features)
    if hasattr(encoded, "tocsr"):  # stays sparse, since XGBoost reads an absent cell as missing
        return _sparse_mixer(encoded.tocsr().sorted_indices(), features)
    if encoded.dtype.kind == "f" and 3 * np.count_nonzero(encoded) < encoded.size:
        rows, columns = np.nonzero(encoded)
        return Slots(len(encoded), features, rows, columns, encoded[rows, columns]).dense
    cells = np.ascontiguousarray(encoded).ravel()
    return lambda picks: cells.take(_places(picks, features))


def _places(picks: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Where the mixed rows' cells are in a flattened array of (donors, features)."""
    places = picks.take(features, axis=1).astype(np.intp)
    places *= len(features)
    places += np.arange(len(features))
    return places


def _sparse_mixer(encoded: Any, features: np.ndarray) -> Mixer:
    from scipy import sparse

    starts = np.flatnonzero(np.diff(features, prepend=-1))
    if np.diff(encoded.indptr).max() > 4 * len(starts):  # such as texts, whose lengths differ too much for slots
        ends = [*starts[1:], len(features)]
        blocks = [(features[start], encoded[:, start:end]) for start, end in zip(starts, ends)]
        return lambda picks: sparse.hstack([block[picks[:, feature]] for feature, block in blocks], format="csr")
    cells = encoded.tocoo()
    slots = Slots(encoded.shape[0], features, cells.row, cells.col, cells.data)
    return lambda picks: type(encoded)(slots.compressed(picks), shape=(len(picks), len(features)))


class Slots:
    """Mostly empty rows, kept as a few (column, value) slots for each feature: one-hot columns need just one."""

    def __init__(self, donors: int, features: np.ndarray, rows: Any, columns: Any, values: np.ndarray) -> None:
        """The filled cells come sorted by row, then by column."""
        begins = np.diff(features, prepend=-1) != 0
        run = (np.cumsum(begins) - 1)[columns]
        block = rows.astype(np.int64) * len(features) + run
        behind = np.searchsorted(block, block, "right") - np.arange(len(block))  # 1 for a block's last cell
        sizes = np.zeros(begins.sum(), int)
        np.maximum.at(sizes, run, behind)
        self.width, self.features = len(features), np.repeat(features[begins], sizes)
        # A spare slot comes first and puts a zero in its feature's first column, which a real cell then overwrites.
        self.columns = np.tile(np.repeat(np.flatnonzero(begins), sizes), donors).astype(np.int32)
        self.values, self.filled = np.zeros(len(self.columns), values.dtype), np.zeros(len(self.columns), bool)
        places = rows.astype(np.int64) * sizes.sum() + np.cumsum(sizes)[run] - behind
        self.columns[places], self.values[places], self.filled[places] = columns, values, True

    def dense(self, picks: np.ndarray) -> np.ndarray:
        places, mixed = _places(picks, self.features), np.zeros((len(picks), self.width), self.values.dtype)
        mixed.put(self.columns.take(places) + self.width * np.arange(len(picks))[:, None], self.values.take(places))
        return mixed

    def compressed(self, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        places = _places(picks, self.features)
        filled = self.filled.take(places)
        places, ends = places[filled], np.append(0, filled.sum(axis=1).cumsum())
        return self.values.take(places), self.columns.take(places), ends.astype(np.int32)


def _frame_mixer(frame: pd.DataFrame, features: np.ndarray) -> Mixer:
    if (
        frame.dtypes.nunique() == 1
        and isinstance(frame.dtypes.iloc[0], np.dtype)
        and frame.dtypes.iloc[0].kind in "biuf"
    ):
        cells = np.ascontiguousarray(frame.to_numpy()).ravel()
        return lambda picks: pd.DataFrame(cells.take(_places(picks, features)), columns=frame.columns, copy=False)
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
