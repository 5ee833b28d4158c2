"""LIME over parts that are either present or switched off: the words of a text, the regions of a picture.

The lime package's explainers supply the kernel, the selection and the fit. Samples are drawn here, all at once.
"""

from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pandas as pd

from explainers.methods.lime import POOR_FIT
from explainers.registry import Caveat, Output, Result
from explainers.study import Study

DRAWS = 10  # each from a seed of its own
FAR_OFF = 0.25  # of the range of the model's answers


class StandIn(Result, frozen=True, kw_only=True):
    row: int
    output: int
    parts: np.ndarray  # by position among the words or regions; the largest weight first
    weights: np.ndarray  # what each part's presence adds to the output
    spread: np.ndarray  # a weight's standard deviation across seeds
    intercept: float
    r2: float | None  # weighted, on samples that the fit has not seen; None if the model's answer never changes
    fitted_r2: float | None  # on those that it has, which is what lime reports
    prediction: float  # the model's
    surrogate: float  # the stand-in's
    samples: int


def chosen_output(study: Study, row: pd.DataFrame, output: Output, threshold: float | None = None) -> int:
    """By default, the row's own class."""
    if output is None and study.model.about.task == "classification":
        return int(study.model.decide(row, None, threshold)[0])
    return study.model.about.choice(output)


def drawn(samples: int, parts: int, seed: int, draw: Callable[[np.random.Generator, int], np.ndarray]) -> np.ndarray:
    """Which parts each sample keeps. The first keeps all; sample `i` of the rest belongs to draw `i % DRAWS`."""
    kept = np.ones((samples, parts), bool)
    for k, generator in enumerate(np.random.default_rng(seed).spawn(DRAWS)):
        share = kept[1 + k :: DRAWS]
        share[:] = draw(generator, len(share))
    return kept


def once_each(kept: np.ndarray, predict: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    """`predict(kept)`, without asking about any sample twice."""
    packed = np.packbits(kept, axis=1)
    _, first, again = np.unique(packed.view(f"V{packed.shape[1]}").ravel(), return_index=True, return_inverse=True)
    return predict(kept[first])[again]


def cosine_distances(kept: np.ndarray) -> np.ndarray:
    """From the sample that keeps everything."""
    return 1 - np.sqrt(kept.mean(axis=1))


def fitted(explainer: Any, kept: np.ndarray, answers: np.ndarray, distances: np.ndarray, most: int) -> dict[str, Any]:
    """The fields of a `StandIn` on at most `most` parts, but for its row and output."""
    selection = "none" if most >= kept.shape[1] else "highest_weights"
    # Centred, since ridge regression in floating point finds small weights in a large constant.
    intercept, ranked, r2, local = explainer.base.explain_instance_with_data(
        kept.astype(float), (answers - answers[0])[:, None], distances, 0, most, feature_selection=selection
    )
    parts, weights = (np.array(each) for each in zip(*ranked, strict=True))
    spread, fidelity = _left_out_in_turn(kept[1:, parts], answers[1:], explainer.base.kernel_fn(distances[1:]))
    reach = float(np.ptp(answers))
    varies = reach > 1e-7 * abs(answers).max()
    return {
        "parts": parts,
        "weights": weights * varies,
        "spread": spread * varies,
        "intercept": float(intercept + answers[0]),
        "fitted_r2": float(r2) if varies else None,
        "r2": fidelity if varies else None,
        "prediction": float(answers[0]),
        "surrogate": float(local[0] + answers[0]),
        "samples": len(kept),
        "caveats": tuple(_caveats(fidelity, abs(local[0]) / reach)) if varies else (),
    }


def _left_out_in_turn(kept: np.ndarray, answers: np.ndarray, nearness: np.ndarray) -> tuple[np.ndarray, float]:
    """Repeat lime's ridge fit without each draw: the jackknife's spread of the weights, and the held-out R²."""
    design, centred = np.c_[kept, np.ones(len(kept))], answers - np.average(answers, weights=nearness)
    draws = [(design[k::DRAWS], centred[k::DRAWS], nearness[k::DRAWS]) for k in range(DRAWS)]
    grams = np.array([(x.T * w) @ x for x, _, w in draws])
    moments = np.array([(x.T * w) @ y for x, y, w in draws])
    penalty = np.diag([1.0] * kept.shape[1] + [0.0])
    fits = np.linalg.solve(grams.sum(axis=0) - grams + penalty, (moments.sum(axis=0) - moments)[..., None])[..., 0]
    missed = sum(w @ (y - x @ fit) ** 2 for (x, y, w), fit in zip(draws, fits, strict=True))
    return fits[:, :-1].std(axis=0) * np.sqrt(DRAWS - 1), float(1 - missed / (nearness @ centred**2 or 1))


def _caveats(fidelity: float, miss: float) -> Iterator[Caveat]:
    if fidelity < POOR_FIT:
        yield Caveat(
            "poor fit",
            f"These weights account for only {max(fidelity, 0):.0%} of how the model's answer varies. "
            "The model does not simply add up these parts, so read the weights as a rough guide.",
        )
    if miss > FAR_OFF:
        yield Caveat("far off", "With nothing switched off, the weights add up to an answer far from the model's own.")
