"""Steps that do what an author's script did between the objects that it saved."""

from __future__ import annotations

from typing import Any

import numpy as np
import pandas as pd

from .errors import Refused
from .inputs import plain
from .tracing import Column, trace


class Codes:
    """A LabelEncoder that was used on a column."""

    def __init__(self, levels: Any) -> None:
        self.levels = levels

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {"levels": self.levels}

    def fit(self, X: Any, y: Any = None) -> Codes:
        return self

    def transform(self, X: pd.DataFrame) -> np.ndarray:
        # Compared as text, as after the usual astype(str), which spells a missing value "nan".
        values = X.iloc[:, 0].to_numpy(object)
        codes = pd.Index(list(self.levels), dtype=object).get_indexer(values)
        if (codes < 0).any():
            as_text = pd.Index([str(level) for level in self.levels]).get_indexer(values.astype(str))
            codes = np.where(codes < 0, as_text, codes)
        if (codes < 0).any():
            raise Refused(f"The encoder of {X.columns[0]} has no code for {plain(values[codes.argmin()])!r}.")
        return codes[:, None]


class OnColumns:
    """Puts what `transformer` `makes` in place of what it `reads`. Other columns pass, and all leave in `order`."""

    def __init__(self, transformer: Any, reads: list[str], makes: list[str], order: list[str]) -> None:
        self.transformer, self.reads, self.makes, self.order = transformer, reads, makes, order

    @property
    def feature_names_in_(self) -> list[str]:
        if set(self.reads) == set(self.makes) <= set(self.order):
            return self.order
        first = min(self.order.index(name) for name in self.makes if name in self.order)
        made = set(self.makes)
        return [*self.order[:first], *self.reads, *(name for name in self.order[first:] if name not in made)]

    @property
    def title(self) -> str:
        name = "LabelEncoder" if isinstance(self.transformer, Codes) else type(self.transformer).__name__
        return name if len(self.reads) == len(self.feature_names_in_) else f"{name} on {', '.join(self.reads)}"

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return dict(vars(self))

    def fit(self, X: Any, y: Any = None) -> OnColumns:
        self.transformer.fit(self._frame(X)[self.reads], y)
        return self

    def _frame(self, X: Any) -> pd.DataFrame:
        if isinstance(X, pd.DataFrame):
            return X.set_axis(self.feature_names_in_, axis=1)
        return pd.DataFrame(X.toarray() if hasattr(X, "toarray") else X, columns=self.feature_names_in_)

    def transform(self, X: Any) -> pd.DataFrame:
        frame = self._frame(X)
        made = self.transformer.transform(frame[self.reads])
        made = np.asarray(made.toarray() if hasattr(made, "toarray") else made)
        columns = dict(zip(self.makes, made.T))
        return pd.DataFrame({name: columns[name] if name in columns else frame[name] for name in self.order})

    def trace(self, columns: list[Column]) -> list[Column] | None:
        by_name = dict(zip(self.feature_names_in_, columns))
        read = [by_name[name] for name in self.reads]
        if isinstance(self.transformer, Codes):
            if read[0].raw:
                read[0].raw.learn_levels([level for level in self.transformer.levels if level != "nan"])
            made: list[Column] | None = [read[0]._replace(raw=None)]
        else:
            made = trace(self.transformer, read)
        if made is None:
            return None
        by_name.update(zip(self.makes, made))
        return [by_name[name] for name in self.order]
