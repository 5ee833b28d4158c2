"""How far one row's prediction, reasons and counterfactuals can be relied on."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from components.cards import card
from components.counterfactuals import counterfactual_settings, goal_words
from components.drivers import linked
from components.figures import trust as figures
from components.parts import Chart, finding, headline, joined, link, quiet, table
from components.view import View
from components.words import Words, capital, listed, percent
from explainers.methods.row_stability import RowStability, RowStabilitySettings
from explainers.methods.support import SIMILAR, Reliability, ReliabilitySettings
from explainers.ranking import largest_first
from explainers.variants import REFITS
from pages.trust.asking import on_request, varied
from pages.trust.stability import REFITTED, chosen_date, refit_offer, variation, variation_tools

TAB = "One row"
PLACE: dict[str, Any] = {"tab": TAB, "media": ("table",)}
VARIATIONS = {"backgrounds": "other background rows", "nearby": "the most similar rows"} | REFITTED


def support_line(view: View, found: Reliability) -> Any:
    distance = f"{found.distance:.2g}, where up to {found.limit:.2g} is usual"
    if found.far:
        odd = [". It stands out in ", *linked(view, list(found.unusual))] if found.unusual else []
        return finding(
            "warning",
            [
                f"No data nearby, so the model may be extrapolating: the nearest row is at distance {distance}",
                *odd,
                ".",
            ],
        )
    amount = "Many" if found.similar >= SIMILAR // 5 else "A few" if found.similar > 1 else "Hardly any"
    nearest = link(found.labels[0], "row", row=int(found.neighbours[0]))
    return finding(
        "good" if found.similar > 1 else "neutral",
        [f"{amount} similar rows in the data. The nearest, ", nearest, f", is at distance {distance}."],
    )


def reasons_line(result: RowStability, across: str) -> Any:
    wanted = min(3, len(result.top))
    if result.firm >= wanted:
        return finding(
            "good",
            f"The top {result.firm} reasons keep their order across {across}."
            if result.firm > 1
            else f"The main reason holds across {across}.",
        )
    if result.firm == 0:
        stays = np.count_nonzero(result.places[:, 0] == 1)
        return finding("warning", f"The first reason stays first in only {stays} of {len(result.labels)} {across}.")
    return finding("warning", f"From reason {result.firm + 1} on, the order changes across {across}.")


def prediction_line(words: Words, result: RowStability, across: str) -> Any:
    low, high = words.amount(result.predictions.min()), words.amount(result.predictions.max())
    span = f"The {words.quantity} runs from {low} to {high}"
    if result.same_decision is None:
        return finding("neutral", f"{span} across {across}.")
    kept = f"the decision holds in {result.same_decision.sum()} of {len(result.labels)}"
    return finding("good" if result.same_decision.all() else "warning", f"{span} across {across}; {kept}.")


def _counterfactuals(view: View) -> dict[str, Any]:
    """Those that What if shows, as settings."""
    result = view.ask(counterfactual_settings(view))
    return {"counterfactuals": tuple(answer.changes for answer in result.found), "goal": result.goal}


def _result(view: View) -> tuple[str, RowStability | None]:
    vary: Any = variation(view, VARIATIONS)
    more = {} if vary == "backgrounds" else _counterfactuals(view)
    settings = RowStabilitySettings(row=view.row.row, vary=vary, date=chosen_date(view, vary), **varied(view), **more)
    return vary, on_request(view, vary, settings) if vary in REFITS else view.ask(settings)


@card("trust", region="head", order=40, **PLACE)
def row_answer(view: View) -> Iterator[Any]:
    found = view.ask(ReliabilitySettings(view.row.row))
    yield headline(f"{view.row.label} {'has no data nearby' if found.far else 'lies among the data'}")
    yield support_line(view, found)
    others = joined([link(label, row=int(row)) for label, row in zip(found.labels, found.neighbours, strict=True)])
    yield quiet(
        [
            "Its nearest rows are ",
            *others,
            f". Of the mixed rows that SHAP makes from it, {percent(found.mixed_far, 0)} have no data nearby. "
            f"Distances are Gower's, from 0 to 1, to {found.compared:,} rows of the table.",
        ]
    )


@card("trust", "Do its reasons hold?", order=41, **PLACE)
def row_reasons(view: View) -> Iterator[Any]:
    yield from variation_tools(view, VARIATIONS)
    vary, result = _result(view)
    if result is None:
        yield refit_offer(view, vary)
        return
    words, across = view.words, VARIATIONS[vary].removeprefix("the ")
    if vary != "backgrounds":
        yield prediction_line(view.words_on("response"), result, across)
    if len(result.top):
        yield reasons_line(result, across)
    if result.neighbours is not None:
        yield finding(
            "neutral", f"Two copies share {percent(result.neighbours, 0)} of the neighbours that decide this row."
        )
    top = largest_first(abs(result.own), 8)
    labels, names = [words.name(result.features[j]) for j in top], (capital(across), view.row.label)
    seen = f" Copies learn from the uploaded rows, and {result.seen} of them saw this one." * (vary in REFITS)
    yield Chart(
        figures.spreads(
            labels,
            result.values[:, top] * words.factor,
            result.labels,
            result.own[top] * words.factor,
            names,
            capital(words.unit),
        ),
        f"Shapley values of the row's largest reasons.{seen}",
        {"feature": result.features, "as it is": result.own} | dict(zip(result.labels, result.values, strict=True)),
    )


@card("trust", "Do its counterfactuals hold?", order=42, **PLACE)
def row_counterfactuals(view: View) -> Iterator[Any]:
    vary, result = _result(view)
    if result is None or result.holds is None or not result.holds.size:
        return
    words, tried = view.words_on("response"), _counterfactuals(view)
    lines = [
        [
            listed([f"{words.name(name)} → {words.value(name, value, exact=True)}" for name, value in changes.items()]),
            f"{words.amount(changed.min())} to {words.amount(changed.max())}",
            f"{holds.sum()} of {len(holds)}",
        ]
        for changes, changed, holds in zip(tried["counterfactuals"], result.changed.T, result.holds.T, strict=True)
    ]
    yield table(
        ["Change", capital(words.quantity), f"Gives {goal_words(view, tried['goal'])} in"], lines, numeric=(1, 2)
    )
    yield quiet(
        f"Across {VARIATIONS[vary]}. A smallest change only just crosses this model's line, so it fails easily."
    )
