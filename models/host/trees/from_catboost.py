"""CatBoost's trees, from its JSON. Its category splits can mix several columns, so those models stay black boxes."""

from __future__ import annotations

from typing import Any

import numpy as np

from .reader import MOST_NODES, Reader, Tree, Unreadable, saved_json


class CatBoost(Reader):
    def trees(self) -> list[Tree]:
        if self.model.get_cat_feature_indices() or self.model.get_text_feature_indices():
            raise Unreadable
        if 2 * np.sum(self.model.get_tree_leaf_counts(), dtype=int) > MOST_NODES:
            raise Unreadable
        saved = saved_json(lambda path: self.model.save_model(path, format="json"))
        self.features = {feature["feature_index"]: feature for feature in saved["features_info"]["float_features"]}
        trees = [*map(self._symmetric, saved.get("oblivious_trees", ())), *map(self._nested, saved.get("trees", ()))]
        scale = saved.get("scale_and_bias", [1])[0]
        return [tree._replace(value=tree.value * scale) for tree in trees]

    def _question(self, split: dict[str, Any] | None) -> tuple[int, float, bool]:
        """The column, the threshold, and whether a missing value goes left."""
        if split is None:
            return 0, 0.0, False
        if split["split_type"] != "FloatFeature":
            raise Unreadable
        feature = self.features[split["float_feature_index"]]
        border = float(np.float32(split["border"]))
        return feature["flat_feature_index"], border, feature["nan_value_treatment"] != "AsTrue"

    def _symmetric(self, tree: dict[str, Any]) -> Tree:
        """Each level asks one question. The last one gives the highest bit of a leaf's number, so it is the root."""
        questions = np.array([self._question(split) for split in (*(tree["splits"] or ())[::-1], None)])
        sizes = 2 ** np.arange(len(questions))
        column, threshold, missing_left = np.repeat(questions, sizes, axis=0).T
        node, leaves = np.arange(sizes.sum()), sizes[-1]
        left = np.where(node < leaves - 1, 2 * node + 1, -1)
        weights = np.array(tree.get("leaf_weights") or np.zeros(leaves))
        count = np.concatenate([weights.reshape(size, -1).sum(axis=1) for size in sizes])
        value = np.pad(np.reshape(tree["leaf_values"], (leaves, -1)), ((leaves - 1, 0), (0, 0)))
        return Tree(left, left + 1, column, threshold, missing_left, count, value, {})

    def _nested(self, root: dict[str, Any]) -> Tree:
        nodes, children = [root], []
        for node in nodes:  # grows as it is read
            children.append(len(nodes) if "split" in node else -1)
            nodes += [node["left"], node["right"]] if "split" in node else []
        left = np.array(children)
        column, threshold, missing_left = np.array([self._question(node.get("split")) for node in nodes]).T
        count = np.array([node.get("weight", 0) for node in nodes], float)
        for split in np.flatnonzero(left >= 0)[::-1]:
            count[split] = count[left[split]] + count[left[split] + 1]
        value = np.array(np.broadcast_arrays(*(np.atleast_1d(node.get("value", 0.0)) for node in nodes)))
        return Tree(left, left + 1, column, threshold, missing_left, count, value, {})
