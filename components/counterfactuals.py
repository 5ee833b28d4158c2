"""What the search for changes is asked, and its answers in sentences."""

import re
import zlib
from collections.abc import Mapping
from typing import Any

from dash import html

from components.parts import address, joined, param
from components.view import View
from components.words import Words, capital
from explainers.goals import Goal
from explainers.methods.counterfactual import Answer, Counterfactuals, CounterfactualSettings
from models.description import Value
from workspace.recourse import Constraints

NO_PROMISE = "This changes the model's answer. It is no promise about the world."
SOUNDS_PROTECTED = re.compile(
    r"^(applicant |customer |client |patient )?age( years| group| cat)?$|\b(sex|gender|race|ethnic\w*|religion"
    r"|nationality|native country|disability|disabled|marital|pregnan\w+|birth\w*)\b"
)


def protected_columns(view: View) -> list[str]:
    """Those that are marked, and those whose names say so: nobody should be told to change their sex by default."""
    names = [column.name for column in (*view.profile.features, *view.profile.extras)]
    spaced = (re.sub(r"[\W_]+|(?<=[a-z])(?=[A-Z])", " ", name).strip().lower() for name in names)
    return [
        name
        for name, text in zip(names, spaced, strict=True)
        if name in view.preferences.protected or SOUNDS_PROTECTED.search(text)
    ]


def frozen_features(view: View) -> list[str]:
    chosen, protected = view.project.document(Constraints).frozen, set(protected_columns(view))
    return [each.name for each in view.profile.features if chosen.get(each.name, each.name in protected)]


def counterfactual_settings(view: View, **wanted: Any) -> CounterfactualSettings:
    """For the chosen row, under the project's constraints. By default: the chosen output, or another decision."""
    kept, names = view.project.document(Constraints), [feature.name for feature in view.profile.features]
    letters = sorted(set(kept.groups.values()))
    wanted.setdefault("output", None if view.about.binary or view.output == view.row.decision else view.output)
    return CounterfactualSettings(
        view.row.row,
        frozen=tuple(frozen_features(view)),
        constraints={name: kept.features[name] for name in names if name in kept.features},
        together=tuple(tuple(name for name in names if kept.groups.get(name) == letter) for letter in letters),
        threshold=view.threshold,
        **wanted,
    )


def edits_address(row: int, changes: Mapping[str, Value], page: str | None = "what-if") -> str:
    """The editor with these changes. They name their row, so that they are not carried over to another."""
    edits = {"row": row, "changes": changes} if changes else None
    return address(
        page, row=row, edits=edits, loaded=zlib.crc32(param(list(changes)).encode()) if changes else None, tab=None
    )


def words_for(view: View, output: int) -> Words:
    return Words(view.profile, view.preferences, output, "response")


def goal_words(view: View, goal: Goal) -> str:
    """Such as "Approved" or "a predicted price of at least 200"."""
    words = words_for(view, goal.output)
    low, high = (None if end is None else words.amount(end) for end in (goal.low, goal.high))
    span = f"{low} to {high}" if low and high else f"at least {low}" if low else f"at most {high}" if high else ""
    if goal.decision is None:
        return f"a {words.quantity} of {span}"
    if not goal.decision:
        return f"another class than {words.choice(goal.output)}"
    return words.choice(goal.output) + (f" with a {'chance' if words.chance else 'score'} of {span}" if span else "")


def outcome_words(view: View, goal: Goal, answer: Answer, plain: bool = False) -> str:
    words = words_for(view, goal.output if answer.decision is None else answer.decision)
    amount = words.amount(float(view.about.pick(answer.prediction, words.output)))
    if answer.decision is None:
        return f"a {words.quantity} of {amount}"
    return words.choice(answer.decision) + (f" ({amount})" if words.chance and not plain else "")


def change_words(view: View, name: str, value: Value) -> tuple[str, str, html.Strong]:
    """The feature, its value now, and the new one with every digit."""
    words = view.words_on("response")
    return words.name(name), words.value(name, view.row.values[name]), html.Strong(words.value(name, value, exact=True))


def sentence(view: View, goal: Goal, answer: Answer, plain: bool = False) -> list[Any]:
    """Such as "Lowering debt ratio from 0.58 to 0.36 gives Approved (52%)". `plain` leaves out the chance."""
    steps = []
    for name, value in answer.changes.items():
        own, (label, before, after) = view.row.values[name], change_words(view, name, value)
        counts = view.profile.column(name).kind == "number" and own is not None
        verb = ("raising" if value > own else "lowering") if counts else "changing"  # type: ignore[operator]
        steps.append([f"{verb} {label} from {before} to ", after])
    first, *rest = joined(steps)
    return [capital(first), *rest, f" gives {outcome_words(view, goal, answer, plain)}."]


def none_found(view: View, result: Counterfactuals) -> str:
    if result.already:
        return f"The model already gives this row {goal_words(view, result.goal)}."
    tried = f" The search tried {result.predictions:,} changes." if result.predictions else ""
    return f"No change that gives {goal_words(view, result.goal)} was found within these constraints.{tried}"
