"""The changes that the search found, and the real rows that have the wanted outcome."""

from collections.abc import Iterator
from typing import Any

from dash import html

from components import controls
from components.cards import card
from components.counterfactuals import (
    NO_PROMISE,
    counterfactual_settings,
    edits_address,
    frozen_features,
    goal_words,
    none_found,
    sentence,
)
from components.feature_lists import by_weight
from components.parts import Tools, caveats, details, link, quiet, table
from components.view import View
from components.words import capital, listed, percent, shortened
from explainers.goals import Goal
from explainers.methods.counterfactual import Answer, CounterfactualSettings
from explainers.methods.rows import ListingSettings

TITLE = "What would change the outcome?"
ANY = "any"
BUDGETS = {"usual": {}, "longer": {"budget": 25_000, "count": 6}}
COMPARED_FEATURES = 6


def _wanted(view: View) -> tuple[CounterfactualSettings, list[Any]]:
    """The settings from the URL, and the controls that set them."""
    words, decision = view.words_on("response"), view.row.decision
    low, high = (view.number(name, 0, -1e30, 1e30) if view.get(name) else None for name in ("at_least", "at_most"))
    effort = view.choice("effort", BUDGETS)
    wanted: dict[str, Any] = dict(BUDGETS[effort])
    if decision is None:
        wanted |= {"low": low, "high": high}
        tools = [
            controls.number_input(view, name, f"{capital(words.quantity)} {name.replace('_', ' ')}", value, w="auto")
            for name, value in (("at_least", low), ("at_most", high))
        ]
    else:
        others = {str(k): words.choice(k) for k in range(len(view.profile.choices)) if k != decision}
        options = others if view.about.binary else {ANY: "Any other class"} | others
        chosen = view.choice("wanted", options, str(view.output) if str(view.output) in options else None)
        tools = [None if view.about.binary else controls.select(view, "wanted", "Wanted", options, chosen)]
        wanted["output"] = None if chosen == ANY or view.about.binary else int(chosen)
        if words.chance and chosen != ANY:
            wanted["low"] = low and low / 100
            label = f"Least chance of {options[chosen]}"
            tools.append(controls.number_input(view, "at_least", label, low, min=0, max=100, suffix="%", w="auto"))
    tools.append(controls.switch(view, "effort", {"usual": "Quick search", "longer": "Longer search"}, effort))
    return counterfactual_settings(view, **wanted), tools


@card("what-if", TITLE, region="main", order=3)
def answers(view: View) -> Iterator[Any]:
    settings, tools = _wanted(view)
    yield Tools(tools, "inline" if view.row.decision is None or view.get("at_least") else "folded", "Aim and effort")
    result, words = view.ask(settings), view.words_on("response")
    if result.found:
        yield f"From its present values, {view.row.label} would get {goal_words(view, result.goal)} in these ways:"
        yield html.Ol([_item(view, result.goal, answer) for answer in result.found], className="answers")
    else:
        yield none_found(view, result)
    shown = [answer.changes for answer in result.found]
    if more := [_item(view, result.goal, answer) for answer in result.alone if answer.changes not in shown]:
        yield details(f"{len(more)} more with a single change", html.Ul(more, className="answers"))
    yield caveats(result)
    frozen = [words.name(name) for name in frozen_features(view)]
    fixed = f"Frozen: {shortened(listed(frozen), 120)}. " if frozen else ""
    yield quiet([f"{NO_PROMISE} {fixed}", "" if view.get("tab") else link("Set the constraints", tab="Constraints")])


@card("what-if", TITLE, order=31, tab="Constraints")
def constrained_answers(view: View) -> Iterator[Any]:
    yield from answers(view)


def _item(view: View, goal: Goal, answer: Answer) -> html.Li:
    facts: list[Any] = [html.A("Try it", href=edits_address(view.row.row, answer.changes), className="link")]
    if answer.robustness is not None:
        why = "Each change is missed by up to a tenth, and other numbers drift by up to 2% of their usual span."
        facts += [" · ", html.Span(f"survives {percent(answer.robustness, 0)} of small slips", title=why)]
    facts.append(f" · distance {answer.distance:.2g}")
    if answer.far:
        facts += [" · ", html.Span("no data nearby", className="warned")]
    return html.Li([html.Div(sentence(view, goal, answer)), html.Div(facts, className="quiet")])


@card("what-if", "The nearest real rows with that outcome", order=10)
def neighbours(view: View) -> Iterator[Any]:
    result, words, row = view.ask(_wanted(view)[0]), view.words_on("response"), view.row
    if result.already:
        return
    if not result.neighbours:
        yield quiet(f"No row of the table gets {goal_words(view, result.goal)}.")
        return
    rows = view.ask(ListingSettings(rows=(row.row, *result.neighbours), threshold=view.threshold))
    names = [name for name in by_weight(view) if len(set(rows.values[name])) > 1][:COMPARED_FEATURES]
    lines = []
    for i, position in enumerate(rows.rows):
        cells = [shortened(words.value(name, rows.values[name][i]), 30) for name in names]
        same = [rows.values[name][i] == row.values[name] for name in names]
        lines.append(
            [
                link(rows.labels[i], "row", row=position) if i else f"{row.label} (this row)",
                *([] if rows.decisions is None else [words.decision(rows.decisions, i)]),
                words.amount(view.pick(rows.predictions)[i]),
                *(cell if alike else html.Strong(cell) for cell, alike in zip(cells, same, strict=True)),
            ]
        )
    decided = [] if rows.decisions is None else ["Decision"]
    yield table(["", *decided, capital(words.quantity), *map(words.name, names)], lines)
    yield quiet(
        "By Gower distance over all features. Those that weigh most for this row are shown, differences in bold."
    )
