"""Narrowing in NumPy where the tail is long, as with a weak model or even classes.

The bins and their ceilings are those of the kernels' `narrow`. Counting rows into them takes
about half the time of sorting them.
"""

import math
from collections.abc import Iterator

import numpy as np

from .._types import Array
from . import constants, tiers
from .bins import NEG, POS, Binning, choose_binning
from .narrow import bins_on_grid
from .objective import Goal, all_break_limits, ceiling, judge
from .rows import BadRowsError, Rows
from .sorted_rows import SortedRows
from .sums import ABOVE, BELOW, sum_both_ways, sums_by_slot


def narrow(rows: Rows, goal: Goal, reach: float | None) -> SortedRows | None:
    """For `checked` rows. None if too few of them can be dropped."""
    binning = choose_binning(rows.scores, per_root=constants.NUMPY_BINS_PER_ROOT)
    if binning.lane_bits and rows.weights is None:  # Tied scores are quick to sort.
        return None
    slots = np.empty(len(rows.scores), np.uint16)
    for piece in _pieces(len(slots)):
        slots[piece] = 2 * _bins_of(rows.scores[piece], binning) + rows.labels[piece]
    sums = sums_by_slot(slots, rows.weights, 2 * binning.n_bins).reshape(-1, 2).T
    tiers.count_binning(rows)

    counts = _counts_at_edges(sums)
    pos, neg = counts[:2, 0].tolist()
    if not 0 < pos + neg < math.inf:
        return None
    is_kept = _may_matter(sums, counts, goal.fitted(pos, neg), reach)
    is_listed, is_picked = is_kept.repeat(2), np.empty(len(slots), np.bool_)
    for piece in _pieces(len(slots)):
        is_picked[piece] = is_listed.take(slots[piece])
    most = min(constants.STUCK_SHARE * len(slots), tiers.most_sorted(rows))
    if not 0 < np.count_nonzero(is_picked) <= most:
        return None

    ordered = SortedRows(rows.pick(is_picked))
    firsts = np.flatnonzero(is_kept & ~np.append(False, is_kept[:-1]))
    starts = _bins_of(ordered.scores, binning).searchsorted(firsts.astype(np.uint16))
    return ordered.among(starts, _counts_at_edges(sums * ~is_kept).take(firsts, axis=1))


def highest_below(rows: Rows, threshold: float) -> float:
    """The highest score below `threshold` whose row counts, or -inf."""
    is_below = rows.scores < rows.scores.dtype.type(threshold)
    if rows.weights is not None:
        is_below &= rows.weights > 0
    return float(rows.scores.compress(is_below).max(initial=-np.inf))


def _pieces(n_rows: int) -> Iterator[slice]:
    size = constants.CACHED_ROWS
    return (slice(start, start + size) for start in range(0, n_rows, size))


def _bins_of(scores: Array, binning: Binning) -> Array:
    """As in `bins._place`. Raises `BadRowsError` for NaN."""
    lowest, highest, shift, _ = binning.numbers().tolist()
    with np.errstate(all="ignore"):
        offsets = (scores - scores.dtype.type(binning.origin)).astype(np.float32, copy=False)
    if math.isnan(offsets.min()):
        raise BadRowsError
    bits: Array = offsets.view(np.int32)
    np.minimum(np.maximum(bits, lowest, out=bits), highest, out=bits)  # Quicker than `clip`.
    bits -= lowest
    bits >>= shift
    return bits.astype(np.uint16)


def _counts_at_edges(sums: Array) -> Array:
    pos, neg = sum_both_ways(sums[POS]), sum_both_ways(sums[NEG])
    return np.array([pos[ABOVE], neg[ABOVE], pos[BELOW], neg[BELOW]])


def _may_matter(sums: Array, counts: Array, goal: Goal, reach: float | None) -> Array:
    """The bins that may hold the best cut, or a point of smoothing's grid within `reach`."""
    tp, fp, fn, tn = counts
    corner = tp[:-1], fp[1:], fn[:-1], tn[1:]
    with np.errstate(all="ignore"):
        # The cut at each bin's lower edge is a real one, so the best of them is a value to beat.
        values, errors, is_out = judge(goal, tp, fp, fn, tn)
        has_rows_above = tp + fp > 0
        bar = (values - errors).max(where=has_rows_above & ~is_out, initial=-np.inf)
        most = ceiling(goal, *corner)
        # Only a positive's score can win, or the highest score.
        is_kept: Array = (sums[POS] > 0) | (has_rows_above[:-1] & ~has_rows_above[1:])
        is_kept &= (most >= bar) & (most > goal.floor)
        if goal.is_limited:
            is_kept &= ~all_break_limits(goal, *corner, tp[1:])
    if reach is not None:
        on_grid = bins_on_grid(counts, goal)
        is_kept[on_grid] |= most[on_grid] >= bar - reach
    return is_kept
