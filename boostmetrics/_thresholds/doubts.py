"""Saying so when an answer is useless."""

import math

import numpy as np

from .._core.figures import Totals
from .._core.multiclass_point import MulticlassPoint, Point
from .._core.point import OperatingPoint
from .._core.warnings import warn
from .._engine.rows import Rows
from .._types import Array

# Scores count as reversed if their AUC is below this, and this many standard errors below 0.5.
# Scores that know nothing pass the second test about once in 30,000 times.
_REVERSED_AUC, _REVERSED_SIGMAS = 0.45, 4.0
_SAMPLE = 2000  # Rows of each class. They tell an AUC to about 0.01.
_SYMMETRIC = "MCC", "balanced_accuracy"

CONSTANT = (
    "The model's scores are constant: it has learnt nothing, and no threshold is of use. Check "
    "that the features vary, and that parameters such as a leaf's least size allow a split."
)


def has_one_class(point: Point) -> bool:
    if isinstance(point, OperatingPoint):  # This is on the path of every call, so it spares NumPy.
        return point.tp + point.fn == 0 or point.fp + point.tn == 0
    return int(point.confusion.any(axis=1).sum()) < 2


def warn_if_one_class(point: Point) -> None:
    if has_one_class(point):
        absent = "negative" if point.confusion[-1].any() else "positive"
        which = f" (no {absent} rows that count)" * isinstance(point, OperatingPoint)
        effect = "MCC is 0" if point.objective == "MCC" else f"{point.objective} means little"
        warn(
            f"y_true has only one class{which}, so {effect} at every threshold. Use rows of all "
            "classes, as a stratified split gives."
        )


def doubt_about(point: Point, rows: Rows | None = None) -> str | None:
    """Why a model with this point, and these scores if they are at hand, is of no use."""
    if has_one_class(point) or (isinstance(point, OperatingPoint) and _is_useful(point)):
        return None
    decides_alike = np.count_nonzero(point.confusion.any(axis=0)) < 2
    if rows and decides_alike and is_constant(rows.scores):
        return CONSTANT
    if isinstance(point, MulticlassPoint):
        doubt = mismatch(point)
    else:
        doubt = rows and reversal(rows, point)
    # Other objectives may rightly flag every row, as a cost does if misses are dear enough.
    if doubt or not (decides_alike and point.objective in _SYMMETRIC):
        return doubt or None
    if isinstance(point, OperatingPoint) and not point.flagged:
        return None
    what = (
        "threshold flags every row"
        if len(point.confusion) == 2
        else "thresholds give every row one class"
    )
    return (
        f"The {what}, since no other choice has a better {point.objective}. The scores do not "
        "separate the classes. Check the features and the labels."
    )


def is_constant(scores: Array) -> bool:
    return bool(np.all(scores[0] == scores[-1]) and (scores == scores[0]).all())


def mismatch(point: MulticlassPoint) -> str | None:
    """Whether some classes are taken for each other far more often than chance would have it."""
    table = point.confusion
    if table.dtype.kind != "i":  # Weights do not tell how sure the counts are.
        return None
    right, counts = table.diagonal()[:, None] + 0.5, table + 0.5
    swapped = np.log(counts * counts.T / (right * right.T))
    error = np.sqrt(1 / counts + 1 / counts.T + 1 / right + 1 / right.T)
    is_worse_than_chance = Totals.of(table).mcc() * math.sqrt(table.sum()) < -_REVERSED_SIGMAS
    if not (is_worse_than_chance or (swapped > (_REVERSED_SIGMAS + 1) * error).any()):
        return None
    return (
        "The columns of the scores seem not to match the labels: some classes are taken for each "
        "other more often than by chance. Check that the labels are in the order of the model's "
        "classes_, and coded as in training."
    )


def _is_useful(point: OperatingPoint) -> bool:
    """Clearly so, which saves a look at the rows."""
    return point.recall - point.fpr > 0.1 or point.mcc > 0.3


def reversal(rows: Rows, point: OperatingPoint) -> str | None:
    if _is_useful(point) or has_one_class(point):
        return None
    auc, error = _auc(rows, point) if rows.weights is None else _weighted_auc(rows, rows.weights)
    if auc >= min(_REVERSED_AUC, 0.5 - _REVERSED_SIGMAS * error):
        return None
    return (
        f"The scores look reversed: positive rows score lower than negative ones (AUC {auc:.2f}), "
        "so no threshold is of use. Check pos_label, or pass the other column of predict_proba. "
        "If a low score means positive, negate the scores."
    )


def _auc(rows: Rows, point: OperatingPoint) -> tuple[float, float]:
    """The AUC of a sample, and its standard error if the scores know nothing."""
    n_pos = int(point.tp + point.fn)
    positives, negatives = (
        np.sort(rows.scores[_sample(rows.labels, label, size)])
        for label, size in ((True, n_pos), (False, len(rows.scores) - n_pos))
    )
    beaten = negatives.searchsorted(positives) + negatives.searchsorted(positives, "right")
    auc = int(beaten.sum()) / (2 * len(positives) * len(negatives))
    return auc, math.sqrt((1 / len(positives) + 1 / len(negatives)) / 12)


def _weighted_auc(rows: Rows, weights: Array) -> tuple[float, float]:
    def sample(members: Array) -> tuple[Array, Array]:
        chosen = _sample(members, True, int(np.count_nonzero(members)))
        chosen = chosen[np.argsort(rows.scores[chosen])]
        own = weights[chosen].astype(np.float64)
        own /= own.max()
        return rows.scores[chosen], own / own.sum()

    is_positive, counts = rows.labels > 0, weights > 0
    with np.errstate(under="ignore"):
        positives, pos_shares = sample(is_positive & counts)
        negatives, neg_shares = sample(counts & ~is_positive)
        below = np.append(0, neg_shares.cumsum())
        beaten = below[negatives.searchsorted(positives)]
        auc = pos_shares @ (beaten + below[negatives.searchsorted(positives, "right")]) / 2
        return auc, math.sqrt((pos_shares @ pos_shares + neg_shares @ neg_shares) / 12)


def _sample(labels: Array, is_positive: bool, size: int) -> Array:
    """The positions of evenly spaced rows of one class, which has `size` rows."""
    step = size // _SAMPLE + 1
    chosen = ((labels[::step] > 0) == is_positive).nonzero()[0] * step
    if step > 1 and len(chosen) < _SAMPLE // 4:  # The rows repeat in time with the step.
        return np.flatnonzero((labels > 0) == is_positive)[::step]
    return np.asarray(chosen)
