"""A way out for rows that resist pruning but came in order, where one sweep is quicker."""

import numpy as np

from .._types import Array
from .formula import Bounds, mcc_range
from .jit import kernel


def looks_sorted(scores: Array) -> bool:
    sample = scores[:: len(scores) // 32 + 1]
    return bool((sample[1:] >= sample[:-1]).all() or (sample[1:] <= sample[:-1]).all())


@kernel
def sweep(
    scores: Array, labels: Array, n_pos: float, bounds: Bounds
) -> tuple[float, tuple[float, float, float, float, float]]:
    """As `small.search`, for checked rows without weights. NaN as soon as they are out of order."""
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
