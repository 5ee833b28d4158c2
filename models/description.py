"""What is known of a model: first from its file alone, then from its answers."""

from typing import Literal

import numpy as np
from msgspec import Struct

from models.errors import Inapplicable, Refusal

Scale = Literal["response", "link"]
Value = str | int | float | bool | None
UNSCORED = "The model gives a score that no column of outcomes stands for, so it is explained but not scored."


class Input(Struct, frozen=True, kw_only=True):
    """One column that the model takes."""

    name: str | None = None
    kind: Literal["number", "category", "text", "unknown"] = "unknown"
    levels: tuple[Value, ...] | None = None  # as seen in training, without the missing one
    fill: Value = None  # what an imputer puts in place of a missing value
    used: bool = True  # false when the Pipeline drops the column unread


class Description(Struct, frozen=True, kw_only=True):
    """What the file says before any row is predicted."""

    estimator: str
    steps: tuple[str, ...] = ()  # what the rows pass through before the estimator
    parts: tuple[str, ...] = ()  # the objects of a bundle, by name; empty for a lone model
    chain: tuple[str, ...] = ()  # those of them that are used, in order
    inputs: tuple[Input, ...] | None = None  # None when the model does not even say how many
    classes: tuple[Value, ...] = ()
    libraries: dict[str, str] = {}
    unversioned: tuple[str, ...] = ()  # libraries of which the file names no version, so that the user may
    tensor: tuple[int | None, ...] | None = None  # the input's shape, when the model takes images and no table
    notes: tuple[str, ...] = ()


class About(Description, frozen=True, kw_only=True):
    """The description, completed by asking the model about real rows."""

    task: Literal["classification", "regression", "score"]
    response: Literal["probability", "score", "prediction"]
    outputs: tuple[str, ...]
    link: Literal["log-odds", "log", "margin"] | None = None
    link_outputs: tuple[str, ...] = ()
    threshold: float | None = None  # a binary model picks its second class when its last output is above this

    @property
    def binary(self) -> bool:
        return self.task == "classification" and len(self.classes) == 2

    @property
    def estimates_outcome(self) -> bool:
        """An anomaly score, say, does not: its distance from a target would mean nothing."""
        return self.task != "score" or (self.response == "probability" and len(self.outputs) == 1)

    @property
    def choices(self) -> tuple[str, ...]:
        """What a user can ask about: the classes, or else the outputs."""
        return tuple(map(str, self.classes)) if self.task == "classification" else self.outputs

    def outputs_on(self, scale: Scale) -> tuple[str, ...]:
        if scale == "link" and self.link is None:
            raise Inapplicable(f"{self.estimator} has no margin. Use the scale 'response'.")
        return self.link_outputs if scale == "link" else self.outputs

    def choice(self, output: int | str | None) -> int:
        """The position in `choices` of an output given by position or name; by default the positive class."""
        if output is None:
            return 1 if self.binary else 0
        if isinstance(output, str) and output in self.choices:
            return self.choices.index(output)
        if isinstance(output, int) and 0 <= output < len(self.choices):
            return output
        raise Refusal(f"The model has no output {output!r}. Its outputs are: {', '.join(self.choices)}.")

    def pick(self, values: np.ndarray, output: int | str | None) -> np.ndarray:
        """One choice from values whose last axis is the outputs. A lone binary score speaks for the second class."""
        choice = self.choice(output)
        if self.binary and values.shape[-1] == 1:
            return values[..., 0] if choice else -values[..., 0]
        return values[..., choice]
