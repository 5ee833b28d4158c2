"""The model's answer for an edited row, whether there is data near it, and its curve along each feature."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from explainers.counterfactuals.search import distance_to_data
from explainers.counterfactuals.space import Space
from explainers.features import numbers
from explainers.goals import answers
from explainers.registry import Result, Settings, method
from explainers.study import Study
from explainers.support import Support, support_of
from models.description import Value

NEAR = 0.05  # of a column's span
FEWEST_NEAR, SMALLEST_SHARE = 3, 0.001  # of rows near a value, below which it is rare
MOST_CURVES = 60


class Curve(Struct, frozen=True, kw_only=True):
    feature: str
    grid: tuple[Value, ...]  # rising, or the most common level first; the row's own missing value comes last
    own: int  # the row's place in the grid
    values: np.ndarray  # (points, outputs)
    decisions: np.ndarray | None
    far: np.ndarray  # (points): where there is no data nearby
    flips: tuple[int, ...]  # places with another decision: the nearest on each side, or every such level


class WhatIf(Result, frozen=True, kw_only=True):
    prediction: np.ndarray  # (outputs)
    decision: int | None
    outside: tuple[str, ...]  # changed features whose values lie beyond all in the table
    rare: tuple[str, ...]  # and those whose values hardly any row comes near
    far: bool  # the row as a whole has no data nearby
    curves: tuple[Curve, ...]


class WhatIfSettings(Settings[WhatIf], frozen=True):
    row: int
    changes: dict[str, Value] = {}
    features: Annotated[tuple[str, ...], Meta(max_length=MOST_CURVES)] = ()  # those that get a curve
    threshold: float | None = None


@method("what_if")
def what_if(study: Study, settings: WhatIfSettings) -> WhatIf:
    data, support = study.data, support_of(study)
    frame = data.edited(settings.row, settings.changes)
    values, decisions = answers(study.model, frame, None, settings.threshold)
    point, origin = support.encode(frame), support.encode(data.take([settings.row]))
    beyond = support.outside(point)[0]
    outside = tuple(name for name in settings.changes if beyond[data.position(name)])
    rare = [name for name in settings.changes if _rare(study, name, numbers(frame[name]))[0]]
    return WhatIf(
        prediction=values[0],
        decision=None if decisions is None else int(decisions[0]),
        outside=outside,
        rare=tuple(name for name in rare if name not in outside),
        far=bool(_far(support, point, origin)[0]),
        curves=_curves(study, Space(study, frame, _others(study, settings.features)), origin, settings),
    )


def _others(study: Study, features: tuple[str, ...]) -> set[str]:
    return set(study.data.names) - {study.data.names[study.data.position(name)] for name in features}


def _far(support: Support, points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    return support.far(points, distance_to_data(support, points, origin))


def _rare(study: Study, name: str, values: np.ndarray) -> np.ndarray:
    """Which of a feature's numbers have hardly a row near them. Missing sorts last, so it finds its like."""
    feature = study.data.features[study.data.position(name)]
    if feature.kind in ("text", "image"):
        return np.zeros(len(values), bool)
    column, marks = np.sort(numbers(study.data.column(name))), feature.percentiles
    reach = NEAR * (marks[99] - marks[1]) if marks else 0
    near = np.searchsorted(column, values + reach, "right") - np.searchsorted(column, values - reach)
    return near < max(min(FEWEST_NEAR, len(column) / 100), SMALLEST_SHARE * len(column))


def _curves(study: Study, space: Space, origin: np.ndarray, settings: WhatIfSettings) -> tuple[Curve, ...]:
    if not space.genes:
        return ()
    genes, options = np.nonzero(np.isfinite(space.costs))
    picks, support = space.picks(space.combined(genes[:, None], options[:, None])), support_of(study)
    values, decisions = answers(study.model, space.donors, picks, settings.threshold)
    far, curves = _far(support, support.encode(space.donors, picks), origin), {}
    for g, gene in enumerate(space.genes):
        ladder, along = space.ladders[gene.features[0]], gene.values[:, 0]
        ranks = {level: rank for rank, level in enumerate(ladder.known)}
        order = np.argsort(along if ladder.feature.ordered else [ranks.get(level, np.nan) for level in along])
        points, own = np.flatnonzero(genes == g)[order], int(order.argmin())
        flips = np.empty(0, int) if decisions is None else np.flatnonzero(decisions[points] != decisions[points[own]])
        if ladder.feature.ordered and not np.isnan(along[0]):
            flips = np.append(flips[flips < own][-1:], flips[flips > own][:1])
        curves[ladder.feature.name] = Curve(
            feature=ladder.feature.name,
            grid=tuple(map(ladder.value, along[order])),
            own=own,
            values=values[points],
            decisions=None if decisions is None else decisions[points],
            far=far[points] | _rare(study, ladder.feature.name, along[order]),
            flips=tuple(flips.tolist()),
        )
    return tuple(curves[name] for name in dict.fromkeys(settings.features) if name in curves)
