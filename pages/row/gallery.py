"""One picture with the model's answers, and the gallery that takes the place of the table of rows."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np
from dash import html

from components.cards import card
from components.figures.base import UP, bars
from components.gallery import gallery
from components.parts import Chart, headline, link, quiet
from components.view import View
from components.words import capital, counted
from explainers.methods.lime_image import SHOWN_SIDE, PicturesSettings
from pages.row.table import listing_settings, listing_tools

PER_PAGE, MOST_CLASSES = 24, 8


@card("row", region="head", order=0, media=("images",))
def picture_answer(view: View) -> Iterator[Any]:
    row, words = view.row, view.words_on("response")
    yield headline(words.verdict(row.label, row.prediction, row.decision))
    truth = "" if row.target is None else f"The true outcome is {words.outcome(row.target[None], 0)}. "
    yield [truth, link("See which regions the prediction rests on →", "lime", row=row.row)]


@card("row", "What the model says", region="main", order=1, media=("images",))
def picture_outputs(view: View) -> Iterator[Any]:
    words, choices = view.words_on("response"), view.profile.choices
    values = np.array([view.about.pick(view.row.prediction, k) for k in range(len(choices))])
    top = np.argsort(-values, kind="stable")[:MOST_CLASSES]
    axis = capital(view.about.response) + (", %" if words.chance else "")
    figure = bars(
        [choices[k] for k in top], values[top] * words.factor, list(map(words.amount, values[top])), axis, colours=UP
    )
    shown = (
        f"The {len(top)} highest of its {len(choices):,} outputs." if len(top) < len(choices) else "All its outputs."
    )
    yield Chart(figure, f"The model's own answer for this image. {shown}", {"output": choices, "value": values})


@card("row", "As the model sees it", region="side", order=2, media=("images",))
def picture(view: View) -> Iterator[Any]:
    shown = view.ask(PicturesSettings((view.row.row,), SHOWN_SIDE))
    yield html.Img(src=shown.urls[0], alt=view.row.label, className="picture")
    yield quiet(f"{shown.preparation.width} × {shown.preparation.height} pixels.")


def thumbnails(view: View) -> Iterator[Any]:
    view.one_row = False  # so that the order does not change with the chosen picture's class
    settings = msgspec.structs.replace(listing_settings(view), count=PER_PAGE)
    yield listing_tools(view, settings)
    first = view.ask(settings)
    if not first.total:
        yield quiet("No image matches.")
        return
    # A place is kept for each order, since one that is far into the whole gallery means nothing in another.
    name = f"from-{settings.order}"
    start = int(view.number(name, 0, 0, first.total - 1)) // PER_PAGE * PER_PAGE
    listing = view.ask(msgspec.structs.replace(settings, start=start))
    yield gallery(view, listing, chosen=view.row.row)
    end = start + len(listing.rows)
    yield html.Div(
        [
            quiet(f"{start + 1:,} to {end:,} of {counted(listing.total, 'image')}. Click one to explain it."),
            link("‹ Previous", None, **{name: start - PER_PAGE}) if start else None,
            link("Next ›", None, **{name: end}) if end < listing.total else None,
        ],
        className="pager",
    )


@card("row", "Images", order=20, media=("images",))
def images(view: View) -> Iterator[Any]:
    yield from thumbnails(view)
