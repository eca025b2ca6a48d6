"""The first pass: checking every row, and counting it into its bin."""

from functools import reduce
from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from ..jit import helper, kernel
from ..objective import add
from ..rows import BadRowsError, Combine, Rows
from ..tuning import BLOCK, LANES
from .binning import Binning, bin_of
from .pieces import Pieces

NEG, POS = range(2)


class Tally(NamedTuple):
    """What lies in each bin, highest scores first."""

    sums: Array  # The weight in each slot. A row's slot is twice its bin, plus NEG or POS.
    # No score in the bin lies outside these. They are equal only if it holds a single score.
    lows: Array
    highs: Array

    def combine_extremes(self, combine: Combine) -> None:
        minus_lows, self.highs[:] = combine(np.stack([-self.lows, self.highs]), "max")
        self.lows[:] = -minus_lows


class Census(NamedTuple):
    tally: Tally
    n_rows: float
    # The rows that are bad if the negative label is 0, and those that are if it is -1.
    n_bad_for_zero: float
    n_bad_for_minus_one: float


def take_census(pieces: Pieces, binning: Binning, combine: Combine | None) -> Census:
    """Tally the rows of all workers. Raises `BadRowsError` on all of them if any row is bad."""
    n_bins = binning.n_bins
    n_counters = 2 * n_bins * (LANES if binning.is_tied else 1)

    def count(piece: Rows) -> Census:
        tally = Tally(np.empty(2 * n_bins), np.empty(n_bins), np.empty(n_bins))
        slots, only_scores = np.empty(BLOCK, np.uint32), np.empty(n_bins, piece.scores.dtype)
        is_weighted = piece.weights is not None
        counters = np.zeros(2 * n_counters) if is_weighted else np.zeros(n_counters, np.uint32)
        n_bad = _count(*piece, binning, tally, (slots, counters, only_scores))
        return Census(tally, len(piece.scores), *n_bad)

    census = reduce(_merge, pieces.map(count))
    if combine:
        merged = combine(np.append(census.tally.sums, census[1:]), "sum")
        census.tally.sums[:] = merged[:-3]
        census = Census(census.tally, *merged[-3:].tolist())
        if binning.is_tied:
            census.tally.combine_extremes(combine)
    if census.n_bad_for_zero and census.n_bad_for_minus_one:
        raise BadRowsError
    return census


def _merge(first: Census, second: Census) -> Census:
    one, other = first.tally, second.tally
    with np.errstate(over="ignore", invalid="ignore"):  # Bad weights are reported later.
        sums = one.sums + other.sums
    tally = Tally(sums, np.minimum(one.lows, other.lows), np.maximum(one.highs, other.highs))
    return Census(tally, *np.add(first[1:], second[1:]).tolist())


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
def _add_row(counters: Array, at: Any, weights: Array | None, row: int) -> None:
    if weights is None:
        counters[at] += np.uint32(1)
    else:
        total, carry = at + at, at + at + np.uint64(1)
        counters[total], counters[carry] = add(counters[total], counters[carry], weights[row])


@kernel
def _count(
    scores: Array,
    labels: Array,
    weights: Array | None,
    binning: Binning,
    tally: Tally,
    scratch: tuple[Array, Array, Array],
) -> tuple[int, int]:
    # slots: those of one block of rows.
    # counters: for each slot and lane, a count, or a sum of weights and its rounding error.
    # only_scores: a bin's score; infinity before it has one, and NaN once it has two.
    slots, counters, only_scores = scratch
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
                _add_row(counters, np.uint64(slots[row]), block_weights, row)
            continue
        for row in range(len(block)):  # Two loops, since only the first vectorises.
            slots[row] = np.uint32(slots[row] * np.uint32(LANES)) + np.uint32(row & (LANES - 1))
        for row in range(len(block)):
            counter, score = np.uint64(slots[row]), block[row]
            at = counter // np.uint64(2 * LANES)
            only = only_scores[at]
            _add_row(counters, counter, block_weights, row)
            if (score < only) | (score > only):
                only_scores[at] = score if only == np.inf else np.nan
    _fill(tally, counters, only_scores)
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
