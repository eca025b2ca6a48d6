"""A round's Brier score, which steadies the smooth choice of the round.

Logloss would do that too, but it punishes a confident model whose decisions are still improving.
"""

from typing import NamedTuple

import numpy as np

from .._engine.rows import Combine, Rows
from .._model.scores import sigmoid
from .._types import Array

_TINY = np.float32(1e-30)


class Loss(NamedTuple):
    value: float  # 1 for scores that know nothing, and 0 for perfect ones.
    of_margins: bool  # The scores were read as margins. Only losses of one kind can be compared.


def relative_loss(rows: Rows, combine: Combine | None = None, of_margins: bool = False) -> Loss:
    """The Brier score, as a share of that of predicting the classes' shares for every row.

    Each class's probabilities are first scaled so that their mean is about its share. Class
    weights, which shift them all, thus do not count against a model: the threshold absorbs those.
    """
    weights = None if rows.weights is None else rows.weights.astype(np.float64, copy=False)

    def totals(columns: list[Array]) -> Array:
        sums = np.array([_total(each, weights) for each in columns], np.float64)
        return combine(sums, "sum") if combine else sums

    # Single precision halves the time, and its rounding is far below the noise of a validation set.
    with np.errstate(all="ignore"):
        if rows.scores.ndim == 2:
            columns, of_margins = [*rows.scores.T.astype(np.float32, order="C")], False
            is_own = [rows.labels == place for place in range(len(columns))]
        else:
            scores, is_positive = rows.scores.astype(np.float32, copy=False), rows.labels > 0
            is_outside = np.array([scores.min(initial=0) < 0 or scores.max(initial=0) > 1], float)
            of_margins = of_margins or bool(
                (combine(is_outside, "max") if combine else is_outside)[0]
            )
            scores = sigmoid(scores) if of_margins else scores
            columns, is_own = [1 - scores, scores], [~is_positive, is_positive]
        true, predicted = np.split(totals([*is_own, *columns]), 2)
        factors = (true / (predicted + true.sum() * _TINY)).astype(np.float32)
        columns = [column * factor for column, factor in zip(columns, factors, strict=True)]
        whole, squares = sum(columns, _TINY), np.zeros(len(rows.labels), np.float32)
        for column, truth in zip(columns, is_own, strict=True):
            column /= whole
            column -= truth
            squares += np.square(column, out=column)
        value = totals([squares])[0] / (true * (1 - true / true.sum())).sum()
    return Loss(float(value) if np.isfinite(value) else 1.0, of_margins)


def _total(column: Array, weights: Array | None) -> float:
    if weights is not None:
        return float(np.einsum("i,i", column, weights))
    return float(np.count_nonzero(column) if column.dtype.kind == "b" else column.sum())
