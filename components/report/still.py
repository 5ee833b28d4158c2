"""A kept card without its controls and links, for the presentation and the report."""

import re
from collections.abc import Callable, Iterator
from typing import Any

from dash import html
from dash.development.base_component import Component

from components.parts import Chart, Figure, Tools, finding, quiet
from components.report.views import Shown
from models.errors import Inapplicable

LIVE_ONLY = ("Button", "Form", "Iframe", "Script", "Select", "Textarea")
INVITATION = re.compile(r"(?<=\.) Click (an?|one|the)\b[^.]*\.")
SIGNPOST = re.compile("[→›]$|^‹|^Details$")
RENAMED = {"A": html.Span, "H1": html.H3, "H2": html.H3, "H3": html.H4}  # it stands under headings of ours


def preface(shown: Shown) -> list[Any]:
    """What a pin must say of itself, since it stands alone."""
    context = " · ".join(filter(None, (shown.subject, shown.scope)))
    return [quiet(context) if context else None, finding("warning", shown.doubt) if shown.doubt else None]


def still(shown: Shown, graph: Callable[[Figure], Any]) -> list[Any]:
    content = []
    for part in shown.drawn.parts:
        if isinstance(part, Chart):
            content.append(html.Figure([graph(part.figure), html.Figcaption(INVITATION.sub("", part.caption))]))
        elif not isinstance(part, Tools):
            content.append(_inert(html.P(part) if isinstance(part, str | list) else part))
    if (stopped := shown.drawn.stopped) is not None:
        say = quiet if isinstance(stopped, Inapplicable) else lambda text: finding("warning", text)
        content.append(say(stopped.args[0]))
    return content


def _inert(node: Any) -> Any:
    if isinstance(node, list | tuple):
        return [_inert(child) for child in node]
    if not isinstance(node, Component):
        return None if isinstance(node, Tools) else node
    if node._namespace != "dash_html_components" or node._type in LIVE_ONLY or _is_signpost(node):
        return None
    props = {name: value for name, value in node.to_plotly_json()["props"].items() if name not in ("id", "children")}
    return RENAMED.get(node._type, type(node))(
        _inert(getattr(node, "children", None)), **{} if node._type == "A" else props
    )


def _is_signpost(node: Any) -> bool:
    """A link that is no part of a sentence, or a paragraph or finding that is only a link."""
    if node._type == "A":
        return isinstance(node.children, str) and bool(SIGNPOST.search(node.children))
    content = [each for each in _leaves(node) if getattr(each, "className", "") != "mark"] if node._type == "P" else []
    only_link = len(content) == 1 and isinstance(content[0], html.A)
    return only_link and ("finding" not in getattr(node, "className", "") or _is_signpost(content[0]))


def _leaves(node: Any) -> Iterator[Any]:
    for child in node.children if isinstance(node.children, list | tuple) else [node.children]:
        yield from _leaves(child) if isinstance(child, html.Span) and not hasattr(child, "className") else [child]


def unlinked(figure: Figure) -> Figure:
    """Without the links of its points."""

    def is_links(values: Any) -> bool:
        return isinstance(values, list) and any(isinstance(value, str) and "?" in value for value in values[:1])

    traces = [
        {name: value for name, value in trace.items() if not (name == "customdata" and is_links(value))}
        for trace in figure["data"]
    ]
    return figure | {"data": traces}


def enlarged(node: Any, factor: float, key: str = "") -> Any:
    """A figure with larger type."""
    if isinstance(node, list) and node and isinstance(node[0], dict):
        return [enlarged(each, factor) for each in node]
    if not isinstance(node, dict):
        return node
    scaled = ("size",) if key.endswith("font") else ("l", "r", "t", "b") if key == "margin" else ()
    return {
        name: value * factor if name in scaled and isinstance(value, int | float) else enlarged(value, factor, name)
        for name, value in node.items()
    }
