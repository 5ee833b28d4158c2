"""Where an explanation asks the model about rows that have no data nearby."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from explainers import association
from explainers.association import linked_groups
from explainers.features import cells, typed
from explainers.methods.shap import background_rows
from explainers.ranking import largest_first
from explainers.registry import Caveat, Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from explainers.support import Support, gaps, support_of
from models.description import Value
from models.errors import Inapplicable

TIED, RELATED = 0.5, 0.3  # associations: enough to form a group, and enough to bear on a feature's likely values
MOST_PARTNERS = 3
STRANDED = 0.1  # of shuffled rows, where 0.01 of real rows are
SIMILAR, ONE_ROW_REFERENCE = 50, 30_000
MOST_CHECKED, MOST_SHOWN, SHUFFLED_ROWS = 60, 25, 1000


def associations(study: Study) -> np.ndarray:
    """Between all features, over the whole table."""
    return study.remember(
        "associations", lambda: association.association(study.data.take(study.select(None, association.ROWS)))
    )


def partners(
    study: Study, features: np.ndarray | list[int], least: float = RELATED, most: int = MOST_PARTNERS
) -> list[int]:
    """The other features that go most with these."""
    strength = associations(study)[features].max(axis=0)
    strength[features] = 0
    return [int(j) for j in largest_first(strength, most) if strength[j] >= least]


def local_support(study: Study, feature: int) -> Support:
    """Among many columns, one odd pairing hardly moves a distance. So only the feature and its partners count."""
    return support_of(study, [feature, *partners(study, [feature])])


class Tie(Struct, frozen=True):
    feature: str
    partners: tuple[str, ...]  # the closest first
    strength: float  # of its association with the closest
    stranded: float  # the share of rows with no data nearby, once this feature is shuffled
    flagged: bool


class Correlations(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]  # the most associated ones, with groups kept together
    strength: np.ndarray  # (features, features)
    groups: tuple[tuple[str, ...], ...]
    ties: tuple[Tie, ...]  # for features in a group, the most stranded first
    flagged: tuple[str, ...]
    rows: int


class CorrelationSettings(Settings[Correlations], frozen=True):
    rows: Rows = None  # those among which a feature is shuffled
    least: Annotated[float, Meta(ge=RELATED, le=1)] = TIED
    seed: Seed = 0


def _shuffled(study: Study, feature: int, rows: np.ndarray, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """A shuffle of the rows, and which rows it leaves with no data nearby."""
    support, order = local_support(study, feature), np.random.default_rng(seed).permutation(len(rows))
    points = support.encode(study.data.take(rows))
    points[:, 0] = points[order, 0]
    return order, support.far(points, support.distance(points, rows))


@method("correlations")
def correlations(study: Study, settings: CorrelationSettings) -> Correlations:
    names, strength = study.data.names, associations(study)
    rows = study.select(settings.rows, SHUFFLED_ROWS, settings.seed)
    groups, closest = linked_groups(strength, settings.least), (strength - np.eye(len(names))).max(axis=1)
    ties = []
    for j in study.steps([j for j in largest_first(closest, MOST_CHECKED) if closest[j] >= settings.least]):
        stranded = float(_shuffled(study, j, rows, settings.seed)[1].mean())
        others = tuple(names[k] for k in partners(study, [j]))
        ties.append(Tie(names[j], others, closest[j], stranded, stranded >= STRANDED))
    ties.sort(key=lambda tie: -tie.stranded)
    flagged = tuple(tie.feature for tie in ties if tie.flagged)
    shown = list(dict.fromkeys([*(j for group in groups for j in group), *largest_first(closest)]))[:MOST_SHOWN]
    text = f"Shuffling asks the model about rows with no data nearby, for: {', '.join(flagged)}."
    return Correlations(
        features=tuple(names[j] for j in shown),
        strength=strength[np.ix_(shown, shown)],
        groups=tuple(tuple(names[j] for j in group) for group in groups),
        ties=tuple(ties),
        flagged=flagged,
        rows=len(rows),
        caveats=(Caveat("correlated-features", text),) if flagged else (),
    )


class ShuffledPair(Result, frozen=True, kw_only=True):
    feature: str
    partner: str
    rows: np.ndarray
    real: tuple[Value, ...]
    shuffled: tuple[Value, ...]
    partner_values: tuple[Value, ...]
    far: np.ndarray  # (rows): no data nearby, once shuffled


class ShuffledPairSettings(Settings[ShuffledPair], frozen=True):
    feature: str
    rows: Rows = None
    seed: Seed = 0


@method("shuffled_pair")
def shuffled_pair(study: Study, settings: ShuffledPairSettings) -> ShuffledPair:
    feature = study.data.position(settings.feature)
    closest = partners(study, [feature], least=0, most=2)
    if not (closest := [j for j in closest if j != feature]):
        raise Inapplicable("The model has only one feature.")
    rows = study.select(settings.rows, SHUFFLED_ROWS, settings.seed)
    frame, (order, far) = study.data.take(rows), _shuffled(study, feature, rows, settings.seed)
    return ShuffledPair(
        feature=settings.feature,
        partner=study.data.names[closest[0]],
        rows=rows,
        real=cells(frame.iloc[:, feature]),
        shuffled=cells(frame.iloc[order, feature]),
        partner_values=cells(frame.iloc[:, closest[0]]),
        far=far,
    )


class CurveSupport(Result, frozen=True, kw_only=True):
    partners: tuple[str, ...]  # the features that were compared along with this one
    rows: np.ndarray
    near: np.ndarray  # (rows, points): whether the row, given that value, still has data nearby


class CurveSupportSettings(Settings[CurveSupport], frozen=True):
    feature: str
    grid: Annotated[tuple[Value, ...], Meta(min_length=1, max_length=500)]
    rows: Rows = None
    limit: Annotated[int, Meta(ge=1, le=5000)] = 1000
    seed: Seed = 0


@method("curve_support")
def curve_support(study: Study, settings: CurveSupportSettings) -> CurveSupport:
    data, feature = study.data, study.data.position(settings.feature)
    support, rows = local_support(study, feature), study.select(settings.rows, settings.limit, settings.seed)
    grid = support.scaled(feature, typed(data.frame.iloc[:, feature], settings.grid))
    # Rows that agree on the partners share their answer, and without partners all do.
    points = support.encode(data.take(rows))
    points[:, 0] = 0
    kinds, kind = np.unique(points, axis=0, return_inverse=True)
    near = np.empty((len(kinds), len(grid)), bool)
    for k in study.steps(range(len(grid))):
        kinds[:, 0] = grid[k]
        near[:, k] = ~support.far(kinds)
    return CurveSupport(partners=tuple(data.names[j] for j in support.columns[1:]), rows=rows, near=near[kind.ravel()])


class Reliability(Result, frozen=True, kw_only=True):
    far: bool  # there is no data nearby, so the model is extrapolating
    distance: float  # Gower's, to the nearest other row
    limit: float
    remoteness: float  # the share of rows that have a nearer neighbour
    similar: int  # how many of the compared rows are within the limit, up to SIMILAR
    compared: int
    neighbours: np.ndarray
    labels: tuple[str, ...]
    distances: np.ndarray
    unusual: tuple[str, ...]  # the features in which it differs most from its neighbours
    mixed_far: float  # the share of SHAP's mixed rows, for this row, that have no data nearby


class ReliabilitySettings(Settings[Reliability], frozen=True):
    row: int
    count: Annotated[int, Meta(ge=1, le=50)] = 5


@method("reliability")
def reliability(study: Study, settings: ReliabilitySettings) -> Reliability:
    data, own = study.data, np.array([settings.row])
    support = study.remember("wide support", lambda: Support(data, size=ONE_ROW_REFERENCE))
    point = support.encode(data.take(own))
    if len(data) < 10:
        raise Inapplicable("The table has too few rows to say what is usual in it.")
    found, distances = (each[0] for each in support.nearest(point, SIMILAR, own))
    neighbours = found[: settings.count]
    apart = gaps(point, support.encode(data.take(neighbours))).mean(axis=0)
    rng, others = np.random.default_rng(settings.row), support.encode(data.take(background_rows(study, None, 200)))
    kept = rng.random(others.shape) < rng.random((len(others), 1))
    return Reliability(
        far=bool(support.far(point, distances[:1])[0]),
        distance=distances[0],
        limit=support.limit,
        remoteness=support.remoteness(distances[:1])[0],
        similar=int((distances <= support.limit).sum()),
        compared=len(support.rows),
        neighbours=neighbours,
        labels=data.labels(neighbours),
        distances=distances[: settings.count],
        unusual=tuple(data.names[j] for j in largest_first(apart, 3) if apart[j] >= 0.25),
        mixed_far=support.far(np.where(kept, point, others)).mean(),
    )
