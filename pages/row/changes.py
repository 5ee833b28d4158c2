"""The two best changes that would give the row another outcome."""

from collections.abc import Iterator
from typing import Any

from dash import html

from components.cards import card
from components.counterfactuals import (
    NO_PROMISE,
    change_words,
    counterfactual_settings,
    goal_words,
    none_found,
    outcome_words,
)
from components.parts import joined, link, quiet
from components.view import View
from components.words import capital


def _best_two(view: View) -> Iterator[Any]:
    view.ask(view.row_shap)  # the waterfall goes first
    result = view.ask(counterfactual_settings(view))
    if not result.found:
        yield none_found(view, result)
    elif view.row.decision is None:
        yield quiet(f"To reach {goal_words(view, result.goal)}:")
    for answer in result.found[:2]:
        steps = (change_words(view, name, value) for name, value in answer.changes.items())
        first, *rest = joined([[f"{label} {before} → ", after] for label, before, after in steps])
        outcome = f" gives {outcome_words(view, result.goal, answer)}{', with no data nearby' * answer.far}"
        yield [capital(first), *rest, html.Span(outcome, className="outcome")]
    if result.found:
        yield quiet(NO_PROMISE)
    yield html.Div([link("Explore in What if →", "what-if"), link("Reasons notice →", "notice")], className="onward")


@card("row", "What would change the decision?", region="side", order=10, when=lambda view: bool(view.about.classes))
def changes(view: View) -> Iterator[Any]:
    yield from _best_two(view)


@card("row", "What would change the prediction?", region="side", order=10, when=lambda view: not view.about.classes)
def changes_of_number(view: View) -> Iterator[Any]:
    yield from _best_two(view)
