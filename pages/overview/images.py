"""The pictures that a model of images gets wrong, or is least sure of."""

from collections.abc import Iterator
from typing import Any

from dash import html

from components.cards import card
from components.gallery import gallery
from components.view import View
from explainers.methods.rows import ListingSettings, Order

SHOWN = 8


@card("overview", "Images worth a look", order=30, media=("images",))
def notable_images(view: View) -> Iterator[Any]:
    classes, scored = view.about.task == "classification", view.profile.target_columns
    kinds: dict[Order, str] = {"wrong": "Confidently wrong" if classes else "Largest error"} if scored else {}
    kinds |= {"borderline": "Borderline"} if classes else {"highest": "Highest", "lowest": "Lowest"}
    for order, why in kinds.items():
        found = view.ask(ListingSettings(view.cohort, order, output=view.output, threshold=view.threshold, count=SHOWN))
        if found.total:
            yield from (html.H3(why), gallery(view, found, "lime"))
