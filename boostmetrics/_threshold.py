"""The best threshold, and the counts at a given one."""

import math
import numbers
import warnings
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from ._engine.formula import Bounds
from ._engine.levels import BadRowsError
from ._engine.rows import Rows
from ._engine.search import Cut, find_best_cut
from ._inputs import (
    check_n_jobs,
    check_total_weight,
    check_values,
    is_real,
    rank_wide_integers,
    read_rows,
)
from ._limits import read_limits, unreachable_error
from ._point import OperatingPoint, flag


def best_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    n_jobs: int | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_flagged: float | None = None,
) -> OperatingPoint:
    """The threshold with the highest MCC, exactly.

    Parameters
    ----------
    y_true : array-like
        Labels: 0 and 1, -1 and 1, booleans, or any two values with `pos_label`.
    y_score : array-like
        Real scores. A row is flagged when its score is at or above the threshold.
    sample_weight : array-like, optional
        Finite weights that are not negative.
    pos_label : optional
        The label of the positive class.
    n_jobs : int, optional
        The most threads to use on millions of rows. By default, one for each usable core.
    min_precision, min_recall, max_fpr, max_flagged : float, optional
        Shares between 0 and 1. With any of them, a cut counts only if it meets them all and has a
        positive MCC.

    Returns
    -------
    OperatingPoint
        Its threshold is one of the scores. Of cuts with equal MCC, it is the highest.

    Raises
    ------
    ValueError
        If no cut meets the limits. The message says what is reachable.

    Examples
    --------
    >>> y_true, y_score = [0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.25, 0.35, 0.8]
    >>> best_threshold(y_true, y_score)
    OperatingPoint(threshold=0.3, tp=3, fp=0, fn=0, tn=3)
    >>> best_threshold(y_true, y_score, max_flagged=0.4).threshold
    0.35
    """
    bounds = read_limits(min_precision, min_recall, max_fpr, max_flagged)
    check_n_jobs(n_jobs)
    point = require_best_point(read_rows(y_true, y_score, sample_weight, pos_label), bounds, n_jobs)
    warn_if_one_class(point)
    return point


def require_best_point(rows: Rows, bounds: Bounds | None, n_jobs: int | None) -> OperatingPoint:
    """Like `best_point`, but exact for wide integers, and raises if no cut meets the limits."""
    rows, originals = rank_wide_integers(rows)
    point = best_point(rows, bounds, n_jobs)
    if bounds is not None and flags_nothing(point):
        raise unreachable_error(rows, bounds)
    if originals is not None:
        return replace(point, threshold=originals[int(point.threshold)].item())
    return point


def best_point(rows: Rows, bounds: Bounds | None, n_jobs: int | None) -> OperatingPoint:
    """The best point, or one that flags nothing if no cut meets the limits."""
    try:
        cut = find_best_cut(rows, bounds, n_jobs)
    except BadRowsError:
        cut = None
    if cut is None:
        check_values(rows)
        raise ValueError("y_true, y_score or sample_weight changed during the call. Pass copies.")
    return point_of(cut, weighted=rows.weights is not None)


def point_of(cut: Cut, *, weighted: bool) -> OperatingPoint:
    threshold, tp, fp, fn, tn = cut
    if not weighted:
        return OperatingPoint(threshold, int(tp), int(fp), int(fn), int(tn))
    check_total_weight(tp + fp + fn + tn)
    return OperatingPoint(*cut)


def flags_nothing(point: OperatingPoint) -> bool:
    return point.tp + point.fp == 0


def has_one_class(point: OperatingPoint) -> bool:
    return point.tp + point.fn == 0 or point.fp + point.tn == 0


def warn_if_one_class(point: OperatingPoint, stacklevel: int = 3) -> None:
    if has_one_class(point):
        absent = "positive" if point.tp + point.fn == 0 else "negative"
        warnings.warn(
            f"y_true has only one class (no {absent} rows that count), so MCC is 0 at every "
            "threshold. Use rows of both classes, as a stratified split gives.",
            stacklevel=stacklevel,
        )


def at_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    threshold: float,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
) -> OperatingPoint:
    """The confusion counts of ``y_score >= threshold``.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label
        As in `best_threshold`.
    threshold : float
        Any cut, infinities included. It need not be one of the scores.

    Returns
    -------
    OperatingPoint
        Its `fpr` and `recall` are the cut's point on the ROC curve.

    Examples
    --------
    >>> at_threshold([0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.25, 0.35, 0.8], 0.5)
    OperatingPoint(threshold=0.5, tp=1, fp=0, fn=2, tn=3)
    """
    if not is_real(threshold):
        raise TypeError(f"threshold must be one real number, but got {threshold!r}.")
    if math.isnan(threshold):
        raise ValueError("threshold is NaN. Pass a number, or an infinity to flag all or nothing.")
    rows = read_rows(y_true, y_score, sample_weight, pos_label)
    check_values(rows)
    flagged, positive = flag(rows.scores, threshold), rows.labels > 0
    cells = flagged & positive, flagged & ~positive, ~flagged & positive, ~flagged & ~positive
    counts: list[float]
    if rows.weights is None:
        counts = [int(np.count_nonzero(cell)) for cell in cells]
    else:
        with np.errstate(over="ignore"):
            counts = [float(rows.weights[cell].sum(dtype=np.float64)) for cell in cells]
        check_total_weight(sum(counts))
    # A NumPy float64 stays one: NumPy 2 compares it with float32 scores unlike a Python float.
    if not isinstance(threshold, float):
        threshold = int(threshold) if isinstance(threshold, numbers.Integral) else float(threshold)
    point = OperatingPoint(threshold, *counts)
    warn_if_one_class(point)
    return point
