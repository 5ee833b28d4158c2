"""Other questions of importance, and which features do no better than noise."""

from collections.abc import Iterator
from typing import Any

from components.cards import card
from components.view import View
from pages.trust.measures import floor_chart, one_kind


@card("importance", "Asked another way", region="half", order=24, media=("table",))
def other_kinds(view: View) -> Iterator[Any]:
    yield from one_kind(view)


@card(
    "importance",
    "Better than a random column?",
    region="half",
    order=25,
    media=("table",),
    when=lambda view: bool(view.profile.target_columns),
)
def noise_floor(view: View) -> Iterator[Any]:
    yield from floor_chart(view)
