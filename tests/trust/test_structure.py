"""What the Structure page says, against the fitted objects themselves."""

import numpy as np
import pandas as pd
import pytest
from sklearn import compose, decomposition, impute, linear_model, neighbors, preprocessing, svm, tree
from sklearn.feature_extraction import DictVectorizer
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.pipeline import make_pipeline
from xgboost import XGBRegressor

from explainers.methods.structure import CoefficientSettings, ExemplarSettings, PipelineSettings
from explainers.methods.tree import TreeSettings
from models.errors import Inapplicable
from tests import zoo
from tests.studies import study_of


def test_each_column_is_followed_through_its_own_steps():
    X, y = zoo.make_table("words and holes", 0)
    numbers = make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    branches = (
        (numbers, ["a", "b"]),
        (preprocessing.OneHotEncoder(), ["c"]),
        ("passthrough", ["d"]),
        (decomposition.PCA(1), ["d"]),
    )
    model = make_pipeline(compose.make_column_transformer(*branches), linear_model.Ridge(3.0)).fit(X, y["number"])
    found = study_of(model, X).result(PipelineSettings())
    assert [(lane.features, [step.role for step in lane.steps], lane.columns) for lane in found.lanes] == [
        ((0, 1), ["impute", "scale"], 4),
        ((2,), ["encode"], 6),
        ((3,), [], 1),
        ((3,), ["transform"], None),
    ]
    assert (found.dropped, found.estimator.settings) == (("e",), {"alpha": "3"})


def test_a_vectoriser_of_records_keeps_its_columns_apart():
    X, y = zoo.make_table("words", 0)
    model = make_pipeline(DictVectorizer(), linear_model.Ridge()).fit(X.to_dict("records"), y["number"])
    assert [lane.columns for lane in study_of(model, X).result(PipelineSettings()).lanes] == [4 + 6]


def test_coefficients_come_back_in_the_users_units():
    X, y = zoo.make_table("words", 0)
    X["a"] *= 1000
    model = make_pipeline(zoo.encoder(), linear_model.LogisticRegression()).fit(X, y["binary"])
    study, weights = study_of(model, X), model[-1].coef_[0]
    found = {(each.feature, each.level): each for each in study.result(CoefficientSettings()).coefficients}
    assert found["a", None].standardised == pytest.approx(weights[6])
    assert found["a", None].weight == pytest.approx(weights[6] / X.a.std(ddof=0))
    level = next(each for each in found.values() if each.kind == "level")
    odds = [np.exp(model.decision_function(X[:1].assign(c=value)))[0] for value in (level.level, level.reference)]
    assert level.ratio == pytest.approx(odds[0] / odds[1])
    assert study.result(CoefficientSettings(0)).coefficients[0].weight == pytest.approx(-found["a", None].weight)


def test_curves_and_words_are_not_passed_off_as_slopes():
    X = pd.DataFrame({"size": np.linspace(1, 100, 80), "note": ["good day", "bad day"] * 40})
    steps = compose.make_column_transformer(
        (preprocessing.FunctionTransformer(np.log), ["size"]), (CountVectorizer(), "note")
    )
    model = make_pipeline(steps, linear_model.LinearRegression()).fit(X, 2 * np.log(X["size"]) + np.tile([1, 0], 40))
    curve, *words = study_of(model, X).result(CoefficientSettings()).coefficients
    assert (curve.kind, curve.weight) == ("curve", pytest.approx(2 * np.log(curve.level / curve.reference)))
    by_word = {each.level: each.weight for each in words}
    assert by_word["good"] - by_word["bad"] == pytest.approx(1)


def rows_at(X, branches):
    """Which rows each branch holds, going by its worded tests alone."""
    held = {-1: np.ones(len(X), bool)}
    for branch in branches:
        column = branch.test and X[branch.test.feature]
        passes = (
            True if branch.test is None else branch.test.holds(column) | (branch.or_missing & column.isna().to_numpy())
        )
        held[branch.depth] = held[branch.depth - 1] & passes
        yield held[branch.depth]


