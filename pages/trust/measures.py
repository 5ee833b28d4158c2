"""Importance by each kind of question, and the noise floor. Trust and Importance both show them."""

from collections.abc import Iterator
from typing import Any

import msgspec
import numpy as np

from components import controls
from components.cards import card
from components.drivers import left_out, linked
from components.figures.base import MUTED, UP, bars
from components.parts import Chart, Tools, caveats, finding, headline, link, quiet, table
from components.view import View
from components.words import aligned, counted
from explainers.methods.importance import MOST_REFITTED, PREDICTION_CHANGE, REFIT_KINDS, Importance
from explainers.methods.support import CorrelationSettings
from explainers.ranking import largest_first, ranks
from pages.importance.measures import metric_titles, most_features, shuffle_settings
from pages.trust.asking import floor_settings, offer, on_request, shortlist, unseen

CORRELATED, NOISE = "Correlated features", "Noise"
REFIT_REPEATS = 3
KINDS = {
    "permutation": ("Plain shuffle", "How much does this model lean on the feature, even in rows that never occur?"),
    "conditional": ("Conditional shuffle", "What does the feature add for this model, beyond the features tied to it?"),
    "grouped": ("Grouped shuffle", "How much does this model lean on a set of tied features as a whole?"),
    "drop_column": ("Drop and refit", "How much worse would a new model be, had the feature never been collected?"),
    "permute_refit": ("Shuffle and refit", "How much worse would a new model be, with noise in the feature's place?"),
}


def measured(view: View, kind: Any) -> Importance | None:
    settings = msgspec.structs.replace(shuffle_settings(view), kind=kind, only=shortlist(view))
    if kind in REFIT_KINDS:
        return on_request(view, kind, msgspec.structs.replace(settings, repeats=REFIT_REPEATS))
    return view.ask(settings)


def narrowed(view: View) -> str:
    only = shortlist(view)
    return f" Only the {len(only)} features with the largest mean |SHAP| were measured." if only else ""


def _refit_offer(view: View, kind: str) -> list[Any]:
    copies = (min(len(view.profile.features), MOST_REFITTED) + 1) * REFIT_REPEATS
    return offer(view, kind, f"Refit about {copies} copies")


def _axis(view: View, metric: str) -> str:
    if metric == PREDICTION_CHANGE:
        return "Mean change of the model's outputs"
    return f"{metric_titles(view)[metric]} {'added' if metric.startswith('neg_') else 'lost'}"


def _labels(view: View, result: Importance, top: np.ndarray) -> tuple[list[str], list[str]]:
    """What to call these players, and the feature that each leads to."""
    names = [result.features[j] for j in top]
    return [view.words.name(name) for name in names], [result.groups.get(name, (name,))[0] for name in names]


def one_kind(view: View) -> Iterator[Any]:
    titles = {kind: title for kind, (title, _) in KINDS.items() if kind != "permutation"}
    kind = view.choice("kind", titles)
    yield Tools([controls.select(view, "kind", "Kind", titles, kind)], "title")
    yield KINDS[kind][1]
    if (result := measured(view, kind)) is None:
        yield _refit_offer(view, kind)
        return
    top = largest_first(result.mean, most_features(view))
    labels, features = _labels(view, result, top)
    how = (
        "splits. Copies are refitted on the uploaded rows, and scored on a quarter held out"
        if kind in REFIT_KINDS
        else "shuffles"
    )
    yield Chart(
        bars(
            labels, result.mean[top], aligned(result.mean[top]), _axis(view, result.metric), result.std[top], features
        ),
        f"On {view.rows_used(len(result.rows))}, ± the standard deviation of {result.drops.shape[1]} {how}."
        + left_out(len(result.features), len(top))
        + narrowed(view),
        {"feature": result.features, "mean": result.mean, "standard deviation": result.std},
    )
    yield caveats(result)
    if flagged := view.ask(CorrelationSettings(view.cohort)).flagged:
        evidence = link("rows with no data nearby", "trust", tab=CORRELATED)
        yield finding("warning", ["A plain shuffle of ", *linked(view, list(flagged[:5])), " makes ", evidence, "."])


