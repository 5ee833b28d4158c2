"""The model's own answers."""

import numpy as np

from explainers.registry import Result, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from models.description import Scale

ROWS_PER_STEP = 100_000


class Predictions(Result, frozen=True, kw_only=True):
    outputs: tuple[str, ...]
    rows: np.ndarray
    values: np.ndarray  # (rows, outputs)
    decisions: np.ndarray | None  # each row's class, by position


class PredictSettings(Settings[Predictions], frozen=True):
    rows: Rows = None
    scale: Scale = "response"
    threshold: float | None = None


@method("predict")
def predict(study: Study, settings: PredictSettings) -> Predictions:
    model, rows = study.model, study.select(settings.rows)
    outputs, values, decisions = model.about.outputs_on(settings.scale), [], []
    for part in study.chunks(len(rows), ROWS_PER_STEP):
        frame = study.data.take(rows[part])
        values.append(model.predict(frame, scale=settings.scale))
        if model.about.task == "classification":
            known = values[-1] if settings.scale == "response" else None
            decisions.append(model.decide(frame, threshold=settings.threshold, values=known))
    return Predictions(
        outputs=outputs,
        rows=rows,
        values=np.concatenate(values),
        decisions=np.concatenate(decisions) if decisions else None,
    )
