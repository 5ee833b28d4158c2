"""Every reader against its library's own output."""

import subprocess
import sys

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from sklearn import ensemble
from sklearn.pipeline import make_pipeline

from models.binding import Source
from models.errors import Refusal
from models.host.trees import from_sklearn, from_xgboost
from models.hosted import HostedModel
from tests import zoo
from tests.hosting import LocalHost, hosted
from tests.trees.truth import coalition_worths, mixed, shapley_values

FEW = {"n_estimators": 6, "n_jobs": 1}
QUIET = {"iterations": 6, "depth": 3, "thread_count": 1, "verbose": 0, "allow_writing_files": False}
CASES = zoo.cases() | {
    "forest_two_targets": zoo.Case(
        ensemble.RandomForestClassifier(**FEW),
        tree_scale="response",
        target="three",
        fit=lambda model, X, y: model.fit(X, np.c_[y, X.a > 0]),
    ),
    "forest_sparse": zoo.Case(
        make_pipeline(zoo.encoder(sparse=True), ensemble.RandomForestRegressor(**FEW)), "words", tree_scale="response"
    ),
    "lgb_sparse": zoo.Case(
        make_pipeline(zoo.encoder(sparse=True), lgb.LGBMRegressor(verbose=-1, **FEW)), "words", tree_scale="response"
    ),
    "lgb_one_against_all": zoo.Case(
        lgb.LGBMClassifier(objective="multiclassova", verbose=-1, **FEW), target="three", tree_scale="link"
    ),
    "lgb_forest_binary": zoo.Case(
        lgb.LGBMClassifier(boosting_type="rf", subsample=0.7, subsample_freq=1, verbose=-1, **FEW),
        target="binary",
        tree_scale="link",
    ),
    "lgb_no_splits": zoo.Case(lgb.LGBMRegressor(min_child_samples=999, verbose=-1, **FEW), tree_scale="response"),
    "lgb_codes": zoo.Case(
        lgb.LGBMRegressor(verbose=-1, min_data_per_group=5, **FEW),
        "codes",
        tree_scale="response",
        fit=lambda model, X, y: model.fit(X, y, categorical_feature=["c"]),
    ),
    "xgb_pruned": zoo.Case(xgb.XGBRegressor(tree_method="exact", gamma=20, **FEW), tree_scale="response"),
    "cat_binary": zoo.Case(cb.CatBoostClassifier(**QUIET), "holes", "binary", "link"),
    "cat_lossguide": zoo.Case(cb.CatBoostClassifier(grow_policy="Lossguide", **QUIET), "plain", "three", "link"),
}
ALSO_READ = dict.fromkeys(
    ("xgb_dart", "xgb_vector_leaf", "lgb_zero_is_missing", "lgb_forest", "cat_depthwise", "bagging"), "response"
) | dict.fromkeys(("hist_poisson", "lgb_square_root"), "link")
READ = {name: case.tree_scale for name, case in CASES.items() if case.tree_scale} | ALSO_READ


def close(values, truth):
    np.testing.assert_allclose(values, truth, rtol=0, atol=2e-5 * np.abs(truth).max() + 1e-12)


@pytest.mark.parametrize("name", READ)
def test_trees_give_the_models_own_answers(name):
    estimator, X = CASES[name].build(seed=1)
    model, scale = hosted(estimator, X), READ[name]
    trees = model.trees(scale)
    assert trees.predicts("response")

    def own(picks, scale=scale):
        if name in ("hist_poisson", "forest_two_targets"):
            return model.own(X, picks, scale)
        return zoo.output(estimator, mixed(X, picks), scale)

    picks = np.random.default_rng(0).integers(len(X), size=(500, 5))
    close(trees.predict(X, picks, "response"), own(picks, "response"))

    players, rows = np.arange(5), [300, 301]
    values = trees.shapley(X.iloc[rows], X.iloc[:10], scale, players)
    close(values, np.array([shapley_values(coalition_worths(own, row, range(10), players)) for row in rows]))

    for feature in (0, 2):
        picks = np.tile(np.array(rows)[:, None, None], (1, 70, 5))
        picks[:, :, feature] = range(70)
        curves = model.sweep(X.iloc[rows], feature, X.iloc[:70, feature], "response")
        close(curves, own(picks.reshape(-1, 5), "response").reshape(2, 70, -1))


@pytest.mark.parametrize(
    "name", ["boosting_linear_start", "xgb_linear", "lgb_linear_leaves", "cat_words", "pipe_pca", "log_target", "svc"]
)
def test_other_models_stay_black_boxes_and_still_sweep(name):
    estimator, X = CASES[name].build(seed=1)
    model = hosted(estimator, X)
    assert model.trees("response") is None
    assert model.trees("link") is None
    grid = pd.Series([-1.0, 0.5])
    truth = np.stack([zoo.output(estimator, X[:3].assign(a=at), "response") for at in grid], axis=1)
    close(model.sweep(X[:3], 0, grid), truth)


def test_a_forests_ties_are_decided_as_the_forest_decides_them():
    X, targets = zoo.make_table("plain", 0)
    forest = ensemble.RandomForestClassifier(10, random_state=0).fit(X, targets["binary"])
    picks = np.random.default_rng(0).integers(len(X), size=(3000, 5))
    model, rows = hosted(forest, X), mixed(X, picks)
    assert (forest.predict_proba(rows)[:, 1] == 0.5).sum() > 20
    assert model.trees("response")
    np.testing.assert_array_equal(model.decide(X, picks), forest.predict(rows))


