"""Shapley values on the user's columns: how far each moved a row's prediction from the background's mean."""

from collections.abc import Callable
from functools import partial
from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta

from explainers import shapley
from explainers.registry import Caveat, Result, Seed, Settings, method
from explainers.selection import Cohort, Groups, Rows, players
from explainers.study import Study
from models.description import Scale, Value
from models.errors import Refusal

Algorithm = Literal["tree", "linear", "exact", "sampled"]
Background = Annotated[int, Meta(ge=1)] | tuple[int, ...] | Cohort | None

BACKGROUND_ROWS = {"tree": 1000, "linear": 1000, "exact": 100, "sampled": 100}
AFFORDABLE_COALITIONS = 65_536  # for each explained row
MOST_EXACT_PLAYERS = 20
MANY_PLAYERS = 100
ROWS_PER_CHUNK = 25_000
DOING = "Computing Shapley values"
MOST_VALUES = 1 << 27  # 1 GiB
# What a whole-table view may cost when no rows are named. These count work, never seconds.
DEFAULT_TREE_NANOSECONDS = 1.5e9
FEWEST_TREE_ROWS = 200  # with fewer, the background is nearly all of the cost
DEFAULT_PREDICTIONS = 1_200_000
DEFAULT_VALUES = 1 << 21


class Shap(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]  # the players: features, and groups in place of their members
    outputs: tuple[str, ...]
    scale: Scale
    rows: np.ndarray
    background: np.ndarray
    base: np.ndarray  # (outputs)
    values: np.ndarray  # (rows, features, outputs)
    stderr: np.ndarray | None  # like `values`; none when they are exact
    predictions: np.ndarray  # (rows, outputs): the model's own, which base plus values equals
    algorithm: Algorithm


class ShapSettings(Settings[Shap], frozen=True):
    rows: Rows = None
    background: Background = None
    scale: Scale = "response"
    groups: Groups = {}
    algorithm: Literal["auto", "exact", "sampled"] = "auto"
    walks: Annotated[int, Meta(ge=1, le=256)] | None = None  # random orders for each background row, when sampled
    limit: Annotated[int, Meta(ge=1)] | None = None  # how many rows of a cohort or the table; by default, by cost
    changes: dict[str, Value] = {}  # new values for the one explained row
    seed: Seed = 0


def background_rows(study: Study, background: Background, default: int, seed: int = 0) -> np.ndarray:
    if isinstance(background, int):
        return study.select(None, background, seed)
    return study.select(background, default, seed)


def background_frame(study: Study, background: np.ndarray) -> pd.DataFrame:
    """The same frame for the same rows, so that the model can keep what it has worked out about them."""
    return study.remember(("background", background.tobytes()), lambda: study.data.take(background))


def within(study: Study, part: slice, rows: int, doing: str) -> Callable[[float], None]:
    """Reports the share of one chunk that is done as progress on all the rows."""
    return lambda share: study.progress((part.start + share * (part.stop - part.start)) / rows, doing)


