"""Saying so when an answer is useless."""

import math

import numpy as np

from .._engine.rows import Rows
from .._point import OperatingPoint
from .._types import Array
from .._warnings import warn

# Scores count as reversed if their AUC is below this, and this many standard errors below 0.5.
# Scores that know nothing pass the second test about once in 30,000 times.
_REVERSED_AUC, _REVERSED_SIGMAS = 0.45, 4.0
_SAMPLE = 2000  # Rows of each class. They tell an AUC to about 0.01.
_SYMMETRIC = "MCC", "balanced_accuracy"

CONSTANT = (
    "The model's scores are constant: it has learnt nothing, and no threshold is of use. Check "
    "that the features vary, and that parameters such as a leaf's least size allow a split."
)


def has_one_class(point: OperatingPoint) -> bool:
    return point.tp + point.fn == 0 or point.fp + point.tn == 0


def warn_if_one_class(point: OperatingPoint) -> None:
    if has_one_class(point):
        absent = "positive" if point.tp + point.fn == 0 else "negative"
        effect = "MCC is 0" if point.objective == "MCC" else f"{point.objective} means little"
        warn(
            f"y_true has only one class (no {absent} rows that count), so {effect} at every "
            "threshold. Use rows of both classes, as a stratified split gives."
        )


def doubt_about(rows: Rows, point: OperatingPoint) -> str | None:
    """Why a model with these scores and this point is of no use, if it is not."""
    if point.flagged in (0, 1) and not has_one_class(point) and is_constant(rows.scores):
        return CONSTANT
    return reversal(rows, point) or flags_every_row(point)


def is_constant(scores: Array) -> bool:
    return bool(scores[0] == scores[-1] and (scores == scores[0]).all())


def flags_every_row(point: OperatingPoint) -> str | None:
    """Other objectives may rightly do so, as a cost does if misses are dear enough."""
    if point.objective in _SYMMETRIC and point.fn + point.tn == 0 and not has_one_class(point):
        return (
            f"The threshold flags every row, since no other has a better {point.objective}. The "
            "scores do not separate the classes. Check the features and the labels."
        )
    return None


def reversal(rows: Rows, point: OperatingPoint) -> str | None:
    """A point that is clearly useful saves a look at the rows."""
    if has_one_class(point) or point.recall - point.fpr > 0.1 or point.mcc > 0.3:
        return None
    is_positive = rows.labels > 0
    (positives, pos_shares), (negatives, neg_shares) = (
        _sample(rows, side if rows.weights is None else side & (rows.weights > 0))
        for side in (is_positive, ~is_positive)
    )
    below = np.append(0, neg_shares.cumsum())
    beaten = below[negatives.searchsorted(positives)]
    auc = pos_shares @ (beaten + below[negatives.searchsorted(positives, "right")]) / 2
    error = math.sqrt((pos_shares @ pos_shares + neg_shares @ neg_shares) / 12)
    if auc >= min(_REVERSED_AUC, 0.5 - _REVERSED_SIGMAS * error):
        return None
    return (
        f"The scores look reversed: positive rows score lower than negative ones (AUC {auc:.2f}), "
        "so no threshold is of use. Check pos_label, or pass the other column of predict_proba. "
        "If a low score means positive, negate the scores."
    )


def _sample(rows: Rows, members: Array) -> tuple[Array, Array]:
    """Evenly spaced members' scores in ascending order, and each one's share of their weight."""
    step = np.count_nonzero(members) // _SAMPLE + 1
    chosen = np.flatnonzero(members[::step]) * step
    if step > 1 and len(chosen) < _SAMPLE // 4:  # The rows repeat in time with the step.
        chosen = np.flatnonzero(members)[::step]
    if rows.weights is None:
        return np.sort(rows.scores[chosen]), np.full(len(chosen), 1 / len(chosen))
    chosen = chosen[np.argsort(rows.scores[chosen])]
    weights = rows.weights[chosen].astype(np.float64)
    with np.errstate(under="ignore"):
        weights /= weights.max()
        return rows.scores[chosen], weights / weights.sum()
