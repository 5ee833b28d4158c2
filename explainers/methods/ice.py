"""What the model would say if one or two features of a row were different."""

from typing import Annotated

import numpy as np
import pandas as pd
from msgspec import Meta

from explainers.features import cells, typed
from explainers.grids import grid_of
from explainers.registry import Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from models.description import Scale, Value
from models.errors import Refusal

MOST_VALUES = 1 << 27
Count = Annotated[int, Meta(ge=1)]


class Ice(Result, frozen=True, kw_only=True):
    feature: str
    outputs: tuple[str, ...]
    rows: np.ndarray
    grid: tuple[Value, ...]
    counts: np.ndarray | None  # how many rows of the table are nearest to each point of a default grid
    values: np.ndarray  # (rows, points, outputs)
    mean: np.ndarray  # (points, outputs): the partial dependence


class IceSettings(Settings[Ice], frozen=True):
    feature: str
    rows: Rows = None
    scale: Scale = "response"
    points: Annotated[int, Meta(ge=2, le=500)] = 50
    grid: Annotated[tuple[Value, ...], Meta(min_length=1, max_length=500)] | None = None
    limit: Count = 1000  # how many rows of a cohort or the table
    seed: Seed = 0


def sweep(study: Study, rows: pd.DataFrame, feature: int, grid: pd.Series, scale: Scale) -> np.ndarray:
    shape = len(rows), len(grid), len(study.model.about.outputs_on(scale))
    if np.prod(shape) > MOST_VALUES:
        raise Refusal("These curves would take over 1 GiB. Ask for fewer rows or points.")
    values = np.empty(shape)
    for part in study.chunks(len(rows), 250_000 / len(grid), "Sweeping the feature"):
        values[part] = study.model.sweep(rows.iloc[part].reset_index(drop=True), feature, grid, scale)
    return values


@method("ice")
def ice(study: Study, settings: IceSettings) -> Ice:
    feature = study.data.position(settings.feature)
    column = study.data.frame.iloc[:, feature]
    grid, counts = (typed(column, settings.grid), None) if settings.grid else grid_of(column, settings.points)
    rows = study.select(settings.rows, settings.limit, settings.seed)
    values = sweep(study, study.data.take(rows), feature, grid, settings.scale)
    return Ice(
        feature=settings.feature,
        outputs=study.model.about.outputs_on(settings.scale),
        rows=rows,
        grid=cells(grid),
        counts=counts,
        values=values,
        mean=values.mean(axis=0),
    )


class PairDependence(Result, frozen=True, kw_only=True):
    features: tuple[str, str]
    outputs: tuple[str, ...]
    rows: np.ndarray
    grids: tuple[tuple[Value, ...], tuple[Value, ...]]
    values: np.ndarray  # (points of the first, points of the second, outputs)


class PairSettings(Settings[PairDependence], frozen=True):
    feature: str
    other: str
    rows: Rows = None
    scale: Scale = "response"
    points: Annotated[int, Meta(ge=2, le=50)] = 20
    limit: Count = 200
    seed: Seed = 0


@method("pdp2")
def pair_dependence(study: Study, settings: PairSettings) -> PairDependence:
    data, names = study.data, (settings.feature, settings.other)
    if settings.feature == settings.other:
        raise Refusal("Choose two different features.")
    first, second = (grid_of(data.frame.iloc[:, data.position(name)], settings.points)[0] for name in names)
    rows = study.select(settings.rows, settings.limit, settings.seed)
    total = np.zeros((len(second), len(first), len(study.model.about.outputs_on(settings.scale))))
    for part in study.chunks(len(rows), 250):
        frame = data.take(np.tile(rows[part], len(second)))
        frame[settings.other] = second.repeat(len(rows[part])).array
        values = sweep(study, frame, data.position(settings.feature), first, settings.scale)
        total += values.reshape(len(second), -1, *values.shape[1:]).sum(axis=1)
    return PairDependence(
        features=names,
        outputs=study.model.about.outputs_on(settings.scale),
        rows=rows,
        grids=(cells(first), cells(second)),
        values=total.transpose(1, 0, 2) / len(rows),
    )
