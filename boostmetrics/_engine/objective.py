"""What a search maximises, and the arithmetic of one cut: its value, its rounding, its limits.

These are plain functions of scalars or arrays. Kernels can call the `HELPERS` too.
"""

import math
from typing import Any, NamedTuple

import numpy as np

MCC, F_BETA, BALANCED_ACCURACY, SAVINGS = range(4)

# The relative error allowed for a compensated sum and the few operations that follow it.
ROUNDING = 4 * 2.0**-52


class Limits(NamedTuple):
    min_precision: float = 0.0
    min_recall: float = 0.0
    max_fpr: float = 1.0
    max_flagged: float = 1.0


class Goal(NamedTuple):
    """An objective and its limits. It is data, so that all objectives share the same kernels."""

    kind: int = MCC
    fp_cost: float = 0.0  # What each kind of mistake weighs in F_BETA and SAVINGS. At most 1.
    fn_cost: float = 0.0
    floor: float = -math.inf  # A cut counts only if its value is above this.
    is_limited: bool = False
    limits: Limits = Limits()
    lowest_wins: bool = False  # Of equal cuts. Otherwise the highest does.
    prevalence: float = 0.0  # 0 leaves the classes as they are.
    pos_scale: float = 1.0  # What each class's counts are multiplied by. `fitted` sets them.
    neg_scale: float = 1.0

    @property
    def limited(self) -> bool | None:
        """For kernels. numba does not compile a branch that needs an argument which is None."""
        return self.is_limited or None

    def fitted(self, pos: float, neg: float) -> "Goal":
        """The goal for rows whose classes weigh `pos` and `neg`."""
        if pos >= 1 and neg >= 1 and pos + neg < 2.0**60 and not self.prevalence:
            return self
        ratio = self._ratio(pos, neg)
        # Near 2**250 a product of four counts cannot overflow, and underflows only if the counts
        # lie 300 orders of magnitude apart. A power of two rounds nothing.
        scale = math.ldexp(1.0, min(250 - math.frexp(pos + neg * ratio)[1], 950))
        return self._replace(pos_scale=scale, neg_scale=scale * ratio)

    def negatives_ratio(self, pos: float, neg: float) -> float:
        """The factor on the negatives that makes the positives the share `prevalence`."""
        ratio = self._ratio(pos, neg)
        if ratio != 1 and not (ratio > 0 and pos + neg * ratio < math.inf):
            raise ValueError(
                f"At prevalence={self.prevalence}, the negatives' weight is beyond what float64 "
                "can hold. Scale sample_weight nearer to 1."
            )
        return ratio

    def _ratio(self, pos: float, neg: float) -> float:
        share = self.prevalence
        return pos / neg * ((1 - share) / share) if share and pos and neg else 1.0


def value_and_error(goal: Goal, tp: Any, fp: Any, fn: Any, tn: Any) -> tuple[Any, Any]:
    """A cut's value, and how far rounding may have moved it.

    The counts are floats. Every formula must rise with tp and fall with fp while the class totals
    stay fixed: `ceiling` depends on that. Adding `(x == 0)` to a denominator makes 0/0 count as 0.
    """
    if goal.pos_scale != 1 or goal.neg_scale != 1:
        tp, fn = tp * goal.pos_scale, fn * goal.pos_scale
        fp, tn = fp * goal.neg_scale, tn * goal.neg_scale
    pos, neg = tp + fn, fp + tn
    # Each value is (gain - loss) / whole, where none of the three is negative.
    if goal.kind == MCC:
        # This grouping makes a perfect cut exactly 1, and its opposite exactly -1.
        gain, loss, whole = tp * tn, fp * fn, np.sqrt((pos * neg) * ((tp + fp) * (fn + tn)))
    elif goal.kind == F_BETA:
        gain, loss, whole = tp, 0.0, tp + (goal.fp_cost * fp + goal.fn_cost * fn)
    elif goal.kind == BALANCED_ACCURACY:
        gain, loss, whole = tp / (pos + (pos == 0)) + tn / (neg + (neg == 0)), 0.0, 2.0
    elif goal.kind == SAVINGS:
        flag_all, flag_none = goal.fp_cost * neg, goal.fn_cost * pos
        gain = flag_all * (flag_all < flag_none) + flag_none * (flag_all >= flag_none)
        # If one of the two is free, nothing can be saved, and the other is the unit of loss.
        loss, whole = (
            goal.fp_cost * fp + goal.fn_cost * fn,
            gain + (gain == 0) * (flag_all + flag_none),
        )
    else:
        raise ValueError("The engine has no formula for this kind of objective.")
    whole = whole + (whole == 0)
    return (gain - loss) / whole, ROUNDING * (gain + loss) / whole


