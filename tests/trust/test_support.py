"""Distance, association and the flags built on them, against their definitions."""

import numpy as np
import pandas as pd
import pytest
from scipy import stats
from sklearn.linear_model import LinearRegression

from explainers.association import association
from explainers.dataset import Dataset
from explainers.methods.support import CorrelationSettings, CurveSupportSettings, ReliabilitySettings
from explainers.support import Support
from tests.studies import study_of


def pair(correlation, rows=1500, seed=0):
    X = np.random.default_rng(seed).normal(size=(rows, 4))
    X[:, 1] = correlation * X[:, 0] + np.sqrt(1 - correlation**2) * X[:, 1]
    return pd.DataFrame(X, columns=list("abcd"))


def linear_study(X):
    return study_of(LinearRegression().fit(X, X.sum(axis=1)), X)


def test_nearest_rows_follow_gowers_definition_for_every_kind():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(
        {
            "number": np.where(rng.random(101) < 0.2, np.nan, 1.7e9 + rng.exponential(50, 101)),
            "level": pd.Categorical(rng.choice(["x", "y", "z", None], 101)),
            "flag": rng.random(101) < 0.5,
            "date": pd.Timestamp("2020") + pd.to_timedelta(rng.integers(900, size=101), "D"),
            "text": pd.Series(rng.choice(["one two", "three"], 101), dtype="str"),
        }
    )
    data = Dataset(frame, frame[[]])

    def gap(j, one, other):
        if pd.isna(one) or pd.isna(other):
            return pd.isna(one) != pd.isna(other)
        marks = data.features[j].percentiles
        if not marks:
            return one != other
        apart = abs(one - other) / pd.Timedelta(1, "ms") if j == 3 else abs(one - other)
        return min(apart / (marks[99] - marks[1]), 1)

    picks, support, cells = rng.integers(101, size=(12, 5)), Support(data), frame.to_numpy(object)
    truth = np.array(
        [[np.mean([gap(j, cells[k, j], row[j]) for j, k in enumerate(mix)]) for row in cells] for mix in picks]
    )
    found, distances = support.nearest(support.encode(frame, picks), 3)
    assert distances == pytest.approx(np.sort(truth)[:, :3], abs=1e-6)
    assert np.take_along_axis(truth, found, axis=1) == pytest.approx(distances, abs=1e-6)


def test_about_one_fresh_real_row_in_a_hundred_is_far():
    frame, fresh = pair(0.9, 2000), pair(0.9, 4000, seed=1)
    support = Support(Dataset(frame, frame[[]]))
    assert 0.003 < support.far(support.encode(fresh)).mean() < 0.03
    assert support.far(support.encode(pd.DataFrame({"a": [2.0, 0], "b": [-2.0, 0], "c": 0.0, "d": [0, 9.0]}))).all()


def test_association_is_spearman_the_correlation_ratio_and_cramers_v():
    X = pair(0.7, 4000)
    words = pd.DataFrame({name: pd.cut(X[name], [-9, -0.5, 0.3, 9], labels=list("qpr")) for name in "ab"})
    assert association(X)[0, 1] == pytest.approx(stats.spearmanr(X.a, X.b)[0], abs=0.003)
    assert association(words)[0, 1] == pytest.approx(
        stats.contingency.association(pd.crosstab(words.a, words.b)), abs=0.003
    )
    ranks = X.b.rank()
    ratio = ranks.groupby(words.a).transform("mean").std() / ranks.std()
    assert association(words[["a"]], X[["b"]])[0, 0] == pytest.approx(ratio, abs=0.003)


def test_association_sees_curves_but_not_chance():
    rng = np.random.default_rng(0)
    X = pair(0, 600).assign(constant=1, empty=np.nan, id=pd.Categorical(range(600)))
    X = X.assign(
        curve=X.a**2, many=pd.Categorical(rng.integers(40, size=600)), more=pd.Categorical(rng.integers(40, size=600))
    )
    strength = pd.DataFrame(association(X), X.columns, X.columns)
    assert strength.loc["a", "curve"] > 0.9
    assert np.triu(strength.drop(index="curve", columns="curve"), 1).max() < 0.25


@pytest.mark.parametrize(("correlation", "flagged"), [(0, []), (0.9, ["a", "b"])])
def test_only_a_correlated_pair_is_flagged(correlation, flagged):
    result = linear_study(pair(correlation)).result(CorrelationSettings())
    assert sorted(result.flagged) == flagged
    assert result.groups == ((("a", "b"),) if flagged else ())


def test_a_curve_leaves_the_data_where_the_partner_disagrees():
    X = pair(0.95)
    low, high = int((X.b + 1.2).abs().idxmin()), int((X.b - 1.2).abs().idxmin())
    study = linear_study(X)
    result = study.result(CurveSupportSettings("a", (-1.2, 1.2), (low, high)))
    assert (result.partners, result.near.tolist()) == (("b",), [[True, False], [False, True]])
    assert study.result(CurveSupportSettings("c", (-1.2, 1.2, 50), (low,))).near.tolist() == [[True, True, False]]


def test_a_row_off_the_ridge_is_an_extrapolation_though_each_value_is_usual():
    X = pair(0.98)
    X.loc[0], X.loc[1] = (1.5, -1.5, 0, 0), (1.5, 1.5, 0, 0)
    odd, usual = (linear_study(X).result(ReliabilitySettings(row)) for row in (0, 1))
    assert (odd.far, usual.far) == (True, False)
    assert 0 not in odd.neighbours
    assert set(odd.unusual) <= {"a", "b"}
