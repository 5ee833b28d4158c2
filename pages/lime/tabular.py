"""LIME for a row of a table: its weights, how far to trust them, and whether SHAP agrees."""

from collections.abc import Iterator
from typing import Any

import msgspec

from components import controls
from components.cards import card
from components.drivers import linked
from components.figures import lime as figures
from components.figures.base import bars
from components.parts import Chart, Tools, caveats, finding, headline, link, quiet, table
from components.view import View
from components.words import Words, capital, listed, percent
from explainers.methods.lime import Lime, LimeSettings, LimeWidthsSettings
from explainers.ranking import largest_first, leaders, shared_leaders
from explainers.selection import Condition


def has_columns(view: View) -> bool:
    return any(feature.kind not in ("text", "image") for feature in view.profile.features)


def lime_settings(view: View) -> LimeSettings:
    return LimeSettings(
        view.row.row,
        output=view.output,
        scale=view.scale,
        most=int(view.number("most", 10, 1, 100)),
        width=view.number("width", 0, 0.1, 1000) or None,
        seed=int(view.number("seed", 0, 0, 1 << 31)),
    )


def _by_name(lime: Lime) -> dict[str, float]:
    return dict(zip(lime.features, lime.weights.tolist(), strict=True))


def _bin(words: Words, conditions: tuple[Condition, ...]) -> str:
    if len(conditions) == 1:
        return words.condition(conditions[0])
    low, high = (words.value(each.feature, each.value) for each in conditions)  # type: ignore[arg-type]
    return f"{low} < {words.name(conditions[0].feature)} ≤ {high}"


@card("lime", region="head", order=0, when=has_columns)
def answer(view: View) -> Iterator[Any]:
    lime, words = view.ask(lime_settings(view)), view.words
    top = [words.name(name) for name in leaders(_by_name(lime), 3)]
    yield headline(f"Around {view.row.label}, LIME points to {listed(top) or 'no feature'}")
    yield (
        f"LIME fits a simple stand-in to the model's answers on made-up rows. This one accounts for "
        f"{percent(max(lime.r2, 0), 0)} of the variation on others that it has not seen. It puts this row's "
        f"{words.quantity} at {words.amount(lime.surrogate)}, and the model at {words.amount(lime.prediction)}."
    )
    yield caveats(lime)


@card("lime", "The stand-in's weights", region="main", order=1, when=has_columns)
def weights(view: View) -> Iterator[Any]:
    settings, words = lime_settings(view), view.words
    inputs = [
        controls.number_input(view, "most", "Features", settings.most, min=1, max=100),
        controls.number_input(view, "seed", "Seed", settings.seed, min=0),
    ]
    yield Tools([*inputs, controls.scale_switch(view)], "folded")
    lime = view.ask(settings)
    top = [j for j in largest_first(abs(lime.weights), settings.most) if lime.weights[j]]
    figure = bars(
        [_bin(words, lime.bins[j]) for j in top],
        lime.weights[top] * words.factor,
        [words.shift(weight) for weight in lime.weights[top]],
        capital(words.unit),
        lime.spread[top] * words.factor,
        [lime.features[j] for j in top],
    )
    caption = (
        f"What being in the row's range adds, against being outside it. {settings.samples:,} samples of observed "
        f"values, kernel width {lime.width:.2f}; ± the standard deviation across {settings.repeats} seeds."
    )
    bins = [_bin(words, conditions) for conditions in lime.bins]
    yield Chart(
        figure, caption, {"feature": lime.features, "range": bins, "weight": lime.weights, "spread": lime.spread}
    )


@card("lime", "Does it follow the model?", region="side", order=2, when=has_columns)
def fidelity(view: View) -> Iterator[Any]:
    lime = view.ask(lime_settings(view))
    caption = f"Held-out samples, larger when nearer the row, which is orange. Weighted R² {lime.r2:.2f}."
    numbers = dict(zip(("model", "stand-in", "weight"), lime.held_out.T, strict=True))
    yield Chart(figures.fidelity(view.words, lime, view.row.label), caption, numbers)


@card("lime", "How the answer moves with the kernel's width", region="half", order=3, when=has_columns)
def widths(view: View) -> Iterator[Any]:
    settings = lime_settings(view)
    result = view.ask(LimeWidthsSettings(msgspec.structs.replace(settings, width=None)))
    width = settings.width or view.ask(settings).width
    low, high = (round(float(end), 1) for end in result.widths[[0, -1]])
    yield Tools([controls.slider(view, "width", "Kernel width", round(width, 2), max(low, 0.1), high, 0.05)])
    caption = f"Weights in {view.words.unit}. A narrow kernel listens only to the samples most like the row."
    numbers = {"kernel width": result.widths, "held-out R²": result.r2} | dict(
        zip(result.features, result.weights.T, strict=True)
    )
    yield Chart(figures.by_width(view.words, result, width), caption, numbers)


@card("lime", "Does SHAP agree?", region="half", order=4, when=has_columns)
def agreement(view: View) -> Iterator[Any]:
    ours, words = _by_name(view.ask(lime_settings(view))), view.words
    shap = view.ask(msgspec.structs.replace(view.row_shap, groups={}, background=None))
    theirs = dict(zip(shap.features, view.pick(shap.values[0]).tolist(), strict=True))
    shared = shared_leaders(ours, theirs)
    if len(shared) == len(leaders(theirs, 3)):
        yield finding("good", "Both name the same top reasons, in the same directions.")
    else:
        yield finding("warning", ["Of their top three reasons they share ", *(linked(view, shared) or ["none"]), "."])
    names = dict.fromkeys([*leaders(theirs, 6), *leaders(ours, 6)])
    lines = [
        [
            link(words.name(name), "effects", feature=name),
            words.shift(ours[name]) if ours[name] else "–",
            words.shift(theirs[name]),
        ]
        for name in names
    ]
    yield table(["Feature", "LIME", "SHAP"], lines, numeric=(1, 2))
    yield quiet("LIME compares the row's range with all other values, and SHAP its exact value with the average row.")
