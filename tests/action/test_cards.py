"""Every card of these pages on awkward models and tables: an answer or a plain reason, never a fault."""

from functools import cache

import numpy as np
import pandas as pd
import pytest
from plotly.io.json import to_json_plotly
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline

from components.cards import ACTIONS, CARDS
from components.counterfactuals import counterfactual_settings
from components.notices import favourable, reason_words, reasons_table
from components.parts import Chart, Tools, param
from components.spreadsheets import as_csv
from explainers.counterfactuals.constraints import Constraint
from models.errors import Inapplicable, Refusal
from pages.frame import import_pages
from tests.action.known import Known, applicants
from tests.cohorts.conftest import formula_study, normal
from tests.cohorts.test_cards import MARKUP, LocalView, study_named
from tests.studies import study_of
from workspace.projects import Project

MODULES = ("pages.what_if", "pages.notice", "pages.row.changes", "pages.lime.anchors")
STUDIES = ["awkward", "scores", "twenty classes", "two outputs", "no target", "one feature", "constant"]


class KeepingView(LocalView):
    def __init__(self, study, card, params, folder, **preferences):
        import_pages()
        super().__init__(study, CARDS[card], params, **preferences)
        self.project = Project(folder, None)


@cache
def study_for(name):
    if name == "one row":
        return formula_study(lambda X: X.a, normal(1, "ab"))
    if name == "wide":
        return formula_study(lambda X: X.x7 + X.x31, normal(60, [f"x{j}" for j in range(40)]))
    if name == "with text":
        X = normal(60, "a").assign(note=[f"{word} case {k}" for k, word in enumerate(["good", "bad", "odd"] * 20)])
        encoder = make_column_transformer((CountVectorizer(), "note"), remainder="passthrough")
        return study_of(make_pipeline(encoder, LogisticRegression()).fit(X, X.a + X.note.str.contains("good") > 0), X)
    return study_named(name)


def said(study, params, folder, **preferences):
    import_pages()
    shown = {}
    for card in CARDS.values():
        view = KeepingView(study, card.name, params, folder, **preferences)
        if card.draw.__module__.startswith(MODULES) and card.when(view):
            parts = []
            try:
                for part in card.draw(view):
                    if isinstance(part, Chart):
                        assert as_csv(part.table).count(b"\n") > 1
                        assert "<img" not in to_json_plotly(part.figure).replace("\\u003c", "<"), card.name
                    parts.append(
                        part.caption if isinstance(part, Chart) else part.controls if isinstance(part, Tools) else part
                    )
            except Inapplicable as reason:
                parts.append(str(reason))
            shown[card.name] = to_json_plotly(parts)
            assert " nan" not in shown[card.name] and "None" not in shown[card.name].replace("None: ", ""), card.name
    return shown


@pytest.mark.parametrize("name", [*STUDIES, "one row", "wide", "with text"])
def test_every_card_answers(name, tmp_path):
    study = study_for(name)
    first = study.data.names[0]
    params = {"row": "0", "export": "1", "edits": param({"row": 0, "changes": {first: 0.25}})}
    shown = said(study, params, tmp_path, groups={"both": study.data.names[:2]} if name == "awkward" else {})
    assert "With 1 change" in shown["what_if.answer"]
    assert "THEN" in shown["lime.anchor"] and "Notice of" in shown["notice.letter"]
    assert len(reasons_table(KeepingView(study, "notice.export", {}, tmp_path))["reason 4"]) == len(study.data)


def test_every_kind_of_value_can_be_edited_and_edits_stay_with_their_row(tmp_path):
    changes = {"holes": None, "flag": False, "date": "2020-03-05", MARKUP: "b", "empty": 1, "constant": 2.5}
    edits = param({"row": 0, "changes": changes})
    assert "With 6 changes" in said(study_for("awkward"), {"row": "0", "edits": edits}, tmp_path)["what_if.answer"]
    assert "changes," not in said(study_for("awkward"), {"row": "2", "edits": edits}, tmp_path)["what_if.answer"]


@pytest.fixture(scope="module")
def lender():
    X = applicants(200).assign(applicantSex=["f", "m"] * 100, house_age=np.arange(200), AGE=40)
    return study_of(Known(lambda rows: rows.score > 650, list(X)), X)


def test_protected_columns_are_frozen_until_they_are_freed(lender, tmp_path):
    view = KeepingView(lender, "what_if.constraints", {}, tmp_path, protected=("branch",))
    assert counterfactual_settings(view).frozen == ("branch", "applicantSex", "AGE")
    fields = {"move-0": "up", "step-0": 10, "cost-0": 2, "group-0": "A", "move-1": "frozen", "move-3": "free"}
    ACTIONS["what_if.save_constraints"](view, fields)
    ACTIONS["what_if.save_constraints"](view, {"move-2": "free", "group-2": "A"})
    settings = counterfactual_settings(view)
    assert settings.frozen == ("debt", "applicantSex", "AGE")
    assert settings.constraints == {"score": Constraint(direction="up", step=10, cost=2)}
    assert settings.together == (("score", "housing"),)

    for bad, message in (({"cost-0": 0}, "a cost is from"), ({"low-0": 5, "high-0": 1}, "is empty")):
        with pytest.raises(Refusal, match=message):
            ACTIONS["what_if.save_constraints"](view, {"move-0": "free"} | bad)
    assert counterfactual_settings(view) == settings


@pytest.mark.parametrize(
    ("classes", "wanted"), [(("Approved", "Denied"), "0"), (("bad", "ok"), "1"), (("a", "b"), "either")]
)
def test_the_favourable_outcome_is_guessed_only_from_plain_names(classes, wanted, tmp_path):
    X = pd.DataFrame({"a": np.arange(20.0)})
    study = study_of(LogisticRegression().fit(X, np.repeat(classes, 10)), X)
    assert favourable(KeepingView(study, "notice.letter", {}, tmp_path)) == wanted


def test_a_reason_sets_a_number_beside_the_median(tmp_path):
    words = KeepingView(
        formula_study(lambda X: X.debt, pd.DataFrame({"debt": range(101)})), "notice.letter", {}, tmp_path
    ).words
    assert [reason_words(words, "debt", value, False) for value in (70, 50, None)] == [
        "Debt: 70, which is above the typical 50",
        "Debt: 50",
        "No debt is on record",
    ]
