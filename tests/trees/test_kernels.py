"""The kernels against enumeration, on random trees."""

from math import factorial

import numpy as np
import pytest

from models.trees import compiling, lookup, predicting, shapley, warm_up
from models.trees.flat import Flat, Malformed
from tests.trees.truth import coalition_worths, interaction_values, shapley_values

LEVELS = 5


def random_trees(rng, trees, splits, columns, width=1, outputs=1, chain=False):
    """As a host sends them. Every third column is split by sets; a chain asks about each column in turn."""
    size = trees * (2 * splits + 1)
    left, right, column = np.full(size, -1), np.full(size, -1), rng.integers(columns, size=size)
    roots = np.arange(trees) * (2 * splits + 1)
    for root in roots:
        leaves, unused = [root], list(root + 1 + rng.permutation(2 * splits))
        for k in range(splits):
            node = leaves.pop(-1 if chain else rng.integers(len(leaves)))
            right[node], left[node] = unused.pop(), unused.pop()
            leaves += [right[node], left[node]]
            column[node] = k % columns if chain else column[node]
    by_set = np.flatnonzero((left >= 0) & (column % 3 == 2) & (not chain))
    sets = [np.flatnonzero(rng.random(LEVELS - 1) < 0.6) for _ in by_set]
    whole = {
        "roots": roots,
        "output": rng.integers(outputs - width + 1, size=trees),
        "left": left,
        "right": right,
        "column": column,
        "set_nodes": by_set,
        "set_sizes": [len(codes) for codes in sets],
        "set_codes": np.concatenate([[], *sets]),
    }
    return {name: np.array(values, np.int32) for name, values in whole.items()} | {
        "threshold": np.zeros(size) if chain else rng.integers(LEVELS - 1, size=size).astype(float),
        "missing_left": rng.random(size) < 0.5,
        "count": np.ones(size, np.float32),
        "value": rng.normal(size=(size, width)) * (rng.random((size, width)) < 0.8),
        "divisor": 2,
    }


def random_rows(rng, rows, columns):
    return np.where(rng.random((rows, columns)) < 0.15, np.nan, rng.integers(LEVELS, size=(rows, columns)))


def plain_sums(read, rows, outputs):
    sets = dict(zip(read["set_nodes"], np.split(read["set_codes"], read["set_sizes"].cumsum()), strict=False))
    totals = np.zeros((len(rows), outputs))
    for root, output in zip(read["roots"], read["output"], strict=True):
        waiting = [(root, np.arange(len(rows)))]
        for node, here in waiting:
            if read["left"][node] < 0:
                totals[here, output : output + read["value"].shape[1]] += read["value"][node]
            elif len(here):
                values = rows[here, read["column"][node]]
                left = np.isin(values, sets[node]) if node in sets else values <= read["threshold"][node]
                left[np.isnan(values)] = read["missing_left"][node]
                waiting += [(read["left"][node], here[left]), (read["right"][node], here[~left])]
    return totals / read["divisor"]


class Random:
    def __init__(self, seed, rows=150, splits=None):
        self.rng = rng = np.random.default_rng(seed)
        self.features = rng.integers(1, 9)
        columns, width = self.features + rng.integers(4), rng.choice([1, 1, 2, 3])
        self.outputs = width + rng.choice([0, 2])
        splits = rng.choice([0, 1, 6, 20, 400]) if splits is None else splits
        self.read = random_trees(rng, 3, splits, columns, width, self.outputs)
        if width == self.outputs == 2:
            self.read["value"][:, 0] = 1 - self.read["value"][:, 1]
        self.owner, self.rows = rng.permutation(columns) % self.features, random_rows(rng, rows, columns)
        self.flat = Flat(self.read, self.owner, self.outputs)
        self.matrix = self.flat.prepared(self.rows.T)

    def predict(self, picks):
        return plain_sums(self.read, self.rows[picks[:, self.owner], np.arange(len(self.owner))], self.outputs)


