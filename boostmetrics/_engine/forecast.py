"""From a sample, the ranges of scores that are unlikely to hold the best cut of all rows.

A wrong forecast costs a pass, never the answer, so the arithmetic here may be rough.
"""

from typing import Any

import numpy as np

from .._types import Array
from .binning import Binning, upper_edge
from .cells import NEG, POS
from .formula import Bounds, ceiling, is_bounded, mcc_range
from .jit import helper, kernel

_SIGMAS = 2.5  # The allowance for the sample's noise.


@kernel
def find_edges(
    tally: Array,
    binning: Binning,
    row_weights: tuple[float, float],
    bounds: Bounds,
    least_share: float,
    edges: Array,
) -> tuple[int, int]:
    """Close in on the sample's best cut from above, then from below, in the widest hopeless steps.

    The nearer the best cut, the narrower a range must be for its ceiling to rule it out. A side is
    finished once a step would take less than `least_share` of the sample. `row_weights` are those
    of a typical negative and positive row. `tally` is used up.

    Returns the number of `edges` written from above, and in all.
    """
    n_bins, neg, pos = len(tally) - 1, 0.0, 0.0
    for index in range(n_bins):
        neg, pos = neg + tally[index, NEG], pos + tally[index, POS]
    total, fp, tp = neg + pos, 0.0, 0.0
    neg, pos, best, best_mcc = neg / total, pos / total, n_bins, 0.0
    for index in range(n_bins + 1):
        least = mcc_range(tp, fp, pos - tp, neg - fp, 1.0, bounds)[0]
        if least > best_mcc:
            best, best_mcc = index, least
        own_neg, own_pos = tally[index, NEG] / total, tally[index, POS] / total
        tally[index, NEG], tally[index, POS] = fp, tp  # From here on, the shares above each bin.
        fp, tp = fp + own_neg, tp + own_pos
    if best_mcc == 0:
        return 0, 0

    n_above = n_edges = 0
    for step in range(1, -2, -2):
        n_above, outer = n_edges, 0 if step > 0 else n_bins
        while n_edges < len(edges):
            inner = outer
            while inner != best:
                top, end = (outer, inner + 1) if step > 0 else (inner - 1, outer)
                fp = tally[top, NEG] - _noise(tally, top, best, NEG, row_weights[0] / total, bounds)
                tp = tally[end, POS] + _noise(tally, end, best, POS, row_weights[1] / total, bounds)
                # A count a little below 0 still passes its noise on. Far below, rates change sign.
                fp, above = fp if fp > -tp / 4 else -tp / 4, tally[top, POS]
                if (
                    not ceiling(above, fp, pos - tp, neg - fp, tp - above, 0.0, 1.0, bounds)
                    < best_mcc
                ):
                    break
                inner += step
            taken = tally[inner, NEG] - tally[outer, NEG] + tally[inner, POS] - tally[outer, POS]
            if not taken * step > least_share:
                break
            edges[n_edges], outer = upper_edge(inner, binning), inner
            n_edges += 1
    return n_above, n_edges


@helper
def _noise(tally: Array, edge: int, best: int, label: int, row: float, bounds: Bounds) -> Any:
    """How far the sample may misjudge one class's share above `edge`."""
    above, whole = tally[edge, label], tally[len(tally) - 1, label]
    # Two cuts share the noise of all rows but those between them. A limit feels that of every row.
    uncertain = abs(above - tally[best, label])
    if is_bounded(bounds):
        uncertain += above * (1 - above / whole)
    return _SIGMAS * np.sqrt((uncertain + row) * row)
