"""One LIME explanation of a table's row, with lime's own defaults: 5,000 samples, ten features, one seed."""

from collections.abc import Iterator

import numpy as np

from benchmarks.bench import Bench
from benchmarks.peer_side.timing import timed
from benchmarks.subjects import german_forest
from benchmarks.suite.text_and_images import LIME, NOISE
from benchmarks.table import Line, agree

ROW = 1


def run(bench: Bench) -> Iterator[Line]:
    subject = german_forest()
    project = bench.open(subject)
    project.ask("lime", row=0)
    ours = timed(lambda turn: project.ask("lime", row=ROW, output=1, repeats=1, seed=turn))
    theirs = LIME.timed("with_lime.table", subject, row=ROW)
    top = np.argsort(-np.abs(ours.answer["weights"]))[:3]
    check = agree(np.take(ours.answer["weights"], top), np.take(theirs.answer, top), 2 * NOISE)
    work = "LIME for a row: forest Pipeline, 20 columns, 5,000 samples"
    yield Line(work, ours.seconds, str(LIME), theirs.seconds, 2, f"the top three weights {check}")
