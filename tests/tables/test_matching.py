"""Columns, levels and dummies, held against the model's own predictions."""

import numpy as np
import pandas as pd
import pytest
from sklearn.compose import make_column_transformer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder

from models.errors import Refusal
from tests.tables.opened import opened


def fitted(X, *steps):
    y = np.random.default_rng(1).normal(size=len(X))
    return make_pipeline(*steps, Ridge()).fit(X, y)


def agrees(model, data, estimator, X):
    np.testing.assert_allclose(model.predict(data.frame)[:, 0], estimator.predict(X), rtol=1e-10)


def test_columns_are_typed_by_what_the_model_knows(tmp_path, customers, churn_model):
    _, data = opened(tmp_path, churn_model, customers.assign(branch=["007", "008"] * 60, note="x"))
    assert data.frame.astype({"city": str, "zip": str}).equals(customers.iloc[:, 1:-1])
    assert data.fills["income"] == pytest.approx(customers.income.mean())
    assert data.extras.branch.cat.categories.tolist() == ["007", "008"]
    assert (data.id_column, data.extras.customer_id.dtype) == ("customer_id", "str")


def test_a_missing_column_is_named_and_can_be_matched_by_hand(tmp_path, customers, churn_model):
    renamed = customers.rename(columns={"age": "years"})
    with pytest.raises(Refusal, match=r"lacks 1 of them: “age”.*“years”") as refusal:
        opened(tmp_path, churn_model, renamed)
    assert refusal.value.details["absent"] == ["age"]
    model, data = opened(tmp_path, churn_model, renamed, columns={"age": "years"})
    np.testing.assert_allclose(model.predict(data.frame), churn_model.predict_proba(customers))
    assert data.names[1] == "years"


def test_two_different_columns_of_one_name_are_not_guessed(tmp_path, customers, churn_model):
    with pytest.raises(Refusal, match="Two different columns are headed “age”"):
        opened(tmp_path, churn_model, pd.concat([customers, customers.age + 1], axis=1))


def test_a_stray_word_among_numbers_is_named_and_can_be_read_as_missing(tmp_path, customers, churn_model):
    content = customers.to_csv(index=False, na_rep="unknown")
    with pytest.raises(Refusal, match="“income” must hold numbers, but has “unknown” in row 5 of the file"):
        opened(tmp_path, churn_model, content)
    _, data = opened(tmp_path, churn_model, content, missing_words=("unknown",))
    assert data.frame.income.equals(customers.income)


def test_unseen_levels_are_reported_and_missing_ones_passed_on(tmp_path, customers, churn_model):
    changed = customers.assign(city=["Oslo", np.nan, *customers.city[2:]])
    model, data = opened(tmp_path, churn_model, changed)
    np.testing.assert_allclose(model.predict(data.frame), churn_model.predict_proba(changed))
    assert data.frame.city.isna().tolist() == changed.city.isna().tolist()
    assert [each.text for each in data.report.warnings] == [
        "“city” has values that the model does not know: “Oslo” (1 row)."
    ]


def test_numbered_levels_stay_numbers(tmp_path):
    X = pd.DataFrame({"doors": [2, 4, 5] * 10})
    estimator = fitted(X, OneHotEncoder())
    model, data = opened(tmp_path, estimator, X[X.doors < 5].astype(float))
    assert data.frame.doors.cat.categories.tolist() == [2, 4, 5]
    agrees(model, data, estimator, X[X.doors < 5])


def test_dropped_inputs_stay_features_unless_they_are_labels_or_absent(tmp_path, customers):
    estimator = fitted(customers, make_column_transformer(("passthrough", ["age"])))
    model, data = opened(tmp_path, estimator, customers.drop(columns="zip"), target="open balance")
    assert data.names == ("income", "age", "city", "churn")
    agrees(model, data, estimator, customers)


def test_a_model_without_names_takes_the_order_and_says_so(tmp_path, customers):
    X = customers[["age", "open balance"]]
    estimator = fitted(X.to_numpy())
    model, data = opened(tmp_path, estimator, X.assign(id=X.index + 5, target=1.0).to_csv())
    agrees(model, data, estimator, X.to_numpy())
    assert [each.code for each in data.report.warnings] == ["order"]
    with pytest.raises(Refusal, match=r"takes 2 columns.* offers 3"):
        opened(tmp_path, estimator, X.assign(height=1))
    model, data = opened(tmp_path, estimator, X.assign(height=1).iloc[:, ::-1], features=tuple(X))
    agrees(model, data, estimator, X.to_numpy())


@pytest.mark.parametrize("month", [lambda dates: dates.dt.month, lambda words: words.str[5:7].astype(int)])
def test_dates_reach_the_model_as_it_wants_them(tmp_path, month):
    X = pd.DataFrame({"day": pd.date_range("2024-01-01", periods=40, freq="9D"), "x": 1.0})
    X = X if "dates" in month.__code__.co_varnames else X.astype({"day": str})
    estimator = fitted(X, FunctionTransformer(lambda frame: frame.assign(day=month(frame.day))))
    agrees(*opened(tmp_path, estimator, X), estimator, X)


