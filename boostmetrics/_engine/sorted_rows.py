"""Rows in the order of their scores, which give the counts of any cut."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from .._types import Array
from . import constants
from .constants import STRIDE
from .cuts import Cut, Cuts, best_of, flag_nothing, sweep
from .jit import kernel
from .objective import Goal, ceiling, judge
from .rows import BadRowsError, Rows, has_bad_weights, positive_flags, ready, real_type
from .smooth import SHARES, TieGroups
from .sums import ABOVE, BELOW, accumulate, sum_both_ways

ONE_STRETCH = np.zeros(1, np.intp)
_NOTHING_AROUND = ONE_STRETCH, np.zeros((4, 1))


class SortedRows:
    """Checked rows in ascending order, without those of weight 0.

    They may be stretches from among more rows, of which only the totals are known. `compiled` lets
    kernels do what they can.
    """

    # Each class's weight BELOW and ABOVE each position: among the positives, and among all rows.
    _sums: tuple[Array, Array] | None = None
    # Where each stretch starts, and the tp, fp, fn and tn of the other rows around it.
    _stretches: tuple[Array, Array] | None = None

    def __init__(self, rows: Rows, *, compiled: bool = False) -> None:
        self._is_compiled = compiled
        rows, in_order = _turn_ascending(rows)
        scores = rows.scores.astype(real_type(rows.scores.dtype), copy=rows.weights is None)
        is_positive = positive_flags(rows.labels)
        if rows.weights is None:
            # Sorting values twice is many times faster than sorting indices once.
            self.scores, self.positives = scores, scores.compress(is_positive)
            if not in_order:
                self.scores.sort()
                self.positives.sort()
            if scores[-1] != scores[-1]:  # NaN sorts last.
                raise BadRowsError
            self.pos = float(len(self.positives))
            self.neg = len(scores) - self.pos
            return

        weights = ready(rows.weights)
        if has_bad_weights(weights) or np.isnan(scores.min()):
            raise BadRowsError
        order = np.arange(len(scores)) if in_order else scores.argsort()
        if not weights.all():
            order = order.compress(weights.take(order) > 0)
        self.scores, is_positive = scores.take(order), is_positive.take(order)
        weights = weights.take(order).astype(np.float64, copy=False)
        del scores, order  # The sums need the room.
        self.positives = self.scores.compress(is_positive)
        of_positives = self._sum(weights.compress(is_positive))
        weights *= ~is_positive
        self._sums = of_positives, self._sum(weights)
        self.pos, self.neg = (float(each[ABOVE, 0]) for each in self._sums)

    def _sum(self, weights: Array) -> Array:
        if not self._is_compiled:
            return sum_both_ways(weights)
        sums = np.zeros((2, len(weights) + 1))
        accumulate(weights, *sums)
        return sums

    def among(self, starts: Array, around: Array) -> "SortedRows":
        """The stretch from each of `starts` has a column of other rows' counts `around` it."""
        self._stretches = starts, around
        tp, fp, fn, tn = around[:, 0].tolist()
        self.pos, self.neg = self.pos + (tp + fn), self.neg + (fp + tn)
        return self

    def best_cut(self, goal: Goal) -> Cut:
        """A cut at a score that only negatives have is no better than the next higher cut.

        So it is enough to try the positives' scores, and the highest score.
        """
        if self._is_compiled:
            room = len(self.positives) + 1
            thresholds, counts = np.empty(room), np.empty((4, room))
            pos, neg = self._sums or (None, None)
            starts, around = self._stretches or _NOTHING_AROUND
            n_cuts = _list_cuts(
                self.scores, self.positives, pos, neg, starts, around, thresholds, counts
            )
            index, _ = sweep(goal, goal.limited, counts, n_cuts)
        else:
            tried = np.concatenate([self.positives, self.scores[-1:]])
            n_missed = _firsts(tried)
            if len(n_missed) >= constants.MIN_POSITIVES_FOR_BLOCKS:
                n_missed = self._in_promising_blocks(tried, n_missed, goal)
            thresholds = tried.take(n_missed)
            counts = self._counts(self.scores.searchsorted(thresholds), n_missed)
            index = best_of(goal, counts)
        if index < 0:
            return flag_nothing(self.pos, self.neg)
        return Cut(thresholds.item(index) + 0.0, *counts[:, index].tolist())  # -0.0 becomes 0.0.

    def _in_promising_blocks(self, tried: Array, n_missed: Array, goal: Goal) -> Array:
        """Those of the cuts whose block has a ceiling that no block's end beats."""
        size = constants.POSITIVES_PER_BLOCK
        ends = np.append(n_missed[::size], n_missed[-1])
        tp, fp, fn, tn = self._counts(self.scores.searchsorted(tried[ends]), ends)
        with np.errstate(invalid="ignore", under="ignore"):
            values, errors, is_out = judge(goal, tp, fp, fn, tn)
            ceilings = ceiling(goal, tp[:-1], fp[1:], fn[:-1], tn[1:])
        bar = (values - errors).max(where=~is_out, initial=-np.inf)
        is_promising = ceilings >= bar
        return n_missed.compress(is_promising.repeat(size)[: len(n_missed)])

    def score_below(self, threshold: float) -> float:
        """The next lower score, or -inf. NaN if it may be one of the other rows'."""
        position = int(self.scores.searchsorted(self.scores.dtype.type(threshold)))
        if self._stretches and position in self._stretches[0].tolist():
            return np.nan
        return float(self.scores[position - 1]) if position else -np.inf

    def every_cut(self) -> Cuts:
        n_below = _firsts(self.scores)
        thresholds = self.scores.take(n_below)
        places = thresholds.searchsorted(self.positives, "right")
        n_missed = np.bincount(places, minlength=len(thresholds) + 1)[:-1].cumsum()
        n_below, whole = n_below[::-1], self._sums is None and self._stretches is None
        counts = self._counts(n_below, n_missed[::-1], np.int64 if whole else np.float64)
        return Cuts(np.add(thresholds[::-1], 0.0, dtype=np.float64), *counts)

    def cuts_in_pieces(self) -> Iterator[Cuts]:
        """Every cut, in little memory. Two pieces may share a cut."""
        for start in range(0, len(self.scores), constants.CUTS_PER_PIECE):
            scores = self.scores[start : start + constants.CUTS_PER_PIECE]
            yield self.cuts_at(scores.take(_firsts(scores))[::-1])

    def cuts_at(self, thresholds: Array) -> Cuts:
        own = thresholds.astype(self.scores.dtype)
        n_below = self.scores.searchsorted(own)
        return Cuts(thresholds, *self._counts(n_below, self.positives.searchsorted(own)))

    def groups_at(self, thresholds: Array) -> TieGroups:
        own = thresholds.astype(self.scores.dtype, copy=False)
        n_below, n_missed = (
            np.array([each.searchsorted(own), each.searchsorted(own, "right")])
            for each in (self.scores, self.positives)
        )
        return TieGroups(thresholds, self._counts(n_below, n_missed))

    def scores_on_grid(self, goal: Goal) -> Array:
        """The score at each of smoothing's shares. Any score, where other rows hold that share."""
        if self._sums or goal.prevalence:
            cuts = self.every_cut()
            return np.asarray(cuts.thresholds[cuts.flagged(goal)[:-1].searchsorted(SHARES)])
        n_below = (SHARES[::-1] * (self.pos + self.neg)).astype(np.intp)
        if self._stretches:
            starts, around = self._stretches
            others = (around[2] + around[3]).astype(np.intp)
            n_below -= others[(starts + others)[1:].searchsorted(n_below, "right")]
        return np.asarray(self.scores.take(n_below, mode="clip"))

    def _counts(self, n_below: Array, n_missed: Array, dtype: type = np.float64) -> Array:
        """tp, fp, fn and tn, given the numbers of rows and of positive rows below each cut.

        With two rows of cuts, the first says which stretch both belong to.
        """
        counts: Array = np.empty((4, *n_below.shape), dtype)
        if self._sums:
            counts[2::-2] = self._sums[0].take(n_missed, axis=1)
            counts[3::-2] = self._sums[1].take(n_below, axis=1)
        else:
            counts[2], counts[3] = n_missed, n_below - n_missed
            np.subtract(len(self.positives), counts[2], out=counts[0])
            np.subtract(len(self.scores) - len(self.positives), counts[3], out=counts[1])
        if self._stretches:
            starts, around = self._stretches
            positions = n_below if n_below.ndim == 1 else n_below[:1]
            counts += around.take(starts[1:].searchsorted(positions, "right"), axis=1)
        return counts


