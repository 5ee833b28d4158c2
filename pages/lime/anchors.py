"""An IF-THEN rule that holds the row's prediction, and an editor for it."""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
import msgspec
from dash import html

from components import controls
from components.cards import action, card
from components.cohorts import rule_words
from components.counterfactuals import goal_words
from components.parts import Tools, address, figures, finding, headline, link, quiet
from components.view import View
from components.words import OPERATORS, counted, percent
from explainers.methods.anchor import AnchorSettings
from explainers.selection import Cohort, Condition
from models.errors import Refusal
from pages.lime.tabular import has_columns

ON_TAB: dict[str, Any] = {"tab": "Anchors", "when": has_columns}
COMPARISONS = {op: OPERATORS[op] for op in ("<=", "<", "==", "!=", ">", ">=")}


class OwnRule(msgspec.Struct, frozen=True):
    """It names its row, so that another row starts from its own anchor."""

    row: int
    conditions: tuple[Condition, ...]


def _own_rule(view: View) -> tuple[Condition, ...] | None:
    own = view.parsed("rule", OwnRule, OwnRule(-1, ()))
    return own.conditions if own.row == view.row.row else None


def _settings(view: View) -> AnchorSettings:
    numbers = view.row.decision is None
    low, high = (view.number(end, 0, -1e30, 1e30) if numbers and view.get(end) else None for end in ("low", "high"))
    return AnchorSettings(
        view.row.row,
        precision=view.number("precision", 95, 50, 99) / 100,
        rule=_own_rule(view),
        output=view.output if numbers else None,
        low=low,
        high=high,
        threshold=view.threshold,
    )


def _rule(view: View) -> tuple[Condition, ...]:
    """The user's rule stays open to editing even when it cannot be scored."""
    own = _own_rule(view)
    return view.ask(_settings(view)).rule if own is None else own


def _between(interval: tuple[float, float]) -> str:
    return f"{percent(interval[0])} to {percent(interval[1])}"


@card("lime", region="head", order=20, **ON_TAB)
def anchor_answer(view: View) -> Iterator[Any]:
    settings = _settings(view)
    anchor, label = view.ask(settings), view.row.label
    outcome, share = goal_words(view, anchor.goal), percent(anchor.precision, 0)
    if not anchor.rule:
        yield headline(f"With no condition at all, the model gives {outcome} {share} of the time")
    else:
        subject = "Your rule" if settings.rule else f"A rule that {label} meets"
        yield headline(f"{subject} gives {outcome} {share} of the time")
    if not anchor.applies:
        yield finding("warning", f"{label} does not meet this rule, so it does not explain that row.")
    if not anchor.reached:
        close = " It is within sampling error of that." if anchor.interval[1] >= settings.precision else ""
        yield finding("warning", anchor.caveats[0].text + close)


@card("lime", "The rule", region="main", order=21, **ON_TAB)
def anchor(view: View) -> Iterator[Any]:
    settings, words = _settings(view), view.words_on("response")
    wanted = round(settings.precision * 100, 1)
    tools = [controls.number_input(view, "precision", "Wanted precision", wanted, min=50, max=99, suffix="%")]
    if view.row.decision is None:
        ends = (("low", "Range from", settings.low), ("high", "Range to", settings.high))
        tools += [controls.number_input(view, *end) for end in ends]
    yield Tools(tools, "folded")

    anchor = view.ask(settings)
    features = dict.fromkeys(condition.feature for condition in anchor.rule)
    clauses = [rule_words(words, [each for each in anchor.rule if each.feature == name]) for name in features]
    lines = [("AND" if k else "IF", clause) for k, clause in enumerate(clauses or ["anything"])]
    lines.append(("THEN", f"the model gives {goal_words(view, anchor.goal)}"))
    yield html.Div([html.Div([html.Span(word), html.Span(text)]) for word, text in lines], className="anchor-rule")
    real = ("–", "none of them was predicted" if anchor.matching else "no row matches")
    if anchor.real_precision is not None and anchor.real_interval:
        real = percent(anchor.real_precision), f"{_between(anchor.real_interval)}, {counted(anchor.real_rows, 'row')}"
    yield figures(
        ("Precision", percent(anchor.precision), _between(anchor.interval)),
        ("On real rows", *real),
        ("Coverage", percent(anchor.coverage), f"{anchor.matching:,} of {view.profile.rows:,} rows"),
        ("Base rate", percent(anchor.base_rate), "with no rule"),
    )
    if anchor.rule and anchor.matching:
        text = f"Open the {counted(anchor.matching, 'matching row')} as a cohort →"
        yield [link(text, "row", cohort=Cohort(conditions=anchor.rule))]
    yield quiet(
        f"Precision is measured on {anchor.samples:,} fresh samples: rows of the whole table, with values that break "
        "the rule replaced by real ones that meet it. Ranges are 95% intervals."
    )


