"""Other definitions of a row's reasons, for one output. Each gives a base and a value for each player."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np
import pandas as pd

from explainers.features import kind_of
from models.description import Scale
from models.errors import Inapplicable, Refusal
from models.protocol import Model

MOST_KERNEL_PLAYERS = 200
KERNEL_PREDICTIONS, KERNEL_CELLS = 100_000, 4_000_000
MOST_PADDED_NODES = 20_000_000  # shap pads every tree to the size of the largest
STEPS, PATH_CELLS = 64, 1 << 25
SMOOTH = 0.02  # the share by which integrated gradients may miss the change in the prediction


@dataclass(frozen=True)
class Question:
    model: Model
    row: pd.DataFrame
    scale: Scale
    weights: np.ndarray  # that turn the outputs into the chosen one
    owners: np.ndarray  # each feature's player

    @property
    def players(self) -> int:
        return int(self.owners.max()) + 1

    def predict(self, donors: pd.DataFrame, picks: np.ndarray | None = None) -> np.ndarray:
        return self.model.predict(donors, picks, self.scale) @ self.weights


def path_dependent(question: Question) -> tuple[float, np.ndarray]:
    """shap's TreeSHAP on the trees' training counts.

    It is told only which way the row goes at each split, and whose split it is. So category splits, missing values and
    one-hot columns need no translation, and the players are the user's columns.
    """
    trees = question.model.trees(question.scale)
    if trees is None:
        other = question.model.trees("link" if question.scale == "response" else "response")
        raise Inapplicable("The trees add up only on the other scale." if other else "It needs a sum of trees.")
    if np.diff(trees.roots, append=len(trees.left)).max() * len(trees.roots) > MOST_PADDED_NODES:
        raise Inapplicable("These trees are too large for shap's copy of them.")
    cells = trees.encode(question.row)[0][trees.column]
    goes_left = cells <= trees.threshold
    for node, codes in trees.categories.items():
        goes_left[node] = np.trunc(cells[node]) in codes
    goes_left = np.where(np.isnan(cells), trees.missing_left, goes_left)

    listed, right, width = [], trees.right, trees.value.shape[1]
    for tree, output in enumerate(trees.output):
        nodes, weights = trees.nodes_of(tree), question.weights[output : output + width]
        span, leaf = slice(nodes.start, nodes.stop), trees.left[nodes.start : nodes.stop] < 0
        if weights.any():
            left = np.where(leaf, -1, trees.left[span] - nodes.start)
            listed.append(
                {
                    "children_left": left,
                    "children_right": np.where(leaf, -1, right[span] - nodes.start),
                    "children_default": left,
                    "features": np.where(leaf, -1, question.owners[trees.owner[trees.column[span]]]),
                    "thresholds": np.where(goes_left[span], 1.0, -1.0),
                    "values": (trees.value[span] @ weights / trees.divisor)[:, None],
                    "node_sample_weight": trees.count[span].astype(float).clip(1e-9),  # CatBoost has empty leaves
                }
            )
    import shap

    explainer = shap.TreeExplainer({"trees": listed}, feature_perturbation="tree_path_dependent")
    values = explainer.shap_values(np.zeros((1, question.players)), check_additivity=False)[0]
    return float(np.ravel(explainer.expected_value)[0] + trees.base @ question.weights), values


def kernel_background(question: Question) -> int:
    """How many background rows KernelSHAP can afford."""
    coalitions = min(2 * question.players + 2048, 2 ** min(question.players, 20))
    return int(np.clip(min(KERNEL_PREDICTIONS, KERNEL_CELLS / len(question.owners)) / coalitions, 2, 100))


def kernel(question: Question, background: pd.DataFrame, sparse: int | None, seed: int) -> tuple[float, np.ndarray]:
    """shap's KernelSHAP. What it mixes are donors' positions, so words and dates pass through it unharmed."""
    if question.players > MOST_KERNEL_PLAYERS:
        raise Inapplicable(f"It is limited to {MOST_KERNEL_PLAYERS} features here. Put some into groups.")
    import shap

    donors = pd.concat([background, question.row], ignore_index=True)
    positions = np.repeat(np.arange(len(donors), dtype=float)[:, None], question.players, axis=1)

    def worth(picks: np.ndarray) -> np.ndarray:
        values = question.predict(donors, picks.astype(np.int32)[:, question.owners])
        # shap draws from numpy's global generator straight after a call, during which other jobs may have run.
        np.random.seed(seed)  # noqa: NPY002
        return values

    explainer = shap.KernelExplainer(worth, positions[:-1])
    selection = f"num_features({sparse})" if sparse and sparse < question.players else False
    return float(explainer.expected_value), explainer.shap_values(positions[-1], l1_reg=selection, silent=True)


def integrated_gradients(question: Question, baseline: pd.DataFrame) -> tuple[float, np.ndarray]:
    """Along the straight line from the baseline, by central differences. Columns that cannot move get NaN."""
    model, row = question.model, question.row
    if any(model.trees(scale) for scale in ("response", "link")):
        raise Inapplicable("Trees move in steps, so they have no slope to follow.")
    moving = [
        j
        for j, (name, column) in enumerate(row.items())
        if kind_of(column) == "number" and column.notna().all() and baseline[name].notna().all()
    ]
    if not moving:
        raise Inapplicable("It needs columns of numbers.")
    steps = int(np.clip(PATH_CELLS / (2 * len(moving) * row.shape[1]), 4, STEPS))
    path = row.iloc[np.zeros(2 * steps + 1, int)].reset_index(drop=True)  # each step's ends, and its middle
    for j in moving:
        path.isetitem(j, np.linspace(float(baseline.iloc[0, j]), float(row.iloc[0, j]), len(path)))
    picks = np.empty((2, len(moving), steps, row.shape[1]), np.uint8)
    picks[:] = np.arange(1, len(path), 2)[:, None]
    picks[0, np.arange(len(moving)), :, moving] -= 1
    picks[1, np.arange(len(moving)), :, moving] += 1
    try:
        before, after = question.predict(path, picks.reshape(-1, row.shape[1])).reshape(picks.shape[:3])
        start, end = question.predict(path.iloc[[0, -1]].reset_index(drop=True))
    except Refusal as refusal:
        raise Inapplicable(f"The model does not take the values between the two rows. {refusal}") from refusal
    gains = (after - before).sum(axis=1)
    still = (after == before).all(axis=0)
    if abs(gains.sum() - (end - start)) > SMOOTH * max(abs(gains).sum(), 1e-12) or 0.5 < still.mean() < 1:
        raise Inapplicable("The model jumps between the two rows, so its slopes do not account for the change.")
    values = np.bincount(question.owners[moving], gains, question.players)
    return start, np.where(np.isin(np.arange(question.players), question.owners[moving]), values, np.nan)
