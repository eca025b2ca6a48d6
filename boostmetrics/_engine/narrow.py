"""Narrowing: drop the bins that cannot hold the best cut, and sort only the rows of the others."""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from . import constants
from .bins import NEG, POS, Binning, choose_binning, count, gather
from .cuts import sweep
from .jit import kernel
from .objective import Goal, all_break_limits, ceiling
from .rows import Rows, ready, sorting_work
from .smooth import SHARES
from .sorted_rows import ONE_STRETCH, SortedRows
from .sums import counts_at_edges

_BLOCK = 32  # Most bins lie far from the best cut, and are dropped this many at a time.


class Pruned(NamedTuple):
    sums: Array  # The weight of NEG and of POS in each bin.
    counts: Array  # At the bins' edges.
    is_kept: Array
    start: int  # The range of the kept bins.
    end: int
    weight: float  # What the kept bins hold.


def narrow(rows: Rows, goal: Goal, reach: float | None, n_jobs: int | None) -> SortedRows:
    """`reach` is that of smoothing, or None."""
    if sorting_work(rows) < constants.MIN_ROWS_TO_NARROW:
        return SortedRows(rows, compiled=True)
    binning = choose_binning(rows.scores)
    sums, slots = count(rows, binning, n_jobs)
    pruned = prune(sums, goal, reach)
    # If no bin is kept, every cut is ruled out or the weights are of no use. The sweep tells which.
    total = pruned.counts.item(0, 0) + pruned.counts.item(1, 0)
    if not 0 < pruned.weight <= constants.STUCK_SHARE * total:
        return SortedRows(rows, compiled=True)
    pruned = _with_next_lower_bin(pruned, total)
    _fill_small_gaps(pruned, total)
    label_type, rows = rows.labels.dtype, gather(rows, slots, binning, pruned.is_kept)

    # Finer bins cannot part tied rows.
    while sorting_work(rows) >= constants.MIN_ROWS_TO_NARROW_AGAIN and not binning.lane_bits:
        finer, dropped = _split(binning, pruned, len(rows.scores))
        # With labels of the first pass's type, its kernel serves again.
        own, slots = count(rows._replace(labels=rows.labels.astype(label_type)), finer, n_jobs)
        again = prune(own, goal, reach, dropped)
        if not 0 < again.weight <= constants.STUCK_SHARE * pruned.weight:
            break
        _fill_small_gaps(again, pruned.weight)
        again.is_kept[dropped.any(axis=0)] = False  # Their rows are gone.
        binning, pruned, rows = finer, again, gather(rows, slots, finer, again.is_kept)
    return among_dropped(rows, binning, pruned)


def prune(own: Array, goal: Goal, reach: float | None, dropped: Array | None = None) -> Pruned:
    """Keep the bins that may hold the best cut, or a point of smoothing's grid within `reach`.

    `dropped` has the weights of the rows that an earlier pass ruled out, in bins of their own.
    """
    sums = own if dropped is None else own + dropped
    counts, is_kept = counts_at_edges(sums), np.zeros(sums.shape[1], np.bool_)
    pos, neg = counts.item(0, 0), counts.item(1, 0)
    if not 0 < pos + neg < math.inf:
        return Pruned(sums, counts, is_kept, 0, 0, 0.0)
    goal = goal.fitted(pos, neg)
    if reach is not None:
        is_kept[bins_on_grid(counts, goal)] = True
    # The cut at each bin's lower edge is a real one, so the best of them is a value to beat.
    _, bar = sweep(goal, goal.limited, counts, len(is_kept))
    return Pruned(
        sums, counts, is_kept, *_keep(goal, goal.limited, own, counts, bar, reach or 0.0, is_kept)
    )


def bins_on_grid(counts: Array, goal: Goal) -> Array:
    """The bin that holds each of smoothing's shares. `counts` are those at the bins' edges."""
    with np.errstate(under="ignore"):
        flagged = counts[0, ::-1] * goal.pos_scale + counts[1, ::-1] * goal.neg_scale
        return np.asarray(len(flagged) - 1 - flagged.searchsorted(SHARES * flagged[-1]))


