"""Turning a model's output into the scores that thresholds apply to."""

import numpy as np

from .._types import Array


def sigmoid(margins: Array) -> Array:
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(1 / (1 + np.exp(-margins)))


def softmax(margins: Array) -> Array:
    with np.errstate(under="ignore"):
        odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    return np.asarray(np.divide(odds, odds.sum(axis=1, keepdims=True), out=odds))


def positive_scores(predictions: Array, column: int, are_margins: bool) -> Array:
    """The score of the class `column`, from a model's one score a row or its two probabilities."""
    if predictions.ndim < 2 or predictions.shape[1] < 2:
        scores = predictions.ravel()
        return scores if column else -scores if are_margins else 1 - scores
    # The second of two margins would rank the rows wrongly, as it leaves out the first.
    if not sums_to_one(predictions):
        raise ValueError(
            "The model gives two columns that are not probabilities summing to 1, as multi-label "
            "output and the margins of a multiclass objective are. Use a binary objective."
        )
    return predictions[:, column]


def sample_of(scores: Array) -> Array:
    """A few evenly spaced rows."""
    return scores[:: len(scores) // 64 + 1].copy()


def sums_to_one(predictions: Array) -> bool:
    sample = sample_of(predictions)
    return bool((abs(sample.sum(axis=1) - 1) <= 1e-4).all() and (sample >= 0).all())
