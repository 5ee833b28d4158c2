"""The tensor call: what a model says about pictures, whole or with regions switched off."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .inputs import is_a
from .onnx_model import DTYPES
from .opaque import Opaque
from .predictor import Predictor


class Network(Opaque):
    """An ONNX classifier. Most end before their softmax, which is then added here."""

    def __init__(self, onnx: Any, answers: str) -> None:
        super().__init__(onnx, onnx.known_classes)
        self.name, self.tensor = onnx.name, onnx.tensor
        self.answers = answers  # "logits", "numbers", or "automatic" until the first answer has told
        element = onnx.slots[0].type[len("tensor(") : -1]
        self.dtype = np.dtype(DTYPES.get(element, element))

    def _raw(self, X: Any) -> np.ndarray:
        if not self.tensor:
            return self.model.answer(X).astype(float)
        X = X if self.dtype.kind == "f" else np.rint(X)
        return self.model.run([np.ascontiguousarray(X, self.dtype)]).astype(float)

    def answer(self, X: Any) -> Any:
        values = self._raw(X)
        lone = values.shape[1] == 1
        if self.answers == "automatic":
            shares = values.min() >= -1e-6 and values.max() <= 1 + 1e-6
            self.answers = (
                "probabilities" if shares and (lone or np.allclose(values.sum(1), 1, atol=1e-3)) else "logits"
            )
        if self.answers == "numbers":
            return values
        if self.answers == "probabilities":
            return np.c_[1 - values, values] if lone else values
        logits = np.c_[np.zeros_like(values), values] if lone else values
        odds = np.exp(logits - logits.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def link(self, X: Any) -> Any:
        return self._raw(X) if self.answers == "logits" else None


def adopt(predictor: Predictor, answers: str) -> bool:
    """Make the predictor ready for pictures, and say whether it takes them as whole numbers."""
    onnx: Any = predictor.estimator
    if not is_a(onnx, "Onnx") or (onnx.label and not onnx.tensor):  # scikit-learn's exports decide for themselves
        return False
    network = predictor.estimator = Network(onnx, answers)
    return network.dtype.kind != "f"


def predict(predictor: Predictor, pixels: np.ndarray, recipe: dict[str, Any], scale: str) -> np.ndarray:
    """`pixels` are bytes, as (pictures, height, width, channels)."""
    return _output(predictor, _tensor(predictor, pixels, **recipe), scale)


def switched(
    predictor: Predictor, pair: np.ndarray, regions: np.ndarray, kept: np.ndarray, recipe: dict[str, Any], scale: str
) -> np.ndarray:
    """One answer for each line of `kept`, which says of each region whether it shows the pair's first or second."""
    on, off = _tensor(predictor, pair, **recipe)
    owners = np.broadcast_to(regions if recipe["channels_first"] else regions[:, :, None], on.shape).ravel()
    # Neighbours share their region, so a mask is made of a few long runs rather than looked up value by value.
    starts = np.flatnonzero(np.diff(owners.astype(int), prepend=-1))
    shown = np.repeat(kept[:, owners[starts]], np.diff(starts, append=len(owners)), axis=1)
    return _output(predictor, np.where(shown, on.ravel(), off.ravel()).reshape(len(kept), *on.shape), scale)


def _tensor(
    predictor: Predictor,
    pixels: np.ndarray,
    shift: list[float],
    divisor: list[float],
    inverted: bool,
    blue_first: bool,
    channels_first: bool,
) -> np.ndarray:
    values = ((255 - pixels if inverted else pixels) - np.array(shift)) / np.array(divisor)
    values = values[..., ::-1] if blue_first else values
    values = values.transpose(0, 3, 1, 2) if channels_first else values
    return np.ascontiguousarray(values, np.float32 if predictor.estimator.tensor else float)


def _output(predictor: Predictor, tensor: np.ndarray, scale: str) -> np.ndarray:
    X = tensor if predictor.estimator.tensor else tensor.reshape(len(tensor), -1)
    if predictor.inputs and predictor.named:
        X = pd.DataFrame(X, columns=[each.name for each in predictor.inputs], copy=False)
    return predictor.output(X, scale)
