"""The target, its classes, and the warnings that rest on them."""

import numpy as np
import pandas as pd
import pytest
from sklearn.dummy import DummyRegressor
from sklearn.linear_model import LogisticRegression, Ridge
from sklearn.metrics import roc_auc_score

from models.errors import Refusal
from tests.tables.opened import opened

rng = np.random.default_rng(0)
X = pd.DataFrame(rng.normal(size=(300, 2)), columns=["a", "b"])
TWO, THREE = (X.a + rng.normal(0, 0.5, 300) > 0).to_numpy() * 1, np.digitize(X.a, [-0.5, 0.5])


def codes(data):
    return [each.code for each in data.report.warnings]


@pytest.mark.parametrize(
    ("classes", "words", "names"),
    [
        ([0, 1], ["No", "Yes"], ("No", "Yes")),
        ([0, 1], ["B", "M"], ("B", "M")),
        ([0, 1], ["stayed", "left"], ("stayed", "left")),
        ([0, 1], [1, 2], ("1", "2")),
        ([0, 1], [-1, 1], ("-1", "1")),
        ([0, 1], [0.0, 1.0], ()),
        ([0, 1], [False, True], ("False", "True")),
        (["no", "yes"], [0, 1], ()),
        (["no", "yes"], ["NO", "YES"], ("NO", "YES")),
        (["NA", "None"], ["NA", "None"], ()),
        ([0, 1, 2], ["low", "mid", "high"], ("low", "mid", "high")),
    ],
)
def test_the_tables_words_are_matched_to_the_classes(tmp_path, classes, words, names):
    y = TWO if len(classes) == 2 else THREE
    estimator = LogisticRegression().fit(X, np.array(classes)[y])
    _, data = opened(tmp_path, estimator, X.assign(sex=rng.choice(["f", "m"], 300), result=np.array(words)[y]))
    assert data.target_columns == ("result",)
    assert (data.targets[:, 0] == y).all()
    assert (data.class_names, codes(data)) == (names, [])


def test_the_user_can_change_the_mapping_and_is_warned_of_a_reversed_one(tmp_path):
    estimator = LogisticRegression().fit(X, TWO)
    table = X.assign(result=np.array(["No", "Yes"])[TWO])
    _, data = opened(tmp_path, estimator, table, target="result", classes={"No": 1, "Yes": 0})
    assert (data.targets[:, 0] == 1 - TWO).all()
    auc = roc_auc_score(1 - TWO, estimator.decision_function(X))
    assert f"AUC {auc:.2f} on 300 rows). The classes may be matched the wrong way" in data.report.warnings[0].text


def test_more_values_than_classes_are_asked_about(tmp_path):
    estimator, table = LogisticRegression().fit(X, THREE == 2), X.assign(quality=THREE + 5)
    with pytest.raises(Refusal, match=r"3 values \(“5”, “6” and “7”\)"):
        opened(tmp_path, estimator, table, target="quality")
    _, data = opened(tmp_path, estimator, table, target="quality", classes={"5": 0, "6": 0, "7": 1})
    assert (data.targets[:, 0] == (THREE == 2)).all()


def test_blank_and_stray_outcomes_are_unknown(tmp_path):
    table = X.assign(y=["", "pending", *TWO[2:]])
    _, data = opened(tmp_path, LogisticRegression().fit(X, TWO), table, target="y")
    np.testing.assert_array_equal(data.targets[:, 0], [np.nan, np.nan, *TWO[2:]])
    assert codes(data) == ["outcomes"]


def test_a_target_is_proposed_only_when_plain_and_wanted(tmp_path):
    estimator = Ridge().fit(X, 3 * X.a)
    table = X.assign(age=rng.integers(20, 70, 300), predicted=estimator.predict(X))
    assert opened(tmp_path, estimator, table)[1].targets is None
    table["price"] = 3 * X.a + rng.normal(size=300)
    assert opened(tmp_path, estimator, table)[1].target_columns == ("price",)
    assert opened(tmp_path, estimator, table, target=())[1].targets is None
    with pytest.raises(Refusal, match="no column “cost” to use as the target"):
        opened(tmp_path, estimator, table, target="cost")


def test_several_outputs_get_a_target_each(tmp_path):
    Y = pd.DataFrame({"width": X.a * 2, "height": X.b - X.a})
    estimator, table = Ridge().fit(X, Y), pd.concat([Y.iloc[:, ::-1], X], axis=1)
    for target in (None, ("width", "height"), "width, height"):
        np.testing.assert_array_equal(opened(tmp_path, estimator, table, target=target)[1].targets, Y)
    with pytest.raises(Refusal, match="2 target columns"):
        opened(tmp_path, estimator, table, target="width")


def test_constant_and_useless_predictions_are_warned_of(tmp_path):
    assert codes(opened(tmp_path, DummyRegressor().fit(X, X.a), X)[1]) == ["constant"]
    assert codes(opened(tmp_path, Ridge().fit(X, X.a), X.assign(y=X.b))[1]) == ["chance"]


def test_the_one_column_too_many_is_the_target_if_only_it_fits_the_classes(tmp_path):
    estimator = LogisticRegression().fit(X.to_numpy(), THREE)
    _, data = opened(tmp_path, estimator, X.assign(species=np.array(["p", "q", "r"])[THREE]))
    assert (data.names, data.target_columns, codes(data)) == (("a", "b"), ("species",), ["order"])
    with pytest.raises(Refusal, match="offers 3"):
        opened(tmp_path, estimator, X.assign(b=THREE, species=THREE))
