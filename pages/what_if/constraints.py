"""What the search may do with each feature. It is kept with the project."""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
import msgspec

from components import controls
from components.cards import action, card
from components.counterfactuals import frozen_features, protected_columns
from components.feature_lists import few_of
from components.parts import Tools, quiet, table
from components.view import View
from explainers.counterfactuals.constraints import Constraint
from explainers.features import Feature
from models.errors import Refusal
from workspace.recourse import Constraints

MOVES = {"free": "Freely", "frozen": "Frozen", "up": "Only up", "down": "Only down"}
NUMBERS = {"low": "At least", "high": "At most", "step": "In steps of", "cost": "Cost"}
GROUPS = {letter: f"Group {letter}" for letter in "ABCDEF"}


@action
def save_constraints(view: View, fields: dict[str, Any]) -> None:
    """Only the features on screen have fields, and the others stay as they were."""
    shown = {feature.name: j for j, feature in enumerate(view.profile.features) if f"move-{j}" in fields}
    protected = protected_columns(view)
    frozen = {name: fields[f"move-{j}"] == "frozen" for name, j in shown.items()}
    features = {name: _constraint(view.profile.features[j], j, fields) for name, j in shown.items()}

    def merged(old: dict[str, Any], new: dict[str, Any]) -> dict[str, Any]:
        return {name: value for name, value in old.items() if name not in shown} | new

    view.project.update(
        Constraints,
        lambda old: Constraints(
            frozen=merged(old.frozen, {name: each for name, each in frozen.items() if each or name in protected}),
            features=merged(old.features, {name: each for name, each in features.items() if each != Constraint()}),
            groups=merged(
                old.groups, {name: group for name, j in shown.items() if (group := fields.get(f"group-{j}"))}
            ),
        ),
    )


def _constraint(feature: Feature, place: int, fields: dict[str, Any]) -> Constraint:
    given = {key: value for key in NUMBERS if (value := fields.get(f"{key}-{place}")) not in (None, "")}
    move = fields[f"move-{place}"]
    try:
        constraint = msgspec.convert(
            given | {"direction": move if move in ("up", "down") else None}, Constraint, strict=False
        )
    except msgspec.ValidationError as error:
        raise Refusal(f"Check {feature.name}: a step is above 0, and a cost is from 0.001 to 1,000.") from error
    constraint.check(feature)
    return constraint


@card("what-if", "What may change", order=30, tab="Constraints")
def constraints(view: View) -> Iterator[Any]:
    kept, words = view.project.document(Constraints), view.words_on("response")
    places = {each.name: j for j, each in enumerate(view.profile.features) if each.kind != "text"}
    frozen, protected = frozen_features(view), protected_columns(view)
    names, search = few_of(view, list(places), [*frozen, *kept.features, *kept.groups])
    yield search
    yield Tools([controls.button(view, "Save", save_constraints, variant="filled")], "title")
    yield quiet(
        "These hold for every row of the project. A cost of 2 makes a change count double. The features of a group "
        "change all at once, to values that a real row has together."
    )
    lines = [
        [words.name(name) + " (protected)" * (name in protected), *_fields(view, places[name], kept, name in frozen)]
        for name in names
    ]
    yield Tools([table(["Feature", "May change", *NUMBERS.values(), "Moves with"], lines)], "block")


def _fields(view: View, place: int, kept: Constraints, frozen: bool) -> list[Any]:
    feature, words = view.profile.features[place], view.words_on("response")
    constraint = kept.features.get(feature.name, Constraint())

    def named(key: str, label: str) -> dict[str, Any]:
        id = controls.field(view, f"{key}-{place}")
        return {"id": id, "aria-label": f"{label}: {words.name(feature.name)}", "disabled": not view.caller.owner}

    moves = MOVES if feature.ordered else {key: MOVES[key] for key in ("free", "frozen")}
    move = "frozen" if frozen else constraint.direction or "free"
    hints = dict(
        zip(("low", "high"), (words.value(feature.name, end) for end in feature.percentiles[::100]), strict=False)
    )
    numbers = [
        dmc.NumberInput(
            value=getattr(constraint, key), placeholder=hints.get(key), hideControls=True, **named(key, label)
        )
        if feature.kind == "number" or key == "cost"
        else None
        for key, label in NUMBERS.items()
    ]
    group = kept.groups.get(feature.name)
    return [
        dmc.Select(data=controls.choices(moves), value=move, allowDeselect=False, **named("move", "May change")),
        *numbers,
        dmc.Select(data=controls.choices(GROUPS), value=group, clearable=True, **named("group", "Moves with")),
    ]
