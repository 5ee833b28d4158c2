"""Copies of a model, and the importance and stability that rest on them."""

import numpy as np
import pandas as pd
import pytest
from sklearn import ensemble, frozen, impute, linear_model, neighbors, preprocessing, tree
from sklearn.calibration import CalibratedClassifierCV
from sklearn.pipeline import make_pipeline

from explainers.goals import Goal
from explainers.methods.importance import ImportanceSettings
from explainers.methods.row_stability import RowStabilitySettings
from explainers.methods.stability import StabilitySettings
from explainers.refits import Refitter
from models.errors import Inapplicable
from tests import zoo
from tests.studies import study_of
from tests.trust.test_support import pair

SAME_AGAIN = """forest_labels forest_two_outputs hist_category xgb_category xgb_three lgb_three lgb_integer_category
    pipe_forest pipe_imputer pipe_sparse_xgb pipe_pca grid_search calibrated log_target stacking svc"""
SQUARED = "neg_mean_squared_error"


def zoo_study(name):
    case = zoo.cases()[name]
    model, X = case.build(0)
    return study_of(model, X, zoo.make_table(case.table, 0)[1][case.target])


@pytest.mark.parametrize("name", [*SAME_AGAIN.split(), "cat_words"])
def test_a_refit_on_the_same_rows_and_seed_is_the_same_model(name):
    study = zoo_study(name)
    copy = Refitter(study).fit(np.arange(len(study.data)))
    assert copy.predict(study.data.frame) == pytest.approx(study.model.predict(study.data.frame), abs=1e-5)


def test_a_copy_keeps_early_stoppings_rounds_and_levels_that_its_rows_lack():
    study = zoo_study("xgb_stopped")
    copy = Refitter(study).fit(np.arange(300))
    assert copy.predict(study.data.frame) == pytest.approx(study.model.predict(study.data.frame), abs=1e-5)
    study = zoo_study("pipe_logistic")
    refitter = Refitter(study)
    rows = refitter.completed(np.flatnonzero((study.data.frame.c == "w") & (study.data.targets[:, 0] == 0)))
    assert refitter.fit(rows).predict(study.data.frame).shape == (zoo.ROWS, 3)


def test_a_model_that_cannot_be_refitted_says_why_and_still_varies_its_rows():
    X, y = zoo.make_table("plain", 0)
    inner = frozen.FrozenEstimator(linear_model.LogisticRegression().fit(X, y["binary"]))
    reasons = {
        "bare booster": zoo_study("xgb_booster"),
        "frozen": study_of(CalibratedClassifierCV(inner).fit(X, y["binary"]), X, y["binary"]),
        "no target": study_of(inner.estimator, X),
        "no row of the class 1": study_of(inner.estimator, X, np.zeros(len(X), int)),
    }
    for reason, study in reasons.items():
        with pytest.raises(Inapplicable, match=reason):
            study.result(StabilitySettings(vary="bootstrap"))
    assert reasons["bare booster"].result(StabilitySettings(vary="backgrounds", copies=2)).steady


def test_each_kind_of_importance_meets_its_closed_form():
    X = pair(0.9, 4000)
    y = X.a + X.b + X.c
    study, unshared = study_of(linear_model.LinearRegression().fit(X, y), X, y), 1 - 0.9**2
    truths = {
        "permutation": [2, 2, 2, 0],
        "conditional": [2 * unshared, 2 * unshared, 2, 0],
        "grouped": [2 * (2 + 2 * 0.9), 2, 0],
        "drop_column": [unshared, unshared, 1, 0],
        "permute_refit": [unshared, unshared, 1, 0],
    }
    for kind, truth in truths.items():
        assert study.result(ImportanceSettings(kind, SQUARED, repeats=4)).mean == pytest.approx(
            truth, rel=0.1, abs=0.01
        ), kind


def test_some_features_can_be_measured_alone():
    X = pair(0, 200)
    study = study_of(linear_model.LinearRegression().fit(X, X.a + 2 * X.c), X, X.a + 2 * X.c)
    whole, part = (study.result(ImportanceSettings(groups={"g": ("c", "d")}, only=only)) for only in ((), ("g", "a")))
    assert (part.features, part.mean.tolist()) == (("a", "g"), whole.mean[[0, 2]].tolist())


