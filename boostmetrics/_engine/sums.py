"""Adding up weights without drift, so that the order of the rows decides no tie."""

import numpy as np

from .._types import Array
from . import constants
from .jit import kernel
from .objective import add

BELOW, ABOVE = range(2)


def new_counters(n_slots: int, weights: Array | None) -> Array:
    """For each slot its number of rows, or else the sum of their weights and its rounding error."""
    return np.zeros(n_slots, np.uint32) if weights is None else np.zeros(2 * n_slots)


@kernel(n_outputs=1)
def tally(slots: Array, weights: Array | None, is_exact: bool, counters: Array) -> None:
    """`is_exact` promises that no sum of these weights rounds, which halves the time."""
    for row in range(len(slots)):
        if weights is None:
            counters[slots[row]] += np.uint32(1)
            continue
        total, carry = np.uint64(2 * slots[row]), np.uint64(2 * slots[row] + 1)
        if is_exact:
            counters[total] += weights[row]
        else:
            counters[total], counters[carry] = add(counters[total], counters[carry], weights[row])


def totals(counters: Array) -> Array:
    if counters.dtype.kind == "u":
        return counters.astype(np.float64)
    return np.asarray(counters[::2] + counters[1::2])


def sum_both_ways(weights: Array) -> Array:
    """The weight BELOW and ABOVE each position, the end included.

    Subtracting one from the total would lose the other when weights differ by many orders of
    magnitude.
    """
    sums = np.zeros((2, len(weights) + 1))
    with np.errstate(over="ignore", invalid="ignore"):  # Weights that overflow are reported later.
        for values, running in (weights, sums[BELOW]), (weights[::-1], sums[ABOVE, ::-1]):
            values.cumsum(out=running[1:])
            running[1:] += add(running[:-1], 0.0, values)[1].cumsum()
    return sums


def sum_without_drift(weights: Array) -> float:
    """Within an ulp of the true sum, in NumPy. It is not finite if that comes near overflowing.

    Adding and subtracting a number above the sum rounds each weight to a multiple of that number's
    ulp, and such multiples add up exactly. What was rounded off is too small for its drift to show.
    """
    total = carry = 0.0
    with np.errstate(over="ignore", invalid="ignore"):
        for start in range(0, len(weights), constants.CACHED_ROWS):
            piece = weights[start : start + constants.CACHED_ROWS].astype(np.float64)
            above = 2 * piece.sum()
            rounded = piece + above
            rounded -= above
            piece -= rounded
            total, carry = add(total, carry + float(piece.sum()), float(rounded.sum()))
    return total + carry


def sums_by_slot(slots: Array, weights: Array | None, n_slots: int) -> Array:
    """`tally` in NumPy. It avoids drift as `sum_without_drift` does, but for each slot."""
    size = constants.CACHED_ROWS
    pieces = [slice(start, start + size) for start in range(0, len(slots), size)]
    if weights is None:
        return sum((np.bincount(slots[each], None, n_slots) for each in pieces), np.zeros(n_slots))
    total, carry = np.zeros((2, n_slots))
    with np.errstate(over="ignore", invalid="ignore"):
        for each in pieces:
            own, piece = slots[each].astype(np.intp), weights[each].astype(np.float64)
            above = (2 * np.bincount(own, piece, n_slots)).take(own)
            rounded = piece + above
            rounded -= above
            piece -= rounded
            carry += np.bincount(own, piece, n_slots)
            total, carry = add(total, carry, np.bincount(own, rounded, n_slots))
        return np.asarray(total + carry)


def counts_at_edges(sums: Array) -> Array:
    """tp, fp, fn and tn of the cut at each bin's lower edge, and then of flagging nothing.

    `sums` has the weight of the negatives and of the positives in each bin.
    """
    counts = np.zeros((4, sums.shape[1] + 1))
    accumulate(sums[1], counts[2], counts[0])
    accumulate(sums[0], counts[3], counts[1])
    return counts


@kernel(n_outputs=2)
def accumulate(weights: Array, below: Array, above: Array) -> None:
    """`sum_both_ways` as a kernel."""
    rising = rising_carry = falling = falling_carry = 0.0
    for row in range(len(weights)):
        mirrored = np.uint64(len(weights) - 1 - row)
        rising, rising_carry = add(rising, rising_carry, weights[row])
        falling, falling_carry = add(falling, falling_carry, weights[mirrored])
        below[row + 1], above[mirrored] = rising + rising_carry, falling + falling_carry
