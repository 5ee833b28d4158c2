"""Encoding the donors once gives the rows that the Pipeline would have made."""

import numpy as np
import pandas as pd
import pytest
from scipy import sparse
from sklearn import decomposition, impute, preprocessing
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline

from models.host import mixing
from tests import zoo
from tests.hosting import hosted
from tests.trees.truth import mixed


@pytest.mark.parametrize("seed", range(30))
@pytest.mark.parametrize("container", [np.array, sparse.csr_matrix, sparse.csr_array, pd.DataFrame])
def test_each_encoded_column_follows_its_features_pick(seed, container):
    rng = np.random.default_rng(seed)
    features = np.repeat(rng.integers(4, size=6), rng.integers(1, 12, size=6))
    encoded = rng.choice([1, -2.5, np.nan], (20, len(features))) * 1.0
    encoded[rng.random(encoded.shape) >= rng.choice([0, 0.05, 0.2, 0.9])] = 0
    picks = rng.integers(20, size=(50, 4), dtype=np.uint8)
    result, truth = (
        mixing._mixer(container(encoded), features)(picks),
        encoded[picks[:, features], range(len(features))],
    )
    assert type(result) is type(container(encoded))
    if sparse.issparse(result):
        assert result.has_canonical_format
        assert result.nnz == np.count_nonzero(truth)
    np.testing.assert_array_equal(result.toarray() if sparse.issparse(result) else result, truth)


@pytest.mark.parametrize(
    ("steps", "columnwise"),
    [
        ([zoo.encoder()], 1),
        ([zoo.encoder(sparse=True)], 1),
        ([zoo.encoder().set_output(transform="pandas")], 1),
        ([zoo.encoder(preprocessing.SplineTransformer())], 1),
        ([zoo.encoder(), decomposition.PCA(3)], 1),
        ([zoo.encoder(preprocessing.Normalizer())], 0),
        ([zoo.encoder(impute.KNNImputer())], 0),
    ],
)
def test_mixed_rows_get_the_pipelines_own_answers(steps, columnwise, monkeypatch):
    monkeypatch.setattr(mixing, "THREADS", 2)
    X, targets = zoo.make_table("words", 0)
    pipeline = make_pipeline(*steps, Ridge()).fit(X, targets["number"])
    model, picks = hosted(pipeline, X), np.random.default_rng(0).integers(len(X), size=(2500, 5))
    np.testing.assert_allclose(model.predict(X, picks)[:, 0], pipeline.predict(mixed(X, picks)), atol=1e-12)
    assert model.host.session.predictors[model.handle].columnwise == columnwise
    assert model._encodes_once
