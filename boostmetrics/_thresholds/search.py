"""Tuning a point: which search serves which choice."""

import math
from dataclasses import replace

from .._core.inputs import rank_wide_integers
from .._core.labels import Pair, check_values
from .._core.objectives import Choice
from .._core.point import OperatingPoint
from .._core.warnings import warn
from .._engine.rows import BadRowsError, Combine, Rows
from .._engine.search import find_cut
from .._engine.sizes import ClassSizes, class_sizes
from .._engine.smooth import reach_for
from .._engine.tail import Hint
from .._types import Array
from .amounts import priced, try_cheapest
from .class_search import tune_classes
from .confidence import tune_with_confidence
from .doubts import doubt_about_input, warn_if_one_class
from .on_curve import tune_on_curve
from .tuned import Tuned, count_at, point_of, tuned_from
from .unreachable import unreachable_error


def require_point(
    rows: Rows,
    labels: Pair,
    choice: Choice,
    n_jobs: int | None,
    confidence: float | None = None,
    groups: Array | None = None,
) -> OperatingPoint:
    """Like `tune`, but exact for wide integers. It raises or warns if the point is of no use."""
    choice = choice.for_pair(labels)
    ranked, originals = rank_wide_integers(rows)
    if confidence is None:
        tuned = tune(ranked, choice, n_jobs)
    else:
        tuned = tune_with_confidence(ranked, choice, confidence, groups)
    return checked(ranked, originals, labels, choice, tuned)


def checked(
    rows: Rows, originals: Array | None, labels: Pair, choice: Choice, tuned: Tuned
) -> OperatingPoint:
    """The point as the user gets it. With `originals`, the rows' scores are their ranks."""
    point, given = labelled(tuned.point, labels), rows
    if originals is not None:
        point, given = unranked(point, originals), rows._replace(scores=originals[rows.scores])
    warn(doubt_about_input(point, given))
    if not tuned.met_limits:
        raise unreachable_error(rows, choice)
    warn_if_one_class(point)
    return point


def unranked(point: OperatingPoint, originals: Array) -> OperatingPoint:
    """A point that was tuned on the ranks of `originals`, on their own scale."""
    if math.isinf(point.threshold):
        return point
    threshold = originals[int(point.threshold)].item()
    below = originals[int(2 * point.safe_threshold - point.threshold)].item()
    return replace(point, threshold=threshold, safe_threshold=(below + threshold + 1) // 2)


def tune(
    rows: Rows,
    choice: Choice,
    n_jobs: int | None,
    sizes: ClassSizes | None = None,
    hint: Hint | None = None,
) -> Tuned:
    """The chosen point. When smoothing, `sizes` stands in for the rows' own."""
    if choice.has_amounts and rows.scores.ndim == 1:
        return try_cheapest(rows, choice, n_jobs) or tune_on_curve(rows, choice, sizes=sizes)
    try:
        return search(rows, choice, n_jobs, None, sizes, hint)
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
    hint: Hint | None = None,
) -> Tuned:
    """Like `tune`, but also for one worker's rows, and a bad value raises `BadRowsError`."""
    if rows.scores.ndim == 2:
        return tune_classes(rows, choice, n_jobs, combine)
    reach = reach_for(sizes or class_sizes(rows, combine)) if choice.smooth else None
    found = find_cut(rows, choice.goal, reach, n_jobs, combine, hint)
    return tuned_from(found, rows, choice, combine)


def measure(rows: Rows, labels: Pair, threshold: float, choice: Choice) -> OperatingPoint:
    choice = choice.for_pair(labels)
    costs = count_at(priced(rows, choice), threshold) if choice.has_amounts else None
    point = point_of(count_at(rows, threshold), choice, rows.weights is not None, costs)
    return labelled(point, labels)


def labelled(point: OperatingPoint, labels: Pair) -> OperatingPoint:
    return point._with(neg_label=labels[0], pos_label=labels[1])
