"""Edited rows and main reasons, against closed forms."""

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.tree import DecisionTreeRegressor

from explainers.methods.reasons import ReasonsSettings
from explainers.methods.shap import ShapSettings
from explainers.methods.what_if import WhatIfSettings
from models.errors import Refusal
from tests import zoo
from tests.action.known import Known, applicants
from tests.studies import study_of


@pytest.mark.parametrize("name", ["pipe_forest", "pipe_imputer", "pipe_logistic"])
def test_prediction_curves_and_shapley_values_are_those_of_the_edited_row(name):
    model, X = zoo.cases()[name].build(0)
    study, changes = study_of(model, X), {"a": 1.25, "c": "w"}
    edited = X[:1].assign(**changes)
    result = study.result(WhatIfSettings(0, changes, ("c", "a", "b")))
    assert result.prediction == pytest.approx(model.predict_proba(edited)[0])
    assert [curve.feature for curve in result.curves] == ["c", "a", "b"]
    for curve in result.curves:
        swept = edited.iloc[[0] * len(curve.grid)].assign(**{curve.feature: pd.Series(curve.grid).to_numpy()})
        assert curve.values == pytest.approx(model.predict_proba(swept), abs=1e-6)
        assert curve.values[curve.own] == pytest.approx(result.prediction, abs=1e-6)
    shap = study.result(ShapSettings(rows=(0,), background=(0,), changes=changes))
    assert shap.values[0].sum(axis=0) == pytest.approx(result.prediction - model.predict_proba(X[:1])[0], abs=1e-6)
    assert not shap.values[0, [1, 3, 4]].any()
    with pytest.raises(Refusal, match="one row"):
        study.result(ShapSettings(rows=(0, 1), changes=changes))


def test_flips_are_the_nearest_values_with_another_decision():
    X = applicants()
    X.loc[0] = {"score": 600, "debt": 0.3, "housing": "rent", "branch": 7}
    model = Known(lambda rows: (rows.debt <= 0.1) | (rows.debt >= 0.4) | (rows.housing == "own"), list(X))
    curves = study_of(model, X).result(WhatIfSettings(0, features=("debt", "housing", "score"))).curves
    assert [[curve.grid[k] for k in curve.flips] for curve in curves] == [[0.1, 0.4], ["own"], []]


def test_values_and_combinations_without_data_are_flagged():
    rng = np.random.default_rng(0)
    height = rng.uniform(size=1000)
    X = pd.DataFrame(
        {"height": height, "twin": height + rng.normal(0, 0.01, 1000), "split": np.arange(1000) % 2 * 10.0}
    )
    study, row = study_of(LinearRegression().fit(X, height), X), int(height.argmin())

    def flags(**changes):
        result = study.result(WhatIfSettings(row, changes))
        return result.outside, result.rare, result.far

    assert flags(height=0.9, twin=0.9) == ((), (), False)
    assert flags(height=0.9) == ((), (), True)
    assert flags(split=5) == ((), ("split",), True)
    assert flags(split=11) == (("split",), (), True)
    with pytest.raises(Refusal, match="holds numbers"):
        flags(height="tall")


def test_reasons_of_a_line_are_its_most_harmful_terms():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 7)), columns=list("abcdefg"))
    weights = np.array([3, -2, 1.5, 1, -1, 0.5, 0])
    study = study_of(LinearRegression().fit(X, X @ weights), X)
    for lower_is_better in (False, True):
        result = study.result(ReasonsSettings(lower_is_better=lower_is_better))
        harm = ((X - X.mean()) * weights).to_numpy() * (1 if lower_is_better else -1)
        for row in range(len(X)):
            wanted = [j for j in np.argsort(-harm[row])[:4] if harm[row, j] > 0.02 * max(harm[row].max(), 1e-6)]
            assert result.reasons[row].tolist() == wanted + [-1] * (4 - len(wanted))
            assert result.values[row][: len(wanted)] == tuple(X.iloc[row, wanted])
        assert not result.unsure.any()  # the values are exact, against every row


def test_only_adverse_decisions_get_reasons_and_groups_count_as_one():
    X, targets = zoo.make_table("plain", 0)
    model = LogisticRegression().fit(X, targets["binary"])
    study, rows = study_of(model, X), tuple(range(30))
    result = study.result(ReasonsSettings(rows, output=1, threshold=0.3, groups={"pair": ("a", "b")}))
    assert result.adverse.tolist() == (model.predict_proba(X[:30])[:, 1] <= 0.3).tolist()
    assert (result.reasons[~result.adverse] == -1).all()
    worst = int(X.a[:30].idxmin())
    assert (result.features[result.reasons[worst, 0]], result.values[worst][0]) == ("pair", None)
    assert study.result(ReasonsSettings(rows)).adverse.all()


def test_a_tie_is_unsure_when_the_background_is_a_sample_and_a_clear_lead_is_not():
    flags = []
    for seed in range(10):
        X = pd.DataFrame(np.random.default_rng(seed).integers(0, 2, (20_000, 3)), columns=list("abc"))
        X.loc[0] = 0
        result = study_of(DecisionTreeRegressor().fit(X, 10 * X.a + X.b + X.c), X).result(ReasonsSettings((0,)))
        assert result.reasons[0, 0] == 0 and set(result.reasons[0, 1:3]) == {1, 2}
        flags.append(result.unsure[0])
    first, tied, third, none = np.sum(flags, axis=0)
    assert tied >= 8 and first == third == none == 0
