"""A classifier that is a known rule, and a table for it."""

import numpy as np
import pandas as pd


class Known:
    classes_ = np.array([0, 1])

    def __init__(self, rule, names):
        self.rule, self.feature_names_in_ = rule, np.array(names, object)

    def predict(self, rows):
        return np.asarray(self.rule(rows), int)

    def predict_proba(self, rows):
        return np.eye(2)[self.predict(rows)]


def applicants(rows=2000, seed=0):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "score": rng.integers(450, 851, rows),
            "debt": rng.integers(5, 81, rows) / 100,
            "housing": rng.choice(["rent", "mortgage", "own"], rows),
            "branch": rng.integers(1, 100, rows),
        }
    )
