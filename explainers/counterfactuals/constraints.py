"""What a search may do with each feature."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from explainers.counterfactuals.ladders import Ladder
from explainers.features import Feature
from models.errors import Refusal

LARGEST = 1e30
Bound = Annotated[float, Meta(ge=-LARGEST, le=LARGEST)] | None


class Constraint(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True, omit_defaults=True):
    """It binds a change: a feature may always stay as it is."""

    direction: Literal["up", "down"] | None = None
    low: Bound = None
    high: Bound = None
    step: Annotated[float, Meta(ge=1e-12, le=LARGEST)] | None = None  # a change is a whole number of these
    cost: Annotated[float, Meta(ge=0.001, le=1000)] = 1.0  # the weight of this feature's share of the distance

    def check(self, feature: Feature) -> None:
        if self.direction and not feature.ordered:
            raise Refusal(f"{feature.name!r} has no order, so it cannot go only {self.direction}. Freeze it instead.")
        if feature.kind != "number" and (self.low, self.high, self.step) != (None, None, None):
            raise Refusal(f"A range or a step needs a column of numbers, unlike {feature.name!r}.")
        if self.low is not None and self.high is not None and self.low > self.high:
            raise Refusal(f"The range for {feature.name!r}, from {self.low:g} to {self.high:g}, is empty.")

    def stepped(self, values: np.ndarray, own: float) -> np.ndarray:
        """The nearest values that lie whole steps from `own`, or from zero when that is missing."""
        if self.step is None:
            return values
        start = 0.0 if np.isnan(own) else own
        return np.array([float(f"{each:.14g}") for each in start + np.round((values - start) / self.step) * self.step])

    def allows(self, ladder: Ladder, values: np.ndarray, own: float) -> np.ndarray:
        """Which values are changes that it permits. A missing value has no up or down."""
        allowed = ~np.isnan(values) & (values != own)
        if self.direction:
            allowed &= values > own if self.direction == "up" else values < own
        if self.step or self.low is not None or self.high is not None:
            allowed &= values >= (ladder.ends[0] if self.low is None else self.low)
            allowed &= values <= (ladder.ends[1] if self.high is None else self.high)
        return allowed
