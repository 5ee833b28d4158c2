"""The words that matter most, for a model that takes free text."""

from collections.abc import Iterator
from typing import Any

from components.cards import card
from components.parts import headline
from components.view import View
from components.words import listed, shortened
from pages.lime.text import across_cohort, cohort_settings, has_text


def leading_words(view: View) -> str:
    return listed([f"“{shortened(word, 30)}”" for word in view.ask(cohort_settings(view)).words[:3]])


@card("importance", region="head", order=0, media=("text",))
def words_answer(view: View) -> Iterator[Any]:
    yield headline(f"The words that matter most are {leading_words(view)}")
    yield "The model takes only text, so its words are ranked in place of features."


@card("importance", "The words that matter most", order=15, media=("table", "text"), when=has_text)
def top_words(view: View) -> Iterator[Any]:
    yield from across_cohort(view)
