"""The open project and another, asked the same questions."""

from collections.abc import Iterator
from dataclasses import dataclass

from msgspec.structs import replace

from components.parts import param
from components.view import View
from explainers.methods.shap import ShapSettings
from models.description import Scale
from models.errors import Inapplicable


@dataclass
class Pair:
    one: View
    other: View
    features: list[str]  # that both models take

    def __iter__(self) -> Iterator[View]:
        return iter((self.one, self.other))

    @property
    def names(self) -> list[str]:
        one, other = (view.project.manifest.name for view in self)
        return [one, other] if one != other else [f"{one} (this)", f"{other} (other)"]

    @property
    def same_model(self) -> bool:
        return len({tuple(file.sha256 for file in view.project.manifest.models) for view in self}) == 1

    @property
    def same_rows(self) -> bool:
        one, other = (view.project.manifest for view in self)
        whole = not any(view.profile.report.left_out for view in self)
        same_sheet = self.one.profile.report.sheet == self.other.profile.report.sheet
        return (
            one.data.sha256 == other.data.sha256
            and whole
            and same_sheet
            and self.one.profile.rows == self.other.profile.rows
        )

    @property
    def scale(self) -> Scale:
        """Margins only where both have the same kind."""
        alike = self.one.about.link == self.other.about.link
        return "link" if alike and all(view.table_scale == "link" for view in self) else "response"

    def shap(self, view: View) -> ShapSettings:
        """Both go by this project's groups, as far as both have their features."""
        groups = {
            name: group for name, group in self.one.preferences.groups.items() if set(group) <= set(self.features)
        }
        return replace(view.table_shap, scale=self.scale, groups=groups)


def pair_of(view: View) -> Pair:
    other = view.changed({"project": view.get("other"), "scale": view.get("scale")})
    theirs = {feature.name for feature in other.profile.features}
    features = [feature.name for feature in view.profile.features if feature.name in theirs]
    if not features:
        raise Inapplicable("These two models take no column in common, so they cannot be compared.")
    other.params |= {"output": str(_same_output(view, other)), "cohort": param(view.cohort) if view.cohort else ""}
    pair = Pair(view, other, features)
    if view.cohort and view.cohort.rows is not None and not pair.same_rows:
        raise Inapplicable("This cohort lists rows of this table. Choose one that goes by columns, or all rows.")
    return pair


def _same_output(view: View, other: View) -> int:
    if view.about.response != other.about.response:
        raise Inapplicable(f"One model gives a {view.about.response} and the other a {other.about.response}.")
    for own, theirs in ((view.profile.choices, other.profile.choices), (view.about.choices, other.about.choices)):
        if own[view.output] in theirs:
            return theirs.index(own[view.output])
    if len(view.profile.choices) == len(other.profile.choices) == 1:
        return 0
    raise Inapplicable(f"The other model has no output “{view.profile.choices[view.output]}”.")