@kernel(n_outputs=1)
def _keep(
    goal: Goal,
    limited: bool | None,
    sums: Array,
    counts: Array,
    bar: float,
    reach: float,
    is_kept: Array,
) -> tuple[int, int, float]:
    """`is_kept` comes in with the bins that hold a point of the grid."""
    at, width, start, end, weight = 0, _BLOCK, 0, 0, 0.0
    while at < len(is_kept):
        stop = at + width if at + width < len(is_kept) else len(is_kept)
        tp, fp, fn, tn = counts[0, at], counts[1, stop], counts[2, at], counts[3, stop]
        most, tp_above = ceiling(goal, tp, fp, fn, tn), counts[0, stop]
        if (most < bar - reach) | ((width == 1) & (sums[NEG, at] + sums[POS, at] == 0)):
            for dropped in range(at, stop):
                is_kept[dropped] = False
        elif width > 1:
            width = 1  # Go through this block again, a bin at a time.
            continue
        else:
            # Only a positive's score can win, or the highest score.
            may_win = (sums[POS, at] > 0) | ((tp_above + fp == 0) & (sums[NEG, at] > 0))
            if limited is not None:
                may_win &= not all_break_limits(goal, tp, fp, fn, tn, tp_above)
            if is_kept[at] | (may_win & (most >= bar) & (most > goal.floor)):
                is_kept[at], start, end = True, start if end else at, stop
                weight += sums[NEG, at] + sums[POS, at]
        at, width = stop, 1 if stop % _BLOCK else _BLOCK
    return start, end, weight


def _with_next_lower_bin(pruned: Pruned, total: float) -> Pruned:
    """It holds the score below the lowest kept cut, which would otherwise take a pass to find."""
    for at in range(pruned.start - 1, max(pruned.start - _BLOCK, -1), -1):
        if weight := pruned.sums.item(NEG, at) + pruned.sums.item(POS, at):
            if weight > constants.NEIGHBOUR_SHARE * total:
                break
            pruned.is_kept[at : pruned.start] = True
            return Pruned(*pruned[:3], at, pruned.end, pruned.weight + weight)
    return pruned


def _fill_small_gaps(pruned: Pruned, total: float) -> None:
    """One range of bins is quicker to gather than scattered ones, unless it adds many rows."""
    above = [
        pruned.counts.item(0, at) + pruned.counts.item(1, at) for at in (pruned.start, pruned.end)
    ]
    if above[0] - above[1] - pruned.weight <= constants.SCATTERED_SHARE * total:
        pruned.is_kept[pruned.start : pruned.end] = True


def _split(binning: Binning, pruned: Pruned, n_rows: int) -> tuple[Binning, Array]:
    """Finer bins over the range of the kept ones, and the weights of the dropped rows in them."""
    sums, counts, is_kept, start, end, _ = pruned
    wanted = constants.BINS_PER_ROOT * math.sqrt(n_rows) / np.count_nonzero(is_kept)
    n_parts = min(max(wanted, 4), constants.MAX_BINS / (end - start))
    bits = max(min(int(n_parts).bit_length(), binning.shift) - 1, 0)
    first, n_bins = ((binning.first + start) << bits) - 1, ((end - start) << bits) + 2

    dropped = np.zeros((2, n_bins))
    dropped[:, 1 : -1 : 1 << bits] = sums[:, start:end] * ~is_kept[start:end]
    dropped[::-1, 0], dropped[::-1, -1] = counts[2:, start], counts[:2, end]
    return Binning(binning.origin, binning.shift - bits, first, n_bins, 0), dropped


def among_dropped(kept: Rows, binning: Binning, pruned: Pruned) -> SortedRows:
    """Sort the rows of the kept bins, and tell them what lies around each stretch of those bins."""
    ordered, (sums, counts, is_kept, start, end, _) = SortedRows(kept, compiled=True), pruned
    if np.count_nonzero(is_kept) == end - start:
        around = [counts.item(cell, edge) for cell, edge in enumerate((end, end, start, start))]
        return ordered.among(ONE_STRETCH, np.array(around).reshape(4, 1))
    firsts = np.flatnonzero(is_kept & ~np.append(False, is_kept[:-1]))
    starts = binning.bins_of(ordered.scores).searchsorted(firsts.astype(np.uint16))
    return ordered.among(starts, counts_at_edges(sums * ~is_kept).take(firsts, axis=1))


def highest_below(rows: Rows, threshold: float) -> float:
    """The highest score below `threshold` whose row counts, or -inf."""
    scores = ready(rows.scores)
    if rows.weights is not None and not rows.weights.all():
        scores = scores.compress(rows.weights > 0)
    highest = np.full(256, -np.inf, scores.dtype)
    _raise_to_highest(scores, threshold, highest)
    return float(highest.max())


@kernel(n_outputs=1)
def _raise_to_highest(scores: Array, threshold: float, highest: Array) -> None:
    """Many maxima, since the compiler does not vectorise a single one of floats."""
    limit = scores.dtype.type(threshold)
    for start in range(0, len(scores), len(highest)):
        block = scores[start : start + len(highest)]
        for at in range(len(block)):
            score, best = block[at], highest[at]
            highest[at] = score if (score < limit) & (score > best) else best
