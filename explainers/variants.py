"""Other models that the same training might as well have given."""

from dataclasses import dataclass
from typing import Annotated, Literal, TypeVar

import numpy as np
from msgspec import Meta

from explainers.features import kind_of, numbers, plain
from explainers.refits import FEWEST_ROWS, REFIT_ROWS, Refitter, folds
from explainers.registry import Output, Result, Seed, Settings
from explainers.selection import Groups, sample
from explainers.study import Study
from models.description import Scale
from models.errors import Inapplicable, Refusal
from models.protocol import Model

R = TypeVar("R", bound=Result)
Refit = Literal["seeds", "bootstrap", "folds", "time", "preprocessing"]
REFITS: tuple[Refit, ...] = ("bootstrap", "seeds", "folds", "time", "preprocessing")
MOST_HELD_OUT = 500


class VariedSettings(Settings[R], frozen=True, kw_only=True):
    copies: Annotated[int, Meta(ge=2, le=30)] = 8
    date: str | None = None  # the column that orders time windows; by default the first of dates
    output: Output = None
    scale: Scale = "response"
    groups: Groups = {}
    threshold: float | None = None
    limit: Annotated[int, Meta(ge=FEWEST_ROWS, le=200_000)] = REFIT_ROWS  # rows to fit on
    seed: Seed = 0


@dataclass(frozen=True)
class Copy:
    label: str
    model: Model
    trained: np.ndarray  # its training rows, in order


def held_out(study: Study, seed: int) -> np.ndarray:
    """Rows that no copy is fitted on, so that none is judged on rows that it has learnt by heart."""
    return sample(np.arange(len(study.data)), min(max(len(study.data) // 5, 1), MOST_HELD_OUT), seed + 1)


def copies(study: Study, vary: Refit, settings: VariedSettings) -> list[Copy]:
    """The last set is kept, since going from row to row asks for it again."""
    key = vary, settings.copies, settings.date, settings.limit, settings.seed
    kept = study.memory.get("copies")
    if kept is None or kept[0] != key:
        study.memory.pop("copies", None)
        refitter, made = Refitter(study), []
        for label, rows, seed, swap in study.steps(_plans(refitter, vary, settings), "Refitting the model"):
            rows = refitter.completed(rows)
            made.append(Copy(label, refitter.fit(rows, seed, swap), rows))
        kept = study.memory["copies"] = key, made
    return kept[1]


def _plans(refitter: Refitter, vary: Refit, settings: VariedSettings) -> list[tuple[str, np.ndarray, int, str | None]]:
    """One thing changes at a time: only `seeds` changes the seed."""
    study, count, seed = refitter.study, settings.copies, settings.seed
    free = np.delete(np.arange(len(study.data)), held_out(study, seed))
    pool, rng = sample(study.data.known(free), settings.limit, seed), np.random.default_rng(seed)
    if vary == "seeds":
        return [(f"Seed {k + 1}", pool, seed + k, None) for k in range(count)]
    if vary == "bootstrap":
        return [(f"Sample {k + 1}", rng.choice(pool, len(pool)), seed, None) for k in range(count)]
    if vary == "folds":
        fold = folds(len(pool), count, seed)
        return [(f"Without fold {k + 1}", pool[fold != k], seed, None) for k in range(count)]
    if vary == "preprocessing":
        if not refitter.options.swaps:
            raise Inapplicable("The model has no imputer of numbers and no scaler to exchange.")
        swaps = [
            (swap if swap.endswith("Scaler") else f"Imputing the {swap.replace('_', ' ')}", swap)
            for swap in refitter.options.swaps
        ]
        return [(label, pool, seed, swap) for label, swap in (("As it is", None), *swaps)]
    return [(label, rows, seed, None) for label, rows in _windows(study, pool, settings)]


def _windows(study: Study, pool: np.ndarray, settings: VariedSettings) -> list[tuple[str, np.ndarray]]:
    """Spans of equally many rows, each overlapping the last by half."""
    data = study.data
    dates = (
        str(name) for table in (data.frame, data.extras) for name, each in table.items() if kind_of(each) == "date"
    )
    name = settings.date or next(dates, None)
    if name is None:
        raise Inapplicable("Time windows need a column of dates, and the table has none.")
    column = data.column(name)
    if kind_of(column) not in ("date", "number"):
        raise Refusal(f"{name!r} holds neither dates nor numbers, so it cannot order the rows in time.")
    times = numbers(column.take(pool))
    ordered = pool[np.argsort(times, kind="stable")[: np.count_nonzero(~np.isnan(times))]]
    count = min(settings.copies, 2 * len(ordered) // FEWEST_ROWS - 1)
    if count < 2:
        raise Inapplicable(f"Too few rows have a value of {name} to make two windows of {FEWEST_ROWS}.")
    edges = np.linspace(0, len(ordered), count + 2).astype(int)
    spans = [ordered[edges[k] : edges[k + 2]] for k in range(count)]
    return [(" to ".join(str(plain(column.iloc[row]))[:10] for row in rows[[0, -1]]), rows) for rows in spans]
