"""Performance, importance, effects and columns, side by side."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import numpy as np
from msgspec.structs import replace

from components import controls
from components.cards import action, card
from components.drivers import left_out, mean_sizes
from components.figures import comparison as figures
from components.figures.base import bars
from components.figures.effects import Sweep
from components.parts import Chart, Tools, address, headline, link, quiet, table
from components.view import View
from components.words import capital, counted, listed, percent, scored
from explainers.comparison import drift, paired
from explainers.methods.ice import IceSettings
from explainers.methods.performance import PerformanceSettings, Score
from explainers.methods.predict import PredictSettings
from explainers.methods.rows import ColumnsSettings
from explainers.metrics import METRICS
from explainers.ranking import largest_first
from explainers.selection import sample
from models.errors import Inapplicable
from pages.compare.pair import Pair, pair_of

MOST_BARS, MOST_POINTS, LISTED_ROWS, MOST_IDS = 12, 2000, 8, 100_000
NOTABLY_MISSING = 0.05


def side(title: str, order: int, region: str = "half") -> Callable[[Any], Any]:
    chosen: dict[str, Any] = {"region": region, "when": lambda view: bool(view.get("other"))}
    return card("report", title, order=order, tab="Compare", media=("table",), **chosen)


@card("report", region="head", order=30, tab="Compare", media=("table",))
def choice(view: View) -> Iterator[Any]:
    others = {
        each.id: f"{each.manifest.name} ({each.manifest.data.name}, {each.manifest.created:%Y-%m-%d})"
        for each in view.workspace.projects
        if each.id != view.project.id
    }
    yield headline("Compare with another version of the model, or with other data")
    if not others:
        yield [link("Upload", ""), " the other model or table as a project of its own, and choose it here."]
        return
    yield Tools([controls.select(view, "other", "Compare with", others, view.get("other") or None, w=480)])
    if not view.get("other"):
        return
    pair = pair_of(view)
    models = "the same model" if pair.same_model else "two models"
    alone = [each.name for own in pair for each in own.profile.features if each.name not in pair.features]
    only = f" Only one of them takes {listed(alone[:8] + ['others'] * (len(alone) > 8))}." if alone else ""
    yield f"This compares {models} on {'the same rows' if pair.same_rows else 'two tables'}.{only}"
    if not pair.same_model and not pair.same_rows:
        yield quiet("A difference may come from either. To tell, make a project of the other model on this table.")
        yield Tools([controls.button(view, "Run the other model on this table", on_this_table)])


@action
def on_this_table(view: View, fields: dict[str, Any]) -> str:
    own, other = view.project, view.workspace.projects.get(view.get("other"))
    with ExitStack() as stack:
        *models, data = [
            (path.name, stack.enter_context(path.open("rb"))) for path in (*other.model_files, own.data_file)
        ]
        # How the table is read stays; how its columns feed the model is the other model's matter.
        feeding = {name: getattr(other.manifest.reading, name) for name in ("columns", "features", "unfolded")}
        made = view.workspace.projects.create(
            models,
            data,
            name=f"{other.manifest.name} on {own.manifest.data.name}",
            reading=replace(own.manifest.reading, **feeding),
            opening=other.manifest.opening,
        )
    return address(other=made.id)


@side("Performance", 31, "wide")
def performance(view: View) -> Iterator[Any]:
    pair = pair_of(view)
    if not all(each.profile.target_columns for each in pair):
        raise Inapplicable("This needs the true outcomes in both projects.")
    one, other = (each.ask(PerformanceSettings(each.cohort, each.threshold)) for each in pair)
    lines = []
    for a, b in ((a, b) for a in one.scores for b in other.scores if a.metric == b.metric):
        apart = a.low > b.high or b.low > a.high
        lines.append(
            [
                METRICS[a.metric].title,
                _score(a),
                _score(b),
                pair.names[b.model > a.model] if apart else "The ranges overlap",
            ]
        )
    yield table(["Measure", *pair.names, "Better"], lines)
    yield quiet(f"On {one.rows:,} and {counted(other.rows, 'row')} with a known outcome, with 95% ranges.")


def _score(score: Score) -> str:
    ends = (score.high, score.low) if score.metric.startswith("neg_") else (score.low, score.high)
    return f"{scored(score.metric, score.model)} ({' to '.join(scored(score.metric, end) for end in ends)})"


@side("What each relies on", 32)
def importance(view: View) -> Iterator[Any]:
    pair = pair_of(view)
    words, results = view.words_on(pair.scale), [each.ask(pair.shap(each)) for each in pair]
    found = [
        dict(zip(shap.features, mean_sizes(each, shap), strict=True)) for each, shap in zip(pair, results, strict=True)
    ]
    features = list(found[0] | found[1])
    sizes = np.array([[each.get(feature, 0) for feature in features] for each in found])
    moved = abs(sizes[0] - sizes[1]).argmax()
    if np.allclose(*sizes):
        yield "Both rely on the features alike."
    else:
        before, after = (words.shift(size, signed=False) for size in sizes[:, moved])
        name = link(words.name(features[moved]), feature=features[moved])
        yield ["They differ most on ", name, f": {before} in {pair.names[0]}, and {after} in {pair.names[1]}."]
    top = largest_first(sizes.max(axis=0), MOST_BARS)
    labels = [words.name(features[j]) for j in top]
    figure = figures.paired_bars(labels, list(sizes[:, top] * words.factor), pair.names, capital(words.unit))
    caption = (
        f"Mean |SHAP| over {len(results[0].rows):,} and {counted(len(results[1].rows), 'row')}, "
        f"each against a background from its own table.{left_out(len(features), len(top))}"
    )
    yield Chart(figure, caption, {"feature": features} | dict(zip(pair.names, sizes, strict=True)))


@side("How each follows a feature", 33)
def effects(view: View) -> Iterator[Any]:
    pair = pair_of(view)
    feature, words = view.feature if view.feature in pair.features else pair.features[0], view.words_on(pair.scale)
    yield Tools([controls.feature_select(view, feature, among=pair.features)], "title")
    results = [each.ask(IceSettings(feature, each.cohort, pair.scale)) for each in pair]
    sweeps = [Sweep(each.words_on(pair.scale), feature, ice.grid) for each, ice in zip(pair, results, strict=True)]
    means = [each.pick(ice.mean) for each, ice in zip(pair, results, strict=True)]
    numbers = {
        "project": [name for name, ice in zip(pair.names, results, strict=True) for _ in ice.grid],
        feature: [value for ice in results for value in ice.grid],
        "average": np.concatenate(means),
    }
    caption = f"Partial dependence, averaged over {len(results[0].rows):,} and {counted(len(results[1].rows), 'row')}."
    yield Chart(figures.paired_curves(sweeps, means, pair.names, capital(words.quantity)), caption, numbers)


@side("Rows on which they disagree most", 34, "wide")
def disagreement(view: View) -> Iterator[Any]:
    pair, words = pair_of(view), view.words_on("response")
    rows, how = _matched(pair)
    results = [each.ask(PredictSettings(threshold=each.threshold)) for each in pair]
    values = [each.pick(result.values)[own] for each, result, own in zip(pair, results, rows, strict=True)]
    decisions = [
        np.array(each.profile.choices)[result.decisions[own]]
        for each, result, own in zip(pair, results, rows, strict=True)
        if result.decisions is not None
    ]
    gaps = abs(values[0] - values[1])
    if not gaps.any() and all(np.array_equal(each, decisions[0]) for each in decisions):
        yield f"They give the same prediction for each of {counted(len(gaps), 'row')}{how}."
        return
    said = f"Over {counted(len(gaps), 'row')}{how}, they are {words.shift(gaps.mean(), signed=False)} apart on average"
    flips = (
        f" They decide {percent((decisions[0] != decisions[1]).mean())} of them differently." if decisions[1:] else ""
    )
    yield f"{said}, in {words.unit}.{flips}"

    top = largest_first(gaps, LISTED_ROWS)
    labels = view.ask(ColumnsSettings(rows=tuple(rows[0][top].tolist()))).labels
    lines = [
        [
            link(label, "row", row=rows[0][i]),
            *(words.amount(values[k][i]) + (f", {decisions[k][i]}" if decisions[1:] else "") for k in (0, 1)),
            words.name(reason),
        ]
        for label, i, reason in zip(labels, top, _main_differences(pair, [own[top] for own in rows]), strict=True)
    ]
    yield table(["Row", *pair.names, "Their reasons differ most on"], lines)
    drawn = np.union1d(top, sample(np.arange(len(gaps)), MOST_POINTS))
    figure = figures.against_each_other(words, rows[0][drawn], [each[drawn] for each in values], pair.names)
    caption = f"{capital(words.quantity)}, for {counted(len(drawn), 'row')}. On the dotted line they agree."
    yield Chart(figure, caption, {"row": rows[0]} | dict(zip(pair.names, values, strict=True)))


def _matched(pair: Pair) -> tuple[list[np.ndarray], str]:
    """Each side's positions of the rows that both have."""
    if pair.same_rows:
        return [pair.one.ask(PredictSettings(pair.one.cohort, threshold=pair.one.threshold)).rows] * 2, ""
    if all(each.profile.id_column for each in pair):
        ids = [
            each.ask(ColumnsSettings(rows=rows, limit=MOST_IDS))
            for each, rows in zip(pair, (pair.one.cohort, None), strict=True)
        ]
        places = paired(ids[0].labels, ids[1].labels)
        if len(places[0]):
            return [each.rows[own] for each, own in zip(ids, places, strict=True)], " with the same ID"
    cause = "The model is the same, and the" if pair.same_model else "The"
    raise Inapplicable(f"{cause} two tables have no ID in common, so no row has two predictions.")


