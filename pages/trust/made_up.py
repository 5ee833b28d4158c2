"""Whether the model acts on an explainer's made-up rows as it does on real ones."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from components.cards import card
from components.figures.comparison import paired_bars
from components.parts import Chart, headline, quiet
from components.view import View
from components.words import Words, number, percent
from explainers.methods.scaffolding import Scaffolding, ScaffoldingSettings
from explainers.ranking import largest_first

TAB = "Made-up rows"
PLACE: dict[str, Any] = {"tab": TAB, "media": ("table",)}


def evidence(words: Words, result: Scaffolding) -> str:
    real = f"A stand-in fitted on real rows follows the model with R² {number(round(result.fidelity, 2))}"
    if result.verdict == "inconclusive":
        return f"{real}, which is too little for it to be a witness."
    worst = max(result.witnesses, key=lambda each: (each.flagged, each.disagreement))
    made_up = f"{real}, and with {number(round(worst.fidelity, 2))} on {worst.explainer}'s made-up rows."
    if result.hidden is None:
        return f"{made_up} The two give {percent(1 - worst.disagreement, 0)} of the credit to the same features."
    j = result.features.index(result.hidden)
    name, earned, given = words.name(result.hidden), percent(worst.stand_in[j], 0), percent(worst.model[j], 0)
    return f"{made_up} It gives {name} {earned} of the credit; {worst.explainer} on the model gives it {given}."


@card("trust", region="head", order=50, **PLACE)
def made_up_answer(view: View) -> Iterator[Any]:
    result = view.ask(ScaffoldingSettings(view.output))
    yield headline(
        {
            "flagged": "The model acts differently on an explainer's rows than on real ones",
            "passed": "No sign that the model treats an explainer's rows differently",
            "inconclusive": "This check cannot tell for this model",
        }[result.verdict]
    )
    yield evidence(view.words, result)
    yield quiet(
        "SHAP and LIME ask about rows mixed from real ones, and a model can be built to notice those and hide behind "
        "another rule. An honest model can also go astray far from its data, so a flag is a warning, not proof."
    )


def _credit(view: View, position: int) -> Iterator[Any]:
    result = view.ask(ScaffoldingSettings(view.output))
    witness = result.witnesses[position]
    top = largest_first(np.maximum(witness.model, witness.stand_in), 8)
    labels = [view.words.name(result.features[j]) for j in top]
    shares = [(100 * each[top]).round(1) for each in (witness.model, witness.stand_in)]
    yield Chart(
        paired_bars(labels, shares, ("The model", "The stand-in from real rows"), "Share of the credit", "%"),
        f"Both are explained with the same samples, and {percent(witness.disagreement, 0)} of the credit differs. "
        f"The stand-in is boosted trees, fitted on three quarters of {result.rows:,} rows of the whole table.",
        {"feature": result.features, "model": witness.model, "stand-in": witness.stand_in},
    )


@card("trust", "By SHAP", region="half", order=51, **PLACE)
def by_shap(view: View) -> Iterator[Any]:
    yield from _credit(view, 0)


@card("trust", "By LIME", region="half", order=52, **PLACE)
def by_lime(view: View) -> Iterator[Any]:
    yield from _credit(view, 1)
