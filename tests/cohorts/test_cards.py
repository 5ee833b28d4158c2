"""Every card on awkward models, tables and cohorts: an answer or a plain reason, never a fault."""

from functools import cache
from urllib.parse import parse_qsl, urlsplit

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly
from sklearn.ensemble import IsolationForest, RandomForestClassifier, RandomForestRegressor
from sklearn.linear_model import LinearRegression
from sklearn.svm import LinearSVC

from components.cards import CARDS
from components.parts import Chart, Tools, param
from components.spreadsheets import as_csv
from components.view import View
from explainers.packing import pack
from explainers.selection import Cohort, Condition
from models.errors import Inapplicable
from pages.frame import import_pages
from tests.cohorts.conftest import formula_study, normal
from tests.studies import study_of
from workspace.callers import OWNER
from workspace.preferences import Preferences

MODULES = (
    "interactions.",
    "cohorts.",
    "effects.local",
    "row.contrast",
    "row.definitions",
    "importance.groups",
    "overview.charts",
    "overview.threshold",
)
MARKUP = "<img src=x>"
KINDS = ["holes", "constant", "empty", "flag", "date", MARKUP]
COHORTS = {
    "everyone": None,
    "empty": Cohort((Condition("a", ">", 99),)),
    "one row": Cohort(rows=(4,)),
    "two rows": Cohort(rows=(4, 5)),
}


def awkward():
    X = normal(90, ["a", "lat", "lon", "holes"]).assign(constant=1, empty=np.nan, flag=[True, False] * 45)
    X["holes"] = X.holes.mask(X.a > 0.5)
    X[MARKUP] = [MARKUP, "b", None] * 30
    X["date"] = pd.Series(pd.date_range("2020", periods=90)).mask(X.a < -1)
    return formula_study(
        lambda X: X.a * X.lat + X.holes.fillna(2) * (X[MARKUP] == "b") + X.date.dt.month.fillna(0) * X.flag, X, X.a
    )


@cache
def study_named(name):
    X = normal(90, ["a", "lat", "lon"])
    models = {
        "scores": (LinearSVC(), X, X.a > 0),
        "twenty classes": (RandomForestClassifier(3, random_state=0), X, np.arange(90) % 20),
        "two outputs": (RandomForestRegressor(3, random_state=0), X, np.c_[X.a * X.lat, X.lon]),
        "no target": (IsolationForest(n_estimators=3, random_state=0), X, None),
        "one feature": (RandomForestClassifier(3, random_state=0), X[["a"]], X.a > 0),
        "constant": (LinearRegression(), X, np.ones(90)),
    }
    if name not in models:
        return awkward()
    model, X, y = models[name]
    return study_of(model.fit(X, y), X, y)


class LocalView(View):
    def __init__(self, study, card, params, **preferences):
        super().__init__(None, OWNER, params, card=card.name, one_row=card.one_row)
        self.study, self.kept = study, Preferences(**preferences)

    @property
    def preferences(self):
        return self.kept

    def ask(self, settings):
        results, key = vars(self.study).setdefault("results", {}), (type(settings), pack(settings))
        if key not in results:
            results[key] = self.study.result(settings)
        return results[key]


def said(study, params, **preferences):
    """What each card shows, as JSON, with the reason why it stopped."""
    import_pages()
    shown = {}
    for card in CARDS.values():
        view = LocalView(study, card, params, **preferences)
        if card.draw.__module__.removeprefix("pages.").startswith(MODULES) and card.when(view):
            parts = []
            try:
                for part in card.draw(view):
                    if isinstance(part, Chart):
                        assert as_csv(part.table() if callable(part.table) else part.table).count(b"\n") > 1
                        assert "<img" not in to_json_plotly(part.figure).replace("\\u003c", "<"), card.name
                    parts.append(
                        part.caption if isinstance(part, Chart) else part.controls if isinstance(part, Tools) else part
                    )
            except Inapplicable as reason:
                parts.append(str(reason))
            shown[card.name] = to_json_plotly(parts)
            assert " nan" not in shown[card.name] and "n/a" not in shown[card.name].replace("\\u002f", "/"), card.name
    return shown


@pytest.mark.parametrize("cohort", COHORTS)
@pytest.mark.parametrize(
    "name", ["awkward", "scores", "twenty classes", "two outputs", "no target", "one feature", "constant"]
)
def test_every_card_has_a_clear_state(name, cohort):
    params = {"against": "row:7", "protected": "a"} | ({"cohort": param(COHORTS[cohort])} if COHORTS[cohort] else {})
    shown = said(study_named(name), params)
    if cohort == "empty":
        assert "No row is in this cohort" in shown["cohorts.answer"]
        assert all(
            "No row is selected" in shown[card] for card in ("cohorts.kinds", "cohorts.worst", "cohorts.evidence")
        )
    if cohort == "one row":
        assert "One side has only 1 row" in shown["cohorts.answer"]
        assert "One row gives no interval" in shown["cohorts.contributions"]
        assert "at least 10 rows" in shown["cohorts.kinds"]


@pytest.mark.parametrize(("feature", "other"), list(zip(KINDS, KINDS[1:] + KINDS[:1], strict=True)))
def test_any_kind_of_column_can_be_chosen(feature, other):
    params = dict.fromkeys(("feature", "protected", "column"), feature) | dict.fromkeys(
        ("other", "by", "colour"), other
    )
    assert "What the pair adds" in said(study_named("awkward"), params)["interactions.joint"]


def test_a_group_plays_as_one_on_every_card():
    groups = {"both": ("a", "lat")}
    shown = said(
        study_named("awkward"),
        {"feature": "both", "against": "row:7", "cohort": "few"},
        groups=groups,
        cohorts={"few": Cohort(rows=tuple(range(40)))},
    )
    assert "both is a group" in shown["interactions.surface"]
    assert '"both"' in shown["row.both_rows"] and '"lat"' not in shown["row.both_rows"]


@pytest.mark.parametrize("tests", [{}, {"decision": 1, "threshold": -0.5}])
def test_each_cell_of_the_confusion_matrix_has_a_short_link_to_its_own_rows(tests):
    import_pages()
    study, card, kept = (
        study_named("scores"),
        CARDS["overview.confusion"],
        {"some": Cohort(rows=tuple(range(10, 90)), **tests)},
    )
    (chart,) = card.draw(LocalView(study, card, {"cohort": "some", "try": "0.5"}, cohorts=kept))
    counts = np.array([chart.table[f"predicted {name}"] for name in (False, True)]).T
    for count, link in zip(counts.ravel(), np.ravel(chart.figure["data"][0]["customdata"]), strict=True):
        assert len(link) < 300
        if count:
            assert (
                len(study.select(LocalView(study, card, dict(parse_qsl(urlsplit(link).query)), cohorts=kept).cohort))
                == count
            )