@pytest.mark.parametrize("drop_first", [False, True])
@pytest.mark.parametrize("table_has_dummies", [False, True])
def test_dummies_are_one_feature_until_unfolded(tmp_path, customers, drop_first, table_has_dummies):
    source = customers[["age", "city", "zip"]].rename(columns={"zip": "zip_code"})
    X = pd.get_dummies(source, drop_first=drop_first)
    estimator, table = fitted(X), X if table_has_dummies else source
    model, data = opened(tmp_path, estimator, table)
    assert data.names == ("age", "city", "zip_code")
    picks = np.random.default_rng(0).integers(len(X), size=(50, 3))
    mixed = pd.DataFrame({name: X[name].to_numpy()[picks[:, "acz".index(name[0])]] for name in X})
    np.testing.assert_allclose(model.predict(data.frame, picks)[:, 0], estimator.predict(mixed))
    assert not data.report.warnings

    model, data = opened(tmp_path, estimator, table, unfolded=("city",))
    assert data.names == ("age", *X.filter(like="city"), "zip_code")
    agrees(model, data, estimator, X)


def test_a_dummy_for_missing_is_made(tmp_path):
    source = pd.DataFrame({"size": ["S", None, "L"] * 10, "x": 1.0})
    X = pd.get_dummies(source, dummy_na=True)
    agrees(*opened(tmp_path, fitted(X), source), fitted(X), X)


def test_flags_that_merely_share_a_prefix_stay_apart(tmp_path):
    rows = np.arange(200)
    X = pd.DataFrame({"owns_car": rows % 2, "owns_home": rows % 3 == 0, "rare_a": rows == 1, "rare_b": rows == 2})
    assert opened(tmp_path, fitted(X), X)[1].names == tuple(X)


@pytest.fixture(scope="module")
def strict():
    rng = np.random.default_rng(0)
    X = pd.DataFrame({"area": rng.uniform(1, 9, 3000), "rooms": rng.normal(size=3000), "kind": ["a", "b"] * 1500})
    parts = (FunctionTransformer(np.log), ["area"]), ("passthrough", ["rooms"]), (OneHotEncoder(), ["kind"])
    return X, fitted(X, make_column_transformer(*parts))


@pytest.mark.parametrize(
    ("column", "values", "cause"),
    [
        ("rooms", [np.nan] * 2, "“rooms” is missing"),
        ("kind", ["c"] * 2, "“kind” is “c”, which the model never saw,"),
        ("kind", [None] * 2, "“kind” is missing"),
        ("area", [0, -3], "“area” is 0 or less"),
    ],
)
def test_rows_that_the_model_rejects_are_named_and_can_be_left_out(tmp_path, strict, column, values, cause):
    X, estimator = strict
    table = X.assign(target=X.index * 1.0)
    table.loc[[1234, 2998], column] = values
    with pytest.raises(Refusal, match=f"2 of the 3,000 rows: {cause} in rows 1236 and 3000 of the file") as refusal:
        opened(tmp_path, estimator, table)
    assert refusal.value.details["fix"] == "leave_out_rows"
    model, data = opened(tmp_path, estimator, table, leave_out_rows=True)
    kept = X.drop([1234, 2998])
    agrees(model, data, estimator, kept)
    assert (data.targets[:, 0] == kept.index).all()
    assert data.frame.kind.cat.categories.tolist() == ["a", "b"]


def test_a_row_that_fails_by_two_cells_together_is_found(tmp_path):
    X = pd.DataFrame({"a": np.arange(50.0), "b": np.arange(50.0) + 1})
    estimator = fitted(X, FunctionTransformer(lambda frame: 1 / (frame[["a"]] - frame[["b"]].to_numpy())))
    with pytest.raises(Refusal, match=r"1 of the 50 rows.* row 9 of"):
        opened(tmp_path, estimator, X.assign(b=X.b.where(X.index != 7, 7.0)))


def test_the_sample_shows_a_rare_missing_value(tmp_path, customers, churn_model):
    table = pd.concat([customers.dropna()] * 40 + [customers[3:4]])
    model, _ = opened(tmp_path, churn_model, table)
    assert (len(model.sample), model.sample.income.isna().sum()) == (201, 1)


class Lookup:
    """Like CatBoost, it does not list its levels and takes an unknown one without complaint."""

    feature_names_in_ = ("key", "x")

    def __init__(self, worth):
        self.worth = worth

    def predict(self, frame):
        return frame.key.map(self.worth).astype(float).fillna(0).where(frame.key.notna(), -1) + frame.x


@pytest.mark.parametrize(
    ("cells", "worth", "answers"),
    [
        ([" a", " b"], {" a": 1, " b": 2}, [1, 2]),
        ([" a", " b"], {"a": 1, "b": 2}, [1, 2]),
        (["NA", "EU"], {"NA": 1, "EU": 2}, [1, 2]),
        (["NA", "EU"], {"EU": 2}, [-1, 2]),
        (["01", "02"], {"01": 1, "02": 2}, [1, 2]),
        (["01", "02"], {1: 1, 2: 2}, [1, 2]),
    ],
)
def test_a_model_that_lists_no_levels_is_asked_how_it_spells_them(tmp_path, cells, worth, answers):
    model, data = opened(tmp_path, Lookup(worth), pd.DataFrame({"key": cells * 3, "x": 0}))
    assert model.predict(data.frame)[:, 0].tolist() == answers * 3


def test_a_stray_word_is_named_though_the_model_does_not_say_that_it_wants_numbers(tmp_path):
    with pytest.raises(Refusal, match="“x” must hold numbers, but has “#REF!” in row 32"):
        opened(tmp_path, Lookup({}), pd.DataFrame({"key": "a", "x": [*range(30), "#REF!"]}))


def test_a_header_of_years_is_not_taken_for_data(tmp_path):
    X = pd.DataFrame(np.random.default_rng(0).integers(1900, 2100, (20, 3)), columns=["2019", "2020", "2021"])
    agrees(*opened(tmp_path, fitted(X), X.iloc[:, ::-1]), fitted(X), X)
