"""Simple models to set beside the user's: linear ones on a few features, and a shallow tree."""

import itertools
from collections.abc import Iterator
from typing import Any

import numpy as np

from explainers.branches import Branch
from explainers.conditions import answers, opposite, questions
from explainers.contest import Contest

SHORTLIST = 20
TREE_DEPTH, TREE_CUTS = 3, 31


def constant(contest: Contest, train: np.ndarray) -> np.ndarray:
    """Like the others, it answers for every row."""
    return _decided(contest, np.tile(contest.wanted[train].mean(axis=0), (len(train), 1)))


def best_subsets(contest: Contest, train: np.ndarray, largest: int) -> list[tuple[int, ...]]:
    """For each size, the features with the least squared error, charged for their columns as by Akaike."""
    features = contest.shortlist(train, SHORTLIST)
    blocks = [contest.blocks[j][train] for j in features]
    spans = np.split(np.arange(sum(each.shape[1] for each in blocks)), np.cumsum([each.shape[1] for each in blocks]))
    X, Y = (each - each.mean(axis=0) for each in (np.hstack(blocks), contest.wanted[train]))
    gram, moments, total = X.T @ X + 1e-6 * np.eye(X.shape[1]), X.T @ Y, np.square(Y).sum()

    def cost(subset: tuple[int, ...]) -> float:
        own = np.concatenate([spans[k] for k in subset])
        explained = (np.linalg.solve(gram[own][:, own], moments[own]) * moments[own]).sum()
        return (total - explained) * np.exp(2 * len(own) / len(X))

    sizes = range(1, min(largest, len(features)) + 1)
    best = [min(itertools.combinations(range(len(features)), size), key=cost) for size in sizes]
    return [tuple(features[k] for k in subset) for subset in best]


def linear(contest: Contest, train: np.ndarray, features: tuple[int, ...]) -> np.ndarray:
    from sklearn.linear_model import LogisticRegression, Ridge

    X, goal = np.hstack([contest.blocks[j] for j in features]), contest.goal[train]
    if not contest.classes:
        return Ridge(1e-3).fit(X[train], goal).predict(X)
    if not np.ptp(goal):
        return constant(contest, train)
    fitted = LogisticRegression(C=100, max_iter=200).fit(X[train], goal)
    shares = np.zeros((len(X), contest.classes))
    shares[:, fitted.classes_] = fitted.predict_proba(X)
    return _decided(contest, shares)


def shallow_tree(contest: Contest, train: np.ndarray) -> tuple[np.ndarray, tuple[Branch, ...]]:
    from sklearn.tree import DecisionTreeRegressor

    features = contest.shortlist(train, SHORTLIST)
    asked = [each for j in features for each in questions(contest.frame.iloc[train, j], TREE_CUTS)]
    if not asked:
        return constant(contest, train), ()
    held = answers(contest.frame, asked)
    # Squared error on class indicators is the Gini index, so one kind of tree serves both tasks.
    grower = DecisionTreeRegressor(max_depth=TREE_DEPTH, min_samples_leaf=max(train.sum() // 100, 2), random_state=0)
    tree = grower.fit(held[train], contest.wanted[train]).tree_

    def outline(node: int, depth: int, **way: Any) -> Iterator[Branch]:
        below: list[Branch] = []
        if tree.children_left[node] >= 0:
            question = asked[tree.feature[node]]
            gaps = question.op == "<=" and bool(contest.frame[question.feature].isna().any())
            below += outline(tree.children_right[node], depth + 1, test=question)
            below += outline(tree.children_left[node], depth + 1, test=opposite(question), or_missing=gaps)
        leaves = sum(each.leaves for each in below if each.depth == depth + 1) or 1
        count, value = float(tree.n_node_samples[node]), tuple(tree.value[node, :, 0].tolist())
        yield Branch(node=int(node), depth=depth, count=count, value=value, leaves=leaves, **way)
        yield from below

    return _decided(contest, grower.predict(held).reshape(len(held), -1)), tuple(outline(0, 0))


def _decided(contest: Contest, values: np.ndarray) -> np.ndarray:
    return (values * contest.weights).argmax(axis=1) if contest.classes else values[:, 0]
