"""Anchors against models that are known rules, and against counts made by hand."""

import numpy as np
import pandas as pd
import pytest
from scipy.optimize import brentq
from scipy.special import rel_entr
from sklearn.linear_model import LinearRegression

from explainers.anchors.bounds import kl_bounds
from explainers.methods.anchor import AnchorSettings
from explainers.rounding import roundest
from explainers.selection import Condition
from models.errors import Refusal
from tests import zoo
from tests.action.known import Known, applicants
from tests.studies import study_of


def matching(X, rule):
    """Counted with pandas alone."""
    inside = np.ones(len(X), bool)
    for each in rule:
        column = X[each.feature]
        inside &= column.isna() if each.value is None else column.to_frame("x").eval(f"x {each.op} @each.value")
    return np.asarray(inside)


def as_set(rule):
    return {(each.feature, each.op, frozenset(each.value) if each.op == "in" else each.value) for each in rule}


RULES = {
    "a limit and a level": (Condition("score", ">", 680), Condition("housing", "==", "own")),
    "two limits": (Condition("score", "<=", 600), Condition("debt", ">", 0.35)),
    "a band": (Condition("debt", ">", 0.2), Condition("debt", "<=", 0.5)),
    "two levels": (Condition("debt", "<=", 0.3), Condition("housing", "in", ("mortgage", "own"))),
    "three features": (Condition("score", ">", 550), Condition("debt", "<=", 0.6), Condition("housing", "==", "rent")),
}


@pytest.mark.parametrize("name", RULES)
def test_the_true_rule_is_recovered(name):
    X, truth = applicants(), RULES[name]
    study = study_of(Known(lambda rows: matching(rows, truth), list(X)), X)
    inside = matching(X, truth)
    for row in np.flatnonzero(inside)[:6].tolist():
        anchor = study.result(AnchorSettings(row))
        assert as_set(anchor.rule) == as_set(truth)
        assert (anchor.precision, anchor.real_precision, anchor.reached) == (1, 1, True)
        assert anchor.coverage == anchor.base_rate == inside.mean()


def test_a_rule_on_missing_values_and_dates_is_recovered_among_many_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.normal(size=(1000, 60))).add_prefix("x")
    X.loc[::3, "x41"] = np.nan
    X["since"] = pd.Timestamp("2020-01-01") + pd.to_timedelta(np.arange(1000) % 50, "D")
    study = study_of(Known(lambda rows: rows.x41.isna() & (rows.since <= "2020-01-20"), list(X)), X)
    assert as_set(study.result(AnchorSettings(3)).rule) == {("x41", "==", None), ("since", "<=", "2020-01-20")}


@pytest.mark.parametrize("name", ["pipe_forest", "pipe_imputer", "lgb_three", "svc", "hist_timestamps", "lgb_category"])
def test_the_figures_are_those_of_the_rule_as_shown(name):
    model, X = zoo.cases()[name].build(0)
    study = study_of(model, X)
    for row in (0, 1):
        anchor = study.result(AnchorSettings(row, precision=0.9))
        inside, predicted = matching(X, anchor.rule), model.predict(X)
        if anchor.goal.decision:
            same = predicted == predicted[row]
        else:
            same = (anchor.goal.low <= predicted) & (predicted <= anchor.goal.high)
        assert inside[row] and same[row] and anchor.applies
        assert (anchor.coverage, anchor.base_rate) == (inside.mean(), same.mean())
        assert anchor.real_precision == same[inside].mean()
        assert anchor.reached == (anchor.precision >= 0.9) != bool(anchor.caveats)


def test_the_interval_of_a_given_rule_holds_its_true_precision():
    X = applicants()
    study = study_of(Known(lambda rows: (rows.score > 680) & (rows.debt <= 0.6), list(X)), X)
    row, truth = int(np.flatnonzero((X.score > 680) & (X.debt <= 0.6))[0]), (X.debt <= 0.6).mean()
    scores = [study.result(AnchorSettings(row, rule=(Condition("score", ">", 680),), seed=seed)) for seed in range(60)]
    assert sum(each.interval[0] <= truth <= each.interval[1] for each in scores) >= 52
    assert scores[0].interval[1] - scores[0].interval[0] == pytest.approx(
        2 * 1.96 * (truth * (1 - truth) / 2000) ** 0.5, rel=0.1
    )
    assert not scores[0].reached and scores[0].caveats[0].code == "precision-not-reached"


def test_samples_and_real_rows_differ_where_a_rule_leans_on_a_twin():
    X = applicants().assign(twin=lambda rows: rows.score)
    study = study_of(Known(lambda rows: rows.score > 650, list(X)), X)
    anchor = study.result(AnchorSettings(int(X.score.idxmax()), rule=(Condition("twin", ">", 650),)))
    assert anchor.real_precision == 1
    assert anchor.precision == pytest.approx(0.5, abs=0.05)


def test_it_says_so_when_no_rule_is_precise_enough():
    X = applicants()
    study = study_of(Known(lambda rows: (rows.score + rows.branch) % 2 == 0, list(X)), X)
    anchor = study.result(AnchorSettings(0, budget=1000))
    assert not anchor.reached and "95% was not reached" in anchor.caveats[0].text


def test_a_regression_anchors_a_range():
    X = applicants()[["score", "debt"]]
    study = study_of(LinearRegression().fit(X, X.score), X)
    anchor = study.result(AnchorSettings(int((X.score - 650).abs().idxmin()), low=600.5, high=700.5))
    assert as_set(anchor.rule) == {("score", ">", 600), ("score", "<=", 700)}


def test_a_constant_model_needs_no_condition_and_an_impossible_rule_is_refused():
    X = applicants()
    study = study_of(Known(lambda rows: rows.score > 0, list(X)), X)
    anchor = study.result(AnchorSettings(0))
    assert (anchor.rule, anchor.coverage, anchor.precision) == ((), 1, 1)
    with pytest.raises(Refusal, match="No row meets the conditions on 'score'"):
        study.result(AnchorSettings(0, rule=(Condition("score", ">", 900),)))


def test_kl_bounds_solve_their_equation():
    def excess(q):
        return 100 * (rel_entr(0.9, q) + rel_entr(0.1, 1 - q)) - 3

    bounds = kl_bounds(np.array([90, 100]), np.array([100, 100]), 3)
    assert bounds[:, 0] == pytest.approx([brentq(excess, 0.5, 0.9), brentq(excess, 0.9, 0.9999)], abs=1e-4)
    assert bounds[:, 1] == pytest.approx([np.exp(-0.03), 1], abs=1e-4)


@pytest.mark.parametrize(
    ("low", "high", "wanted"),
    [(599, 600, 599), (3464, 4064, 4000), (0.349, 0.362, 0.36), (-2, 5, 0), (-0.31, -0.29, -0.3)],
)
def test_roundest(low, high, wanted):
    assert roundest(low, high) == wanted
