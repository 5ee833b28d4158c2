"""The model's steps, and the estimator's own view of itself."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from dash import html

from components import controls
from components.cards import card
from components.drivers import left_out
from components.figures.base import bars
from components.outline import outline
from components.parts import Chart, Tools, details, headline, link, quiet, table
from components.view import View
from components.words import Words, aligned, capital, counted, indefinite, listed, number, percent
from explainers.branches import Branch
from explainers.methods.structure import Coefficient, CoefficientSettings, ExemplarSettings, PipelineSettings, Step
from explainers.methods.tree import TreeSettings
from explainers.ranking import largest_first
from pages.trust.asking import if_applicable

ROLES = {
    "impute": "Fills gaps",
    "encode": "Encodes",
    "scale": "Scales",
    "select": "Selects",
    "transform": "Transforms",
    "predict": "Predicts",
}
MOST_SOURCES, MOST_LANES, MOST_BARS, MOST_LINES, MOST_COLUMNS = 24, 40, 15, 300, 10


@card("structure", region="head", order=0)
def answer(view: View) -> Iterator[Any]:
    found, features = view.ask(PipelineSettings()), len(view.profile.features)
    yield headline(f"The model is {indefinite(found.estimator.name)} on {counted(features, 'feature')}")
    steps = list(dict.fromkeys(step.name for lane in found.lanes for step in lane.steps))
    widths = [lane.columns for lane in found.lanes]
    width = "" if None in widths else f", and reach it as {counted(sum(filter(None, widths)), 'column')}"
    way = f"They pass through {listed(steps[:6])}{width}." if steps else "It takes them as they are."
    inner = f" It is built of {listed(found.inner)}." if found.inner else ""
    yield way + inner + (f" It ignores {counted(len(found.dropped), 'feature')}." if found.dropped else "")


def _step(step: Step, most: int = 3) -> html.Div:
    settings = [html.Small(f"{name} = {value}") for name, value in list(step.settings.items())[:most]]
    return html.Div([html.Small(ROLES[step.role]), html.Strong(step.name), *settings], className="step")


def _sources(view: View, names: list[str]) -> html.Div:
    shown = [link(view.words.name(name), "effects", feature=name) for name in names[:MOST_SOURCES]]
    more = [html.Span(f"and {len(names) - MOST_SOURCES:,} more")] * (len(names) > MOST_SOURCES)
    return html.Div(shown + more, className="sources")


@card("structure", "From your columns to the estimator", order=1)
def pipeline(view: View) -> Iterator[Any]:
    found, features, lanes = view.ask(PipelineSettings()), view.profile.features, []
    for lane in found.lanes[:MOST_LANES]:
        steps = [part for step in lane.steps for part in (html.Div(className="arrow"), _step(step))]
        width = html.Span("mixed" if lane.columns is None else counted(lane.columns, "column"))
        sources = _sources(view, [features[j].name for j in lane.features])
        lanes.append(html.Div([sources, *steps, html.Div(width, className="arrow")], className="lane"))
    yield html.Div([html.Div(lanes, className="lanes"), _step(found.estimator, 12)], className="flow", tabIndex="0")
    if len(found.lanes) > MOST_LANES:
        yield quiet(f"The first {MOST_LANES} of {len(found.lanes):,} routes.")
    if found.dropped:
        yield quiet(f"Dropped on the way: {listed([view.words.name(name) for name in found.dropped[:50]])}.")
    yield quiet("Read from the saved model. Most settings that are at their defaults are left out.")


def _term(words: Words, each: Coefficient) -> tuple[str, str]:
    """Its name, and the change that its weight is for."""
    name, level = words.name(each.feature), words.value(each.feature, each.level)
    if each.kind == "level":
        return f"{name} = {level}", f"against {words.value(each.feature, each.reference)}"
    if each.kind == "curve":
        return name, f"from {words.value(each.feature, each.reference)} to {level}; curved"
    if each.kind == "word":
        return f"{name}: “{each.level}”", "for each unit of its count or weight"
    step = "1 day" if words.columns[each.feature].kind == "date" else words.value(each.feature, 1)
    return name, f"for each {step} more"


def _ratio(ratio: float) -> str:
    """Near 1, the digits that matter come late."""
    return "×" + number(ratio, 3 + int(np.clip(-np.log10(abs(ratio - 1) or 1) - 0.5, 0, 6)))


@card("structure", "Its coefficients", order=10)
def coefficients(view: View) -> Iterator[Any]:
    found = if_applicable(view, CoefficientSettings(view.output))
    if found is None or not found.coefficients:
        return
    words, sizes = view.words_on(found.scale), np.array([each.standardised for each in found.coefficients])
    order = largest_first(abs(sizes))
    ranked, terms = [found.coefficients[k] for k in order], [_term(words, found.coefficients[k]) for k in order]
    top, names = sizes[order][:MOST_BARS], [each.feature for each in ranked]
    labels, axis = [name for name, _ in terms], f"{capital(words.quantity)}, for one standard deviation"
    numbers = {"term": labels, "change": [change for _, change in terms]}
    numbers |= {field: [getattr(each, field) for each in ranked] for field in ("weight", "standardised", "ratio")}
    yield Chart(
        bars(labels[:MOST_BARS], top, aligned(top), axis, features=names[:MOST_BARS]),
        "Standardised, so that their sizes can be compared. Each holds the other features fixed."
        + left_out(len(sizes), len(top)).replace("features", "terms"),
        numbers,
    )
    ratios = any(each.ratio is not None for each in ranked)
    headers = ["Term", "Change", capital(words.quantity), *["Odds ratio" if view.about.binary else "Factor"] * ratios]
    lines = [
        [*term, number(each.weight), *["" if each.ratio is None else _ratio(each.ratio)] * ratios]
        for term, each in zip(terms[:MOST_LINES], ranked, strict=False)
    ]
    yield html.H3("In your units")
    yield table(headers, lines[:MOST_BARS], numeric=(2, 3))
    if lines[MOST_BARS:]:
        yield details(f"{len(lines) - MOST_BARS:,} more", table(headers, lines[MOST_BARS:], numeric=(2, 3)))


@card("structure", "Its trees", order=11)
def trees(view: View) -> Iterator[Any]:
    first = if_applicable(view, TreeSettings(depth=1))
    if first is None:
        return
    index, depth = int(view.number("tree", 1, 1, first.trees)) - 1, int(view.number("depth", 3, 1, 8))
    tree, _, node = view.get("node").partition(":")
    start = int(node) if tree == str(index) and node.isdecimal() and len(node) < 10 else 0
    which = controls.number_input(view, "tree", f"Tree, of {first.trees:,}", index + 1, min=1, max=first.trees)
    yield Tools(
        [which if first.trees > 1 else None, controls.number_input(view, "depth", "Levels", depth, min=1, max=8)]
    )
    found = view.ask(TreeSettings(index, view.row.row, start, depth))
    words, about = view.words_on(found.scale), view.about
    outputs = about.outputs_on(found.scale)
    whole = len(found.branches[0].value) == len(outputs)

    def said(branch: Branch) -> str:
        value = float(view.pick(np.array(branch.value))) if whole else branch.value[0]
        return words.amount(value) if found.averaged else words.shift(value)

    quantity = words.quantity if whole else f"{about.link or 'score'} of {view.profile.choices[found.output]}"
    path = [branch for branch in found.branches if branch.on_path]
    if path:
        verb = "gives it" if found.averaged else "adds"
        yield (
            f"{view.row.label} takes the marked path, to a leaf that {verb} {said(path[-1])}. "
            f"{'This part of the tree' if start else 'The tree'} has {found.branches[0].leaves:,} leaves."
        )
    if start:
        yield [link("← Back to the root", node=None)]
    headers = (
        "Training rows" if found.counts_rows else "Weight",
        capital(quantity if found.averaged else f"adds to {quantity}"),
    )
    yield outline(words, found.branches, headers, said, lambda branch, text: link(text, node=f"{index}:{branch.node}"))
    together = (
        f"The model {'averages' if found.averaged else 'adds up'} {found.trees:,} trees, so one says little alone. "
    )
    yield quiet(f"{together * (found.trees > 1)}Splits are in your units. An inner node shows the mean of its leaves.")


# Whoever shares a project shares its table, but not the rows that the model was trained on.
@card("structure", "The training rows that it keeps", order=12, audience="owner")
def exemplars(view: View) -> Iterator[Any]:
    found = if_applicable(view, ExemplarSettings(view.row.row))
    if found is None:
        return
    words, row, features = view.words_on("response"), view.row, view.profile.features[:MOST_COLUMNS]
    if found.kind == "neighbours":
        yield f"It decides {row.label} by the {found.total:,} nearest of its {found.trained:,} training rows."
        weight, note = "Distance", "Distances are the model's own, after its scaling and encoding."
    else:
        split = listed([f"{count:,} of {words.choice(k)}" for k, count in enumerate(found.by_class or ())])
        yield (
            f"{found.total:,} of its {found.trained:,} training rows ({percent(found.total / found.trained, 0)}) are "
            f"support vectors{': ' + split if split else ''}. These weigh most for {row.label}."
        )
        signed = f", towards {words.choice(1)}" if view.about.binary else ""
        weight, note = "Pull", f"A pull is the vector's weight times its kernel with the row{signed}."
    lines: list[list[Any]] = [[html.B(row.label), "", "", *(words.value(f.name, row.values[f.name]) for f in features)]]
    for each in found.exemplars:
        cells = zip(features, each.values, each.exact, strict=False)
        lines.append(
            [
                "Training row" if each.row is None else link(each.label, "row", row=each.row),
                number(each.weight),
                "" if each.outcome is None else words.outcome(np.array([[each.outcome]]), 0),
                *(f"{'' if exact else '≈ '}{words.value(feature.name, value)}" for feature, value, exact in cells),
            ]
        )
    yield table(["Row", weight, "Outcome", *(words.name(feature.name) for feature in features)], lines, numeric=(1,))
    guessed = " ≈ marks the nearest value in your table." * any(
        not all(each.exact[:MOST_COLUMNS]) for each in found.exemplars
    )
    shown = f" The first {len(features)} features." * (len(features) < len(view.profile.features))
    yield quiet(note + guessed + shown)


@card("structure", region="bare", order=13)
def closed(view: View) -> Iterator[Any]:
    views: tuple[Any, ...] = CoefficientSettings(view.output), TreeSettings(depth=1), ExemplarSettings(view.row.row)
    if not any(if_applicable(view, each) for each in views):
        yield quiet("It has no coefficients, trees or stored rows to read. The other pages explain it by its answers.")
