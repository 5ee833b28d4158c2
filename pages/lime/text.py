"""LIME for a row's text: its words shaded by weight, an editor, and the words that matter across the cohort."""

from collections.abc import Iterator
from typing import Any, get_args
from uuid import uuid4

import dash_mantine_components as dmc
import numpy as np
from dash import html

from components import controls
from components.cards import card
from components.figures.base import DOWN, UP, bars, clicks
from components.parts import Chart, Tools, caveats, headline, joined, link, quiet
from components.switching import beyond_chance, fidelity, notable, weight_bars
from components.view import View
from components.words import Words, capital, counted, shortened
from explainers.methods.lime_text import LONGEST_TEXT, CohortWordsSettings, TextLime, TextLimeSettings, Unit

TAB = "Words"
FAINTEST, STRONGEST = 6, 55  # percent of the colour behind a word


def texts(view: View) -> list[str]:
    return [feature.name for feature in view.profile.features if feature.kind == "text"]


def has_text(view: View) -> bool:
    return bool(texts(view))


ON_TAB: dict[str, Any] = {"tab": TAB, "when": has_text, "media": ("table", "text")}


def _feature(view: View) -> str:
    return view.choice("feature", texts(view))


def _edit(view: View) -> str:
    """The URL parameter that holds the edited text. It names the cell, so that an edit never passes to another."""
    return f"text-{view.row.row}-{texts(view).index(_feature(view))}"


def text_settings(view: View) -> TextLimeSettings:
    edited = view.get(_edit(view))[:LONGEST_TEXT]
    return TextLimeSettings(
        view.row.row,
        _feature(view),
        text=edited if edited not in ("", view.row.values[_feature(view)]) else None,
        output=view.output,
        scale=view.scale,
        threshold=view.threshold,
        unit=view.choice("unit", get_args(Unit)),
        most=int(view.number("words", 10, 1, 200)),
        seed=int(view.number("seed", 0, 0, 1 << 31)),
    )


def _quoted(word: str) -> str:
    return f"“{shortened(word, 40)}”"


def for_and_against(words: Words, lime: TextLime) -> list[Any]:
    raising, lowering = ([_quoted(lime.words[rank]) for rank in notable(lime, sign)] for sign in (1, -1))
    if not raising and not lowering:
        return [f"No word clearly moves the {words.quantity}."]
    up = ["raised most by ", *joined(raising)] if raising else []
    down = ["lowered most by ", *joined(lowering)] if lowering else []
    return [f"The {words.quantity} is ", *up, ", and " if up and down else "", *down, "."]


def shaded(words: Words, lime: TextLime) -> html.Div:
    """Every piece is a text node, so markup in the text stays text."""
    largest, clear, content = abs(lime.weights[0]), beyond_chance(lime), [""]
    for piece, rank in zip(lime.pieces, lime.ranks, strict=True):
        if rank < 0 or not clear[rank]:
            content[-1] += piece
            continue
        weight = lime.weights[rank]
        strength = FAINTEST + (STRONGEST - FAINTEST) * abs(weight) / largest
        mark = html.Mark(
            piece,
            title=f"{words.shift(weight)} ± {words.shift(lime.spread[rank], signed=False)}",
            className="for" if weight > 0 else "against",
            style={"background": f"color-mix(in srgb, {UP if weight > 0 else DOWN} {strength:.0f}%, transparent)"},
        )
        content += [mark, ""]
    return html.Div(content, className="shaded-text", dir="auto", tabIndex="0")


def legend(words: Words, lime: TextLime) -> html.P:
    return quiet(
        f"Blue raises the {words.quantity}, and orange with a line under it lowers it. "
        f"Of {lime.distinct:,}, the {len(lime.words):,} strongest are shaded, unless another seed could undo them."
    )


