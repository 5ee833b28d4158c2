"""Small changes to one row after which the model gives another outcome."""

from typing import Annotated, Literal

import numpy as np
from msgspec import Meta, Struct

from explainers.counterfactuals.constraints import Bound, Constraint
from explainers.counterfactuals.search import Search
from explainers.counterfactuals.space import Space
from explainers.goals import Goal, answer_for, answers, census
from explainers.registry import Caveat, Output, Result, Seed, Settings, method
from explainers.study import Study
from explainers.support import gaps, support_of
from models.description import Value
from models.errors import Refusal

SLIPS = 50
SLIP_OF_CHANGE, SLIP_OF_SPAN = 0.1, 0.02
EXAMPLES, NEIGHBOURS, MOST_ALONE = 24, 3, 30


class Answer(Struct, frozen=True, kw_only=True):
    changes: dict[str, Value]
    prediction: np.ndarray  # (outputs): the model's own, for the row with these changes
    decision: int | None
    distance: float  # Gower's, from the row
    cost: float  # the same, with each feature weighted by its cost
    far: bool  # there is no data nearby
    robustness: float | None  # the share of small slips that still meet the goal; none if no number can slip


class Counterfactuals(Result, frozen=True, kw_only=True):
    row: int
    goal: Goal
    already: bool = False  # the row meets the goal as it is
    found: tuple[Answer, ...] = ()
    alone: tuple[Answer, ...] = ()  # the nearest answer of each feature that is enough by itself
    neighbours: tuple[int, ...] = ()  # the nearest real rows that meet the goal
    predictions: int = 0  # how many the search used


class CounterfactualSettings(Settings[Counterfactuals], frozen=True):
    row: int
    frozen: tuple[str, ...] = ()
    constraints: dict[str, Constraint] = {}
    together: tuple[tuple[str, ...], ...] = ()
    output: Output = None  # the wanted class, by default any other; or the output that is to reach the range
    low: Bound = None
    high: Bound = None
    direction: Literal["up", "down"] | None = None  # for a number without a range; by default towards the middle
    threshold: float | None = None
    count: Annotated[int, Meta(ge=1, le=10)] = 4
    budget: Annotated[int, Meta(ge=100, le=200_000)] = 2000  # predictions, for combinations of changes
    seed: Seed = 0


@method("counterfactual")
def counterfactual(study: Study, settings: CounterfactualSettings) -> Counterfactuals:
    values, decisions = answer_for(study, settings.row, settings.threshold)
    goal = _goal(study, settings, values, decisions)
    space = Space(study, study.data.take([settings.row]), settings.frozen, settings.constraints, settings.together)
    if goal.met(study.model, values, decisions)[0]:
        return Counterfactuals(row=settings.row, goal=goal, already=True)
    examples = _nearest_meeting(study, goal, settings.row)
    neighbours = tuple(examples[:NEIGHBOURS].tolist())
    if not space.genes:
        caveat = Caveat("nothing-may-change", "No feature can change: each is frozen, constant or free text.")
        return Counterfactuals(row=settings.row, goal=goal, neighbours=neighbours, caveats=(caveat,))

    search = Search(study, space, goal, np.random.default_rng([settings.seed, settings.row]))
    alone = search.pared(search.scan()[:MOST_ALONE])
    alone = alone[np.lexsort((space.cost(alone), space.changed(alone)))]
    search.evolve(space.like(examples), settings.budget)
    best = search.best(settings.count, alone)
    checked = _checked(search, np.vstack([best, alone]), slipping=len(best))
    text = "Some answers were left out, because the model did not repeat them. It may answer differently each time."
    return Counterfactuals(
        row=settings.row,
        goal=goal,
        found=tuple(filter(None, checked[: len(best)])),
        alone=tuple(answer for answer in checked[len(best) :] if answer and len(answer.changes) == 1),
        neighbours=neighbours,
        predictions=search.predictions,
        caveats=() if all(checked) else (Caveat("not-repeated", text),),
    )


def _goal(study: Study, settings: CounterfactualSettings, values: np.ndarray, decisions: np.ndarray | None) -> Goal:
    about, low, high = study.model.about, settings.low, settings.high
    output = about.choice(settings.output)
    if decisions is not None:
        if settings.output is None and not about.binary:
            if (low, high) != (None, None):
                raise Refusal("A range needs a class to go with it. Name one as `output`.")
            return Goal(output=int(decisions[0]), decision=False)
        output = 1 - int(decisions[0]) if settings.output is None else output
        return Goal(output=output, decision=True, low=low, high=high, threshold=settings.threshold)
    if (low, high) == (None, None):
        known, own = census(study, settings.threshold), about.pick(values, output)[0]
        below, above = known.around(study.model, output, own)
        inwards = "up" if own <= np.median(about.pick(known.values, output)) else "down"
        low, high = (above, None) if (settings.direction or inwards) == "up" else (None, below)
    return Goal(output=output, low=low, high=high)


def _nearest_meeting(study: Study, goal: Goal, row: int) -> np.ndarray:
    known, support = census(study, goal.threshold), support_of(study)
    points = study.remember("census points", lambda: support.encode(study.data.take(known.rows)))
    meeting = np.flatnonzero(goal.met(study.model, known.values, known.decisions))
    distances = gaps(points[meeting], support.encode(study.data.take([row]))).sum(axis=1)
    return known.rows[meeting[np.argsort(distances, kind="stable")[:EXAMPLES]]]


def _checked(search: Search, candidates: np.ndarray, slipping: int) -> list[Answer | None]:
    """Ask the model itself about each, and about small slips from the first `slipping`. None is one that failed."""
    if not len(candidates):
        return []
    space, goal, model = search.space, search.goal, search.study.model
    exact = np.tile(space.own, (len(candidates), 1))
    for k, candidate in enumerate(candidates):
        for j, value in space.moves(candidate).items():
            exact[k, j] = value
    slips = np.repeat(exact[:slipping], SLIPS, axis=0)
    movable = np.flatnonzero(space.owners >= 0).tolist()
    loose = [j for j in movable if space.ladders[j].continuous]
    for j in loose:
        slips[:, j] = _slipped(space, j, slips[:, j], search.rng)
    rows = np.vstack([exact, slips])
    frame = space.frame({j: rows[:, j] for j in movable}, len(rows))
    values, decisions = answers(model, frame, None, goal.threshold)
    met, costs = goal.met(model, values, decisions), space.cost(candidates)
    holds, far = met[len(exact) :].reshape(-1, SLIPS).mean(axis=1), search.support.far(*search.remoteness(candidates))
    return [
        Answer(
            changes=space.changes(candidate),
            prediction=values[k],
            decision=None if decisions is None else int(decisions[k]),
            distance=space.distance(candidate),
            cost=float(costs[k]),
            far=bool(far[k]),
            robustness=float(holds[k]) if k < slipping and loose else None,
        )
        if met[k]
        else None
        for k, candidate in enumerate(candidates)
    ]


def _slipped(space: Space, feature: int, values: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A change falls a little short or goes a little far, and a number that should stay drifts."""
    ladder, marks = space.ladders[feature], space.ladders[feature].feature.percentiles
    reach = np.fmax(SLIP_OF_CHANGE * abs(values - space.own[feature]), SLIP_OF_SPAN * (marks[95] - marks[5]))
    slipped = values + ladder.on_grain(reach * rng.uniform(-1, 1, len(values)))
    return slipped.clip(np.fmin(values, marks[0]), np.fmax(values, marks[-1]))
