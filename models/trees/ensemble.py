"""A model's trees, asked about rows in the user's own columns."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

import msgspec
import numpy as np
import pandas as pd

from models.description import Scale, Value
from models.donors import with_values
from models.errors import Refusal
from models.trees import predicting, shapley
from models.trees.flat import Flat
from models.trees.links import Link

CELLS_PER_BLOCK = 1 << 22
STEPS_PER_BLOCK = 1e8
Progress = Callable[[float], None]  # is told the share that is done, and may cancel or let other jobs run
MOST_DONOR_CELLS = 1 << 24
FRAMES_KEPT = 3  # encoded, for when the same one comes again


class Column(msgspec.Struct, frozen=True):
    """One of the encoded columns that the splits read."""

    input: int  # the model's input that it comes from
    level: str | None  # what it stands for, when that input has several columns: a one-hot level, a word, "missing"
    raw: bool  # whether its numbers are that input's own, so that thresholds are in the user's units
    levels: tuple[Value, ...] | None  # what its codes 0, 1, ... stand for; None when they are the values themselves


class Trees(Flat):
    """The flat arrays, with what ties them to the model. Where it adds up, its output is `base` plus the leaves."""

    def __init__(
        self,
        read: dict[str, Any],
        owners: list[int],
        outputs: int,
        encoder: Callable[[pd.DataFrame], np.ndarray],
        pause: Callable[[], None],
    ) -> None:
        """`owners` has the user's feature behind each input, and `encoder` gives numbers of (columns, rows)."""
        self.columns = msgspec.convert(read["columns"], tuple[Column, ...])
        super().__init__(read, np.array([owners[column.input] for column in self.columns], int), outputs)
        self.strict = bool(read["strict"])  # the library wrote `x < t`, and `threshold` is the float just below t
        self.counts_rows = bool(read["counts_rows"])  # false for XGBoost, whose `count` is a sum of Hessians
        self.base = np.zeros(outputs)
        self.links: dict[Scale, Link | None] = {}  # the scales that were reproduced; None where the trees add up
        self._takes_missing, self._encoder, self._pause = bool(read["takes_missing"]), encoder, pause
        self._recent: list[tuple[pd.DataFrame, predicting.Donors]] = []

    def predicts(self, scale: Scale) -> bool:
        return scale in self.links

    def adds_up_on(self, scale: Scale) -> bool:
        return scale in self.links and self.links[scale] is None

    def holds(self, donors: pd.DataFrame) -> bool:
        """Whether these donors are few enough to keep encoded."""
        return len(donors) * len(self.columns) <= MOST_DONOR_CELLS

    def encode(self, frame: pd.DataFrame) -> np.ndarray:
        """The numbers that the splits compare, as (rows, columns). A category is its code, and missing is NaN."""
        numbers = self._encoder(frame)
        if not isinstance(numbers, np.ndarray) or numbers.shape != (len(self.columns), len(frame)):
            raise Refusal("The model's steps did not give one row for each row.")
        if not self._takes_missing and np.isnan(numbers).any():
            raise Refusal("Some rows have a missing value, which this model does not accept. Fill or drop them.")
        return numbers.T

    def predict(self, donors: pd.DataFrame, picks: np.ndarray | None, scale: Scale) -> np.ndarray:
        if picks is None:
            picks = np.broadcast_to(np.arange(len(donors))[:, None], donors.shape)
        return self._finish(self._donors(donors).sums(picks), scale)

    def ice(self, rows: pd.DataFrame, feature: int, grid: pd.Series, scale: Scale) -> np.ndarray:
        points = self._prepare(with_values(rows, feature, grid))

        def curves(part: np.ndarray, progress: Progress) -> np.ndarray:
            progress(0)
            return self._finish(predicting.swept_sums(self, part, feature, points), scale)

        # Short blocks, as a sweep passes about eight times as many splits as a prediction.
        return self._by_blocks(rows, curves, None, int(STEPS_PER_BLOCK / (8 * self.steps + 1)))

    def shapley(
        self,
        rows: pd.DataFrame,
        background: pd.DataFrame,
        scale: Scale,
        players: np.ndarray,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """Exact interventional values, as (rows, players, outputs). `players[j]` is the player of feature `j`."""
        return self._attribute(rows, background, scale, players, False, progress)

    def interactions(
        self,
        rows: pd.DataFrame,
        background: pd.DataFrame,
        scale: Scale,
        players: np.ndarray,
        progress: Progress | None = None,
    ) -> np.ndarray:
        """As (rows, players, players, outputs): symmetric, and each line sums to the player's Shapley value."""
        return self._attribute(rows, background, scale, players, True, progress)

    def work(self, background_rows: int) -> float:
        """About how many nanoseconds one core spends on each of many explained rows."""
        rows = 1000
        return shapley.nanoseconds(self, rows, background_rows) / rows

    def _finish(self, sums: np.ndarray, scale: Scale) -> np.ndarray:
        link = self.links[scale]
        return self.base + sums if link is None else link(self.base + sums)

    def _attribute(
        self,
        rows: pd.DataFrame,
        background: pd.DataFrame,
        scale: Scale,
        players: np.ndarray,
        pairs: bool,
        progress: Progress | None,
    ) -> np.ndarray:
        if not self.adds_up_on(scale):
            raise ValueError(f"The trees do not add up on the scale {scale!r}.")
        others, players = self._donors(background).matrix, np.asarray(players)
        return self._by_blocks(
            rows, lambda part, tell: shapley.values(self, part, others, players, pairs, tell), progress
        )

    def _by_blocks(
        self,
        rows: pd.DataFrame,
        work: Callable[[np.ndarray, Progress], np.ndarray],
        progress: Progress | None,
        most: int = CELLS_PER_BLOCK,
    ) -> np.ndarray:
        step = max(min(CELLS_PER_BLOCK // max(len(self.columns), rows.shape[1]), most), 1)
        tell = progress or (lambda share: self._pause())
        if len(rows) <= step:
            return work(self._donors(rows).matrix, tell)
        for start in range(0, len(rows), step):
            part = rows.iloc[start : start + step]
            values = work(self._prepare(part), lambda share: tell((start + share * len(part)) / len(rows)))  # noqa: B023
            if not start:
                result = np.empty((len(rows), *values.shape[1:]))
            result[start : start + step] = values
        return result

    def _prepare(self, frame: pd.DataFrame) -> np.ndarray:
        return self.prepared(self.encode(frame).T) if len(frame) else np.empty((len(self.columns), 0))

    def _donors(self, frame: pd.DataFrame) -> predicting.Donors:
        known = next((entry for entry in self._recent if entry[0] is frame), None)
        entry = known or (frame, predicting.Donors(self, self._prepare(frame)))
        self._recent = [entry, *(other for other in self._recent if other is not entry)][:FRAMES_KEPT]
        return entry[1]
