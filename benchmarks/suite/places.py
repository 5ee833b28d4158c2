"""GeoShapley on California housing, beside the geoshapley package."""

from collections.abc import Iterator

import numpy as np
from xgboost import XGBRegressor

from benchmarks.bench import Bench
from benchmarks.peer_side.timing import timed
from benchmarks.peers import Peer
from benchmarks.subjects import california, saved
from benchmarks.table import Line, agree

GEOSHAPLEY = Peer("geoshapley", "0.2.1.1", also=("matplotlib",))  # which it imports but does not declare
ROWS, BACKGROUND = 200, 50


def _grouped(parts: np.ndarray) -> np.ndarray:
    """Shapley values with the place as one player: each joint effect goes half to either side."""
    primary, joint = np.split(parts[:, 1:], 2, axis=1)
    return np.c_[parts[:, 0] + joint.sum(axis=1) / 2, primary + joint / 2]


def run(bench: Bench) -> Iterator[Line]:
    X, y = california()
    subject = saved(XGBRegressor(n_estimators=100, max_depth=6).fit(X, y), X, y)
    project, background = bench.open(subject), list(range(len(X) - BACKGROUND, len(X)))
    project.ask("shap", rows=[0], background=[1])
    theirs = GEOSHAPLEY.timed("with_geoshapley.values", subject, rows=ROWS, background=background)
    published = np.array(theirs.answer)
    for estimator in ("kernel", "interactions"):

        def ask(turn: int, estimator: str = estimator) -> np.ndarray:
            turned = background[turn:] + background[:turn]
            found = project.ask("geoshapley", rows=list(range(ROWS)), background=turned, estimator=estimator)
            return np.hstack([np.reshape(found[part], (ROWS, -1)) for part in ("location", "primary", "with_location")])

        ours = timed(ask)
        if estimator == "kernel":
            check = f"all parts {agree(ours.answer, published)}"
        else:
            alike = np.corrcoef(ours.answer[:, 0], published[:, 0])[0, 1]
            check = (
                f"grouped values {agree(_grouped(ours.answer), _grouped(published))}; "
                f"location effects correlate at {alike:.3f}"
            )
        work = f"GeoShapley, {estimator} estimator: XGBoost, 100 trees of depth 6, {ROWS} rows, {BACKGROUND} background"
        yield Line(work, ours.seconds, str(GEOSHAPLEY), theirs.seconds, 2, check)
