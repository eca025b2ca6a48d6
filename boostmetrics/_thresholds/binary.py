"""The best threshold, and the counts at a given one."""

import math
import numbers

from numpy.typing import ArrayLike

from .._core.cost_matrix import require_one_order
from .._core.groups import read_groups
from .._core.inputs import check_n_jobs, is_real
from .._core.labels import check_values, read_rows
from .._core.objectives import Objective, read_choice, read_measure
from .._core.point import OperatingPoint
from .._types import Label
from .doubts import warn_if_one_class
from .search import measure, require_point


def best_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    n_jobs: int | None = None,
    objective: Objective = "mcc",
    smooth: bool = False,
    prevalence: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_flagged: float | None = None,
    limit_confidence: float | None = None,
    groups: ArrayLike | None = None,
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
    objective : str, FBeta, Cost or CostMatrix
        By name: "mcc", "f1", "balanced_accuracy", "ks", or under a limit "recall" or "precision".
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
        stopping.
    groups : array-like, optional
        For `limit_confidence`: each row's customer or day, if rows of one group are not
        independent. The guarantee is then approximate, and needs 25 groups or more at 0.95.

    Returns
    -------
    OperatingPoint
        Its threshold is one of the scores. Of cuts with equal values the highest wins, but under
        "precision" the one with the most recall.

    Raises
    ------
    ValueError
        If no cut meets the limits. The message says what is reachable, and with
        `limit_confidence` about how many rows would do.

    Warns
    -----
    ThresholdWarning
        If `y_true` has one class, or the scores are constant, clearly reversed, or decisions.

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
    require_one_order(choice.objective, y_true)
    rows, labels = read_rows(y_true, y_score, sample_weight, pos_label)
    if groups is not None and limit_confidence is None:
        raise ValueError(
            "groups only change the guarantee of limit_confidence. Add that, or leave groups out. "
            "For intervals with groups, use assess_threshold or evaluate."
        )
    codes = None if groups is None else read_groups(groups, len(rows.scores))
    return require_point(rows, labels, choice, n_jobs, limit_confidence, codes)


def at_threshold(
    y_true: ArrayLike,
    y_score: ArrayLike,
    threshold: float,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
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
    require_one_order(choice.objective, y_true)
    rows, labels = read_rows(y_true, y_score, sample_weight, pos_label)
    check_values(rows)
    # A NumPy float64 stays one: NumPy 2 compares it with float32 scores unlike a Python float.
    if not isinstance(threshold, float):
        threshold = int(threshold) if isinstance(threshold, numbers.Integral) else float(threshold)
    point = measure(rows, labels, threshold, choice)
    warn_if_one_class(point)
    return point
