"""A way out for unweighted rows that resist pruning: put them in order, and sweep them once."""

import numpy as np

from .._types import Array
from .formula import Bounds, mcc_range
from .jit import helper, kernel
from .rows import Rows

Found = tuple[float, tuple[float, float, float, float, float]]

_LEAST_SHARE = 1 / 8


def is_worth_a_look(n_left: float, n_rows: int) -> bool:
    """Whether sweeping all rows, should they be in order, beats splitting `n_left` of them."""
    return n_left > _LEAST_SHARE * n_rows


@helper
def is_stuck(n_cells: int, n_left: float, n_rows: int) -> bool:
    """Whether sorting all rows beats splitting the `n_cells` that still hold `n_left` of them.

    A few crowded cells are no reason: they come of a poor binning, which the next level mends.
    """
    return n_cells > 32 and n_left > n_rows / 2 and n_left > 3000


def search(rows: Rows, bounds: Bounds, n_pos: float, *, may_sort: bool) -> Found | None:
    """As `small.search`, for checked rows. None if they are out of order and may not be sorted."""
    sample = rows.scores[:: len(rows.scores) // 32 + 1]
    if (sample[1:] >= sample[:-1]).all() or (sample[1:] <= sample[:-1]).all():
        found = _sweep(*rows.ready()[:2], n_pos, bounds)
        if not np.isnan(found[0]):
            return found
    if not may_sort:
        return None
    # Sorting values twice is many times faster than sorting indices once.
    scores, labels, _ = rows.ready()
    in_order = Rows(np.sort(scores), np.empty(len(scores), np.uint8), None)
    _label(in_order.scores, np.sort(scores.compress(labels > 0)), in_order.labels)
    return _sweep(*in_order.ready()[:2], n_pos, bounds)


@kernel
def _label(scores: Array, positives: Array, labels: Array) -> None:
    """Mark one of the ascending `scores` for each of the ascending `positives`."""
    n_marked = 0
    for row in range(len(scores)):
        is_positive = n_marked < len(positives) and positives[np.uint64(n_marked)] == scores[row]
        labels[row] = is_positive
        n_marked += is_positive


@kernel
def _sweep(scores: Array, labels: Array, n_pos: float, bounds: Bounds) -> Found:
    """The MCC is NaN as soon as the rows are out of order."""
    n_rows, n_neg = len(scores), len(scores) - n_pos
    row, step = (0, 1) if scores[0] <= scores[-1] else (n_rows - 1, -1)
    bar, best = 0.0, (np.nan, 0.0, 0.0, 0.0, 0.0)
    threshold, fn, tn, n_pos_below = scores[row], 0.0, 0.0, 0
    # From the lowest score up, so that of equal cuts the highest is the last to be taken.
    for n_below in range(1, n_rows + 1):
        n_pos_below += labels[np.uint64(row)] > 0
        row += step
        is_last = n_below == n_rows
        following = threshold if is_last else scores[np.uint64(row)]
        if following < threshold:
            return np.nan, best
        if is_last or following > threshold:
            tp, fp = n_pos - fn, n_neg - tn
            # A generous test without root or division spares most cuts the exact one.
            numerator = tp * tn * (1 + 1e-9) - fp * fn
            if numerator * abs(numerator) >= bar * bar * n_pos * n_neg * (tp + fp) * (fn + tn):
                least, most = mcc_range(tp, fp, fn, tn, 1.0, bounds)
                if most >= bar:
                    best = threshold + 0.0, tp, fp, fn, tn
                    bar = least if least > bar else bar
            threshold, fn, tn = following, n_pos_below + 0.0, n_below - n_pos_below + 0.0
    return bar if best[0] == best[0] else np.nan, best
