"""Counting rows into ordered bins of scores.

Any map that keeps the order gives the exact answer, so the choice of one affects only speed. A
score's bin is the leading bits of the float32 `score - origin`. Bins are thus even near the lowest
score and widen geometrically beyond, which suits margins as well as probabilities piled up near 0.
"""

import functools
import math
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from . import tuning
from .jit import kernel
from .objective import add
from .rows import BadRowsError, Combine, Rows, has_bad_weights, in_parts, ready

NEG, POS = range(2)
_HUGE = 1e37  # Inside float32's range, with room for sums.


class Binning(NamedTuple):
    origin: float
    shift: int  # The bits that are dropped.
    first: int  # What is left of the lowest bin's bits.
    n_bins: int
    n_lanes: int
    is_compiled: bool = True  # Otherwise NumPy does the same for rows without weights.

    def place(self, rows: Rows) -> tuple[Array, Array]:
        """Each row's slot, and the number of positives, of NaN, and of labels 0 and -1."""
        if not self.is_compiled:
            return self._place_plainly(rows.scores, rows.labels)
        slots, found = np.empty(len(rows.scores), np.uint16), np.empty(4, np.int32)
        numbers = np.array([self.shift, self.first, self.n_bins - 1], np.int32)
        _place(rows.scores, rows.labels, rows.scores.dtype.type(self.origin), numbers, slots, found)
        return slots, found

    def _place_plainly(self, scores: Array, labels: Array) -> tuple[Array, Array]:
        bits = np.empty(len(scores), np.int32)
        with np.errstate(over="ignore", under="ignore"):
            np.subtract(scores, scores.dtype.type(self.origin), out=bits.view(np.float32))
        bits >>= self.shift
        bits.clip(np.int32(self.first), np.int32(self.first + self.n_bins - 1), out=bits)
        bits -= self.first
        slots, is_one = bits.astype(np.uint16), labels == 1
        slots += slots
        slots += is_one
        n_ones, n_zeros = np.count_nonzero(is_one), np.count_nonzero(labels == 0)
        n_minus_ones = n_ones + n_zeros < len(labels) and np.count_nonzero(labels == -1)
        return slots, np.array([n_ones, np.isnan(scores.max(initial=0)), n_zeros, n_minus_ones])


@kernel(n_outputs=2)
def _place(
    scores: Array, labels: Array, origin: Any, numbers: Array, slots: Array, found: Array
) -> None:
    """A slot is twice the bin, plus NEG or POS. Each step is monotone, also after rounding."""
    int32 = np.int32  # numba would widen every result to 64 bits, and so halve the vectors.
    shift, first, last, one = numbers[0] & 31, numbers[1], numbers[2], np.int8(1)
    n_ones = n_nan = n_zeros = n_minus_ones = zero = int32(0)
    for row in range(len(scores)):
        score, label = scores[row], labels[row]
        index = int32(int32(np.float32(score - origin).view(np.int32) >> shift) - first)
        index = index if index > zero else zero
        slots[row] = 2 * (index if index < last else last) + (label == one)
        n_ones, n_nan = int32(n_ones + (label == one)), int32(n_nan + (score != score))
        n_zeros, n_minus_ones = (
            int32(n_zeros + (label == np.int8(0))),
            int32(n_minus_ones + (label == np.int8(-1))),
        )
    found[0], found[1], found[2], found[3] = n_ones, n_nan, n_zeros, n_minus_ones


