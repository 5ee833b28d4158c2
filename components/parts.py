"""What a card yields: a string or a list (a paragraph), a `Chart`, `Tools`, or anything from `dash.html`.

All but `Tools` also go into the offline report, so Mantine components and the grid belong inside `Tools`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Literal
from urllib.parse import urlencode

import msgspec
from dash import html

from explainers.registry import Result

Figure = dict[str, Any]
Columns = Mapping[str, Any]  # a table, by column
MARKS = {"good": "✓", "warning": "!", "neutral": "–"}


@dataclass
class Chart:
    figure: Figure
    caption: str  # one quiet line: unit, rows used, background, exact or ± error
    table: Columns | Callable[[], Columns]  # its numbers, for the CSV download


@dataclass
class Tools:
    """Controls. `title` ones sit beside the card's title, and `folded` ones at its foot, under `label`."""

    controls: Sequence[Any]
    place: Literal["inline", "title", "folded", "block"] = "inline"
    label: str = "Settings"


def address(page: str | None = None, **params: Any) -> str:
    """A link within the app, which keeps the other choices in the URL. No page means this one, and None drops one."""
    texts = {name: "" if value is None else param(value) for name, value in params.items()}
    return ("" if page is None else page or "./") + "?" + urlencode(texts)


def param(value: Any) -> str:
    structured = isinstance(value, msgspec.Struct | dict | list | tuple)
    return msgspec.json.encode(value).decode() if structured else str(value)


def link(text: Any, page: str | None = None, **params: Any) -> html.A:
    return html.A(text, href=address(page, **params), className="link")


def headline(text: Any) -> html.H1:
    return html.H1(text)


def quiet(text: Any) -> html.P:
    return html.P(text, className="quiet")


def finding(tone: Literal["good", "warning", "neutral"], text: Any) -> html.P:
    return html.P([html.Span(MARKS[tone], className="mark"), html.Span(text)], className=f"finding {tone}")


def caveats(result: Result) -> html.Div:
    return html.Div([finding("warning", caveat.text) for caveat in result.caveats])


def details(summary: str, *content: Any) -> html.Details:
    return html.Details([html.Summary(summary), *content])


def joined(items: Sequence[Any], last: str = "and") -> list[Any]:
    """Like `words.listed`, for a sentence's pieces: each is a string, a link or a list of those."""
    pieces: list[Any] = []
    for k, item in enumerate(items):
        pieces += [] if k == 0 else [f" {last} " if k == len(items) - 1 else ", "]
        pieces += item if isinstance(item, list) else [item]
    return pieces


def table(headers: Sequence[Any], rows: Iterable[Sequence[Any]], numeric: Iterable[int] = ()) -> html.Div:
    """A short table. `numeric` are the columns to align right."""
    right = dict.fromkeys(numeric, "numeric")
    head = html.Tr([html.Th(header, className=right.get(j, "")) for j, header in enumerate(headers)])
    body = [html.Tr([html.Td(cell, className=right.get(j, "")) for j, cell in enumerate(row)]) for row in rows]
    return html.Div(html.Table([html.Thead(head), html.Tbody(body)]), className="table", tabIndex="0")


def figures(*tiles: tuple[str, str, str]) -> html.Div:
    """Large numbers side by side, each as (label, number, remark)."""
    boxes = [html.Div([html.Div(label), html.Strong(value), html.Small(remark)]) for label, value, remark in tiles]
    return html.Div(boxes, className="tiles")
