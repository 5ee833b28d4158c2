"""How far the whole table's predictions and explanations hold when something arbitrary changes."""

from collections import Counter
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from components import controls
from components.cards import card
from components.drivers import left_out, linked
from components.figures import trust as figures
from components.outline import worded_test
from components.parts import Chart, Tools, finding, headline, quiet, table
from components.view import View
from components.words import Words, capital, listed, percent
from explainers.methods.stability import Stability
from explainers.methods.structure import PipelineSettings
from explainers.ranking import largest_first
from explainers.variants import REFITS
from pages.trust.asking import offer, on_request, stability_settings

TAB = "Stability"
PLACE: dict[str, Any] = {"tab": TAB, "media": ("table",)}
REFITTED = {
    "bootstrap": "refits on bootstrap samples",
    "seeds": "refits with other seeds",
    "folds": "refits on folds",
    "time": "refits on time windows",
    "preprocessing": "refits with other imputing or scaling",
}
VARIATIONS = {"rows": "samples of the rows", "backgrounds": "other background rows"} | REFITTED
MOST_FEATURES = 12


def dates(view: View) -> list[str]:
    return [each.name for each in (*view.profile.features, *view.profile.extras) if each.kind == "date"]


def chosen_date(view: View, vary: str) -> str | None:
    return view.get("date") if vary == "time" and view.get("date") in dates(view)[1:] else None


def variation(view: View, options: Mapping[str, str]) -> str:
    """A link that names only `refit` shows those refits."""
    return view.choice("vary", options, view.choice("refit", options))


def variation_tools(view: View, options: Mapping[str, str]) -> Iterator[Any]:
    """Choosing a kind of refit only offers it."""
    vary, refits = variation(view, options), view.ask(PipelineSettings()).refits
    lacking = {"time": not dates(view), "preprocessing": not refits.swaps}
    usable = {name: text for name, text in options.items() if name == vary or not lacking.get(name)}
    by_date = (
        controls.feature_select(view, view.choice("date", dates(view)), "date", "By", dates(view))
        if vary == "time" and dates(view)
        else None
    )
    yield Tools([controls.select(view, "vary", "Across", usable, vary, w=380), by_date])


def refit_offer(view: View, vary: str) -> list[Any]:
    how = "Copies take the model's own settings and learn from the uploaded rows. "
    return [how, *offer(view, vary, "Refit up to 8 copies")]


def _result(view: View) -> tuple[str, Stability | None]:
    vary = variation(view, VARIATIONS)
    settings = stability_settings(view, vary, chosen_date(view, vary))
    return vary, on_request(view, vary, settings) if vary in REFITS else view.ask(settings)


def of_predictions(words: Words, result: Stability) -> str:
    steadiness = result.predictions
    assert steadiness is not None
    moved = (
        f"A row's {words.quantity} varies by ±{words.shift(steadiness.spread, signed=False)}{' points' * words.chance}"
    )
    flipped = (
        ""
        if steadiness.flipped is None
        else f"; two copies decide differently on {percent(steadiness.flipped)} of rows"
    )
    return f"{moved}, which is {percent(steadiness.relative, 0)} of the spread between rows{flipped}."


def of_explanations(words: Words, result: Stability) -> str:
    leaders = Counter(result.features[j] for j in result.sizes.argmax(axis=1))
    first, count = leaders.most_common(1)[0]
    leads = f"{words.name(first)} comes first in {count} of {len(result.labels)}"
    text = f"{percent(result.shifted, 0)} of the credit moves between features, and {leads}."
    if result.reversed:
        text += f" The direction turns for {listed([words.name(name) for name in result.reversed[:4]])}."
    if result.curves and (worst := min(result.curves[:3], key=lambda each: each.likeness)).likeness < 0.9:
        text += f" The curves of {words.name(worst.feature)} correlate at only {worst.likeness:.2f}."
    return text


@card("trust", region="head", order=30, **PLACE)
def stability_answer(view: View) -> Iterator[Any]:
    vary, result = _result(view)
    if result is None:
        yield headline(f"Would {VARIATIONS[vary]} tell the same story?")
    elif result.predictions is None or result.predictions.steady == result.steady:
        subject = "The explanations" if result.predictions is None else "Predictions and explanations"
        yield headline(f"{subject} {'hold' if result.steady else 'change'} across {VARIATIONS[vary]}")
    else:
        holds, changes = ("Explanations", "predictions") if result.steady else ("Predictions", "explanations")
        yield headline(f"{holds} hold across {VARIATIONS[vary]}, but the {changes} change")