@pytest.mark.parametrize("seed", range(25))
def test_sums_and_sweeps_match_a_plain_walk(seed):
    case = Random(seed)
    picks = case.rng.integers(150, size=(700, case.features))
    np.testing.assert_allclose(predicting.Donors(case.flat, case.matrix).sums(picks), case.predict(picks), atol=1e-12)

    picks = np.tile(np.arange(5)[:, None, None], (1, 130, case.features))
    picks[:, :, 0] = range(20, 150)
    curves = predicting.swept_sums(case.flat, case.matrix[:, :5], 0, case.matrix[:, 20:])
    np.testing.assert_allclose(curves.reshape(650, -1), case.predict(picks.reshape(650, -1)), atol=1e-12)


@pytest.mark.parametrize("splits", [0, 1, 9, 63])
@pytest.mark.parametrize("seed", range(6))
def test_lookup_tables_give_the_walks_sums_to_the_last_bit(splits, seed):
    case = Random(seed, splits=splits)
    donors, picks = predicting.Donors(case.flat, case.matrix), case.rng.integers(150, size=(700, case.features))
    walked = donors.sums(picks)
    assert donors.tables is None
    donors.rows_until_tables = 0
    np.testing.assert_array_equal(donors.sums(picks), walked)
    assert donors.tables


def test_a_tree_of_more_than_64_leaves_is_always_walked():
    assert lookup.rows_to_pay_off(Random(0, splits=63).flat, 150) < np.inf
    assert lookup.rows_to_pay_off(Random(0, splits=64).flat, 150) == np.inf


@pytest.mark.parametrize("seed", range(50))
def test_values_and_interactions_match_enumeration(seed, monkeypatch):
    case = Random(seed, rows=300)
    monkeypatch.setattr(shapley, "NARROW", case.rng.choice([0, 16]))
    players = case.rng.permutation(case.features) // case.rng.integers(1, 3)
    others, explained = case.rng.choice([1, 3, 150]), case.rng.choice([1, 2, 50, 200])
    rows, background = case.matrix[:, 100 : 100 + explained], case.matrix[:, :others]
    values, pairs = (shapley.values(case.flat, rows, background, players, pairs) for pairs in (False, True))
    for row in {0, explained - 1}:
        worths = coalition_worths(case.predict, 100 + row, range(others), players)
        np.testing.assert_allclose(values[row], shapley_values(worths), atol=1e-12)
        np.testing.assert_allclose(pairs[row], interaction_values(worths), atol=1e-12)


@pytest.mark.parametrize("columns", [30, 56, 57, 70, 200])
def test_long_paths_match_enumeration_over_the_columns_that_differ(columns):
    rng = np.random.default_rng(columns)
    read = random_trees(rng, 2, columns + 10, columns, chain=True)
    flat, rows = Flat(read, np.arange(columns), 1), np.zeros((24, columns))
    for row in rows:
        row[rng.integers(columns - 20, columns, size=2)] = row[rng.integers(columns)] = 1
    matrix, players = flat.prepared(rows.T), np.arange(columns)
    values, pairs = (shapley.values(flat, matrix[:, 20:], matrix[:, :20], players, pairs) for pairs in (False, True))

    truth, true_pairs = np.zeros((columns, 1)), np.zeros((columns, columns, 1))
    for other in range(20):
        differ = np.flatnonzero(rows[other] != rows[23])  # the rest are null players

        def predict(picks, differ=differ, other=other):
            hybrids = np.tile(rows[other], (len(picks), 1))
            hybrids[:, differ] = rows[picks, differ]
            return plain_sums(read, hybrids, 1)

        worths = coalition_worths(predict, 23, [other], np.arange(len(differ)))
        truth[differ] += shapley_values(worths) / 20
        true_pairs[np.ix_(differ, differ)] += interaction_values(worths) / 20
    np.testing.assert_allclose(values[3], truth, atol=1e-12)
    np.testing.assert_allclose(pairs[3], true_pairs, atol=1e-12)


def test_a_leaf_that_needs_a_hundred_players_has_the_closed_form():
    read = random_trees(np.random.default_rng(0), 1, 100, 100, chain=True)
    leaf = read["roots"][0]
    while read["left"][leaf] >= 0:
        leaf = read["left"][leaf]
    read["value"] = 2.0 * (np.arange(201) == leaf)[:, None]
    row = (np.arange(100) >= 97).astype(float)[:, None]
    values = shapley.values(Flat(read, np.arange(100), 1), row, 1 - row, np.arange(100), False)[0, :, 0]
    np.testing.assert_allclose(values[:97], factorial(96) * factorial(3) / factorial(100))
    np.testing.assert_allclose(values[97:], -factorial(97) * factorial(2) / factorial(100))


