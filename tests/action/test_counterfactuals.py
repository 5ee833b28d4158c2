"""Counterfactuals against the model's own output, closed forms and exhaustive search."""

import itertools
import zlib

import numpy as np
import pandas as pd
import pytest
from sklearn.linear_model import LinearRegression, LogisticRegression

from explainers.counterfactuals.constraints import Constraint
from explainers.counterfactuals.nsga import survivors
from explainers.methods.counterfactual import CounterfactualSettings
from models.errors import Refusal
from tests import zoo
from tests.action.known import Known, applicants
from tests.studies import study_of


def with_changes(X, row, *changes):
    """The rows as a user would build them, with none of Whyboard's code."""
    frame = pd.DataFrame([X.iloc[row].to_dict() | each for each in changes])
    return frame.astype(X.dtypes.to_dict())


def meets(model, frame, goal):
    if goal.decision is not None:
        return (np.ravel(model.predict(frame)) == model.classes_[goal.output]) == goal.decision
    values = zoo.output(model, frame, "response")[:, goal.output]
    return (values >= (-np.inf if goal.low is None else goal.low)) & (
        values <= (np.inf if goal.high is None else goal.high)
    )


def random_constraints(X, rng):
    """One feature is frozen, two may move together, and each number gets some limits."""
    names = rng.permutation(list(X)).tolist()
    constraints = {}
    for name in X.select_dtypes("number"):
        low, high = X[name].quantile([0.05, 0.95]).round(1).tolist()
        offered = {"direction": str(rng.choice(["up", "down"])), "low": low, "high": high, "step": 1.0, "cost": 3.0}
        constraints[name] = Constraint(**{key: value for key, value in offered.items() if rng.random() < 0.3})
    together = (tuple(names[1:3]),) if rng.random() < 0.5 else ()
    return {"frozen": (names[0],), "constraints": constraints, "together": together}


def assert_obeys(changes, own, settings):
    assert not set(changes) & set(settings.frozen)
    for group in settings.together:
        assert set(group) <= set(changes) or not set(group) & set(changes)
    for name, value in changes.items():
        limit = settings.constraints.get(name, Constraint())
        assert value is not None and value != own[name]
        assert limit.direction is None or (value > own[name] if limit.direction == "up" else value < own[name])
        assert limit.low is None or value >= limit.low
        assert limit.high is None or value <= limit.high
        if limit.step:
            steps = (value - np.nan_to_num(own[name])) / limit.step
            assert steps == pytest.approx(round(steps), abs=1e-6)


def lesser(changes, together):
    """Every way of leaving some changes out."""
    units = [group for group in together if group[0] in changes]
    units += [(name,) for name in changes if not any(name in group for group in together)]
    subsets = (subset for size in range(len(units)) for subset in itertools.combinations(units, size))
    return [{name: changes[name] for unit in subset for name in unit} for subset in subsets]


@pytest.mark.parametrize("name", zoo.cases())
def test_over_the_zoo_every_answer_is_valid_obeys_and_has_no_needless_change(name):
    model, X = zoo.cases()[name].build(0)
    study, rng = study_of(model, X), np.random.default_rng(zlib.crc32(name.encode()))
    numbers = {feature.name for feature in study.data.features if feature.kind == "number"}
    answers = 0
    for row, constrained in zip(rng.choice(len(X), 3).tolist(), (False, True, True), strict=True):
        limits = random_constraints(X, rng) if constrained else {"constraints": {}}
        limits["constraints"] = {key: each for key, each in limits["constraints"].items() if key in numbers}
        settings = CounterfactualSettings(row, budget=500, **limits)
        result = study.result(settings)
        found = [answer.changes for answer in (*result.found, *result.alone)]
        for changes in found:
            assert_obeys(changes, X.iloc[row], settings)
        needless = [each for changes in found for each in lesser(changes, settings.together)]
        met = meets(model, with_changes(X, row, {}, *found, *needless), result.goal)
        assert met.tolist() == [False] + [True] * len(found) + [False] * len(needless)
        assert not result.caveats
        answers += len(found)
    assert answers


