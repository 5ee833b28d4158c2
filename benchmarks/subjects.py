"""The tables and models that are timed. The public tables are in `$WHYBOARD_TEST_DATA/data`."""

import os
import tempfile
import warnings
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Any

import joblib
import pandas as pd
from sklearn.compose import make_column_transformer
from sklearn.ensemble import RandomForestClassifier
from sklearn.exceptions import ConvergenceWarning
from sklearn.neural_network import MLPClassifier
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

_scratch = tempfile.TemporaryDirectory(prefix="whyboard-benchmarks-")


@dataclass(frozen=True)
class Subject:
    """A fitted model and a table, in memory and as the files that both sides open."""

    model: Any
    X: pd.DataFrame
    y: pd.Series
    model_file: Path
    table_file: Path

    @property
    def target(self) -> str:
        return str(self.y.name)


def saved(model: Any, X: pd.DataFrame, y: pd.Series, parquet: bool = False) -> Subject:
    folder = Path(tempfile.mkdtemp(dir=_scratch.name))
    subject = Subject(model, X, y, folder / "model.joblib", folder / ("table.parquet" if parquet else "table.csv"))
    joblib.dump(model, subject.model_file)
    table = pd.concat([X, y], axis=1)
    (table.to_parquet if parquet else table.to_csv)(subject.table_file, index=False)
    return subject


def public_table(name: str, **options: Any) -> pd.DataFrame:
    if "WHYBOARD_TEST_DATA" not in os.environ:
        raise SystemExit(f"Set WHYBOARD_TEST_DATA to a folder that holds data/{name}; docs/speed.md lists the files.")
    return pd.read_csv(Path(os.environ["WHYBOARD_TEST_DATA"], "data", name), **options)


@cache
def california() -> tuple[pd.DataFrame, pd.Series]:
    """Pace and Barry's house values: 20,640 rows of 8 numbers, shuffled."""
    table = public_table("california_housing_sklearn.csv.gz").sample(frac=1, random_state=0, ignore_index=True)
    return table.drop(columns="MedHouseVal"), table["MedHouseVal"]


@cache
def adult() -> tuple[pd.DataFrame, pd.Series]:
    """Becker and Kohavi's census extract: 32,561 rows of 5 numbers and 7 words; 1 is an income over 50K."""
    table = public_table("adult.csv.gz", skipinitialspace=True).replace("?", "Unknown")
    return table.drop(columns=["income", "fnlwgt", "education"]), (table["income"] == ">50K").astype(int)


def behind_encoder(estimator: Any, X: pd.DataFrame) -> Pipeline:
    numbers = list(X.select_dtypes("number"))
    words = OneHotEncoder(handle_unknown="ignore", sparse_output=False), [name for name in X if name not in numbers]
    return make_pipeline(make_column_transformer((StandardScaler(), numbers), words), estimator)


@cache
def adult_network() -> Subject:
    X, y = adult()
    network = behind_encoder(MLPClassifier((64, 32), max_iter=15, random_state=0), X)
    with warnings.catch_warnings(category=ConvergenceWarning, action="ignore"):
        return saved(network.fit(X, y), X, y)


@cache
def adult_forest(trees: int = 100, fitted_on: int = 10_000, rows: int | None = None) -> Subject:
    """A full-depth forest Pipeline, fitted on the last rows, with a table of the first."""
    X, y = adult()
    forest = behind_encoder(RandomForestClassifier(trees, random_state=0), X)
    return saved(forest.fit(X[-fitted_on:], y[-fitted_on:]), X[:rows], y[:rows])


@cache
def german_forest() -> Subject:
    """Hofmann's 1,000 loans, of 7 numbers and 13 words; 1 is a default. The forest is fitted on the last 700."""
    table = public_table("german_credit.csv", keep_default_na=False)
    X, y = table.drop(columns="default"), table["default"] - 1
    return saved(behind_encoder(RandomForestClassifier(100, random_state=0), X).fit(X[-700:], y[-700:]), X, y)
