"""Interaction values against enumeration over the model's own output."""

import numpy as np
import pandas as pd
import pytest
from msgspec.structs import replace
from sklearn.ensemble import GradientBoostingRegressor, HistGradientBoostingClassifier

from explainers.methods.geoshapley import GeoShapleySettings, coordinates
from explainers.methods.interactions import InteractionsSettings
from explainers.methods.pairs import PairEffectsSettings, PairsSettings
from explainers.methods.shap import ShapSettings
from models.errors import Refusal
from tests import zoo
from tests.cohorts.conftest import formula_study, normal
from tests.studies import study_of
from tests.trees.truth import coalition_worths, interaction_values
from workspace.demos.loans import WORDS, applications

CASES = zoo.cases()
OTHERS = (
    "pipe_pca",
    "pipe_logistic",
    "pipe_leading_zeros",
    "svc_three",
    "calibrated",
    "cat_words",
    "log_target",
    "voting",
)
ROWS, BACKGROUND = (0, 7), (1, 2, 3, 4, 7, 9)


def own_answers(model, X, scale):
    return lambda picks: zoo.output(
        model, pd.DataFrame({name: X[name].array.take(picks[:, j]) for j, name in enumerate(X)}), scale
    )


def enumerated(model, X, scale, players):
    predict = own_answers(model, X, scale)
    return np.array([interaction_values(coalition_worths(predict, row, BACKGROUND, players)) for row in ROWS])


@pytest.mark.parametrize("name", [name for name, case in CASES.items() if case.tree_scale or name in OTHERS])
def test_values_equal_enumeration(name):
    (model, X), scale = CASES[name].build(seed=3), CASES[name].tree_scale or "response"
    result = study_of(model, X).result(InteractionsSettings(ROWS, BACKGROUND, scale))
    truth = enumerated(model, X, scale, np.arange(5))
    assert result.stderr is None and (result.algorithm == "tree" or not CASES[name].tree_scale)
    np.testing.assert_allclose(result.values, truth, atol=2e-5 * max(abs(truth).max(), 1))


@pytest.mark.parametrize("name", ["pipe_forest", "svc"])
def test_a_group_is_one_player(name):
    model, X = CASES[name].build(seed=1)
    result = study_of(model, X).result(InteractionsSettings(ROWS, BACKGROUND, groups={"both": ("b", "e")}))
    assert result.features == ("a", "both", "c", "d")
    np.testing.assert_allclose(result.values, enumerated(model, X, "response", np.array([0, 1, 2, 3, 1])), atol=1e-7)


@pytest.mark.parametrize(("background", "walks"), [(BACKGROUND, 20), ((5,), 60), (tuple(range(40, 80)), 1)])
def test_sampled_values_are_as_far_off_as_they_say(background, walks):
    study = formula_study(lambda X: np.tanh(X.a * X.b + X.c) * X.d + np.maximum(X.e, X.f * X.a), normal(100, "abcdef"))
    settings = InteractionsSettings(tuple(range(10, 30)), background, algorithm="sampled", walks=walks)
    sampled, exact = study.result(settings), study.result(replace(settings, algorithm="exact"))
    errors = (sampled.values - exact.values)[sampled.stderr > 1e-9] / sampled.stderr[sampled.stderr > 1e-9]
    assert (0.8 if walks > 1 else 0.2) < errors.std() < 1.25  # a single draw overstates its error
    assert abs(errors.mean()) < 0.2
    np.testing.assert_array_equal(sampled.values, sampled.values.swapaxes(1, 2))
    shap = study.result(ShapSettings(settings.rows, background, algorithm="sampled", walks=walks))
    np.testing.assert_allclose(sampled.values.sum(axis=2), shap.values, atol=1e-12)
    np.testing.assert_allclose(study.result(replace(settings, rows=(12,))).values[0], sampled.values[2], atol=1e-12)


def test_a_sum_has_no_pairs():
    study = formula_study(lambda X: np.sin(X).sum(axis=1), normal(40, "abcdefghi"))
    found = study.result(PairsSettings())
    assert found.pairs == () and found.partner("a") is None


