"""Four counterfactuals for each of some rows, beside DiCE and an exhaustive search over one or two changes."""

import time
from collections.abc import Iterator
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.bench import Bench
from benchmarks.peers import Peer
from benchmarks.subjects import Subject, adult_forest, german_forest
from benchmarks.table import Line

DICE = Peer("dice-ml", "0.12", ("pandas<3",))
ROWS = {"random": 40, "genetic": 3, "kdtree": 2}  # the first is DiCE's best, which a few rows of the others show
COUNT, EVEN_POINTS, FIRST_BATCH = 4, 100, 1000


def run(bench: Bench) -> Iterator[Line]:
    for name, subject in (("Adult", adult_forest()), ("German credit", german_forest())):
        project, rows = bench.open(subject), list(range(ROWS["random"]))
        project.ask("counterfactual", row=len(rows))
        seconds, found = [], []
        for row in rows:
            start = time.perf_counter()
            found.append([each["changes"] for each in project.ask("counterfactual", row=row, count=COUNT)["found"]])
            seconds.append(time.perf_counter() - start)
        ours, valid = _nearest(subject, found)
        assert valid == 1, "an answer does not flip the model"
        floor = np.median([_exhaustive(subject, row) for row in rows])

        for method, count in ROWS.items():
            asked = {"rows": rows[:count], "method": method, "count": COUNT}
            dice = DICE.timed("with_dice.counterfactuals", subject, **asked).answer
            theirs, their_valid = _nearest(subject, [each["found"] for each in dice])
            no_farther = (ours[:count] <= theirs + 1e-9).mean()
            check = (
                f"All valid (DiCE: {their_valid:.0%}). Nearest no farther on {no_farther:.0%}"
                f" of rows; median Gower {np.median(ours[:count]):.4f} against {np.median(theirs):.4f}"
            )
            check += f", and {floor:.4f} by exhaustive search" if count == len(rows) else ""
            work = f"{COUNT} counterfactuals: {name}, forest of 100 trees, median of {count} rows"
            their_seconds = float(np.median([each["seconds"] for each in dice]))
            yield Line(work, float(np.median(seconds[:count])), f"{DICE}, {method}", their_seconds, 2, check)


def _gaps(column: pd.Series, values: Any, own: Any) -> np.ndarray:
    if column.dtype.kind in "iuf":
        return abs(np.asarray(values, float) - own) / np.ptp(column)
    return (np.asarray(values) != own).astype(float)


def _nearest(subject: Subject, found: list[list[dict[str, Any]]]) -> tuple[np.ndarray, float]:
    """Each row's Gower distance to its nearest valid answer, and the share of answers that are valid."""
    X, rows = subject.X, np.repeat(np.arange(len(found)), list(map(len, found)))
    distances = np.full(len(found), np.inf)
    changes = [each for answers in found for each in answers]
    edited = pd.DataFrame([X.iloc[row].to_dict() | each for row, each in zip(rows, changes, strict=True)])[list(X)]
    valid = subject.model.predict(edited) != subject.model.predict(X.iloc[rows])
    gower = np.mean([_gaps(X[name], edited[name], X[name].to_numpy()[rows]) for name in X], axis=0)
    np.minimum.at(distances, rows[valid], gower[valid])
    return distances, valid.mean()


def _exhaustive(subject: Subject, row: int) -> float:
    """The nearest flip by one or two changes, over every value in the table and an even grid of each number."""
    X, decision = subject.X, subject.model.predict(subject.X[row : row + 1])
    values = {}  # by column; the first is the row's own
    for name, column in X.items():
        even = np.linspace(column.min(), column.max(), EVEN_POINTS).round() if column.dtype.kind in "iuf" else []
        values[name] = pd.Series(list(dict.fromkeys((column[row], *column.unique(), *even))), dtype=column.dtype)
    owner = np.repeat(np.arange(X.shape[1]), [len(each) for each in values.values()])
    place = np.concatenate([np.arange(len(each)) for each in values.values()])
    gaps = np.concatenate([_gaps(X[name], each, each[0]) for name, each in values.items()]) / X.shape[1]
    options = np.union1d(np.flatnonzero(place), [0, len(place) - len(values[X.columns[-1]])])  # two change nothing
    pairs = options[np.argwhere(owner[options, None] < owner[options])]
    pairs = pairs[np.argsort(gaps[pairs].sum(axis=1))]
    start, size = 0, FIRST_BATCH
    while start < len(pairs):
        batch = pairs[start : start + size]
        picks = np.zeros((len(batch), X.shape[1]), int)
        np.put_along_axis(picks, owner[batch], place[batch], axis=1)
        mixed = pd.DataFrame({name: each.array.take(picks[:, j]) for j, (name, each) in enumerate(values.items())})
        flips = subject.model.predict(mixed) != decision
        if flips.any():
            return gaps[batch[flips.argmax()]].sum()
        start, size = start + size, min(2 * size, 20_000)
    return np.inf
