"""A model in its host, behind the `Model` protocol. Each fast path must first reproduce the model's own output."""

from __future__ import annotations

import weakref
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from propcache import cached_property

from models.binding import Binding, input_columns
from models.description import Scale
from models.donors import with_values
from models.errors import Inapplicable, Refusal
from models.examination import Probe, described, examine, reproduces
from models.process import Host, HostDied
from models.trees import checked_trees

if TYPE_CHECKING:
    from models.trees import Trees

CELLS_PER_CALL = 1 << 21  # keeps each call short, so that other jobs get their turn
TREE_STEPS_PER_CALL = 1e8
SMALL_CALL = 20_000  # rows for which a fast path is not worth preparing


class HostedModel:
    def __init__(
        self,
        host: Host,
        loaded: Any,
        binding: Binding,
        sample: pd.DataFrame,
        pause: Callable[[], None] = lambda: None,
    ) -> None:
        """`loaded` is the host's answer to loading; `sample` holds real rows; `pause` runs between calls."""
        self.host, self.handle, self.binding, self.pause = host, loaded["handle"], binding, pause
        self.sample = sample
        self.forgotten: list[int] = []
        self._donors: pd.DataFrame | None = None  # those that the host holds
        self.about, self._decides_by_rule = examine(self, described(loaded))

    def ask(self, question: str, donors: pd.DataFrame | None = None, **arguments: Any) -> Any:
        forget, self.forgotten = self.forgotten, []
        columns = None if donors is None else input_columns(self.binding, donors)
        request = {"question": question, "handle": self.handle, "columns": columns, "arguments": arguments}
        return self.host.call(request | {"forget": forget})

    def derive(self, question: str, donors: pd.DataFrame | None = None, **arguments: Any) -> HostedModel:
        self.pause()
        copy = HostedModel(self.host, self.ask(question, donors, **arguments), self.binding, self.sample, self.pause)
        weakref.finalize(copy, lambda handle: self.forgotten.append(handle), copy.handle)
        return copy

    def predict(self, donors: pd.DataFrame, picks: np.ndarray | None = None, scale: Scale = "response") -> np.ndarray:
        outputs = len(self.about.outputs_on(scale))
        if len(donors if picks is None else picks) == 0:
            return np.empty((0, outputs))
        if picks is not None and self._trees and self._trees.predicts(scale):
            if self._trees.holds(donors) and len(donors) <= max(4 * len(picks), SMALL_CALL):
                return self._by_trees(self._trees, donors, picks, scale)
            donors, picks = _used(donors, picks)
            if self._trees.holds(donors):
                return self._by_trees(self._trees, donors, picks, scale)
        values = self.own(donors, picks, scale, encode_once=picks is not None and self._encodes_once)
        if values.shape[1] != outputs:
            raise Refusal(f"The model gave {values.shape[1]} outputs for these rows, and {outputs} for others.")
        if not np.isfinite(values).all():
            raise Refusal("The model's answer for some rows is not a number. Check the table for missing values.")
        return values

    def _by_trees(self, trees: Trees, donors: pd.DataFrame, picks: np.ndarray, scale: Scale) -> np.ndarray:
        step, parts = max(int(TREE_STEPS_PER_CALL / (trees.steps + picks.shape[1])), 256), []
        for start in range(0, len(picks), step):
            self.pause()
            parts.append(trees.predict(donors, picks[start : start + step], scale))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def sweep(self, rows: pd.DataFrame, feature: int, grid: pd.Series, scale: Scale = "response") -> np.ndarray:
        curves = np.empty((len(rows), len(grid), len(self.about.outputs_on(scale))))
        if curves.size == 0:
            return curves
        if self._trees and self._trees.predicts(scale):
            self.pause()
            return self._trees.ice(rows, feature, grid, scale)
        step = max(CELLS_PER_CALL // (len(grid) * rows.shape[1]), 1)
        for start in range(0, len(rows), step):
            part = rows.iloc[start : start + step]
            picks = np.tile(np.arange(len(part), dtype=np.int32)[:, None, None], (1, len(grid), rows.shape[1]))
            picks[:, :, feature] = len(part) + np.arange(len(grid))
            donors = pd.concat([part, with_values(part, feature, grid)], ignore_index=True)
            values = self.predict(donors, picks.reshape(-1, rows.shape[1]), scale)
            curves[start : start + step] = values.reshape(len(part), len(grid), -1)
        return curves

    def own(self, donors: pd.DataFrame, picks: np.ndarray | None, scale: str, encode_once: bool = False) -> np.ndarray:
        """The answer of the model itself, in its host."""
        rows = len(donors if picks is None else picks)
        step = max(CELLS_PER_CALL // len(self.binding), 256)
        parts = []
        for start in range(0, rows, step):
            self.pause()
            if picks is None:
                parts.append(
                    self._predict_part(
                        donors if rows <= step else donors.iloc[start : start + step], None, scale, encode_once
                    )
                )
            else:
                parts.append(self._predict_part(*_compact(donors, picks[start : start + step]), scale, encode_once))
        return parts[0] if len(parts) == 1 else np.concatenate(parts)

    def _predict_part(self, donors: pd.DataFrame, picks: np.ndarray | None, scale: str, once: bool) -> np.ndarray:
        fresh, self._donors = None if donors is self._donors else donors, None
        values = self.ask("mixing.predict", fresh, picks=picks, scale=scale, encode_once=once)
        self._donors = donors
        if (
            not isinstance(values, np.ndarray)
            or values.ndim != 2
            or len(values) != len(donors if picks is None else picks)
        ):
            raise Refusal("The model did not give one answer for each row.")
        return values

    def encoded_for_trees(self, rows: pd.DataFrame) -> Any:
        return self.ask("trees.encode", None if rows is self._donors else rows)

    def decide(
        self,
        donors: pd.DataFrame,
        picks: np.ndarray | None = None,
        threshold: float | None = None,
        values: np.ndarray | None = None,
    ) -> np.ndarray:
        if self.about.task != "classification":
            raise Inapplicable("This model predicts a number, so it makes no decision.")
        if threshold is not None and not self.about.binary:
            raise Refusal("A threshold applies only to a model with two classes.")
        if threshold is None and not self._decides_by_rule:
            return self.own(donors, picks, "decision", picks is not None and self._encodes_once)[:, 0].astype(int)
        values = self.predict(donors, picks) if values is None else values
        cut = self.about.threshold if threshold is None else threshold
        return values.argmax(axis=1) if cut is None else (values[:, -1] > cut).astype(int)

    def reads(self) -> np.ndarray:
        if self._trees and self._trees.predicts("response"):
            features = self._trees.owner.tolist()
        else:
            inputs = self.about.inputs
            features = [source.feature for k, source in enumerate(self.binding) if not inputs or inputs[k].used]
        return np.isin(np.arange(self.sample.shape[1]), [feature for feature in features if feature is not None])

    def trees(self, scale: Scale) -> Trees | None:
        return self._trees if self._trees and self._trees.adds_up_on(scale) else None

    def terms(self, donors: pd.DataFrame, scale: Scale) -> np.ndarray | None:
        if scale not in self._linear_scales:
            return None
        return self.ask("linear.terms", donors, features=donors.shape[1])

    @cached_property
    def probe(self) -> Probe:
        return Probe(self)

    @cached_property
    def _encodes_once(self) -> bool:
        probe = self.probe
        try:
            return reproduces(self.own(probe.donors, probe.picks, "response", True), probe.truth("response"))
        except HostDied:
            raise
        except Refusal:
            return False

    @cached_property
    def _linear_scales(self) -> set[Scale]:
        probe = self.probe
        try:
            terms = self.ask("linear.terms", probe.donors, features=probe.donors.shape[1])
            if terms is None:
                return set()
            total = terms[probe.picks, np.arange(terms.shape[1])].sum(axis=1)
            truths = {scale: probe.truth(scale) for scale in probe.scales}
        except HostDied:
            raise
        except Refusal:
            return set()
        return {scale for scale, truth in truths.items() if reproduces(total - total[0], truth - truth[0])}

    @cached_property
    def _trees(self) -> Trees | None:
        return checked_trees(self)


def _used(donors: pd.DataFrame, picks: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    used = np.zeros(len(donors), bool)
    used[picks] = True
    return (donors, picks) if used.all() else (donors[used], (used.cumsum(dtype=np.int32) - 1)[picks])


def _compact(donors: pd.DataFrame, picks: np.ndarray) -> tuple[pd.DataFrame, np.ndarray]:
    """Leave unused donors of a large frame behind, and send picks in the narrowest type."""
    if donors.size > CELLS_PER_CALL or len(donors) > max(4 * len(picks), SMALL_CALL):
        donors, picks = _used(donors, picks)
    return donors, picks.astype(np.min_scalar_type(len(donors)), copy=False)
