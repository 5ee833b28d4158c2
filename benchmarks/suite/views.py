"""Each view of interactions, contrasts and cohorts with nothing cached, for a 200-tree booster on Adult and Ames."""

import json
import re
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor

import pandas as pd
from xgboost import XGBClassifier, XGBRegressor

from benchmarks.bench import Bench, Project, benching
from benchmarks.subjects import adult, behind_encoder, public_table, saved
from benchmarks.suite.crowd import Reader, Tally
from benchmarks.table import Line

TARGET_SECONDS = 2


def ames() -> tuple[pd.DataFrame, pd.Series]:
    """De Cock's house sales: 1,460 rows of 36 numbers and 43 words."""
    table = public_table("ames_housing.csv").drop(columns="Id")
    table = table.fillna(dict.fromkeys(table.select_dtypes(exclude="number"), "Absent"))
    return table.drop(columns="SalePrice"), table["SalePrice"]


def views(column: str, level: str, feature: str) -> dict[str, dict[str, str]]:
    cohort = json.dumps({"conditions": [{"feature": column, "op": "==", "value": level}]})
    return {
        "Performance": {"page": "overview", "tab": "Performance"},
        "Interactions": {"page": "interactions"},
        "Effects": {"page": "effects", "feature": feature},
        "A cohort against the rest": {"page": "cohorts", "cohort": cohort},
        "Clusters": {"page": "cohorts", "tab": "Clusters"},
        "Errors": {"page": "cohorts", "tab": "Errors"},
        "Protected": {"page": "cohorts", "tab": "Protected", "protected": column},
        "Row against another": {"page": "row", "row": "3", "against": "row:8"},
        "Other definitions": {"page": "row", "row": "3", "tab": "Other definitions"},
    }


def seconds_until_drawn(project: Project, params: dict[str, str]) -> float:
    """Until the server has sent every card of the view. A browser's drawing is not included."""
    tally = Tally()
    reader = Reader(project, project.bench.token, tally)
    reader.params |= params
    start = time.perf_counter()
    cards = re.findall(r'"data-card":\s*"([\w.-]+)"', reader.draw("frame.page")[0])
    with ThreadPoolExecutor(len(cards)) as at_once:
        list(at_once.map(reader.draw, cards))
    assert not tally.errors, tally.errors[0]
    return time.perf_counter() - start


def run(_: Bench) -> Iterator[Line]:
    tables = {
        "Adult": (adult(), XGBClassifier, views("sex", "Female", "age")),
        "Ames": (ames(), XGBRegressor, views("MSZoning", "RM", "GrLivArea")),
    }
    with benching(WHYBOARD_PREFETCH="1") as bench:  # as by default, so that workers import libraries while idle
        for name, ((X, y), booster, listed) in tables.items():
            model = behind_encoder(booster(n_estimators=200, max_depth=6, learning_rate=0.1), X).fit(X, y)
            for k, (title, params) in enumerate(listed.items()):
                project = bench.open(saved(model, X[k:], y[k:]))  # another table, so that no result is shared
                project.ask("shap", rows=[0], background=[1])
                seconds = seconds_until_drawn(project, params)
                check = f"target {TARGET_SECONDS} s" + " (missed; progress is shown)" * (seconds > TARGET_SECONDS)
                yield Line(f"{title}, uncached: XGBoost, 200 trees of depth 6, {name}", seconds, check=check)
