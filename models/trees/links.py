"""From a sum of trees to a model's response."""

from collections.abc import Callable

import numpy as np

Link = Callable[[np.ndarray], np.ndarray]


def logistic(margin: np.ndarray) -> np.ndarray:
    return 1 / (1 + np.exp(-margin.clip(-700, 700)))


def two_classes(margin: np.ndarray) -> np.ndarray:
    second = logistic(margin)
    return np.concatenate([1 - second, second], axis=-1)


def softmax(margin: np.ndarray) -> np.ndarray:
    odds = np.exp(margin - margin.max(axis=-1, keepdims=True))
    return odds / odds.sum(axis=-1, keepdims=True)


def exponential(margin: np.ndarray) -> np.ndarray:
    return np.exp(margin.clip(None, 700))


def signed_square(margin: np.ndarray) -> np.ndarray:
    return margin * np.abs(margin)


LINKS: tuple[Link, ...] = (two_classes, softmax, logistic, exponential, signed_square)
