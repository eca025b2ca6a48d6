"""Tuning the thresholds of several classes: one tilt, from the argmax towards the rare classes.

If the model was trained on other class shares than these rows have, that shift is undone first.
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
from .._engine.tilts import LEVEL, TILTS, class_weights, count_table, count_tilts, sum_probabilities
from .._types import Array
from .least_cost import tune_least_cost
from .tuned import Tuned

_LEAST_SHARE = 1e-12  # So that no threshold underflows.
_TOLERANCE = 1e-9  # Values this close count as equal, so that rounding decides nothing.
# As in the smoothing of one threshold: how far below the best a tilt still votes, before dividing
# by the number of rows outside the largest class to the power 2/3.
_REACH = 4.0
_MERIT_TILTS = 5
# Of all weight, this share is spread evenly over the pairs of classes. It keeps a class that is
# hardly ever mistaken from getting its shift from a few tiny probabilities.
_EVEN_FLOW = 0.002
_LEAST_SHIFT = 0.25  # In logs. Smaller shifts are mostly noise, and undoing them gains nothing.


def tune_classes(
    rows: Rows, choice: Choice, n_jobs: int | None, combine: Combine | None = None
) -> Tuned:
    """`rows` are checked, and the point's labels are the numbers of the columns."""
    require_class_choice(choice)
    if choice.costs is not None:
        return tune_least_cost(rows, choice.costs, choice.name, combine)
    value_of = choice.definition.of_classes
    assert value_of is not None

    def merged(values: Array) -> Array:
        return combine(np.ascontiguousarray(values), "sum") if combine else values

    with np.errstate(over="ignore", invalid="ignore"):
        true = merged(class_weights(rows))
        check_total_weight(float(true.sum()))
    # Rounded, so that the last digits of a sum of weights do not reach the thresholds. A class
    # without rows counts as an average one, which no tilt favours much.
    shares = np.where(true > 0, true / true.sum(), 1 / len(true)).clip(min=_LEAST_SHARE)
    shares = shares.astype(np.float32).astype(np.float64)
    shifts = _prior_shifts(merged(sum_probabilities(rows, n_jobs)), true)

    def point_at(thresholds: Array) -> MulticlassPoint:
        thresholds = thresholds / thresholds.sum()
        table = merged(count_table(rows, thresholds, n_jobs))
        value = float(value_of(Totals.of(table)))
        table = table.astype(np.int64) if rows.weights is None else table
        return MulticlassPoint(tuple(range(len(true))), thresholds, table, choice.name, value)

    wrong, right = merged(count_tilts(rows, shares, shifts, n_jobs))
    values = value_of(Totals(right, true, wrong + right))
    # Of equal tilts, the one nearest to 0 wins.
    equal = (values >= values.max() - _TOLERANCE).nonzero()[0]
    best = int(equal[abs(equal - LEVEL).argmin()])
    if choice.smooth:
        n_rare = float(merged(_n_outside(rows, int(shares.argmax())))[0])
        merit = float(np.sort(values)[-_MERIT_TILTS:].mean())
        tilt = TILTS[_smoothed(values, best, n_rare)]
        return Tuned(point_at(shifts * shares**tilt), merit, True)
    point = point_at(shifts * shares ** TILTS[best])
    # After a shift no tilt is the argmax. And rows on a tie may have been counted wrongly.
    if (shifts != 1).any() or point.value < values[best] - _TOLERANCE:
        argmax = point_at(np.ones(len(true)))
        point = point if point.value > argmax.value + _TOLERANCE else argmax
    return Tuned(point, point.value, True)


def _prior_shifts(sums: Array, true: Array) -> Array:
    """Each class's share in the training over its share in these rows, up to a common factor.

    `sums[j, k]` is the probability that the rows of class j give to class k: a flow from j to k.
    On rows with the training's shares, a calibrated model gives each class as much probability as
    it has rows, so as much flows into each class as out of it. The shifts are the weights of the
    classes that restore this balance, which is one linear equation for each class.
    """
    shifts, present = np.ones(len(true)), np.flatnonzero(true)
    if len(present) < 2:
        return shifts
    flows = sums[np.ix_(present, present)] / true.sum() + _EVEN_FLOW / len(present) ** 2
    np.fill_diagonal(flows, 0)
    inflows, outflows = flows.sum(axis=0), flows.sum(axis=1)
    # Any one balance follows from the others. Adding 1 to each asks for a sum of 1 as well.
    logs = np.log(np.linalg.solve(flows.T - np.diag(outflows) + 1, np.ones(len(present))))
    evidence = inflows * outflows / (inflows + outflows)
    logs -= np.average(logs, weights=evidence)
    if np.average(logs**2, weights=evidence) > _LEAST_SHIFT**2:
        shifts[present] = np.exp(logs.round(3))  # So that no sum's last digits reach a threshold.
    return shifts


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
