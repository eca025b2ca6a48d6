"""A round's Brier score, which tells whether a model still learns, and steadies the smooth choice.

Logloss would do that too, but it punishes a confident model whose decisions are still improving.
"""

import math
from typing import NamedTuple

import numpy as np

from .._engine import constants
from .._engine.rows import Combine, Rows
from .._types import Array

_TINY = 1e-30


class Loss(NamedTuple):
    value: float  # 1 for scores that know nothing, and 0 for perfect ones.
    # The scores were read as margins. Only losses of one kind can be compared.
    of_margins: bool | None


def relative_loss(rows: Rows, combine: Combine | None = None, of_margins: bool = False) -> Loss:
    """The Brier score, as a share of that of predicting the classes' shares for every row.

    Each class's probabilities are first scaled so that their mean is about its share. Class
    weights, which shift them all, thus do not count against a model: the threshold absorbs those.
    """
    with np.errstate(all="ignore"):
        pieces, of_margins = _in_pieces(rows), of_margins and rows.scores.ndim == 1
        if combine or not of_margins:  # Workers may know differently, but must make the same calls.
            of_pieces = [*map(_class_totals, pieces)]
            of_pieces[0][-1] += of_margins
            *totals, n_outside = _summed(of_pieces, combine)
            of_margins = n_outside > 0
        if of_margins:
            pieces = [piece._replace(scores=_sigmoid(piece.scores)) for piece in pieces]
            *totals, _ = _summed([*map(_class_totals, pieces)], combine)
        true, predicted = totals[: len(totals) // 2], totals[len(totals) // 2 :]
        whole = sum(true)
        plain = sum([each * (1 - each / whole) for each in true]) if whole else 0
        if not plain > 0:
            return Loss(1.0, of_margins)
        factors = [t / (p + whole * _TINY) for t, p in zip(true, predicted, strict=True)]
        (error,) = _summed([[_squared_error(each, factors)] for each in pieces], combine)
    return Loss(error / plain if math.isfinite(error / plain) else 1.0, of_margins)


def _summed(of_pieces: list[list[float]], combine: Combine | None) -> list[float]:
    totals = of_pieces[0] if len(of_pieces) == 1 else np.sum(of_pieces, axis=0).tolist()
    return combine(np.array(totals, np.float64), "sum").tolist() if combine else totals


def _in_pieces(rows: Rows) -> list[Rows]:
    """Two classes get flags for labels, and several classes a row of scores each.

    Single precision halves the time, and its rounding is far below the noise of a validation set.
    """
    if rows.scores.ndim == 1:
        rows = Rows(rows.scores, rows.labels > 0, rows.weights)
    size = constants.CACHED_ROWS
    starts = range(0, len(rows.labels), size)
    pieces = [rows.take(slice(at, at + size)) for at in starts] if len(starts) > 1 else [rows]
    return [
        Rows(scores.T.astype(np.float32, order="C", copy=False), labels, weights)
        for scores, labels, weights in pieces
    ]


def _sigmoid(margins: Array) -> Array:
    scores: Array = np.negative(margins)
    np.exp(scores, out=scores)
    scores += 1
    return np.reciprocal(scores, out=scores)


def _class_totals(rows: Rows) -> list[float]:
    """Each class's weight, the weight that the scores give it, and 1 if they must be margins."""
    scores, labels, weights = rows
    if scores.ndim == 2:
        columns = [labels == place for place in range(len(scores))] + [*scores]
        return [*(_total(column, weights) for column in columns), 0]
    whole = len(labels) if weights is None else float(weights.sum(dtype=np.float64))
    true, predicted = _total(labels, weights), _total(scores, weights)
    are_margins = bool(scores.min(initial=0) < 0 or scores.max(initial=0) > 1)
    return [whole - true, true, max(whole - predicted, 0), predicted, are_margins]


def _squared_error(rows: Rows, factors: list[float]) -> float:
    scores, labels, weights = rows
    if scores.ndim == 1:  # Two classes have the same error, so one of them stands for both.
        errors = 1 - scores
        errors *= min(max(factors[0] / factors[1], _TINY), 1 / _TINY)
        errors += scores
        np.divide(scores, errors, out=errors)
        errors -= labels
        return 2 * _total(np.square(errors, out=errors), weights)
    columns = scores * np.array(factors, np.float32)[:, None]
    columns /= columns.sum(axis=0) + _TINY
    columns[labels, np.arange(len(labels))] -= 1
    return _total(np.square(columns, out=columns).sum(axis=0), weights)


def _total(column: Array, weights: Array | None) -> float:
    if weights is not None:
        return float(np.einsum("i,i", column, weights, dtype=np.float64, casting="unsafe"))
    return float(np.count_nonzero(column) if column.dtype.kind == "b" else column.sum())
