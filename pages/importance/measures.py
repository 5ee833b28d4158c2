"""Each measure of importance, and their ranks side by side."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from components import controls
from components.cards import card
from components.drivers import drivers_chart, left_out, linked, mean_sizes, top_drivers
from components.figures.base import DOWN, MUTED, UP, bars
from components.figures.beeswarm import beeswarm
from components.parts import Chart, Tools, finding, headline, link, quiet, table
from components.reasons import provenance
from components.view import View
from components.words import aligned, listed, number, percent
from explainers.methods.importance import PREDICTION_CHANGE, ImportanceSettings
from explainers.methods.performance import PerformanceSettings
from explainers.methods.rows import ColumnsSettings
from explainers.methods.weights import WeightsSettings
from explainers.metrics import METRICS, offered
from explainers.ranking import largest_first, ranks
from explainers.selection import sample

SWARM_DOTS = 4000


def most_features(view: View) -> int:
    return int(view.number("top", 15, 1, 200))


def metric_titles(view: View) -> dict[str, str]:
    scored = offered(view.about) if view.profile.target_columns else []
    return {name: METRICS[name].title for name in scored} | {PREDICTION_CHANGE: "Change in prediction"}


def shuffle_settings(view: View) -> ImportanceSettings:
    # A cohort of one class has no AUC, so it starts from the first metric that it does have.
    scored = view.cohort is not None and len(metric_titles(view)) > 1
    default = view.ask(PerformanceSettings(view.cohort, view.threshold)).scores[0].metric if scored else None
    return ImportanceSettings(
        metric=view.choice("metric", metric_titles(view), default),
        repeats=int(view.number("repeats", 5, 1, 50)),
        rows=view.cohort,
        groups=view.preferences.groups,
        threshold=view.threshold,
    )


@card("importance", region="head", order=0)
def answer(view: View) -> Iterator[Any]:
    top, words = top_drivers(view), view.words
    if not top:
        yield headline("No feature moves the model's prediction on these rows")
        return
    yield headline(f"The model relies most on {listed([words.name(feature) for feature in top])}")
    sizes = np.sort(mean_sizes(view, view.ask(view.table_shap)))
    unused = (
        f" Nothing comes from {np.count_nonzero(sizes == 0)} of the {len(sizes)} features."
        if (sizes == 0).any()
        else ""
    )
    share = percent(sizes[-len(top) :].sum() / sizes.sum(), 0)
    yield [f"Of all the movement in the {words.quantity}, {share} comes from ", *linked(view, top), f".{unused}"]


@card("importance", "How far each feature moves predictions", region="half", order=1)
def shap_sizes(view: View) -> Iterator[Any]:
    yield Tools([controls.scale_switch(view)], "title")
    yield Tools([controls.number_input(view, "top", "Features shown", most_features(view), min=1, max=200)], "folded")
    yield drivers_chart(view, most_features(view))


@card("importance", "What shuffling each feature costs", region="half", order=2)
def permutation(view: View) -> Iterator[Any]:
    settings, titles = shuffle_settings(view), metric_titles(view)
    yield Tools([controls.select(view, "metric", "Metric", titles, settings.metric)], "title")
    yield Tools([controls.number_input(view, "repeats", "Repeats", settings.repeats, min=1, max=50)], "folded")
    result = view.ask(settings)
    top = largest_first(result.mean, most_features(view))
    names, metric = [result.features[j] for j in top], result.metric
    axis = f"{titles[metric]} {'added' if metric.startswith('neg_') else 'lost'}"
    unshuffled = f" Unshuffled, it is {number(abs(result.baseline) if metric.startswith('neg_') else result.baseline)}."
    if metric == PREDICTION_CHANGE:
        axis, unshuffled = "Mean change of the model's outputs", " This needs no target."
    texts = aligned(result.mean[top])
    figure = bars([view.words.name(name) for name in names], result.mean[top], texts, axis, result.std[top], names)
    caption = (
        f"Permutation importance on {view.rows_used(len(result.rows))}, ± the standard deviation of "
        f"{settings.repeats} shuffles.{unshuffled}{left_out(len(result.features), len(top))}"
    )
    yield Chart(figure, caption, {"feature": result.features, "mean": result.mean, "standard deviation": result.std})


@card("importance", "Which values push which way", order=10)
def swarm(view: View) -> Iterator[Any]:
    shap = view.ask(view.table_shap)
    top = largest_first(mean_sizes(view, shap), min(most_features(view), 40))
    shown, names = sample(np.arange(len(shap.rows)), SWARM_DOTS // len(top)), [shap.features[j] for j in top]
    alone = tuple(name for name in names if name not in view.preferences.groups)
    columns = view.ask(ColumnsSettings(alone, tuple(shap.rows[shown].tolist())))
    values = view.pick(shap.values)
    caption = (
        f"Dots for {view.rows_used(len(shown))}; grey ones are categories or missing. {provenance(shap)} "
        "Click a dot for its row, or draw around some for a cohort."
    )
    figure = beeswarm(view.words, names, values[shown][:, top], columns)
    yield Chart(
        figure, caption, lambda: {"position in the table": shap.rows} | dict(zip(shap.features, values.T, strict=True))
    )


def _own_measure(view: View) -> tuple[str, str, np.ndarray, np.ndarray] | None:
    """The estimator's own importance, if it has one: its name, its definition, its values and which have a sign."""
    result = view.ask(WeightsSettings(view.cohort, view.preferences.groups))
    if result.standardised is not None and result.signed is not None:
        unit = view.words_on("link" if view.about.link else "response").quantity
        definition = (
            f"The change in {unit} for one standard deviation of the feature. Grey ones have no single direction."
        )
        return "Standardised coefficient", definition, view.pick(result.standardised), result.signed
    if result.impurity is not None:
        definition = "The feature's share of the gain of all splits, in training."
        return "Impurity (biased)", definition, result.impurity, np.zeros(len(result.features), bool)
    return None


