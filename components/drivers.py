"""The features that move a whole table's predictions most, as the Overview and Importance pages show them."""

from typing import Any

import numpy as np

from components.figures.base import bars
from components.parts import Chart, joined, link
from components.reasons import provenance
from components.view import View
from components.words import aligned, capital
from explainers.methods.shap import Shap
from explainers.ranking import largest_first


def mean_sizes(view: View, shap: Shap) -> np.ndarray:
    return abs(view.pick(shap.values)).mean(axis=0)


def top_drivers(view: View, most: int = 3) -> list[str]:
    shap = view.ask(view.table_shap)
    sizes = mean_sizes(view, shap)
    return [shap.features[j] for j in largest_first(sizes, most) if sizes[j] > 0]


def linked(view: View, features: list[str]) -> list[Any]:
    return joined([link(view.words.name(feature), "effects", feature=feature) for feature in features])


def left_out(count: int, shown: int) -> str:
    return f" The top {shown} of {count:,} features." if shown < count else ""


def drivers_chart(view: View, most: int) -> Chart:
    shap, words = view.ask(view.table_shap), view.words
    sizes = mean_sizes(view, shap)
    top = largest_first(sizes, most)
    names = [shap.features[j] for j in top]
    texts = aligned(sizes[top] * words.factor)
    figure = bars(
        [words.name(name) for name in names], sizes[top] * words.factor, texts, capital(words.unit), features=names
    )
    caption = (
        f"Mean |SHAP|: how far a feature moves a prediction, up or down, over {view.rows_used(len(shap.rows))}. "
        f"{provenance(shap)}{left_out(len(sizes), len(top))}"
    )
    return Chart(figure, caption, {"feature": shap.features, "mean absolute shapley value": sizes})
