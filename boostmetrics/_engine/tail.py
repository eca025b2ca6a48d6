"""NumPy's way to narrow: sort only the tail, which is the rows at or above some floor.

The rows below the floor are one bin, with the same ceiling as any other: no cut among them beats
"all positives flagged, and no negative below the floor". So the tail holds the best cut once it has
enough of the negatives. A sample or the last round proposes the floor, and the ceiling proves it.
A bad proposal thus costs time, and never changes the answer.
"""

import math
from dataclasses import dataclass
from typing import Any

import numpy as np

from .._types import Array
from . import constants, tiers
from .cuts import Cut
from .objective import Goal, all_break_limits, ceiling, judge, value_and_error
from .rows import Rows
from .sorted_rows import ONE_STRETCH, SortedRows
from .sums import sum_without_drift

_RATES = np.geomspace(1e-5, 1, 200)  # The false-positive rates at which a floor is considered.


@dataclass
class Hint:
    """What one search leaves for the next, whose rows are much the same."""

    fpr: float | None = None  # The share of the negatives that its tail needed to hold.


class Tails:
    """`checked` rows, from which tails of any size can be taken."""

    def __init__(self, rows: Rows, n_positives: int) -> None:
        self.rows, self._n_positives = rows, n_positives
        # The step is odd, so that alternating rows both count.
        step = max(len(rows.scores) // constants.MAX_SAMPLE, constants.MIN_SAMPLE_STEP) | 1
        self._sample = sample = self.rows.take(np.s_[::step])
        self._negatives, self._negative_weight = _evenly_weighted(sample, ~sample.labels)

    def guess_fpr(self, goal: Goal, reach: float | None) -> float:
        """The share of the negatives that a tail seems to need, by a sample of each class."""
        sample = self.rows.take(np.s_[:: self._n_positives // constants.SAMPLED_POSITIVES | 1])
        positives, positive_weight = _evenly_weighted(sample, sample.labels)
        negatives = self._negatives
        pos = positive_weight * self._n_positives
        neg = self._negative_weight * (len(self.rows.scores) - self._n_positives)
        if not (pos and neg and pos + neg < math.inf):
            return math.inf
        tried = positives[:: len(positives) // constants.GUESSED_CUTS + 1]
        fnr = positives.searchsorted(tried) / len(positives)
        n_above = len(negatives) - negatives.searchsorted(tried)
        # Two standard errors more, since a value that is guessed too high costs a second try.
        fpr = np.minimum((n_above + 2 * np.sqrt(n_above + 1)) / len(negatives), 1)
        goal = goal.fitted(pos, neg)
        with np.errstate(all="ignore"):
            fn, fp = fnr * pos, fpr * neg
            values, _, is_out = judge(goal, pos - fn, fp, fn, neg - fp)
        return _needed_fpr(goal, pos, neg, values.max(where=~is_out, initial=-np.inf), reach)

    def floor_for(self, fpr: float) -> float | None:
        """A score that at least this share of the negatives very likely reach.

        None if its tail would have so many rows that counting them into bins is as quick.
        """
        expected = fpr * len(self._negatives)
        n_above = expected + constants.SAMPLE_SIGMAS * math.sqrt(expected + 1)
        if not n_above < len(self._negatives):
            return None
        floor: float = self._negatives[-1 - int(n_above)]
        share = np.count_nonzero(self._sample.scores >= floor) / len(self._sample.scores)
        return floor if share <= largest_tail(self.rows) else None

    def sort(self, floor: float) -> tuple[SortedRows, Cut]:
        """The tail in order, among the totals of the other rows, and the cut at its floor."""
        scores, is_positive, weights = self.rows
        is_below = scores < floor  # NaN is not, so it lands in the tail and is found there.
        tail = self.rows.pick(~is_below)
        if weights is None:
            fn = float(self._n_positives - np.count_nonzero(tail.labels))
            tn = len(scores) - len(tail.scores) - fn
        else:
            fn = sum_without_drift(weights.compress(is_below & is_positive))
            tn = sum_without_drift(weights * (is_below & ~is_positive))
        ordered = SortedRows(tail)
        lowest = Cut(floor, ordered.pos, ordered.neg, fn, tn)
        return ordered.among(ONE_STRETCH, np.array([[0.0], [0.0], [fn], [tn]])), lowest


def largest_tail(rows: Rows) -> float:
    """As a share of the rows."""
    share = constants.MAX_TAIL if rows.weights is None else constants.MAX_WEIGHTED_TAIL
    return min(share, tiers.most_sorted(rows) / len(rows.scores))


def _evenly_weighted(rows: Rows, is_chosen: Array) -> tuple[Array, float]:
    """Ascending scores that each stand for an equal part of the chosen rows, and their mean weight.

    So a heavy row's score is repeated, and that of a row with weight 0 is left out.
    """
    places = is_chosen.nonzero()[0]
    scores = rows.scores[places]
    if rows.weights is None or not len(scores):
        scores.sort()
        return scores, float(len(scores) > 0)
    order = scores.argsort()
    with np.errstate(over="ignore", under="ignore"):
        running = rows.weights[places[order]].cumsum(dtype=np.float64)
        mean = running.item(-1) / len(running)
        if not 0 < mean < math.inf:
            return scores[:0], 0.0
        marks = np.arange(1, len(running) + 1) / len(running) * running[-1]
    return scores[order[running.searchsorted(marks)]], mean


def is_proved(cut: Cut, lowest: Cut, goal: Goal, reach: float | None) -> bool:
    """Whether `cut`, chosen in a tail whose lowest cut is `lowest`, is the choice of all rows."""
    pos, neg = cut.tp + cut.fn, cut.fp + cut.tn
    goal = goal.fitted(pos, neg)
    bar = _bar(cut, goal)
    with np.errstate(all="ignore"):
        return bool(_rules_out_rest(goal, pos, lowest.fp, lowest.tn, lowest.tp, bar, reach))


def fpr_to_prove(cut: Cut, goal: Goal, reach: float | None) -> float:
    """The share of the negatives that a tail must hold for `is_proved`, with a margin. Or inf."""
    pos, neg = cut.tp + cut.fn, cut.fp + cut.tn
    if not 0 < pos + neg < math.inf:
        return math.inf
    goal = goal.fitted(pos, neg)
    return _needed_fpr(goal, pos, neg, _bar(cut, goal), reach)


def _bar(cut: Cut, goal: Goal) -> float:
    """A value that the best cut surely reaches."""
    if cut.flags_nothing:
        return -math.inf
    with np.errstate(all="ignore"):
        value, error = value_and_error(goal, *cut[1:])
    return float(value - error)


def _needed_fpr(goal: Goal, pos: float, neg: float, bar: float, reach: float | None) -> float:
    with np.errstate(all="ignore"):
        fp = _RATES * neg
        is_enough = _rules_out_rest(goal, pos, fp, neg - fp, 0.0, bar, reach)
    first = is_enough.argmax()
    return _RATES.item(first) * constants.TAIL_MARGIN if is_enough[first] else math.inf


def _rules_out_rest(
    goal: Goal, pos: float, fp: Any, tn: Any, tp: float, bar: float, reach: float | None
) -> Any:
    """Whether the search can do without the rows below a floor, whose cut has these counts."""
    is_out = ceiling(goal, pos, fp, 0.0, tn) < bar - (reach or 0.0)
    # Smoothing looks beyond the limits, but only if some cut meets them.
    if goal.is_limited and (reach is None or bar == -math.inf):
        return is_out | all_break_limits(goal, pos, fp, 0.0, tn, tp)
    return is_out