def test_threads_and_blocks_change_no_number(monkeypatch):
    rng = np.random.default_rng(0)
    flat = Flat(random_trees(rng, 7, 300, 40), np.arange(40), 1)
    matrix, picks = flat.prepared(random_rows(rng, 500, 40).T), rng.integers(500, size=(999, 40))

    def answers():
        values = shapley.values(flat, matrix, matrix[:, :200], np.arange(40), False)
        return (
            values,
            predicting.Donors(flat, matrix).sums(picks),
            predicting.swept_sums(flat, matrix, 1, matrix[:, :9]),
        )

    monkeypatch.setattr(compiling, "THREADS", 1)
    alone = answers()
    monkeypatch.setattr(compiling, "THREADS", 3)
    monkeypatch.setattr(compiling, "WORTH_A_THREAD", 1)
    monkeypatch.setattr(shapley, "NANOSECONDS_PER_ROUND", 1)
    monkeypatch.setattr(shapley, "MOST_ROWS_PER_BLOCK", 37)
    for one, other in zip(alone, answers(), strict=True):
        np.testing.assert_allclose(one, other, atol=1e-12)
    own = predicting.Donors(flat, matrix).sums(np.repeat(np.arange(500)[:, None], 40, axis=1))
    np.testing.assert_allclose(alone[0].sum(axis=1), own - own[:200].mean(), atol=1e-12)


@pytest.mark.parametrize(
    ("name", "wrong"),
    [
        *[(name, 10**6) for name in ("left", "right", "column", "roots", "output", "set_nodes", "set_sizes")],
        *[(name, -5) for name in ("right", "column", "roots", "output", "set_nodes", "set_sizes")],
        ("left", 0),
        ("roots", 41),
        ("column", 2),
    ],
)
def test_arrays_that_are_not_trees_are_rejected(name, wrong):
    read = random_trees(np.random.default_rng(1), 2, 20, 4)
    assert read["column"][0] != 2
    read[name][0] = wrong
    with pytest.raises(Malformed):
        Flat(read, np.arange(4), 1)


@pytest.mark.parametrize("pick", [-1, 150])
def test_a_pick_outside_the_donors_is_rejected(pick):
    case = Random(0)
    with pytest.raises(IndexError):
        predicting.Donors(case.flat, case.matrix).sums(np.full((1, case.features), pick))


def test_nothing_compiles_after_warming_up():
    warm_up()
    kernels = (predicting.add_leaves, predicting.add_steps, shapley.walk_trees, lookup.rule_out, lookup.add_looked_up)
    for seed in range(6):
        case = Random(seed)
        for rows in (case.matrix[:, :1], case.matrix[:, ::2], np.asfortranarray(case.matrix)):
            shapley.values(case.flat, rows, rows, np.arange(case.features, dtype=np.int8), True)
            predicting.swept_sums(case.flat, rows, np.int32(0), rows)
        predicting.Donors(case.flat, case.matrix).sums(np.broadcast_to(np.uint8(0), (3, case.features)))
    assert [len(kernel.signatures) for kernel in kernels] == [1] * 5


def test_a_kernel_works_where_no_cache_can_be_written(monkeypatch):
    monkeypatch.setattr("numba.core.caching.CacheImpl._locator_classes", [])
    assert compiling.kernel(lambda number: number + 1)(1) == 2


def test_a_long_run_reports_its_progress_between_trees(monkeypatch):
    monkeypatch.setattr(shapley, "NANOSECONDS_PER_ROUND", 1)
    monkeypatch.setattr(compiling, "THREADS", 1)
    case, shares = Random(0, splits=20), []
    shapley.values(case.flat, case.matrix, case.matrix, np.arange(case.features), False, shares.append)
    assert shares == pytest.approx([0, 1 / 3, 2 / 3])
