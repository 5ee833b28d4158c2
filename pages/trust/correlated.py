"""Features that go together, and where shuffling one of them leaves the data."""

from collections.abc import Iterator
from typing import Any

from components import controls
from components.cards import card
from components.drivers import left_out, linked
from components.figures import trust as figures
from components.parts import Chart, Tools, headline, joined, link, quiet, table
from components.view import View
from components.words import counted, listed, percent
from explainers.methods.support import STRANDED, TIED, Correlations, CorrelationSettings, ShuffledPairSettings
from pages.trust.measures import CORRELATED

MOST_TIES = 15
PLACE: dict[str, Any] = {"tab": CORRELATED, "media": ("table",)}


def _result(view: View) -> Correlations:
    return view.ask(CorrelationSettings(view.cohort))


@card("trust", region="head", order=10, **PLACE)
def correlated_answer(view: View) -> Iterator[Any]:
    result, words = _result(view), view.words
    if not result.groups:
        yield headline("No features are strongly tied to each other")
        yield f"No pair has an association of {TIED} or more, so shuffling one feature makes plausible rows."
        return
    if result.flagged:
        names = [words.name(name) for name in result.flagged[:3]] + ["others"] * (len(result.flagged) > 3)
        yield headline(f"Shuffling {listed(names, 'or')} asks the model about rows with no data nearby")
    else:
        yield headline("Some features go together, but shuffling them stays near the data")
    groups = [[*linked(view, list(group[:6])), " and others" * (len(group) > 6)] for group in result.groups[:4]]
    yield [
        f"There {'is' if len(result.groups) == 1 else 'are'} {counted(len(result.groups), 'group')} of tied features: ",
        *(piece for k, group in enumerate(groups) for piece in ["; " * bool(k), *group]),
        ". Tied features share or swap credit."
        + " Plain permutation, SHAP and partial dependence lean on the model's guesses there." * bool(result.flagged),
    ]


@card("trust", "Where shuffling leaves the data", region="main", order=11, **PLACE)
def support(view: View) -> Iterator[Any]:
    result, words = _result(view), view.words
    if not result.ties:
        yield f"No feature has a partner with an association of {TIED} or more."
        return
    tied = [tie.feature for tie in result.ties]
    feature = view.choice("feature", tied)
    yield Tools([controls.feature_select(view, feature, among=tied, label="Shuffle")], "title")
    pair = view.ask(ShuffledPairSettings(feature, view.cohort))
    yield Chart(
        figures.shuffled(words, pair),
        f"{view.rows_used(len(pair.rows)).capitalize()}. A row has no data nearby when it is further from any real "
        "row than 99% of real rows are, in the feature and its closest partners.",
        {"partner": pair.partner_values, "real": pair.real, "shuffled": pair.shuffled, "no data nearby": pair.far},
    )
    lines = [
        [
            link(words.name(tie.feature), feature=tie.feature),
            joined([words.name(name) for name in tie.partners]),
            f"{tie.strength:.2f}",
            percent(tie.stranded) + ", flagged" * tie.flagged,
        ]
        for tie in result.ties[:MOST_TIES]
    ]
    yield table(["Feature", "Tied to", "Association", "No data nearby, once shuffled"], lines, numeric=(2, 3))
    yield quiet(f"Flagged from {STRANDED:.0%}; real rows have about 1%.{left_out(len(result.ties), len(lines))}")


@card("trust", "Which features go together", region="side", order=12, **PLACE)
def associations(view: View) -> Iterator[Any]:
    result = _result(view)
    yield Chart(
        figures.associations([view.words.name(name) for name in result.features], result.strength),
        "From 0 to 1, for numbers and categories alike, less what chance would give."
        + left_out(len(view.profile.features), len(result.features)),
        {"": result.features} | dict(zip(result.features, result.strength, strict=True)),
    )
