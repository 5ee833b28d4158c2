"""Answers from the definitions, for any function of picks."""

from math import factorial

import numpy as np
import pandas as pd


def mixed(X, picks):
    return pd.DataFrame({name: X[name].array.take(picks[:, j]) for j, name in enumerate(X)})


def coalition_worths(predict, row, background, players):
    """As (coalitions, outputs); bit `i` of a coalition's number says whether player `i` is in it."""
    inside = (np.arange(2 << players.max())[:, None] >> players) & 1
    picks = np.where(inside[:, None, :], row, np.asarray(background)[None, :, None])
    return predict(picks.reshape(-1, len(players))).reshape(len(inside), len(background), -1).mean(axis=1)


def shapley_values(worths):
    count = len(worths).bit_length() - 1
    values = np.zeros((count, worths.shape[1]))
    for i in range(count):
        for others in range(len(worths)):
            if not others >> i & 1:
                size = others.bit_count()
                weight = factorial(size) * factorial(count - size - 1) / factorial(count)
                values[i] += weight * (worths[others | 1 << i] - worths[others])
    return values


def interaction_values(worths):
    count = len(worths).bit_length() - 1
    values = np.zeros((count, count, worths.shape[1]))
    for i in range(count):
        for j in range(i):
            one, two = 1 << i, 1 << j
            for others in range(len(worths)):
                if not others & (one | two):
                    size = others.bit_count()
                    weight = factorial(size) * factorial(count - size - 2) / factorial(count - 1) / 2
                    joint = worths[others | one | two] - worths[others | one] - worths[others | two] + worths[others]
                    values[i, j] += weight * joint
            values[j, i] = values[i, j]
    values[range(count), range(count)] = shapley_values(worths) - values.sum(axis=1)
    return values
