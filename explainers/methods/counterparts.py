"""Rows worth setting beside a row: much like it, but given another result."""

import numpy as np

from explainers.methods.predict import PredictSettings
from explainers.registry import Output, Result, Settings, method
from explainers.study import Study
from explainers.support import support_of

MOST = 3


class Counterparts(Result, frozen=True, kw_only=True):
    rows: np.ndarray  # the nearest first
    labels: tuple[str, ...]


class CounterpartsSettings(Settings[Counterparts], frozen=True):
    row: int
    output: Output = None
    threshold: float | None = None


@method("counterparts")
def counterparts(study: Study, settings: CounterpartsSettings) -> Counterparts:
    """Another result is another decision, or a number at least a standard deviation away."""
    support = support_of(study)
    near = support.nearest(support.encode(study.data.take([settings.row])), count=500)[0][0]
    own = study.result(PredictSettings((settings.row,), threshold=settings.threshold))
    others = study.result(PredictSettings(tuple(support.rows.tolist()), threshold=settings.threshold))
    if own.decisions is None:
        values = study.model.about.pick(np.vstack([own.values, others.values]), settings.output)
        differs = abs(values[1:] - values[0]) > values.std()
    else:
        differs = others.decisions != own.decisions[0]
    rows = near[np.isin(near, support.rows[differs])][:MOST]
    return Counterparts(rows=rows, labels=study.data.labels(rows))
