"""The pairs that act together most, and the chosen pair's joint and main effects."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from components import controls
from components.cards import card
from components.dependence import column_of, dependence_plot, drawn_rows, pairs_settings, player_of
from components.figures import dots
from components.figures import pairs as figures
from components.figures.effects import pair_heatmap
from components.parts import Chart, Tools, caveats, headline, joined, link
from components.view import View
from components.words import capital, counted, percent
from explainers.methods.ice import PairSettings
from explainers.methods.pairs import PairEffects, PairEffectsSettings, Pairs
from models.errors import Inapplicable

LISTED, ON_HEATMAP = 8, 14


def provenance(view: View, result: Any) -> str:
    how = "Sampled" if result.algorithm == "sampled" else "Exact"
    return (
        f"{how} interaction values of {view.rows_used(len(result.rows))}, "
        f"against {counted(len(result.background), 'background row')}."
    )


def _players(view: View) -> list[str]:
    return list(dict.fromkeys(player_of(view, each.name) for each in view.profile.features))


def _has_pairs(view: View) -> bool:
    return len(_players(view)) > 1


def _chosen(view: View) -> tuple[str, str]:
    """The pair in the URL; or the chosen feature with its strongest partner; or the strongest pair."""
    players, (first, second) = _players(view), (player_of(view, view.get(name)) for name in ("feature", "other"))
    if first in players and second in players and first != second:
        return first, second
    found = view.ask(pairs_settings(view))
    if first not in players:
        others = [name for pair in found.pairs[:1] for name in (pair.first, pair.second)] + list(found.features)
        first = (found.partner(second) if second in players else None) or next(
            name for name in others if name != second
        )
    if second not in players or second == first:
        second = found.partner(first) or next(name for name in found.features if name != first)
    return first, second


def _effects(view: View) -> PairEffects:
    return view.ask(PairEffectsSettings(*_chosen(view), view.cohort, view.scale, view.preferences.groups))


@card("interactions", region="head", order=0)
def answer(view: View) -> Iterator[Any]:
    found, words = view.ask(pairs_settings(view)), view.words
    if not found.pairs:
        yield headline("No two features act together")
        yield f"The {words.quantity} is a plain sum of one effect for each feature, on these rows."
        return
    strong = [pair for pair in found.pairs if pair.strong]
    top, *more = strong or found.pairs[:1]
    both = f"{words.name(top.first)} and {words.name(top.second)}"
    yield headline(f"{capital(both)} act together" if strong else "No pair of features acts strongly together")
    size = f"{words.shift(top.joint, signed=False)}{' points' if words.chance else ''}"
    sentences: list[Any] = [
        "Together they move" if strong else f"The largest, {both}, moves",
        f" the {words.quantity} by {size} on average, beyond what each does alone. ",
        f"That is {percent(top.relative, 0)} of their typical Shapley value.",
    ]
    links = [
        link(f"{words.name(pair.first)} × {words.name(pair.second)}", feature=pair.first, other=pair.second)
        for pair in more[:3]
    ]
    yield sentences + ([" Also strong: ", *joined(links), "."] if links else [])
    yield caveats(found)


@card("interactions", "Their joint effect", region="main", order=1, when=_has_pairs)
def joint(view: View) -> Iterator[Any]:
    (first, second), words, players = _chosen(view), view.words, _players(view)
    pickers = [
        controls.feature_select(view, first, among=players),
        controls.feature_select(view, second, "other", "With", [name for name in players if name != first]),
    ]
    yield Tools([*pickers, controls.scale_switch(view)], "title")
    effects, features = _effects(view), [column_of(view, name) for name in (first, second)]
    shown, columns = drawn_rows(view, effects.rows, features)
    values = view.pick(effects.joint[shown])
    figure, note = dots.dependence(words, columns, features[0], values, "Joint effect", features[1])
    caption = (
        f"What the pair adds to its two main effects, in {words.unit}.{note} {provenance(view, effects)} {dots.HINT}"
    )
    yield Chart(figure, caption, {"position in the table": columns.rows, **columns.values, "joint effect": values})


def _pooled(found: Pairs) -> str:
    return f" The {found.pooled:,} least important features played as one, and are left out." if found.pooled else ""


@card("interactions", "Strongest pairs", region="side", order=2, when=_has_pairs)
def ranked(view: View) -> Iterator[Any]:
    found, words = view.ask(pairs_settings(view)), view.words
    if found.pairs:
        noise = f" One row's value is sampled to ±{words.shift(found.noise, False)}." if found.noise else ""
        bend = " The bend of a probability gives every pair some." if words.chance else ""
        numbers = {name: [getattr(pair, name) for pair in found.pairs] for name in found.pairs[0].__struct_fields__}
        caption = f"Mean size of the joint effect.{bend}{noise}{_pooled(found)} Click a pair."
        yield Chart(figures.ranked(words, found.pairs[:LISTED], set(_chosen(view))), caption, numbers)


@card("interactions", "What the model says as both change", region="half", order=3, when=_has_pairs)
def surface(view: View) -> Iterator[Any]:
    first, second = _chosen(view)
    if groups := {first, second} & set(view.preferences.groups):
        raise Inapplicable(f"{groups.pop()} is a group of features, so it has no one value to change.")
    result = view.ask(PairSettings(first, second, rows=view.cohort, scale=view.scale))
    values, (across, down) = view.pick(result.values), result.grids
    numbers = {first: [value for value in across for _ in down], second: down * len(across), "average": values.ravel()}
    caption = (
        f"{capital(view.words.quantity)}, averaged over {view.rows_used(len(result.rows))}. Steps follow the data."
    )
    yield Chart(pair_heatmap(view.words, result.features, result.grids, values), caption, numbers)


@card("interactions", "All pairs", region="half", order=4, when=_has_pairs)
def matrix(view: View) -> Iterator[Any]:
    found = view.ask(pairs_settings(view))
    if not found.pairs:
        return
    paired = dict.fromkeys(name for pair in found.pairs for name in (pair.first, pair.second))
    places = sorted(found.features.index(name) for name in list(paired)[:ON_HEATMAP])
    figure = figures.heatmap(view.words, [found.features[j] for j in places], found.sizes[np.ix_(places, places)])
    caption = (
        f"Mean size of the joint effect, in {view.words.unit}, "
        f"for the {len(places)} features that act most with others. Click a pair."
    )
    yield Chart(figure, caption, lambda: {"": found.features} | dict(zip(found.features, found.sizes, strict=True)))


def _main_effect(view: View, side: int) -> Chart:
    effects, words = _effects(view), view.words
    player = effects.features[side]
    shown, columns = drawn_rows(view, effects.rows, [column_of(view, player)], dots.MOST_DOTS // 3)
    values = view.pick(effects.main[shown, side])
    figure, note = dots.dependence(words, columns, column_of(view, player), values, "Main effect", height=280)
    caption = f"The Shapley value of {words.name(player)} without its share of any pair, in {words.unit}.{note}"
    return Chart(figure, caption, {"position in the table": columns.rows, **columns.values, "main effect": values})


@card("interactions", "Main effect of the first", region="half", order=5, when=_has_pairs)
def first_alone(view: View) -> Iterator[Any]:
    yield _main_effect(view, 0)


@card("interactions", "Main effect of the second", region="half", order=6, when=_has_pairs)
def second_alone(view: View) -> Iterator[Any]:
    yield _main_effect(view, 1)


@card("interactions", "Shapley values of the first", order=7, when=_has_pairs)
def dependence(view: View) -> Iterator[Any]:
    yield from dependence_plot(view, column_of(view, _chosen(view)[0]))
