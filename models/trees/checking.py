"""Trees serve a scale only after they have reproduced the model's own output on it."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from models.description import Scale
from models.examination import reproduces
from models.trees.ensemble import Trees
from models.trees.links import LINKS, Link
from models.trees.predicting import Donors

if TYPE_CHECKING:
    from models.hosted import HostedModel


def checked(model: HostedModel, read: dict[str, Any]) -> Trees | None:
    probe = model.probe
    outputs = int(read["output"].max()) + read["value"].shape[1]
    if outputs > len(model.about.outputs):
        return None
    owners = [source.feature or 0 for source in model.binding]
    trees = Trees(read, owners, outputs, model.encoded_for_trees, lambda: model.pause())

    edges = trees.prepared(read["edges"])
    own = np.repeat(np.arange(edges.shape[1])[:, None], probe.picks.shape[1], axis=1)
    donors = trees.prepared(trees.encode(probe.donors).T)
    sums = np.vstack([Donors(trees, donors).sums(probe.picks), Donors(trees, edges).sums(own)])
    truths = {scale: np.vstack([probe.truth(scale), read["truths"][scale]]) for scale in probe.scales}

    for truth in reversed(truths.values()):  # the margin first
        if truth.shape == sums.shape:
            # A forest has no base, and rounding must not give it one: its ties decide a class.
            exact = np.allclose(sums, truth, rtol=1e-12, atol=0)
            trees.base = np.zeros(outputs) if exact else np.median(truth - sums, axis=0)
            if reproduces(trees.base + sums, truth):
                break
    else:
        return None
    for scale, truth in truths.items():
        _learn_link(trees, scale, trees.base + sums, truth, float(read["slope"]))
    return trees


def _learn_link(trees: Trees, scale: Scale, margin: np.ndarray, truth: np.ndarray, slope: float) -> None:
    if reproduces(margin, truth):
        trees.links[scale] = None
        return
    for link in LINKS:
        if reproduces(link(slope * margin), truth):
            trees.links[scale] = link if slope == 1 else _steeper(link, slope)
            return


def _steeper(link: Link, slope: float) -> Link:
    return lambda margin: link(slope * margin)
