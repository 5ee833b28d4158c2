"""Reasons against a row, in the words of a notice."""

from typing import Any

from components.counterfactuals import protected_columns
from components.view import View
from components.words import Words, capital, listed
from explainers.methods.reasons import Reasons, ReasonsSettings
from explainers.methods.stand_ins import StandInsSettings
from explainers.selection import Rows
from models.description import Value
from models.errors import Inapplicable
from workspace.preferences import Wording
from workspace.recourse import Notice

EITHER = "either"
FAVOURABLE = {"approved", "approve", "accepted", "accept", "granted", "eligible", "good", "pass", "passed", "admitted"}
ADVERSE = {"denied", "deny", "declined", "decline", "rejected", "reject", "refused", "bad", "fail", "failed", "default"}


def favourable_options(view: View) -> dict[str, str]:
    if view.about.task != "classification":
        return {"higher": "A higher prediction", "lower": "A lower prediction"}
    words = view.words_on("response")
    return {EITHER: "None: explain any decision"} | {str(k): words.choice(k) for k in range(len(view.profile.choices))}


def favourable(view: View) -> str:
    """One of `favourable_options`: the user's choice, or else what the classes' names make plain."""
    options, chosen = favourable_options(view), view.project.document(Notice).favourable
    labels = [label.strip().lower() for label in view.profile.choices]
    plain = [k for k, label in enumerate(labels) if label in FAVOURABLE]
    plain += [1 - k for k, label in enumerate(labels) if label in ADVERSE and view.about.binary]
    return next(each for each in (chosen, *map(str, plain), *options) if each in options)


def reasons_settings(view: View, rows: Rows) -> ReasonsSettings:
    side = favourable(view)
    output = None if side == EITHER else int(side) if side.isdecimal() else view.output
    return ReasonsSettings(rows, output, side == "lower", view.threshold, view.preferences.groups)


def reasons_of(result: Reasons, place: int) -> list[tuple[str, Value]]:
    return [
        (result.features[j], value)
        for j, value in zip(result.reasons[place], result.values[place], strict=True)
        if j >= 0
    ]


def reason_words(words: Words, name: str, value: Value, grouped: bool) -> str:
    """The user's own wording, or such as "Debt ratio: 0.58, which is above the typical 0.33"."""
    column = None if grouped else words.columns[name]
    shown = "" if column is None or column.kind == "text" else words.value(name, value)
    if own := words.wording.get(name, Wording()).reason:
        return own.replace("{value}", shown)
    if column is None or not shown:
        return capital(words.name(name))
    if value is None:
        return f"No {words.name(name)} is on record"
    typical = column.percentiles[50] if column.kind == "number" and column.distinct > 2 else None
    if typical is None or not isinstance(value, int | float) or words.value(name, typical) == shown:
        return f"{capital(words.name(name))}: {shown}"
    side = "above" if value > typical else "below"
    return f"{capital(words.name(name))}: {shown}, which is {side} the typical {words.value(name, typical)}"


def sensitive_features(view: View) -> dict[str, str]:
    """Why a reviewer should look twice at a feature, or at a group that holds it."""
    words, protected = view.words_on("response"), protected_columns(view)
    betrayed: dict[str, list[str]] = {}
    for column in protected:
        try:
            found = view.ask(StandInsSettings(column)).found
        except Inapplicable:  # too few rows to tell
            continue
        for name in found:
            betrayed.setdefault(name, []).append(words.name(column))
    why = {name: f"can stand in for {listed(columns)}" for name, columns in betrayed.items()}
    why |= dict.fromkeys(protected, "is a protected column")
    for group, members in view.preferences.groups.items():
        if held := [f"{words.name(name)}, which {why[name]}" for name in members if name in why]:
            why[group] = f"includes {listed(held)}"
    return why


def reasons_table(view: View) -> dict[str, list[Any]]:
    """A line for each row of the cohort."""
    result, words = view.ask(reasons_settings(view, view.cohort)), view.words_on("response")
    sensitive, groups = sensitive_features(view), view.preferences.groups
    found = [reasons_of(result, place) for place in range(len(result.rows))]
    columns: dict[str, list[Any]] = {"row": result.rows.tolist(), "label": list(result.labels)}
    if result.decisions is not None:
        columns["decision"] = [view.profile.choices[decision] for decision in result.decisions]
    columns[words.quantity] = view.pick(result.predictions).tolist()
    for k in range(result.reasons.shape[1]):
        columns[f"reason {k + 1}"] = [
            reason_words(words, *each[k], each[k][0] in groups) if k < len(each) else "" for each in found
        ]
        columns[f"feature {k + 1}"] = [each[k][0] if k < len(each) else "" for each in found]
    columns["order is uncertain"] = [bool(each.any()) for each in result.unsure]
    columns["to review"] = [
        "; ".join(f"{words.name(name)} {sensitive[name]}" for name, _ in each if name in sensitive) for each in found
    ]
    return columns
