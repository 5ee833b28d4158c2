"""What each column is called on every page, its unit, and how a notice words it as a reason."""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
from msgspec.structs import replace

from components import controls
from components.cards import action, card
from components.feature_lists import few_of
from components.parts import Tools, quiet, table
from components.view import View
from models.errors import Refusal
from workspace.preferences import Preferences, Wording

PARTS = {"name": "Display name", "unit": "Unit", "reason": "As a reason"}
LONGEST = {"name": 80, "unit": 20, "reason": 300}


def _names(view: View) -> list[str]:
    features = [feature.name for feature in view.profile.features]
    return list(dict.fromkeys((*features, *view.preferences.groups, *view.profile.target_columns)))


@action
def save_wording(view: View, fields: dict[str, Any]) -> None:
    """Only the columns on screen have fields, and the others stay as they were."""
    given = {}
    for place, name in enumerate(_names(view)):
        if f"name-{place}" in fields:
            texts = {part: str(fields.get(f"{part}-{place}") or "").strip() for part in PARTS}
            for part, text in texts.items():
                if len(text) > LONGEST[part]:
                    raise Refusal(f"“{PARTS[part]}” for {name} is limited to {LONGEST[part]} characters.")
            given[name] = Wording(**texts)

    def reworded(old: Preferences) -> Preferences:
        return replace(old, wording={name: each for name, each in (old.wording | given).items() if each != Wording()})

    view.project.update(Preferences, reworded)


@card("notice", "Names, units and reasons", order=10, tab="Wording", audience="owner")
def wording(view: View) -> Iterator[Any]:
    kept, places = view.preferences.wording, {name: place for place, name in enumerate(_names(view))}
    names, search = few_of(view, list(places), list(kept))
    yield search
    yield Tools([controls.button(view, "Save", save_wording, variant="filled")], "title")
    yield quiet("Names and units appear on every page. In a reason, {value} stands for the row's own value.")

    def entry(name: str, part: str) -> dmc.TextInput:
        return dmc.TextInput(
            id=controls.field(view, f"{part}-{places[name]}"),
            value=getattr(kept.get(name, Wording()), part),
            placeholder=name if part == "name" else None,
            **{"aria-label": f"{PARTS[part]}: {name}"},
        )

    lines = [[name, *(entry(name, part) for part in PARTS)] for name in names]
    yield Tools([table(["Column", *PARTS.values()], lines)], "block")
