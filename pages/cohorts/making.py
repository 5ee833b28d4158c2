"""Making a cohort from filters, and keeping it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
from dash import html
from msgspec.structs import replace

from components import controls
from components.cards import ALL_MEDIA, action, card
from components.cohorts import described, for_link, tests_of, within
from components.parts import Tools, address, link, quiet, table
from components.view import View
from components.words import shortened
from explainers.features import Feature
from explainers.methods.cohorts import CensusSettings
from explainers.selection import Cohort, Condition
from models.errors import Refusal
from workspace.preferences import Preferences

LONGEST_NAME = 60
MOST_LINKED_ROWS = 10_000


def keep_as(view: View, name: str, cohort: Cohort) -> str:
    """Returns the link to the kept cohort."""
    name = name.strip()
    if not name or len(name) > LONGEST_NAME or name.startswith(("{", "row:")):
        raise Refusal(f"Give the cohort a name of up to {LONGEST_NAME} characters that does not start with {{ or row:.")

    def add(old: Preferences) -> Preferences:
        if old.cohorts.get(name, cohort) != cohort:
            raise Refusal(f"Another cohort is named “{name}”. Choose another name, or remove that one first.")
        return replace(old, cohorts=old.cohorts | {name: cohort})

    view.project.update(Preferences, add)
    return address(cohort=name)


@action
def keep(view: View, fields: dict[str, Any]) -> str:
    if view.cohort is None:
        raise Refusal("Add a filter first.")
    view.ask(CensusSettings((view.cohort,)))  # which refuses one that cannot be counted
    return keep_as(view, fields.get("name") or "", view.cohort)


@action
def remove(view: View, fields: dict[str, Any], name: str) -> str:
    cohort = view.preferences.cohorts.get(name)
    view.project.update(
        Preferences, lambda old: replace(old, cohorts={k: v for k, v in old.cohorts.items() if k != name})
    )
    # It stays on screen, so that a slip can be undone, unless its rows would not fit in an address.
    return address(cohort=cohort if cohort and len(cohort.rows or ()) <= MOST_LINKED_ROWS else None)


def _levels(column: Feature) -> list[Any]:
    return [*column.levels, *[None] * bool(column.missing)]


@action
def add_filter(view: View, fields: dict[str, Any], name: str, missing: bool = False) -> str:
    column = view.profile.column(name)
    if missing:
        rule = [Condition(name, "==", None)]
    elif column.kind == "category":
        chosen = tuple(level for k, level in enumerate(_levels(column)) if str(k) in (fields.get("levels") or ()))
        rule = [Condition(name, "in", chosen)] if chosen else []
    else:
        ends: dict[Any, Any] = {">=": fields.get("low"), "<=": fields.get("high"), "==": fields.get("text")}
        rule = [Condition(name, op, end) for op, end in ends.items() if end not in (None, "")]
    if not rule:
        raise Refusal(f"Choose which values of {name} belong to the cohort.")
    view.ask(CensusSettings((Cohort(tuple(rule)),)))  # which refuses a value that the column cannot hold
    return address(cohort=within(view, rule), column=None)


def _value_fields(view: View, column: Feature) -> list[Any]:
    words = view.words_on("response")
    if column.kind == "category":
        levels = controls.choices({str(k): words.value(column.name, each) for k, each in enumerate(_levels(column))})
        return [
            dmc.MultiSelect(
                id=controls.field(view, "levels"), data=levels, label="Is one of", value=[], searchable=True, miw=240
            )
        ]
    if not column.ordered:
        return [dmc.TextInput(id=controls.field(view, "text"), label="Is exactly")]
    ends = [words.value(column.name, end) for end in column.percentiles[::100]] or ["", ""]
    entry, hints = (dmc.NumberInput, ends) if column.kind == "number" else (dmc.TextInput, ["YYYY-MM-DD"] * 2)
    return [
        entry(id=controls.field(view, name), label=label, placeholder=hint, w=130)
        for name, label, hint in zip(("low", "high"), ("At least", "At most"), hints, strict=True)
    ]


@card("cohorts", "Filters", region="half", order=10, media=ALL_MEDIA)
def filters(view: View) -> Iterator[Any]:
    cohort, columns = view.cohort, [each.name for each in (*view.profile.features, *view.profile.extras)]
    chips = [
        html.Span(
            [shortened(text, 90), link("×", cohort=None if rest == Cohort() else for_link(view, rest))],
            className="filter",
        )
        for text, rest in (tests_of(view, cohort) if cohort else ())
    ]
    yield html.Div(chips, className="filters") if chips else quiet("None yet, so every row counts.")
    if not view.caller.owner:
        return
    name = view.choice("column", columns, "")
    tools = [controls.feature_select(view, name or None, "column", "Column", columns, searchable=True)]
    if name:
        column = view.profile.column(name)
        tools += [*_value_fields(view, column), controls.button(view, "Add filter", add_filter, {"name": name})]
        if column.missing and column.kind != "category":
            tools.append(
                controls.button(view, "Is missing", add_filter, {"name": name, "missing": True}, variant="subtle")
            )
    yield Tools(tools)


@card("cohorts", region="head", order=0.5, media=ALL_MEDIA)
def naming(view: View) -> Iterator[Any]:
    if view.caller.owner and view.cohort is not None and view.get("cohort") not in view.preferences.cohorts:
        name = dmc.TextInput(
            id=controls.field(view, "name"), value="", placeholder="Name", w=240, **{"aria-label": "Name"}
        )
        yield Tools([name, controls.button(view, "Keep this cohort", keep, variant="filled")])


@card("cohorts", "Kept cohorts", region="half", order=11, media=ALL_MEDIA)
def kept(view: View) -> Iterator[Any]:
    cohorts = view.preferences.cohorts
    if not cohorts:
        yield quiet("None yet. A kept cohort appears at the top of every page, and as a background on Row.")
        return
    counts = ["–"] * len(cohorts)
    with suppress(Refusal):  # one that no longer fits the table must stay removable
        counts = [f"{count:,}" for count in view.ask(CensusSettings(tuple(cohorts.values()))).counts]
    lines = [
        [
            link(name, cohort=name),
            shortened(described(view, cohort), 120),
            count,
            controls.button(view, "Remove", remove, {"name": name}, variant="subtle"),
        ]
        for (name, cohort), count in zip(cohorts.items(), counts, strict=True)
    ]
    yield table(["Name", "Who", "Rows", ""], lines, numeric=(2, 3))
