"""The rule search against enumeration, and challengers against scikit-learn's own cross-validation."""

import itertools

import numpy as np
import pandas as pd
import pytest
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.model_selection import PredefinedSplit, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from explainers.contest import Contest
from explainers.methods.rule_list import RuleListSettings
from explainers.methods.simpler import SimplerSettings
from explainers.rule_search import best_list
from tests.studies import study_of


def cost(order, captures, labels, weights, penalty):
    taker = np.c_[captures[:, list(order)], np.ones(len(labels), bool)].argmax(axis=1)
    tally = np.zeros((len(order) + 1, len(weights)))
    np.add.at(tally, (taker, labels), weights[labels])
    return tally.sum() * (1 + penalty * len(order)) - tally.max(axis=1).sum()


@pytest.mark.parametrize("seed", range(12))
def test_the_search_finds_what_enumeration_finds(seed):
    rng = np.random.default_rng(seed)
    classes, penalty = 2 + seed % 2, (0, 0.01, 0.04)[seed % 3]
    captures = rng.random((150, 7)) < rng.uniform(0.1, 0.6, 7)
    labels = (captures @ rng.normal(size=(7, classes)) + rng.normal(0, 0.5, (150, classes))).argmax(axis=1)
    problem = captures, labels, rng.uniform(0.5, 2, classes) if seed > 5 else np.ones(classes), penalty
    orders = [order for length in range(5) for order in itertools.permutations(range(7), length)]
    found, hurried = (best_list(*problem, 4, budget) for budget in (10**9, 1500))
    assert (found.proved, cost(found.order, *problem)) == (
        4,
        pytest.approx(min(cost(each, *problem) for each in orders)),
    )
    assert (
        cost(hurried.order, *problem)
        <= min(cost(each, *problem) for each in orders if len(each) <= hurried.proved) + 1e-9
    )
    assert hurried.proved < 4


@pytest.fixture(scope="module")
def table():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.integers(10, size=(600, 4)), columns=list("abcd")).assign(kind=rng.choice(list("xyz"), 600))
    return X.assign(kind=X.kind.astype("category").cat.codes), rng


def test_a_planted_rule_list_is_found_and_its_rules_recount(table):
    X, _ = table
    y = np.select([(X.a > 6) & (X.b <= 4), X.kind == 0], ["high", "mid"], "low")
    study = study_of(DecisionTreeClassifier().fit(X, y), X, y)
    found, left = study.result(RuleListSettings()), np.ones(len(X), bool)
    assert (len(found.rules), found.accuracy, found.fidelity.value, found.optimal) == (2, 1, 1, True)
    for rule in (*found.rules, found.default):
        taken = left & np.all([each.holds(X[each.feature]) for each in rule.conditions], axis=0)
        assert rule.rows == rule.right == taken.sum() == (y[taken] == study.model.about.classes[rule.decision]).sum()
        left &= ~taken
    assert not study.result(RuleListSettings(budget=1, longest=8, penalty=0, without=("kind",))).optimal


def test_a_model_that_learnt_its_rows_by_heart_is_compared_only_through_refits(table):
    X, rng = table
    y = X.a - X.c + rng.logistic(size=len(X)) * 2 > 0
    forest = RandomForestClassifier(15, random_state=0).fit(X, y)
    study = study_of(forest, X, y)
    unfair, fair = (study.result(SimplerSettings(refit=refit)) for refit in (False, True))
    assert (unfair.comparison, unfair.match, unfair.caveats[0].code) == ("not run", None, "unfair-comparison")
    folds = PredefinedSplit(Contest(study, SimplerSettings()).fold)
    assert fair.model.value == (cross_val_predict(forest, X, y, cv=folds) == y).mean() < unfair.model.value - 0.1
    two = fair.challengers[2]
    answers = cross_val_predict(LogisticRegression(C=1e3), X[["a", "c"]], y, cv=folds)
    assert (two.features, two.verdict, two.same_features) == (("a", "c"), "matches", 5)
    assert two.score.value == pytest.approx((answers == y).mean(), abs=0.002)
    assert two.fidelity.value == pytest.approx((answers == forest.predict(X)).mean(), abs=0.002)
    error = np.sqrt(two.score.value * (1 - two.score.value) / len(X))
    assert two.score.high - two.score.low == pytest.approx(2 * 1.96 * error, rel=0.2)


def test_choosing_among_many_noise_columns_earns_nothing():
    rng = np.random.default_rng(0)
    X, y = pd.DataFrame(rng.normal(size=(80, 300))).add_prefix("x"), rng.normal(size=80)
    found = study_of(LinearRegression().fit(X, y), X, y).result(SimplerSettings(trained_on_rows=True))
    assert max(each.score.value for each in found.challengers) < 0.05


def test_one_answer_for_all_does_not_match_a_model_that_finds_a_rare_class():
    X = pd.DataFrame(np.random.default_rng(0).normal(size=(1000, 2)), columns=["a", "b"])
    y = X.a > X.a.quantile(0.99)
    result = study_of(DecisionTreeClassifier().fit(X, y), X, y).result(SimplerSettings(trained_on_rows=False))
    assert (result.margin, result.challengers[0].verdict) == (pytest.approx(0.001), "worse")
