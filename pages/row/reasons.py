"""The row's decision, and how each feature moved it."""

from collections.abc import Iterator
from typing import Any

import msgspec

from components import controls
from components.cards import card
from components.figures import waterfall as figures
from components.parts import Chart, Tools, caveats, headline
from components.reasons import provenance, reasons, reasons_columns, two_sentences
from components.view import View
from components.words import capital, number
from explainers.methods.rows import RowSettings

EVERYONE = " "


@card("row", region="head", order=0)
def answer(view: View) -> Iterator[Any]:
    row, words = view.row, view.words_on("response")
    yield headline(words.verdict(row.label, row.prediction, row.decision))
    shap = view.ask(view.row_shap)
    sentences = two_sentences(view.words, reasons(view, shap, row.values))
    if view.row_shap.background is not None:
        other = view.ask(RowSettings(int(shap.background[0]))).label if len(shap.background) == 1 else None
        sentences.append(f" That is compared with {other or view.get('against')}.")
    if row.target is not None:
        actual = row.target[min(view.output, len(row.target) - 1)]
        sentences.append(
            f" The true outcome is {number(actual, 4) if row.decision is None else words.choice(int(actual))}."
        )
    yield sentences
    if row.next is not None:
        following = RowSettings(row.next, view.cohort, view.threshold)
        view.prefetch(following, msgspec.structs.replace(view.row_shap, rows=(row.next,)))


@card("row", "How each feature moved the prediction", region="main", order=1)
def waterfall(view: View) -> Iterator[Any]:
    row, against = view.row, view.get("against", EVERYONE)
    other = against if against.startswith("row:") else f"row:{row.next if row.next is not None else row.previous or 0}"
    options = {EVERYONE: "all rows"} | {name: name for name in view.preferences.cohorts} | {other: "one other row"}
    yield Tools([controls.select(view, "against", "Compared with", options, against)], "title")
    most = int(view.number("most", 10, 2, 200))
    yield Tools(
        [controls.number_input(view, "most", "Bars", most, min=2, max=200), controls.scale_switch(view)], "folded"
    )

    shap, words = view.ask(view.row_shap), view.words
    ranked = reasons(view, shap, row.values)
    start = view.ask(RowSettings(int(shap.background[0]))).label if against == other else "Average row"
    ends = (start, float(view.pick(shap.base))), (row.label, float(view.pick(shap.predictions[0])))
    error = " ± is one standard error." if shap.stderr is not None else ""
    check = "" if shap.caveats else " They add up to the model's own output."
    caption = f"{capital(words.unit)}. {provenance(shap)}{error}{check}"
    yield Chart(figures.waterfall(words, ranked, *ends, view.cut, most), caption, reasons_columns(ranked))
    yield caveats(shap)


@card("row", "The same reasons as forces", order=30)
def forces(view: View) -> Iterator[Any]:
    shap, words = view.ask(view.row_shap), view.words
    ranked = reasons(view, shap, view.row.values)
    figure = figures.force(words, ranked, float(view.pick(shap.base)), float(view.pick(shap.predictions[0])))
    yield Chart(
        figure,
        f"{capital(words.quantity)}. Blue pushes it up and orange down. {provenance(shap)}",
        reasons_columns(ranked),
    )
