"""The sorted sweep: sort the scores, then try the cut at each positive row."""

from typing import Literal, NamedTuple

import numpy as np

from .._types import Array
from .cuts import Cut, Cuts, Grid, TieGroups, flag_nothing
from .jit import kernel
from .objective import Goal, add, judge
from .rows import BadRowsError, Rows, real_type
from .tuning import MIN_ROWS_TO_LOOK_FOR_ORDER, STRIDE


class _Sums(NamedTuple):
    """Each class's weight below and from each position among the positives, or among all rows.

    Both directions are summed. Subtracting one from the total would lose the other when weights
    differ by many orders of magnitude.
    """

    fn: Array
    tp: Array
    tn: Array
    fp: Array


class SortedRows:
    """Checked rows in ascending order, without those of weight 0."""

    def __init__(self, rows: Rows) -> None:
        rows, in_order = _turn_ascending(rows)
        scores, is_positive = rows.scores.astype(real_type(rows.scores.dtype)), rows.labels == 1
        n_negative = len(scores) - np.count_nonzero(is_positive)
        if not any(np.count_nonzero(rows.labels == label) == n_negative for label in (0, -1)):
            raise BadRowsError
        self._sums = None
        if rows.weights is None:
            # Sorting values twice is many times faster than sorting indices once.
            self._scores, self._positives = scores, scores.compress(is_positive)
            if not in_order:
                self._scores.sort()
                self._positives.sort()
            if scores[-1] != scores[-1]:  # NaN sorts last.
                raise BadRowsError
            self.pos, self.neg = float(len(self._positives)), float(n_negative)
            return
        with np.errstate(over="ignore"):
            weights = rows.weights.astype(np.float64)
        if not (weights.min() >= 0 and weights.max() < np.inf) or np.isnan(scores.min()):
            raise BadRowsError
        order = np.flatnonzero(weights > 0)
        if not in_order:
            order = order[np.argsort(scores[order])]
        self._scores, is_positive, weights = scores[order], is_positive[order], weights[order]
        del scores, order  # The sums need the room.
        self._positives = self._scores.compress(is_positive)
        of_positives = _sum_both_ways(weights.compress(is_positive))
        weights *= ~is_positive
        self._sums = _Sums(*of_positives, *_sum_both_ways(weights))
        self.pos, self.neg = float(self._sums.tp[0]), float(self._sums.fp[0])

    def best_cut(self, goal: Goal) -> Cut:
        cut = Cut(*map(float, _sweep(self._scores, self._positives, self._sums, goal)))
        return flag_nothing(self.pos, self.neg) if cut.flags_nothing else cut

    def score_below(self, threshold: float) -> float:
        """The next lower score, or -inf."""
        position = self._scores.searchsorted(self._scores.dtype.type(threshold))
        return float(self._scores[position - 1]) if position else -np.inf

    def every_cut(self) -> Cuts:
        scores = self._scores
        starts = np.flatnonzero(np.append(True, scores[1:] != scores[:-1]))
        thresholds = scores[starts]
        # Placing the positives among the thresholds takes fewer searches than the reverse.
        passed = np.bincount(
            thresholds.searchsorted(self._positives) + 1, minlength=len(starts) + 1
        )
        return self._cuts(thresholds[::-1], starts[::-1], passed.cumsum()[-2::-1])

    def cuts_at(self, thresholds: Array, side: Literal["left", "right"] = "left") -> Cuts:
        """On the right side, the rows whose score equals the threshold are not flagged."""
        thresholds = thresholds.astype(self._scores.dtype)
        n_below = self._scores.searchsorted(thresholds, side)
        return self._cuts(thresholds, n_below, self._positives.searchsorted(thresholds, side))

    def shortlist(self, goal: Goal, grid: Grid, best: Cut) -> TieGroups:
        """The tie groups at all of the grid's shares, and the best cut's."""
        if self._sums is None and not goal.prevalence:
            scores = self._scores[::-1]
            positions = (grid.shares * len(scores)).astype(np.intp)
        else:
            cuts = self.every_cut()
            scores, positions = cuts.thresholds, cuts.flagged(goal).searchsorted(grid.shares)
        thresholds = np.unique(np.append(scores[positions], best.threshold))[::-1]
        return TieGroups(self.cuts_at(thresholds), self.cuts_at(thresholds, "right"))

    def _cuts(self, thresholds: Array, n_below: Array, fn: Array) -> Cuts:
        """`n_below` and `fn` are the numbers of rows and of positive rows below each threshold."""
        thresholds = thresholds.astype(np.float64) + 0.0  # Turns -0.0 into 0.0.
        if (sums := self._sums) is None:
            tn = n_below - fn
            return Cuts(thresholds, int(self.pos) - fn, int(self.neg) - tn, fn, tn)
        return Cuts(thresholds, sums.tp[fn], sums.fp[n_below], sums.fn[fn], sums.tn[n_below])


def _turn_ascending(rows: Rows) -> tuple[Rows, bool]:
    """The rows, reversed if they descend, and whether they are then known to be in order."""
    if len(rows.scores) < MIN_ROWS_TO_LOOK_FOR_ORDER:
        return rows, False
    turned = rows.take(np.s_[::-1]) if rows.scores[0] > rows.scores[-1] else rows
    for scores in turned.scores[:: len(rows.scores) // 16], turned.scores:
        if not (scores[1:] >= scores[:-1]).all():
            return rows, False
    return turned, True


def _sum_both_ways(weights: Array) -> tuple[Array, Array]:
    below, above = np.zeros(len(weights) + 1), np.zeros(len(weights) + 1)
    _accumulate(weights, below, above)
    return below, above


@kernel
def _accumulate(weights: Array, below: Array, above: Array) -> None:
    rising = rising_carry = falling = falling_carry = 0.0
    for row in range(len(weights)):
        mirrored = len(weights) - 1 - row
        rising, rising_carry = add(rising, rising_carry, weights[row])
        falling, falling_carry = add(falling, falling_carry, weights[mirrored])
        below[row + 1], above[mirrored] = rising + rising_carry, falling + falling_carry


@kernel
def _sweep(
    scores: Array, positives: Array, sums: _Sums | None, goal: Goal
) -> tuple[float, float, float, float, float]:
    """The fields of the best `Cut`; all 0 if every cut is ruled out.

    A cut at a score that only negatives have is no better than the next higher cut. So it is enough
    to try the positives' scores, and the highest score.
    """
    best, bar = (0.0, 0.0, 0.0, 0.0, 0.0), -np.inf
    n_rows, n_pos, n_below = len(scores), len(positives), 0
    # From the lowest score up, so that of equal cuts the highest is the last to be taken.
    for n_missed in range(n_pos + 1):
        threshold = positives[n_missed] if n_missed < n_pos else scores[n_rows - 1]
        if n_missed and positives[n_missed - 1] == threshold:
            continue
        while n_below + STRIDE < n_rows and scores[n_below + STRIDE] < threshold:
            n_below += STRIDE
        while scores[n_below] < threshold:
            n_below += 1
        if sums is None:
            fn, tn = n_missed + 0.0, n_below - n_missed + 0.0
            tp, fp = n_pos - fn, n_rows - n_pos - tn
        else:
            tp, fn = sums.tp[n_missed], sums.fn[n_missed]
            fp, tn = sums.fp[n_below], sums.tn[n_below]
        value, error, is_out = judge(goal, tp, fp, fn, tn)
        if value + error >= bar and not is_out:
            best = threshold + 0.0, tp, fp, fn, tn
            bar = value - error if value - error > bar else bar
    return best