def breaks_limits(goal: Goal, tp: Any, fp: Any, fn: Any, tn: Any, least_tp: Any, slack: Any) -> Any:
    """Whether a rate misses its limit by more than the share `slack`.

    `max_flagged` is judged with `least_tp`, which differs from `tp` only in `all_break_limits`.
    """
    flagged = least_tp * goal.pos_scale + fp * goal.neg_scale
    tp, fn = tp * goal.pos_scale, fn * goal.pos_scale
    fp, tn = fp * goal.neg_scale, tn * goal.neg_scale
    limits = goal.limits
    return (
        (tp / (tp + fp + (tp + fp == 0)) < limits.min_precision * (1 - slack))
        | (tp / (tp + fn + (tp + fn == 0)) < limits.min_recall * (1 - slack))
        | (fp / (fp + tn + (fp + tn == 0)) > limits.max_fpr * (1 + slack))
        | (flagged / (tp + fp + fn + tn) > limits.max_flagged * (1 + slack))
    )


def judge(goal: Goal, tp: Any, fp: Any, fn: Any, tn: Any) -> tuple[Any, Any, Any]:
    """A cut's value, its rounding error, and whether the cut is ruled out."""
    value, error = value_and_error(goal, tp, fp, fn, tn)
    is_out = value - error <= goal.floor
    return value, error, is_out | misses_limits(goal, tp, fp, fn, tn) if goal.is_limited else is_out


def misses_limits(goal: Goal, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    # Whole counts divide to the very float that the user typed, so they need no slack.
    fraction = (tp - np.floor(tp)) + (fp - np.floor(fp)) + (fn - np.floor(fn)) + (tn - np.floor(tn))
    is_rounded = (fraction + goal.prevalence > 0) | (tp + fp + fn + tn >= 2.0**53)
    return breaks_limits(goal, tp, fp, fn, tn, tp, ROUNDING * is_rounded)


def ceiling(goal: Goal, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    """A value that no cut inside a range of scores can exceed.

    The counts are those of the range's corner: its positives flagged, its negatives not.

    Proof. Any cut in the range turns into the corner by flagging more positives and fewer
    negatives, and neither step lowers an objective. For MCC that follows from
    MCC = sqrt(PPV * TPR * TNR * NPV) - sqrt((1-PPV) * (1-TPR) * (1-TNR) * (1-NPV)), as neither step
    lowers any of the four rates.
    """
    value, error = value_and_error(goal, tp, fp, fn, tn)
    # Wider than a cut's own error, because the sweep adds the same weights in another order.
    return value + 4 * error


def all_break_limits(goal: Goal, tp: Any, fp: Any, fn: Any, tn: Any, tp_above: Any) -> Any:
    """Whether no cut inside a range can meet the limits. The counts are as for `ceiling`.

    The corner has the range's best precision, recall and false-positive rate, and no cut in the
    range flags less than the rows above it.
    """
    return breaks_limits(goal, tp, fp, fn, tn, tp_above, 4 * ROUNDING)


def add(total: Any, carry: Any, value: Any) -> tuple[Any, Any]:
    """Knuth's two-sum: `total + carry` stays within an ulp of the true sum, however long it is.

    Plain sums drift by thousands of ulps, enough to break a tie between two cuts the wrong way.
    """
    result = total + value
    part = result - total
    return result, carry + ((total - (result - part)) + (value - part))


HELPERS = value_and_error, breaks_limits, misses_limits, ceiling, all_break_limits, add