@method("shap")
def shap(study: Study, settings: ShapSettings) -> Shap:
    model, data, scale = study.model, study.data, settings.scale
    outputs = model.about.outputs_on(scale)
    names, owners = players(data, settings.groups)
    algorithm: Algorithm = _algorithm(study, settings)
    background = background_rows(study, settings.background, BACKGROUND_ROWS[algorithm], settings.seed)
    if algorithm == "exact" and len(background) << len(names) > AFFORDABLE_COALITIONS and settings.algorithm == "auto":
        algorithm = "sampled"
    if algorithm == "exact" and len(names) > MOST_EXACT_PLAYERS:
        raise Refusal(f"Enumeration is limited to {MOST_EXACT_PLAYERS} players, and there are {len(names)}.")

    walks = _walks(settings.walks, len(background), len(names))
    calls = len(background) * (1 << len(names) if algorithm == "exact" else 2 * walks * len(names))
    trees = model.trees(scale) if algorithm == "tree" else None
    if trees:
        affordable = max(DEFAULT_TREE_NANOSECONDS / trees.work(len(background)), FEWEST_TREE_ROWS)
    else:
        affordable = len(data) if algorithm == "linear" else DEFAULT_PREDICTIONS / calls
    affordable = max(min(affordable, DEFAULT_VALUES / len(names) / len(outputs)), 50)
    rows = study.select(settings.rows, settings.limit or int(affordable), settings.seed)
    if settings.changes and len(rows) > 1:
        raise Refusal("Changes apply to one row. Name exactly one in `rows`.")
    if len(rows) * len(names) * len(outputs) > MOST_VALUES:
        raise Refusal("These values would take over 1 GiB. Ask for fewer rows, or write them to a file with `explain`.")

    others = background_frame(study, background)
    answer = partial(trees.predict, picks=None) if trees else model.predict  # the trees need these rows encoded anyway
    other_answers = study.remember(
        ("answers", algorithm, scale, background.tobytes()), lambda: answer(others, scale=scale)
    )
    values = np.zeros((len(rows), len(names), len(outputs)))
    stderr = np.zeros_like(values) if algorithm == "sampled" else None
    predictions = np.empty((len(rows), len(outputs)))
    mean_terms = model.terms(others, scale).mean(axis=0) if algorithm == "linear" else None  # type: ignore[union-attr]
    size = (1 << 19) / calls / max(len(outputs) / 4, 1)
    if algorithm in ("tree", "linear"):
        size = min(ROWS_PER_CHUNK, 2 * DEFAULT_VALUES / len(owners) / len(outputs))
    for part in study.chunks(len(rows), size, DOING):
        frame = data.edited(rows[0], settings.changes) if settings.changes else data.take(rows[part])
        predictions[part] = model.predict(frame, scale=scale) if settings.changes else study.answers(rows[part], scale)
        if trees:
            values[part] = trees.shapley(frame, others, scale, owners, within(study, part, len(rows), DOING))
        elif algorithm == "linear":
            np.add.at(values[part], (slice(None), owners), model.terms(frame, scale) - mean_terms)  # type: ignore[arg-type, operator]
        else:
            donors = pd.concat([frame, others], ignore_index=True)
            own, rest = np.split(np.arange(len(donors), dtype=np.min_scalar_type(len(donors))), [len(frame)])
            differs = shapley.differing(donors, len(frame), owners, model.reads())
            game = (lambda picks, donors=donors: model.predict(donors, picks, scale), own, rest, differs, owners)
            if stderr is None:
                values[part] = shapley.exact(*game, len(outputs))
            else:
                generators = [np.random.default_rng([settings.seed, row]) for row in rows[part]]
                ends = np.vstack([predictions[part], other_answers])
                values[part], stderr[part] = shapley.sampled(*game, ends, generators, walks)

    base = other_answers.mean(axis=0)
    return Shap(
        features=names,
        outputs=outputs,
        scale=scale,
        rows=rows,
        background=background,
        base=base,
        values=values,
        stderr=stderr,
        predictions=predictions,
        algorithm=algorithm,
        caveats=_sum_check(base + values.sum(axis=1), predictions, other_answers),
    )


def _walks(asked: int | None, background: int, players: int) -> int:
    """It takes two for each background row to tell the error. One overstates it, but halves a wide model's cost."""
    usual = 1 if players > MANY_PLAYERS else 2
    return max(asked or max(-(-usual * BACKGROUND_ROWS["sampled"] // background), usual), 2 if background == 1 else 1)


def _algorithm(study: Study, settings: ShapSettings) -> Algorithm:
    if settings.algorithm == "sampled":
        return "sampled"
    if study.model.trees(settings.scale):
        return "tree"
    return "exact" if study.model.terms(study.data.take([0]), settings.scale) is None else "linear"


def _sum_check(sums: np.ndarray, predictions: np.ndarray, others: np.ndarray) -> tuple[Caveat, ...]:
    gap, size = np.abs(sums - predictions).max(), max(np.abs(predictions).max(), np.abs(others).max())
    if gap <= 1e-4 * size:
        return ()
    text = f"The values miss the model's own output by up to {gap:.3g}. The model may answer differently each time."
    return (Caveat("does-not-add-up", text),)