def test_the_noise_floor_stops_noise_but_only_a_refit_sees_through_learning_by_heart():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(800, 41))).add_prefix("x")
    y = X.x0 + rng.normal(size=len(X))
    model = linear_model.LinearRegression().fit(X[:400], y[:400])
    unseen = study_of(model, X[400:], y[400:]).result(ImportanceSettings(repeats=20, floor=True))
    assert (unseen.mean > unseen.floor)[0]
    assert (unseen.mean > unseen.floor)[1:].sum() <= 3  # 1 is expected

    X = X.iloc[:, :6]
    study = study_of(ensemble.RandomForestRegressor(10, random_state=0).fit(X, y), X, y)
    seen, fair = (study.result(ImportanceSettings(repeats=20, floor=True, refit=refit)) for refit in (False, True))
    assert (seen.mean > seen.floor).all()
    assert (fair.mean > fair.floor).tolist() == [True] + [False] * 5


def test_twins_keep_the_predictions_but_not_the_explanations():
    X = pair(0.9999, 500)
    y = X.a + X.b + X.c + np.random.default_rng(1).normal(size=len(X))
    twins, apart = (
        study_of(linear_model.LinearRegression().fit(each, y), each, y) for each in (X, X.drop(columns="b"))
    )
    shaken, firm = (study.result(StabilitySettings(vary="bootstrap", copies=12)) for study in (twins, apart))
    assert (shaken.predictions.steady, shaken.steady, set(shaken.reversed) <= {"a", "b"}) == (True, False, True)
    assert (firm.predictions.steady, firm.steady, firm.ranks[:, 0].tolist()) == (True, True, [1] * 12)
    assert firm.predictions.spread == pytest.approx(np.sqrt(4 / 400), rel=0.3)  # sigma √(parameters / rows)
    assert apart.result(StabilitySettings(vary="seeds", copies=2)).predictions.spread == 0


def test_time_windows_find_an_effect_that_turns_and_the_top_split_that_moves():
    X, when = pair(0, 900), pd.DataFrame({"when": pd.date_range("2020", periods=900)})
    y = np.where(X.index < 450, 3 * np.sign(X.a) + np.sign(X.b), -np.sign(X.a) + 3 * np.sign(X.b))
    study = study_of(tree.DecisionTreeRegressor(max_depth=2).fit(X, y), X, y, extras=when)
    result = study.result(StabilitySettings(vary="time", copies=3))
    assert (result.reversed, result.signs[[0, -1], 0].tolist(), result.predictions.steady) == (("a",), [1, -1], False)
    assert [result.splits[k].feature for k in (0, -1)] == ["a", "b"]
    assert result.splits[0].value == pytest.approx(0, abs=0.05)
    assert result.labels[0].startswith("2020-01")

    goal, changes = Goal(output=0, low=3.0), ({"a": 1.0, "b": 1.0},)
    row = study.result(RowStabilitySettings(row=0, vary="time", copies=3, counterfactuals=changes, goal=goal))
    assert row.changed[[0, -1], 0] == pytest.approx([4, 2], abs=0.3)
    assert row.holds[[0, -1], 0].tolist() == [True, False]


def test_another_scaler_changes_the_neighbours_and_another_seed_does_not():
    X = pair(0, 300).assign(c=lambda X: np.exp(2 * X.c), d=lambda X: X.d.mask(X.a > 1))
    steps = impute.SimpleImputer(), preprocessing.MinMaxScaler(), neighbors.KNeighborsClassifier(15)
    study = study_of(make_pipeline(*steps).fit(X, X.a > 0), X, X.a > 0)
    swapped, seeded = (
        study.result(RowStabilitySettings(row=3, vary=vary, copies=2)) for vary in ("preprocessing", "seeds")
    )
    assert swapped.labels == (
        "As it is",
        "Imputing the median",
        "Imputing the most frequent",
        "StandardScaler",
        "RobustScaler",
    )
    assert swapped.neighbours < 0.95
    assert seeded.neighbours == 1
