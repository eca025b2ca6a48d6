"""Turning the cut that a search found into a point."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._core.figures import value_at
from .._core.inputs import check_total_weight
from .._core.objectives import Choice
from .._core.point import OperatingPoint, flag
from .._engine.cuts import Cut
from .._engine.objective import ROUNDING
from .._engine.rows import Combine, Rows
from .._engine.search import Found


class Tuned(NamedTuple):
    point: Any  # A `Point`. It flags nothing if no cut meets the limits.
    merit: float  # What a stopper compares: the point's value, or its smoothed counterpart.
    met_limits: bool
    doubt: str | None = None  # To warn of, if a training ends on this point.
    loss: Any = None  # In a training, the scores' `Loss`.


def tuned_from(
    found: Found,
    rows: Rows,
    choice: Choice,
    combine: Combine | None = None,
    costs: Cut | None = None,
) -> Tuned:
    """`costs` is as for `point_of`."""
    cut, weighted = found.cut, rows.weights is not None
    safe = _midway(found.score_below, cut.threshold, rows.scores.dtype)
    point, met_limits = point_of(cut, choice, weighted, costs, safe), not cut.flags_nothing
    if choice.may_flag_nothing:
        nothing = point_of(cut.unflagged(), choice, weighted, costs and costs.unflagged())
        # It is the highest cut of all, so it wins a tie.
        is_as_good = nothing.value >= point.value - 2 * ROUNDING * (2 - point.value)
        if is_as_good and not _has_infinite_score(rows, combine):
            point, met_limits = nothing, True
    merit = point.value if found.merit is None else choice.definition.reported(found.merit)
    return Tuned(point, merit, met_limits)


def _has_infinite_score(rows: Rows, combine: Combine | None) -> bool:
    """Then even an infinite threshold flags some row."""
    is_infinite = rows.scores == math.inf
    found = np.array(
        [is_infinite.any() if rows.weights is None else rows.weights[is_infinite].any()]
    )
    return bool((combine(found.astype(np.float64), "max") if combine else found)[0])


def count_at(rows: Rows, threshold: float) -> Cut:
    flagged, positive = flag(rows.scores, threshold), rows.labels > 0
    cells = flagged & positive, flagged & ~positive, ~flagged & positive, ~flagged & ~positive
    if rows.weights is None:
        return Cut(threshold, *(float(np.count_nonzero(cell)) for cell in cells))
    with np.errstate(over="ignore"):
        return Cut(threshold, *(float(rows.weights[cell].sum(dtype=np.float64)) for cell in cells))


def point_of(
    cut: Cut, choice: Choice, weighted: bool, costs: Cut | None = None, safe: float = math.nan
) -> OperatingPoint:
    """With one amount for each row, `costs` is the same cut with amounts in place of counts."""
    threshold, tp, fp, fn, tn = cut
    if weighted:
        check_total_weight(tp + fp + fn + tn)
    ratio = choice.goal.negatives_ratio(tp + fn, fp + tn)
    if weighted or choice.prevalence:
        counts = float(tp), fp * ratio, float(fn), tn * ratio
    else:
        counts = int(tp), int(fp), int(fn), int(tn)
    valued = counts if costs is None else (costs.tp, costs.fp * ratio, costs.fn, costs.tn * ratio)
    value = choice.definition.reported(value_at(choice.formula, *valued))
    return OperatingPoint(
        threshold, *counts, objective=choice.name, value=value, safe_threshold=safe
    )


def _midway(below: float, threshold: float, scores: np.dtype[Any]) -> float:
    if not -math.inf < below < threshold < math.inf:
        return threshold
    middle = below / 2 + threshold / 2
    # NumPy rounds a threshold to the scores' type, which must not land it on either score.
    rounded = float(scores.type(middle)) if scores.kind == "f" else middle
    return middle if below < rounded < threshold else threshold