@card("lime", region="head", order=10, **ON_TAB)
def text_answer(view: View) -> Iterator[Any]:
    settings, plain = text_settings(view), view.words_on("response")
    lime = view.ask(settings)
    label = view.row.label if settings.text is None else "The edited text"
    yield headline(plain.verdict(label, lime.predictions, lime.decision))
    before = f" Unedited, the {plain.quantity} is {plain.amount(float(view.pick(view.row.prediction)))}. "
    undo = [] if settings.text is None else [before, link("Undo the edit", **{_edit(view): None})]
    yield [*for_and_against(view.words, lime), *undo]
    yield caveats(lime)


@card("lime", "The text, shaded by weight", region="main", order=11, **ON_TAB)
def text_shading(view: View) -> Iterator[Any]:
    settings = text_settings(view)
    if len(texts(view)) > 1:
        yield Tools([controls.feature_select(view, settings.feature, label="Text", among=texts(view))], "title")
    inputs = [
        controls.number_input(view, "words", "How many to shade", settings.most, min=1, max=200),
        controls.number_input(view, "seed", "Seed", settings.seed, min=0),
        controls.switch(view, "unit", {unit: capital(unit) for unit in get_args(Unit)}, settings.unit),
        controls.scale_switch(view),
    ]
    yield Tools(inputs, "folded")
    lime = view.ask(settings)
    yield from (shaded(view.words, lime), legend(view.words, lime), fidelity(view.words, lime, settings.unit))
    if view.profile.medium == "table":
        yield quiet("The row's other columns are held as they are.")


@card("lime", "Try another wording", region="main", order=12, **ON_TAB)
def text_editor(view: View) -> Iterator[Any]:
    name, own = _edit(view), view.row.values[_feature(view)]
    # Not through `view.get`: the box would be drawn again under the user's hands. assets/text.js sees to the rest.
    text = view.params.get(name) or str(own or "")[:LONGEST_TEXT]
    box = dmc.Textarea(
        id=controls.bound(view, name),
        name=name,
        value=text,
        debounce=500,
        autosize=True,
        minRows=3,
        maxRows=12,
        size="sm",
        placeholder="While this is empty, the row's own text is explained",
        inputProps={"maxLength": LONGEST_TEXT},
        **{"aria-label": "Text to explain"},
    )
    # A new id makes a new box. A kept one sends its old text again, if that changes twice within the debounce.
    yield Tools([html.Div(box, id=f"editor-{uuid4().hex}")], "block")
    yield quiet("The prediction and the weights follow as you type. The table is not changed.")


@card("lime", "The strongest words", region="side", order=13, **ON_TAB)
def text_weights(view: View) -> Iterator[Any]:
    settings = text_settings(view)
    lime = view.ask(settings)
    yield weight_bars(view.words, lime, lime.words, settings.unit.removesuffix("s"), 25)


def cohort_settings(view: View) -> CohortWordsSettings:
    unit = view.choice("unit", get_args(Unit))
    return CohortWordsSettings(_feature(view), view.cohort, view.output, view.scale, unit, most=15)


def across_cohort(view: View) -> Iterator[Any]:
    result, words = view.ask(cohort_settings(view)), view.words
    told = zip(result.weights, result.counts, strict=True)
    figure = bars(
        result.words,
        result.importance * words.factor,
        [f"{words.shift(weight)} in {counted(count, 'text')}" for weight, count in told],
        f"Mean size of the weight, in {words.unit}",
        colours=np.where(result.weights < 0, DOWN, UP).tolist(),
    )
    figure["data"][0] |= clicks("lime", row=result.examples, tab=[TAB] * len(result.words))
    caption = (
        f"LIME on {words.name(result.feature)} for {view.rows_used(len(result.rows))}. A label gives the mean weight "
        f"where the word occurs: blue raises the {words.quantity}. Click a bar for the text where it weighs most."
    )
    numbers = {"word": result.words, "importance": result.importance, "weight": result.weights, "texts": result.counts}
    yield from (Chart(figure, caption, numbers), caveats(result))


@card("lime", "The words that matter most across rows", order=14, **ON_TAB)
def cohort_words(view: View) -> Iterator[Any]:
    yield from across_cohort(view)
