"""An anchor for each of some rows, beside anchor-exp. Both sides' rules are measured again, here, in one way."""

import operator
import time
from collections.abc import Iterator
from typing import Any

import numpy as np

from benchmarks.bench import Bench
from benchmarks.peers import Peer
from benchmarks.subjects import Subject, adult_forest, german_forest
from benchmarks.table import Line

ANCHOR_EXP = Peer("anchor-exp", "0.0.2.0")
TESTS = {"==": operator.eq, "<=": operator.le, ">": operator.gt, "in": lambda column, levels: column.isin(levels)}
SAMPLES = 4000


def run(bench: Bench) -> Iterator[Line]:
    for name, subject, count in (("Adult", adult_forest(), 20), ("German credit", german_forest(), 8)):
        project, rows = bench.open(subject), list(range(count))
        project.ask("anchor", row=count)
        ours = []
        for row in rows:
            start = time.perf_counter()
            ours.append({"rule": project.ask("anchor", row=row)["rule"], "seconds": time.perf_counter() - start})
        theirs = ANCHOR_EXP.timed("with_anchor.anchors", subject, rows=rows).answer
        (precision, coverage), (their_precision, their_coverage) = (
            np.mean([_measured(subject, row, each["rule"]) for row, each in enumerate(side)], axis=0)
            for side in (ours, theirs)
        )
        check = (
            f"Mean precision {precision:.3f} against {their_precision:.3f}; "
            f"mean coverage {coverage:.3f} against {their_coverage:.3f}"
        )
        seconds, their_seconds = (float(np.median([each["seconds"] for each in side])) for side in (ours, theirs))
        work = f"Anchor: {name}, forest of 100 trees, median of {count} rows"
        yield Line(work, seconds, str(ANCHOR_EXP), their_seconds, 3, check)


def _measured(subject: Subject, row: int, rule: list[dict[str, Any]]) -> tuple[float, float]:
    """Precision by the model itself, on samples as anchor-exp draws them, and the share of the table covered."""
    X, rng = subject.X, np.random.default_rng(row)
    samples, covered = X.sample(SAMPLES, replace=True, random_state=row), np.ones(len(X), bool)
    for name in dict.fromkeys(each["feature"] for each in rule):
        meets = np.all([TESTS[each["op"]](X[name], each["value"]) for each in rule if each["feature"] == name], axis=0)
        samples[name] = np.where(meets[samples.index], samples[name], rng.choice(X[name][meets], SAMPLES))
        covered &= meets
    return (subject.model.predict(samples) == subject.model.predict(X[row : row + 1])).mean(), covered.mean()
