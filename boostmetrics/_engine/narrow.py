"""Narrowing: drop the bins that cannot hold the best cut, and sort only the rows of the others."""

import math
from collections.abc import Iterator

import numpy as np

from .._types import Array
from . import tuning
from .bins import NEG, POS, Binning, choose_binning, count
from .cuts import NO_GRID, Grid
from .jit import kernel
from .objective import Goal, ceiling, judge
from .rows import Rows, in_parts, joined, ready
from .sweep import ONE_STRETCH, SortedRows, sum_both_ways


def narrow(rows: Rows, goal: Goal, grid: Grid, n_jobs: int | None) -> SortedRows:
    if sorting_work(rows) >= tuning.MIN_ROWS_TO_NARROW:
        binning = choose_binning(rows.scores, None)
        if rows.weights is None and len(rows.scores) < tuning.MIN_ROWS_TO_COMPILE:
            binning = binning._replace(n_lanes=1, is_compiled=False)
        sums, slots = count(rows, binning, n_jobs, None)
        is_kept = _widened(survivors(sums, goal, grid, rows.weights is None), sums)
        if is_kept is not None:
            kept = gather(rows, binning, is_kept, n_jobs, slots)
            return among_dropped(kept, binning, is_kept, sums)
        if not binning.is_compiled:  # As one stretch with nothing around it, they need no kernel.
            return SortedRows(rows).among(ONE_STRETCH, np.zeros((1, 4)))
    return SortedRows(rows)


def sorting_work(rows: Rows) -> int:
    return len(rows.scores) * (1 if rows.weights is None else tuning.WEIGHTED_SORT_COST)


def among_dropped(kept: Rows, binning: Binning, is_kept: Array, sums: Array) -> SortedRows:
    """Sort the rows of the kept bins, and tell them what lies around each stretch of those bins."""
    ordered, begins = SortedRows(kept), is_kept.copy()
    begins[1:] &= ~is_kept[:-1]
    firsts, starts = begins.nonzero()[0], ONE_STRETCH
    if len(firsts) > 1:
        starts = bins_of(ordered.scores, binning).searchsorted(firsts.astype(np.uint16))
    around = _counts_at_edges(sums * ~is_kept, kept.weights is None)[:, firsts]
    return ordered.among(starts, around.T)


def _counts_at_edges(sums: Array, is_whole: bool) -> Array:
    """tp, fp, fn and tn of the cut at each bin's lower edge, and of flagging nothing."""
    if is_whole:  # Numbers of rows are exact, and need no kernel.
        counts = np.zeros((4, sums.shape[1] + 1))
        counts[2:, 1:] = sums[::-1].astype(np.int64).cumsum(axis=1)
        np.subtract(counts[2:, -1:], counts[2:], out=counts[:2])
    else:
        (fn, tp), (tn, fp) = sum_both_ways(sums[POS]), sum_both_ways(sums[NEG])
        counts = np.array([tp, fp, fn, tn])
    return counts


def survivors(sums: Array, goal: Goal, grid: Grid, is_whole: bool) -> Array:
    """Which bins may hold the best cut, or a point of the grid that is within reach of it."""
    tp, fp, fn, tn = _counts_at_edges(sums, is_whole)
    pos, neg = float(fn[-1]), float(tn[-1])
    if not 0 < pos + neg < math.inf:
        return np.zeros(sums.shape[1], bool)
    goal = goal.fitted(pos, neg)
    with np.errstate(under="ignore"):
        # The cut at each bin's lower edge is a real one, so the best of them is a value to beat.
        values, errors, is_out = judge(goal, tp[:-1], fp[:-1], fn[:-1], tn[:-1])
        ceilings, is_barred = ceiling(goal, tp[:-1], fp[1:], fn[:-1], tn[1:], tp[1:])
        flagged = tp * goal.pos_scale + fp * goal.neg_scale
    values -= errors
    values[is_out | (flagged[:-1] == 0)] = -np.inf
    bar = values.max()
    # Only a positive's score can win, or the highest score.
    is_kept = sums[POS] > 0
    is_kept[np.count_nonzero(flagged) - 1] = True
    is_kept &= (ceilings >= bar) > is_barred
    if grid is not NO_GRID:
        wanted = grid.shares * (pos * goal.pos_scale + neg * goal.neg_scale)
        held = len(flagged) - 1 - flagged[::-1].searchsorted(wanted[wanted <= flagged[0]])
        is_kept[held[ceilings[held] > bar - grid.reach]] = True
    return np.asarray(is_kept)


def _widened(is_kept: Array, sums: Array) -> Array | None:
    """The bins to gather: one range if that adds few rows. None if sorting all rows is quicker."""
    kept, weights = is_kept.nonzero()[0], sums[NEG] + sums[POS]
    total = weights.sum()
    if not 0 < total < math.inf:
        return None
    if not len(kept):  # Every cut is ruled out. The sweep will say so of any rows.
        kept = weights.nonzero()[0][-1:]
        is_kept[kept] = True
    first, last, held = kept[0], kept[-1], weights[kept].sum()
    if held > tuning.STUCK_SHARE * total:
        return None
    if weights[first : last + 1].sum() - held <= tuning.SCATTERED_SHARE * total:
        lower = weights[:first].nonzero()[0]
        if len(lower) and weights[lower[-1]] <= tuning.NEIGHBOUR_SHARE * total:
            first = lower[-1]
        is_kept[first:last] = True
    return is_kept


def gather(
    rows: Rows, binning: Binning, is_kept: Array, n_jobs: int | None, known_slots: list[Array]
) -> Rows:
    kept = is_kept.nonzero()[0]
    is_one_range = len(kept) and kept[-1] - kept[0] < len(kept)

    def pick(piece: Rows, slots: Array) -> Rows:
        if is_one_range:  # Lower slots wrap around, to the highest numbers.
            is_picked = slots - np.uint16(2 * kept[0]) < np.uint16(2 * len(kept))
        else:
            is_picked = is_kept.repeat(2).take(slots)
        positions = _positions_of(is_picked) if binning.is_compiled else np.flatnonzero(is_picked)
        weights = None if piece.weights is None else piece.weights.take(positions)
        return Rows(piece.scores.take(positions), (slots.take(positions) & 1).astype(bool), weights)

    def pick_all(pieces: Iterator[Rows]) -> list[Rows]:
        return [
            pick(piece, known_slots[at] if known_slots else binning.place(piece)[0])
            for at, piece in enumerate(pieces)
        ]

    parts = in_parts(pick_all, rows, n_jobs)
    return joined([piece for part in parts for piece in part] or [rows])


def _positions_of(flags: Array) -> Array:
    """`np.flatnonzero`, but several times quicker if few are flagged."""
    packed = np.zeros((len(flags) + 63) // 64 * 8, np.uint8)
    packed[: (len(flags) + 7) // 8] = np.packbits(flags, bitorder="little")
    positions = np.empty(len(flags), np.intp)
    return positions[: _list_bits(packed.view("<u8").astype(np.uint64, copy=False), positions)]


@kernel(n_outputs=1)
def _list_bits(words: Array, positions: Array) -> int:
    count = 0
    for index in range(len(words)):
        word = words[index]
        while word:
            rest = word & (word - np.uint64(1))
            # A power of two's exponent, as a float, is the place of its bit.
            positions[count] = 64 * index + (np.float64(word ^ rest).view(np.int64) >> 52) - 1023
            count, word = count + 1, rest
    return count


def bins_of(scores: Array, binning: Binning) -> Array:
    return binning.place(Rows(ready(scores), np.zeros(len(scores), np.float32), None))[0] >> 1