@card("importance", "Ranks side by side", region="half", order=20)
def side_by_side(view: View) -> Iterator[Any]:
    shap, shuffled, own = view.ask(view.table_shap), view.ask(shuffle_settings(view)), _own_measure(view)
    measures = [
        ("Mean |SHAP|", "How far it moves single predictions.", mean_sizes(view, shap)),
        ("Permutation", "What is lost when its values are shuffled among the rows.", shuffled.mean),
        *([(own[0], own[1].partition(" Grey")[0], abs(own[2]))] if own else []),
    ]
    places = np.array([ranks(values) for _, _, values in measures]).T
    lines = [
        [link(view.words.name(shap.features[j]), "effects", feature=shap.features[j]), *map(str, places[j])]
        for j in largest_first(measures[0][2], most_features(view))
    ]
    yield table(["Feature", *(name for name, _, _ in measures)], lines, numeric=range(1, 4))
    yield quiet(" ".join(f"{name}: {definition[0].lower()}{definition[1:]}" for name, definition, _ in measures))


@card("importance", "What the estimator itself reports", region="half", order=21)
def own_measure(view: View) -> Iterator[Any]:
    if (own := _own_measure(view)) is None:
        return
    name, definition, values, signed = own
    features = view.ask(WeightsSettings(view.cohort, view.preferences.groups)).features
    values = np.where(signed, values, abs(values))
    top = largest_first(abs(values), most_features(view))
    names, colours = [features[j] for j in top], [(UP if values[j] > 0 else DOWN) if signed[j] else MUTED for j in top]
    labels, texts = [view.words.name(each) for each in names], aligned(values[top])
    figure = bars(labels, values[top], texts, name, features=names, colours=colours)
    yield Chart(figure, definition + left_out(len(features), len(top)), {"feature": features, name.lower(): values})
    if name.startswith("Impurity"):
        yield finding("warning", "Biased: it favours features with many distinct values, even ones that mean nothing.")
