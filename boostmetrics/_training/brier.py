"""A round's Brier score, which steadies the smooth choice of the round.

Logloss would do that too, but it punishes a confident model whose decisions are still improving.
"""

from itertools import chain, repeat
from typing import Any, Literal, NamedTuple

import numpy as np

from .._engine.rows import Combine, Rows
from .._serving.scores import sigmoid
from .._types import Array

_TINY = np.float32(1e-30)
_PIECE = 2**15  # Rows at a time, so that the work stays in the processor's cache.


class Loss(NamedTuple):
    value: float  # 1 for scores that know nothing, and 0 for perfect ones.
    of_margins: bool  # The scores were read as margins. Only losses of one kind can be compared.


def relative_loss(rows: Rows, combine: Combine | None = None, of_margins: bool = False) -> Loss:
    """The Brier score, as a share of that of predicting the classes' shares for every row.

    Each class's probabilities are first scaled so that their mean is about its share. Class
    weights, which shift them all, thus do not count against a model: the threshold absorbs those.
    """

    def merged(values: Any, how: Literal["sum", "max"]) -> Array:
        array = np.array(values, np.float64)
        return combine(array, how) if combine else array

    pieces = [rows.take(slice(at, at + _PIECE)) for at in range(0, len(rows.labels) or 1, _PIECE)]
    # Single precision halves the time, and its rounding is far below the noise of a validation set.
    with np.errstate(all="ignore"):
        scores = [piece.scores.T.astype(np.float32, order="C", copy=False) for piece in pieces]
        if rows.scores.ndim == 2:
            of_margins = False
        else:
            is_outside = any(each.min(initial=0) < 0 or each.max(initial=0) > 1 for each in scores)
            of_margins = bool(merged([is_outside], "max")[0]) or of_margins
            scores = [*map(sigmoid, scores)] if of_margins else scores
        totals = np.sum([*map(_class_totals, pieces, scores)], axis=0)
        true, predicted = np.split(merged(totals, "sum"), 2)
        factors = (true / (predicted + true.sum() * _TINY)).astype(np.float32)
        squares = sum(map(_squared_error, pieces, scores, repeat(factors)))
        value = merged([squares], "sum")[0] / (true * (1 - true / true.sum())).sum()
    return Loss(float(value) if np.isfinite(value) else 1.0, of_margins)


def _by_class(rows: Rows, scores: Array) -> tuple[list[Array], list[Array]]:
    """For each class, which rows belong to it, and their probabilities of it."""
    if scores.ndim == 2:
        return [rows.labels == place for place in range(len(scores))], [*scores]
    is_positive = rows.labels > 0
    return [~is_positive, is_positive], [1 - scores, scores]


def _class_totals(rows: Rows, scores: Array) -> list[float]:
    return [_total(each, rows.weights) for each in chain(*_by_class(rows, scores))]


def _squared_error(rows: Rows, scores: Array, factors: Array) -> float:
    is_own, columns = _by_class(rows, scores)
    columns = [column * factor for column, factor in zip(columns, factors, strict=True)]
    whole, total = sum(columns, _TINY), 0.0
    # Two classes have the same error, so one of them stands for both.
    n_alike = 2 if scores.ndim == 1 else 1
    for column, truth in [*zip(columns, is_own, strict=True)][n_alike - 1 :]:
        column /= whole
        column -= truth
        total += n_alike * _total(np.square(column, out=column), rows.weights)
    return total


def _total(column: Array, weights: Array | None) -> float:
    if weights is not None:
        return float(np.einsum("i,i", column, weights, dtype=np.float64, casting="unsafe"))
    return float(np.count_nonzero(column) if column.dtype.kind == "b" else column.sum())
