"""Shapley values of tree models of other shapes, and of long tables, on made-up numbers."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import numpy as np
import pandas as pd
import psutil
from sklearn.ensemble import RandomForestClassifier, RandomForestRegressor
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.bench import Bench, benching
from benchmarks.peer_side.timing import timed
from benchmarks.peers import SHAP
from benchmarks.subjects import saved
from benchmarks.table import Line, agree, gap

ON_REQUEST = True
ROWS, FITTED_ON = 1000, 3000
SHAPES = {  # the model, its columns and its classes
    "narrow and shallow: XGBoost, 300 trees of depth 3, 4 columns": (XGBRegressor(n_estimators=300, max_depth=3), 4, 0),
    "wide: XGBoost, 100 trees of depth 6, 2,000 columns with the target": (
        XGBRegressor(colsample_bytree=0.05),
        1999,
        0,
    ),
    "deep: forest of 10 full-depth trees, 60 columns": (RandomForestRegressor(10, max_features=0.3), 60, 0),
    "20 classes: forest of 10 full-depth trees, 20 columns": (RandomForestClassifier(10), 20, 20),
    "20 classes: XGBoost, 400 trees of depth 6, 20 columns": (XGBClassifier(n_estimators=20), 20, 20),
}


def made_up(rows: int, columns: int, classes: int = 0) -> tuple[pd.DataFrame, pd.Series]:
    X = np.random.default_rng(0).normal(size=(rows, columns)).round(3)
    y = X[:, :classes].argmax(axis=1) if classes else X[:, :50].sum(axis=1) + X[:, 0] * X[:, 1]
    return pd.DataFrame(X).add_prefix("x"), pd.Series(y, name="y")


def run(bench: Bench) -> Iterator[Line]:
    rows, background = list(range(ROWS)), list(range(ROWS, ROWS + 100))
    for title, (model, columns, classes) in SHAPES.items():
        X, y = made_up(FITTED_ON, columns, classes)
        subject = saved(model.set_params(random_state=0).fit(X, y), X, y)
        project, scale = bench.open(subject), "link" if isinstance(model, XGBClassifier) else "response"
        project.ask("shap", rows=[0], background=[1], scale=scale)

        def ask(turn: int, project=project, scale=scale) -> dict:
            return project.ask("shap", rows=rows, background=background[turn:] + background[:turn], scale=scale)

        ours, theirs = timed(ask), SHAP.timed("with_shap.tree", subject, rows=ROWS, background=background)
        values = np.array(ours.answer["values"])
        agree(values.sum(axis=1) + ours.answer["base"], ours.answer["predictions"])
        check = (
            f"adds up to the model's output; shap differs by {gap(np.reshape(theirs.answer, values.shape), values):.0e}"
        )
        yield Line(
            f"Shapley values, {ROWS:,} rows, 100 background; {title}",
            ours.seconds,
            str(SHAP),
            theirs.seconds,
            check=check,
        )

    X, y = made_up(1_000_000, 8)
    model = XGBRegressor(random_state=0).fit(X[:20_000], y[:20_000])
    for count in (100_000, 1_000_000):
        with benching() as fresh:
            project = fresh.open(saved(model, X[:count], y[:count], parquet=True))
            project.ask("shap", rows=[0])
            with _growth(fresh) as megabytes:
                ours = timed(lambda turn, project=project, count=count: project.ask("shap", limit=count, seed=turn))
        assert len(ours.answer["values"]) == count
        check = f"the worker grew by {megabytes[0]:,.0f} MB, of which the result is {count * 10 * 8 / 1e6:,.0f} MB"
        yield Line(
            f"Shapley values, {count:,} rows, 1,000 background; XGBoost, 100 trees of depth 6",
            ours.seconds,
            check=check,
        )


@contextmanager
def _growth(server: Bench) -> Iterator[list[float]]:
    """The most that the resident memory of any worker or host rose by, in MB."""
    before = {child: child.memory_info().rss for child in psutil.Process(server.process.pid).children(recursive=True)}
    most, done = [0.0], threading.Event()

    def watch() -> None:
        while not done.wait(0.02):
            for child, start in before.items():
                with suppress(psutil.NoSuchProcess):
                    most[0] = max(most[0], (child.memory_info().rss - start) / 1e6)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield most
    finally:
        done.set()
