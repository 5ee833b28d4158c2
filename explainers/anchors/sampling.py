"""Samples under a rule: real rows, in which each value that breaks the rule is replaced by a real one that meets it."""

import numpy as np

from explainers.anchors.rules import MISSING, Clause, Rule
from explainers.features import numbers
from explainers.goals import Goal, answers
from explainers.study import Study

POOL_ROWS, POOL_CELLS = 2048, 2_000_000
MOST_SAMPLES = 2048  # of one rule
CELLS_PER_CALL = 1 << 21


def conformed(rows: np.ndarray, meets: np.ndarray, draws: np.ndarray) -> np.ndarray:
    """One feature's picks: each row itself if it `meets` the rule, else one that does, by `draws` from 0 to 1."""
    others = np.flatnonzero(meets)
    return np.where(meets[rows], rows, others[(draws * len(others)).astype(int)])


class Sampler:
    """Sample `i` of every rule starts from the same row, so rules are compared on equal terms."""

    def __init__(self, study: Study, row: int, goal: Goal, rng: np.random.Generator) -> None:
        self.model, self.goal, self.rng = study.model, goal, rng
        pool = study.select(None, min(POOL_ROWS, POOL_CELLS // len(study.data.names)))
        self.donors = study.data.take(np.append(pool, row))  # the row is last, so that each clause has a donor
        self.values = np.fmax([numbers(column) for _, column in self.donors.items()], MISSING)  # (features, donors)
        self.rows = np.resize(rng.permutation(len(pool)), MOST_SAMPLES).astype(np.int32)
        self.draws: dict[int, np.ndarray] = {}
        self.clauses: dict[tuple[int, Clause], tuple[np.ndarray, np.ndarray]] = {}
        self.hits: dict[Rule, np.ndarray] = {}
        self.salt = rng.integers(1 << 62, size=len(self.values))
        self.judged: dict[int, bool] = {}  # by a hash of the picks
        self.predictions = 0

    def coverage(self, rule: Rule) -> float:
        return float(np.logical_and.reduce([self._clause(pair)[0] for pair in rule]).mean())

    def extend(self, rules: list[Rule], size: int) -> tuple[np.ndarray, np.ndarray]:
        """Give each rule at least `size` more samples, if it has room. Returns their hits and tries so far."""
        step = max(CELLS_PER_CALL // (size * len(self.values)), 1)
        for start in range(0, len(rules), step):
            some = rules[start : start + step]
            batches = [self._picks(rule, size) for rule in some]
            met = self._holds(np.vstack(batches))
            for rule, hits in zip(some, np.split(met, np.cumsum([len(each) for each in batches])), strict=False):
                self.hits[rule] = np.append(self.hits.get(rule, met[:0]), hits)
        return self.tally(rules)

    def tally(self, rules: list[Rule]) -> tuple[np.ndarray, np.ndarray]:
        known = [self.hits.get(rule, ()) for rule in rules]
        return np.array(list(map(np.count_nonzero, known))), np.array(list(map(len, known)))

    def judge(self, picks: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether the prediction holds for each mixed row, and its shortfall."""
        values, decisions = answers(self.model, self.donors, picks, self.goal.threshold)
        self.predictions += len(picks)
        return self.goal.met(self.model, values, decisions), self.goal.shortfall(self.model, values)

    def _holds(self, picks: np.ndarray) -> np.ndarray:
        """A further clause leaves each sample that meets it as it was, so many need no new prediction."""
        keys = (picks @ self.salt).tolist()
        new = {key: k for k, key in enumerate(keys) if key not in self.judged}
        if new:
            self.judged.update(zip(new, self.judge(picks[list(new.values())])[0].tolist(), strict=True))
        return np.array([self.judged[key] for key in keys], bool)

    def _picks(self, rule: Rule, size: int) -> np.ndarray:
        start = len(self.hits.get(rule, ()))
        part = slice(start, start + size)
        picks = np.repeat(self.rows[part, None], len(self.values), axis=1)
        for pair in rule:
            picks[:, pair[0]] = self._clause(pair)[1][part]
        return picks

    def _clause(self, pair: tuple[int, Clause]) -> tuple[np.ndarray, np.ndarray]:
        """The donors that meet it, and each sample's pick."""
        if pair not in self.clauses:
            feature, clause = pair
            if feature not in self.draws:
                self.draws[feature] = self.rng.random(MOST_SAMPLES)
            meets = clause.holds(self.values[feature])
            self.clauses[pair] = meets, conformed(self.rows, meets, self.draws[feature])
        return self.clauses[pair]
