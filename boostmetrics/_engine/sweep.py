"""The sorted sweep: sort the scores, then try the cut at each positive row."""

from typing import Literal

import numpy as np

from .._types import Array
from .cuts import Cut, Cuts, Grid, TieGroups, flag_nothing
from .jit import kernel
from .objective import Goal, add, misses_limits, value_and_error
from .rows import BadRowsError, Rows, has_bad_weights, ready, real_type
from .tuning import MIN_ROWS_TO_LOOK_FOR_ORDER, STRIDE

BELOW, ABOVE = range(2)
ONE_STRETCH, _NOTHING_AROUND = np.zeros(1, np.intp), np.zeros((1, 4))


class SortedRows:
    """Checked rows in ascending order, without those of weight 0.

    They may be stretches from among more rows, of which only the totals are known.
    """

    def __init__(self, rows: Rows) -> None:
        rows, in_order = _turn_ascending(rows)
        scores = rows.scores.astype(real_type(rows.scores.dtype))
        is_positive = labels = rows.labels
        if labels.dtype.kind != "b":
            n_negative = len(labels) - np.count_nonzero(is_positive := labels == 1)
            if n_negative != np.count_nonzero(labels == 0) and n_negative != np.sum(labels == -1):
                raise BadRowsError
        self._starts, self._around = ONE_STRETCH, _NOTHING_AROUND
        # Each class's weight BELOW and ABOVE each position among the positives, and among all rows.
        self._pos_sums: Array | None = None
        self._neg_sums: Array | None = None
        if rows.weights is None:
            # Sorting values twice is many times faster than sorting indices once.
            self.scores, self._positives = scores, scores.compress(is_positive)
            if not in_order:
                self.scores.sort()
                self._positives.sort()
            if scores[-1] != scores[-1]:  # NaN sorts last.
                raise BadRowsError
            self.pos, self.neg = (
                float(len(self._positives)),
                float(len(scores) - len(self._positives)),
            )
            return
        weights = ready(rows.weights)
        if has_bad_weights(weights) or np.isnan(scores.min()):
            raise BadRowsError
        order = np.flatnonzero(weights > 0)
        if not in_order:
            order = order[np.argsort(scores[order])]
        self.scores, is_positive = scores[order], is_positive[order]
        weights = weights[order].astype(np.float64, copy=False)
        del scores, order  # The sums need the room.
        self._positives = self.scores.compress(is_positive)
        self._pos_sums = sum_both_ways(weights.compress(is_positive))
        weights *= ~is_positive
        self._neg_sums = sum_both_ways(weights)
        self.pos, self.neg = float(self._pos_sums[ABOVE, 0]), float(self._neg_sums[ABOVE, 0])

    def among(self, starts: Array, around: Array) -> "SortedRows":
        """The stretch from each of `starts` has the other rows' tp, fp, fn and tn `around` it."""
        self._starts, self._around = starts, around
        tp, fp, fn, tn = around[0].tolist()
        self.pos, self.neg = self.pos + (tp + fn), self.neg + (fp + tn)
        return self

    def best_cut(self, goal: Goal) -> Cut:
        """A cut at a score that only negatives have is no better than the next higher cut.

        So it is enough to try the positives' scores, and the highest score.
        """
        if self._around is not _NOTHING_AROUND:  # Few are left, so NumPy saves compiling the sweep.
            scores = np.concatenate([[np.nan], self._positives, self.scores[-1:]])
            n_missed = (scores[1:] != scores[:-1]).nonzero()[0][::-1]
            thresholds = scores[1:][n_missed].astype(self.scores.dtype)
            cuts = self._cuts(thresholds, self.scores.searchsorted(thresholds), n_missed)
            index = cuts.best(goal)
            return flag_nothing(self.pos, self.neg) if index is None else cuts.at(index)
        sums = self._pos_sums, self._neg_sums
        limits = goal.is_limited or None  # None spares compiling them.
        cut = Cut(*map(float, _sweep(self.scores, self._positives, *sums, goal, limits)))
        return flag_nothing(self.pos, self.neg) if cut.flags_nothing else cut

    def score_below(self, threshold: float) -> float:
        """The next lower score, or -inf. NaN if it may be one of the other rows'."""
        position = self.scores.searchsorted(self.scores.dtype.type(threshold))
        if self._around is not _NOTHING_AROUND and position in self._starts:
            return np.nan
        return float(self.scores[position - 1]) if position else -np.inf

    def every_cut(self) -> Cuts:
        scores = self.scores
        thresholds, positions = np.empty_like(scores), np.empty((2, len(scores)), np.int64)
        count = _list_scores(scores, self._positives, thresholds, *positions)
        return self._cuts(thresholds[:count], *positions[:, :count])

    def cuts_at(self, thresholds: Array, side: Literal["left", "right"] = "left") -> Cuts:
        """On the right side, the rows whose score equals the threshold are not flagged."""
        thresholds = thresholds.astype(self.scores.dtype)
        n_below = self.scores.searchsorted(thresholds, side)
        return self._cuts(thresholds, n_below, self._positives.searchsorted(thresholds, side))

    def shortlist(self, goal: Goal, grid: Grid, best: Cut) -> TieGroups:
        """The tie groups at all of the grid's shares that these rows hold, and the best cut's."""
        if self._pos_sums is None and not goal.prevalence:
            scores, n_above = self.scores[::-1], self._around[::-1, :2].sum(axis=1)
            ranks = (grid.shares * (self.pos + self.neg)).astype(np.intp)
            stretches = (len(scores) - self._starts[:0:-1] + n_above[:-1]).searchsorted(
                ranks, "right"
            )
            positions = (ranks - n_above[stretches]).astype(np.intp)
        else:
            cuts = self.every_cut()
            scores, positions = cuts.thresholds, cuts.flagged(goal).searchsorted(grid.shares)
        thresholds = np.unique(np.append(scores.take(positions, mode="clip"), best.threshold))[::-1]
        return TieGroups(self.cuts_at(thresholds), self.cuts_at(thresholds, "right"))

    def _cuts(self, thresholds: Array, n_below: Array, fn: Array) -> Cuts:
        """`n_below` and `fn` are the numbers of rows and of positive rows below each threshold."""
        if self._pos_sums is None or self._neg_sums is None:
            tn, n_positive = n_below - fn, len(self._positives)
            counts = [n_positive - fn, len(self.scores) - n_positive - tn, fn, tn]
        else:
            (fn, tp), (tn, fp) = self._pos_sums[:, fn], self._neg_sums[:, n_below]
            counts = [tp, fp, fn, tn]
        if self._around is not _NOTHING_AROUND:
            around = self._around[0]
            if len(self._starts) > 1:
                around = self._around.T[
                    :, self.scores[self._starts[1:]].searchsorted(thresholds, "right")
                ]
            counts = [own + others for own, others in zip(counts, around, strict=True)]
        return Cuts(np.add(thresholds, 0.0, dtype=np.float64), *counts)  # Turns -0.0 into 0.0.


