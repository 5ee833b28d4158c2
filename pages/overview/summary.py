"""How good the model is, what drives it, and rows worth a look."""

from collections.abc import Iterator
from typing import Any

import msgspec

from components import controls
from components.cards import ALL_MEDIA, card
from components.drivers import drivers_chart, linked, top_drivers
from components.parts import Tools, caveats, figures, headline, link, quiet, table
from components.view import View
from components.words import capital, counted, scored
from explainers.methods.ice import IceSettings
from explainers.methods.performance import PerformanceSettings, Score
from explainers.methods.rows import ListingSettings, Order
from explainers.metrics import METRICS
from models.description import UNSCORED
from models.errors import Inapplicable
from pages.importance.measures import shuffle_settings
from pages.importance.text import leading_words

SEEN = {
    True: "The model was trained on these rows, so new rows will probably score worse.",
    False: "The model was not trained on these rows.",
    None: "If the model was trained on these rows, new rows will probably score worse.",
}


def _tile(score: Score) -> tuple[str, str, str]:
    low, high = (score.high, score.low) if score.metric.startswith("neg_") else (score.low, score.high)
    interval = f"{scored(score.metric, low)} to {scored(score.metric, high)}" if low != high else "on every resample"
    remark = f"{interval}\nA guess: {scored(score.metric, score.baseline)}"
    return METRICS[score.metric].title, scored(score.metric, score.model), remark


@card("overview", region="head", order=0, media=ALL_MEDIA)
def answer(view: View) -> Iterator[Any]:
    profile = view.profile
    if profile.target_columns:
        result = view.ask(PerformanceSettings(view.cohort, view.threshold))
        main = result.scores[0]
        title = METRICS[main.metric].title
        score = f"{title if title.isupper() else title.lower()} {scored(main.metric, main.model)}"
        against = f"{score}, against {scored(main.metric, main.baseline)} for a guess"
        yield headline(
            f"This model is too weak to be worth explaining: {against}"
            if result.weak
            else f"This model reaches {against}"
        )
    else:
        yield headline(f"{view.project.manifest.name}: {profile.about.estimator} on {counted(profile.rows, 'row')}")
    yield _relies_on(view)
    if view.project.manifest.note:
        yield quiet(view.project.manifest.note)
    if profile.medium == "table":
        view.prefetch(view.row_shap, IceSettings(view.feature, view.cohort, view.scale), shuffle_settings(view))


def _relies_on(view: View) -> list[Any]:
    profile = view.profile
    if profile.medium == "images":
        return ["It takes images. ", link("Browse them", "row"), ", or see ", link("where it looks", "lime"), "."]
    if profile.medium == "text":
        return ["It takes free text, and relies most on ", link(leading_words(view), "importance"), "."]
    top = top_drivers(view)
    size = f"This {profile.about.estimator} takes {counted(len(profile.features), 'feature')}"
    if not top:
        return [f"{size}; none moves its prediction on these rows."]
    return [f"{size}, and relies most on ", *linked(view, top), "."]


@card("overview", "How good is it?", region="main", order=1, media=ALL_MEDIA)
def scores(view: View) -> Iterator[Any]:
    if not view.about.estimates_outcome:
        raise Inapplicable(UNSCORED)
    if not view.profile.target_columns:
        yield ["The table has no target, so the model is explained but not scored. ", link("Choose one", "check"), "."]
        return
    result = view.ask(PerformanceSettings(view.cohort, view.threshold))
    yield figures(*map(_tile, result.scores))
    yield caveats(result)
    guess = "the most common class, or the classes' shares" if view.about.task == "classification" else "the mean"
    seen = SEEN[view.project.manifest.trained_on_rows]
    yield quiet(f"On {view.rows_used(result.rows)}, with 95% intervals. A guess always answers with {guess}. {seen}")


@card("overview", "What drives it", region="main", order=2, media=("table",))
def drivers(view: View) -> Iterator[Any]:
    yield Tools([controls.scale_switch(view)], "title")
    yield drivers_chart(view, 8)


@card("overview", "Rows worth a look", order=30)
def notable_rows(view: View) -> Iterator[Any]:
    words, classes, targets = (
        view.words_on("response"),
        view.about.task == "classification",
        view.profile.target_columns,
    )
    kinds: dict[Order, str] = {"wrong": "Confidently wrong" if classes else "Largest error"} if targets else {}
    kinds |= {"borderline": "Borderline"} if classes else {}
    kinds |= {"highest": "Highest", "lowest": "Lowest", "typical": "Typical"}
    settings, lines = ListingSettings(view.cohort, output=view.output, threshold=view.threshold), []
    for order, why in kinds.items():
        found = view.ask(msgspec.structs.replace(settings, order=order, count=2 if order == "wrong" else 1))
        for i, row in enumerate(found.rows):
            prediction = words.amount(float(view.pick(found.predictions[i])))
            outcomes = [words.decision(found.decisions, i)] * classes + [words.outcome(found.targets, i)] * bool(
                targets
            )
            lines.append(
                [link(why, "row", order=order, row=row), link(found.labels[i], "row", row=row), prediction, *outcomes]
            )
    yield table(["Why", "Row", capital(words.quantity), *["Decision"] * classes, *["Actual"] * bool(targets)], lines)
