"""The one list of pages, cards and actions.

A card is a generator that takes a `View` and yields parts (see `components.parts`). What it has yielded stays on
screen when it then waits for a result or is refused, so it yields its controls first.
One that yields nothing is hidden.
"""

import logging
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from components.view import View
from explainers.methods.profile import Medium
from models.errors import Refusal
from workspace.callers import Audience
from workspace.jobs.job import Fault
from workspace.results import Pending

Parts = Iterable[Any]
Draw = TypeVar("Draw", bound=Callable[[View], Parts])
Act = TypeVar("Act", bound=Callable[..., str | None])
# `head` is the answer above all cards; `main` and `side` are two columns; `half` and `wide` follow; `bare` has no box.
Region = Literal["head", "main", "side", "half", "wide", "bare"]
ALL_MEDIA: tuple[Medium, ...] = ("table", "text", "images")
FRAME = ("frame.page", "header.pickers")
log = logging.getLogger("whyboard")


@dataclass(frozen=True)
class Page:
    title: str
    group: str | None = None  # its heading in the menu; None keeps it out of the menu
    one_row: bool = False
    needs_model: bool = True
    media: tuple[Medium, ...] = ("table", "text")  # what its cards can explain, unless they say otherwise
    audience: Audience = "owner"  # which read-only links open it


PAGES = {
    "": Page("Projects", needs_model=False),
    "check": Page("Check", needs_model=False),
    "overview": Page("Overview", "", audience="explore"),
    "importance": Page("Importance", "What drives the model?", media=("table",), audience="explore"),
    "effects": Page("Effects", "What drives the model?", media=("table",), audience="explore"),
    "interactions": Page("Interactions", "What drives the model?", media=("table",), audience="explore"),
    "cohorts": Page("Cohorts", "What drives the model?", audience="explore"),
    "row": Page("Row", "Why this prediction?", one_row=True, media=("table",), audience="explore"),
    "lime": Page("LIME and anchors", "Why this prediction?", one_row=True, media=("table",), audience="explore"),
    "what-if": Page("What if", "Why this prediction?", one_row=True, media=("table",), audience="explore"),
    "notice": Page("Reasons notice", one_row=True, media=("table",), audience="explore"),
    "structure": Page("Structure", "Can I rely on it?", audience="explore"),
    "trust": Page("Trust", "Can I rely on it?", audience="explore"),
    "report": Page("Report", "Can I rely on it?"),
    "present": Page("Presentation", needs_model=False, audience="pins"),
}


@dataclass(frozen=True)
class Card:
    name: str
    page: str | None  # None for a piece of the frame
    draw: Callable[[View], Parts]
    title: str = ""
    region: Region = "wide"
    order: float = 50  # within the page; a tab stands where its first card does
    tab: str = ""  # cards without one make up the first tab
    when: Callable[[View], bool] = lambda view: True  # from the profile alone: decided before the page is laid out
    media: tuple[Medium, ...] = ()  # in place of its page's
    audience: Audience | None = None  # in place of its page's

    def applies(self, view: View) -> bool:
        page = PAGES[self.page or ""]
        if not view.caller.among(self.audience or page.audience, view.get("project")):
            return False
        return (not page.needs_model or view.profile.medium in (self.media or page.media)) and self.when(view)

    @property
    def pinnable(self) -> bool:
        """Those that explain a model, and not those that manage a project."""
        return (self.audience or PAGES[self.page or ""].audience) == "explore" or self.name.startswith("compare.")

    @property
    def one_row(self) -> bool:
        return self.page is not None and PAGES[self.page].one_row


CARDS: dict[str, Card] = {}
ACTIONS: dict[str, Callable[..., str | None]] = {}


def name_of(function: Callable[..., Any]) -> str:
    """Such as `row.waterfall`: the module's place under `pages`, and the function."""
    return f"{function.__module__.split('.')[1]}.{function.__name__}"


def card(page: str | None, title: str = "", **options: Any) -> Callable[[Draw], Draw]:
    def register(draw: Draw) -> Draw:
        assert name_of(draw) not in CARDS, name_of(draw)
        CARDS[name_of(draw)] = Card(name_of(draw), page, draw, title, **options)
        return draw

    return register


def action(function: Act) -> Act:
    """Register `function(view, fields, **arguments)`, which only the owner may run; see `controls.button`.

    `fields` holds the values of the card's `controls.field`s. It may return a link to follow, or raise a Refusal.
    Afterwards every card on the page is drawn again.
    """
    ACTIONS[name_of(function)] = function
    return function


def cards_on(page: str) -> list[Card]:
    return sorted((each for each in CARDS.values() if each.page == page), key=lambda each: each.order)


@dataclass
class Drawn:
    parts: list[Any] = field(default_factory=list)
    stopped: Pending | Refusal | Fault | None = None  # why there are no more parts


def draw(card: Card, view: View) -> Drawn:
    drawn = Drawn()
    try:
        # The frame draws for everyone: it tells a reader what is closed.
        if card.name not in FRAME:
            view.caller.admit(card.audience or PAGES[card.page or ""].audience, view.params.get("project", ""))
        for part in card.draw(view):
            drawn.parts.append(part)
    except (Pending, Refusal, Fault) as reason:
        drawn.stopped = reason
    except Exception as error:
        # An error's message may quote the table, so the log gets only the place.
        log.error("%s in %s:\n%s", type(error).__name__, card.name, "".join(traceback.format_tb(error.__traceback__)))
        drawn.stopped = Fault(f"{type(error).__name__}: {error}")
    return drawn
