"""The first pass: checking every row, and counting it into its bin."""

from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from ..objective import add
from ..rows import Rows
from .binning import Binning, bin_of
from .jit import helper, kernel, step
from .tuning import BLOCK, LANES

NEG, POS = range(2)


class Tally(NamedTuple):
    """What lies in each bin, highest scores first."""

    sums: Array  # The weight in each slot. A row's slot is twice its bin, plus NEG or POS.
    # No score in the bin lies outside these. They are equal only if it holds a single score.
    lows: Array
    highs: Array


class Census(NamedTuple):
    tally: Tally
    n_rows: float
    # The rows that are bad if the negative label is 0, and those that are if it is -1.
    n_bad_for_zero: float
    n_bad_for_minus_one: float


class _Scratch(NamedTuple):
    slots: Array  # Those of one block of rows.
    counts: Array  # For each slot and lane, the number of rows,
    sums: Array  # or else the sum of their weights and its rounding error.
    only_scores: Array  # A bin's score; infinity before it has one, and NaN once it has two.


@step
def empty_tally(n_bins: int) -> Tally:
    return Tally(np.empty(2 * n_bins), np.empty(n_bins), np.empty(n_bins))


@step
def take_census(rows: Rows, binning: Binning) -> Census:
    scores, labels, weights = rows
    n_counters = 2 * binning.n_bins * (LANES if binning.is_tied else 1)
    scratch = _Scratch(
        np.empty(BLOCK, np.uint32),
        np.zeros(n_counters if weights is None else 0, np.uint32),
        np.zeros(0 if weights is None else 2 * n_counters),
        np.empty(binning.n_bins, scores.dtype),
    )
    tally = empty_tally(binning.n_bins)
    for_zero, for_minus_one = _count(scores, labels, weights, binning, tally, scratch)
    return Census(tally, float(len(scores)), float(for_zero), float(for_minus_one))


@helper
def _find_slots(scores: Array, labels: Array, binning: Binning, slots: Array) -> tuple[Any, Any]:
    """Returns the rows that are bad for each negative label. The loop vectorises."""
    for_zero = for_minus_one = np.int32(0)
    for row in range(len(scores)):
        score, label = scores[row], labels[row]
        is_positive, is_nan = label == np.int8(1), score != score
        for_zero = np.int32(for_zero + (is_nan | ((not is_positive) & (label != np.int8(0)))))
        for_minus_one = np.int32(
            for_minus_one + (is_nan | ((not is_positive) & (label != np.int8(-1))))
        )
        slots[row] = np.uint32(2) * bin_of(score, binning) + np.uint32(is_positive)
    return for_zero, for_minus_one


@helper
def _count_bad_weights(weights: Array) -> Any:
    n_bad, real = np.int32(0), weights.dtype.type
    for row in range(len(weights)):
        n_bad = np.int32(n_bad + (not ((weights[row] >= real(0)) & (weights[row] < real(np.inf)))))
    return n_bad


@helper
def _add_row(scratch: _Scratch, at: Any, weights: Array | None, row: int) -> None:
    if weights is None:
        scratch.counts[at] += np.uint32(1)
    else:
        sums, total, carry = scratch.sums, at + at, at + at + np.uint64(1)
        sums[total], sums[carry] = add(sums[total], sums[carry], weights[row])


@kernel
def _count(
    scores: Array,
    labels: Array,
    weights: Array | None,
    binning: Binning,
    tally: Tally,
    scratch: _Scratch,
) -> tuple[int, int]:
    slots, only_scores = scratch.slots, scratch.only_scores
    for index in range(binning.n_bins):
        # The first bin is given up from the start, since infinite scores go there.
        only_scores[index] = np.inf if binning.is_tied and index else np.nan
    n_bad_for_zero = n_bad_for_minus_one = 0
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK]
        block_weights = None if weights is None else weights[start : start + BLOCK]
        for_zero, for_minus_one = _find_slots(block, labels[start : start + BLOCK], binning, slots)
        n_bad = 0 if weights is None else _count_bad_weights(weights[start : start + BLOCK])
        n_bad_for_zero += for_zero + n_bad
        n_bad_for_minus_one += for_minus_one + n_bad
        if not binning.is_tied:
            for row in range(len(block)):
                _add_row(scratch, np.uint64(slots[row]), block_weights, row)
            continue
        for row in range(len(block)):  # Two loops, since only the first vectorises.
            slots[row] = np.uint32(slots[row] * LANES) | np.uint32(np.uint32(row) % LANES)
        for row in range(len(block)):
            counter, score = np.uint64(slots[row]), block[row]
            at = counter // np.uint64(2 * LANES)
            only = only_scores[at]
            _add_row(scratch, counter, block_weights, row)
            if ((score < only) | (score > only)) and (weights is None or weights[start + row]):
                only_scores[at] = score if only == np.inf else np.nan
    if weights is None:
        _fill(tally, scratch.counts, only_scores)
    else:
        _fill(tally, scratch.sums, only_scores)
    return n_bad_for_zero, n_bad_for_minus_one


@helper
def _fill(tally: Tally, counters: Array, only_scores: Array) -> None:
    per_slot = len(counters) // len(tally.sums)
    for slot in range(len(tally.sums) if per_slot == 1 else 0):  # This case vectorises.
        tally.sums[slot] = counters[slot]
    for slot in range(len(tally.sums) if per_slot > 1 else 0):
        total = carry = 0.0
        for at in range(slot * per_slot, (slot + 1) * per_slot):
            total, carry = add(total, carry, np.float64(counters[np.uint64(at)]))
        tally.sums[slot] = total + carry
    for index in range(len(only_scores)):
        only = only_scores[index]
        # An empty bin's extremes must lose every merger, and a mixed bin's must win it.
        tally.lows[index] = only if only == only else -np.inf
        tally.highs[index] = -np.inf if only == np.inf else only if only == only else np.inf


@kernel
def class_totals(sums: Array) -> tuple[float, float]:
    """The weight of the negatives and of the positives in some bins."""
    neg = pos = neg_carry = pos_carry = 0.0
    for index in range(len(sums) // 2):
        neg, neg_carry = add(neg, neg_carry, sums[2 * index + NEG])
        pos, pos_carry = add(pos, pos_carry, sums[2 * index + POS])
    return neg + neg_carry, pos + pos_carry
