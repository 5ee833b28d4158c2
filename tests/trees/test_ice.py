"""The `ice` and `pdp2` methods, and their grids."""

import numpy as np
import pandas as pd
import pytest
from sklearn.inspection import partial_dependence

from explainers.grids import grid_of
from explainers.methods.ice import IceSettings, PairSettings
from tests import zoo
from tests.studies import study_of

ROWS = tuple(range(30))


@pytest.mark.parametrize("name", ["forest_labels", "hist_holes", "pipe_forest", "pipe_logistic", "pipe_pca"])
@pytest.mark.parametrize("feature", ["a", "c"])
def test_curves_match_scikit_learn(name, feature):
    estimator, X = zoo.cases()[name].build(0)
    result = study_of(estimator, X).result(IceSettings(feature=feature, rows=ROWS, points=8))
    grid = [np.nan if value is None else value for value in result.grid]
    theirs = partial_dependence(estimator, X[:30], [feature], kind="both", custom_values={feature: grid})
    outputs = len(theirs["average"])  # of two classes, it gives the second
    np.testing.assert_allclose(result.values[..., -outputs:], theirs["individual"].transpose(1, 2, 0), atol=1e-12)
    np.testing.assert_allclose(result.mean[:, -outputs:], theirs["average"].T, atol=1e-12)
    assert (None in result.grid) == X[feature].isna().any()


@pytest.mark.parametrize("name", ["pipe_forest", "pipe_logistic"])
def test_a_pairs_dependence_is_the_mean_with_both_values_set(name):
    estimator, X = zoo.cases()[name].build(0)
    result = study_of(estimator, X).result(PairSettings(feature="a", other="c", rows=ROWS, points=3))
    truth = [
        [estimator.predict_proba(X[:30].assign(a=a, c=c)).mean(axis=0) for c in result.grids[1]]
        for a in result.grids[0]
    ]
    np.testing.assert_allclose(result.values, truth, atol=1e-12)


@pytest.mark.parametrize("seed", range(20))
def test_a_grid_holds_distinct_observed_values_from_end_to_end(seed):
    rng = np.random.default_rng(seed)
    values = np.round(rng.lognormal(0, rng.uniform(0.1, 4), 500) * (rng.random(500) < rng.random()), rng.integers(3))
    values[: rng.choice([0, 40])] = np.nan
    points = rng.integers(3, 60)
    grid, counts = grid_of(pd.Series(values, name="x"), points)
    assert len(grid) == grid.nunique(dropna=False) == min(points, len(np.unique(values)))
    assert grid.isin(values).all()
    assert grid.dropna().is_monotonic_increasing
    assert (grid.min(), grid.max(), counts.sum()) == (np.nanmin(values), np.nanmax(values), 500)


@pytest.mark.parametrize("value", [3, np.nan])
def test_a_constant_column_has_one_point(value):
    grid, counts = grid_of(pd.Series([value] * 9, name="x"), 50)
    np.testing.assert_array_equal(grid, [value])
    assert counts.tolist() == [9]
