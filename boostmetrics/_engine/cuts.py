"""Cuts, and the choice of the best among many."""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from . import constants
from .jit import kernel
from .objective import Goal, judge, misses_limits, value_and_error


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
        n_cuts, size = len(self.thresholds), constants.CUTS_PER_PIECE
        values, errors, is_out = np.empty(n_cuts), np.empty(n_cuts), np.empty(n_cuts, np.bool_)
        with np.errstate(all="ignore"):
            for piece in (slice(start, start + size) for start in range(0, n_cuts, size)):
                counts = np.array([column[piece] for column in self[1:]], np.float64)
                values[piece], errors[piece], is_out[piece] = judge(goal, *counts)
        return values, errors, is_out

    def best(self, goal: Goal, is_barred: Array) -> int | None:
        """The index of the best cut, or None if all are ruled out."""
        values, errors, is_out = self.judged(goal)
        values[is_out | is_barred] = -np.inf
        found = _highest(goal, values[::-1], errors[::-1])
        return None if found < 0 else len(is_barred) - 1 - found


def best_of(goal: Goal, counts: Array) -> int:
    """The index of the best cut, or -1. `counts` is tp, fp, fn and tn, from the lowest cut up."""
    with np.errstate(all="ignore"):
        values, errors = value_and_error(goal, *counts)
        if goal.is_limited:
            values[misses_limits(goal, *counts)] = -np.inf
        if goal.floor > -np.inf:
            values[values - errors <= goal.floor] = -np.inf
    return _highest(goal, values, errors)


def _highest(goal: Goal, values: Array, errors: Array) -> int:
    """The index of the highest value, or -1 if all are -inf. Those within rounding are equal."""
    if not (bar := (values - errors).max()) > -np.inf:
        return -1
    return int((values + errors >= bar).nonzero()[0][0 if goal.lowest_wins else -1])


@kernel()
def sweep(goal: Goal, limited: bool | None, counts: Array, n_cuts: int) -> tuple[int, float]:
    """`best_of` the first `n_cuts`, as a kernel, and a value that the best cut surely reaches."""
    best, bar, last = -1, -np.inf, n_cuts - 1
    # From the lowest cut up. So a tie goes to the highest cut, unless it must beat the bar.
    tie, reached = -1.0 if goal.lowest_wins else 1.0, -np.inf
    for at in range(n_cuts):
        tp, fp, fn, tn = counts[0, at], counts[1, at], counts[2, at], counts[3, at]
        if tp + fp == 0:
            break
        if at < last and tp > 0 and tp == counts[0, at + 1] and fn == counts[2, at + 1]:
            continue  # The next cut catches the same positives.
        value, error = value_and_error(goal, tp, fp, fn, tn)
        if (value + tie * error >= bar) & (value - error > goal.floor):
            if limited is not None and misses_limits(goal, tp, fp, fn, tn):
                continue
            best, reached = at, value - error
            bar = value - tie * error if value - tie * error > bar else bar
    return best, reached
