"""GeoShapley (Li, 2024): two coordinates as one player, and how each feature's effect depends on the place."""

import re
from collections.abc import Sequence
from math import comb
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta
from msgspec.structs import replace

from explainers.features import Feature
from explainers.methods.interactions import DEFAULT_PREDICTIONS
from explainers.methods.pairs import affordable
from explainers.methods.shap import Algorithm, Background, background_frame, background_rows
from explainers.registry import Result, Settings, method
from explainers.selection import Groups, Rows, players
from explainers.shapley import coalitions
from explainers.study import Study
from models.description import Scale
from models.errors import Inapplicable, Refusal

EAST, NORTH = "longitude|long|lon|lng|easting|x coord|utm x", "latitude|lat|northing|y coord|utm y"
MOST_KERNEL_PLAYERS, KERNEL_BACKGROUND = 14, 20


def coordinates(features: Sequence[Feature]) -> tuple[str, str] | None:
    """The two columns whose names say that they run east and north."""

    def named(pattern: str) -> str | None:
        for feature in features:
            words = re.sub(r"(?<=[a-z])(?=[A-Z])|[\W_]+", " ", feature.name).lower()
            if feature.kind == "number" and feature.distinct > 2 and re.search(rf"\b({pattern})\b", words):
                return feature.name
        return None

    east, north = named(EAST), named(NORTH)
    return (east, north) if east and north and east != north else None


class GeoShapley(Result, frozen=True, kw_only=True):
    coordinates: tuple[str, str]
    features: tuple[str, ...]  # the other players
    outputs: tuple[str, ...]
    rows: np.ndarray
    background: np.ndarray
    base: np.ndarray  # (outputs). With the three below, it adds up to the prediction
    location: np.ndarray  # (rows, outputs)
    primary: np.ndarray  # (rows, features, outputs)
    with_location: np.ndarray  # (rows, features, outputs)
    algorithm: Algorithm


class GeoShapleySettings(Settings[GeoShapley], frozen=True):
    coordinates: tuple[str, str] | None = None  # east, then north; by default found by name
    rows: Rows = None
    background: Background = None
    scale: Scale = "response"
    groups: Groups = {}
    estimator: Literal["interactions", "kernel"] = "interactions"
    limit: Annotated[int, Meta(ge=1)] | None = None


@method("geoshapley")
def geoshapley(study: Study, settings: GeoShapleySettings) -> GeoShapley:
    both = settings.coordinates or coordinates(study.data.features)
    if both is None:
        raise Inapplicable("No two features are named like coordinates. Choose them, east first.")
    if both[0] == both[1] or any(study.data.features[study.data.position(name)].kind != "number" for name in both):
        raise Refusal("The coordinates must be two different columns of numbers.")
    place = " and ".join(both)
    groups = {name: tuple(each for each in members if each not in both) for name, members in settings.groups.items()}
    groups = {name: members for name, members in groups.items() if members} | {place: both}
    if settings.estimator == "kernel":
        return _by_least_squares(study, settings, both, groups, place)

    asked = affordable(study, settings.rows, settings.scale, groups, (place,))
    found = study.result(replace(asked, background=settings.background or asked.background, limit=settings.limit))
    at = found.features.index(place)
    halves = np.delete(found.values[:, at], at, axis=1)
    return GeoShapley(
        coordinates=both,
        features=tuple(name for name in found.features if name != place),
        outputs=found.outputs,
        rows=found.rows,
        background=found.background,
        base=found.base,
        location=found.values[:, at, at],
        primary=np.delete(found.values.sum(axis=2), at, axis=1) - halves,
        with_location=2 * halves,
        algorithm=found.algorithm,
        caveats=found.caveats,
    )


def _by_least_squares(
    study: Study, settings: GeoShapleySettings, both: tuple[str, str], groups: Groups, place: str
) -> GeoShapley:
    """The geoshapley package's estimator: a kernel-weighted fit of every coalition's worth."""
    names, owners = players(study.data, groups)
    count, at, outputs = len(names), names.index(place), study.model.about.outputs_on(settings.scale)
    if not 1 < count <= MOST_KERNEL_PLAYERS:
        raise Refusal(f"The kernel estimator takes 2 to {MOST_KERNEL_PLAYERS} players, and there are {count}.")
    background = background_rows(study, settings.background, KERNEL_BACKGROUND)
    calls = len(background) << count
    if calls > 1 << 22:
        raise Refusal(f"The kernel estimator takes at most {1 << 22 >> count:,} background rows for these players.")
    rows = study.select(settings.rows, settings.limit or max(DEFAULT_PREDICTIONS // calls, 30))
    inside = coalitions(count)[0]
    others = np.delete(inside, at, axis=1)
    design = np.c_[others, inside[:, at], others & inside[:, [at]]].astype(float)
    weights = np.array([1 / (comb(count, k) * k * (count - k)) if 0 < k < count else 0 for k in inside.sum(axis=1)])
    # The full coalition is a constraint, whose Lagrange multiplier is the last unknown.
    system = np.block([[design.T * weights @ design, design[-1:].T], [design[-1], 0]])
    solver = (np.linalg.pinv(system) @ np.vstack([design.T * weights, np.arange(len(inside)) == len(inside) - 1]))[:-1]

    base = study.model.predict(background_frame(study, background), scale=settings.scale).mean(axis=0)
    values = np.empty((len(rows), len(solver), len(outputs)))
    for part in study.chunks(len(rows), (1 << 18) / calls, "Computing GeoShapley values"):
        donors = pd.concat([background_frame(study, background), study.data.take(rows[part])], ignore_index=True)
        rest, own = np.split(np.arange(len(donors), dtype=np.int32), [len(background)])
        picks = np.where(inside[:, None, owners], own[:, None, None, None], rest[:, None])
        worth = study.model.predict(donors, picks.reshape(-1, len(owners)), settings.scale)
        values[part] = solver @ (worth.reshape(*picks.shape[:3], -1).mean(axis=2) - base)
    return GeoShapley(
        coordinates=both,
        features=tuple(name for name in names if name != place),
        outputs=outputs,
        rows=rows,
        background=background,
        base=base,
        location=values[:, count - 1],
        primary=values[:, : count - 1],
        with_location=values[:, count:],
        algorithm="exact",
    )
