"""The table's own rows, with the model's answers beside them."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from explainers.features import cells, kind_of, numbers, plain
from explainers.methods.predict import Predictions, PredictSettings
from explainers.rates import truth_of
from explainers.registry import Result, Settings, method
from explainers.selection import Cohort, Rows
from explainers.study import Study
from models.description import Value
from models.errors import Inapplicable

Order = Literal["table", "borderline", "wrong", "typical", "highest", "lowest"]


class Row(Result, frozen=True, kw_only=True):
    row: int
    label: str
    values: dict[str, Value]  # by feature
    prediction: np.ndarray  # (outputs)
    decision: int | None
    target: np.ndarray | None  # (targets): a class's position or numbers
    previous: int | None  # in the cohort
    next: int | None


class RowSettings(Settings[Row], frozen=True):
    row: int | None = None  # by default, the cohort's first
    cohort: Cohort | None = None
    threshold: float | None = None


@method("row")
def row(study: Study, settings: RowSettings) -> Row:
    data, model, members = study.data, study.model, study.select(settings.cohort)
    position = int(members[0]) if settings.row is None else settings.row
    frame, values = data.take([position]), study.answers([position])
    decides = model.about.task == "classification"
    before, after = members[members < position], members[members > position]
    return Row(
        row=position,
        label=data.labels([position])[0],
        values={name: plain(column.iloc[0]) for name, (_, column) in zip(data.names, frame.items(), strict=True)},
        prediction=values[0],
        decision=model.decide(frame, None, settings.threshold, values)[0] if decides else None,
        target=None if data.targets is None or np.isnan(data.targets[position]).any() else data.targets[position],
        previous=before[-1] if len(before) else None,
        next=after[0] if len(after) else None,
    )


class Columns(Result, frozen=True, kw_only=True):
    rows: np.ndarray
    labels: tuple[str, ...]
    values: dict[str, tuple[Value, ...]]
    numbers: dict[str, np.ndarray]  # the same as floats: dates as milliseconds, words as codes


class ColumnsSettings(Settings[Columns], frozen=True):
    columns: tuple[str, ...] = ()
    rows: Rows = None
    limit: Annotated[int, Meta(ge=1, le=100_000)] = 2000


@method("columns")
def columns(study: Study, settings: ColumnsSettings) -> Columns:
    rows = study.select(settings.rows, settings.limit)
    taken = {name: study.data.column(name).take(rows) for name in settings.columns}
    return Columns(
        rows=rows,
        labels=study.data.labels(rows),
        values={name: cells(column) for name, column in taken.items()},
        numbers={name: numbers(column) for name, column in taken.items()},
    )


class Listing(Result, frozen=True, kw_only=True):
    total: int  # of rows that match
    rows: np.ndarray
    labels: tuple[str, ...]
    values: dict[str, tuple[Value, ...]]
    predictions: np.ndarray  # (rows, outputs)
    decisions: np.ndarray | None
    targets: np.ndarray | None


class ListingSettings(Settings[Listing], frozen=True):
    rows: Rows = None
    order: Order = "table"
    sort: str | None = None  # a column, in place of `order`
    descending: bool = False
    search: Annotated[str, Meta(max_length=200)] = ""
    output: int | None = None
    threshold: float | None = None
    start: Annotated[int, Meta(ge=0)] = 0
    count: Annotated[int, Meta(ge=1, le=1000)] = 50


@method("listing", version=2)
def listing(study: Study, settings: ListingSettings) -> Listing:
    data, rows = study.data, study.select(settings.rows)
    if settings.search.strip():
        rows = rows[_mentions(study, settings.search.strip())[rows]]
    if settings.sort is not None:
        column = data.column(settings.sort).take(rows).reset_index(drop=True)
        rows = rows[column.sort_values(ascending=not settings.descending, kind="stable").index]
    elif settings.order != "table":
        ranks = _ranks(study, study.result(PredictSettings(threshold=settings.threshold)), settings)[rows]
        rows = rows[np.argsort(ranks, kind="stable")[: np.count_nonzero(~np.isnan(ranks))]]
    shown = rows[settings.start : settings.start + settings.count]
    frame = data.take(shown)
    values = study.model.predict(frame)
    decides = study.model.about.task == "classification" and len(shown)
    return Listing(
        total=len(rows),
        rows=shown,
        labels=data.labels(shown),
        values={str(name): cells(column) for name, column in frame.items()},
        predictions=values,
        decisions=study.model.decide(frame, None, settings.threshold, values) if decides else None,
        targets=None if data.targets is None else data.targets[shown],
    )


def _mentions(study: Study, text: str) -> np.ndarray:
    """Rows whose ID or words contain the text, or that hold it as a number."""
    data, number = study.data, pd.to_numeric(text.replace(",", ""), errors="coerce")
    found = np.zeros(len(data), bool) if data.id_column else np.arange(len(data)) == number
    for name, column in (*data.frame.items(), *data.extras.items()):
        if kind_of(column) == "number":
            found |= column.to_numpy() == number
        elif kind_of(column) != "date" or name == data.id_column:
            codes, words = pd.factorize(column)
            found |= np.append(words.astype(str).str.contains(text, case=False, regex=False), False)[codes]
    return found


def _ranks(study: Study, predicted: Predictions, settings: ListingSettings) -> np.ndarray:
    """Lower comes first, and NaN is left out."""
    about, targets = study.model.about, study.data.targets
    chosen = about.pick(predicted.values, settings.output)
    if settings.order in ("highest", "lowest"):
        return -chosen if settings.order == "highest" else chosen
    if settings.order == "typical":
        return abs(chosen - np.median(chosen))
    if predicted.decisions is None:
        if settings.order == "borderline" or targets is None:
            raise Inapplicable("This order needs " + ("a target column." if settings.order == "wrong" else "classes."))
        return -abs(chosen - truth_of(study, settings.output))
    cut = about.threshold if settings.threshold is None else settings.threshold
    if cut is None and predicted.values.shape[1] > 1:
        lead = np.diff(np.sort(predicted.values)[:, -2:])[:, 0]
    else:
        lead = abs(predicted.values[:, -1] - (cut or 0))
    if settings.order == "borderline":
        return lead
    if targets is None:
        raise Inapplicable("This order needs a target column.")
    return np.where((predicted.decisions != targets[:, 0]) & ~np.isnan(targets[:, 0]), -lead, np.nan)