def choose_binning(scores: Array, combine: Combine | None) -> Binning:
    # The step is odd, so that alternating rows both count.
    sample = np.sort(ready(scores[:: len(scores) // tuning.SURVEYED_ROWS | 1]))
    start, end = sample.searchsorted((-_HUGE, _HUGE))
    survey = [-_HUGE, -_HUGE, 0.0, 0.0]
    if start < end:
        low, middle, high = (float(sample[at]) for at in (start, (start + end) // 2, end - 1))
        mostly_tied = np.count_nonzero(sample[1:] == sample[:-1]) > len(sample) // 2
        survey = [-low, high, abs(middle - low or (high - low) / 64), float(mostly_tied)]
    n_bins = min(tuning.BINS_PER_ROOT * math.sqrt(len(scores)), tuning.MAX_BINS)
    if combine:
        *survey, n_bins = combine(np.array([*survey, n_bins]), "max").tolist()
        n_bins = min(n_bins, tuning.CLUSTER_BINS)
    minus_low, high, typical, is_tied = survey
    n_bins = max(min(n_bins, tuning.MAX_TIED_BINS if is_tied else n_bins), 4)
    span = typical, typical + max(high + minus_low, 0)
    first, last = np.array(span, np.float32).view(np.int32).tolist()
    shift = max(((last - first) // int(n_bins)).bit_length(), 1)
    # A bin at each end takes the rows beyond the sample. The first must hold both 0.0 and -0.0.
    first = max((first >> shift) - 1, 0)
    n_lanes = tuning.LANES if is_tied else 1
    return Binning(-minus_low - typical, shift, first, (last >> shift) - first + 2, n_lanes)


def count(
    rows: Rows, binning: Binning, n_jobs: int | None, combine: Combine | None
) -> tuple[Array, list[Array]]:
    """Check every row, and return the weight of NEG and of POS in each bin, lowest scores first.

    Each piece's slots come with that, if the rows are few enough for one thread and little memory.
    """
    n_rows, all_slots = len(rows.scores), []
    lanes = binning.n_lanes if binning.n_lanes > 1 else None

    def count_part(pieces: Iterator[Rows]) -> Array:
        counters, checks = new_counters(2 * binning.n_bins, rows, binning.n_lanes), np.zeros(5)
        for piece in pieces:
            slots, found = binning.place(piece)
            if binning.is_compiled:
                tally(slots, piece.weights, lanes, counters)
            else:
                counters += np.bincount(slots, minlength=len(counters)).astype(counters.dtype)
            found[1] += has_bad_weights(piece.weights)
            checks += len(slots), *found.tolist()
            if n_rows <= min(tuning.MAX_KEPT_SLOTS, tuning.ROWS_PER_THREAD):
                all_slots.append(slots)
        return np.concatenate([totals(counters, binning.n_lanes), checks])

    with np.errstate(over="ignore", invalid="ignore"):  # Weights that overflow are reported later.
        merged: Array = functools.reduce(np.add, in_parts(count_part, rows, n_jobs))
    merged = combine(merged, "sum") if combine else merged
    n_checked, n_ones, n_bad, n_zeros, n_minus_ones = merged[-5:].tolist()
    if n_bad or n_checked - n_ones not in (n_zeros, n_minus_ones):
        raise BadRowsError
    return merged[:-5].reshape(-1, 2).T.copy(), all_slots


def new_counters(n_slots: int, rows: Rows, n_lanes: int = 1) -> Array:
    """For each slot its number of rows, or else the sum of their weights and its rounding error."""
    size = n_slots * n_lanes
    return np.zeros(size, np.uint32) if rows.weights is None else np.zeros(2 * size)


def totals(counters: Array, n_lanes: int = 1) -> Array:
    by_slot = counters if counters.dtype.kind == "u" else counters[::2] + counters[1::2]
    return np.asarray(by_slot.reshape(n_lanes, -1).sum(axis=0, dtype=np.float64))


@kernel(n_outputs=1)
def tally(slots: Array, weights: Array | None, n_lanes: int | None, counters: Array) -> None:
    """`n_lanes` is a power of two. Without lanes, the loop takes half the time."""
    lane = 0 if n_lanes is None else len(counters) // n_lanes
    for row in range(len(slots)):
        start = 0 if n_lanes is None else (row & (n_lanes - 1)) * lane
        if weights is None:
            counters[np.uint64(start + slots[row])] += 1
        else:
            total, carry = np.uint64(start + 2 * slots[row]), np.uint64(start + 2 * slots[row] + 1)
            counters[total], counters[carry] = add(counters[total], counters[carry], weights[row])