@kernel(n_outputs=2)
def _list_cuts(
    scores: Array,
    positives: Array,
    pos_sums: Any,
    neg_sums: Any,
    starts: Array,
    around: Array,
    thresholds: Array,
    counts: Array,
) -> int:
    """The cuts that `best_cut` tries, from the lowest up. Returns their number."""
    n_rows, n_pos = len(scores), len(positives)
    n_cuts = n_below = stretch = 0
    for n_missed in range(n_pos + 1):
        threshold = positives[n_missed] if n_missed < n_pos else scores[n_rows - 1]
        if n_missed and positives[n_missed - 1] == threshold:
            continue
        while n_below + STRIDE < n_rows and scores[n_below + STRIDE] < threshold:
            n_below += STRIDE
        while scores[n_below] < threshold:
            n_below += 1
        while stretch + 1 < len(starts) and starts[stretch + 1] <= n_below:
            stretch += 1
        if pos_sums is None:
            fn, tn = n_missed + 0.0, n_below - n_missed + 0.0
            tp, fp = n_pos - fn, n_rows - n_pos - tn
        else:
            tp, fn = pos_sums[ABOVE, n_missed], pos_sums[BELOW, n_missed]
            fp, tn = neg_sums[ABOVE, n_below], neg_sums[BELOW, n_below]
        counts[0, n_cuts], counts[1, n_cuts] = tp + around[0, stretch], fp + around[1, stretch]
        counts[2, n_cuts], counts[3, n_cuts] = fn + around[2, stretch], tn + around[3, stretch]
        thresholds[n_cuts], n_cuts = threshold, n_cuts + 1
    return n_cuts


def _firsts(ascending: Array) -> Array:
    """The position at which each distinct value first occurs."""
    is_first = np.empty(len(ascending), np.bool_)
    is_first[:1] = True
    np.not_equal(ascending[1:], ascending[:-1], out=is_first[1:])
    return is_first.nonzero()[0]


def _turn_ascending(rows: Rows) -> tuple[Rows, bool]:
    """The rows, reversed if they descend, and whether they are then known to be in order."""
    if len(rows.scores) < constants.MIN_ROWS_TO_LOOK_FOR_ORDER:
        return rows, False
    sample = rows.scores[:: len(rows.scores) // 16].tolist()
    if sample[0] == sample[-1] or (ascending := sorted(sample)) not in (sample, sample[::-1]):
        return rows, False
    turned = rows if sample == ascending else rows.take(np.s_[::-1])
    return (turned, True) if (turned.scores[1:] >= turned.scores[:-1]).all() else (rows, False)
