"""Learn what a model's outputs are by asking it about real rows."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any, Literal

import msgspec
import numpy as np

from models.description import About, Description, Scale
from models.errors import HostDied, Refusal

if TYPE_CHECKING:
    from models.hosted import HostedModel

MIXED_ROWS = 300


def described(loaded: Any) -> Description:
    try:
        return msgspec.convert(loaded["description"], Description)
    except (msgspec.ValidationError, KeyError, TypeError) as error:
        raise Refusal(f"The model describes itself in a way that Whyboard cannot use: {error}") from error


def reproduces(values: np.ndarray, truth: np.ndarray) -> bool:
    """Equal, as far as a model that sums in float32 can be."""
    return values.shape == truth.shape and np.allclose(values, truth, rtol=0, atol=5e-6 * np.abs(truth).max() + 1e-12)


class Probe:
    """Real rows and mixed ones, with the model's own answers: what a fast path must reproduce."""

    def __init__(self, model: HostedModel) -> None:
        self.model, self.donors = model, model.sample
        rows, features = self.donors.shape
        mixed = np.random.default_rng(0).integers(rows, size=(MIXED_ROWS, features))
        self.picks = np.vstack([np.repeat(np.arange(rows)[:, None], features, axis=1), mixed])
        self.scales: tuple[Scale, ...] = ("response", "link") if model.about.link else ("response",)
        self._truths: dict[Scale, np.ndarray] = {}

    def truth(self, scale: Scale) -> np.ndarray:
        if scale not in self._truths:
            self._truths[scale] = self.model.own(self.donors, self.picks, scale)
        return self._truths[scale]


def examine(model: HostedModel, description: Description) -> tuple[About, bool]:
    """What the model is, and whether its decision follows from its outputs by `threshold` or the largest."""
    values, traits = model.own(model.sample, None, "response"), model.ask("predictor.traits")
    if not np.isfinite(values).all():
        raise Refusal("The model's answer for some rows is not a number. Check the table for missing values.")
    if not description.classes and traits["classes"]:  # a function shows its classes only by answering
        description = described({"description": msgspec.to_builtins(description) | {"classes": traits["classes"]}})
    classes, width = tuple(map(str, description.classes)), values.shape[1]
    in_range = values.min() >= -1e-6 and values.max() <= 1 + 1e-6
    response: Literal["probability", "score", "prediction"] = "prediction" if traits["method"] == "predict" else "score"
    if (
        traits["method"] == "predict_proba"
        and in_range
        and (not classes or np.allclose(values.sum(axis=1), 1, atol=1e-3))
    ):
        response = "probability"

    lone_score = len(classes) == 2 and width == 1
    classifies = len(classes) > 1 and (width == len(classes) or lone_score)
    outputs = (classes[1:] if lone_score else classes) if classifies else _numbered(width, response, traits["targets"])
    threshold, by_rule = None, False
    if classifies:
        decisions = model.own(model.sample, None, "decision")[:, 0]
        if len(classes) == 2:
            usual = 0.5 if response == "probability" or width == 2 else 0.0
            if lone_score and response == "prediction":
                usual = float(np.mean(np.array(description.classes, float)))
            threshold = usual if traits["threshold"] is None else traits["threshold"]
        ruled = values.argmax(axis=1) if threshold is None else values[:, -1] > threshold
        by_rule = bool(traits["decides_by_rule"] and (ruled == decisions).all())
        threshold = threshold if (ruled == decisions).mean() > 0.99 else None

    link, link_outputs = _link(model, values, outputs)
    task: Any = "classification" if classifies else "regression" if response == "prediction" else "score"
    fields: dict[str, Any] = msgspec.structs.asdict(description) | {
        "classes": description.classes if classifies else ()
    }
    about = About(
        **fields,
        task=task,
        response=response,
        outputs=outputs,
        link=link,
        link_outputs=link_outputs,
        threshold=threshold,
    )
    return about, by_rule


def _numbered(width: int, response: str, targets: list[list[str]]) -> tuple[str, ...]:
    by_target = tuple(f"target {k + 1}: {label}" for k, labels in enumerate(targets) for label in labels)
    if len(by_target) == width:
        return by_target
    return (response,) if width == 1 else tuple(f"{response} {k + 1}" for k in range(width))


def _link(model: HostedModel, values: np.ndarray, outputs: tuple[str, ...]) -> tuple[Any, tuple[str, ...]]:
    try:
        margin = model.own(model.sample, None, "link")
    except HostDied:
        raise
    except Refusal:
        return None, ()
    if margin.shape[1] not in (len(outputs), 1 if len(outputs) == 2 else 0) or not np.isfinite(margin).all():
        return None, ()
    odds = np.exp(np.clip(margin, -700, 700))
    own = values[:, -margin.shape[1] :]
    # The margins that go into a softmax are not their classes' log-odds.
    logistic = np.allclose(odds / (1 + odds), own, atol=1e-4)
    name = "log-odds" if logistic else "log" if np.allclose(odds, own, rtol=1e-4) else "margin"
    return name, outputs[-margin.shape[1] :]
