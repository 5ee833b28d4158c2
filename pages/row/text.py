"""A row's text on the Row page. For a model that takes nothing else, its words are the reasons."""

from collections.abc import Iterator
from typing import Any

from components.cards import card
from components.parts import caveats, headline, link
from components.view import View
from pages.lime.text import TAB, for_and_against, has_text, legend, shaded, text_settings


@card("row", region="head", order=0, media=("text",))
def text_answer(view: View) -> Iterator[Any]:
    row, words = view.row, view.words_on("response")
    yield headline(words.verdict(row.label, row.prediction, row.decision))
    truth = "" if row.target is None else f" The true outcome is {words.outcome(row.target[None], 0)}."
    yield [*for_and_against(view.words, view.ask(text_settings(view))), truth]


@card("row", "The words behind it", region="main", order=5, media=("table", "text"), when=has_text)
def text_words(view: View) -> Iterator[Any]:
    lime = view.ask(text_settings(view))
    yield from (shaded(view.words, lime), legend(view.words, lime), caveats(lime))
    yield [link("See LIME's weights, or try another wording →", "lime", tab=TAB, row=view.row.row)]
