import numpy as np
import pytest
from sklearn.linear_model import LogisticRegression

from explainers.methods.rows import ListingSettings
from tests import zoo
from tests.studies import study_of


class Wilful(LogisticRegression):
    """Like an SVC with probabilities, it decides by something other than those."""

    def predict(self, X):
        chances = self.predict_proba(X)[:, 1]
        return self.classes_[((chances > 0.5) != (abs(chances - 0.5) < 0.1)).astype(int)]


@pytest.mark.parametrize(("estimator", "threshold"), [(LogisticRegression, None), (Wilful, None), (Wilful, 0.3)])
def test_borderline_rows_are_nearest_the_cut_and_confident_errors_furthest(estimator, threshold):
    X, targets = zoo.make_table("plain", seed=0)
    model, y = estimator().fit(X, targets["binary"]), np.random.default_rng(0).permutation(targets["binary"])
    study, chances = study_of(model, X, y), model.predict_proba(X)[:, 1]
    leads = abs(chances - (threshold or 0.5))
    wrong = np.flatnonzero((model.predict(X) if threshold is None else chances > threshold) != y)
    for order, expected in (("borderline", leads.argsort()), ("wrong", wrong[(-leads[wrong]).argsort()])):
        listing = study.result(ListingSettings(order=order, threshold=threshold, count=10))
        assert listing.rows.tolist() == expected[:10].tolist()
