import numpy as np
import pandas as pd
import pytest
from lime.lime_tabular import LimeTabularExplainer
from sklearn.ensemble import GradientBoostingRegressor
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.metrics import r2_score
from sklearn.pipeline import make_pipeline

from explainers.methods.lime import LimeSettings, LimeWidthsSettings, Samples, Surrogate
from explainers.neighbourhood import around
from tests import zoo
from tests.studies import study_of


@pytest.mark.parametrize("row", [0, 7])
def test_on_clean_numbers_it_agrees_with_the_lime_package(row):
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1500, 5)), columns=list("abcde"))
    model = GradientBoostingRegressor(n_estimators=30, random_state=0).fit(X.to_numpy(), 2 * X.a - X.b + X.c.abs())
    explainer = LimeTabularExplainer(X.to_numpy(), mode="regression", random_state=0)
    theirs = explainer.explain_instance(X.iloc[row].to_numpy(), model.predict, num_samples=20_000)
    ours = study_of(model, X).result(LimeSettings(row, samples=20_000, repeats=1))
    weights = np.array([weight for _, weight in sorted(theirs.local_exp[1])])
    assert ours.weights == pytest.approx(weights, abs=0.12)
    assert ours.r2 == pytest.approx(theirs.score, abs=0.08)


def test_the_fit_and_its_score_weigh_samples_by_the_lime_packages_kernel():
    rng = np.random.default_rng(0)
    samples, surrogate = Samples(rng.random((50, 5)) < 0.5, rng.normal(size=50)), Surrogate(0.1, rng.normal(size=5))
    explainer = LimeTabularExplainer(rng.normal(size=(20, 5)), kernel_width=1.3)
    kernel = explainer.base.kernel_fn(np.linalg.norm(samples.alike - 1.0, axis=1))
    assert samples.kernel(1.3) == pytest.approx(kernel)
    expected = r2_score(samples.answers[1:], surrogate.predict(samples.alike[1:]), sample_weight=kernel[1:])
    assert surrogate.r2(samples, 1.3) == pytest.approx(expected)


def test_a_weight_is_the_gap_between_the_rows_bin_and_the_rest():
    X, targets = zoo.make_table("words", seed=0)
    model = make_pipeline(zoo.encoder(), LinearRegression()).fit(X, targets["number"])
    result = study_of(model, X).result(LimeSettings(3, samples=50_000, repeats=1))
    effect = X.c.map(dict(zip("uvwxyz", model[-1].coef_, strict=False)))
    same = X.c == X.c[3]
    assert result.weights[2] == pytest.approx(effect[same].mean() - effect[~same].mean(), abs=0.08)
    assert result.prediction == pytest.approx(model.predict(X.iloc[[3]])[0])


@pytest.mark.parametrize("seed", range(10))
def test_the_shown_bin_is_the_bin_that_was_used(seed):
    rng = np.random.default_rng(seed)
    donors = pd.DataFrame(
        {
            "crowded low": np.where(rng.random(300) < 0.6, 5, rng.integers(5, 99, 300)),
            "crowded high": np.where(rng.random(300) < 0.9, 99, rng.integers(5, 99, 300)),
            "holes": np.where(rng.random(300) < 0.4, np.nan, rng.normal(size=300)),
            "constant": 1.0,
            "empty": np.nan,
            "word": pd.Categorical(rng.choice(["x", "y", None], 300)),
            "date": pd.to_datetime(rng.integers(0, 9000, 300), unit="D"),
        }
    )
    neighbourhood = around(donors)
    for (name, column), alike, conditions in zip(
        donors.items(), neighbourhood.alike.T, neighbourhood.bins, strict=True
    ):
        assert alike[0], name
        assert (np.all([condition.holds(column) for condition in conditions], axis=0) == alike).all(), name


def test_it_explains_the_predicted_class_and_repeats_itself():
    X, targets = zoo.make_table("plain", seed=0)
    model = LogisticRegression().fit(X, targets["three"])
    study = study_of(model, X)
    for row in range(4):
        assert study.result(LimeSettings(row, repeats=1)).output == model.predict(X.iloc[[row]])[0]
    first, again, other = (study.result(LimeSettings(0, seed=seed)) for seed in (1, 1, 2))
    assert (first.weights == again.weights).all()
    assert 0 < abs(first.weights - other.weights).max() < 8 * first.spread.max()

    widths = study.result(LimeWidthsSettings(LimeSettings(0, seed=1)))
    assert widths.weights[widths.widths == first.width][0] == pytest.approx(first.weights)


def test_rare_values_of_idle_features_do_not_crowd_out_the_real_reasons():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(np.c_[rng.normal(size=(600, 8)), rng.random((600, 40)) < 0.003]).add_prefix("x")
    model = LinearRegression().fit(X, X.iloc[:, :8].sum(axis=1))
    row = int(X.iloc[:, :8].abs().min(axis=1).idxmax())
    result = study_of(model, X).result(LimeSettings(row, most=8, repeats=1))
    assert np.flatnonzero(result.weights).tolist() == list(range(8))
