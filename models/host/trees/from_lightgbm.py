"""LightGBM's trees, from its text format."""

from __future__ import annotations

import re
from typing import Any

import numpy as np

from .reader import Reader, Tree, Unreadable, members

BY_SET, DEFAULT_LEFT = 1, 2  # bits of `decision_type`; the next two say what counts as missing
NOTHING_IS_MISSING, ZERO_IS_MISSING = 0, 1
ZERO = float(np.float32(1e-35))  # anything this small is read as zero


class LightGBM(Reader):
    precision = np.float64

    def trees(self) -> list[Tree]:
        booster = self.estimator.booster
        header, *blocks = booster.model_to_string().partition("end of trees")[0].split("\nTree=")
        outputs = booster.num_model_per_iteration()
        self.learn_levels()
        self.zero_is_missing: set[int] = set()
        sigmoid = re.search(r"^objective=.* sigmoid:(\S+)", header, re.MULTILINE)
        self.slope = float(sigmoid.group(1)) if sigmoid else 1.0
        if "\naverage_output" in header and self.estimator.class_count():
            self.slope /= len(blocks) // outputs
        elif "\naverage_output" in header:
            self.divisor = len(blocks)
        return [self._tree(block, k % outputs) for k, block in enumerate(blocks)]

    def _tree(self, block: str, output: int) -> Tree:
        lines = dict(line.split("=", 1) for line in block.splitlines() if "=" in line)
        if lines.get("is_linear", "0") != "0":
            raise Unreadable

        def field(name: str, kind: type = int) -> np.ndarray:
            return np.array(lines.get(name, "").split(), float).astype(kind)

        column, threshold, kind = field("split_feature"), field("threshold", float), field("decision_type")
        by_set, missing = (kind & BY_SET) > 0, (kind >> 2) & 3
        missing_left = ~by_set & np.where(missing == NOTHING_IS_MISSING, threshold >= 0, (kind & DEFAULT_LEFT) > 0)
        self.zero_is_missing.update(column[~by_set & (missing == ZERO_IS_MISSING)].tolist())
        bounds, words = field("cat_boundaries"), field("cat_threshold")
        places = zip(np.flatnonzero(by_set), threshold[by_set].astype(int))
        sets = {int(node): members(words[bounds[place] : bounds[place + 1]]) for node, place in places}

        value = field("leaf_value", float)  # leaves are numbered apart, from -1 down; here they follow the splits
        left, right = (np.where(to < 0, len(column) + ~to, to) for to in (field("left_child"), field("right_child")))
        left, right, column, threshold, missing_left = (
            np.append(part, np.full(len(value), -1)) for part in (left, right, column, threshold, missing_left)
        )
        return Tree(
            left,
            right,
            column,
            threshold,
            missing_left,
            np.resize(np.append(field("internal_count"), field("leaf_count")), len(left)),
            np.append(np.zeros(len(kind)), value)[:, None],
            sets,
            output,
        )

    def numbers(self, X: Any) -> np.ndarray:
        if isinstance(X, np.ndarray) and X.dtype.kind in "iu":
            X = X.astype(np.float32)  # as LightGBM does
        numbers = super().numbers(X)
        for values, j in zip(numbers, self.columns):
            values[np.abs(values) <= ZERO] = np.nan if j in self.zero_is_missing else 0
        return numbers
