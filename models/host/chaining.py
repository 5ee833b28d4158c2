"""Find the order in which saved transformers lead to a model. Widths and names must fit at every joint."""

from __future__ import annotations

from contextlib import suppress
from typing import Any, Iterator, List, Optional

import numpy as np

from .inputs import Input, declared_inputs, is_a
from .predictor import flatten
from .steps import OnColumns
from .tracing import Column, trace

Names = Optional[List[Optional[str]]]  # columns, each perhaps without a name; None when even their number is unknown

# Where widths allow several orders, the customary one is taken.
CUSTOM = ("Vectorizer", "ColumnTransformer", "Encoder", "Imputer", "Polynomial", "", "Select", "RFE", "PCA")
ONE_TO_ONE = (CUSTOM.index("Imputer"), CUSTOM.index(""))


def usual_place(transformer: Any) -> int:
    name = type(transformer).__name__
    return next((place for place, word in enumerate(CUSTOM) if word and word in name), CUSTOM.index(""))


def names_in(transformer: Any) -> Names:
    inputs = declared_inputs(flatten(transformer)[0])
    return None if inputs is None else [each.name for each in inputs]


def names_out(transformer: Any) -> Names:
    reads, last = names_in(transformer), flatten(transformer)[-1]
    if is_a(last, "DictVectorizer"):
        return list(last.feature_names_)
    if hasattr(last, "vocabulary_"):
        return [None] * len(last.vocabulary_)
    with suppress(Exception):  # not every transformer or release can say
        names = [str(name) for name in transformer.get_feature_names_out()]
        return list(names) if named(reads) else [None] * len(names)
    with suppress(Exception):
        traced = trace(transformer, [Column(j, Input(name)) for j, name in enumerate(reads or ())])
        if traced:
            return (
                reads if [column.source for column in traced] == list(range(len(reads or ()))) else [None] * len(traced)
            )
    with suppress(Exception):
        return [None] * transformer.transform(np.ones((1, len(reads or ())))).shape[1]
    return None


def named(columns: Names) -> bool:
    return bool(columns) and all(columns or ())


def with_names(columns: Names, lists: list[list[str]]) -> Names:
    """A saved list names the columns when it is the only one of their number."""
    fitting = {tuple(names) for names in lists if columns is None or len(names) == len(columns)}
    return list(fitting.pop()) if len(fitting) == 1 and not named(columns) else columns


def chains(
    transformers: dict[str, Any], wanted: Names, lists: list[list[str]], in_order: bool
) -> Iterator[tuple[dict[str, Any], Names]]:
    """Ways to make `wanted` with all the transformers, as steps by name and the columns that the first one takes."""
    if not transformers:
        yield {}, wanted
        return
    for name in list(transformers)[::-1][: 1 if in_order else None]:
        transformer = transformers[name]
        joint = _joint(transformer, wanted, lists)
        if joint:
            rest = {other: each for other, each in transformers.items() if other != name}
            for steps, first in chains(rest, joint[1], lists, in_order):
                yield {**steps, name: joint[0]}, first


def _joint(transformer: Any, wanted: Names, lists: list[list[str]]) -> tuple[Any, Names] | None:
    """The step that ends in `wanted`, with the columns that it takes."""
    reads, makes = names_in(transformer), names_out(transformer)
    listed: Any = with_names(wanted, lists)
    by_name = named(listed) and named(reads) and named(makes) and not is_a(transformer, "DictVectorizer")
    if by_name and (set(makes or ()) <= set(listed) or set(listed) <= set(makes or ())):
        step = OnColumns(transformer, reads, makes, listed)  # type: ignore[arg-type]
        if len(set(step.feature_names_in_)) == len(step.feature_names_in_):
            return step, list(step.feature_names_in_)
    if makes is None or wanted is None:
        # Nothing can be checked, as with an author's own class: the first prediction shows whether it fits.
        return transformer, reads
    if len(makes) != len(wanted):
        return None
    if named(wanted) and named(makes) and set(map(spelling, makes)) == set(map(spelling, wanted)):
        return (transformer, reads) if list(map(spelling, makes)) == list(map(spelling, wanted)) else None
    if named(wanted) and named(makes) and makes == reads and not all(str(name).isdigit() for name in wanted):
        return None  # as many columns, but other ones
    keeps_columns = reads is not None and len(reads) == len(makes) and usual_place(transformer) in ONE_TO_ONE
    return transformer, (listed if keeps_columns and not named(reads) else reads)


def spelling(name: str | None) -> str:
    return "".join(filter(str.isalnum, str(name).lower()))
