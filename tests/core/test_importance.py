import numpy as np
import pytest
from sklearn.ensemble import RandomForestRegressor
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import get_scorer
from sklearn.pipeline import make_pipeline

from explainers.methods.importance import ImportanceSettings
from explainers.methods.performance import PerformanceSettings
from explainers.methods.weights import WeightsSettings
from explainers.metrics import offered
from models.errors import Refusal
from tests import zoo
from tests.studies import study_of

OTHER_METRICS = {
    "binary": ["average_precision", "matthews_corrcoef", "precision"],
    "three": ["f1_weighted"],
    "number": ["explained_variance", "neg_median_absolute_error"],
    "two numbers": [],
}


def fitted(target):
    X, targets = zoo.make_table("words", seed=0)
    estimator = LogisticRegression() if target in ("binary", "three") else LinearRegression()
    return make_pipeline(zoo.encoder(), estimator).fit(X, targets[target]), X, targets[target]


@pytest.mark.parametrize("target", OTHER_METRICS)
def test_every_metric_scores_as_scikit_learn_does(target):
    model, X, y = fitted(target)
    study = study_of(model, X, y)
    for metric in offered(study.model.about) + OTHER_METRICS[target]:
        result = study.result(ImportanceSettings(metric=metric, repeats=1))
        assert result.baseline == pytest.approx(get_scorer(metric)(model, X, y)), metric


@pytest.mark.parametrize(("target", "metric"), [("number", "r2"), ("three", "accuracy")])
def test_permutation_importance_agrees_with_scikit_learn(target, metric):
    model, X, y = fitted(target)
    ours = study_of(model, X, y).result(ImportanceSettings(metric=metric, repeats=100))
    theirs = permutation_importance(model, X, y, scoring=metric, n_repeats=20, random_state=0)
    assert (abs(ours.mean - theirs.importances_mean) <= 4 * ours.std * np.sqrt(1 / 100 + 1 / 20) + 1e-12).all()
    assert ours.std.max() == pytest.approx(theirs.importances_std.max(), rel=0.5)


def test_shuffling_a_line_costs_twice_each_terms_variance():
    X, _ = zoo.make_table("plain", seed=1)
    slopes = np.array([3, 0, 0.5, -2, 1])
    study = study_of(LinearRegression().fit(X, X @ slopes), X, X @ slopes)
    result = study.result(ImportanceSettings(metric="neg_mean_squared_error", repeats=200))
    assert result.mean == pytest.approx(2 * slopes**2 * X.var(ddof=0).to_numpy(), rel=0.02, abs=1e-9)


def test_without_a_target_importance_is_the_change_in_prediction():
    X, _ = zoo.make_table("plain", seed=1)
    result = study_of(LinearRegression().fit(X, 3 * X.a), X).result(ImportanceSettings(repeats=200))
    a = X.a.to_numpy()
    assert result.mean == pytest.approx([3 * abs(a[:, None] - a).mean(), 0, 0, 0, 0], rel=0.02, abs=1e-9)


def test_a_metric_that_does_not_fit_is_refused_by_name():
    with pytest.raises(Refusal, match="accuracy does not fit"):
        study_of(*fitted("number")).result(ImportanceSettings(metric="accuracy"))


def test_standardised_coefficients_are_in_the_users_columns():
    model, X, y = fitted("number")
    result = study_of(model, X, y).result(WeightsSettings())
    by_name = dict(zip(result.features, result.standardised[:, 0], strict=True))
    assert [by_name[name] for name in "abde"] == pytest.approx(model[-1].coef_[6:])
    assert by_name["c"] == pytest.approx(X.c.map(dict(zip("uvwxyz", model[-1].coef_, strict=False))).std(ddof=0))
    assert result.signed.tolist() == [True, True, False, True, True]


def test_impurity_sums_a_categorys_columns():
    _, X, y = fitted("number")
    model = make_pipeline(zoo.encoder(), RandomForestRegressor(5, random_state=0)).fit(X, y)
    own = model[-1].feature_importances_
    assert study_of(model, X).result(WeightsSettings()).impurity == pytest.approx([*own[6:8], own[:6].sum(), *own[8:]])


def test_a_good_model_is_scored_beside_a_guess():
    model, X, y = fitted("binary")
    result = study_of(model, X, y).result(PerformanceSettings())
    accuracy = next(score for score in result.scores if score.metric == "accuracy")
    assert (accuracy.model, accuracy.baseline) == pytest.approx((model.score(X, y), 1 - y.mean()))
    binomial = 2 * 1.96 * np.sqrt(accuracy.model * (1 - accuracy.model) / len(X))
    assert accuracy.high - accuracy.low == pytest.approx(binomial, rel=0.25)
    assert not result.weak


@pytest.mark.parametrize("target", ["binary", "three", "number"])
def test_a_model_of_other_outcomes_is_weak(target):
    model, X, y = fitted(target)
    assert study_of(model, X, np.random.default_rng(0).permutation(y)).result(PerformanceSettings()).weak


def test_a_perfect_accuracy_on_few_rows_is_not_certain():
    model, X, _ = fitted("binary")
    result = study_of(model, X[:40], model.predict(X[:40])).result(PerformanceSettings())
    accuracy = next(score for score in result.scores if score.metric == "accuracy")
    assert (accuracy.low, accuracy.high) == pytest.approx((40 / (40 + 1.96**2), 1), abs=1e-4)