@pytest.mark.parametrize(
    ("name", "reader", "fault"),
    [
        ("xgb_holes", from_xgboost.XGBoost, lambda tree: tree._replace(threshold=tree.threshold + 1e-12)),
        ("forest_holes", from_sklearn.Classic, lambda tree: tree._replace(threshold=tree.threshold - 1e-6)),
        ("hist", from_sklearn.Histogram, lambda tree: tree._replace(threshold=tree.threshold.astype(np.float32))),
        ("hist", from_sklearn.Histogram, lambda tree: tree._replace(missing_left=tree.missing_left == 0)),
        ("hist", from_sklearn.Histogram, lambda tree: tree._replace(right=tree.right * 0)),
        ("hist", from_sklearn.Histogram, lambda tree: tree._replace(right=tree.right + 10**6)),
    ],
)
def test_a_misread_model_is_treated_as_a_black_box(name, reader, fault, monkeypatch):
    read = reader.trees
    monkeypatch.setattr(reader, "trees", lambda self: [fault(tree) for tree in read(self)])
    estimator, X = CASES[name].build(seed=1)
    model = hosted(estimator, X)
    assert model.trees(READ[name]) is None
    picks = np.random.default_rng(0).integers(len(X), size=(50, 5))
    close(model.predict(X, picks), zoo.output(estimator, mixed(X, picks), "response"))


def test_a_missing_value_is_refused_where_the_model_refuses_it():
    estimator, X = CASES["boosting"].build(seed=1)
    with pytest.raises(Refusal, match="missing value"):
        hosted(estimator, X).sweep(X[:3], 0, pd.Series([0.0, np.nan]))


def test_dummies_of_one_feature_are_one_player():
    X, targets = zoo.make_table("words", 0)
    X["c"] = X.c.astype("category")
    dummies = pd.get_dummies(X, dtype=int)
    forest = ensemble.RandomForestRegressor(4, random_state=0).fit(dummies, targets["number"])
    sources = [Source(name, 2, name[2:]) if "_" in name else Source(name, X.columns.get_loc(name)) for name in dummies]
    host, players = LocalHost(forest), np.arange(5)
    trees = HostedModel(host, host.loaded, tuple(sources), X[:200]).trees("response")

    def own(picks):
        return forest.predict(pd.get_dummies(mixed(X, picks), dtype=int))

    truth = shapley_values(coalition_worths(own, 300, range(10), players))
    close(trees.shapley(X[300:301], X[:10], "response", players)[0], truth)


def test_the_public_arrays_tell_a_rows_way():
    estimator, X = CASES["lgb_category"].build(seed=1)
    trees = hosted(estimator, X).trees("response")
    assert trees.count[trees.roots].tolist() == [len(X)] * 8
    assert {column.input: column.levels for column in trees.columns if column.levels} == {2: tuple("uvwxyz")}
    left, right, threshold = trees.left, trees.right, trees.threshold
    for numbers, truth in zip(trees.encode(X[:20]), estimator.predict(X[:20]), strict=True):
        paths = [trees.path(numbers, tree) for tree in range(8)]
        assert trees.base[0] + sum(trees.value[path[-1], 0] for path in paths) / trees.divisor == pytest.approx(truth)
        for node, child in zip(paths[3], paths[3][1:], strict=False):
            number = numbers[trees.column[node]]
            goes_left = number in trees.categories[node] if node in trees.categories else number <= threshold[node]
            assert child == (left if goes_left else right)[node]
            assert child in trees.nodes_of(3)


def test_many_donors_and_rows_go_in_parts(monkeypatch):
    estimator, X = CASES["pipe_forest"].build(seed=1)
    model, players = hosted(estimator, X), np.arange(5)
    trees = model.trees("response")
    whole = trees.shapley(X, X[:20], "response", players)
    monkeypatch.setattr("models.trees.ensemble.CELLS_PER_BLOCK", 1500)
    monkeypatch.setattr("models.trees.ensemble.MOST_DONOR_CELLS", 1500)
    monkeypatch.setattr("models.hosted.TREE_STEPS_PER_CALL", 1)
    close(trees.shapley(X, X[:20], "response", players), whole)
    for first in (0, 300):
        picks = np.random.default_rng(0).integers(first, len(X), size=(600, 5))
        close(model.predict(X, picks), estimator.predict_proba(mixed(X, picks)))


def test_a_model_without_trees_does_not_import_numba():
    script = """
import sys, pandas as pd
from sklearn.linear_model import Ridge
from tests.hosting import hosted
X = pd.DataFrame({"a": [0.0, 1.0, 2.0]})
assert hosted(Ridge().fit(X, X.a), X).trees("response") is None
assert "numba" not in sys.modules
"""
    subprocess.run([sys.executable, "-c", script], check=True)


def test_a_wide_booster_gives_its_own_answers():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(200, 150))).add_prefix("x").astype({"x0": int, "x1": bool})
    X.loc[::3, "x2"] = np.nan
    booster = xgb.XGBClassifier(**FEW).fit(X, X.sum(axis=1) > 1)
    model = hosted(booster, X)
    np.testing.assert_array_equal(model.predict(X), booster.predict_proba(X))
    close(model.trees("link").predict(X, None, "link")[:, 0], booster.predict(X, output_margin=True))
