"""Shapley interaction values: each Shapley value split into a main effect and what the player does with each other."""

from typing import Annotated, Literal

import numpy as np
import pandas as pd
from msgspec import Meta
from msgspec.structs import asdict, replace

from explainers import pairs, shapley
from explainers.methods.shap import Algorithm, Background, Shap, ShapSettings, background_frame, shap
from explainers.registry import Result, Seed, Settings, method
from explainers.selection import Groups, Rows, players
from explainers.study import Study
from models.description import Scale
from models.errors import Refusal

MOST_EXACT_PLAYERS = 16
MOST_SAMPLED_PLAYERS = 150
MOST_VALUES = 1 << 27  # 1 GiB
DRAWS = 100  # for each explained row, over all background rows
# What a whole-table view may cost when no rows are named.
DEFAULT_TREE_NANOSECONDS = 2e8  # of plain Shapley values: pairs cost a few times as much
DEFAULT_PREDICTIONS = 800_000
DEFAULT_VALUES = 1 << 21
DEFAULT_ROWS = 2000


class Interactions(Result, frozen=True, kw_only=True):
    features: tuple[str, ...]
    outputs: tuple[str, ...]
    scale: Scale
    rows: np.ndarray
    background: np.ndarray
    base: np.ndarray  # (outputs)
    values: np.ndarray  # (rows, features, features, outputs): symmetric, and a line sums to the Shapley value
    stderr: np.ndarray | None  # like `values`; none when they are exact
    predictions: np.ndarray  # (rows, outputs)
    algorithm: Algorithm


class InteractionsSettings(Settings[Interactions], frozen=True):
    rows: Rows = None
    background: Background = None
    scale: Scale = "response"
    groups: Groups = {}
    algorithm: Literal["auto", "exact", "sampled"] = "auto"
    walks: Annotated[int, Meta(ge=1, le=256)] | None = None  # draws for each background row, when sampled
    limit: Annotated[int, Meta(ge=1)] | None = None  # how many rows of a cohort or the table; by default, by cost
    seed: Seed = 0


def is_black_box(study: Study, scale: Scale) -> bool:
    """Neither a sum of trees nor linear, so that every Shapley value costs predictions."""
    return not study.model.trees(scale) and study.model.terms(study.data.take([0]), scale) is None


@method("interactions")
def interactions(study: Study, settings: InteractionsSettings) -> Interactions:
    model, data, scale = study.model, study.data, settings.scale
    count = len(players(data, settings.groups)[0])
    way, most = ("exact", MOST_EXACT_PLAYERS) if settings.algorithm == "exact" else ("sampled", MOST_SAMPLED_PLAYERS)
    if count > most and (settings.algorithm == "sampled" or is_black_box(study, scale)):
        raise Refusal(
            f"Without trees, {way} interactions are limited to {most} players, and there are {count}. "
            "Put features into `groups`."
        )
    alone = ShapSettings(**asdict(settings))
    first = shap(study, replace(alone, rows=(0,)))  # settles the algorithm and the background
    background, outputs = first.background, len(first.outputs)
    draws = max(settings.walks or -(-DRAWS // len(background)), 2 if len(background) == 1 else 1)
    calls = len(background) * (1 << count if first.algorithm == "exact" else draws * (count + 1) ** 2)
    trees = model.trees(scale) if first.algorithm == "tree" else None
    if trees:
        affordable = DEFAULT_TREE_NANOSECONDS / trees.work(len(background))
    else:
        affordable = DEFAULT_ROWS if first.algorithm == "linear" else DEFAULT_PREDICTIONS / calls
    affordable = max(min(affordable, DEFAULT_ROWS), 300 if trees else 30)
    affordable = max(min(affordable, DEFAULT_VALUES / count**2 / outputs), 1)
    rows = study.select(settings.rows, settings.limit or int(affordable), settings.seed)
    if len(rows) * count**2 * outputs > MOST_VALUES:
        raise Refusal("These values would take over 1 GiB. Ask for fewer rows, or put features into `groups`.")

    if trees:
        others, owners = background_frame(study, background), players(data, settings.groups)[1]
        values, stderr = np.empty((len(rows), count, count, outputs)), None
        for part in study.chunks(len(rows), 4 * affordable, "Computing interactions"):
            values[part] = trees.interactions(data.take(rows[part]), others, scale, owners)
        predictions, caveats = model.predict(data.take(rows), scale=scale), first.caveats
    else:
        whole = shap(study, replace(alone, rows=tuple(rows.tolist())))
        values, stderr = _from_predictions(study, settings, whole, draws, calls)
        predictions, caveats = whole.predictions, whole.caveats
    return Interactions(
        features=first.features,
        outputs=first.outputs,
        scale=scale,
        rows=rows,
        background=background,
        base=first.base,
        values=values,
        stderr=stderr,
        predictions=predictions,
        algorithm=first.algorithm,
        caveats=caveats,
    )


def _from_predictions(
    study: Study, settings: InteractionsSettings, whole: Shap, draws: int, calls: int
) -> tuple[np.ndarray, np.ndarray | None]:
    """The pairs' values, and on the diagonal what they leave of the Shapley values."""
    count, outputs = whole.values.shape[1:]
    owners, others = players(study.data, settings.groups)[1], background_frame(study, whole.background)
    values = np.zeros((len(whole.rows), count, count, outputs))
    variances = np.zeros_like(values)
    paired = len(whole.rows) if whole.algorithm != "linear" and count > 1 else 0
    for part in study.chunks(paired, (1 << 18) / calls, "Computing interactions"):
        donors = pd.concat([study.data.take(whole.rows[part]), others], ignore_index=True)
        own, rest = np.split(np.arange(len(donors), dtype=np.min_scalar_type(len(donors))), [-len(others)])
        differs = shapley.differing(donors, len(own), owners, study.model.reads())

        def predict(picks: np.ndarray, donors: pd.DataFrame = donors) -> np.ndarray:
            return study.model.predict(donors, picks, settings.scale)

        if whole.stderr is None:
            values[part] = pairs.exact(predict, own, rest, differs, owners, outputs)
            continue
        for k, row in enumerate(whole.rows[part]):
            generator = np.random.default_rng([settings.seed, row, 1])
            found = pairs.sampled(predict, own[k], rest, differs[k], owners, outputs, generator, draws)
            values[part.start + k], variances[part.start + k] = found
    each = np.arange(count)
    values[:, each, each] = whole.values - values.sum(axis=2)
    if whole.stderr is None:
        return values, None
    variances[:, each, each] += whole.stderr**2
    return values, np.sqrt(variances)
