"""scikit-learn's trees, forests and both boosters."""

from __future__ import annotations

from typing import Any

import numpy as np

from ..inputs import is_a, plain
from .reader import Reader, Tree, Unreadable, members

KNOWN_FIELDS = {
    *("left_child", "right_child", "feature", "threshold", "impurity", "n_node_samples", "weighted_n_node_samples"),
    *("missing_go_to_left", "left_cat_bitset", "split_kind"),
}
BY_BITSET, BY_HASH = 1, 2


class Classic(Reader):
    """Everything that is made of `DecisionTree` objects."""

    def trees(self) -> list[Tree]:
        model = self.model
        if getattr(model, "is_categorical_", None) is not None:
            self.levels = _levels(model, "categorical")
        if is_a(model, "BaseDecisionTree"):
            return [self._tree(model)]
        if is_a(model, "BaseGradientBoosting"):
            if model.init not in (None, "zero"):
                raise Unreadable
            self.slope = 2.0 if model.loss == "exponential" else 1.0
            trees = [self._tree(one)._replace(output=k) for stage in model.estimators_ for k, one in enumerate(stage)]
            return [tree._replace(value=tree.value * model.learning_rate) for tree in trees]
        trees = [self._tree(one) for one in model.estimators_]
        self.divisor = len(trees)
        if is_a(model, "BaseBagging"):
            return [
                tree._replace(column=seen[tree.column.clip(0)]) for tree, seen in zip(trees, model.estimators_features_)
            ]
        return trees

    def _tree(self, model: Any) -> Tree:
        if not is_a(model, "BaseDecisionTree"):
            raise Unreadable
        nodes, value = model.tree_.__getstate__()["nodes"], model.tree_.value
        fields = set(nodes.dtype.names)
        if not fields <= KNOWN_FIELDS:
            raise Unreadable
        if is_a(model, "ClassifierMixin"):
            totals = value.sum(axis=2, keepdims=True)
            if not np.allclose(totals[0], 1):  # releases before 1.4 keep counts
                value = value / np.where(totals > 0, totals, 1)
            value = np.hstack([value[:, k, :classes] for k, classes in enumerate(model.tree_.n_classes)])
        by_set = np.flatnonzero(nodes["split_kind"] > 0) if "split_kind" in fields else ()
        return Tree(
            nodes["left_child"],
            nodes["right_child"],
            nodes["feature"],
            nodes["threshold"],
            nodes["missing_go_to_left"] if "missing_go_to_left" in fields else np.zeros(len(nodes), bool),
            nodes["weighted_n_node_samples"],
            value.reshape(len(nodes), -1),
            {int(node): self._left_codes(nodes[node]) for node in by_set},
        )

    def _left_codes(self, node: Any) -> np.ndarray:
        if node["split_kind"] == BY_BITSET:
            return members(node["left_cat_bitset"])
        if node["split_kind"] != BY_HASH:
            raise Unreadable
        # Extra trees keep only a seed, and send a level left when its "lowbias32" hash is odd.
        mixed = np.arange(len(self.levels[node["feature"]]), dtype=np.uint32) ^ node["left_cat_bitset"][0]
        for shift, factor in ((16, 0x7FEB352D), (15, 0x846CA68B), (16, 1)):
            mixed = (mixed ^ (mixed >> np.uint32(shift))) * np.uint32(factor)
        return np.flatnonzero(mixed & 1)

    def numbers(self, X: Any) -> np.ndarray:
        return super().numbers(self.model._preprocess_X(X, reset=False) if self.levels else X)


class Histogram(Reader):
    precision = np.float64

    def trees(self) -> list[Tree]:
        model = self.model
        self.order = np.arange(len(model._bin_mapper.bin_thresholds_))  # the input behind each of its own columns
        if getattr(model, "_preprocessor", None) is not None:
            self.levels, self.order = _levels(model, "encoder"), np.argsort(~model.is_categorical_, kind="stable")
        return [self._tree(one, k) for stage in model._predictors for k, one in enumerate(stage)]

    def _tree(self, predictor: Any, output: int) -> Tree:
        nodes = predictor.nodes
        splits = nodes["is_leaf"] == 0
        by_set = np.flatnonzero(splits & (nodes["is_categorical"] > 0))
        return Tree(
            np.where(splits, nodes["left"].astype(int), -1),
            nodes["right"],
            self.order[nodes["feature_idx"]],
            nodes["num_threshold"],
            nodes["missing_go_to_left"],
            nodes["count"],
            nodes["value"][:, None],
            {int(node): members(predictor.raw_left_cat_bitsets[nodes["bitset_idx"][node]]) for node in by_set},
            output,
        )

    def numbers(self, X: Any) -> np.ndarray:
        if self.levels:
            return super().numbers(self.model._preprocessor.transform(X)[:, np.argsort(self.order)])
        numbers, bins = super().numbers(X), self.model._bin_mapper
        for values, j in zip(numbers, self.columns):
            if bins.is_categorical_[j]:  # releases before 1.4 take codes, and read an unseen one as missing
                values[~np.isin(np.trunc(values), bins.bin_thresholds_[j])] = np.nan
        return numbers


def _levels(model: Any, encoder: str) -> dict[int, list[Any]]:
    seen = model._preprocessor.named_transformers_[encoder].categories_
    return {
        int(j): [plain(level) for level in levels] for j, levels in zip(np.flatnonzero(model.is_categorical_), seen)
    }
