"""Cohorts, their gaps and rates, clusters, slices and protected columns."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn import metrics
from sklearn.linear_model import LinearRegression, LogisticRegression

from explainers.methods.clusters import ClustersSettings
from explainers.methods.cohorts import CensusSettings, CohortRatesSettings, GapSettings
from explainers.methods.diagnostics import DiagnosticsSettings
from explainers.methods.protected import FlipsSettings, GroupRatesSettings
from explainers.methods.slices import SlicesSettings
from explainers.methods.stand_ins import StandInsSettings
from explainers.selection import Cohort, Condition, Span
from explainers.subgroups import Search, bands, covered
from models.errors import Inapplicable
from tests.cohorts.conftest import formula_study, normal
from tests.studies import study_of

WOMEN = Cohort((Condition("gender", "==", "female"),))


@pytest.fixture(scope="module")
def loans(planted):
    """The study, its table, and straight from the model and the table: chances and outcomes of Denied."""
    model, study = planted
    return study, study.data.frame, model.predict_proba(study.data.frame)[:, 1], study.data.targets[:, 0] == 1


def awkward_columns(seed):
    rng = np.random.default_rng(seed)
    holes = rng.random(200) < 0.2
    return pd.DataFrame(
        {
            "plain": rng.normal(size=200) * 10.0 ** rng.integers(-6, 9),
            "holes": np.where(holes, np.nan, rng.lognormal(size=200)),
            "mostly least": np.where(holes, rng.random(200), 0),
            "mostly most": np.where(rng.random(200) < 0.05, rng.random(200), 1),
            "far from zero": 1.7e9 + rng.integers(0, 300, 200),
            "narrow": rng.random(200).astype(np.float32),
            "date": pd.Series(pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 900, 200), "D")).mask(holes),
            "levels": pd.Series(rng.choice(list("abcdefghijkl"), 200)).mask(holes).astype("category"),
            "flag": holes,
            "constant": 3,
            "empty": np.nan,
        }
    )


@pytest.mark.parametrize("seed", range(3))
def test_bands_hold_every_row_once_and_a_search_counts_what_its_conditions_say(seed):
    frame = awkward_columns(seed)
    for name in frame:
        rules = bands(frame[name], 4)
        assert (sum(covered(rule, frame) for rule in rules) == 1).all(), name
        assert len(rules) > 1 or name in ("constant", "empty")
    search = Search(frame)
    for condition, mask in zip(search.conditions, search.masks, strict=True):
        np.testing.assert_array_equal(covered((condition,), frame), mask, str(condition))


def test_a_cohort_may_go_by_the_model_s_answers(loans):
    study, X, chance, denied = loans
    cohort = Cohort(WOMEN.conditions, actual=0, decision=1, threshold=0.3, predicted=(Span(0, low=0.4),))
    expected = (X.gender == "female") & ~denied & (chance > 0.3) & (chance <= 0.6)
    np.testing.assert_array_equal(study.select(cohort), np.flatnonzero(expected))
    assert study.result(CensusSettings((cohort, Cohort(rows=())))).counts == (expected.sum(), 0)


def test_rates_equal_scikit_learn_s(loans):
    study, X, chance, denied = loans
    found, women = study.result(CohortRatesSettings(WOMEN, threshold=0.3)).first, X.gender == "female"
    truth, decided = denied[women], chance[women] > 0.3
    assert {name: each.value for name, each in found.items()} == pytest.approx(
        {
            "prediction": chance[women].mean(),
            "selection_rate": decided.mean(),
            "actual_rate": truth.mean(),
            "accuracy": metrics.accuracy_score(truth, decided),
            "true_positive_rate": metrics.recall_score(truth, decided),
            "false_positive_rate": 1 - metrics.recall_score(truth, decided, pos_label=False),
            "precision": metrics.precision_score(truth, decided),
        }
    )
    wilson = stats.binomtest(decided.sum(), len(decided)).proportion_ci(method="wilson")
    assert (found["selection_rate"].low, found["selection_rate"].high) == pytest.approx(tuple(wilson))


def test_a_linear_gap_is_each_weight_times_the_difference_of_means():
    X, weights = normal(300, "abc"), np.array([2, -1, 0.5])
    study, inside = study_of(LinearRegression().fit(X, X @ weights), X), X.a > 0.5
    result = study.result(GapSettings(Cohort((Condition("a", ">", 0.5),))))
    np.testing.assert_allclose(result.values[:, 0], weights * (X[inside].mean() - X[~inside].mean()))
    np.testing.assert_allclose(
        result.margin[:, 0], 1.96 * abs(weights) * np.hypot(X[inside].sem(), X[~inside].sem()), rtol=1e-4
    )
    same = study.result(GapSettings((1, 2, 3), (1, 2, 3)))
    assert not same.values.any() and not same.margin.any()


def test_a_black_box_s_gap_adds_up():
    X = normal(200, "abc")
    result = formula_study(lambda X: np.exp(X.a) * X.b, X).result(GapSettings(tuple(range(50))))
    answers = np.exp(X.a) * X.b
    assert result.values.sum() == pytest.approx(answers[:50].mean() - answers[50:].mean())


def test_the_planted_bias_is_found(loans, control):
    study, X, _, _ = loans
    gap, flips = study.result(GapSettings(WOMEN)), study.result(FlipsSettings("gender"))
    assert gap.features[abs(gap.values[:, 1]).argmax()] == "gender"
    assert flips.leans and flips.values[flips.highest] == "female"
    assert "selection_rate" in study.result(GroupRatesSettings("gender")).differing

    assert not control[1].result(FlipsSettings("gender")).leans
    assert "selection_rate" not in control[1].result(GroupRatesSettings("gender")).differing
    assert abs(control[1].result(GapSettings(WOMEN)).values[X.columns.get_loc("gender"), 1]) < 0.005


def test_flips_are_the_model_s_own(planted):
    model, study = planted
    X = study.data.frame
    swapped = X.assign(gender=X.gender.map({"male": "female", "female": "male"}))
    changed = (model.predict_proba(X)[:, 1] > 0.7) != (model.predict_proba(swapped)[:, 1] > 0.7)
    np.testing.assert_array_equal(
        study.result(FlipsSettings("gender", threshold=0.7)).flipped_rows, np.flatnonzero(changed)
    )


def test_the_planted_proxy_is_found(planted, control):
    result = planted[1].result(StandInsSettings("gender"))
    assert result.found == ("occupation",)
    assert result.accuracy[0] == pytest.approx(0.825, abs=0.02)  # the best that the demo's shares allow
    assert control[1].result(StandInsSettings("gender")).found == ()


def test_a_column_that_the_model_is_not_given_has_stand_ins_but_no_flips():
    X = normal(400, "abc")
    extras = pd.DataFrame({"age": 40 + 10 * X.b + normal(400, "e", seed=1).e})
    study = study_of(LinearRegression().fit(X, X.sum(axis=1)), X, extras=extras)
    assert study.result(StandInsSettings("age")).found == ("b",)
    rates = study.result(GroupRatesSettings("age"))
    assert (rates.lowest, rates.highest, rates.differing) == (0, 3, ("prediction",))
    with pytest.raises(Inapplicable, match="not given age"):
        study.result(FlipsSettings("age"))


def test_clusters_find_the_planted_kinds_and_their_rules(loans):
    study, X, chance, _ = loans
    result = study.result(ClustersSettings())
    risky = ((X["debt ratio"] > 0.38) & (X["late payments"] > 0)).to_numpy()[result.rows]
    assert ((result.labels == 0) == risky).mean() > 0.99
    assert {(each.feature, each.op) for each in result.clusters[0].rule} == {
        ("debt ratio", ">"),
        ("late payments", ">"),
    }
    for k, cluster in enumerate(result.clusters):
        meets, member = np.isin(result.rows, study.select(Cohort(cluster.rule))), result.labels == k
        assert (cluster.precision, cluster.recall) == pytest.approx((member[meets].mean(), meets[member].mean()))
        assert cluster.prediction == pytest.approx(chance[result.rows][member].mean())
    assert (np.diff(result.labels[result.order]) >= 0).all()


def test_the_silhouette_equals_scikit_learn_s():
    X = normal(150, "abc")
    result = study_of(LinearRegression().fit(X, X.sum(axis=1)), X).result(ClustersSettings(count=4))
    assert result.silhouette == pytest.approx(metrics.silhouette_score(X, result.labels))


@pytest.mark.parametrize("classes", [True, False])
def test_a_planted_slice_is_confirmed_and_chance_ones_are_not(classes):
    X = normal(3000, "abcd")
    weak, rng = (X.b > 0.5) & (X.c < 0), np.random.default_rng(0)
    model = LogisticRegression().fit(X, X.a > 0) if classes else LinearRegression().fit(X, X.a)

    def found(noise):
        y = model.predict(X) ^ (rng.random(len(X)) < noise) if classes else X.a + noise * rng.normal(size=len(X))
        return [each for each in study_of(model, X, y).result(SlicesSettings()).slices if each.confirmed]

    top = found(np.where(weak, 0.5, 0.1))[0]
    assert metrics.jaccard_score(weak, covered(top.rule, X)) > 0.75
    assert sum(bool(found(0.15)) for _ in range(8)) <= 1


def test_diagnostics_equal_scikit_learn_s(loans):
    study, _, chance, denied = loans
    result = study.result(DiagnosticsSettings(threshold=0.3))
    np.testing.assert_array_equal(result.confusion, metrics.confusion_matrix(denied, chance > 0.3))
    assert result.ranking.auc == pytest.approx(metrics.roc_auc_score(denied, chance))
    assert result.ranking.average_precision == pytest.approx(metrics.average_precision_score(denied, chance))
    for k in (0, 50, -1):  # a click on a curve leads to the rows that it counted
        rows = study.select(Cohort(predicted=(Span(1, result.ranking.cuts[k]),)))
        assert (len(rows) / len(chance), denied[rows].mean()) == pytest.approx(
            (result.ranking.selected[k], result.ranking.precision[k])
        )
    for each in result.calibration:
        rows = study.select(Cohort(predicted=(Span(1, each.low, each.high),)))
        assert (len(rows), denied[rows].mean()) == pytest.approx((each.actual.count, each.actual.value))