@pytest.mark.parametrize("encoder", [preprocessing.OneHotEncoder(), preprocessing.OrdinalEncoder()])
def test_a_scaled_trees_worded_splits_recount_its_training_rows(encoder):
    X, y = zoo.make_table("words and holes", 0)
    numbers = make_pipeline(impute.SimpleImputer(add_indicator=True), preprocessing.StandardScaler())
    steps = compose.make_column_transformer((numbers, list("abde")), (encoder, ["c"]))
    model = make_pipeline(steps, tree.DecisionTreeRegressor(max_depth=5, random_state=0)).fit(X, y["number"])
    study = study_of(model, X)
    found = study.result(TreeSettings(row=7, depth=8))
    assert found.branches[0].leaves == model[-1].get_n_leaves()
    for branch, rows in zip(found.branches, rows_at(study.data.frame, found.branches), strict=True):
        assert (branch.count, branch.on_path, branch.encoded) == (rows.sum(), rows[7], None)
        assert branch.value[0] == pytest.approx(y["number"][rows].mean())


@pytest.mark.parametrize(
    "name",
    [
        "xgb_category",
        "lgb_integer_category",
        "hist_category",
        "cat_holes_high",
        "xgb_holes",
        "xgb_decimals",
        "pipe_sparse_xgb",
    ],
)
def test_a_boosters_worded_splits_lead_each_row_down_its_own_path(name):
    study = study_of(*zoo.cases()[name].build(0))
    for row in range(4):
        found = study.result(TreeSettings(tree=1, row=row, depth=2))
        held = [rows[row] for rows in rows_at(study.data.frame, found.branches)]
        assert held == [branch.on_path for branch in found.branches]


def test_xgboosts_cuts_are_worded_through_scaling_and_encoding():
    X, y = zoo.make_table("words", 0)
    X = X.assign(a=X.a.round(), b=X.b.round(1))
    study = study_of(make_pipeline(zoo.encoder(), XGBRegressor(n_estimators=1, max_depth=4)).fit(X, y["number"]), X)
    found = study.result(TreeSettings(depth=4))
    assert [branch.encoded for branch in found.branches] == [None] * len(found.branches)
    # Under squared error, each row's Hessian is 1.
    assert [branch.count for branch in found.branches] == [
        rows.sum() for rows in rows_at(study.data.frame, found.branches)
    ]


def test_neighbours_that_are_not_in_the_table_are_put_back_in_its_units():
    X, y = zoo.make_table("words", 0)
    model = make_pipeline(zoo.encoder(), neighbors.KNeighborsRegressor(4)).fit(X[:250], y["number"][:250])
    found = study_of(model, X[200:]).result(ExemplarSettings(row=100))
    distances, rows = (each[0] for each in model[-1].kneighbors(model[0].transform(X[300:301])))
    assert [each.weight for each in found.exemplars] == pytest.approx(distances)
    assert [each.row for each in found.exemplars] == [row - 200 if row >= 200 else None for row in rows]
    for each, row in zip(found.exemplars, rows, strict=True):
        assert each.values == pytest.approx(tuple(X.iloc[row]))
    assert np.mean([each.outcome for each in found.exemplars]) == pytest.approx(model.predict(X[300:301])[0])


def test_support_vectors_pulls_add_up_to_the_margin():
    X, y = zoo.make_table("plain", 0)
    model = svm.SVC().fit(X[:90], y["binary"][:90])
    study = study_of(model, X)
    found = study.result(ExemplarSettings(row=200, count=100))
    assert sum(each.weight for each in found.exemplars) + model.intercept_[0] == pytest.approx(
        model.decision_function(X[200:201])[0]
    )
    assert {each.row: each.outcome for each in found.exemplars} == {row: y["binary"][row] for row in model.support_}
    with pytest.raises(Inapplicable, match="no trees"):
        study.result(TreeSettings())
