"""XGBoost's trees, from its JSON."""

from __future__ import annotations

import json
from typing import Any

import numpy as np

from .reader import Reader, Tree, Unreadable, saved_json


class XGBoost(Reader):
    absent, strict, counts_rows = np.nan, True, False

    def trees(self) -> list[Tree]:
        booster = self.estimator.booster
        try:
            learner = json.loads(booster.save_raw("json"))["learner"]
        except TypeError:  # before 1.6
            learner = saved_json(booster.save_model)["learner"]
        boosting = learner["gradient_booster"]
        if boosting["name"] == "gblinear":
            raise Unreadable
        if "c" in (booster.feature_types or ()):
            self.learn_levels()
        model = boosting.get("gbtree", boosting)["model"]
        weights = boosting.get("weight_drop") or model.get("weight_drop") or [1.0] * len(model["trees"])
        kept = model["trees"][: self._trees_used(len(model["trees"]))]
        return [_tree(tree, output, weight) for tree, output, weight in zip(kept, model["tree_info"], weights)]

    def _trees_used(self, total: int) -> int:
        booster = self.estimator.booster
        best = booster.attr("best_iteration")
        rounds = self.estimator.rounds[1] if self.estimator.native else 0 if best is None else int(best) + 1
        if rounds and not hasattr(booster, "num_boosted_rounds"):  # before 1.4
            return rounds * max(int(self.estimator.learner["learner_model_param"]["num_class"]), 1)
        return total // booster.num_boosted_rounds() * rounds if rounds else total

    def numbers(self, X: Any) -> np.ndarray:
        numbers, missing = super().numbers(X), getattr(self.model, "missing", None)
        if missing is not None and not np.isnan(missing):
            numbers[numbers == np.float32(missing)] = np.nan
        return numbers


def _tree(tree: dict[str, Any], output: int, weight: float) -> Tree:
    left, right = np.array(tree["left_children"]), np.array(tree["right_children"])
    missing_left = np.array(tree["default_left"], bool)
    condition = np.array(tree["split_conditions"], np.float32).astype(float)
    value, width = condition[:, None], int(tree["tree_param"]["size_leaf_vector"])
    if width > 1 and "leaf_weights" in tree:
        value = np.array(tree["leaf_weights"], np.float32).reshape(-1, width)[np.where(left < 0, right, 0)]
    elif width > 1:
        value = np.array(tree["base_weights"], np.float32).reshape(-1, width)

    spans = zip(*(tree.get(f"categories_{part}", ()) for part in ("nodes", "segments", "sizes")))
    sets = {node: tree["categories"][start : start + size] for node, start, size in spans if left[node] >= 0}
    turned = list(sets)  # XGBoost lists the levels that go right
    left[turned], right[turned], missing_left[turned] = right[turned], left[turned], ~missing_left[turned]

    just_below = np.nextafter(condition - 1e-300, -np.inf)  # the first step keeps clear of subnormal numbers
    count = np.array(tree.get("sum_hessian") or np.zeros(len(left)))
    column = np.array(tree["split_indices"])
    return Tree(left, right, column, just_below, missing_left, count, value.astype(float) * weight, sets, output)
