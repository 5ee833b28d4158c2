"""Rows that get their prediction for like reasons."""

from collections.abc import Iterator
from typing import Any

import numpy as np
from dash import html

from components import controls
from components.cards import action, card
from components.cohorts import rule_words, within
from components.dependence import drawn_rows
from components.figures import clusters as figures
from components.figures.base import SERIES
from components.figures.dots import HINT
from components.parts import Chart, Tools, headline, link, quiet, table
from components.reasons import MINOR, provenance
from components.view import View
from components.words import capital, percent
from explainers.methods.clusters import Clusters, ClustersSettings
from explainers.ranking import largest_first
from explainers.selection import Cohort, sample
from models.errors import Inapplicable, Refusal
from pages.cohorts.making import keep_as

TAB: dict[str, Any] = {"tab": "Clusters", "media": ("table",)}
COUNTS = {" ": "Best"} | {str(count): str(count) for count in range(2, 9)}
FORCES = 160
BLURRED = 0.25  # a silhouette below this means that the clusters run into each other


def _clusters(view: View) -> Clusters:
    count = view.choice("clusters", COUNTS).strip()
    return view.ask(
        ClustersSettings(view.cohort, view.scale, view.preferences.groups, view.output, int(count) if count else None)
    )


def _if_any(view: View) -> Clusters | None:
    """The head card says why there are none."""
    try:
        return _clusters(view)
    except Inapplicable:
        return None


@action
def keep_cluster(view: View, fields: dict[str, Any], number: int) -> str:
    result = _clusters(view)
    if not 0 <= number < len(result.clusters):
        raise Refusal("The clusters have changed. Choose one again.")
    cohort = Cohort(rows=tuple(result.rows[result.labels == number].tolist()))
    names = (f"Cluster {number + 1}{f' ({k})' if k > 1 else ''}" for k in range(1, len(view.preferences.cohorts) + 2))
    free = next(name for name in names if view.preferences.cohorts.get(name, cohort) == cohort)
    return keep_as(view, free, cohort) + "&tab="


@card("cohorts", region="head", order=20, **TAB)
def kinds(view: View) -> Iterator[Any]:
    result = _clusters(view)
    yield headline(f"The rows fall into {len(result.clusters)} clusters by their reasons")
    gaps = "They run into each other, so take them as a summary" if result.silhouette < BLURRED else "They stand apart"
    yield (
        f"Rows in one cluster get their {view.words.quantity} from the same features, in the same way. "
        f"{gaps} (silhouette {result.silhouette:.2f})."
    )


@card("cohorts", "Who is in each", order=21, **TAB)
def rules(view: View) -> Iterator[Any]:
    if not (result := _if_any(view)):
        return
    words, lines = view.words, []
    yield Tools(
        [
            controls.select(view, "clusters", "Clusters", COUNTS, view.choice("clusters", COUNTS)),
            controls.scale_switch(view),
        ],
        "title",
    )
    for k, (cluster, centre) in enumerate(zip(result.clusters, result.centres, strict=True)):
        reasons = ", ".join(
            f"{words.name(result.features[j])} {words.shift(centre[j])}"
            for j in largest_first(abs(centre), 2)
            if abs(centre[j]) >= MINOR * abs(centre).max()
        )
        rule = (
            link(rule_words(words, cluster.rule), cohort=within(view, cluster.rule), tab=None)
            if cluster.rule
            else "No short rule"
        )
        lines.append(
            [
                html.Span(
                    [html.Span(className="swatch", style={"background": SERIES[k]}), str(k + 1)], className="whole"
                ),
                rule,
                reasons,
                f"{cluster.size:,}",
                words.amount(cluster.prediction),
                percent(cluster.precision, 0),
                percent(cluster.recall, 0),
                controls.button(view, "Keep", keep_cluster, {"number": k}, variant="subtle"),
            ]
        )
    headers = ["", "Rule", "Main reasons", "Rows", capital(words.quantity), "Precision", "Recall", ""]
    yield table(headers, lines, numeric=range(3, 8))
    yield quiet(
        f"Among {view.rows_used(len(result.rows))}. Precision is the share of the rule's rows that are in the cluster, "
        "and recall the share of the cluster that meets the rule. "
        "Click a rule for all rows that meet it, or keep the cluster's own."
    )


@card("cohorts", "Map of reasons", region="half", order=22, **TAB)
def reasons_map(view: View) -> Iterator[Any]:
    if result := _if_any(view):
        shown, columns = drawn_rows(view, result.rows, ())
        caption = (
            "Rows with like Shapley values lie close. "
            f"These two principal components hold {percent(result.shown, 0)} of their variance. {HINT}"
        )
        numbers = {
            "position in the table": result.rows,
            "cluster": result.labels + 1,
            "x": result.map[:, 0],
            "y": result.map[:, 1],
        }
        yield Chart(figures.cluster_map(view.words, result, shown, columns), caption, numbers)


@card("cohorts", "Forces, with like rows side by side", region="half", order=23, **TAB)
def forces(view: View) -> Iterator[Any]:
    if result := _if_any(view):
        shap, places = view.ask(view.table_shap), result.order[sample(np.arange(len(result.order)), FORCES)]
        values, columns = view.pick(shap.values[places]), drawn_rows(view, shap.rows[places], ())[1]
        figure = figures.stacked_forces(
            view.words, shap.features, values, float(view.pick(shap.base)), columns, result.labels[places]
        )
        caption = (
            f"The line is the prediction for each of {view.rows_used(len(places))}. "
            f"What lies below it pushes it up, and what lies above pushes it down. {provenance(shap)}"
        )
        yield Chart(
            figure,
            caption,
            lambda: {"position in the table": columns.rows} | dict(zip(shap.features, values.T, strict=True)),
        )
