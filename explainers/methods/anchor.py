"""An IF-THEN rule under which one row's prediction holds, or the score of a rule that is given."""

from typing import Annotated

import numpy as np
from msgspec import Meta

from explainers.anchors.bounds import kl_bounds
from explainers.anchors.sampling import CELLS_PER_CALL, Sampler, conformed
from explainers.anchors.search import Search
from explainers.counterfactuals.constraints import Bound
from explainers.counterfactuals.ladders import ladders_of
from explainers.goals import Goal, answer_for, answers, census
from explainers.registry import Caveat, Output, Result, Seed, Settings, method
from explainers.selection import Condition
from explainers.study import Study
from models.errors import Refusal

FRESH_SAMPLES = 2000
BETA_95 = 1.92  # half the 95% point of chi-squared, which makes the bounds a likelihood-ratio interval


class Anchor(Result, frozen=True, kw_only=True):
    row: int
    goal: Goal  # what the rule is to hold: the row's decision, or a range
    rule: tuple[Condition, ...]
    applies: bool  # whether the row meets the rule
    precision: float  # on fresh samples, which the search has not seen
    interval: tuple[float, float]
    samples: int
    reached: bool  # whether that is the wanted precision or more
    coverage: float  # the share of the table that meets the rule
    matching: int
    real_precision: float | None  # on real rows that meet the rule
    real_interval: tuple[float, float] | None
    real_rows: int  # how many of them were predicted
    base_rate: float  # the share of all rows with this outcome
    predictions: int  # how many the search used


class AnchorSettings(Settings[Anchor], frozen=True):
    row: int
    precision: Annotated[float, Meta(ge=0.5, le=0.99)] = 0.95
    rule: Annotated[tuple[Condition, ...], Meta(max_length=100)] | None = None  # to score, in place of a search
    output: Output = None  # with `low` and `high`, for a model that predicts numbers
    low: Bound = None
    high: Bound = None
    threshold: float | None = None
    budget: Annotated[int, Meta(ge=1000, le=1_000_000)] = 20_000  # predictions, after which no rule is made longer
    seed: Seed = 0


@method("anchor")
def anchor(study: Study, settings: AnchorSettings) -> Anchor:
    data, goal, rule, predictions = study.data, _goal(study, settings), settings.rule, 0
    searching, measuring = np.random.default_rng([settings.seed, settings.row]).spawn(2)
    if rule is None:
        sampler = Sampler(study, settings.row, goal, searching)
        found = Search(study, sampler, settings.precision, settings.budget).run()
        rule = tuple(each for j, clause in found for each in clause.conditions(ladders_of(study)[j]))
        predictions = sampler.predictions

    meeting = _meeting(study, rule)
    matches = np.logical_and.reduce([np.ones(len(data), bool), *meeting.values()])
    fresh, known = _fresh(study, goal, meeting, measuring), census(study, goal.threshold)
    outcomes = goal.met(study.model, known.values, known.decisions)
    real, reached = outcomes[matches[known.rows]], bool(fresh.mean() >= settings.precision)
    text = f"The wanted precision of {settings.precision:.0%} was not reached."
    return Anchor(
        row=settings.row,
        goal=goal,
        rule=rule,
        applies=bool(matches[settings.row]),
        precision=float(fresh.mean()),
        interval=_interval(fresh),
        samples=len(fresh),
        reached=reached,
        coverage=float(matches.mean()),
        matching=int(matches.sum()),
        real_precision=float(real.mean()) if len(real) else None,
        real_interval=_interval(real) if len(real) else None,
        real_rows=len(real),
        base_rate=float(outcomes.mean()),
        predictions=predictions,
        caveats=() if reached else (Caveat("precision-not-reached", text),),
    )


def _goal(study: Study, settings: AnchorSettings) -> Goal:
    about, low, high = study.model.about, settings.low, settings.high
    values, decisions = answer_for(study, settings.row, settings.threshold)
    if decisions is not None:
        if (low, high) != (None, None):
            raise Refusal("An anchor holds a classifier's decision. A range is for a model that predicts numbers.")
        return Goal(output=int(decisions[0]), decision=True, threshold=settings.threshold)
    output = about.choice(settings.output)
    if (low, high) == (None, None):
        low, high = census(study, settings.threshold).around(study.model, output, about.pick(values, output)[0])
    return Goal(output=output, low=low, high=high)


def _meeting(study: Study, rule: tuple[Condition, ...]) -> dict[int, np.ndarray]:
    """For each feature in the rule, the rows that meet its conditions."""
    meeting: dict[int, np.ndarray] = {}
    for condition in rule:
        j = study.data.position(condition.feature)
        meeting[j] = condition.holds(study.data.column(condition.feature)) & meeting.get(j, True)
        if not meeting[j].any():
            raise Refusal(f"No row meets the conditions on {condition.feature!r}, so there is no value to try.")
    return meeting


def _fresh(study: Study, goal: Goal, meeting: dict[int, np.ndarray], rng: np.random.Generator) -> np.ndarray:
    data, hits = study.data, []
    for part in study.chunks(FRESH_SAMPLES, CELLS_PER_CALL / len(data.names), "Measuring the rule"):
        rows = rng.integers(len(data), size=part.stop - part.start)
        picks = np.repeat(rows[:, None], len(data.names), axis=1)
        for j, meets in meeting.items():
            picks[:, j] = conformed(rows, meets, rng.random(len(rows)))
        hits.append(goal.met(study.model, *answers(study.model, data.frame, picks, goal.threshold)))
    return np.concatenate(hits)


def _interval(hits: np.ndarray) -> tuple[float, float]:
    low, high = kl_bounds(np.array([hits.sum()]), np.array([len(hits)]), BETA_95)[:, 0].tolist()
    return low, high
