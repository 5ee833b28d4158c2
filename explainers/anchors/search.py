"""Beam search over rules, with KL-LUCB to choose the beam. A rule that is precise enough is then widened."""

import numpy as np

from explainers.anchors.bounds import exploration_rate, kl_bounds
from explainers.anchors.rules import Clause, Rule, first_clauses, refitted, with_clause
from explainers.anchors.sampling import MOST_SAMPLES, Sampler
from explainers.counterfactuals.ladders import ladders_of
from explainers.study import Study

BEAM, FIRST_BATCH, BATCH = 2, 24, 48
RISK, TOLERANCE = 0.1, 0.15  # of choosing a beam that is worse than another by more than the tolerance
CONTENDERS, TURNS = 6, 5  # outsiders sampled at each turn of KL-LUCB, which saves calls to the model
ACTIVE_FEATURES, SCREENING_SAMPLES = 24, 2000
LONGEST, NEARLY, HOPEFULS = 12, 0.04, 12
WORTH_A_CLAUSE = 1.25  # how much wider a longer rule must be
EDGE_SAMPLES = 800
SURE, DOUBT = 2.3, 1.0  # the betas at which a rule is accepted and given up


class Search:
    def __init__(self, study: Study, sampler: Sampler, wanted: float, budget: int) -> None:
        self.study, self.sampler, self.wanted, self.budget = study, sampler, wanted, budget
        self.ladders, self.own = ladders_of(study), sampler.values[:, -1]

    def run(self) -> Rule:
        """The widest rule found to reach the wanted precision, or else the most precise."""
        sampler = self.sampler
        if self._precise(()):
            return ()
        clauses = [
            (j, clause)
            for j in self._active()
            for clause in first_clauses(self.ladders[j], sampler.values[j], self.own[j])
            if sampler.coverage(((j, clause),)) < 1
        ]
        beam: list[Rule] = [()]
        best, widest = None, 0.0
        for _ in range(LONGEST):
            self.study.progress(min(sampler.predictions / self.budget, 1), "Searching for a rule")
            coverage = {rule: sampler.coverage(rule) for rule in self._longer(beam, clauses)}
            rules = sorted((rule for rule in coverage if coverage[rule] > widest), key=lambda rule: -coverage[rule])
            if not rules or sampler.predictions >= self.budget:
                break
            beam = self._most_precise(rules)
            accepted = next(filter(self._precise, self._nearly_precise(rules)[:HOPEFULS]), None)
            if accepted is not None:
                best, widest = accepted, WORTH_A_CLAUSE * coverage[accepted]
                rules = [rule for rule in rules if coverage[rule] > widest]
                beam = self._most_precise(rules)[:1]
            # The most precise rules are narrow. A wide one that just falls short may need only a small clause more.
            beam += self._nearly_precise(rules)[: BEAM if best else 1]
        if best is not None:
            return self._widened(best)
        tried = list(sampler.hits)
        return tried[kl_bounds(*sampler.tally(tried), SURE)[0].argmax()]

    def _active(self) -> list[int]:
        """Of a wide table, the features whose own value does most for the prediction in random mixtures."""
        sampler, count = self.sampler, len(self.own)
        if count <= ACTIVE_FEATURES:
            return list(range(count))
        kept = sampler.rng.random((SCREENING_SAMPLES, count), np.float32) < 0.5
        shortfall = sampler.judge(np.where(kept, len(sampler.donors) - 1, sampler.rows[: len(kept), None]))[1]
        return np.argsort((shortfall - shortfall.mean()) @ kept, kind="stable")[:ACTIVE_FEATURES].tolist()

    def _longer(self, beam: list[Rule], clauses: list[tuple[int, Clause]]) -> list[Rule]:
        longer = [
            with_clause(rule, j, clause.within(dict(rule).get(j, clause))) for rule in beam for j, clause in clauses
        ]
        return [rule for rule in longer if rule not in self.sampler.hits]

    def _most_precise(self, rules: list[Rule]) -> list[Rule]:
        """KL-LUCB: sample the weakest leader and the strongest outsiders until their bounds have nearly parted."""
        sampler = self.sampler
        sampler.extend([rule for rule in rules if rule not in sampler.hits], FIRST_BATCH)
        if len(rules) <= BEAM:
            return rules
        for turn in range(1, TURNS + 1):
            hits, tries = sampler.tally(rules)
            leaders, outsiders = np.split(np.argsort(-hits / tries, kind="stable"), [BEAM])
            lower, upper = kl_bounds(hits, tries, exploration_rate(len(rules), turn, RISK))
            if upper[outsiders].max() - lower[leaders].min() <= TOLERANCE:
                break
            contenders = outsiders[np.argsort(-upper[outsiders], kind="stable")[:CONTENDERS]]
            sampler.extend([rules[k] for k in (*leaders, *contenders)], BATCH)
        return [rules[k] for k in np.argsort(-kl_bounds(*sampler.tally(rules), SURE)[0], kind="stable")[:BEAM]]

    def _nearly_precise(self, rules: list[Rule]) -> list[Rule]:
        hits, tries = self.sampler.tally(rules)
        return [rule for rule, near in zip(rules, hits >= (self.wanted - NEARLY) * tries, strict=True) if near]

    def _precise(self, rule: Rule) -> bool:
        """Sample until the bounds say which side of the wanted precision it is on. One that stays unclear fails."""
        hits, tries = self.sampler.tally([rule])
        while True:
            if tries[0] >= 2 * BATCH:
                if kl_bounds(hits, tries, SURE)[0] >= self.wanted:
                    return True
                if kl_bounds(hits, tries, DOUBT)[1] < self.wanted + 0.2 * (1 - self.wanted) or tries[0] >= MOST_SAMPLES:
                    return False
            hits, tries = self.sampler.extend([rule], max(int(tries[0]) // 2, 2 * BATCH))

    def _widened(self, rule: Rule) -> Rule:
        """Drop each clause, or move its limits, where the rule stays precise enough. The narrowest goes first."""
        sampler = self.sampler
        for feature, clause in sorted(rule, key=lambda pair: sampler.coverage(with_clause(rule, pair[0], None)))[::-1]:
            without = with_clause(rule, feature, None)
            if (missing := EDGE_SAMPLES - int(sampler.tally([without])[1][0])) > 0:
                sampler.extend([without], missing)
            hits = sampler.hits[without]
            values = sampler.values[feature, sampler.rows[: len(hits)]]
            spare = 1 - self.wanted
            trials = [
                refitted(self.ladders[feature], clause, self.own[feature], values, hits, self.wanted + share * spare)
                for share in (0.35, 0.6)
            ]
            rule = next(filter(self._precise, (with_clause(rule, feature, each) for each in (None, *trials))), rule)
        return rule
