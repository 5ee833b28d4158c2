"""Rows of an image project as thumbnails, each with the model's answer."""

from typing import Any

from dash import html

from components.parts import address
from components.view import View
from explainers.methods.lime_image import PicturesSettings
from explainers.methods.rows import Listing


def gallery(view: View, listing: Listing, page: str | None = None, chosen: int | None = None) -> html.Div:
    """A click opens the picture on `page`."""
    urls = view.ask(PicturesSettings(tuple(listing.rows.tolist()))).urls
    tiles = [
        html.A(
            [html.Img(src=url, alt=""), html.Small(label, title=label), *_answer(view, listing, i)],
            href=address(page, row=row),
            className="link",
            **{"aria-current": "true"} if row == chosen else {},
        )
        for i, (row, label, url) in enumerate(zip(listing.rows, listing.labels, urls, strict=True))
    ]
    return html.Div(tiles, className="gallery")


def _answer(view: View, listing: Listing, i: int) -> list[Any]:
    words, choices = view.words_on("response"), view.profile.choices
    if listing.decisions is None:
        return [html.Span(words.amount(float(view.pick(listing.predictions[i]))))]
    decision, actual = int(listing.decisions[i]), words.outcome(listing.targets, i)
    strength = words.amount(float(view.about.pick(listing.predictions[i], decision)))
    said = html.Div([html.B(choices[decision], title=choices[decision]), html.Span(strength)])
    wrong = actual not in ("", choices[decision])
    return [said, *([html.Small(f"! actually {actual}", className="wrong")] if wrong else [])]
