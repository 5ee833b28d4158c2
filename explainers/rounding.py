"""Numbers as a person would state them."""

import math

import numpy as np


def round_steps(low: float, high: float) -> list[float]:
    """The steps 1, 2, 5, 10, 20 and so on, from the largest within `low` to the largest within `high`."""
    powers = range(math.floor(math.log10(low)) - 1, math.floor(math.log10(max(low, high))) + 1)
    steps = [float(f"{digit}e{power}") for power in powers for digit in (1, 2, 5)]
    first = max(step for step in steps if step <= low)
    return [step for step in steps if first <= step <= max(low, high)]


def round_step(most: float) -> float:
    return round_steps(most, most)[0]


def multiples(values: np.ndarray, step: float) -> np.ndarray:
    """The nearest multiples of a round step, without the dust of binary fractions."""
    return np.round(np.round(values / step) * step, max(-math.floor(math.log10(step)), 0)) + 0.0


def roundest(low: float, high: float) -> float:
    """The number with the fewest digits from `low` up to, but without, `high`."""
    if low <= 0 < high:
        return 0.0
    top = math.floor(math.log10(max(abs(low), abs(high))))
    for power in range(top, top - 17, -1):
        middle = round((low + high) / 2 / 10.0**power)
        for candidate in (float(f"{whole}e{power}") for whole in (middle, middle - 1, middle + 1)):
            if low <= candidate < high:
                return candidate
    return low
