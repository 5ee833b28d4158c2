"""Features that play as one, and the Shapley values as files."""

from collections.abc import Iterator
from typing import Any
from urllib.parse import urlencode

import dash_mantine_components as dmc
from dash import html
from msgspec.structs import replace

from components import controls
from components.cards import action, card
from components.drivers import drivers_chart
from components.parts import Tools, headline, quiet, table
from components.view import View
from components.words import counted, listed, shortened
from models.errors import Refusal
from workspace.preferences import Preferences

TAB: dict[str, Any] = {"tab": "Groups", "media": ("table",)}
LONGEST_NAME = 60


@action
def add_group(view: View, fields: dict[str, Any]) -> None:
    names, name = [each.name for each in view.profile.features], (fields.get("name") or "").strip()
    members = tuple(each for each in names if each in (fields.get("members") or ()))
    if len(members) < 2:
        raise Refusal("Choose at least two features for the group.")
    if not name or len(name) > LONGEST_NAME:
        raise Refusal(f"Give the group a name of up to {LONGEST_NAME} characters.")

    def add(old: Preferences) -> Preferences:
        if name in old.groups or name in view.words.columns:
            raise Refusal(f"A column or group is named “{name}” already. Choose another name.")
        if taken := [each for group in old.groups.values() for each in group if each in members]:
            raise Refusal(f"{taken[0]} is in another group already.")
        return replace(old, groups=old.groups | {name: members})

    view.project.update(Preferences, add)


@action
def ungroup(view: View, fields: dict[str, Any], name: str) -> None:
    view.project.update(
        Preferences, lambda old: replace(old, groups={k: v for k, v in old.groups.items() if k != name})
    )


@card("importance", region="head", order=70, **TAB)
def grouping(view: View) -> Iterator[Any]:
    count = len(view.preferences.groups)
    yield headline(f"{counted(count, 'group')} of features" if count else "Let related features count as one")
    yield (
        "A group is present or absent as a whole in Shapley values, "
        "and is shuffled as a whole in permutation importance, "
        "on every page. Group features that say the same thing, so that they do not split the credit."
    )


@card("importance", "Groups", region="half", order=71, **TAB)
def groups(view: View) -> Iterator[Any]:
    words, kept = view.words, view.preferences.groups
    lines = [
        [
            name,
            shortened(listed([words.name(each) for each in members]), 200),
            controls.button(view, "Ungroup", ungroup, {"name": name}, variant="subtle"),
        ]
        for name, members in kept.items()
    ]
    yield table(["Name", "Features", ""], lines, numeric=(2,)) if lines else quiet("None yet.")
    taken = {each for members in kept.values() for each in members}
    free = {each.name: words.name(each.name) for each in view.profile.features if each.name not in taken}
    if view.caller.owner and len(free) > 1:
        members = dmc.MultiSelect(
            id=controls.field(view, "members"),
            label="Features",
            data=controls.choices(free),
            value=[],
            searchable=True,
            limit=200,
            w="100%",
        )
        title = dmc.TextInput(id=controls.field(view, "name"), label="Name", value="", w=220)
        yield Tools([members, title, controls.button(view, "Make the group", add_group, variant="filled")])


@card("importance", "How far each moves predictions", region="half", order=72, **TAB)
def grouped(view: View) -> Iterator[Any]:
    yield drivers_chart(view, 12)


@card("importance", region="bare", order=60, media=("table",))
def files(view: View) -> Iterator[Any]:
    choices = {name: view.get(name) for name in ("project", "cohort", "output", "scale") if view.get(name)}
    csv, parquet = (
        html.A(title, href=f"download/shap.{title.lower()}?{urlencode(choices)}") for title in ("CSV", "Parquet")
    )
    yield Tools([quiet(["Download the Shapley values of every row: ", csv, " or ", parquet, "."])], "block")
