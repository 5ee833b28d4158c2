"""Hooker, Mentch and Zhou (2021): shuffling overrates two correlated features of a forest."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
import pandas as pd
from scipy.stats import norm, rankdata
from sklearn.ensemble import RandomForestRegressor

from benchmarks.bench import Bench
from benchmarks.subjects import Subject, saved
from benchmarks.table import Line

ON_REQUEST = True
COEFFICIENTS = np.array([1, 1, 1, 1, 1, 0, 0.5, 0.8, 1.2, 1.5])
ROWS, TABLES, REFITTED_TABLES = 2000, 8, 3
DESERVED = 6  # the mean rank of the five features whose coefficient is 1, where 10 is the most important


def forest(correlation: float, seed: int) -> Subject:
    rng = np.random.default_rng(seed)
    normal = rng.normal(size=(ROWS, 10))
    normal[:, 1] = correlation * normal[:, 0] + np.sqrt(1 - correlation**2) * normal[:, 1]
    X = pd.DataFrame(norm.cdf(normal), columns=[f"x{j + 1}" for j in range(10)])
    y = pd.Series(X @ COEFFICIENTS + rng.normal(0, 0.1, ROWS), name="y")
    model = RandomForestRegressor(50, max_features=1 / 3, min_samples_leaf=5, random_state=seed)
    return saved(model.fit(X, y), X, y)


def run(bench: Bench) -> Iterator[Line]:
    for correlation in (0, 0.9):
        found, flags = defaultdict(list), []
        for seed in range(TABLES):
            project = bench.open(forest(correlation, seed))
            flags.append(sorted(project.ask("correlations")["flagged"]))
            refits = ("drop_column", "permute_refit") if correlation and seed < REFITTED_TABLES else ()
            for kind in ("permutation", "conditional", *refits):
                settings = {"kind": kind, "metric": "neg_mean_squared_error", "repeats": 1 if kind in refits else 5}
                found[kind].append(project.ask("importance", **settings)["mean"])
        for kind, means in found.items():
            rank, sizes = rankdata(means, axis=1)[:, :2].mean(), np.mean(means, axis=0)
            check = f"the pair ranks {rank:.1f}, at {sizes[:2].mean() / sizes[2:5].mean():.2f} times its equals"
            yield Line(f"Hooker, correlation {correlation}, {kind}", check=f"{check}; {len(means)} tables")
            assert rank > DESERVED + 1 if correlation and kind == "permutation" else rank < DESERVED + 1
        yield Line(f"Hooker, correlation {correlation}", check=f"flagged in {sum(map(bool, flags))} of {TABLES} tables")
        assert flags == [["x1", "x2"] if correlation else []] * TABLES
