"""What the model is made of: its steps, its coefficients, and the training rows that it keeps."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta, Struct

from explainers.features import cells, numbers, plain
from explainers.grids import grid_of
from explainers.refits import RefitOptions, refit_options, understood
from explainers.registry import Output, Result, Settings, method
from explainers.study import Study
from models.description import Scale, Value
from models.errors import Inapplicable

GRID_POINTS = 25
MOST_WORDS = 20
DECODING_CELLS = 200_000


class Step(Struct, frozen=True):
    name: str
    role: Literal["impute", "encode", "scale", "select", "transform", "predict"]
    settings: dict[str, str]  # those that are not the defaults


class Lane(Struct, frozen=True):
    features: tuple[Annotated[int, Meta(ge=0)], ...]  # by position
    steps: tuple[Step, ...]
    columns: int | None  # how many reach the estimator; unknown once a step has mixed them


class Layout(Struct, frozen=True):
    lanes: tuple[Lane, ...]
    estimator: Step
    inner: tuple[str, ...]


class Pipeline(Result, frozen=True, kw_only=True):
    lanes: tuple[Lane, ...]
    dropped: tuple[str, ...]  # features that never reach the estimator
    estimator: Step
    inner: tuple[str, ...]  # the kinds of estimator inside it
    refits: RefitOptions


class PipelineSettings(Settings[Pipeline], frozen=True):
    pass


@method("pipeline")
def pipeline(study: Study, settings: PipelineSettings) -> Pipeline:
    names = study.data.names
    layout = understood(study.model.ask("structure.pipeline", study.data.take([0])), Layout)
    used = {j for lane in layout.lanes for j in lane.features}
    return Pipeline(
        lanes=layout.lanes,
        dropped=tuple(name for j, name in enumerate(names) if j not in used),
        estimator=layout.estimator,
        inner=layout.inner,
        refits=refit_options(study),
    )


class Coefficient(Struct, frozen=True, kw_only=True):
    feature: str
    kind: Literal["slope", "level", "curve", "word"]
    level: Value = None  # a level or word; for a curve, the value at its upper quartile
    reference: Value = None  # what the level is compared with
    weight: float  # for one unit or day, or for the level against the reference
    standardised: float  # for one standard deviation over the table
    ratio: float | None  # what the weight multiplies the odds, or a log-linked prediction, by


class Coefficients(Result, frozen=True, kw_only=True):
    scale: Scale
    coefficients: tuple[Coefficient, ...]


class CoefficientSettings(Settings[Coefficients], frozen=True):
    output: Output = None


@method("coefficients")
def coefficients(study: Study, settings: CoefficientSettings) -> Coefficients:
    """Read from the model's terms at real values, which undoes any scaling and encoding without knowing it."""
    model, data, about = study.model, study.data, study.model.about
    scales: list[Scale] = ["link", "response"] if about.link else ["response"]
    scale = next((each for each in scales if model.terms(data.take([0]), each) is not None), None)
    if scale is None:
        raise Inapplicable("This model has no coefficients that Whyboard can tie to separate features.")
    sample = data.take(study.select(None, 5000))
    grids = {
        name: (column.head(1), np.ones(1)) if feature.kind == "text" else grid_of(column, GRID_POINTS)
        for feature, (name, column) in zip(data.features, sample.items(), strict=True)
    }
    cycle = np.arange(GRID_POINTS)
    donors = pd.DataFrame(
        {name: grid.iloc[cycle % len(grid)].reset_index(drop=True) for name, (grid, _) in grids.items()}
    )
    terms = model.terms(donors, scale)
    assert terms is not None
    terms = about.pick(terms, settings.output)
    multiplies = scale == "link" and (about.link == "log" or (about.link == "log-odds" and about.binary))

    found = []
    for j, (feature, (grid, counts)) in enumerate(zip(data.features, grids.values(), strict=True)):
        if feature.kind == "text":
            entries = _words(study, sample, j, settings.output)
        elif feature.ordered:
            entries = _slope(
                grid, counts, terms[: len(grid), j], float(pd.Series(numbers(sample.iloc[:, j])).std(ddof=0))
            )
        else:
            entries = _levels(cells(grid), counts, terms[: len(grid), j])
        for entry in entries:
            ratio = float(np.exp(entry["weight"])) if multiplies and abs(entry["weight"]) < 700 else None
            found.append(Coefficient(feature=feature.name, ratio=ratio, **entry))
    return Coefficients(scale=scale, coefficients=tuple(found))


