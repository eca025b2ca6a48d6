"""A round's logloss, which steadies the smooth choice of the round."""

from typing import NamedTuple

import numpy as np

from .._engine.rows import Combine, Rows
from .._model.scores import sigmoid
from .._types import Array

_LEAST_PROBABILITY = 1e-15


class Loss(NamedTuple):
    value: float  # 1 for scores that know nothing, and 0 for perfect ones.
    of_margins: bool  # The scores were read as margins. Only losses of one kind can be compared.


def relative_loss(rows: Rows, combine: Combine | None = None, of_margins: bool = False) -> Loss:
    """The logloss, as a share of that of predicting the classes' shares for every row.

    The probabilities are first reweighed, so that their mean is about the share of positives. Class
    weights, which shift them all, thus do not count against a model: the threshold absorbs those.
    """

    def merged(*values: float) -> Array:
        array = np.array(values, np.float64)
        return combine(array, "sum") if combine else array

    # Single precision halves the time, and its rounding is far below the noise of a validation set.
    scores, is_positive = rows.scores.astype(np.float32, copy=False), rows.labels > 0
    weights = None if rows.weights is None else rows.weights.astype(np.float64, copy=False)

    def total(values: Array) -> float:
        return float(
            values.sum(dtype=np.float64) if weights is None else np.einsum("i,i", values, weights)
        )

    is_outside = scores.min(initial=0) < 0 or scores.max(initial=0) > 1
    of_margins = of_margins or bool(merged(is_outside)[0])
    with np.errstate(all="ignore"):
        scores = sigmoid(scores) if of_margins else scores
        whole = len(scores) if weights is None else weights.sum()
        pos = np.count_nonzero(is_positive) if weights is None else total(is_positive)
        whole, pos, predicted = merged(whole, pos, total(scores))
        shares = np.array([whole - pos, pos]) / whole
        mean = np.clip(predicted / whole, _LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)
        odds = scores * np.float32(shares[1] / shares[0] * (1 - mean) / mean)
        against = 1 - scores
        own = np.where(is_positive, odds, against)
        own /= np.add(odds, against, out=odds)
        np.log(np.maximum(own, _LEAST_PROBABILITY, out=own), out=own)
        value = merged(total(own))[0] / whole / (shares * np.log(shares)).sum()
    return Loss(float(value) if np.isfinite(value) else 1.0, of_margins)
