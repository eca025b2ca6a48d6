"""Counting rows into ordered bins of scores, and picking the rows of some bins.

Any map that keeps the order gives the exact answer, so the choice of one affects only speed. A
score's bin is the leading bits of the float32 `score - origin`. Bins are thus even near the lowest
score and widen geometrically beyond, which suits margins as well as probabilities piled up near 0.
"""

import functools
import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from . import constants
from .jit import kernel
from .objective import add
from .rows import BadRowsError, Combine, Rows, label_type, ready
from .sums import new_counters, tally
from .threads import count_threads, map_in_threads

NEG, POS = range(2)
_HUGE = 1e37  # Inside float32's range, with room for sums.


class Binning(NamedTuple):
    origin: float
    shift: int  # The bits that are dropped.
    first: int  # What is left of the lowest bin's bits. At least 1, so 0.0 and -0.0 stay together.
    n_bins: int  # The first and the last also take all scores beyond them.
    lane_bits: int

    def numbers(self) -> Array:
        """For `_place`, which is twice as quick if it gets them in 32 bits."""
        highest = min((self.first + self.n_bins - 1) << self.shift, 2**31 - 1)
        return np.array([self.first << self.shift, highest, self.shift, self.lane_bits], np.int32)

    def bins_of(self, scores: Array) -> Array:
        slots, labels = np.empty(len(scores), np.uint16), np.zeros(len(scores), np.uint8)
        _place(ready(scores), labels, 0, self.origin, self.numbers(), slots)
        return slots >> (1 + self.lane_bits)


