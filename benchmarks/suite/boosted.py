"""Shapley values and interactions of boosted trees, beside woodelf."""

from collections.abc import Iterator

import numpy as np
from xgboost import XGBRegressor

from benchmarks.bench import Bench
from benchmarks.peer_side.timing import timed
from benchmarks.peers import WOODELF
from benchmarks.subjects import california, saved
from benchmarks.table import Line, agree

WORK = {
    "shap": ("Shapley values", "with_woodelf.values", 20_000, 10),
    "interactions": ("Interaction values", "with_woodelf.interactions", 2_000, 5),
}


def run(bench: Bench) -> Iterator[Line]:
    X, y = california()
    subject = saved(XGBRegressor(n_estimators=100, max_depth=6).fit(X, y), X, y)
    project, background = bench.open(subject), list(range(len(X) - 1000, len(X)))
    project.ask("shap", rows=[0], background=[1])
    for method, (title, function, rows, target) in WORK.items():

        def ask(turn: int, method: str = method, rows: int = rows) -> dict:
            return project.ask(method, rows=list(range(rows)), background=background[turn:] + background[:turn])

        ours, theirs = timed(ask), WOODELF.timed(function, subject, rows=rows, background=background)
        check = agree(np.array(ours.answer["values"])[..., 0], theirs.answer)
        work = f"{title}: XGBoost, 100 trees of depth 6, {rows:,} rows, 1,000 background"
        yield Line(work, ours.seconds, str(WOODELF), theirs.seconds, target, check)
