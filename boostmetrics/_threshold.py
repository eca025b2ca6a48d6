"""The best threshold, and the counts at a given one."""

import math
import numbers
import warnings

from numpy.typing import ArrayLike

from ._amounts import priced, try_cheapest
from ._confidence import tune_with_confidence
from ._engine.cuts import NO_GRID
from ._engine.rows import BadRowsError, Combine, Rows
from ._engine.search import find_cut
from ._engine.sizes import ClassSizes, class_sizes
from ._engine.smooth import grid_for
from ._inputs import check_n_jobs, check_values, is_real, rank_wide_integers, read_rows
from ._objectives import Choice, Objective, read_choice, read_measure
from ._on_curve import tune_on_curve
from ._point import OperatingPoint, altered, labelled
from ._tuned import Tuned, count_at, point_of, tuned_from
from ._types import Array
from ._unreachable import unreachable_error


def best_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: object = None,
    n_jobs: int | None = None,
    objective: Objective = "mcc",
    smooth: bool = False,
    prevalence: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_flagged: float | None = None,
    limit_confidence: float | None = None,
) -> OperatingPoint:
    """The threshold with the highest MCC, or with the best value of another objective.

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
    objective : str, FBeta or Cost
        By name: "mcc", "f1", "balanced_accuracy", or under a limit "recall" or "precision".
    smooth : bool
        Choose the cut from the middle of the good ones, which does better on new data than the
        exact best. Its counts are still exact.
    prevalence : float, optional
        The share of positives among the rows that the model will meet, if it differs from that of
        these rows. The negatives, and so fp and tn, are scaled to give it.
    min_precision, min_recall, max_fpr, max_flagged : float, optional
        Shares between 0 and 1. With any of them, a cut counts only if it meets them all and, except
        under `Cost`, scores higher than flagging nothing.
    limit_confidence : float, optional
        With this probability, such as 0.95, the cut meets all its limits on the population that the
        rows came from. They must be independent, unweighted, and have had no part in training or
        stopping. Needs SciPy.

    Returns
    -------
    OperatingPoint
        Its threshold is one of the scores. Of cuts with equal values, it is the highest.

    Raises
    ------
    ValueError
        If no cut meets the limits. The message says what is reachable, and with
        `limit_confidence` about how many rows would do.

    Examples
    --------
    >>> y_true, y_score = [0, 0, 1, 0, 1, 1], [0.1, 0.2, 0.3, 0.25, 0.35, 0.8]
    >>> best_threshold(y_true, y_score)
    OperatingPoint(threshold=0.3, tp=3, fp=0, fn=0, tn=3)
    >>> best_threshold(y_true, y_score, max_flagged=0.4).threshold
    0.35
    """
    choice = read_choice(
        objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
    )
    check_n_jobs(n_jobs)
    rows = read_rows(y_true, y_score, sample_weight, pos_label)
    point = require_point(rows, choice, n_jobs, limit_confidence)
    warn_if_one_class(point)
    return labelled(point, pos_label)


def require_point(
    rows: Rows, choice: Choice, n_jobs: int | None, confidence: float | None = None
) -> OperatingPoint:
    """Like `tune`, but exact for wide integers, and raises if no cut meets the limits."""
    rows, originals = rank_wide_integers(rows)
    if confidence is None:
        point, _, met_limits = tune(rows, choice, n_jobs)
    else:
        point, _, met_limits = tune_with_confidence(rows, choice, confidence)
    if not met_limits:
        raise unreachable_error(rows, choice)
    return point if originals is None else unranked(point, originals)


def unranked(point: OperatingPoint, originals: Array) -> OperatingPoint:
    """A point that was tuned on the ranks of `originals`, on their own scale."""
    if math.isinf(point.threshold):
        return point
    threshold = originals[int(point.threshold)].item()
    below = originals[int(2 * point.safe_threshold - point.threshold)].item()
    return altered(point, threshold=threshold, safe_threshold=(below + threshold + 1) // 2)


def tune(rows: Rows, choice: Choice, n_jobs: int | None, sizes: ClassSizes | None = None) -> Tuned:
    """The chosen point. When smoothing, `sizes` stands in for the rows' own."""
    if choice.has_amounts:
        return try_cheapest(rows, choice, n_jobs) or tune_on_curve(rows, choice, sizes=sizes)
    try:
        return search(rows, choice, n_jobs, None, sizes)
    except BadRowsError:
        pass
    check_values(rows)
    raise ValueError("y_true, y_score or sample_weight changed during the call. Pass copies.")


def search(
    rows: Rows,
    choice: Choice,
    n_jobs: int | None,
    combine: Combine | None,
    sizes: ClassSizes | None = None,
) -> Tuned:
    """Like `tune`, but also for one worker's rows, and a bad value raises `BadRowsError`."""
    grid = grid_for(sizes or class_sizes(rows, combine)) if choice.smooth else NO_GRID
    return tuned_from(find_cut(rows, choice.goal, grid, n_jobs, combine), rows, choice, combine)


def has_one_class(point: OperatingPoint) -> bool:
    return point.tp + point.fn == 0 or point.fp + point.tn == 0


def warn_if_one_class(point: OperatingPoint, stacklevel: int = 3) -> None:
    if has_one_class(point):
        absent = "positive" if point.tp + point.fn == 0 else "negative"
        effect = "MCC is 0" if point.objective == "MCC" else f"{point.objective} means little"
        warnings.warn(
            f"y_true has only one class (no {absent} rows that count), so {effect} at every "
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
    objective: Objective = "mcc",
    prevalence: float | None = None,
) -> OperatingPoint:
    """The confusion counts of ``y_score >= threshold``.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, objective, prevalence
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
        mend = " Pass its `threshold`." if isinstance(threshold, OperatingPoint) else ""
        raise TypeError(f"threshold must be one real number, but got {threshold!r}.{mend}")
    if math.isnan(threshold):
        raise ValueError("threshold is NaN. Pass a number, or an infinity to flag all or nothing.")
    choice = read_measure(objective, prevalence)
    rows = read_rows(y_true, y_score, sample_weight, pos_label)
    check_values(rows)
    # A NumPy float64 stays one: NumPy 2 compares it with float32 scores unlike a Python float.
    if not isinstance(threshold, float):
        threshold = int(threshold) if isinstance(threshold, numbers.Integral) else float(threshold)
    point = measure(rows, threshold, choice)
    warn_if_one_class(point)
    return labelled(point, pos_label)


def measure(rows: Rows, threshold: float, choice: Choice) -> OperatingPoint:
    costs = count_at(priced(rows, choice), threshold) if choice.has_amounts else None
    return point_of(count_at(rows, threshold), choice, rows.weights is not None, costs)
