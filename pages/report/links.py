"""The project's read-only links."""

from collections.abc import Iterator
from typing import Any

from dash import html

from components import controls
from components.cards import ALL_MEDIA, PAGES, action, card
from components.parts import Tools, finding, headline, table
from components.view import View
from components.words import counted
from server.sharing import address_of
from workspace import links
from workspace.links import Links

KINDS = {"explore": "The whole project, with every row", "pins": "Only what is pinned"}


@card("report", region="head", order=10, tab="Links", media=ALL_MEDIA)
def shared(view: View) -> Iterator[Any]:
    count = len(view.project.document(Links).links)
    yield headline(f"This project has {counted(count, 'read-only link')}" if count else "This project is not shared")
    yield "Press Share, at the top of any page, for a link that opens on that view. Its readers can change nothing."
    if view.workspace.config.loopback:
        yield finding("neutral", "Links work only on this machine until the server is given a --host or a --url.")


@card("report", "Links", order=11, tab="Links", media=ALL_MEDIA)
def listed_links(view: View) -> Iterator[Any]:
    lines = [
        [
            link.label or link.id,
            KINDS[link.kind],
            PAGES[link.page].title,
            f"{link.created:%Y-%m-%d}",
            html.Button("Copy", className="plain", **{"data-copy": address_of(link)}),
            controls.button(view, "Revoke", revoke, {"id": link.id}, variant="subtle", color="red"),
        ]
        for link in view.project.document(Links).links
    ]
    if lines:
        yield Tools([table(["For", "Shows", "Opens on", "Made", "", ""], lines, numeric=[4, 5])], "block")


@action
def revoke(view: View, fields: dict[str, Any], id: str) -> None:
    links.revoke(view.project, id)