@pytest.fixture(scope="module")
def lender():
    """It approves when score / 10 − 100 × debt + 15 for owning is above 40."""
    X = applicants()
    model = Known(lambda rows: rows.score / 10 - 100 * rows.debt + 15 * (rows.housing == "own") > 40.05, list(X))
    X.loc[0] = {"score": 600, "debt": 0.3, "housing": "rent", "branch": 7}
    return study_of(model, X)


def test_each_feature_that_is_enough_alone_gives_its_nearest_round_value(lender):
    result = lender.result(CounterfactualSettings(0))
    assert [answer.changes for answer in result.alone] == [{"debt": 0.19}, {"score": 705}, {"housing": "own"}]
    assert result.found[0].changes == {"debt": 0.19}
    assert result.found[0].distance == pytest.approx(0.11 / np.ptp(lender.data.frame.debt) / 4)
    assert len({frozenset(answer.changes) for answer in result.found}) == len(result.found) == 4
    assert all("branch" not in answer.changes for answer in result.found)


def test_a_cost_changes_which_answer_is_best(lender):
    result = lender.result(CounterfactualSettings(0, constraints={"debt": Constraint(cost=50)}))
    assert result.found[0].changes == {"score": 705}


def test_a_range_may_reach_beyond_the_table_and_steps_count_from_the_row(lender):
    frozen = ("debt", "housing")
    stepped = lender.result(CounterfactualSettings(0, frozen, {"score": Constraint(step=40)}))
    assert [answer.changes for answer in stepped.found] == [{"score": 720}]
    beyond = lender.result(CounterfactualSettings(0, frozen, {"score": Constraint(low=900, high=950)}))
    assert [(answer.changes, answer.far) for answer in beyond.found] == [({"score": 900}, True)]


def test_none_found_is_a_result_within_the_budget(lender):
    limits = {"score": Constraint(direction="down"), "debt": Constraint(low=0.25)}
    result = lender.result(CounterfactualSettings(0, ("housing",), limits, budget=300))
    assert result.found == result.alone == ()
    assert 300 < result.predictions < 300 + 600  # each option alone comes first
    nothing = lender.result(CounterfactualSettings(0, lender.data.names))
    assert nothing.found == () and nothing.caveats[0].code == "nothing-may-change"


def test_neighbours_are_real_rows_with_the_wanted_outcome(lender):
    X, result = lender.data.frame, lender.result(CounterfactualSettings(0))
    approved = X[X.score / 10 - 100 * X.debt + 15 * (X.housing == "own") > 40.05]
    numbers = ["score", "debt", "branch"]
    spans = X[numbers].quantile(0.99, interpolation="nearest") - X[numbers].quantile(0.01, interpolation="nearest")
    distances = ((approved[numbers] - X.loc[0, numbers]).abs() / spans).clip(upper=1).sum(axis=1)
    assert result.neighbours == tuple((distances + (approved.housing != "rent")).sort_values().index[:3])


def test_an_answer_on_the_edge_is_less_robust_than_one_with_room(lender):
    robustness = {
        next(iter(each.changes)): each.robustness
        for each in lender.result(CounterfactualSettings(0)).found
        if len(each.changes) == 1
    }
    assert 0.3 < robustness["debt"] < 0.95
    assert robustness["housing"] == 1


def test_the_same_settings_give_the_same_answers(lender):
    first, second = ([answer.changes for answer in lender.result(CounterfactualSettings(5)).found] for _ in range(2))
    assert first == second != []


def test_features_that_move_together_take_a_real_rows_values():
    years = np.arange(300) % 4
    X = pd.DataFrame({"school": np.array(["none", "basic", "high", "degree"])[years], "years": years * 4 + 4})
    study = study_of(Known(lambda rows: rows.years > 10, list(X)), X)
    found = study.result(CounterfactualSettings(0, together=(("school", "years"),))).found
    assert [answer.changes for answer in found] == [{"school": "high", "years": 12}]


def test_a_flat_model_that_needs_three_changes_is_solved():
    X = applicants()
    model = Known(lambda rows: (rows.score > 700) & (rows.debt <= 0.2) & (rows.housing == "own"), list(X))
    X.loc[0] = {"score": 660, "debt": 0.4, "housing": "rent", "branch": 7}
    found = study_of(model, X).result(CounterfactualSettings(0)).found
    assert [answer.changes for answer in found] == [{"score": 702, "debt": 0.2, "housing": "own"}]