@card("trust", "How far the story holds", order=31, **PLACE)
def stability(view: View) -> Iterator[Any]:
    yield from variation_tools(view, VARIATIONS)
    vary, result = _result(view)
    if result is None:
        yield refit_offer(view, vary)
        return
    if result.predictions:
        text = f"Predictions. {of_predictions(view.words_on('response'), result)}"
        yield finding("good" if result.predictions.steady else "warning", text)
    else:
        refit = offer(view, "bootstrap", "Refit 8 copies on bootstrap samples", vary="bootstrap")
        yield finding("neutral", ["Predictions. They cannot change while the model stays the same. ", *refit])
    yield finding("good" if result.steady else "warning", f"Explanations. {of_explanations(view.words, result)}")
    if result.predictions and not result.predictions.spread > 1e-12:
        yield quiet("All copies came out the same, so this choice plays no part in the training.")
    if splits := [split for split in result.splits if split]:
        told = Counter(worded_test(view.words, split) for split in splits).most_common(4)
        lead, count = Counter(split.feature for split in splits).most_common(1)[0]
        cuts = listed([text + f" ({times}×)" * (times > 1) for text, times in told])
        yield finding(
            "neutral",
            f"Top split. {count} of {len(splits)} copies mostly start with {view.words.name(lead)}. Commonest: {cuts}.",
        )
    if result.trained:
        yield quiet(
            f"Each copy was refitted on about {result.trained:,} of the uploaded rows, which may not be the model's "
            "own training rows, and is judged on others. Fewer rows than the model had make it look less stable."
        )


def _direction(signs: np.ndarray, ordered: bool) -> str:
    up, down = np.count_nonzero(signs > 0), np.count_nonzero(signs < 0)
    ways = {"rises": up, "falls": down} if ordered else {"one way": max(up, down), "the other": min(up, down)}
    return ", ".join(f"{way} in {count}" for way, count in ways.items() if count) or "–"


@card("trust", "Importance and rank", region="half", order=32, **PLACE)
def ranks(view: View) -> Iterator[Any]:
    if (result := _result(view)[1]) is None:
        return
    words, top = view.words, largest_first(result.sizes.mean(axis=0), MOST_FEATURES)
    labels, names = (
        [words.name(result.features[j]) for j in top],
        ("Each copy" if result.trained else "Each sample", "This model"),
    )
    yield Chart(
        figures.spreads(
            labels,
            result.sizes[:, top] * words.factor,
            result.labels,
            result.own[top] * words.factor,
            names,
            capital(words.unit),
        ),
        f"Mean |SHAP| over {view.rows_used(len(result.rows))}.{left_out(len(result.features), len(top))}",
        {"feature": result.features, "this model": result.own} | dict(zip(result.labels, result.sizes, strict=True)),
    )


@card("trust", "Ranks, directions and shapes", region="half", order=33, **PLACE)
def shapes(view: View) -> Iterator[Any]:
    if (result := _result(view)[1]) is None:
        return
    likeness, lines = {each.feature: f"{each.likeness:.2f}" for each in result.curves}, []
    ordered = {each.name for each in view.profile.features if each.ordered}
    for j in largest_first(result.sizes.mean(axis=0), MOST_FEATURES):
        name, places = result.features[j], dict.fromkeys((result.ranks[:, j].min(), result.ranks[:, j].max()))
        lines.append(
            [
                *linked(view, [name]),
                " to ".join(map(str, places)),
                _direction(result.signs[:, j], name in ordered),
                likeness.get(name, "–"),
            ]
        )
    yield table(["Feature", "Rank", f"Direction, of {len(result.labels)}", "Curves alike"], lines, numeric=(3,))
    yield quiet("Curves alike: the mean correlation between two of the feature's partial dependence curves.")


@card("trust", "One feature's curve, each time", order=34, **PLACE)
def curves(view: View) -> Iterator[Any]:
    if (result := _result(view)[1]) is None or not result.curves:
        return
    by_name = {each.feature: each for each in result.curves}
    chosen = by_name[view.choice("feature", by_name)]
    yield Tools([controls.feature_select(view, chosen.feature, among=by_name)], "title")
    yield Chart(
        figures.bundle(view.words, chosen, result.labels),
        f"Partial dependence, once for each variant, over {view.rows_used(min(len(result.rows), 200))}.",
        {chosen.feature: chosen.grid} | dict(zip(result.labels, chosen.values, strict=True)),
    )
