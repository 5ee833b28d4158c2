"""The usual performance charts, each of which leads to its rows."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from components.cards import ALL_MEDIA, card
from components.cohorts import within
from components.dependence import drawn_rows
from components.figures import diagnostics as figures
from components.figures import dots
from components.figures.base import MUTED, safe, titled
from components.figures.diagnostics import SHARE, guide
from components.parts import Chart, address, headline, link
from components.view import View
from components.words import capital, counted, number, percent
from explainers.methods.diagnostics import Diagnostics, DiagnosticsSettings, Ranking
from explainers.selection import Span
from models.description import UNSCORED
from models.errors import Inapplicable
from pages.overview.threshold import TAB, tried

CLASSES: dict[str, Any] = {
    "tab": TAB,
    "region": "half",
    "media": ALL_MEDIA,
    "when": lambda view: view.about.task == "classification" and bool(view.profile.target_columns),
}
NUMBERS = CLASSES | {"when": lambda view: view.about.task != "classification" and bool(view.profile.target_columns)}


def _result(view: View) -> Diagnostics:
    return view.ask(DiagnosticsSettings(view.cohort, view.output, tried(view)))


def _rows(view: View, **tests: Any) -> str:
    return address("row", cohort=within(view, **tests), row=None)


def _cell(view: View, actual: int, decision: int) -> str:
    cohort, threshold = view.cohort, tried(view)
    cut = view.about.threshold if threshold is None else threshold
    if cohort is None or cohort.decision is None or cohort.threshold == threshold or cut is None:
        return _rows(view, actual=actual, decision=decision, threshold=threshold)
    # The cohort goes by a decision at another threshold, which must stay.
    return _rows(
        view, actual=actual, span=Span(1, low=math.nextafter(cut, math.inf)) if decision else Span(1, high=cut)
    )


def _rates(view: View, counts: Any) -> tuple[float, float, float, float]:
    """For the chosen class: recall, false positive rate, precision, and the share of rows selected."""
    hits, actual, selected = counts[view.output, view.output], counts[view.output].sum(), counts[:, view.output].sum()
    false_rate = (selected - hits) / (counts.sum() - actual) if actual < counts.sum() else np.nan
    return (
        hits / actual if actual else np.nan,
        false_rate,
        hits / selected if selected else np.nan,
        selected / counts.sum(),
    )


@card("overview", region="head", order=40, tab=TAB, media=ALL_MEDIA)
def errors(view: View) -> Iterator[Any]:
    if not view.about.estimates_outcome:
        raise Inapplicable(UNSCORED)
    if not view.profile.target_columns:
        yield headline("Scoring the model needs the true outcomes")
        yield [link("Choose a target column", "check"), " to see where it is right and wrong."]
        return
    result, words = _result(view), view.words_on("response")
    where = [" ", link("Where does it err most?", "cohorts", tab="Errors")] * (view.profile.medium == "table")
    if result.confusion is None:
        misses = abs(result.predicted - result.actual)
        yield headline(f"Half of the predictions are within {number(np.median(misses))} of the truth")
        yield [
            f"Nine in ten are within {number(np.quantile(misses, 0.9))}, among {view.rows_used(len(misses))}.",
            *where,
        ]
        return
    recall, _, precision, _ = _rates(view, result.confusion)
    chosen = words.choice(view.output)
    yield headline(
        f"The model is right for {percent(np.trace(result.confusion) / result.count)} of {view.rows_used(result.count)}"
    )
    finds = (
        f"It finds {percent(recall)} of the rows that are {chosen}."
        if recall == recall
        else f"No row here is {chosen}."
    )
    right = (
        f" When it says {chosen}, it is right {percent(precision)} of the time."
        if precision == precision
        else f" It never says {chosen}."
    )
    yield [finds, right, *where]


@card("overview", "Decisions against the truth", order=42, **CLASSES)
def confusion(view: View) -> Iterator[Any]:
    counts, names = np.asarray(_result(view).confusion), view.profile.choices
    links = [[_cell(view, i, j) if count else "" for j, count in enumerate(line)] for i, line in enumerate(counts)]
    numbers = {"actual": names} | {f"predicted {name}": column for name, column in zip(names, counts.T, strict=True)}
    yield Chart(
        figures.confusion(names, counts, links),
        "Rows, shaded by their share of the true class. Click a cell for its rows.",
        numbers,
    )


def _by_cut(
    view: View, ranking: Ranking, columns: dict[str, np.ndarray], axes: Any, extras: Any, caption: str
) -> Chart:
    """`columns` has the horizontal and the vertical values, by their titles."""
    words, (x, y) = view.words_on("response"), columns.values()
    said = [
        f"Selecting from {safe(words.amount(cut))} up: {percent(share)} of rows<br>Recall {percent(recall)}, "
        f"precision {percent(precision)}"
        for cut, share, recall, precision in zip(
            ranking.cuts, ranking.selected, ranking.recall, ranking.precision, strict=True
        )
    ]
    links = [_rows(view, span=Span(view.output, cut)) for cut in ranking.cuts.tolist()]
    titles = [titled(title, **axis) for title, axis in zip(columns, axes, strict=True)]
    figure = figures.curve((x, y), said, links, (titles[0], titles[1]), extras)
    return Chart(figure, f"{caption} Click the curve for the rows selected there.", {"cut": ranking.cuts} | columns)


@card("overview", "ROC curve", order=44, **CLASSES)
def roc(view: View) -> Iterator[Any]:
    result = _result(view)
    if ranking := result.ranking:
        recall, false_rate, _, _ = _rates(view, result.confusion)
        columns = {"False positive rate": ranking.false_positive_rate, "True positive rate": ranking.recall}
        extras = guide((0, 1), (0, 1)), figures.operating_point(false_rate, recall)
        caption = (
            f"AUC {ranking.auc:.3f} for {view.words.choice(view.output)}. The dot marks the decisions, "
            "and the dotted line a guess."
        )
        yield _by_cut(view, ranking, columns, (SHARE, SHARE), extras, caption)


@card("overview", "Precision and recall", order=45, **CLASSES)
def precision_recall(view: View) -> Iterator[Any]:
    result = _result(view)
    if ranking := result.ranking:
        recall, _, precision, _ = _rates(view, result.confusion)
        extras = guide((0, 1), [ranking.prevalence] * 2), figures.operating_point(recall, precision)
        caption = f"Average precision {ranking.average_precision:.3f}, against {ranking.prevalence:.3f} for a guess."
        yield _by_cut(
            view, ranking, {"Recall": ranking.recall, "Precision": ranking.precision}, (SHARE, SHARE), extras, caption
        )


@card("overview", "Lift", order=46, **CLASSES)
def lift(view: View) -> Iterator[Any]:
    result = _result(view)
    if ranking := result.ranking:
        _, _, precision, selected = _rates(view, result.confusion)
        columns = {
            "Share of rows, from the highest down": ranking.selected,
            "Lift": ranking.precision / ranking.prevalence,
        }
        extras = guide((0, 1), (1, 1)), figures.operating_point(selected, precision / ranking.prevalence)
        caption = f"How many times as common {view.words.choice(view.output)} is among the top rows as among all."
        yield _by_cut(view, ranking, columns, (SHARE, {"ticksuffix": "×", "rangemode": "tozero"}), extras, caption)


@card("overview", "Calibration", order=43, **CLASSES)
def calibration(view: View) -> Iterator[Any]:
    if not (bins := _result(view).calibration):
        yield "The model gives scores, not probabilities, so there is nothing to calibrate."
        return
    words = view.words_on("response")
    said, actual, low, high = np.array(
        [(each.predicted, each.actual.value, each.actual.low, each.actual.high) for each in bins]
    ).T
    texts = [
        f"{counted(each.actual.count, 'row')}: {percent(each.predicted)} predicted, "
        f"{percent(each.actual.value)} observed"
        for each in bins
    ]
    links = [_rows(view, span=Span(view.output, each.low, each.high)) for each in bins]
    axes = titled(f"Predicted {words.quantity}", **SHARE), titled("Observed share", **SHARE)
    figure = figures.curve((said, actual), texts, links, axes, [guide((0, 1), (0, 1))])
    bars = {"array": high - actual, "arrayminus": actual - low, "color": MUTED, "thickness": 1.2, "width": 3}
    figure["data"][1] |= {"mode": "lines+markers", "marker": {"size": 8}, "error_y": bars}
    caption = (
        "Rows in bins of equal size, with 95% intervals. On the dotted line, "
        "chances come true as often as stated. Click a bin for its rows."
    )
    yield Chart(figure, caption, {"predicted": said, "observed": actual, "low": low, "high": high})


def _scatter(view: View, title: str, residual: bool) -> Chart:
    result, words = _result(view), view.words_on("response")
    shown, columns = drawn_rows(view, result.rows, ())
    predicted, actual = result.predicted[shown], result.actual[shown]
    said = [
        f"Predicted {words.amount(one)}, actually {words.amount(other)}"
        for one, other in zip(predicted, actual, strict=True)
    ]
    ends, heights = [predicted.min(), predicted.max()], actual - predicted * residual
    traces = [
        dots.Dots(columns, predicted, heights, said).trace(opacity=0.5),
        guide(ends, (0, 0) if residual else ends),
    ]
    figure = dots.lassoed(traces, 400, titled(capital(words.quantity), zeroline=False), titled(title, zeroline=False))
    numbers = {"position in the table": columns.rows, "predicted": predicted, title.lower(): heights}
    return Chart(
        figure,
        f"Dots for {view.rows_used(len(shown))}; on the dotted line the model is right. {dots.HINT}",
        numbers,
    )


@card("overview", "Predicted against actual", order=42, **NUMBERS)
def predicted_against_actual(view: View) -> Iterator[Any]:
    yield _scatter(view, "Actual", residual=False)


@card("overview", "Residuals", order=43, **NUMBERS)
def residuals(view: View) -> Iterator[Any]:
    yield _scatter(view, "Actual less predicted", residual=True)
