"""A cost matrix for the four classes of `class_cases`, and a model's probabilities to price."""

import numpy as np

# Unlike its transpose, and with costs on its diagonal.
COSTS = [[1, 30, 9, 12], [2, 0, 1, 1.5], [5, 9, 2, 4], [3, 4, 1, 0]]
SHUFFLE = [2, 0, 3, 1]


def reordered(costs, order):
    return np.array(costs)[np.ix_(order, order)]


def scored_rows(n_rows=600, seed=0, shares=(0.05, 0.7, 0.1, 0.15), lead=1.5):
    """Class numbers, and calibrated probabilities."""
    rng = np.random.default_rng(seed)
    y = rng.choice(len(shares), n_rows, p=shares)
    y[: len(shares)] = range(len(shares))
    odds = np.exp(lead * (rng.normal(size=(n_rows, len(shares))) + lead * np.eye(len(shares))[y]))
    odds *= shares
    return y, odds / odds.sum(axis=1, keepdims=True)
