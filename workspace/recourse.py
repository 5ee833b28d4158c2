"""What users keep with a project about changing a decision, and about telling someone of it."""

from msgspec import Struct, field

from explainers.counterfactuals.constraints import Constraint


class Constraints(Struct, frozen=True, kw_only=True):
    frozen: dict[str, bool] = field(default_factory=dict)  # where it differs from "frozen if protected"
    features: dict[str, Constraint] = field(default_factory=dict)
    groups: dict[str, str] = field(default_factory=dict)  # features with the same letter move together


class Notice(Struct, frozen=True, kw_only=True):
    favourable: str = ""  # a class's position, "higher" or "lower"; empty until the user has said
    closing: str = ""  # the sender's own last paragraph
