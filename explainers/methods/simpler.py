"""Would something simpler do? Cross-validated challengers beside the model."""

from collections import defaultdict
from typing import Literal

import msgspec
import numpy as np
from msgspec import Struct

from explainers import challengers
from explainers.branches import Branch
from explainers.contest import Contest, ContestSettings, Estimate, estimate
from explainers.methods.rule_list import RuleList, RuleListSettings
from explainers.refits import Refitter, refit_options
from explainers.registry import Caveat, Result, method
from explainers.study import Study

Kind = Literal["constant", "linear", "tree", "rules"]
Verdict = Literal["matches", "unclear", "worse"]
Comparison = Literal["held out", "refitted", "not run", "impossible", "no target"]
MARGIN = 0.02  # of accuracy or R²: a challenger matches the model when it is surely no further behind


class Challenger(Struct, frozen=True, kw_only=True):
    kind: Kind
    features: tuple[str, ...]  # of the version fitted on all rows
    same_features: int  # in how many folds these were chosen too
    score: Estimate | None  # against the target
    fidelity: Estimate  # against the model
    lead: Estimate | None  # its score minus the model's, when the comparison is fair
    verdict: Verdict | None


class Simpler(Result, frozen=True, kw_only=True):
    metric: Literal["accuracy", "r2"]
    learns: str
    comparison: Comparison
    margin: float  # how far behind a challenger may be and still match
    model: Estimate | None  # the model's score, or its refits'; fair only when held out or refitted
    challengers: tuple[Challenger, ...]  # the simplest first
    tree: tuple[Branch, ...]
    rules: RuleList | None
    rows: np.ndarray

    @property
    def match(self) -> Challenger | None:
        return next((each for each in self.challengers if each.verdict == "matches"), None)


class SimplerSettings(ContestSettings[Simpler], frozen=True):
    trained_on_rows: bool | None = None
    refit: bool = False  # cross-validate copies of the model, unless it has never seen these rows


@method("simpler")
def simpler(study: Study, settings: SimplerSettings) -> Simpler:
    contest, names = Contest(study, settings), study.data.names
    answers: dict[tuple[Kind, int], np.ndarray] = defaultdict(lambda: np.empty_like(contest.goal))
    chosen: dict[tuple[Kind, int], list[set[str]]] = defaultdict(list)
    for train in study.steps(contest.trainings(), "Fitting simpler models"):
        fitted: list[tuple[tuple[Kind, int], np.ndarray, set[str]]] = []
        fitted.append((("constant", 0), challengers.constant(contest, train), set()))
        for subset in challengers.best_subsets(contest, train, 3):
            fitted.append(
                (("linear", len(subset)), challengers.linear(contest, train, subset), {names[j] for j in subset})
            )
        answered, tree = challengers.shallow_tree(contest, train)
        fitted.append((("tree", 0), answered, {branch.test.feature for branch in tree if branch.test}))
        for key, answered, features in fitted:
            answers[key][~train] = answered[~train]
            chosen[key].append(features)

    rules = None
    if contest.classes:
        shared = {name: getattr(settings, name) for name in ContestSettings.__struct_fields__}
        rules = study.result(msgspec.structs.replace(RuleListSettings(), **shared))
        answers["rules", 0] = rules.decisions
        chosen["rules", 0] = [{condition.feature for rule in rules.rules for condition in rule.conditions}]

    comparison, own, caveats = _model_answers(contest, settings)
    benchmark = None if contest.outcome is None else contest.scores(own, contest.outcome)
    entries, margin = [], _margin(contest)
    for key, answered in answers.items():
        scores = None if contest.outcome is None else contest.scores(answered, contest.outcome)
        fair = comparison in ("held out", "refitted")
        lead = estimate(scores - benchmark) if fair and scores is not None and benchmark is not None else None
        *by_fold, final = chosen[key]
        entries.append(
            Challenger(
                kind=key[0],
                features=tuple(name for name in names if name in final),
                same_features=by_fold.count(final),
                score=None if scores is None else estimate(scores),
                fidelity=estimate(contest.scores(answered, contest.model)),
                lead=lead,
                verdict=_verdict(lead, margin) if lead else None,
            )
        )
    return Simpler(
        metric="accuracy" if contest.classes else "r2",
        learns=contest.learns,
        comparison=comparison,
        margin=margin,
        model=None if benchmark is None else estimate(benchmark),
        challengers=tuple(entries),
        tree=tree,
        rules=rules,
        rows=contest.rows,
        caveats=caveats,
    )


def _margin(contest: Contest) -> float:
    """At most a tenth of a guess's errors. Or else, with a rare class, one answer for all would match any model."""
    if not contest.classes or contest.outcome is None:
        return MARGIN
    return min(MARGIN, float(1 - np.bincount(contest.outcome).max() / len(contest.outcome)) / 10)


def _verdict(lead: Estimate, margin: float) -> Verdict:
    return "matches" if lead.low >= -margin else "worse" if lead.high < 0 else "unclear"


def _model_answers(contest: Contest, settings: SimplerSettings) -> tuple[Comparison, np.ndarray, tuple[Caveat, ...]]:
    """Like with like: a model that may have seen these rows must be scored on folds that its copies have not."""
    study = contest.study
    if contest.outcome is None or settings.trained_on_rows is False:
        return "no target" if contest.outcome is None else "held out", contest.model, ()
    seen = f"The model {'was' if settings.trained_on_rows else 'may have been'} trained on these rows"
    if obstacle := refit_options(study).obstacle:
        text = f"No fair comparison is possible. {seen}, which flatters it, and it cannot be refitted: {obstacle}."
        return "impossible", contest.model, (Caveat("unfair-comparison", text),)
    if not settings.refit:
        text = f"{seen}, which flatters it. A fair comparison needs refits."
        return "not run", contest.model, (Caveat("unfair-comparison", text),)
    refitter, answers = Refitter(study), np.empty_like(contest.model)
    for train in study.steps(contest.trainings()[:-1], "Refitting the model"):
        copy = refitter.fit(refitter.completed(contest.rows[train]), settings.seed)
        answers[~train] = contest.answers_of(copy, np.flatnonzero(~train))
    return "refitted", answers, ()
