"""Models with tables on which an explanation easily goes wrong."""

import numpy as np
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyRegressor
from sklearn.ensemble import (
    HistGradientBoostingRegressor,
    IsolationForest,
    RandomForestClassifier,
    RandomForestRegressor,
)
from sklearn.feature_extraction.text import CountVectorizer
from sklearn.linear_model import LinearRegression, LogisticRegression
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, OrdinalEncoder, StandardScaler

from tests.text_and_images.making import notes

ROWS = 120


def normal(columns="ab", rows=ROWS):
    return pd.DataFrame(np.random.default_rng(0).normal(size=(rows, len(columns))), columns=list(columns))


def forest(kind=RandomForestClassifier):
    return kind(4, max_depth=4, random_state=0)


def fitted(model, X, y):
    return model.fit(X, y), X.assign(y=y)


def one_feature():
    X = normal("a")
    return fitted(forest(), X, X.a > 0)


def first_rows(count, kind):
    X = normal()
    model, table = fitted(forest(kind), X, (X.a > 0).astype(int) if kind is RandomForestClassifier else X.a + X.b)
    return model, table.iloc[[0, 2][:count]]


def month(dates):
    return dates.apply(lambda column: pd.to_datetime(column).dt.month.fillna(0))


def odd_columns():
    """Constant, all missing, true or false, dates, and words with holes."""
    X = normal("a").assign(constant=1, empty=np.nan, flag=[True, False] * 60, word=["x", "y", np.nan] * 40)
    X["date"] = pd.Series(pd.date_range("2020", periods=ROWS, freq="3D")).mask(X.a < -1.5)
    encoder = make_column_transformer(
        (FunctionTransformer(month), ["date"]), (OneHotEncoder(), ["word"]), remainder="passthrough"
    )
    y = X.a + X.flag * 2 + (X.word == "x") + X.date.dt.month.fillna(0) / 3
    return fitted(make_pipeline(encoder, forest()), X, np.where(y > 3, "Yes", "No"))


def only_words():
    X = pd.DataFrame({"colour": ["red", "green", "blue"] * 40, "size": ["small", "large"] * 60})
    return fitted(make_pipeline(OneHotEncoder(), LogisticRegression()), X, (X.colour == "red") & (X["size"] == "small"))


def many_levels():
    X = normal("a", 600).assign(town=[f"town {k % 500}" for k in range(600)])
    encoder = make_column_transformer((OneHotEncoder(), ["town"]), remainder="passthrough")
    return fitted(make_pipeline(encoder, LinearRegression()), X, X.a + np.arange(600) % 5)


def id_as_feature():
    X = normal("a").assign(id=np.arange(ROWS) + 10**9, customer=[f"C{k:04}" for k in range(ROWS)])
    encoder = make_column_transformer((OrdinalEncoder(), ["customer"]), remainder="passthrough")
    return fitted(make_pipeline(encoder, forest()), X, (X.a + np.arange(ROWS) / 40 > 1.5).astype(int))


def target_with_holes():
    X = normal()
    model, table = fitted(forest(), X, np.where(X.a > 0, "good", "bad"))
    return model, table.assign(y=table.y.mask(X.b > -1))


def one_class():
    X = normal()
    model, table = fitted(LogisticRegression(), X, np.where(X.a > 0, "good", "bad"))
    return model, table[table.a < -0.2]


def twenty_classes():
    return fitted(forest(), normal(), np.arange(ROWS) % 20)


def constant_model():
    X = normal()
    return fitted(DummyRegressor(), X, X.a)


def constant_target():
    X = normal()
    model, table = fitted(HistGradientBoostingRegressor(max_iter=4), X, X.a)
    return model, table.assign(y=1.0)


def identical_rows():
    model, table = one_class()
    return model, table.iloc[[0] * 60]


def beside_other_columns():
    """A place, and columns that the model does not take: an ID, a date and a protected one."""
    X = normal(["lat", "lon", "площадь"])
    model, table = fitted(forest(RandomForestRegressor), X, X.lat * X.lon + X["площадь"])
    extras = {
        "id": [f"H-{k}" for k in range(ROWS)],
        "sold": pd.date_range("2020", periods=ROWS),
        "sex": ["f", "m"] * 60,
    }
    return model, table.assign(**extras)


def extreme_sizes():
    X = normal() * [1e13, 1e-9]
    return fitted(make_pipeline(StandardScaler(), LinearRegression()), X, X.a * 1e3 + X.b * 1e25 + normal("c").c * 1e15)


def rare_class():
    X = normal()
    return fitted(forest(), X, np.where(X.a == X.a.max(), "fraud", "fine"))


def wide():
    X = normal([f"x{k}" for k in range(400)])
    return fitted(LogisticRegression(), X, X.x0 > 0)


def neighbours():
    X = normal()
    return fitted(make_pipeline(StandardScaler(), KNeighborsClassifier()), X, X.a > X.b)


def anomalies_with_target():
    X = normal()
    return fitted(IsolationForest(n_estimators=4, random_state=0), X, (abs(X.a) > 1.5).astype(int))


def only_text():
    X, y = notes(ROWS)
    return fitted(
        make_pipeline(make_column_transformer((CountVectorizer(), "note")), LogisticRegression()), X[["note"]], y
    )


def text_and_number():
    X, y = notes(ROWS)
    encoder = make_column_transformer((CountVectorizer(), "note"), remainder="passthrough")
    return fitted(make_pipeline(encoder, LogisticRegression()), X, y)


TABLES = {
    "one_feature": one_feature,
    "one_row": lambda: first_rows(1, RandomForestRegressor),
    "two_rows": lambda: first_rows(2, RandomForestClassifier),
} | {
    make.__name__: make
    for make in (
        odd_columns,
        only_words,
        many_levels,
        id_as_feature,
        target_with_holes,
        one_class,
        twenty_classes,
        constant_model,
        constant_target,
        identical_rows,
        beside_other_columns,
        extreme_sizes,
        rare_class,
        wide,
        neighbours,
        anomalies_with_target,
        only_text,
        text_and_number,
    )
}
