"""The SHAP dependence plot, as the Effects and Interactions pages show it."""

from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np

from components import controls
from components.figures import dots
from components.parts import Chart, Tools, link
from components.reasons import provenance
from components.view import View
from explainers.methods.pairs import PairsSettings
from explainers.methods.rows import Columns, ColumnsSettings
from explainers.selection import sample


def pairs_settings(view: View) -> PairsSettings:
    return PairsSettings(view.cohort, view.table_scale, view.preferences.groups, view.output)


def plottable(view: View) -> list[str]:
    return [each.name for each in view.profile.features if each.kind in ("number", "date", "category")]


def player_of(view: View, feature: str) -> str:
    return next((name for name, members in view.preferences.groups.items() if feature in members), feature)


def column_of(view: View, player: str) -> str:
    """The feature that stands for a player on an axis: a group's first."""
    return view.preferences.groups.get(player, (player,))[0]


def partner_of(view: View, feature: str) -> str | None:
    """The feature with which this one acts most."""
    if len({player_of(view, each.name) for each in view.profile.features}) < 2:
        return None
    partner = view.ask(pairs_settings(view)).partner(player_of(view, feature))
    return column_of(view, partner) if partner and column_of(view, partner) in plottable(view) else None


def drawn_rows(
    view: View, rows: np.ndarray, features: Sequence[str | None], most: int = dots.MOST_DOTS
) -> tuple[np.ndarray, Columns]:
    """The places of as many of the rows as a figure can hold, and their values."""
    shown = sample(np.arange(len(rows)), most)
    return shown, view.ask(ColumnsSettings(tuple(filter(None, features)), tuple(rows[shown].tolist())))


def dependence_plot(view: View, feature: str, to_pair: bool = False) -> Iterator[Any]:
    words, shap, player = view.words, view.ask(view.table_shap), player_of(view, feature)
    others = [name for name in plottable(view) if name != feature]
    chosen = view.get("colour") in others
    partner = view.get("colour") if chosen else partner_of(view, feature)
    if others:
        yield Tools([controls.feature_select(view, partner, "colour", "Colour", others)], "title")
    shown, columns = drawn_rows(view, shap.rows, (feature, partner))
    values = view.pick(shap.values[shown, shap.features.index(player)])
    figure, note = dots.dependence(words, columns, feature, values, f"Shapley value of {words.name(player)}", partner)
    why = "" if chosen or not partner else f" Coloured by {words.name(partner)}, with which it acts most."
    caption = f"In {words.unit}, for {view.rows_used(len(shown))}.{why}{note} {provenance(shap)} {dots.HINT}"
    yield Chart(figure, caption, {"position in the table": columns.rows, **columns.values, "shapley value": values})
    if to_pair and partner:
        pair = f"{words.name(feature)} and {words.name(partner)}"
        yield [link(f"How {pair} act together →", "interactions", feature=feature, other=partner)]