def test_the_nearest_answer_of_a_line_is_within_a_tenth_of_the_closed_form():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(rng.uniform(size=(500, 6)), columns=list("abcdef"))
    weights = np.array([5, 4, 3, 2, 1, 0.5])
    study = study_of(LinearRegression().fit(X, X @ weights), X)
    for row in np.flatnonzero(X @ weights < 8)[:8].tolist():
        # The cheapest way is to use up the features in the order of their weights.
        needed, least = 11 - X.iloc[row] @ weights, 0
        for name, weight in zip(X, weights, strict=True):
            step = min(needed / weight, X[name].max() - X[name][row])
            needed, least = needed - step * weight, least + step / np.ptp(X[name]) / 6
        found = study.result(CounterfactualSettings(row, low=11)).found
        assert least * 0.999 <= min(answer.distance for answer in found) <= least * 1.1
        assert all(value == round(value, 3) for answer in found for value in answer.changes.values())


def test_threshold_wanted_class_and_least_chance():
    X, targets = zoo.make_table("plain", 0)
    binary, three = (LogisticRegression().fit(X, targets[name]) for name in ("binary", "three"))
    row = int(binary.predict_proba(X)[:, 1].argmin())
    for asked, least in (({"threshold": 0.8}, 0.8), ({"low": 0.9}, 0.9)):
        found = study_of(binary, X).result(CounterfactualSettings(row, **asked)).found
        assert (
            found
            and (binary.predict_proba(with_changes(X, row, *(each.changes for each in found)))[:, 1] >= least).all()
        )
    study, row = study_of(three, X), int(three.predict_proba(X)[:, 0].argmax())
    found = study.result(CounterfactualSettings(row, output=2)).found
    assert set(three.predict(with_changes(X, row, *(each.changes for each in found)))) == {2}
    assert study.result(CounterfactualSettings(row, output=0)).already


def test_dates_flags_holes_and_constant_columns():
    rng = np.random.default_rng(0)
    X = pd.DataFrame(
        {
            "since": pd.Timestamp("2020-01-01") + pd.to_timedelta(rng.integers(0, 400, 300), "D"),
            "member": np.arange(300) % 2 == 1,
            "rate": rng.uniform(size=300).round(2).astype("float32"),
            "constant": 1,
            "empty": np.nan,
        }
    )
    X.loc[0, ["since", "rate"]] = pd.Timestamp("2020-03-01"), np.nan
    model = Known(lambda rows: (rows.since < "2020-02-20") | rows.member.astype(bool) | (rows.rate > 0.985), list(X))
    alone = study_of(model, X).result(CounterfactualSettings(0)).alone
    assert alone[0].changes == {"since": "2020-02-19"}
    assert {name: value for answer in alone[1:] for name, value in answer.changes.items()} == {
        "member": True,
        "rate": 0.99,
    }


def test_the_one_feature_that_matters_is_found_among_300():
    X = pd.DataFrame(np.random.default_rng(0).integers(0, 100, (200, 300))).add_prefix("x")
    X.loc[0, "x123"] = 80
    found = study_of(Known(lambda rows: rows.x123 > 90, list(X)), X).result(CounterfactualSettings(0, budget=200)).found
    assert [answer.changes for answer in found] == [{"x123": 91}]


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"row": 10**6}, "no row"),
        ({"frozen": ("salary",)}, "no feature 'salary'"),
        ({"constraints": {"housing": Constraint(direction="up")}}, "no order"),
        ({"constraints": {"housing": Constraint(low=1)}}, "column of numbers"),
        ({"constraints": {"score": Constraint(low=2, high=1)}}, "is empty"),
        ({"together": (("score", "debt"), ("debt", "branch"))}, "only one group"),
        ({"low": 0.9, "high": 0.6}, "is empty"),
    ],
)
def test_bad_settings_name_their_cause(lender, settings, message):
    with pytest.raises(Refusal, match=message):
        lender.result(CounterfactualSettings(**{"row": 0} | settings))


def test_survivors_go_by_front_and_then_by_room():
    aims = np.array([[5, 5], [0, 4], [1, 3], [1.1, 2.9], [4, 0], [2, 4]])
    assert survivors(aims, 6).tolist() == [1, 4, 3, 2, 5, 0]
