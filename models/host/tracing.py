"""Follow each input through a Pipeline's steps, without data.

This tells the inputs' types and levels, and which input each encoded column depends on. Only transformers that are
known to work column by column are followed: a probe alone could miss a rare case.
"""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from .inputs import Input, is_a, library_of, plain, reads_text

SCALERS = {
    "Binarizer",
    "MaxAbsScaler",
    "MinMaxScaler",
    "PowerTransformer",
    "QuantileTransformer",
    "RobustScaler",
    "StandardScaler",
}
NUMBERS_ONLY = ("KNNImputer", "IterativeImputer", "Normalizer", "PCA", "PolynomialFeatures", "TruncatedSVD")


class Column(NamedTuple):
    source: int  # the input that it depends on
    raw: Input | None  # that input, while its values are still the user's own
    level: str | None = None  # what the column stands for, when the input has several


def trace(step: Any, columns: list[Column]) -> list[Column] | None:
    """The columns that leave `step`, or None when one of them may depend on several inputs."""
    if step is None or isinstance(step, str):
        return [] if step == "drop" else columns
    if is_a(step, "Pipeline"):
        if len(columns) == 1 and columns[0].raw and reads_text([inner for _, inner in step.steps]):
            columns[0].raw.kind, columns[0].raw.missing = "text", ""  # even behind a cleaner that cannot be followed
        traced: list[Column] | None = columns
        for _, inner in step.steps:
            traced = None if traced is None else trace(inner, traced)
        return traced
    if library_of(step) != "sklearn":
        return None
    name = type(step).__name__
    if name in SCALERS:
        return _numbers(columns)
    if name in NUMBERS_ONLY:
        _numbers(columns)
    if is_a(step, "SelectorMixin"):
        return [column for column, kept in zip(_numbers(columns), step.get_support()) if kept]
    return RULES[name](step, columns) if name in RULES else None


def chosen(step: Any, selection: Any, count: int) -> list[int]:
    """The positions that one branch of a ColumnTransformer selects."""
    names = next((getattr(step, at) for at in ("feature_names_in_", "_df_columns") if hasattr(step, at)), range(count))
    positions = pd.Series(range(count), index=names)
    if not isinstance(selection, slice):
        selection = [selection] if np.isscalar(selection) else list(selection)
    sample = [selection.start, selection.stop] if isinstance(selection, slice) else selection
    by_name = any(isinstance(item, str) for item in sample)
    return list(positions.loc[selection] if by_name else positions.iloc[selection])


def _numbers(columns: list[Column]) -> list[Column]:
    for column in columns:
        if column.raw and column.raw.kind == "unknown":
            column.raw.kind = "number"
    return [column._replace(raw=None) for column in columns]


def _joined(parts: list[list[Column] | None]) -> list[Column] | None:
    return None if None in parts else [column for part in parts for column in part or ()]


def _branches(step: Any, columns: list[Column]) -> list[Column] | None:
    selected = [(inner, chosen(step, selection, len(columns))) for _, inner, selection in step.transformers_]
    return _joined([trace(inner, [columns[j] for j in positions]) for inner, positions in selected if positions])


def _union(step: Any, columns: list[Column]) -> list[Column] | None:
    return _joined([trace(inner, columns) for _, inner in step.transformer_list])


def _function(step: Any, columns: list[Column]) -> list[Column] | None:
    if step.func is None:
        return columns
    return _numbers(columns) if isinstance(step.func, np.ufunc) and step.func.signature is None else None


def _imputer(step: Any, columns: list[Column]) -> list[Column]:
    kept = []
    for column, fill in zip(columns, step.statistics_):
        if column.raw and not pd.isna(fill):
            if step.strategy in ("mean", "median"):
                _numbers([column])
            if step.missing_values is None:
                column.raw.missing = None
            if pd.isna(step.missing_values):
                column.raw.fill = plain(fill)
        if not pd.isna(fill) or getattr(step, "keep_empty_features", False):
            kept.append(column)
    return kept + (_indicator(step.indicator_, columns) if step.add_indicator else [])


def _indicator(step: Any, columns: list[Column]) -> list[Column]:
    return [Column(columns[j].source, None, "missing") for j in step.features_]


def _ordinal(step: Any, columns: list[Column]) -> list[Column]:
    for column, levels in zip(columns, step.categories_):
        if column.raw:
            column.raw.learn_levels(levels)
    return [column._replace(raw=None) for column in columns]


def _target(step: Any, columns: list[Column]) -> list[Column]:
    repeats = len(step.classes_) if step.target_type_ == "multiclass" else 1
    return [column for column in _ordinal(step, columns) for _ in range(repeats)]


def _one_hot(step: Any, columns: list[Column]) -> list[Column]:
    encoded = []
    for j, column in enumerate(_ordinal(step, columns)):
        levels = [str(level) for level in step.categories_[j]]
        if getattr(step, "_infrequent_enabled", False):
            levels = [
                str(level).replace("infrequent_sklearn", "rare") for level in step._compute_transformed_categories(j)
            ]
        elif getattr(step, "drop_idx_", None) is not None and step.drop_idx_[j] is not None:
            del levels[step.drop_idx_[j]]
        encoded += [column._replace(level="missing" if level in ("nan", "None") else level) for level in levels]
    return encoded


def _bins(step: Any, columns: list[Column]) -> list[Column]:
    if step.encode == "ordinal":
        return _numbers(columns)
    return [
        column._replace(level=f"{low:.4g} to {high:.4g}")
        for column, edges in zip(_numbers(columns), step.bin_edges_)
        for low, high in zip(edges, edges[1:])
    ]


def _splines(step: Any, columns: list[Column]) -> list[Column]:
    pieces = step.n_features_out_ // len(columns)
    return [column._replace(level=f"spline {k + 1}") for column in _numbers(columns) for k in range(pieces)]


def _words(step: Any, columns: list[Column]) -> list[Column]:
    source, raw, _ = columns[0]
    if raw:
        raw.kind, raw.missing = "text", ""
    vocabulary = getattr(step, "vocabulary_", None)
    words = sorted(vocabulary, key=vocabulary.get) if vocabulary else [None] * step.n_features
    return [Column(source, None, word) for word in words]


def _reweighted_words(step: Any, columns: list[Column]) -> list[Column] | None:
    return columns if len({column.source for column in columns}) == 1 else None


def _records(step: Any, columns: list[Column]) -> list[Column] | None:
    by_name = {column.raw.name: column for column in columns if column.raw}
    encoded = []
    for feature in step.feature_names_:
        name, is_level, level = feature.partition(step.separator)
        if name not in by_name:
            return None
        source, raw, _ = by_name[name]
        assert raw
        if is_level:
            raw.learn_levels([*(raw.levels or ()), level])
        elif raw.kind == "unknown":
            raw.kind = "number"
        encoded.append(Column(source, None, level if is_level else None))
    return encoded


RULES = {
    "ColumnTransformer": _branches,
    "CountVectorizer": _words,
    "DictVectorizer": _records,
    "FeatureUnion": _union,
    "FunctionTransformer": _function,
    "HashingVectorizer": _words,
    "KBinsDiscretizer": _bins,
    "MissingIndicator": _indicator,
    "OneHotEncoder": _one_hot,
    "OrdinalEncoder": _ordinal,
    "SimpleImputer": _imputer,
    "SplineTransformer": _splines,
    "TargetEncoder": _target,
    "TfidfTransformer": _reweighted_words,
    "TfidfVectorizer": _words,
}
