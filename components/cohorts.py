"""Cohorts, rules and their rates in words."""

import math
from collections.abc import Sequence
from typing import Any

from dash import html
from msgspec.structs import asdict, replace

from components.parts import table
from components.view import LinkedCohort, View
from components.words import Words, capital, counted, percent
from explainers.rates import Estimate
from explainers.selection import Cohort, Condition, Span


def rule_words(words: Words, rule: Sequence[Condition]) -> str:
    """Two bounds of one column read as a range, and a range with room for one whole number as that number."""
    bounds = {(each.feature, each.op): each.value for each in rule if each.op in (">", "<=")}
    said = []
    for each in rule:
        column, text = words.columns[each.feature], words.condition(each, exact=True)
        low: Any = bounds.get((each.feature, ">"))
        if each.op == "<=" and column.whole and each.value == (column.percentiles[0] if low is None else low + 1):
            said.append(words.condition(replace(each, op="=="), exact=True))
        elif each.op == "<=" and low is not None:
            said.append(f"{words.value(each.feature, low, exact=True)} < {text}")
        elif each.op != ">" or (each.feature, "<=") not in bounds:
            said.append(text)
    return " and ".join(said)


def tests_of(view: View, cohort: Cohort) -> list[tuple[str, Cohort]]:
    """Each of a cohort's tests in words, with what the cohort would be without it."""
    words, classes = view.words_on("response"), range(len(view.profile.choices))
    found = [] if cohort.rows is None else [(counted(len(cohort.rows), "chosen row"), replace(cohort, rows=None))]
    for each in cohort.conditions:
        rest = tuple(other for other in cohort.conditions if other is not each)
        found.append((words.condition(each, exact=True), replace(cohort, conditions=rest)))
    if cohort.actual is not None and cohort.actual in classes:
        found.append((f"actually {words.choice(cohort.actual)}", replace(cohort, actual=None)))
    if cohort.decision is not None and cohort.decision in classes:
        found.append((f"predicted {words.choice(cohort.decision)}", replace(cohort, decision=None, threshold=None)))
    for span in cohort.predicted:
        own = Words(view.profile, view.preferences, view.about.choice(span.output), "response")
        ends = [f"{sign} {own.amount(end)}" for sign, end in (("≥", span.low), ("≤", span.high)) if end is not None]
        others = tuple(other for other in cohort.predicted if other is not span)
        found.append((f"{own.quantity} {' and '.join(ends)}", replace(cohort, predicted=others)))
    return found


def described(view: View, cohort: Cohort) -> str:
    return " and ".join(text for text, _ in tests_of(view, cohort)) or "all rows"


def for_link(view: View, cohort: Cohort) -> Cohort:
    """Rows that a kept cohort lists go by its name: there may be thousands, and a chart has many links."""
    names = [name for name, kept in view.preferences.cohorts.items() if kept.rows and kept.rows is cohort.rows]
    return LinkedCohort(**asdict(replace(cohort, rows=None)), rows_of=names[0]) if names else cohort


def within(view: View, rule: Sequence[Condition] = (), span: Span | None = None, **tests: Any) -> Cohort:
    """For a link: the chosen cohort, or everyone, narrowed by further tests."""
    cohort = view.cohort or Cohort()
    conditions, spans = tuple(dict.fromkeys((*cohort.conditions, *rule))), cohort.predicted + ((span,) if span else ())
    return for_link(view, replace(cohort, conditions=conditions, predicted=spans, **tests))


def measure_titles(words: Words) -> dict[str, str]:
    chosen = words.choice(words.output)
    return {
        "selection_rate": f"Predicted {chosen}",
        "actual_rate": f"Actually {chosen}",
        "prediction": f"Mean {words.quantity}",
        "actual": "Mean actual value",
        "bias": "Predicted less actual",
        "error": "Mean absolute error",
        "accuracy": "Accuracy",
        "true_positive_rate": "True positive rate",
        "false_positive_rate": "False positive rate",
        "precision": "Precision",
    }


def measured(words: Words, measure: str, value: float) -> str:
    return words.amount(value) if measure in ("prediction", "actual", "bias", "error") else percent(value)


def with_interval(words: Words, measure: str, estimate: Estimate | None) -> Any:
    if estimate is None:
        return "–"
    # Student's interval of a few rows can reach past what is possible.
    chance = measure == "prediction" and words.chance
    least, most = 0 if chance or measure == "error" else -math.inf, 1 if chance else math.inf
    ends = max(estimate.low, least), min(estimate.high, most)
    value, low, high = (measured(words, measure, each) for each in (estimate.value, *ends))
    return [value, html.Small("" if math.isnan(estimate.low) else f"{low} to {high}", className="interval")]


def rates_table(
    words: Words, names: Sequence[Any], groups: Sequence[dict[str, Estimate]], differing: Sequence[str]
) -> html.Div:
    """A line for each measure and a column for each group. Measures that differ beyond chance are in bold."""
    lines = [["Rows", *(f"{group['prediction'].count:,}" for group in groups)]]
    for measure, title in measure_titles(words).items():
        if any(measure in group for group in groups):
            label = html.Strong(capital(title)) if measure in differing else capital(title)
            lines.append([label, *(with_interval(words, measure, group.get(measure)) for group in groups)])
    return table(["", *names], lines, numeric=range(1, len(groups) + 1))
