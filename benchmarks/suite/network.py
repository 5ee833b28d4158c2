"""A network behind a Pipeline, which is a black box to every tool: Shapley values and permutation importance."""

from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Bench
from benchmarks.peer_side.timing import timed
from benchmarks.peers import SCIKIT_LEARN, SHAP
from benchmarks.subjects import adult_network
from benchmarks.table import Line, agree
from benchmarks.truth import enumerated

ROWS, SHUFFLED_ROWS, REPEATS = 100, 5000, 10


def run(bench: Bench) -> Iterator[Line]:
    subject = adult_network()
    project, rows, background = bench.open(subject), list(range(ROWS)), list(range(10_000, 10_100))
    project.ask("shap", rows=[ROWS], background=[1])

    def second_class(**settings: object) -> np.ndarray:
        return np.array(project.ask("shap", rows=rows, **settings)["values"])[..., 1]

    ours = timed(lambda turn: second_class(background=background[turn:] + background[:turn]))
    theirs = SHAP.timed("with_shap.permutation", subject, rows=ROWS, background=background)
    exact = second_class(background=background, algorithm="exact")
    agree(exact[:1], enumerated(lambda X: subject.model.predict_proba(X)[:, 1], subject.X, [0], background))
    error, their_error = (np.linalg.norm(each.answer - exact) / np.linalg.norm(exact) for each in (ours, theirs))
    assert error <= their_error, f"our error is {error:.2%}, and shap's {their_error:.2%}"
    work = f"Shapley values: network behind a Pipeline, 12 columns, {ROWS} rows, 100 background"
    check = f"error against enumeration: Whyboard {error:.2%}, shap {their_error:.2%}"
    yield Line(work, ours.seconds, f"{SHAP}, Permutation", theirs.seconds, 40, check)

    settings = {"rows": list(range(SHUFFLED_ROWS)), "repeats": REPEATS, "metric": "accuracy"}
    ours = timed(lambda turn: project.ask("importance", seed=turn, **settings))
    theirs = SCIKIT_LEARN.timed("with_sklearn.importance", subject, rows=SHUFFLED_ROWS, repeats=REPEATS)
    spread = np.hypot(ours.answer["std"], theirs.answer["std"]) / np.sqrt(REPEATS - 1)
    apart = np.max(np.abs(np.subtract(ours.answer["mean"], theirs.answer["mean"])) / spread)
    assert apart < 4, f"the importances are {apart:.1f} standard errors apart"
    work = f"Permutation importance: that Pipeline, {SHUFFLED_ROWS:,} rows, {REPEATS} repeats"
    yield Line(work, ours.seconds, str(SCIKIT_LEARN), theirs.seconds, 4, f"within {apart:.1f} standard errors")