@action
def score_rule(view: View, fields: dict[str, Any], remove: int | None = None) -> str:
    rule = [_edited(view, condition, fields, k) for k, condition in enumerate(_rule(view)) if k != remove]
    if name := fields.get("add"):
        ordered = view.profile.column(name).ordered and view.row.values[name] is not None
        rule.append(Condition(name, "<=" if ordered else "==", view.row.values[name]))
    return address(rule=OwnRule(view.row.row, tuple(rule)))


def _levels(view: View, condition: Condition) -> list[Any]:
    column = view.profile.column(condition.feature)
    given = condition.value if isinstance(condition.value, tuple) else (condition.value,)
    return list(dict.fromkeys((*given, *column.levels, *[None] * bool(column.missing))))


def _edited(view: View, condition: Condition, fields: dict[str, Any], place: int) -> Condition:
    name, value = condition.feature, fields.get(f"value-{place}")
    if view.profile.column(name).ordered:
        op = fields.get(f"op-{place}", condition.op)
        if value in (None, "") and op not in ("==", "!="):
            raise Refusal(f"Give {name} a value to compare with, or remove its condition.")
        return Condition(name, op, None if value == "" else value)
    chosen = tuple(level for k, level in enumerate(_levels(view, condition)) if str(k) in (value or ()))
    if not chosen:
        raise Refusal(f"Choose a value of {name}, or remove its condition.")
    return Condition(name, "in", chosen) if len(chosen) > 1 else Condition(name, "==", chosen[0])


@card("lime", "Edit the rule", region="side", order=22, audience="owner", **ON_TAB)
def rule_editor(view: View) -> Iterator[Any]:
    words = view.words_on("response")
    if _own_rule(view) is not None:
        yield Tools([link("Back to the anchor", rule=None)], "title")
    yield Tools([_condition_fields(view, condition, k) for k, condition in enumerate(_rule(view))], "block")
    names = {each.name: words.name(each.name) for each in view.profile.features if each.kind != "text"}
    adding = dmc.Select(
        id=controls.field(view, "add"),
        data=controls.choices(names),
        placeholder="Add a condition on…",
        searchable=True,
        limit=200,
        **{"aria-label": "Add a condition on"},
    )
    yield Tools([adding, controls.button(view, "Score it", score_rule, variant="filled")])


def _condition_fields(view: View, condition: Condition, place: int) -> html.Div:
    words, column = view.words_on("response"), view.profile.column(condition.feature)
    label = words.name(column.name)
    field: dict[str, Any] = {"id": controls.field(view, f"value-{place}"), "aria-label": label}
    if column.ordered:
        entry = dmc.NumberInput if column.kind == "number" else dmc.TextInput
        comparison = dmc.Select(
            id=controls.field(view, f"op-{place}"),
            data=controls.choices(COMPARISONS),
            value=condition.op,
            allowDeselect=False,
            **{"aria-label": f"Comparison for {label}"},
        )
        inputs = [
            comparison,
            entry(value="" if condition.value is None else condition.value, placeholder="missing", **field),
        ]
    else:
        levels = {str(k): words.value(column.name, level) for k, level in enumerate(_levels(view, condition))}
        chosen = list(levels)[: len(condition.value) if isinstance(condition.value, tuple) else 1]
        inputs = [dmc.MultiSelect(data=controls.choices(levels), value=chosen, searchable=True, **field)]
    remove = controls.button(
        view, "×", score_rule, {"remove": place}, variant="subtle", **{"aria-label": f"Remove {label}"}
    )
    return html.Div([html.Span(label), *inputs, remove], className="anchor-condition")