def test_a_wide_black_box_pools_its_minor_features():
    X = normal(40, [f"x{j}" for j in range(30)])
    study = formula_study(lambda X: 3 * X.x20 * X.x25 + 0.01 * X.sum(axis=1), X)
    found = study.result(PairsSettings())
    assert found.pooled == 18 and [({each.first, each.second}, each.strong) for each in found.pairs] == [
        ({"x20", "x25"}, True)
    ]

    minor = next(name for name in X if name not in found.features)
    effects = study.result(PairEffectsSettings(minor, "x20"))
    np.testing.assert_allclose(effects.joint, 0, atol=1e-12)
    np.testing.assert_allclose(
        effects.main[:, 0, 0], 0.01 * (X[minor] - X[minor][effects.background].mean()), atol=1e-12
    )


def test_too_many_players_are_refused():
    study = formula_study(lambda X: X.prod(axis=1), normal(5, [f"x{j}" for j in range(160)]))
    with pytest.raises(Refusal, match="limited to 150 players"):
        study.result(InteractionsSettings(background=2))


def test_the_planted_interaction_is_found(planted, control):
    found = planted[1].result(PairsSettings())
    assert [{each.first, each.second} for each in found.pairs if each.strong] == [{"debt ratio", "late payments"}]
    assert found.partner("late payments") == "debt ratio"
    assert not any(each.strong for each in control[1].result(PairsSettings()).pairs)


@pytest.mark.parametrize("estimator", ["interactions", "kernel"])
def test_geoshapley_of_a_coefficient_that_varies_with_the_place(estimator):
    X = normal(30, ["size", "Lon", "age", "geoLat"])
    study = formula_study(lambda X: X.Lon * X.geoLat * X["size"] + 2 * X.age, X)
    result = study.result(GeoShapleySettings(background=(3,), estimator=estimator))
    place = X.Lon * X.geoLat
    moved, grown = place - place[3], X["size"] - X["size"][3]
    assert (result.coordinates, result.features) == (("Lon", "geoLat"), ("size", "age"))
    np.testing.assert_allclose(result.location[:, 0], moved * X["size"][3], atol=1e-9)
    np.testing.assert_allclose(result.primary[..., 0], np.c_[place[3] * grown, 2 * (X.age - X.age[3])], atol=1e-9)
    np.testing.assert_allclose(result.with_location[..., 0], np.c_[moved * grown, 0 * moved], atol=1e-9)


@pytest.mark.parametrize("estimator", ["interactions", "kernel"])
def test_geoshapley_splits_the_grouped_shapley_values(estimator):
    X, targets = zoo.make_table("plain", 0)
    model = GradientBoostingRegressor(n_estimators=10, max_depth=5, random_state=0).fit(X, targets["number"])
    study = study_of(model, X)
    result = study.result(GeoShapleySettings(("d", "e"), ROWS, BACKGROUND, estimator=estimator))
    shap = study.result(ShapSettings(ROWS, BACKGROUND, groups={"place": ("d", "e")}))
    np.testing.assert_allclose(result.primary + result.with_location / 2, shap.values[:, :3], atol=1e-9)
    np.testing.assert_allclose(result.location + result.with_location.sum(axis=1) / 2, shap.values[:, 3], atol=1e-9)


def test_a_model_that_ignores_the_place_gets_no_place_effects():
    study = formula_study(lambda X: X.a * X.b + X.c, normal(20, ["a", "b", "c", "lat", "lng"]))
    result = study.result(GeoShapleySettings())
    assert abs(result.location).max() < 1e-12 and abs(result.with_location).max() < 1e-12


def test_words_that_only_contain_lat_are_no_coordinates():
    study = formula_study(lambda X: X.sum(axis=1), normal(20, ["late payments", "population", "belongings"]))
    assert coordinates(study.data.features) is None


@pytest.mark.parametrize("planted", [True, False])
def test_a_booster_s_log_odds_show_the_planted_interaction_alone(planted):
    table = applications(4000, seed=2, planted=planted)
    X = table.drop(columns=["application", "decision"]).astype(dict.fromkeys(WORDS, "category"))
    model = HistGradientBoostingClassifier(max_iter=60, max_depth=4, random_state=0).fit(X, table["decision"])
    found = study_of(model, X[:500]).result(PairsSettings(scale="link"))
    assert [{each.first, each.second} for each in found.pairs if each.strong] == [
        {"debt ratio", "late payments"}
    ] * planted
