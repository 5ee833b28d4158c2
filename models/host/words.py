"""Predict a text with words deleted by encoding each word once. It serves a Pipeline that starts by counting words."""

from __future__ import annotations

from typing import Any

import numpy as np

from .predictor import Predictor

USUAL = {
    "analyzer": "word",
    "ngram_range": (1, 1),
    "preprocessor": None,
    "tokenizer": None,
    "token_pattern": r"(?u)\b\w\w+\b",
}


def predict(predictor: Predictor, words: list[str], kept: np.ndarray, scale: str) -> np.ndarray | None:
    """`words` holds each word as often as the text does. None where a word's count may depend on its neighbours."""
    first: Any = predictor.steps[0] if predictor.steps else None
    if type(first).__name__ not in ("CountVectorizer", "TfidfVectorizer"):
        return None
    if any(getattr(first, name) != value for name, value in USUAL.items()):
        return None
    from scipy import sparse
    from sklearn.feature_extraction.text import CountVectorizer

    each = CountVectorizer.transform(first, words)
    counts = sparse.csr_matrix(kept, dtype=each.dtype) @ each
    counts.sort_indices()
    counts = counts.sign() if first.binary else counts
    return predictor.output(first._tfidf.transform(counts) if hasattr(first, "_tfidf") else counts, scale, start=1)
