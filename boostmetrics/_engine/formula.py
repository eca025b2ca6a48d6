"""The arithmetic of one cut: its MCC, its rounding error, and whether it meets the limits."""

from typing import Any

import numpy as np

from .bits import float64_bits, float64_from_bits
from .jit import helper

# min_precision, min_recall, max_fpr, max_flagged
Bounds = tuple[float, float, float, float]
UNBOUNDED: Bounds = (0.0, 0.0, 1.0, 1.0)

# The relative error allowed for a compensated sum and the few operations that follow it.
ROUNDING = 4 * 2.0**-52


@helper
def stretch_for(largest: Any) -> Any:
    """The power of two whose square brings `largest` near 2**250.

    There a product of four counts cannot overflow, and underflows only if the counts lie 300
    orders of magnitude apart. It is a root because the factor itself may not fit a float.
    """
    exponent = float64_bits(largest) >> 52
    return float64_from_bits((1023 + ((1023 + 250 - (exponent & 2047)) >> 1)) << 52)


@helper
def mcc_and_error(tp: Any, fp: Any, fn: Any, tn: Any, stretch: Any) -> tuple[Any, Any]:
    """MCC, and how far rounding may have moved it. For float64 scalars or arrays."""
    tp, fp = tp * stretch * stretch, fp * stretch * stretch
    fn, tn = fn * stretch * stretch, tn * stretch * stretch
    # This grouping makes a perfect cut exactly 1, and its opposite exactly -1.
    root = np.sqrt(((tp + fn) * (fp + tn)) * ((tp + fp) * (fn + tn)))
    root = root + (root == 0)  # The numerator is 0 too, and MCC is then 0 by convention.
    return (tp * tn - fp * fn) / root, ROUNDING * (tp * tn + fp * fn) / root


@helper
def _within(
    bounds: Bounds, precision: float, recall: float, fpr: float, flagged: float, slack: float
) -> bool:
    # Written as "no limit is broken", so that a rate of 0/0 breaks none.
    return not (
        (precision < bounds[0] * (1 - slack))
        | (recall < bounds[1] * (1 - slack))
        | (fpr > bounds[2] * (1 + slack))
        | (flagged > bounds[3] * (1 + slack))
    )


@helper
def is_bounded(bounds: Bounds) -> bool:
    return (bounds[0] > 0) | (bounds[1] > 0) | (bounds[2] < 1) | (bounds[3] < 1)


@helper
def mcc_range(
    tp: float, fp: float, fn: float, tn: float, stretch: float, bounds: Bounds
) -> tuple[float, float]:
    """The least and the most that a cut's true MCC may be; -inf if the cut breaks a limit."""
    if is_bounded(bounds):
        total = tp + fp + fn + tn
        # Whole counts divide to the very float that the user typed, so they need no slack.
        whole = (np.floor(tp) == tp) & (np.floor(fp) == fp) & (np.floor(fn) == fn)
        slack = 0.0 if whole & (np.floor(tn) == tn) & (total < 2.0**53) else ROUNDING
        precision, recall, fpr = tp / (tp + fp), tp / (tp + fn), fp / (fp + tn)
        if not _within(bounds, precision, recall, fpr, (tp + fp) / total, slack):
            return -np.inf, -np.inf
    mcc, error = mcc_and_error(tp, fp, fn, tn, stretch)
    return mcc - error, mcc + error


@helper
def ceiling(
    tp: float,
    fp: float,
    fn: float,
    tn: float,
    pos: float,
    neg: float,
    stretch: float,
    bounds: Bounds,
) -> Any:
    """A value that no cut inside a range of scores can exceed; -inf if none can meet the limits.

    The range holds `pos` and `neg`. `tp` and `fp` lie above it, `fn` and `tn` below.

    Proof. MCC = sqrt(PPV * TPR * TNR * NPV) - sqrt((1-PPV) * (1-TPR) * (1-TNR) * (1-NPV)).
    Flagging one more positive, or one negative fewer, lowers none of the four rates, so it does
    not lower MCC. Any cut in the range turns into the corner "all of its positives flagged, none
    of its negatives" by such steps, so the corner's MCC is at least the cut's. The corner also has
    the range's best precision, recall and false-positive rate, and no cut in the range flags less
    than the rows above it.
    """
    flagged = tp + fp
    tp, tn = tp + pos, tn + neg
    if is_bounded(bounds):
        precision, recall, fpr = tp / (tp + fp), tp / (tp + fn), fp / (fp + tn)
        share = flagged / (tp + fp + fn + tn)
        if not _within(bounds, precision, recall, fpr, share, 4 * ROUNDING):
            return -np.inf
    mcc, error = mcc_and_error(tp, fp, fn, tn, stretch)
    # Wider than a cut's own error, because the next level adds the same weights in another order.
    return mcc + 4 * error


@helper
def add(total: float, carry: float, value: float) -> tuple[float, float]:
    """Knuth's two-sum: `total + carry` stays within an ulp of the true sum, however long it is.

    Plain sums drift by thousands of ulps, enough to break a tie between two cuts the wrong way.
    """
    result = total + value
    part = result - total
    return result, carry + ((total - (result - part)) + (value - part))
