"""Narrowing on a cluster, where no row may leave its worker, so the survivors cannot be sorted.

The bins that survive are split and pruned again, until each holds a single score. Every decision
is made from merged tallies, so all workers make the same ones.
"""

import numpy as np

from .._types import Array
from . import constants
from .bins import choose_binning, count, gather
from .narrow import prune
from .objective import Goal
from .rows import Combine, Rows, ready
from .sums import new_counters, tally, totals


def narrow_together(
    rows: Rows, goal: Goal, reach: float | None, n_jobs: int | None, combine: Combine
) -> tuple[Array, Array]:
    """The weight of each class in ordered bins, and the one score of each that may be chosen."""
    binning = choose_binning(rows.scores, combine)
    sums, slots = count(rows, binning, n_jobs, combine)
    is_open, highs = prune(sums, goal, reach).is_kept, np.zeros(binning.n_bins)
    own = gather(rows, slots, binning, is_open)
    own = own if own.weights is None else own.take(own.weights > 0)
    bins = binning.bins_of(own.scores).astype(np.intp)
    while is_open.any():
        own, bins = own.take(is_open[bins]), bins[is_open[bins]]
        scores, places = own.scores.astype(np.float64), (is_open.cumsum() - 1)[bins]
        extremes = np.full((2, is_open.sum()), -np.inf)
        np.maximum.at(extremes[0], places, -scores)
        np.maximum.at(extremes[1], places, scores)
        minus_lows, highs[is_open] = combine(extremes, "max")
        lows, is_mixed = -minus_lows, -minus_lows < highs[is_open]
        if not is_mixed.any():
            break

        # A bin's parts divide the floats between its extremes evenly. The extremes fall into
        # different parts, so every level uses up bits of the score, whatever their spacing.
        fanout = max(constants.CLUSTER_BINS // int(is_mixed.sum()), constants.MIN_FANOUT)
        steps = (fanout - 0.5) / (_floats_between(lows, highs[is_open]) + 0.5)
        parts = (_floats_between(lows[places], scores) * steps[places]).astype(np.intp)
        is_open[is_open] = is_mixed
        widths = np.where(is_open, fanout, 1)
        bins = (widths.cumsum() - widths)[bins] + parts
        sums, highs, is_open = sums.repeat(widths, 1), highs.repeat(widths), is_open.repeat(widths)

        split = own.take(is_open[bins])
        slots = 2 * (is_open.cumsum() - 1)[bins[is_open[bins]]] + (split.labels == 1)
        counters = new_counters(2 * int(is_open.sum()), own.weights)
        tally(slots, None if split.weights is None else ready(split.weights), False, counters)
        sums[:, is_open] = combine(totals(counters), "sum").reshape(-1, 2).T
        is_open &= prune(sums, goal, reach).is_kept
    return sums, highs + 0.0  # Turns -0.0 into 0.0.


def _floats_between(lows: Array, highs: Array) -> Array:
    bits = np.array([lows, highs]).view(np.int64)
    keys = np.where(bits < 0, -(bits & (2**63 - 1)), bits).view(np.uint64)
    return np.asarray((keys[1] - keys[0]).astype(np.float64))  # It may not fit an int64.
