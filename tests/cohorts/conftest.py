import numpy as np
import pandas as pd
import pytest
from sklearn.base import BaseEstimator, RegressorMixin

from tests.studies import study_of
from workspace.demos.loans import loans


class Formula(RegressorMixin, BaseEstimator):
    """A black box whose answers are known."""

    def __init__(self, function):
        self.function = function

    def fit(self, X, y=None):
        self.feature_names_in_, self.n_features_in_ = np.array(X.columns, object), X.shape[1]
        return self

    def predict(self, X):
        return np.asarray(self.function(X), float)


def formula_study(function, X, y=None):
    return study_of(Formula(function).fit(X), X, y)


def normal(rows, columns, seed=0):
    return pd.DataFrame(np.random.default_rng(seed).normal(size=(rows, len(columns))), columns=list(columns))


def loan_study(planted):
    model, table = loans(planted)
    return model, study_of(model, table.drop(columns=["application", "decision"]), table["decision"])


@pytest.fixture(scope="session")
def planted():
    return loan_study(planted=True)


@pytest.fixture(scope="session")
def control():
    return loan_study(planted=False)
