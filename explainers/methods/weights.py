"""What the estimator itself keeps: a linear model's coefficients, or a tree model's gains."""

import numpy as np

from explainers.registry import Result, Settings, method
from explainers.selection import Groups, Rows, players
from explainers.study import Study

MOST_ROWS = 5000


class Weights(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    # (features, outputs): a coefficient times its column's standard deviation. A feature with several columns, such as
    # a category, has no one sign, so it gets the standard deviation of their sum.
    standardised: np.ndarray | None
    signed: np.ndarray | None  # (features): which of those have a sign
    impurity: np.ndarray | None  # (features): the share of the gain in training


class WeightsSettings(Settings[Weights], frozen=True):
    rows: Rows = None
    groups: Groups = {}


@method("weights")
def weights(study: Study, settings: WeightsSettings) -> Weights:
    model, (names, owners) = study.model, players(study.data, settings.groups)
    frame = study.data.take(study.select(settings.rows, min(MOST_ROWS, max(2_000_000 // len(owners), 200))))
    gains = model.ask("linear.impurity", frame.head(1), features=len(owners))
    terms = model.terms(frame, "link" if model.about.link else "response")
    standardised = signed = None
    if terms is not None:
        standardised = np.stack([terms[:, owners == player].sum(axis=1).std(axis=0) for player in range(len(names))])
        columns = model.ask("linear.coefficients", frame.head(1))
        column_owners = owners[columns["features"]]
        numeric = np.array([study.data.features[j].kind != "category" for j in columns["features"]])
        alone = numeric & (np.bincount(column_owners)[column_owners] == 1)
        standardised[column_owners[alone]] *= np.sign(columns["weights"][alone])
        signed = np.isin(np.arange(len(names)), column_owners[alone])
    return Weights(
        features=names,
        standardised=standardised,
        signed=signed,
        impurity=None if gains is None else np.bincount(owners, gains, len(names)),
    )
