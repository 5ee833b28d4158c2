"""Rows that get their prediction for like reasons: clusters of Shapley values, each with a rule in plain columns."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from explainers.methods.shap import ShapSettings
from explainers.ranking import largest_first
from explainers.registry import Output, Result, Seed, Settings, method
from explainers.selection import Groups, Rows, sample
from explainers.study import Study
from explainers.subgroups import Rule, Search, covered
from models.description import Scale
from models.errors import Inapplicable

FEWEST_ROWS = 10
LINKED_ROWS = 1000  # those that start the clusters, and are put in order of similarity
RULE_ROWS, RULE_FEATURES = 5000, 40
COUNTS = range(3, 7)  # two clusters would nearly always win, and say only "high" and "low"


class Cluster(Struct, frozen=True):
    size: int
    prediction: float
    rule: Rule
    precision: float  # the share of the rule's rows that are in the cluster
    recall: float  # the share of the cluster that meets the rule


class Clusters(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    rows: np.ndarray
    labels: np.ndarray  # each row's cluster; they are numbered from the highest mean prediction down
    clusters: tuple[Cluster, ...]
    centres: np.ndarray  # (clusters, features): mean Shapley values
    silhouette: float  # from 0, for no gaps between clusters, to 1
    map: np.ndarray  # (rows, 2): the first two principal components
    axes: np.ndarray  # (2, features)
    shown: float  # the share of the variance on the map
    order: np.ndarray  # places in `rows` of a sample: cluster by cluster, with like rows side by side


class ClustersSettings(Settings[Clusters], frozen=True):
    rows: Rows = None
    scale: Scale = "response"
    groups: Groups = {}
    output: Output = None
    count: Annotated[int, Meta(ge=2, le=8)] | None = None  # by default, the count with the best silhouette
    seed: Seed = 0


@method("clusters")
def clusters(study: Study, settings: ClustersSettings) -> Clusters:
    from scipy.cluster import hierarchy, vq
    from scipy.spatial.distance import pdist, squareform

    about = study.model.about
    shap = study.result(ShapSettings(settings.rows, scale=settings.scale, groups=settings.groups, seed=settings.seed))
    values, predictions = about.pick(shap.values, settings.output), about.pick(shap.predictions, settings.output)
    if len(values) < FEWEST_ROWS:
        raise Inapplicable(f"Clusters need at least {FEWEST_ROWS} rows, and there are {len(values)}.")
    varying = largest_first(values.std(axis=0), 200)
    points = values[:, varying] - values[:, varying].mean(axis=0)
    linked = sample(np.arange(len(points)), LINKED_ROWS, settings.seed)
    distances = pdist(points[linked])
    if distances.max() <= 1e-9 * abs(values).max():
        raise Inapplicable("These rows all have the same reasons, so they form one cluster.")

    study.progress(0.5, "Clustering")
    tree, square = hierarchy.ward(distances), squareform(distances)
    cuts = [
        hierarchy.fcluster(tree, count, "maxclust") - 1 for count in ([settings.count] if settings.count else COUNTS)
    ]
    start = max(cuts, key=lambda labels: _silhouette(square, labels))
    means = np.array([points[linked][start == k].mean(axis=0) for k in range(start.max() + 1)])
    labels = np.unique(vq.kmeans2(points, means, iter=15, minit="matrix")[1], return_inverse=True)[1]
    sizes = np.bincount(labels)
    labels = np.argsort(largest_first(np.bincount(labels, predictions) / sizes))[labels]

    variances, vectors = np.linalg.eigh(points.T @ points)
    axes = np.zeros((2, values.shape[1]))
    axes[: len(varying), varying] = vectors.T[::-1][:2]
    axes *= np.where(axes.sum(axis=1, keepdims=True) < 0, -1, 1)  # so that higher predictions lie right and up
    leaves = linked[hierarchy.leaves_list(tree)]

    leading = [
        name for j in varying[:RULE_FEATURES] for name in settings.groups.get(shap.features[j], [shap.features[j]])
    ]
    frame = study.data.take(shap.rows)[leading]
    taught = sample(np.arange(len(frame)), RULE_ROWS, settings.seed)
    search, found = Search(frame.iloc[taught]), []
    for k in range(len(sizes)):
        member = labels == k

        def f1(counts: np.ndarray, hits: np.ndarray, size: int = member[taught].sum()) -> np.ndarray:
            return 2 * hits / (counts + size)

        rule = search.best(member[taught], f1, 3, np.ones(len(taught), bool), gain=0.03)
        meets = covered(rule, frame)
        found.append(
            Cluster(member.sum(), predictions[member].mean(), rule, member[meets].mean(), meets[member].mean())
        )
    return Clusters(
        features=shap.features,
        rows=shap.rows,
        labels=labels,
        clusters=tuple(found),
        centres=np.array([values[labels == k].mean(axis=0) for k in range(len(sizes))]),
        silhouette=_silhouette(square, np.unique(labels[linked], return_inverse=True)[1]),
        map=points @ axes[:, varying].T,
        axes=axes,
        shown=variances[-2:].sum() / variances.sum(),
        order=leaves[np.argsort(labels[leaves], kind="stable")],
        caveats=shap.caveats,
    )


def _silhouette(distances: np.ndarray, labels: np.ndarray) -> float:
    member = labels[:, None] == np.arange(labels.max() + 1)
    if member.shape[1] < 2:
        return 0.0
    sizes = member.sum(axis=0)
    means = distances @ member / (sizes - member).clip(1)
    own, nearest = means[member], np.where(member, np.inf, means).min(axis=1)
    return float(np.where(sizes[labels] > 1, (nearest - own) / np.maximum(own, nearest).clip(1e-300), 0).mean())
