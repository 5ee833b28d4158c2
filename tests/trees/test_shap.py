"""The `shap` method, on each of its four paths."""

import warnings

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import make_pipeline
from sklearn.svm import SVR

from explainers.methods.shap import ShapSettings
from models.errors import Refusal
from tests import zoo
from tests.studies import study_of
from tests.trees.truth import coalition_worths, mixed, shapley_values

BACKGROUND = tuple(range(12))


@pytest.fixture(scope="module")
def network():
    X, targets = zoo.make_table("words", 0)
    with warnings.catch_warnings(action="ignore"):
        estimator = MLPClassifier(16, learning_rate_init=0.05, max_iter=30, random_state=0)
        return study_of(make_pipeline(zoo.encoder(), estimator).fit(X, targets["three"]), X)


@pytest.mark.parametrize(
    ("name", "scale", "algorithm"),
    [
        ("pipe_forest", "response", "tree"),
        ("pipe_imputer", "link", "tree"),
        ("pipe_imputer", "response", "exact"),
        ("pipe_logistic", "link", "linear"),
        ("pipe_logistic", "response", "exact"),
        ("pipe_pca", "response", "exact"),
    ],
)
@pytest.mark.parametrize("groups", [{}, {"pair": ("b", "d")}])
def test_values_match_enumeration_over_the_models_own_output(name, scale, algorithm, groups):
    estimator, X = zoo.cases()[name].build(0)
    settings = ShapSettings(rows=(3, 300), background=BACKGROUND, scale=scale, groups=groups)
    result = study_of(estimator, X).result(settings)
    players = np.array([result.features.index("pair" if groups and name in "bd" else name) for name in X])

    def own(picks):
        return zoo.output(estimator, mixed(X, picks), scale)

    truth = [shapley_values(coalition_worths(own, row, BACKGROUND, players)) for row in (3, 300)]
    np.testing.assert_allclose(result.values, truth, atol=1e-9)
    np.testing.assert_allclose(result.base + result.values.sum(axis=1), zoo.output(estimator, X.iloc[[3, 300]], scale))
    assert (result.algorithm, result.stderr, result.caveats) == (algorithm, None, ())


def test_sampled_values_are_unbiased_and_their_errors_are_as_stated(network):
    common = {"rows": tuple(range(300, 340)), "background": tuple(range(100))}
    exact = network.result(ShapSettings(**common))
    runs = [network.result(ShapSettings(algorithm="sampled", seed=seed, **common)) for seed in range(4)]
    errors, stated = np.array([run.values - exact.values for run in runs]), np.array([run.stderr for run in runs])
    assert np.linalg.norm(errors) / np.linalg.norm(stated) == pytest.approx(1, abs=0.1)
    assert 0.92 < (np.abs(errors) <= 2 * stated).mean() < 0.99
    assert np.linalg.norm(errors.mean(axis=0)) == pytest.approx(np.linalg.norm(errors[0]) / 2, rel=0.2)
    np.testing.assert_allclose(errors.sum(axis=2), 0, atol=1e-12)


@pytest.mark.parametrize("background", [(5,), (5, 6, 300)])
@pytest.mark.parametrize("walks", [1, None])
def test_a_walk_and_its_reverse_are_exact_where_only_pairs_interact(background, walks):
    X, targets = zoo.make_table("integers", 0)
    study = study_of(SVR(kernel="poly", degree=2).fit(X, targets["number"]), X)
    exact = study.result(ShapSettings(rows=(5, 300), background=background))
    sampled = study.result(ShapSettings(rows=(5, 300), background=background, algorithm="sampled", walks=walks))
    np.testing.assert_allclose(sampled.values, exact.values, atol=1e-9)
    assert np.isfinite(sampled.stderr).all()


@pytest.mark.parametrize("algorithm", ["exact", "sampled"])
def test_a_rows_values_do_not_depend_on_its_company_or_on_chunks(network, algorithm, monkeypatch):
    together = network.result(ShapSettings(rows=(9, 300, 7), background=BACKGROUND, algorithm=algorithm))
    monkeypatch.setattr("explainers.shapley.CELLS_PER_CALL", 500)
    alone = network.result(ShapSettings(rows=(300,), background=BACKGROUND, algorithm=algorithm))
    np.testing.assert_allclose(alone.values[0], together.values[1], atol=1e-12)


def test_a_wide_model_is_sampled_and_a_dropped_column_gets_nothing():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 300))).add_prefix("x")
    model = make_pipeline(make_column_transformer(("passthrough", list(X)[1:])), SVR()).fit(X[:10], X.x1[:10])
    study = study_of(model, X)
    result = study.result(ShapSettings(rows=(20,), background=(0, 1), walks=2))
    assert result.algorithm == "sampled"
    assert np.flatnonzero(result.values[0] == 0).tolist() == [0]
    np.testing.assert_allclose(result.base + result.values.sum(), model.predict(X[20:21]))
    with pytest.raises(Refusal, match="limited to 20 players"):
        study.result(ShapSettings(algorithm="exact"))


def test_small_trees_explain_every_row_against_a_large_background():
    estimator, X = zoo.cases()["xgb_decimals"].build(0)
    result = study_of(estimator, pd.concat([X] * 10)).result(ShapSettings())
    assert (len(result.rows), len(result.background), result.caveats) == (4000, 1000, ())
