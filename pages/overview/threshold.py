"""The decision threshold: tried on the performance charts, then kept for every page."""

import math
from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc

from components import controls
from components.cards import ALL_MEDIA, action, card
from components.parts import Tools, address
from components.view import View
from components.words import Words
from workspace.preferences import prefer

TAB = "Performance"


def _words(view: View) -> Words:
    """A threshold always speaks of the second class."""
    return Words(view.profile, view.preferences, 1, "response")


def tried(view: View) -> float | None:
    """The threshold in the address, which is in percent for a probability, or else the kept one."""
    words = _words(view) if view.about.binary else None
    value = view.number("try", math.nan, *((0, 100) if words.chance else ())) / words.factor if words else math.nan
    return view.threshold if math.isnan(value) else round(value, 12)


@action
def keep_threshold(view: View, fields: dict[str, Any], own: bool) -> str:
    prefer(view.project, threshold=None if own else tried(view))
    return address(None, **{"try": None})


@card("overview", "Decision threshold", order=41, tab=TAB, media=ALL_MEDIA, when=lambda view: view.about.binary)
def threshold(view: View) -> Iterator[Any]:
    words, own, kept, now = _words(view), view.about.threshold, view.threshold, tried(view)
    cut = own if now is None else now
    rule = "by its own rule" if cut is None else f"when the {words.quantity} is above {words.amount(cut)}"
    if now != kept:
        state = "The charts below try this; other pages do not use it yet."
    else:
        state = "That is the model's own threshold." if kept is None and own is not None else "Every page uses this."
    yield f"A row is predicted {words.choice(1)} {rule}. {state}"
    shown = None if cut is None else round(cut * words.factor, 6)
    if words.chance:
        marks = [{"value": at, "label": f"{at}%"} for at in (0, 25, 50, 75, 100)]
        slide = {
            "min": 0,
            "max": 100,
            "step": 0.5,
            "marks": marks,
            "thumbLabel": "Threshold",
            "w": 520,
            "mb": 22,
            "mr": 20,
            "ml": 8,
        }
        control = dmc.Slider(id=controls.bound(view, "try"), value=50 if shown is None else shown, **slide)
    else:
        control = controls.number_input(view, "try", "Threshold", shown, debounce=True)
    keep = controls.button(view, "Use on every page", keep_threshold, {"own": False}, variant="filled")
    undo = controls.button(view, "Back to the model's own", keep_threshold, {"own": True})
    yield Tools([control, keep if now != kept else None, undo if kept is not None or now is not None else None])
