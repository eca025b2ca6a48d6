"""A host's predictions as the scores that a point applies to."""

from typing import TypeAlias

import numpy as np

from .._engine.rows import Rows
from .._inputs import read_column, read_rows
from .._types import Array

# Labels, predictions and weights, as a host has them.
Evaluation: TypeAlias = tuple[Array, Array, Array | None]


def glimpse_of(scores: Array) -> Array:
    return scores[:: len(scores) // 64 + 1].copy()


def sigmoid(margins: Array) -> Array:
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(1 / (1 + np.exp(-margins)))


def softmax(margins: Array) -> Array:
    with np.errstate(under="ignore"):
        odds = np.exp(margins - margins.max(axis=1, keepdims=True))
    return np.asarray(np.divide(odds, odds.sum(axis=1, keepdims=True), out=odds))


def read_evaluation(
    labels: Array, predictions: Array, weights: Array | None, *, allow_empty: bool = False
) -> Rows:
    if hasattr(predictions, "get_label"):  # Another host's dataset. The error names the import.
        read_column(predictions, "y_score")
    labels, predictions = np.asarray(labels), np.asarray(predictions)
    if labels.ndim > 0 and predictions.ndim > 0 and labels.size > len(predictions):
        raise ValueError(
            f"A threshold needs one label a row, but got {labels.size} for {len(predictions)} "
            "rows. For a multi-label problem, train one binary model for each label."
        )
    scores = positive_scores(predictions)
    if scores.size == 0:  # An empty shard comes in several shapes.
        labels, scores = labels.ravel(), scores.ravel()
    return read_rows(labels, scores, weights, allow_empty=allow_empty)


def positive_scores(predictions: Array) -> Array:
    """The scores of the positive class, from a binary or a two-class softmax model."""
    if predictions.ndim != 2 or predictions.shape[1] < 2:
        return predictions
    if predictions.shape[1] > 2:
        raise multiclass_error(predictions.shape[1])
    # The second of two margins would rank the rows wrongly, as it leaves out the first.
    if (abs(glimpse_of(predictions).sum(axis=1) - 1) > 1e-5).any():
        raise ValueError(
            "The model gives two columns that are not probabilities summing to 1, as multi-label "
            "output and the margins of a multiclass objective are. Use a binary objective."
        )
    return predictions[:, 1]


def multiclass_error(n_classes: int) -> ValueError:
    return ValueError(
        f"A threshold needs a binary model, but this multiclass one has {n_classes} classes. "
        "Train one class against the rest, with a binary objective."
    )
