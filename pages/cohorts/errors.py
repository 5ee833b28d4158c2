"""Where the model errs most."""

from collections.abc import Iterator, Sequence
from typing import Any

from dash import html

from components.cards import card
from components.cohorts import measured, rule_words, with_interval, within
from components.parts import details, headline, link, quiet, table
from components.view import View
from components.words import capital, counted, percent
from explainers.methods.slices import Slice, Slices, SlicesSettings
from models.errors import Inapplicable

TAB: dict[str, Any] = {"tab": "Errors", "media": ("table",)}
LOSSES = {"error_rate": ("error rate", "error_rate"), "absolute_error": ("mean absolute error", "error")}


def _slices(view: View) -> Slices:
    return view.ask(SlicesSettings(view.cohort, view.output, view.threshold))


@card("cohorts", region="head", order=30, **TAB)
def worst(view: View) -> Iterator[Any]:
    result, words = _slices(view), view.words_on("response")
    (loss, measure), top = LOSSES[result.loss], next((each for each in result.slices if each.confirmed), None)
    if top is None:
        yield headline("No part of the table has clearly more errors")
        yield (
            f"The {loss} is {measured(words, measure, result.overall)}. "
            "No slice that looked worse on half of the rows stayed so on the other half."
        )
        return
    yield headline(f"The model errs most where {rule_words(words, top.rule)}")
    yield (
        f"Its {loss} there is {measured(words, measure, top.inside.value)}, "
        f"against {measured(words, measure, top.outside)} "
        "elsewhere, on rows that played no part in finding it."
    )


def _table(view: View, result: Slices, slices: Sequence[Slice]) -> html.Div:
    words, (loss, measure) = view.words_on("response"), LOSSES[result.loss]
    lines = [
        [
            link(rule_words(words, each.rule), cohort=within(view, each.rule), tab=None),
            percent(each.share),
            with_interval(words, measure, each.inside),
            measured(words, measure, each.outside),
            measured(words, measure, each.suggested),
            link("Its errors", "row", cohort=within(view, each.rule), order="wrong", row=None),
        ]
        for each in slices
    ]
    return table(["Slice", "Of the rows", capital(loss), "Elsewhere", "When found", ""], lines, numeric=range(1, 6))


@card("cohorts", "Slices with more errors", order=31, **TAB)
def slices(view: View) -> Iterator[Any]:
    try:
        result = _slices(view)
    except Inapplicable:  # the head card says why
        return
    if confirmed := [each for each in result.slices if each.confirmed]:
        yield _table(view, result, confirmed)
    if doubtful := [each for each in result.slices if not each.confirmed]:
        yield details(
            f"{counted(len(doubtful), 'slice')} that the other rows did not confirm", _table(view, result, doubtful)
        )
    yield quiet(
        f"Found on {counted(result.counts[0], 'row')} and measured on {result.counts[1]:,} others, with 95% intervals. "
        "More errors can mean a weak spot in the model, or outcomes that are harder to predict."
    )
