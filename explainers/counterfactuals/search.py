"""Try each feature alone, evolve combinations on four aims, and pare the best of them down."""

import itertools

import numpy as np

from explainers.counterfactuals.nsga import survivors
from explainers.counterfactuals.space import Space
from explainers.goals import Goal, answers
from explainers.study import Study
from explainers.support import Support, gaps, support_of

SCAN_CELLS, SCAN_PREDICTIONS, CELLS_PER_CALL = 40_000_000, 40_000, 1 << 21
ACTIVE_GENES = 30  # of a wide table, those that did most alone
POPULATION, BROOD, FIRST_BROOD = 48, 240, 480
PLAUSIBLE = 0.9  # a candidate is as plausible as can be when this share of real rows have no nearer neighbour
PRICE_OF_A_CHANGE = 0.15  # of a column's range, where answers are put in order
MOST_SUBSETS, SHORTER_TRIES, SHORTENING_ROUNDS = 6, 8, 8


def distance_to_data(support: Support, points: np.ndarray, origin: np.ndarray) -> np.ndarray:
    """To the nearest real row. The one that the points were made from counts, though the support may not hold it."""
    return np.minimum(support.distance(points), gaps(points, origin).mean(axis=1))


class Search:
    def __init__(self, study: Study, space: Space, goal: Goal, rng: np.random.Generator) -> None:
        self.study, self.space, self.goal, self.rng = study, space, goal, rng
        self.support = support_of(study)
        self.points = self.support.encode(space.donors)
        self.none = np.zeros((1, len(space.genes)), np.int16)
        self.valid = [self.none[:0]]  # every candidate so far that met the goal
        self.seen: set[bytes] = set()
        self.predictions = 0

    def judge(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Whether each meets the goal, and its shortfall."""
        model = self.study.model
        values, decisions = answers(model, self.space.donors, self.space.picks(candidates), self.goal.threshold)
        met = self.goal.met(model, values, decisions)
        self.predictions += len(candidates)
        self.valid.append(candidates[met])
        return met, self.goal.shortfall(model, values)

    def remoteness(self, candidates: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each one's point, and its distance to the nearest real row."""
        points = self.support.mixed(self.points, self.space.picks(candidates))
        return points, distance_to_data(self.support, points, self.points[0])

    def scan(self) -> np.ndarray:
        """Try each option alone, and note its gain. Returns each gene's nearest that meets the goal, nearest first."""
        space, features = self.space, len(self.space.own)
        most = max(min(SCAN_CELLS // features, SCAN_PREDICTIONS) // len(space.genes), 8)
        tried = np.zeros(space.costs.shape, bool)
        for g, (size, turn) in enumerate(zip(space.sizes, space.first_down, strict=True)):
            tried[g, np.linspace(1, size - 1, min(size - 1, most)).round().astype(int)] = tried[g, turn - 1] = True
        tried[0, 0] = True
        genes, options = np.nonzero(tried)
        met, shortfall = np.zeros(tried.shape, bool), np.full(tried.shape, np.inf)
        for part in self.study.chunks(len(genes), CELLS_PER_CALL / features, "Trying each feature"):
            where = genes[part], options[part]
            met[where], shortfall[where] = self.judge(self.space.combined(genes[part, None], options[part, None]))
        self.needed, self.gains = shortfall[0, 0], shortfall[0, 0] - shortfall  # (genes, options)
        self.gains[:, 0] = 0
        costs = np.where(met, space.costs, np.inf)
        enough = np.argsort(costs.min(axis=1), kind="stable")[: met.any(axis=1).sum()]
        return self.space.combined(enough[:, None], costs.argmin(axis=1)[enough, None])

    def evolve(self, examples: np.ndarray, budget: int) -> None:
        """After `scan`. `examples` are candidates to start from, and `budget` counts predictions."""
        self.active = np.argsort(-self.gains.max(axis=1), kind="stable")[:ACTIVE_GENES]
        self.promising = self._promising()
        population, aims = self.none[:0], np.empty((0, 4), np.float32)
        brood = np.vstack([self._greedy(), examples, self._likely(), self._mutated(np.repeat(self.none, 40, axis=0))])
        spent = 0
        for _ in range(4 * budget // BROOD + 1):  # a small space runs out of new candidates
            self.study.progress(spent / budget, "Searching for changes")
            brood = self._unseen(brood)[: min(budget - spent, 2 * FIRST_BROOD if not spent else BROOD)]
            if not len(brood):
                return
            spent += len(brood)
            population, aims = np.vstack([population, brood]), np.vstack([aims, self._aims(brood)])
            best = survivors(aims, POPULATION)
            population, aims = population[best], aims[best]
            brood = self._mutated(self._crossed(population, 2 * BROOD))

    def best(self, count: int, alone: np.ndarray) -> np.ndarray:
        """Up to `count` pared candidates that change different features. They include the nearest and `alone[0]`."""
        found = np.vstack(self.valid)
        if not len(found):
            return found
        found = self._cheapest_of_each_kind(found)[:500]
        changed = (found > 0).astype(np.float32)
        found = found[~np.tril((1 - changed) @ changed.T == 0, -1).any(axis=1)]  # it would pare down to a cheaper one
        drafts = np.vstack([found[:3], self._varied(found, count + 2, found[:0])])
        drafts = drafts[(drafts > 0).sum(axis=1) > 1]
        found = self._cheapest_of_each_kind(np.vstack([alone, self.pared(np.unique(drafts, axis=0))]))
        musts = self._cheapest_of_each_kind(np.vstack([alone[:1], found[:1]])[:count])
        chosen = self._varied(found, count, musts)
        return chosen[np.argsort(self._burden(chosen), kind="stable")]

    def pared(self, candidates: np.ndarray) -> np.ndarray:
        """Drop and shorten changes for as long as the goal is still met."""
        candidates, open_ = candidates.copy(), np.arange(len(candidates))
        for turn in itertools.count():
            if not len(open_):
                break
            lesser = [self._lesser(candidates[k], turn < SHORTENING_ROUNDS) for k in open_]
            owners, trials = np.repeat(open_, list(map(len, lesser))), np.vstack(lesser)
            met = self.judge(trials)[0]
            owners, trials = owners[met], trials[met]
            order = np.lexsort((self.space.cost(trials), (trials > 0).sum(axis=1)))
            open_, first = np.unique(owners[order], return_index=True)
            candidates[open_] = trials[order[first]]
        return candidates

    def _lesser(self, candidate: np.ndarray, shorten: bool) -> np.ndarray:
        genes = np.flatnonzero(candidate)
        if len(genes) <= MOST_SUBSETS:
            kept = np.arange((1 << len(genes)) - 1)[:, None] >> np.arange(len(genes)) & 1
        else:
            kept = np.vstack([1 - np.eye(len(genes), dtype=int), np.tri(len(genes), k=-1, dtype=int)])
        trials = [self.space.combined(np.broadcast_to(genes, kept.shape), candidate[genes] * kept)]
        for gene, first in zip(genes, self.space.side(genes, candidate[genes])[0], strict=True):
            if shorten and self.space.costs[gene, first] < self.space.costs[gene, candidate[gene]]:
                back = np.unique(((candidate[gene] - first) ** np.linspace(0, 1, SHORTER_TRIES)).round())
                trials.append(np.repeat(candidate[None], len(back), axis=0))
                trials[-1][:, gene] -= back.astype(np.int16)
        return np.vstack(trials)

    def _aims(self, candidates: np.ndarray) -> np.ndarray:
        met, shortfall = self.judge(candidates)
        near_enough = self.support.usual[int(PLAUSIBLE * len(self.support.usual))]
        aims = (
            np.where(met, 0, np.maximum(shortfall, 1e-30)),
            self.space.cost(candidates),
            self.space.changed(candidates),
            np.maximum(self.remoteness(candidates)[1], near_enough),
        )
        return np.stack(aims, axis=1, dtype=np.float32)

    def _unseen(self, candidates: np.ndarray) -> np.ndarray:
        fresh = {key: k for k, each in enumerate(candidates) if (key := each.tobytes()) not in self.seen}
        self.seen.update(fresh)
        return candidates[list(fresh.values())]

    def _promising(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Options that alone gained more than any cheaper one of their gene, and the chance of drawing each."""
        order = np.argsort(self.space.costs[self.active], axis=1, kind="stable")
        gains = np.take_along_axis(self.gains[self.active], order, axis=1)
        rank, place = np.nonzero(np.diff(np.maximum.accumulate(gains, axis=1), axis=1) > 0)
        if not len(rank):  # the model is flat here
            return self.active, np.ones(len(self.active), int), np.full(len(self.active), 1 / len(self.active))
        genes, options = self.active[rank], order[rank, place + 1]
        worth = (self.gains[genes, options] / self.space.costs[genes, options]) ** 0.5 / np.bincount(rank)[rank] ** 0.5
        return genes, options, worth / worth.sum()

    def _draw(self, *shape: int) -> tuple[np.ndarray, np.ndarray]:
        genes, options, chances = self.promising
        drawn = np.minimum(np.searchsorted(chances.cumsum(), self.rng.random(shape)), len(genes) - 1)
        return genes[drawn], options[drawn]

    def _greedy(self) -> np.ndarray:
        """The best option of the best gene, of the best two, and so on: these reach any goal that a sum can."""
        genes = np.broadcast_to(self.active, (len(self.active),) * 2)
        return self.space.combined(genes, np.tril(self.gains.argmax(axis=1)[genes]))

    def _likely(self) -> np.ndarray:
        """Of many random combinations, those whose gains add up to most for their cost."""
        genes, options = self._draw(8 * FIRST_BROOD, 4)
        options[np.arange(4) >= self.rng.choice([2, 2, 2, 3, 3, 4], (len(genes), 1))] = 0
        candidates = self.space.combined(genes[:, ::-1], options[:, ::-1])
        by_cost = candidates[np.argsort(self.space.cost(candidates), kind="stable")]
        gains = self.gains[np.arange(len(self.gains)), by_cost].sum(axis=1)
        miss = abs(gains - 1.2 * self.needed).reshape(-1, 64)
        return by_cost[(np.argsort(miss, axis=1)[:, :8] + 64 * np.arange(len(miss))[:, None]).ravel()]

    def _crossed(self, population: np.ndarray, count: int) -> np.ndarray:
        """The population is in order, so a tournament of two is won by the lower position."""
        mothers, fathers = population[self.rng.integers(len(population), size=(2, 2, count)).min(axis=0)]
        return np.where(self.rng.random(mothers.shape) < self.rng.choice([0, 0.5], (count, 1)), fathers, mothers)

    def _mutated(self, candidates: np.ndarray) -> np.ndarray:
        """Changes slide or are dropped, and most candidates gain one."""
        rng, space = self.rng, self.space
        rows, genes = np.nonzero(candidates)
        options = candidates[rows, genes]
        first, last = space.side(genes, options)
        slid = np.minimum(first + (options - first + 0.5) * rng.lognormal(0, 0.5, len(rows)), last)
        fate = rng.random(len(rows))
        candidates[rows, genes] = np.where(fate < 0.2, 0, np.where(fate < 0.5, slid, options))

        count, kind = len(candidates), rng.random(len(candidates))
        genes, options = self._draw(count)
        anywhere = self.active[rng.integers(len(self.active), size=count)]
        genes = np.where(kind < 0.35, genes, anywhere)
        first, last = space.side(genes, rng.integers(1, space.sizes[genes]))
        options = np.where(kind < 0.35, options, first + (last - first + 1) * rng.random(count) ** 3)
        gaining = np.flatnonzero(kind < 0.7)
        candidates[gaining, genes[gaining]] = options[gaining]
        return candidates

    def _cheapest_of_each_kind(self, candidates: np.ndarray) -> np.ndarray:
        """One for each set of changed genes, the cheapest first."""
        candidates = candidates[np.argsort(self.space.cost(candidates), kind="stable")]
        kinds = np.packbits(candidates > 0, axis=1)
        return candidates[np.sort(np.unique(kinds.view(f"V{kinds.shape[1]}"), return_index=True)[1])]

    def _burden(self, candidates: np.ndarray) -> np.ndarray:
        """Distance and the number of changes in one figure, which doubles where there is no data nearby."""
        price = PRICE_OF_A_CHANGE * self.space.changed(candidates) / len(self.space.own)
        return (self.space.cost(candidates) + price) * (1 + self.support.far(*self.remoteness(candidates)))

    def _varied(self, candidates: np.ndarray, count: int, chosen: np.ndarray) -> np.ndarray:
        """Add the least burdensome, where changing the same genes as one already chosen counts against it."""
        burden, changed = self._burden(candidates), candidates > 0
        while len(chosen) < count:
            taken = chosen > 0
            shared = (changed[:, None] & taken).sum(axis=2) / (changed[:, None] | taken).sum(axis=2)
            likeness = shared.max(axis=1, initial=0)
            if (likeness == 1).all():
                break
            chosen = np.vstack(
                [chosen, candidates[np.where(likeness < 1, burden * (1 + 3 * likeness), np.inf).argmin()]]
            )
        return chosen
