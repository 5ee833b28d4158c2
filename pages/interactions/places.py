"""GeoShapley: what the place does, and where each feature matters more."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from components import controls
from components.cards import card
from components.dependence import drawn_rows, player_of
from components.figures import dots
from components.figures.base import bars, clicks
from components.parts import Chart, Tools, headline
from components.view import View
from components.words import capital
from explainers.methods.geoshapley import GeoShapley, GeoShapleySettings, coordinates
from explainers.ranking import largest_first
from pages.interactions.pairs import provenance

TAB = "Place"


def _numbers(view: View) -> list[str]:
    return [each.name for each in view.profile.features if each.kind == "number" and each.distinct > 2]


def _possible(view: View) -> bool:
    return len(_numbers(view)) > 1 and len(view.profile.features) > 2


def _coordinates(view: View) -> list[str]:
    """East and north; empty where neither chosen nor found."""
    found = coordinates(view.profile.features) or ("", "")
    return [view.choice(name, _numbers(view), each) for name, each in zip(("east", "north"), found, strict=True)]


def _result(view: View) -> GeoShapley | None:
    east, north = _coordinates(view)
    if not east or not north or east == north:
        return None
    return view.ask(GeoShapleySettings((east, north), view.cohort, scale=view.scale, groups=view.preferences.groups))


def _sizes(view: View, result: GeoShapley) -> np.ndarray:
    return abs(view.pick(result.with_location)).mean(axis=0)


def _map(view: View, result: GeoShapley, values: np.ndarray, what: str) -> Chart:
    shown, columns = drawn_rows(view, result.rows, result.coordinates)
    figure = dots.on_map(view.words, columns, result.coordinates, view.pick(values[shown]), 480)
    caption = f"{what}, in {view.words.unit}. {provenance(view, result)} {dots.HINT}"
    return Chart(
        figure, caption, {"position in the table": columns.rows, **columns.values, "effect": view.pick(values[shown])}
    )


@card("interactions", region="head", order=20, tab=TAB, when=_possible)
def place(view: View) -> Iterator[Any]:
    pickers = [
        controls.feature_select(view, chosen or None, name, capital(name), _numbers(view))
        for name, chosen in zip(("east", "north"), _coordinates(view), strict=True)
    ]
    if (result := _result(view)) is None:
        yield headline("Which two features are coordinates?")
        yield "Choose them to treat the place as one feature, and to see on a map what it does."
    else:
        words, sizes, own = view.words, _sizes(view, result), abs(view.pick(result.location)).mean()
        yield headline(f"The place alone moves the {words.quantity} by {words.shift(own, False)} on average")
        most = f"{words.name(result.features[sizes.argmax()])} ({words.shift(sizes.max(), False)} on average)"
        yield (
            f"The feature whose effect depends most on the place is {most}."
            if sizes.any()
            else "No feature's effect depends on it."
        )
    yield Tools([*pickers, controls.scale_switch(view)])


@card("interactions", "The place alone", region="half", order=21, tab=TAB, when=_possible)
def location(view: View) -> Iterator[Any]:
    if result := _result(view):
        yield _map(view, result, result.location, "What the two coordinates do as one player")


@card("interactions", "A feature together with the place", region="half", order=22, tab=TAB, when=_possible)
def with_location(view: View) -> Iterator[Any]:
    if result := _result(view):
        chosen = player_of(view, view.get("feature"))
        j = result.features.index(chosen) if chosen in result.features else _sizes(view, result).argmax()
        yield Tools([controls.feature_select(view, result.features[j], among=result.features)], "title")
        what = (
            f"What {view.words.name(result.features[j])} does here at each row's own value, "
            "beyond what it does everywhere"
        )
        yield _map(view, result, result.with_location[:, j], what)


@card("interactions", "Whose effect depends on the place", order=23, tab=TAB, when=_possible)
def by_place(view: View) -> Iterator[Any]:
    if result := _result(view):
        words, sizes = view.words, _sizes(view, result)
        top, primary = largest_first(sizes, 10), abs(view.pick(result.primary)).mean(axis=0)
        texts = [words.shift(sizes[j], False) for j in top]
        figure = bars(
            [words.name(result.features[j]) for j in top], sizes[top] * words.factor, texts, capital(words.unit)
        )
        figure["data"][0] |= clicks(None, feature=[result.features[j] for j in top])
        numbers = {"feature": result.features, "with location": sizes, "primary": primary}
        yield Chart(figure, "Mean size of each feature's joint effect with the place. Click one for its map.", numbers)
