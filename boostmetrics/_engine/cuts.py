"""What a search finds, whichever route it took."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .objective import Goal, judge


class Cut(NamedTuple):
    """A threshold, and the counts of flagging the rows at or above it."""

    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float

    @property
    def flags_nothing(self) -> bool:
        return self.tp + self.fp == 0

    def unflagged(self) -> "Cut":
        """The same rows, with none flagged."""
        return flag_nothing(self.tp + self.fn, self.fp + self.tn)


def flag_nothing(pos: float, neg: float) -> Cut:
    return Cut(np.inf, 0.0, 0.0, pos, neg)


class Cuts(NamedTuple):
    """Many cuts, highest first."""

    thresholds: Array
    tp: Array
    fp: Array
    fn: Array
    tn: Array

    def at(self, index: int) -> Cut:
        return Cut(*(float(column[index]) for column in self))

    def take(self, indices: Any) -> "Cuts":
        return Cuts(*(column[indices] for column in self))

    def flagged(self, goal: Goal) -> Array:
        """The share of the weight that each cut flags."""
        above = self.tp * goal.pos_scale + self.fp * goal.neg_scale
        return np.asarray(above / (above + self.fn * goal.pos_scale + self.tn * goal.neg_scale))

    def judged(self, goal: Goal) -> tuple[Array, Array, Array]:
        """Each cut's value, its rounding error, and whether the cut is ruled out."""
        with np.errstate(invalid="ignore", under="ignore"):
            return judge(goal, *self[1:])

    def best(self, goal: Goal, is_barred: Any = False) -> int | None:
        """The index of the best cut, or None if all are ruled out."""
        values, errors, is_out = self.judged(goal)
        values[is_out | is_barred] = -np.inf
        if (bar := (values - errors).max()) == -np.inf:
            return None
        return int((values + errors >= bar).nonzero()[0][-1 if goal.lowest_wins else 0])


class TieGroups(NamedTuple):
    """Some of the sets of rows that share a score, highest first."""

    inside: Cuts  # With each group flagged,
    outside: Cuts  # and with only the rows above it flagged. The thresholds are the same.


class Grid(NamedTuple):
    """The cuts that smoothing asks a search for, beside the best one."""

    shares: Array  # The tie group at each of these flagged shares, which ascend,
    reach: float  # unless its ceiling, limits aside, is further than this below the best.


NO_GRID = Grid(np.empty(0), 0.0)