def _main_differences(pair: Pair, rows: list[np.ndarray]) -> list[str]:
    one, other = (
        each.ask(replace(pair.shap(each), rows=tuple(own.tolist()))) for each, own in zip(pair, rows, strict=True)
    )
    features = list(dict.fromkeys(one.features + other.features))
    gaps = np.zeros((len(rows[0]), len(features)))
    for sign, view, shap in ((1, pair.one, one), (-1, pair.other, other)):
        gaps[:, [features.index(name) for name in shap.features]] += sign * view.pick(shap.values)
    return [features[j] for j in abs(gaps).argmax(axis=1)]


@side("How the columns differ", 35, "wide")
def columns(view: View) -> Iterator[Any]:
    pair, words = pair_of(view), view.words_on("response")
    if pair.same_rows:
        return
    gaps = np.array([drift(*(each.profile.column(name) for each in pair)) for name in pair.features])
    missing = [[each.profile.column(name).missing / each.profile.rows for name in pair.features] for each in pair]
    top = [j for j in largest_first(gaps, MOST_BARS) if gaps[j] > 0]
    for name, one, other in zip(pair.features, *missing, strict=True):
        if abs(one - other) >= NOTABLY_MISSING:
            yield f"{words.name(name)} is missing in {percent(one, 0)} of rows here, and {percent(other, 0)} there."
    if not top:
        yield "Every column's values are spread alike in both tables."
        return
    texts = [percent(gaps[j], 0) for j in top]
    figure = bars([words.name(pair.features[j]) for j in top], gaps[top] * 100, texts, "Percent of rows")
    caption = (
        "The largest gap between the two whole tables in the share of rows below any value, or in any set of levels. "
        "Two samples of one population also differ a little, the more so the smaller they are."
    )
    shares = {f"missing in {name}": each for name, each in zip(pair.names, missing, strict=True)}
    yield Chart(figure, caption, {"feature": pair.features, "gap": gaps} | shares)