@card("trust", "The same features, by five questions", order=14, tab=CORRELATED, media=("table",))
def questions(view: View) -> Iterator[Any]:
    results = {kind: measured(view, kind) for kind in KINDS}
    plain = results["permutation"]
    assert plain is not None
    columns = {}
    for kind, result in results.items():
        if result is not None:
            cells = [f"{text} (#{place})" for text, place in zip(aligned(result.mean), ranks(result.mean), strict=True)]
            own = dict(zip(result.features, cells, strict=True))
            members = {
                member: f"{own[group]} as a group"
                for group in result.groups
                if group in own
                for member in result.groups[group]
            }
            columns[KINDS[kind][0]] = members | own
    names = [plain.features[j] for j in largest_first(plain.mean, most_features(view))]
    lines = [[*linked(view, [name]), *(cells.get(name, "–") for cells in columns.values())] for name in names]
    yield table(["Feature", *columns], lines, numeric=range(1, 6))
    yield quiet(
        f"{_axis(view, plain.metric)}, and rank, on {view.rows_used(len(plain.rows))}. Refits use the uploaded rows."
    )
    offers = {kind: [] if result else _refit_offer(view, kind) for kind, result in results.items()}
    yield table(["Measure", "The question that it answers", ""], [[*KINDS[kind], offers[kind]] for kind in KINDS])


def floored(view: View) -> tuple[Importance, bool]:
    """The noise floor, and whether its rows were new to the model that was scored."""
    refitted = None if unseen(view) else on_request(view, "noise", floor_settings(view, refit=True))
    return refitted or view.ask(floor_settings(view)), unseen(view) or refitted is not None


def noisy(result: Importance) -> list[str]:
    """Features that the model uses to no purpose."""
    assert result.floor is not None
    return [
        name
        for name, idle, std in zip(result.features, result.mean <= result.floor, result.std, strict=True)
        if idle and std
    ]


def floor_chart(view: View) -> Iterator[Any]:
    result, fair = floored(view)
    assert result.floor is not None
    top, above = largest_first(result.mean, most_features(view)), result.mean > result.floor
    labels, features = _labels(view, result, top)
    notes = ["" if above[j] else " like noise" if result.std[j] else " no effect" for j in top]
    texts = [text + note for text, note in zip(aligned(result.mean[top]), notes, strict=True)]
    colours = [UP if above[j] else MUTED for j in top]
    figure = bars(labels, result.mean[top], texts, _axis(view, result.metric), features=features, colours=colours)
    marker = {"symbol": "line-ns", "size": 22, "line": {"color": "#212529", "width": 1.5}}
    marks = {"type": "scatter", "mode": "markers", "x": result.floor[top], "y": list(range(len(top))), "marker": marker}
    figure["data"].append(marks | {"hoverinfo": "skip"})
    figure["data"][1] |= {"x": np.maximum(result.mean, result.floor)[top], "textposition": "middle right"}
    whose = "" if unseen(view) or not fair else ", held out from a copy that was refitted on the other uploaded rows"
    yield Chart(
        figure,
        f"The tick is the noise floor: a random column of the same values stays below it 39 times in 40. From "
        f"{result.drops.shape[1]} shuffles of {view.rows_used(len(result.rows))}{whose}."
        + left_out(len(above), len(top))
        + narrowed(view),
        {"feature": result.features, "mean": result.mean, "noise floor": result.floor},
    )
    if not fair:
        text = "If the model was trained on these rows, noise that it has learnt by heart clears the floor. "
        yield finding("neutral", [text, *offer(view, "noise", "Refit one copy and test it on held-out rows")])


@card("trust", region="head", order=20, tab=NOISE, media=("table",))
def noise_answer(view: View) -> Iterator[Any]:
    idle = noisy(floored(view)[0])
    if not idle:
        yield headline("Every feature that has an effect does better than a random column")
        yield quiet(narrowed(view))
        return
    yield headline(
        f"{counted(len(idle), 'feature')} {'does' if len(idle) == 1 else 'do'} no better than a random column"
    )
    yield [
        "The model reacts to ",
        *linked(view, idle[:8]),
        f"{' and others' * (len(idle) > 8)}, but on these rows it scores as well with the values shuffled. "
        "Do not read meaning into such an effect, though more rows may yet confirm a weak one.",
    ]


@card("trust", "Each feature against its noise floor", order=21, tab=NOISE, media=("table",))
def noise(view: View) -> Iterator[Any]:
    yield from floor_chart(view)