def choose_binning(
    scores: Array, combine: Combine | None = None, per_root: float | None = None
) -> Binning:
    # The step is odd, so that alternating rows both count.
    sample = scores[:: len(scores) // constants.SURVEYED_ROWS | 1].astype(np.float64)
    sample.sort()
    start, end = sample.searchsorted((-_HUGE, _HUGE)).tolist()
    survey = [-_HUGE, -_HUGE, 0.0, 0.0]
    if start < end:
        low, middle, high = map(sample.item, (start, (start + end) // 2, end - 1))
        mostly_tied = np.count_nonzero(sample[1:] == sample[:-1]) > len(sample) // 2
        survey = [-low, high, abs(middle - low or (high - low) / 64), float(mostly_tied)]
    n_bins = min((per_root or constants.BINS_PER_ROOT) * math.sqrt(len(scores)), constants.MAX_BINS)
    if combine:
        *survey, n_bins = combine(np.array([*survey, n_bins]), "max").tolist()
        n_bins = min(n_bins, constants.CLUSTER_BINS)
    minus_low, high, typical, is_tied = survey
    n_bins = max(min(n_bins, constants.MAX_TIED_BINS if is_tied else n_bins), 4)

    span = typical, typical + max(high + minus_low, 0)
    first, last = np.array(span, np.float32).view(np.int32).tolist()
    last = min(last + int(constants.HEADROOM * (last - first)), 2**31 - 1)
    shift = max(((last - first) // int(n_bins)).bit_length(), 1)
    first = max((first >> shift) - 1, 1)  # A bin at each end takes the rows beyond the sample.
    n_bins, lane_bits = max((last >> shift) - first + 2, 2), constants.LANE_BITS if is_tied else 0
    return Binning(-minus_low - typical, shift, first, n_bins, lane_bits)


def count(
    rows: Rows, binning: Binning, n_jobs: int | None, combine: Combine | None = None
) -> tuple[Array, Array]:
    """Check every row. Return the weight of NEG and of POS in each bin, and each row's slot."""
    slots = np.empty(len(rows.scores), np.uint16)
    n_threads = count_threads(n_jobs, len(slots) // constants.ROWS_PER_THREAD)
    spans = [*pairwise(len(slots) * thread // n_threads for thread in range(n_threads + 1))]
    for negative in 0, -1:
        count_part = functools.partial(_count_part, rows, binning, negative, slots)
        parts, faults = zip(*map_in_threads(count_part, spans, n_threads), strict=True)
        sums, is_bad = np.zeros((2, binning.n_bins)), any(faults)
        for counters in parts:
            _add_lanes(counters, sums)
        if combine:
            merged = combine(np.append(sums, is_bad), "sum")
            sums, is_bad = merged[:-1].reshape(sums.shape), merged[-1]
        if not is_bad:
            return sums, slots
    raise BadRowsError


@kernel(n_outputs=1)
def _add_lanes(counters: Array, sums: Array) -> None:
    per_slot = len(counters) // sums.size
    for slot in range(sums.size):
        total = carry = 0.0
        for at in range(per_slot * slot, per_slot * (slot + 1)):
            total, carry = add(total, carry, counters[np.uint64(at)])
        sums[slot & 1, slot >> 1] += total + carry


def _count_part(
    rows: Rows, binning: Binning, negative: int, slots: Array, span: tuple[int, int]
) -> tuple[Array, bool]:
    """The counters, and whether some row is bad if `negative` is the label of the negatives."""
    counters = new_counters(2 * binning.n_bins << binning.lane_bits, rows.weights)
    numbers, labels_as = binning.numbers(), label_type(rows.labels.dtype)
    is_exact = False
    if rows.weights is not None and span[0] < span[1]:
        own = rows.weights[slice(*span)]
        least, most = float(own.min()), float(own.max())
        if not 0 <= least <= most < math.inf:
            return counters, True
        # float64 has 29 bits more than float32, so it holds sums of up to 2**29 times the least.
        is_exact = own.dtype == np.float32 and most * len(own) < least * 2**29
    for start in range(*span, constants.PIECE):
        piece = slice(start, min(start + constants.PIECE, span[1]))
        scores, labels = ready(rows.scores[piece]), ready(rows.labels[piece], labels_as)
        weights = None if rows.weights is None else ready(rows.weights[piece])
        n_good = _place(scores, labels, negative, binning.origin, numbers, slots[piece])
        if n_good < len(scores):
            return counters, True
        tally(slots[piece], weights, is_exact, counters)
    return counters, False


@kernel(n_outputs=1)
def _place(
    scores: Array, labels: Array, negative: int, origin: float, numbers: Array, slots: Array
) -> int:
    """A slot's bits are the bin, the class and the lane. Returns the number of good rows.

    Each step keeps the order of the scores, also after rounding.
    """
    int32 = np.int32  # numba would widen every result to 64 bits, and so halve the vectors.
    lowest, highest = numbers[0], numbers[1]
    shift, lane_bits = int32(numbers[2] & 31), int32(numbers[3] & 31)
    start, other = scores.dtype.type(origin), np.int8(negative)
    lanes, turn, n_good = int32((1 << lane_bits) - 1), int32(0), int32(0)
    for row in range(len(scores)):
        score, label = scores[row], labels[row]
        bits = np.float32(score - start).view(np.int32)
        bits = bits if bits > lowest else lowest
        bits = bits if bits < highest else highest
        index = int32(int32(bits - lowest) >> shift)
        slot = int32(int32(index + index) + int32(label == 1))
        slots[row] = int32(slot << lane_bits) | int32(turn & lanes)
        turn = int32(turn + 1)
        n_good = int32(n_good + int32((score == score) & ((label == 1) | (label == other))))
    return int(n_good)


def gather(rows: Rows, slots: Array, binning: Binning, is_kept: Array) -> Rows:
    """The rows of the kept bins."""
    kept, per_bin = is_kept.nonzero()[0], 2 << binning.lane_bits
    flags = np.empty(-(-len(slots) // 64) * 64, np.bool_)
    flags[len(slots) :] = False
    if len(kept) and kept.item(-1) - kept.item(0) < len(kept):
        _flag_range(slots, per_bin * kept.item(0), per_bin * len(kept), flags)
    else:
        _flag_listed(slots, is_kept.repeat(per_bin), flags)
    words = np.packbits(flags, bitorder="little").view("<u8").astype(np.uint64, copy=False)
    n_kept, scores = _count_bits(words), ready(rows.scores)
    picked = np.empty(n_kept, scores.dtype), np.empty(n_kept, np.bool_)
    if rows.weights is None:
        _copy_flagged(words, scores, slots, per_bin // 2, None, *picked, None)
        return Rows(*picked, None)
    weights = np.empty(n_kept, (given := ready(rows.weights)).dtype)
    _copy_flagged(words, scores, slots, per_bin // 2, given, *picked, weights)
    return Rows(*picked, weights)


@kernel(n_outputs=1)
def _flag_range(slots: Array, first: int, n_slots: int, flags: Array) -> None:
    low, width = np.uint16(first), np.uint16(n_slots)
    for row in range(len(slots)):
        flags[row] = np.uint16(slots[row] - low) < width  # Lower slots wrap around.


@kernel(n_outputs=1)
def _flag_listed(slots: Array, is_listed: Array, flags: Array) -> None:
    for row in range(len(slots)):
        flags[row] = is_listed[slots[row]]


@kernel()
def _count_bits(words: Array) -> int:
    count = 0
    for word in words:
        while word:  # The compiler makes this one instruction.
            count, word = count + 1, word & (word - np.uint64(1))
    return count


@kernel(n_outputs=3)
def _copy_flagged(
    words: Array,
    scores: Array,
    slots: Array,
    class_bit: int,
    weights: Any,
    kept_scores: Array,
    is_positive: Array,
    kept_weights: Any,
) -> None:
    """`words` has a bit for each row, so a run of unflagged rows costs next to nothing."""
    count = np.uint64(0)
    for index in range(len(words)):
        word = words[index]
        while word:
            rest = word & (word - np.uint64(1))
            # A power of two's exponent, as a float, is the place of its bit.
            row = np.uint64(64 * index + (np.float64(word ^ rest).view(np.int64) >> 52) - 1023)
            kept_scores[count], is_positive[count] = scores[row], slots[row] & class_bit
            if weights is not None:
                kept_weights[count] = weights[row]
            count, word = count + np.uint64(1), rest
