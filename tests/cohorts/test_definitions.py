"""Other definitions of a row's reasons, and effects other than partial dependence."""

import numpy as np
import pytest
import shap
from sklearn.ensemble import HistGradientBoostingRegressor
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from explainers.methods.counterparts import CounterpartsSettings
from explainers.methods.definitions import DefinitionsSettings
from explainers.methods.local_effects import AleSettings, SplitIceSettings
from models.errors import Inapplicable
from tests import zoo
from tests.cohorts.conftest import formula_study, normal
from tests.studies import study_of

BACKGROUND = tuple(range(20, 30))


def definitions(study, row=0, **settings):
    result = study.result(DefinitionsSettings(row, BACKGROUND, **settings))
    return result, {each.name: each for each in result.definitions}


@pytest.mark.parametrize("name", ["forest_labels", "forest_holes", "xgb_three", "xgb_holes", "lgb_category", "cat"])
def test_path_dependent_values_equal_those_from_the_library_s_own_trees(name):
    case = zoo.cases()[name]
    model, X = case.build(seed=2)
    row = int(X.isna().any(axis=1).argmax())
    if name.startswith("xgb"):
        import xgboost

        theirs = np.moveaxis(
            model.get_booster().predict(xgboost.DMatrix(X[row : row + 1]), pred_contribs=True)[0], -1, 0
        )[:-1]
    else:
        theirs = shap.TreeExplainer(model).shap_values(X[row : row + 1])[0]
    _, found = definitions(study_of(model, X), row, scale=case.tree_scale, output=2 if theirs.ndim > 1 else None)
    np.testing.assert_allclose(found["path_dependent"].values, theirs[:, 2] if theirs.ndim > 1 else theirs, atol=2e-5)


@pytest.mark.parametrize(
    "name", ["pipe_forest", "hist_category", "pipe_sparse_xgb", "cat_three", "pipe_imputer", "pipe_logistic"]
)
def test_every_definition_adds_up_and_kernel_shap_finds_our_values(name):
    case = zoo.cases()[name]
    model, X = case.build(seed=2)
    scale = case.tree_scale or "response"
    result, found = definitions(study_of(model, X), scale=scale, output=0, groups={"two": ("a", "e")})
    answer = zoo.output(model, X[:1], scale)[0, 0] * (-1 if name == "pipe_imputer" else 1)
    assert (found["path_dependent"].values is None) == (case.tree_scale is None)
    for each in result.definitions:
        assert each.why_not or each.base + np.nansum(each.values) == pytest.approx(answer, abs=1e-4)
    np.testing.assert_allclose(found["kernel"].values, found["interventional"].values, atol=1e-5)


def test_kernel_shap_is_sparse_only_when_asked_and_repeats_itself():
    study = formula_study(lambda X: np.tanh(X @ np.arange(1, 15) / 30), normal(30, [f"x{j}" for j in range(14)]))
    dense, again, sparse = (definitions(study, sparse=most)[1]["kernel"].values for most in (None, None, 3))
    assert (np.count_nonzero(dense), np.count_nonzero(sparse)) == (14, 3)
    np.testing.assert_array_equal(dense, again)


def test_integrated_gradients_of_a_polynomial():
    X = normal(30, "abc").assign(c=np.arange(30), word=list("uv") * 15)
    X.loc[1, ["a", "b"]] = 0.0
    study = formula_study(lambda X: X.a**2 * X.b + 3 * X.c + (X.word == "u"), X)
    found = definitions(study, baseline=1)[1]["integrated_gradients"]
    product = X.a[0] ** 2 * X.b[0]
    np.testing.assert_allclose(found.values, [2 / 3 * product, product / 3, -3, np.nan], rtol=1e-3)
    assert found.base == pytest.approx(4)


def test_integrated_gradients_refuse_steps():
    X = normal(300, "abc")
    hidden = make_pipeline(StandardScaler(), HistGradientBoostingRegressor(max_iter=10)).fit(X, X.a * X.b + X.c)
    for study in (study_of(hidden, X), formula_study(hidden.predict, X)):
        found = definitions(study, baseline=1)[1]["integrated_gradients"]
        assert found.values is None and found.why_not


def test_a_reason_that_the_baseline_shares_does_not_survive():
    X = normal(30, "ab")
    X.loc[0], X.loc[1] = [5.0, 3.0], [5.0, 0.0]
    result, _ = definitions(formula_study(lambda X: X.a + X.b, X), baseline=1)
    assert (result.leaders, result.surviving) == (("a", "b"), ("b",))


def test_counterparts_are_the_nearest_rows_with_another_decision(planted):
    model, study = planted
    decisions, rows = model.predict(study.data.frame), study.result(CounterpartsSettings(3)).rows
    assert len(rows) == 3 and (decisions[rows] != decisions[3]).all()


def test_local_effects_ignore_what_the_model_does_far_from_the_data():
    X = normal(2000, "abc")
    X["b"] = X.a + 0.05 * X.b
    study = formula_study(lambda X: 2 * X.a + 10 * (abs(X.a - X.b) > 1.5), X.clip(-2, 2))
    result = study.result(AleSettings("a"))
    line = 2 * np.array(result.grid)
    np.testing.assert_allclose(result.values[:, 0], line - 2 * X.a.clip(-2, 2).mean(), atol=0.01)
    assert np.ptp(result.partial_dependence[:, 0] - line) > 3
    assert result.closest == "b" and result.association > 0.95


def test_local_effects_of_a_product_of_tied_features():
    X = normal(4000, "ab").clip(-2, 2)
    X["b"] = X.a + 0.3 * X.b
    result = formula_study(lambda X: X.a * X.b, X).result(AleSettings("a", intervals=40))
    errors = result.values[:, 0] - (np.square(result.grid) - np.square(X.a).mean()) / 2
    assert (abs(errors) < 4 * result.stderr[:, 0] + 0.005).all() and result.stderr.max() < 0.03


def test_local_effects_leave_out_missing_values_and_need_two_others():
    X = normal(50, "ab").assign(flat=1.0, gone=np.nan)
    X.loc[:9, "a"] = np.nan
    study = formula_study(lambda X: X.a.fillna(9) + X.b, X)
    assert study.result(AleSettings("a")).rows.tolist() == list(range(10, 50))
    for feature in ("flat", "gone"):
        with pytest.raises(Inapplicable):
            study.result(AleSettings(feature))


def test_split_curves_have_each_group_s_slope():
    X = normal(60, "a").assign(word=["up", "down", None] * 20)
    study = formula_study(lambda X: X.a * ((X.word == "up") * 1.0 - 2 * (X.word == "down")), X)
    result = study.result(SplitIceSettings("a", "word"))
    slopes = {band.rule[0].value: (band.count, band.mean[-1, 0] / result.grid[-1]) for band in result.bands}
    assert slopes == {"up": (20, pytest.approx(1)), "down": (20, pytest.approx(-2)), None: (20, 0)}


def test_local_effects_follow_a_column_that_is_mostly_zero():
    X = normal(1000, "ab")
    X["a"] = np.where(X.b > 1.6, np.exp(X.a), 0)
    result = formula_study(lambda X: np.minimum(X.a, 1), X).result(AleSettings("a"))
    assert len(result.grid) == 21
    np.testing.assert_allclose(result.values[:, 0] - result.values[0], np.minimum(result.grid, 1), atol=1e-12)
