"""A short list of if-then rules, and whether the search proved that none of its candidates make a better one."""

from typing import Annotated

import numpy as np
from msgspec import Meta, Struct

from explainers.conditions import answers, opposite, questions
from explainers.contest import Contest, ContestSettings, Estimate, estimate
from explainers.registry import Result, method
from explainers.selection import Condition
from explainers.study import Study
from models.errors import Inapplicable

FEATURES, CUTS = 12, 11


class Rule(Struct, frozen=True):
    conditions: tuple[Condition, ...]  # all must hold; none for the default
    decision: int  # a class, by position
    rows: int  # that no earlier rule took
    right: int


class RuleList(Result, frozen=True, kw_only=True):
    rules: tuple[Rule, ...]  # fitted on all rows; the first that holds decides
    default: Rule
    learns: str
    accuracy: float | None  # against the target, cross-validated
    std: float | None  # between folds
    interval: tuple[float, float] | None
    fidelity: Estimate  # how often it decides as the model does, cross-validated
    optimal: bool  # among all lists of at most `longest` of the candidates
    proved: int  # the length up to which that was proved
    candidates: int
    rows: np.ndarray
    decisions: np.ndarray  # each row's, by the list that did not see it


class RuleListSettings(ContestSettings[RuleList], frozen=True):
    longest: Annotated[int, Meta(ge=1, le=8)] = 4
    penalty: Annotated[float, Meta(ge=0, le=0.5)] = 0.005  # the accuracy that a rule must add to be kept
    budget: Annotated[int, Meta(ge=1, le=20_000)] = 600  # millions of 64-row words that one search may read


@method("rule_list")
def rule_list(study: Study, settings: RuleListSettings) -> RuleList:
    from explainers import rule_search

    if study.model.about.task != "classification":
        raise Inapplicable("A rule list picks a class, and this model predicts a number.")
    contest = Contest(study, settings)
    decisions = np.empty(len(contest.rows), int)
    for train in study.steps(contest.trainings(), "Searching for rule lists"):
        asked = [
            (j, condition)
            for j in contest.shortlist(train, FEATURES)
            for question in questions(contest.frame.iloc[train, j], CUTS)
            for condition in (question, opposite(question))
        ]
        held = answers(contest.frame, [condition for _, condition in asked])
        labels, owners = contest.goal[train], np.array([j for j, _ in asked], int)
        candidates = rule_search.mined(held[train], owners, labels, contest.weights)
        captures = np.array([held[:, list(each)].all(axis=1) for each in candidates], bool).reshape(-1, len(held)).T
        found = rule_search.Found([], settings.longest)
        if candidates:
            limits = settings.penalty, settings.longest, settings.budget * 1_000_000
            found = rule_search.best_list(captures[train], labels, contest.weights, *limits)
        taker = np.c_[captures[:, found.order], np.ones(len(held), bool)].argmax(axis=1)
        tally = np.zeros((len(found.order) + 1, contest.classes), int)
        np.add.at(tally, (taker[train], labels), 1)
        verdicts = (tally * contest.weights).argmax(axis=1)
        decisions[~train] = verdicts[taker[~train]]

    tests = [*(tuple(asked[k][1] for k in candidates[place]) for place in found.order), ()]
    rules = [
        Rule(test, verdict, int(row.sum()), int(row[verdict]))
        for test, verdict, row in zip(tests, verdicts.tolist(), tally, strict=True)
    ]
    score = None if contest.outcome is None else estimate(contest.scores(decisions, contest.outcome))
    by_fold = np.bincount(contest.fold, decisions == contest.outcome) / np.bincount(contest.fold)
    return RuleList(
        rules=tuple(rules[:-1]),
        default=rules[-1],
        learns=contest.learns,
        accuracy=score.value if score else None,
        std=by_fold.std(ddof=1) if score else None,
        interval=(score.low, score.high) if score else None,
        fidelity=estimate(contest.scores(decisions, contest.model)),
        optimal=found.proved == settings.longest,
        proved=found.proved,
        candidates=len(candidates),
        rows=contest.rows,
        decisions=decisions,
    )
