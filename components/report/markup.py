"""`dash.html` components as HTML text."""

import re
from html import escape
from typing import Any

from dash.development.base_component import Component

EMPTY = ("br", "col", "hr", "img", "wbr")
NOT_ATTRIBUTES = ("children", "disable_n_clicks", "key", "n_clicks")
WITHOUT_UNIT = (
    "flex",
    "flexGrow",
    "flexShrink",
    "fontWeight",
    "gridColumn",
    "lineHeight",
    "opacity",
    "order",
    "zIndex",
)


def markup(node: Any) -> str:
    if isinstance(node, list | tuple):
        return "".join(map(markup, node))
    if not isinstance(node, Component):
        return "" if node is None or isinstance(node, bool) else escape(str(node))
    tag, props = node._type.lower(), node.to_plotly_json()["props"]
    attributes = "".join(
        f' {"class" if name == "className" else name}="{escape(_css(value) if name == "style" else str(value))}"'
        for name, value in props.items()
        if name not in NOT_ATTRIBUTES and value is not None and value is not False
    )
    return f"<{tag}{attributes}>" + ("" if tag in EMPTY else f"{markup(props.get('children'))}</{tag}>")


def _css(style: dict[str, Any]) -> str:
    """As React reads it: a bare number is in pixels."""

    def declaration(name: str, value: Any) -> str:
        pixels = isinstance(value, int | float) and name not in WITHOUT_UNIT and not name.startswith("--")
        return re.sub("(?=[A-Z])", "-", name).lower() + f":{value}{'px' if pixels else ''}"

    return ";".join(declaration(name, value) for name, value in style.items() if value is not None)
