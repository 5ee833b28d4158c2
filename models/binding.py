"""How the user's features become the model's inputs."""

from typing import Any

import numpy as np
import pandas as pd
from msgspec import Struct

from models.description import Value


class Source(Struct, frozen=True):
    """Where one input of the model comes from."""

    name: str  # as the model spells it
    feature: int | None  # None for an input that the model never reads
    level: Value = None  # set when the input is a dummy: 1 where the feature has this level


Binding = tuple[Source, ...]


def input_columns(binding: Binding, donors: pd.DataFrame) -> list[dict[str, Any]]:
    """The model's inputs for these rows, in the plain form that travels to a host."""
    features = [column for _, column in donors.items()]
    return [{"name": source.name, **_plain(source, features, len(donors))} for source in binding]


def _plain(source: Source, features: list[pd.Series], rows: int) -> dict[str, Any]:
    if source.feature is None:
        return {"feature": 0, "numbers": np.zeros(rows)}
    column, origin = features[source.feature], {"feature": source.feature}
    if source.level is not None:
        return origin | {"numbers": (column == source.level).to_numpy(np.int64)}
    if column.dtype.kind in "biuf":
        return origin | {"numbers": column.to_numpy()}
    if column.dtype.kind == "M":
        return origin | {"dates": column.to_numpy("datetime64[ns]").view(np.int64)}
    words = pd.Categorical(column)
    return origin | {"codes": words.codes, "levels": words.categories.tolist()}
