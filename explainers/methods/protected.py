"""Evidence about a protected column: rates by group, and what changes when only that column does."""

import numpy as np
from msgspec import Struct

from explainers.features import cells, kind_of
from explainers.grids import grid_of
from explainers.methods.ice import sweep
from explainers.rates import Estimate, apart, mean_of, measures
from explainers.registry import Output, Result, Seed, Settings, method
from explainers.selection import Rows
from explainers.study import Study
from explainers.subgroups import Rule, bands, covered
from models.description import Value
from models.errors import Inapplicable

RANGES, LEVELS = 4, 8
FEWEST_IN_GROUP = 20  # for a group to count as the highest or lowest
MOST_ROWS, CELLS = 10_000, 2_000_000
# A lean is worth a mention from this share of decisions, or this share of the predictions' standard deviation.
MATERIAL_FLIPS, MATERIAL_SHIFT = 0.01, 0.05


class Group(Struct, frozen=True):
    rule: Rule
    measures: dict[str, Estimate]


class GroupRates(Result, frozen=True, kw_only=True):
    groups: tuple[Group, ...]
    measure: str  # the main one: the selection rate, or else the mean prediction
    lowest: int  # of the groups, by that measure
    highest: int
    differing: tuple[str, ...]  # the measures on which some two groups differ beyond chance


class GroupRatesSettings(Settings[GroupRates], frozen=True):
    column: str
    rows: Rows = None
    output: Output = None
    threshold: float | None = None


@method("group_rates")
def group_rates(study: Study, settings: GroupRatesSettings) -> GroupRates:
    rows = study.select(settings.rows)
    column = study.data.column(settings.column).take(rows).reset_index(drop=True)
    members = {rule: rows[covered(rule, column.to_frame())] for rule in bands(column, RANGES, LEVELS)}
    members = {rule: inside for rule, inside in members.items() if len(inside)}
    if len(members) < 2:
        raise Inapplicable(f"These rows all have the same {settings.column}, so there are no groups to compare.")
    found = measures(study, list(members.values()), settings.output, settings.threshold)
    main = "selection_rate" if "selection_rate" in found[0] else "prediction"
    ranked = sorted(range(len(found)), key=lambda k: found[k][main].value)
    large = [k for k in ranked if found[k][main].count >= FEWEST_IN_GROUP]
    ranked = large if len(large) > 1 else ranked
    couples = [(one, other) for k, one in enumerate(found) for other in found[:k]]
    differing = {
        name: None
        for one, other in couples
        for name in one
        if name in other and apart(one[name], other[name], len(couples))
    }
    groups = tuple(map(Group, members, found))
    return GroupRates(groups=groups, measure=main, lowest=ranked[0], highest=ranked[-1], differing=tuple(differing))


class Flips(Result, frozen=True, kw_only=True):
    rows: np.ndarray
    values: tuple[Value, ...]  # what every row was given in turn
    predictions: np.ndarray  # (values): the mean with each
    selection_rates: np.ndarray | None
    lowest: int  # of the values, by mean prediction
    highest: int
    shift: Estimate  # of a row's prediction, from the lowest value to the highest
    gained: int  # rows that get the chosen class with the highest value, and not with the lowest
    lost: int
    flipped: Estimate | None  # the share of rows whose own decision changes with some value
    flipped_rows: np.ndarray
    leans: bool  # the change goes one way, beyond chance and by a material amount


class FlipsSettings(Settings[Flips], frozen=True):
    column: str
    rows: Rows = None
    output: Output = None
    threshold: float | None = None
    seed: Seed = 0


@method("flips")
def flips(study: Study, settings: FlipsSettings) -> Flips:
    model, data, column = study.model, study.data, study.data.column(settings.column)
    if settings.column not in data.names:
        raise Inapplicable(f"The model is not given {settings.column}, so changing it alone changes nothing.")
    if kind_of(column) in ("number", "date") and column.nunique() > LEVELS:  # the middle of each range
        known = column.dropna().sort_values()
        grid = known.iloc[((np.arange(RANGES) + 0.5) / RANGES * len(known)).astype(int)].drop_duplicates()
    else:
        grid = grid_of(column.dropna().reset_index(drop=True), LEVELS)[0]
    if len(grid) < 2:
        raise Inapplicable(f"{settings.column} has only one common value, so there is none to change it to.")
    grid = grid.reset_index(drop=True)
    rows = study.select(settings.rows, min(MOST_ROWS, CELLS // len(data.names)), settings.seed)
    frame = data.take(rows)
    answers, own = sweep(study, frame, data.position(settings.column), grid, "response"), model.predict(frame)
    chosen = model.about.pick(answers, settings.output)
    lowest, highest = np.argsort(chosen.mean(axis=0), kind="stable")[[0, -1]]
    shift = mean_of(chosen[:, highest] - chosen[:, lowest])

    rates, flipped, gained, lost = None, np.zeros(len(rows), bool), 0, 0
    leans = shift.low > 0 and shift.value >= MATERIAL_SHIFT * model.about.pick(own, settings.output).std()
    if model.about.task == "classification":
        decisions = np.empty(chosen.shape, int)
        for k in range(len(grid)):
            changed = frame.copy()
            changed[settings.column] = grid.array.take(np.full(len(rows), k))
            decisions[:, k] = model.decide(changed, None, settings.threshold, answers[:, k])
        flipped = (decisions != model.decide(frame, None, settings.threshold, own)[:, None]).any(axis=1)
        selected = decisions == model.about.choice(settings.output)
        net, rates = selected[:, highest].astype(float) - selected[:, lowest], selected.mean(axis=0)
        gained, lost = int((net > 0).sum()), int((net < 0).sum())
        leans = mean_of(net).low > 0 and net.mean() >= MATERIAL_FLIPS
    return Flips(
        rows=rows,
        values=cells(grid),
        predictions=chosen.mean(axis=0),
        selection_rates=rates,
        lowest=lowest,
        highest=highest,
        shift=shift,
        gained=gained,
        lost=lost,
        flipped=None if rates is None else mean_of(flipped),
        flipped_rows=rows[flipped],
        leans=bool(leans),
    )
