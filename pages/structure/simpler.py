"""Would something simpler do?"""

from collections.abc import Iterator
from typing import Any

import dash_mantine_components as dmc
import numpy as np

from components import controls
from components.cards import card
from components.figures.trust import intervals
from components.outline import outline
from components.parts import Chart, Tools, caveats, finding, headline, link, quiet, table
from components.view import View
from components.words import Words, capital, counted, listed, number, percent
from explainers.branches import Branch
from explainers.contest import Estimate
from explainers.methods.simpler import Challenger, Simpler
from pages.trust.asking import offer, on_request, simpler_settings, unseen

TAB = "Would something simpler do?"
VERDICTS = {"matches": "matches", "unclear": "too close to tell", "worse": "worse", None: "–"}
LEARNS = {"outcome": "Learn the target", "model": "Imitate the model"}
MODEL = {"held out": "This model", "refitted": "This model, refitted"}


def _result(view: View) -> Simpler:
    names = {feature.name for feature in view.profile.features}
    without = tuple(name for name in view.parsed("without", tuple[str, ...], ()) if name in names)
    chosen = {"learn": view.choice("learn", LEARNS), "without": without}
    refitted = None if unseen(view) else on_request(view, "folds", simpler_settings(view, True, **chosen))
    return refitted or view.ask(simpler_settings(view, **chosen))


def shown(result: Simpler, value: float) -> str:
    return percent(value) if result.metric == "accuracy" else number(round(value, 3))


def _ranged(result: Simpler, score: Estimate | None) -> str:
    if score is None or score.high < -1e6:  # R² means nothing against answers that do not vary
        return "–"
    return f"{shown(result, score.value)} ({shown(result, score.low)} to {shown(result, score.high)})"


def _title(result: Simpler, each: Challenger) -> str:
    return {
        "constant": "One answer for all",
        "linear": f"Linear, {counted(len(each.features), 'feature')}",
        "tree": "Tree of three levels",
        "rules": f"List of {counted(len(result.rules.rules) if result.rules else 0, 'rule')}",
    }[each.kind]


def described(words: Words, result: Simpler, each: Challenger) -> str:
    if each.kind == "linear":
        return f"a linear model on {listed([words.name(name) for name in each.features])}"
    return "one answer for all rows" if each.kind == "constant" else f"a {_title(result, each).lower()}"


@card("structure", region="head", order=20, tab=TAB, media=("table",))
def simpler_answer(view: View) -> Iterator[Any]:
    result, words = _result(view), view.words_on("response")
    measure = "accuracy" if result.metric == "accuracy" else "R²"
    best = result.match or max(result.challengers, key=lambda each: (each.score or each.fidelity).value)
    name = described(words, result, best)
    if best.score is None or result.model is None:
        yield headline(f"{capital(name)} follows the model with {measure} {shown(result, best.fidelity.value)}")
        yield "The table has no target, so simpler models can only imitate this one."
        return
    told = f"reaches {measure} {shown(result, best.score.value)}"
    if best.verdict is None:
        yield headline(f"{capital(name)} {told}")
        yield caveats(result)
        if result.comparison == "not run":
            yield [
                *offer(view, "folds", "Refit the model on each of 5 folds"),
                " or ",
                link("say that these rows are new to it", "check"),
                ".",
            ]
        return
    unclear = any(each.verdict == "unclear" for each in result.challengers)
    otherwise = (
        "Something simpler may do, but these rows are too few to be sure"
        if unclear
        else "No simple challenger matches this model"
    )
    yield headline(f"Yes: {name} does as well" if result.match else otherwise)
    subject = "It" if result.match else f"The best, {name},"
    yield f"{subject} {told}, against {shown(result, result.model.value)} for the model."