def _turn_ascending(rows: Rows) -> tuple[Rows, bool]:
    """The rows, reversed if they descend, and whether they are then known to be in order."""
    if len(rows.scores) < MIN_ROWS_TO_LOOK_FOR_ORDER:
        return rows, False
    turned = rows.take(np.s_[::-1]) if rows.scores[0] > rows.scores[-1] else rows
    for scores in turned.scores[:: len(rows.scores) // 16], turned.scores:
        if not (scores[1:] >= scores[:-1]).all():
            return rows, False
    return turned, True


def sum_both_ways(weights: Array) -> Array:
    """The weight BELOW and ABOVE each position, the end included.

    Subtracting one from the total would lose the other when weights differ by many orders of
    magnitude.
    """
    sums = np.zeros((2, len(weights) + 1))
    _accumulate(weights, sums[BELOW], sums[ABOVE])
    return sums


@kernel(n_outputs=3)
def _list_scores(
    scores: Array, positives: Array, distinct: Array, n_below: Array, n_missed: Array
) -> int:
    """Each distinct score, highest first, with the numbers of rows and of positives below it."""
    count, missed = 0, len(positives)
    for row in range(len(scores) - 1, -1, -1):
        # A tie group has no more positives than rows, so one step a row passes them all.
        missed -= missed > 0 and positives[missed - 1] >= scores[row]
        distinct[count], n_below[count], n_missed[count] = scores[row], row, missed
        count += row == 0 or scores[row - 1] != scores[row]
    return count


@kernel(n_outputs=2)
def _accumulate(weights: Array, below: Array, above: Array) -> None:
    rising = rising_carry = falling = falling_carry = 0.0
    for row in range(len(weights)):
        mirrored = len(weights) - 1 - row
        rising, rising_carry = add(rising, rising_carry, weights[row])
        falling, falling_carry = add(falling, falling_carry, weights[mirrored])
        below[row + 1], above[mirrored] = rising + rising_carry, falling + falling_carry


@kernel()
def _sweep(
    scores: Array,
    positives: Array,
    pos_sums: Array | None,
    neg_sums: Array | None,
    goal: Goal,
    limits: bool | None,
) -> tuple[float, float, float, float, float]:
    """The fields of the best `Cut`; all 0 if every cut is ruled out."""
    best, bar = (0.0, 0.0, 0.0, 0.0, 0.0), -np.inf
    n_rows, n_pos, n_below = len(scores), len(positives), 0
    # From the lowest score up. So a tie goes to the highest cut, unless it must beat the bar.
    tie = -1.0 if goal.lowest_wins else 1.0
    for n_missed in range(n_pos + 1):
        threshold = positives[n_missed] if n_missed < n_pos else scores[n_rows - 1]
        if n_missed and positives[n_missed - 1] == threshold:
            continue
        while n_below + STRIDE < n_rows and scores[n_below + STRIDE] < threshold:
            n_below += STRIDE
        while scores[n_below] < threshold:
            n_below += 1
        if pos_sums is None:
            fn, tn = n_missed + 0.0, n_below - n_missed + 0.0
            tp, fp = n_pos - fn, n_rows - n_pos - tn
        else:
            tp, fn = pos_sums[ABOVE, n_missed], pos_sums[BELOW, n_missed]
            fp, tn = neg_sums[ABOVE, n_below], neg_sums[BELOW, n_below]  # type: ignore[index]
        value, error = value_and_error(goal, tp, fp, fn, tn)
        if (value + tie * error >= bar) & (value - error > goal.floor):
            if limits is not None and misses_limits(goal, tp, fp, fn, tn):
                continue
            best = threshold + 0.0, tp, fp, fn, tn
            bar = value - tie * error if value - tie * error > bar else bar
    return best
