"""Controls, for use inside `Tools`. Each sets one parameter of the URL, except fields and buttons, which act."""

import json
from collections.abc import Callable, Iterable, Mapping
from typing import Any

import dash_mantine_components as dmc

from components.cards import name_of
from components.view import View
from components.words import capital

Options = Mapping[str, str]  # label by value


def bound(view: View, name: str) -> dict[str, str]:
    """The id that ties any component's `value` to a URL parameter. A list is written as JSON."""
    return {"type": "param", "card": view.card, "name": name}


def field(view: View, name: str) -> dict[str, str]:
    """The id that hands any component's `value` to the card's actions."""
    return {"type": "field", "card": view.card, "name": name}


def choices(options: Options) -> list[dict[str, str]]:
    return [{"value": value, "label": label} for value, label in options.items()]


def select(view: View, name: str, label: str, options: Options, value: str | None, **props: Any) -> dmc.Select:
    usual = {
        "leftSection": label,
        "leftSectionWidth": f"calc({len(label)}ch + 16px)",
        "leftSectionPointerEvents": "none",
        "w": f"calc({len(label) + min(max(map(len, options.values()), default=8), 20)}ch + 60px)",
        "searchable": len(options) > 12,
        "allowDeselect": False,
        "limit": 200,
        "comboboxProps": {"width": "max-content", "position": "bottom-start"},
        "aria-label": label,
    }
    return dmc.Select(id=bound(view, name), data=choices(options), value=value, className="picker", **usual | props)


def switch(view: View, name: str, options: Options, value: str) -> dmc.SegmentedControl:
    return dmc.SegmentedControl(id=bound(view, name), data=choices(options), value=value, size="xs")


def number_input(view: View, name: str, label: str, value: float | None, **props: Any) -> dmc.NumberInput:
    return dmc.NumberInput(id=bound(view, name), label=label, value=value, **{"debounce": 400, "w": 150} | props)


def slider(view: View, name: str, label: str, value: float, low: float, high: float, step: float) -> dmc.InputWrapper:
    control = dmc.Slider(id=bound(view, name), value=value, min=low, max=high, step=step, thumbLabel=label)
    return dmc.InputWrapper(control, label=label, w=240)


def button(
    view: View,
    label: str,
    act: Callable[..., str | None],
    arguments: Mapping[str, Any] | None = None,
    **props: Any,
) -> dmc.Button | None:
    """Runs an `@action` with these arguments. Only the owner gets one."""
    id = {
        "type": "action",
        "card": view.card,
        "name": name_of(act),
        "arguments": json.dumps(arguments or {}).encode().hex(),
    }
    return dmc.Button(label, id=id, **{"variant": "light", "size": "xs"} | props) if view.caller.owner else None


def feature_select(
    view: View,
    value: str | None,
    name: str = "feature",
    label: str = "Feature",
    among: Iterable[str] | None = None,
    **props: Any,
) -> dmc.Select:
    words = view.words_on("response")
    features = [feature.name for feature in view.profile.features] if among is None else among
    return select(view, name, label, {feature: words.name(feature) for feature in features}, value, **props)


def scale_switch(view: View, value: str | None = None) -> dmc.SegmentedControl | None:
    if not view.has_two_scales:
        return None
    options = {"response": capital(view.about.response), "link": capital(view.about.link or "")}
    return switch(view, "scale", options, value or view.scale)
