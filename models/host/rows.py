"""Rows from a worker, rebuilt with the types that the model was trained on."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd

if TYPE_CHECKING:
    from .inputs import Input
    from .predictor import Predictor


class Rows:
    def __init__(self, predictor: Predictor, columns: list[dict[str, Any]]) -> None:
        inputs = predictor.bind([column["name"] for column in columns])
        self.features = np.array([column["feature"] for column in columns])  # the user's feature behind each input
        self.frame = pd.DataFrame({j: _typed(column, inputs[j]) for j, column in enumerate(columns)}, copy=False)
        self.frame.columns = pd.Index([column["name"] for column in columns], dtype=object)

    def __len__(self) -> int:
        return len(self.frame)


def _typed(column: dict[str, Any], wanted: Input) -> Any:
    if "dates" in column:
        return column["dates"].view("datetime64[ns]")
    if "numbers" in column:
        values = column["numbers"]
    else:
        codes, levels = column["codes"], column["levels"]
        if wanted.as_category and wanted.levels is None:
            return pd.Categorical.from_codes(codes, levels)
        numeric = bool(levels) and not any(isinstance(level, str) for level in levels)
        if numeric and wanted.missing is not None:
            values = np.array(levels)[codes] if (codes >= 0).all() else np.array([*levels, np.nan])[codes]
        else:
            values = pd.Series(np.array([*levels, wanted.missing], dtype=object)[codes], dtype=object)
    if wanted.as_category:
        levels = (
            pd.Index(wanted.levels) if wanted.levels is not None else pd.Index(values).dropna().unique().sort_values()
        )
        return pd.Categorical.from_codes(levels.get_indexer(values), levels)
    return values