@card("structure", "Challengers beside the model", order=21, tab=TAB, media=("table",))
def simpler(view: View) -> Iterator[Any]:
    words, names = view.words_on("response"), {each.name: view.words.name(each.name) for each in view.profile.features}
    if view.profile.target_columns:
        yield Tools([controls.switch(view, "learn", LEARNS, view.choice("learn", LEARNS))], "title")
    barred = list(view.parsed("without", tuple[str, ...], ()))
    picker = dmc.MultiSelect(
        id=controls.bound(view, "without"),
        label="Challengers may not use",
        data=controls.choices(names),
        value=barred,
        searchable=True,
        limit=200,
        w=360,
    )
    yield Tools([picker], "folded")
    result = _result(view)
    measure, entries = "Accuracy" if result.metric == "accuracy" else "R²", result.challengers
    titles = [_title(result, each) for each in entries]
    scores = [result.model or Estimate(1, 1, 1), *(each.score or each.fidelity for each in entries)]
    labels = [MODEL.get(result.comparison, "This model, perhaps flattered" if result.model else "This model"), *titles]
    axis = f"{measure} against the {'target' if result.model else 'model'}"
    refits = " The model's score is that of copies, refitted on the uploaded rows." * (result.comparison == "refitted")
    numbers = {"model": labels} | {end: [getattr(each, end) for each in scores] for end in ("value", "low", "high")}
    yield Chart(
        intervals(
            labels, scores, [shown(result, each.value) for each in scores], axis, 100 if measure == "Accuracy" else 1
        ),
        f"Five-fold cross-validation on {view.rows_used(len(result.rows))}, with 95% intervals. Features and rules "
        f"are chosen anew in each fold.{refits}",
        numbers | {"fidelity": [1, *(each.fidelity.value for each in entries)]},
    )
    lines = [
        [
            title,
            listed([words.name(name) for name in each.features]),
            _ranged(result, each.score),
            _ranged(result, each.fidelity),
            VERDICTS[each.verdict],
        ]
        for title, each in zip(titles, entries, strict=True)
    ]
    yield table(["Challenger", "Uses", measure, "Fidelity to the model", "Verdict"], lines)
    margin = f"{number(100 * result.margin, 2)} points" if result.metric == "accuracy" else number(result.margin)
    yield quiet(
        "Fidelity is the same score, with the model's answers in place of the target. A challenger "
        f"matches when, with 95% confidence, it is at most {margin} behind."
    )


@card(
    "structure",
    "The rule list",
    region="half",
    order=22,
    tab=TAB,
    media=("table",),
    when=lambda view: view.about.task == "classification",
)
def rules(view: View) -> Iterator[Any]:
    found, words = _result(view).rules, view.words_on("response")
    assert found is not None
    lines = [
        [
            f"{'Else if' if k else 'If'} {' and '.join(map(words.condition, rule.conditions))}"
            if rule.conditions
            else "Otherwise"
            if k
            else "Always",
            words.choice(rule.decision),
            f"{rule.rows:,}",
            percent(rule.right / rule.rows, 0) if rule.rows else "–",
        ]
        for k, rule in enumerate((*found.rules, found.default))
    ]
    yield table(
        ["Rule", "Then", "Rows", "Right" if found.learns == "outcome" else "As the model"], lines, numeric=(2, 3)
    )
    among = f"of these {found.candidates} candidate rules"
    if found.optimal:
        yield finding("good", f"Proved optimal: no list of up to four {among} does better on these rows.")
    else:
        yield finding("neutral", f"Not proved optimal: the search covered all lists of up to {found.proved} {among}.")
    yield quiet("A candidate has one or two conditions. A rule must add half a point of accuracy to be kept.")


@card("structure", "The shallow tree", region="half", order=23, tab=TAB, media=("table",))
def shallow_tree(view: View) -> Iterator[Any]:
    result, words = _result(view), view.words_on("response")
    classes = result.metric == "accuracy"

    def said(branch: Branch) -> str:
        return percent(branch.value[view.output], 0) if classes else number(float(np.mean(branch.value)), 4)

    if result.tree:
        yield outline(words, result.tree, ("Rows", f"Share {words.choice(view.output)}" if classes else "Mean"), said)
