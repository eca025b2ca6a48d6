"""Estimates and intervals for `assess_threshold`, from its out-of-bag bootstrap."""

import math

import numpy as np

from .._core.definitions import Cost
from .._core.objectives import Choice
from .._core.point import OperatingPoint
from .figures import Measure
from .intervals import PLAIN_RATES, Estimates, Interval, estimate, kind_of, range_of
from .tally import Tally

MEASURES = ("value", "mcc", "precision", "recall", "fpr", "flagged")
# The out-of-bag spread overstates the standard error by this factor. Those rows are a share
# p = 1 / e of all, drawn without replacement, so the finite population correction gives
# sqrt((1 - p) / p) = 1.31. The noise of each resample's threshold adds about 4%.
_EXCESS = 1.36
# An exact cut without limits adds more noise if a class is small. These factors were measured, and
# are interpolated between the two class sizes.
_FEW_ROWS, _FURTHER_EXCESS = (30, 100), (1.075, 1.0)


def central(values: list[float], confidence: float) -> Interval:
    """The percentile interval. It takes order statistics, since a threshold may be infinite."""
    ordered = sorted(values)
    tail = math.floor(round((1 - confidence) / 2 * (len(values) - 1), 9))
    return ordered[tail], ordered[-1 - tail]


def expect(
    point: OperatingPoint,
    tested: list[OperatingPoint],
    class_rows: list[int],
    choice: Choice,
    confidence: float,
) -> Estimates:
    """`tested` holds each resample's threshold, on the rows that the resample left out."""
    measure = Measure(Choice(Cost(1, 1) if choice.has_amounts else choice.objective))
    cells = _as_even_rows(point, class_rows)
    of_counts = estimate(cells, cells, measure, confidence, seed=0).intervals
    excess = _EXCESS
    if not choice.smooth and choice.limits is None:
        excess *= float(np.interp(min(class_rows), _FEW_ROWS, _FURTHER_EXCESS))
    expected, intervals = {}, {}
    for name in MEASURES:
        values, kind = [getattr(each, name) for each in tested], kind_of(name, measure)
        mean = expected[name] = math.fsum(values) / len(values)
        # The bootstrap's skew does not show on which side the true value lies. So the interval is
        # symmetric about the mean, and only its width comes from the percentile interval.
        first, last = central(values, confidence)
        reach, (least, most) = (last - first) / 2 / excess, range_of(name, measure)
        low, high = max(mean - reach, least), min(mean + reach, most)
        if kind in PLAIN_RATES or not reach:
            # The bootstrap degenerates if a cell is empty, so cover the Jeffreys interval too.
            low, high = min(low, of_counts[name][0]), max(high, of_counts[name][1])
        intervals[name] = float(low), float(high)
    return Estimates(expected, intervals)


def _as_even_rows(point: OperatingPoint, class_rows: list[int]) -> Tally:
    """The point's table, as from independent rows with one weight for each class."""
    table = point.confusion / point.confusion.max()
    each_weighs = table.sum(axis=1, keepdims=True) / np.array(class_rows)[:, None]
    rows, squares = (table / each_weighs).ravel(), (table * each_weighs).ravel()
    sums = {"rows": rows, "weighed_rows": rows, "weight": table.ravel(), "weight_squared": squares}
    return Tally(2, np.array([[0, 0, 1, 1], [0, 1, 0, 1]]), sums)
