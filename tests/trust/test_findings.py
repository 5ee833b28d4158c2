"""Planted faults are found, sound models are left alone, and no card fails or refits unasked."""

from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression

from components.cards import CARDS
from components.parts import Chart, Tools, param
from components.spreadsheets import as_csv
from explainers.methods.leaks import LeakSettings
from explainers.methods.scaffolding import ScaffoldingSettings
from explainers.packing import pack
from explainers.refits import Refitter
from models.errors import Inapplicable
from pages.frame import import_pages
from pages.trust.checks import findings
from tests.cohorts.conftest import formula_study, normal
from tests.cohorts.test_cards import COHORTS, LocalView, study_named
from tests.studies import study_of

MODULES = "structure.", "trust.", "overview.findings", "row.reliability", "importance.doubts", "effects.curves"


class TrustView(LocalView):
    project = SimpleNamespace(manifest=SimpleNamespace(trained_on_rows=None), document=lambda kind: kind())

    def known(self, settings):
        return vars(self.study).get("results", {}).get((type(settings), pack(settings)))

    def prefetch(self, *settings):
        pass


def statuses(study):
    import_pages()
    return {each.check.code: each.status for each in findings(TrustView(study, CARDS["trust.checks"], {}))[0]}


def test_a_model_that_hides_from_mixed_rows_is_flagged():
    X = normal(400, ["secret", "decoy", "c", "d"])
    real = pd.MultiIndex.from_frame(X)
    hiding = formula_study(lambda X: np.where(pd.MultiIndex.from_frame(X).isin(real), X.secret, X.decoy) > 0, X)
    flagged, passed = (
        each.result(ScaffoldingSettings()) for each in (hiding, formula_study(lambda X: X.secret > 0, X))
    )
    assert (flagged.verdict, flagged.hidden, [each.flagged for each in flagged.witnesses]) == (
        "flagged",
        "secret",
        [True, True],
    )
    assert passed.verdict == "passed"
    assert formula_study(lambda X: np.sin(1e3 * X.c), X).result(ScaffoldingSettings()).verdict == "inconclusive"


def test_findings_are_ranked_and_start_no_refit(monkeypatch):
    monkeypatch.delattr(Refitter, "fit")
    X, rng = normal(400, "abc"), np.random.default_rng(1)
    y = X.a + X.b + X.c + rng.normal(size=400) > 0
    sound = statuses(study_of(LogisticRegression().fit(X, y), X, y))
    assert "concern" not in sound.values()
    expected = {"target-leak": "passed", "unstable-predictions": "not run", "unseen-levels": "not applicable"}
    assert expected.items() <= sound.items()

    X = X.assign(
        paid=y * rng.exponential(size=400), number=rng.permutation(2000)[:400], wage=rng.integers(10**6, size=400)
    )
    study = study_of(RandomForestClassifier(5, random_state=0).fit(X, y), X, y)
    assert list(statuses(study).items())[:2] == [("target-leak", "concern"), ("id-feature", "concern")]
    assert study.result(LeakSettings()).suspects == ("paid",)

    X, y = X[["a", "wage"]].assign(a=np.repeat(X.a[:200].to_numpy(), 2)), np.arange(400) % 2
    weak = statuses(study_of(LogisticRegression().fit(X, y), X, y))
    assert (weak["weak-model"], weak["id-feature"]) == ("concern", "passed")


def test_the_compas_leak_is_found(shared):
    table = pd.read_csv(shared / "data" / "compas_two_years.csv")
    X, y = table[["age", "priors_count", "decile_score", "is_recid"]], table.two_year_recid
    assert study_of(LogisticRegression().fit(X, y), X, y).result(LeakSettings()).suspects == ("is_recid",)


@pytest.mark.parametrize(
    ("name", "params"),
    [
        *(
            (name, {"refit": "bootstrap"})
            for name in ("awkward", "scores", "two outputs", "no target", "one feature", "constant")
        ),
        ("twenty classes", {"refit": "folds", "output": "7"}),
        ("awkward", {"feature": "date", "vary": "nearby"}),
        ("scores", {"refit": "drop_column", "kind": "drop_column", "cohort": param(COHORTS["two rows"])}),
        *(("awkward", {"cohort": param(COHORTS[cohort])}) for cohort in ("empty", "one row")),
    ],
)
def test_every_card_answers_or_says_why_not(name, params):
    import_pages()
    for card in CARDS.values():
        view, parts = TrustView(study_named(name), card, params), []
        if card.draw.__module__.removeprefix("pages.").startswith(MODULES) and card.when(view):
            try:
                parts += card.draw(view)
            except Inapplicable as reason:
                assert str(reason).endswith(".")
            for part in parts:
                if isinstance(part, Chart):
                    assert "<img" not in to_json_plotly(part.figure).replace("\\u003c", "<"), card.name
                    as_csv(part.table)
                elif not isinstance(part, Tools):
                    assert " nan" not in to_json_plotly(part), card.name
