"""Shapley values and ICE curves of a full-depth forest, beside shap and scikit-learn."""

from collections.abc import Iterator

import numpy as np
from sklearn.ensemble import RandomForestRegressor

from benchmarks.bench import Bench
from benchmarks.peer_side.timing import timed
from benchmarks.peers import SCIKIT_LEARN, SHAP
from benchmarks.subjects import california, saved
from benchmarks.table import Line, agree, gap
from benchmarks.truth import enumerated

ROWS, TREES, CHECKED = 1000, 20, 10


def run(bench: Bench) -> Iterator[Line]:
    X, y = california()
    subject = saved(RandomForestRegressor(TREES, random_state=0).fit(X, y), X, y)
    project, rows, background = bench.open(subject), list(range(ROWS)), list(range(len(X) - 100, len(X)))
    project.ask("shap", rows=[0], background=[1])

    ours = timed(lambda turn: project.ask("shap", rows=rows, background=background[turn:] + background[:turn]))
    theirs = SHAP.timed("with_shap.tree", subject, rows=ROWS, background=background)
    truth = enumerated(subject.model.predict, X, rows[:CHECKED], background)
    check = (
        f"Whyboard and enumeration {agree(np.array(ours.answer['values'])[:CHECKED, :, 0], truth)} on {CHECKED} rows; "
        f"shap is off by {gap(theirs.answer[:CHECKED], truth):.0e}"
    )
    work = f"Shapley values: forest of {TREES} full-depth trees, {ROWS:,} rows, 100 background"
    yield Line(work, ours.seconds, str(SHAP), theirs.seconds, 10, check)

    ours = timed(lambda turn: [project.ask("ice", feature=name, rows=rows, seed=turn) for name in X])
    grids = {each["feature"]: each["grid"] for each in ours.answer}
    theirs = SCIKIT_LEARN.timed("with_sklearn.ice", subject, rows=ROWS, grids=grids)
    check = agree(np.array([each["values"] for each in ours.answer])[..., 0], theirs.answer)
    work = f"ICE: that forest, all {X.shape[1]} features, 50 points, {ROWS:,} rows"
    yield Line(work, ours.seconds, str(SCIKIT_LEARN), theirs.seconds, 10, check)
