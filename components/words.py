"""Numbers, features and outputs in the user's own words. All of it is plain text, not markup."""

import math
import re
from collections.abc import Iterable, Sequence

import numpy as np

from explainers.methods.profile import Profile
from explainers.selection import Condition
from models.description import Scale, Value
from workspace.preferences import Preferences, Wording
from workspace.tables.spelling import counted as counted

BARE_LABELS = {"yes", "no", "y", "n", "true", "false", "t", "f"}
OPERATORS = {"==": "is", "!=": "is not", "<=": "≤", ">=": "≥", "<": "<", ">": ">", "in": "is"}


def number(value: float, digits: int = 3) -> str:
    """At least `digits` significant digits, and never an exponent for everyday sizes."""
    if not math.isfinite(value):
        return "n/a"
    size = abs(value)
    if size and not 1e-5 <= size < 1e15:
        return f"{value:.{digits}g}".replace("-", "−")
    text = f"{value:,.{max(digits - 1 - math.floor(math.log10(size)), 0)}f}" if size else "0"
    return (text.rstrip("0").rstrip(".") if "." in text else text).replace("-", "−")


def aligned(values: Iterable[float], digits: int = 3) -> list[str]:
    """Numbers to compare: all with the decimals that give the largest its `digits`."""
    values = list(values)
    decimals = max(digits - 1 - math.floor(math.log10(max(map(abs, values), default=0) or 1)), 0)
    return [f"{round(value, decimals) + 0.0:,.{decimals}f}".replace("-", "−") for value in values]


def percent(share: float, decimals: int = 1) -> str:
    """Never rounds to a certainty that is not there."""
    step = 10.0**-decimals
    if 0 < share * 100 < step / 2 or 100 - step / 2 <= share * 100 < 100:
        return f"<{step:g}%" if share < 0.5 else f">{100 - step:g}%"
    return f"{share:z.{decimals}%}".replace("-", "−") if math.isfinite(share) else "n/a"


def scored(metric: str, value: float) -> str:
    """A score as people quote it: errors are positive, unlike scikit-learn's."""
    return percent(value) if "accuracy" in metric else number(-value if metric.startswith("neg_") else round(value, 3))


def listed(items: Sequence[str], last: str = "and") -> str:
    return f"{', '.join(items[:-1])} {last} {items[-1]}" if len(items) > 1 else "".join(items)


def capital(text: str) -> str:
    """A name such as pH or x_1 keeps its spelling."""
    return text if re.match(r"[a-z]+[A-Z\d_]", text) else text[:1].upper() + text[1:]


def indefinite(name: str) -> str:
    """Such as "an IsolationForest". Capitals are spelt out: "an SVC"."""
    return f"{'an' if re.match('[AEIO]|[FHLMNRSX][A-Z]', name) else 'a'} {name}"


def shortened(text: str, length: int) -> str:
    return text if len(text) <= length else text[: length - 1].rstrip() + "…"


class Words:
    """Speaks of one output on one scale."""

    def __init__(self, profile: Profile, preferences: Preferences, output: int, scale: Scale) -> None:
        self.profile, self.about, self.wording = profile, profile.about, preferences.wording
        self.output, self.scale = output, scale
        self.columns = {column.name: column for column in (*profile.extras, *profile.features)}
        self.chance = scale == "response" and self.about.response == "probability"
        self.factor = 100 if self.chance else 1  # from the model's numbers to those on an axis
        self.suffix = "%" if self.chance else ""

    def name(self, feature: str) -> str:
        return self.wording.get(feature, Wording()).name or feature

    def value(self, feature: str, value: Value, fill: bool = False, exact: bool = False) -> str:
        """With `fill`, a missing value also says what the model puts in its place. `exact` keeps every digit."""
        column = self.columns.get(feature)
        if value is None:
            filled = fill and column and column.fill is not None
            return f"missing, filled with {self.value(feature, column.fill)}" if column and filled else "missing"
        if isinstance(value, str | bool):
            return str(value)
        if column and column.kind == "category":
            return str(value).removesuffix(".0")
        low, high = (column.percentiles[0], column.percentiles[-1]) if column and column.percentiles else (0, 0)
        # Values far from zero for their spread, such as coordinates, need more digits to tell them apart.
        extra = int(math.log10(max(abs(value) / (high - low), 1))) if high > low else 0
        extra = 9 if exact else extra
        year = column is not None and column.whole and low >= 1000 and high < 2200
        text = number(value, 4 + extra if abs(value) >= 1 else 3 + extra)
        unit = self.wording.get(feature, Wording()).unit
        return f"{text.replace(',', '') if year else text}{'' if unit in ('', '%') else ' '}{unit}"

    def condition(self, condition: Condition, exact: bool = False) -> str:
        values = condition.value if isinstance(condition.value, tuple) else (condition.value,)
        shown = listed([self.value(condition.feature, value, exact=exact) for value in values], "or")
        return f"{self.name(condition.feature)} {OPERATORS[condition.op]} {shown}"

    def choice(self, position: int) -> str:
        """A class or output. A bare 1 or Yes gets its column's name."""
        label, targets = self.profile.choices[position], self.profile.target_columns
        bare = label.lower() in BARE_LABELS or label.lstrip("-").replace(".", "").isdigit()
        if self.about.task != "classification" or not bare:
            return label
        label = label.removesuffix(".0")
        return f"{self.name(targets[0])} = {label}" if targets else f"class {label}"

    def decision(self, decisions: np.ndarray | None, row: int) -> str:
        return "" if decisions is None else self.profile.choices[decisions[row]]

    def outcome(self, targets: np.ndarray | None, row: int) -> str:
        """A row's true class or number; empty when unknown."""
        actual = math.nan if targets is None else targets[row, min(self.output, targets.shape[1] - 1)]
        if math.isnan(actual):
            return ""
        return self.profile.choices[int(actual)] if self.about.task == "classification" else number(actual, 4)

    @property
    def quantity(self) -> str:
        """Such as "chance of Approved" or "predicted price"."""
        choice = self.name(self.choice(self.output))
        if self.about.task == "classification":
            return f"{'chance' if self.chance else self.about.link if self.scale == 'link' else 'score'} of {choice}"
        plain = choice if choice.startswith(("prediction", "score", "probability")) else f"predicted {choice}"
        return f"log of {plain}" if self.scale == "link" and self.about.link == "log" else plain

    @property
    def unit(self) -> str:
        """What a change of the quantity is measured in."""
        return f"percentage points of {self.quantity}" if self.chance else self.quantity

    def amount(self, value: float) -> str:
        return percent(value) if self.chance else number(value, 4 if abs(value) >= 10 else 3)

    def verdict(self, label: str, prediction: np.ndarray, decision: int | None) -> str:
        """What the model says of one row."""
        amount = self.amount(float(self.about.pick(prediction, self.output)))
        told = f"{amount} {self.quantity}" if self.chance else f"{self.quantity} is {amount}"
        if decision is None:
            return f"{label}: {told}"
        if decision == self.output and self.chance:
            return f"{label} is predicted {self.choice(decision)}, with a chance of {amount}"
        return f"{label} is predicted {self.choice(decision)}: {told}"

    def shift(self, value: float, signed: bool = True) -> str:
        """A change of the quantity, without its unit."""
        size = number(abs(value), 3 if abs(value) >= 0.1 else 2)
        if self.chance:  # a rare class moves by less than a tenth of a point
            size = number(abs(value) * 100, 1) if 1e-5 <= abs(value) < 5e-4 else f"{abs(value) * 100:.1f}"
        return ("−" if value < 0 else "+") + size if signed and size.strip("0.") else size