def _slope(grid: pd.Series, counts: np.ndarray, terms: np.ndarray, deviation: float) -> list[dict]:
    present = grid.notna().to_numpy()
    x, y, counts = numbers(grid)[present], terms[present], counts[present]
    if len(x) < 2:
        return []
    slope = (y[-1] - y[0]) / (x[-1] - x[0])
    if np.abs(y[0] + slope * (x - x[0]) - y).max() <= 1e-5 * np.abs(y).max():
        unit = 86_400_000 if grid.dtype.kind == "M" else 1
        return [{"kind": "slope", "weight": float(slope * unit), "standardised": float(slope * deviation)}]
    low, high = np.searchsorted(counts.cumsum() / counts.sum(), [0.25, 0.75])
    low, high = (low, high) if low < high else (0, len(x) - 1)
    size = np.sqrt(np.cov(y, aweights=counts, ddof=0)) * (-1 if y[high] < y[low] else 1)
    ends = {"reference": plain(grid.iloc[low]), "level": plain(grid.iloc[high])}
    return [{"kind": "curve", **ends, "weight": float(y[high] - y[low]), "standardised": float(size)}]


def _levels(levels: tuple[Value, ...], counts: np.ndarray, terms: np.ndarray) -> list[dict]:
    usual, shares = int(counts.argmax()), counts / counts.sum()
    gaps = terms - terms[usual]
    sizes = gaps * np.sqrt(shares * (1 - shares))
    return [
        {"kind": "level", "level": level, "reference": levels[usual], "weight": gaps[k], "standardised": sizes[k]}
        for k, level in enumerate(levels)
        if k != usual
    ]


def _words(study: Study, sample: pd.DataFrame, feature: int, output: Output) -> list[dict]:
    read = study.model.ask("linear.coefficients", sample)
    weights = study.model.about.pick(read["weights"], output)
    sizes, own = weights * read["deviations"], np.flatnonzero(read["features"] == feature)
    return [
        {"kind": "word", "level": str(read["levels"][k]), "weight": weights[k], "standardised": sizes[k]}
        for k in own[np.argsort(-abs(sizes[own]))[:MOST_WORDS]]
    ]


class Exemplar(Struct, frozen=True, kw_only=True):
    weight: float  # a neighbour's distance, or a support vector's part in the row's margin
    outcome: float | None  # a class's position, or a number
    row: int | None  # the table's row that it equals
    label: str | None
    values: tuple[Value, ...]  # by feature
    exact: tuple[bool, ...]  # or else the nearest value that the table has


class Exemplars(Result, frozen=True, kw_only=True):
    kind: Literal["neighbours", "support vectors"]
    total: int
    trained: int  # how many rows the model was fitted on
    by_class: tuple[int, ...] | None
    exemplars: tuple[Exemplar, ...]


class ExemplarSettings(Settings[Exemplars], frozen=True):
    row: int
    count: Annotated[int, Meta(ge=1, le=100)] = 10


class Kept(Struct, frozen=True):
    kind: Literal["neighbours", "support vectors"]
    total: int
    trained: int
    weights: np.ndarray
    outcomes: np.ndarray | None
    twins: np.ndarray
    donors: np.ndarray
    exact: np.ndarray
    numbers: np.ndarray
    by_class: tuple[int, ...] | None = None


@method("exemplars")
def exemplars(study: Study, settings: ExemplarSettings) -> Exemplars:
    data = study.data
    rows = np.append(settings.row, study.select(None, max(DECODING_CELLS // len(data.names), 200)))
    frame = data.take(rows)
    answer = study.model.ask("exemplars.kept", frame, count=settings.count)
    if answer is None:
        raise Inapplicable("This model keeps no support vectors or neighbours.")
    kept, found = understood(answer, Kept), []
    for k, twin in enumerate(kept.twins.tolist()):
        unscaled = ~kept.exact[k] & ~np.isnan(kept.numbers[k])
        values = [
            float(f"{kept.numbers[k, j]:.9g}") if unscaled[j] else plain(frame.iloc[donor, j])
            for j, donor in enumerate(kept.donors[k])
        ]
        found.append(
            Exemplar(
                weight=kept.weights[k],
                outcome=None if kept.outcomes is None else kept.outcomes[k],
                row=rows[twin] if twin >= 0 else None,
                label=data.labels([rows[twin]])[0] if twin >= 0 else None,
                values=tuple(values),
                exact=tuple((kept.exact[k] | unscaled).tolist()),
            )
        )
    return Exemplars(
        kind=kept.kind, total=kept.total, trained=kept.trained, by_class=kept.by_class, exemplars=tuple(found)
    )
