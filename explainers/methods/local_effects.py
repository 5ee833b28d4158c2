"""A feature's effect where partial dependence would mislead: within groups of rows, and from small steps only."""

from typing import Annotated

import numpy as np
import pandas as pd
from msgspec import Meta, Struct

from explainers import association
from explainers.features import cells, kind_of, numbers
from explainers.grids import grid_of
from explainers.methods.ice import IceSettings
from explainers.registry import Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from explainers.subgroups import Rule, bands, covered
from models.description import Scale, Value
from models.errors import Inapplicable, Refusal

CELLS = 2_000_000


class Band(Struct, frozen=True):
    rule: Rule
    count: int
    mean: np.ndarray  # (points, outputs)
    low: np.ndarray  # the quartiles of its rows' curves
    high: np.ndarray


class SplitIce(Result, frozen=True, kw_only=True):
    grid: tuple[Value, ...]
    rows: np.ndarray
    bands: tuple[Band, ...]


class SplitIceSettings(Settings[SplitIce], frozen=True):
    feature: str
    by: str  # any other column
    rows: Rows = None
    scale: Scale = "response"
    bands: Annotated[int, Meta(ge=2, le=7)] = 3  # for a column of numbers


@method("ice_split")
def ice_split(study: Study, settings: SplitIceSettings) -> SplitIce:
    if settings.feature == settings.by:
        raise Refusal("Split by another column than the one that is swept.")
    ice = study.result(IceSettings(settings.feature, rows=settings.rows, scale=settings.scale))
    column, found = study.data.column(settings.by).take(ice.rows).reset_index(drop=True), []
    for rule in bands(column, settings.bands, most_levels=5):
        if len(curves := ice.values[covered(rule, column.to_frame())]):
            found.append(Band(rule, len(curves), curves.mean(axis=0), *np.percentile(curves, [25, 75], axis=0)))
    return SplitIce(grid=ice.grid, rows=ice.rows, bands=tuple(found))


class Ale(Result, frozen=True, kw_only=True):
    outputs: tuple[str, ...]
    rows: np.ndarray  # those that have a value
    grid: tuple[Value, ...]  # the intervals' ends
    counts: np.ndarray  # (intervals)
    values: np.ndarray  # (points, outputs), with a mean of zero over the rows
    stderr: np.ndarray
    partial_dependence: np.ndarray  # on the same points, and centred alike
    closest: str | None  # the feature that goes most with this one
    association: float


class AleSettings(Settings[Ale], frozen=True):
    feature: str
    rows: Rows = None
    scale: Scale = "response"
    intervals: Annotated[int, Meta(ge=1, le=200)] = 20
    limit: Annotated[int, Meta(ge=2, le=200_000)] = 5000
    seed: Seed = 0


@method("ale")
def ale(study: Study, settings: AleSettings) -> Ale:
    """Accumulated local effects (Apley and Zhu, 2020): each row moves only across its own interval."""
    data, name, feature = study.data, settings.feature, study.data.position(settings.feature)
    column = data.frame.iloc[:, feature]
    if kind_of(column) not in ("number", "date"):
        raise Inapplicable(f"Local effects add up small steps, and the values of {name} have no order.")
    rows = study.select(settings.rows, min(settings.limit, max(CELLS // len(data.names), 500)), settings.seed)
    rows = rows[column.take(rows).notna().to_numpy()]
    frame = data.take(rows)
    if frame[name].nunique() < 2:
        raise Inapplicable(f"Local effects need two different values of {name} among the rows.")
    ends = grid_of(frame[name], min(settings.intervals, max(len(rows) // 10, 1)) + 1)[0]
    values = numbers(frame[name])
    distinct, first = np.unique(values, return_index=True)
    holders = first[np.searchsorted(distinct, numbers(ends))]  # a row that has each end's value
    interval = (np.searchsorted(numbers(ends), values) - 1).clip(0)

    picks = np.tile(np.arange(len(rows), dtype=np.int32)[:, None], (2, 1, len(data.names)))
    picks[:, :, feature] = holders[[interval, interval + 1]]
    below, above = np.split(study.model.predict(frame, picks.reshape(-1, len(data.names)), settings.scale), 2)
    by_interval, counts = pd.DataFrame(above - below).groupby(interval), np.bincount(interval)
    accumulate = np.tril(np.ones((len(ends), len(counts))), -1)  # (points, intervals)
    shares = (np.r_[counts, 0] + np.r_[0, counts]) / (2 * len(rows))
    centred = accumulate - shares @ accumulate

    variances = by_interval.var()  # an interval of one row takes the mean of the others
    variances, grid = variances.fillna(variances.mean()).fillna(0).to_numpy(), cells(ends)
    mean = study.result(IceSettings(name, settings.rows, settings.scale, grid=grid, limit=500)).mean
    others = frame.head(2000).drop(columns=name)
    ties = association.association(frame.head(2000)[[name]], others)[0] if others.shape[1] else np.zeros(1)
    return Ale(
        outputs=study.model.about.outputs_on(settings.scale),
        rows=rows,
        grid=grid,
        counts=counts,
        values=centred @ by_interval.mean().to_numpy(),
        stderr=np.sqrt(centred**2 @ (variances / counts[:, None])),
        partial_dependence=mean - shares @ mean,
        closest=str(others.columns[ties.argmax()]) if ties.any() else None,
        association=ties.max(),
    )
