"""For cards that give each feature a line of controls, of which a wide table has too many."""

from collections.abc import Sequence

import dash_mantine_components as dmc

from components import controls
from components.parts import Tools
from components.view import View
from explainers.ranking import largest_first

MOST_LINES = 25


def by_weight(view: View) -> list[str]:
    """All features, with those first that move the chosen row's prediction most."""
    shap = view.ask(view.row_shap)
    players = [shap.features[j] for j in largest_first(abs(shap.values[0]).sum(axis=1))]
    return [name for player in players for name in view.preferences.groups.get(player, (player,))]


def few_of(view: View, names: Sequence[str], first: Sequence[str] = ()) -> tuple[list[str], Tools]:
    """The names to show, and the search field that reaches the others."""
    if len(names) <= MOST_LINES:
        return list(names), Tools([])
    words, text, known = view.words_on("response"), view.get("find"), set(names)
    ranked = [name for name in dict.fromkeys((*first, *by_weight(view), *names)) if name in known]
    search = dmc.TextInput(
        id=controls.bound(view, "find"),
        value=text,
        placeholder=f"Search {len(names):,} features",
        debounce=True,
        **{"aria-label": "Search the features"},
    )
    found = [name for name in ranked if text.lower() in f"{name}\n{words.name(name)}".lower()]
    return found[:MOST_LINES], Tools([search], "title")
