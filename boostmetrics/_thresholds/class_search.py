"""Tuning the thresholds of several classes: one tilt, from the argmax towards the rare classes.

One number for all classes does better on new data than one for each, because a rare class has too
few rows to place its own threshold. docs/evidence.md has the comparison.
"""

import math

import numpy as np

from .._core.figures import Totals
from .._core.inputs import check_total_weight
from .._core.multiclass_point import MulticlassPoint
from .._core.objectives import Choice, require_class_choice
from .._engine.rows import Combine, Rows
from .._engine.tilts import ARGMAX, TILTS, class_weights, count_table, count_tilts
from .._types import Array
from .tuned import Tuned

_LEAST_SHARE = 1e-12  # So that no threshold underflows.
_TOLERANCE = 1e-9  # Values this close count as equal, so that rounding decides nothing.
# As in the smoothing of one threshold: how far below the best a tilt still votes, before dividing
# by the number of rows outside the largest class to the power 2/3.
_REACH = 4.0
_MERIT_TILTS = 5


def tune_classes(
    rows: Rows, choice: Choice, n_jobs: int | None, combine: Combine | None = None
) -> Tuned:
    """`rows` are checked, and the point's labels are the numbers of the columns."""
    require_class_choice(choice)

    def merged(values: Array) -> Array:
        return combine(np.ascontiguousarray(values), "sum") if combine else values

    with np.errstate(over="ignore", invalid="ignore"):
        true = merged(class_weights(rows))
        check_total_weight(float(true.sum()))
    # Rounded, so that the last digits of a sum of weights do not reach the thresholds. A class
    # without rows counts as an average one, which no tilt favours much.
    shares = np.where(true > 0, true / true.sum(), 1 / len(true)).clip(min=_LEAST_SHARE)
    shares = shares.astype(np.float32).astype(np.float64)

    def point_at(index: int) -> MulticlassPoint:
        thresholds = shares ** TILTS[index]
        thresholds /= thresholds.sum()
        table = merged(count_table(rows, thresholds, n_jobs))
        value = float(Totals.of(table).value(choice.formula))
        table = table.astype(np.int64) if rows.weights is None else table
        return MulticlassPoint(tuple(range(len(true))), thresholds, table, choice.name, value)

    wrong, right = merged(count_tilts(rows, shares, n_jobs))
    values = Totals(right, true, wrong + right).value(choice.formula)
    # Of equal tilts, the one nearest to the argmax wins.
    equal = (values >= values.max() - _TOLERANCE).nonzero()[0]
    best = int(equal[abs(equal - ARGMAX).argmin()])
    if choice.smooth:
        n_rare = float(merged(_n_outside(rows, int(shares.argmax())))[0])
        merit = float(np.sort(values)[-_MERIT_TILTS:].mean())
        return Tuned(point_at(_smoothed(values, best, n_rare)), merit, True)
    point = point_at(best)
    if best != ARGMAX and point.value < values[best] - _TOLERANCE:  # Some rows lie on a tie.
        point = max(point_at(ARGMAX), point, key=lambda each: each.value)
    return Tuned(point, point.value, True)


def _n_outside(rows: Rows, largest: int) -> Array:
    counts = rows.labels != largest
    return np.array(
        [np.count_nonzero(counts if rows.weights is None else counts & (rows.weights > 0))], float
    )


def _smoothed(values: Array, best: int, n_rare: float) -> int:
    """Each tilt votes for itself, the more strongly the nearer its value is to the peak."""
    peak = float(values.max())
    depth = _REACH / max(n_rare, 1) ** (2 / 3) * math.sqrt(max(1 - peak - _TOLERANCE, 0))
    depth = min(depth, peak - values.min())
    if depth < _TOLERANCE:
        return best
    votes = np.maximum(values - (peak - depth), 0) ** 2
    distances = abs(np.arange(len(values)) - np.average(np.arange(len(values)), weights=votes))
    distances[votes == 0] = np.inf  # Between two peaks, the nearest tilt may lie in a valley.
    return int((distances <= distances.min() + _TOLERANCE).argmax())
