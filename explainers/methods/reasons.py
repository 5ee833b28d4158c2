"""The main reasons against each row: the features whose Shapley values took it furthest from the favourable outcome."""

from typing import Annotated

import msgspec
import numpy as np
from msgspec import Meta

from explainers.features import cells
from explainers.methods.predict import PredictSettings
from explainers.methods.shap import Shap, ShapSettings, shap
from explainers.registry import Output, Result, Settings, method
from explainers.selection import Groups, Rows, players
from explainers.study import Study
from models.description import Value
from models.errors import Refusal

MOST_ROWS = 100_000
VALUES_PER_STEP = 1 << 20
NEGLIGIBLE = 0.02  # of a row's largest reason
PARTS, CLEAR = 5, 2.78  # of the background; and Student's 95% point for so many


class Reasons(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]  # the players
    rows: np.ndarray
    labels: tuple[str, ...]
    predictions: np.ndarray  # (rows, outputs)
    decisions: np.ndarray | None
    adverse: np.ndarray  # (rows): false where the decision is the favourable one, which needs no reasons
    reasons: np.ndarray  # (rows, most): positions in `features`, the strongest first; -1 where there are no more
    weights: np.ndarray  # (rows, most): how far each moved the output against the row
    unsure: np.ndarray  # (rows, most): sampling error could put the next one ahead of it, or make it no reason
    values: tuple[tuple[Value, ...], ...]  # each reason's value in its row; null for a group
    background: np.ndarray


class ReasonsSettings(Settings[Reasons], frozen=True):
    rows: Rows = None
    output: Output = None  # the favourable class; without one, each decision counts as adverse
    lower_is_better: bool = False  # for a model that predicts numbers
    threshold: float | None = None
    groups: Groups = {}
    most: Annotated[int, Meta(ge=1, le=10)] = 4


@method("reasons")
def reasons(study: Study, settings: ReasonsSettings) -> Reasons:
    about, data, rows = study.model.about, study.data, study.select(settings.rows)
    if len(rows) > MOST_ROWS:
        raise Refusal(f"Reasons are limited to {MOST_ROWS:,} rows at once, not {len(rows):,}. Choose a smaller cohort.")
    names = players(data, settings.groups)[0]
    predicted = study.result(PredictSettings(rows=settings.rows, threshold=settings.threshold))
    if predicted.decisions is not None and settings.output is None:
        adverse, outputs, sign = np.ones(len(rows), bool), predicted.decisions, 1
    else:
        outputs = np.full(len(rows), about.choice(settings.output))
        adverse = np.ones(len(rows), bool) if predicted.decisions is None else predicted.decisions != outputs
        sign = 1 if predicted.decisions is None and settings.lower_is_better else -1

    # (rows, outputs): what turns a row's values into their pull against it
    identity = np.eye(len(about.outputs))
    against = sign * np.stack([about.pick(identity, choice) for choice in range(len(about.choices))])[outputs]
    shape, background = (len(rows), settings.most), np.empty(0, int)
    found, weights, unsure = np.full(shape, -1), np.zeros(shape), np.zeros(shape, bool)
    places = np.flatnonzero(adverse)
    for part in study.chunks(len(places), VALUES_PER_STEP / len(names) / len(about.outputs), "Finding the reasons"):
        where = places[part]
        asked = ShapSettings(rows=tuple(rows[where].tolist()), groups=settings.groups)
        explained = study.result(asked) if len(where) == 1 else shap(study, asked)
        ranking = _ranking(study, asked, explained, against[where], settings.most)
        found[where], weights[where], unsure[where], background = *ranking, explained.background

    named = [j for j in np.unique(found[found >= 0]) if names[j] not in settings.groups]
    columns = {j: cells(data.column(names[j]).take(rows)) for j in named}
    return Reasons(
        features=names,
        rows=rows,
        labels=data.labels(rows),
        predictions=predicted.values,
        decisions=predicted.decisions,
        adverse=adverse,
        reasons=found,
        weights=weights,
        unsure=unsure,
        values=tuple(tuple(columns[j][i] if j in columns else None for j in own) for i, own in enumerate(found)),
        background=background,
    )


def _ranking(
    study: Study, asked: ShapSettings, explained: Shap, against: np.ndarray, most: int
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    def pulls(values: np.ndarray) -> np.ndarray:
        """(rows, players and `most` blanks). A blank pulls with 0, which a reason must beat as well."""
        return np.pad(np.einsum("rfo,ro->rf", values, against), ((0, 0), (0, most + 1)))

    order = np.argsort(-pulls(explained.values), axis=1, kind="stable")[:, : most + 1]

    def in_order(values: np.ndarray) -> np.ndarray:
        return np.take_along_axis(pulls(values), order, axis=1)

    weights = in_order(explained.values)
    walks = np.zeros_like(weights) if explained.stderr is None else in_order(explained.stderr) ** 2
    variance = walks[:, :-1] + walks[:, 1:]  # of each one's lead over the next
    if unused := 1 - len(explained.background) / len(study.data):
        leads = [np.diff(in_order(part.values)) for part in _by_parts(study, asked, explained)]
        variance = np.maximum(variance, unused * np.var(leads, axis=0, ddof=1) / PARTS)
    counts = weights[:, :-1] > np.maximum(NEGLIGIBLE * weights[:, :1], 1e-9 * abs(explained.predictions).max())
    unsure = -np.diff(weights) < CLEAR * np.sqrt(variance)
    return np.where(counts, order[:, :-1], -1), weights[:, :-1] * counts, unsure & counts


def _by_parts(study: Study, asked: ShapSettings, explained: Shap) -> list[Shap]:
    """The values against each part of the background. Their spread is the error of having sampled it."""
    parts = np.array_split(np.random.default_rng(0).permutation(explained.background), PARTS)
    how = {"algorithm": "sampled", "walks": 1} if explained.algorithm == "sampled" else {}
    return [shap(study, msgspec.structs.replace(asked, background=tuple(part.tolist()), **how)) for part in parts]
