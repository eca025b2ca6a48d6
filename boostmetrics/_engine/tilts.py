"""Counting the decisions of several classes: at every tilt in one pass, and exactly at one.

At the tilt t, a class's threshold is its base times its share to the power t. Its log-ratio for a
row is then a straight line in t, so it wins the row on one interval of tilts. The first pass
counts, for each class, how many rows have each interval.
"""

import math
from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

from .._types import Array
from . import constants
from .jit import kernel
from .rows import Rows, ready
from .sums import new_counters, tally, totals
from .threads import count_threads, map_in_threads

_STEPS_PER_TILT, LEVEL = 10, 10  # The latter is the place of the tilt 0.
TILTS = (np.arange(31) - LEVEL) / _STEPS_PER_TILT
_ENDS = 32  # An interval starts and stops at one of these: before a tilt, or after the last.
# If a row's highest score is in this range, float32 holds all of its scores that can ever win.
_SAFE = 1e-10, 1e30
_ROOT_OF_HALF, _LOG_OF_TWO = 0x3F3504F3, math.log(2)  # The former as the bits of a float32.


def count_tilts(rows: Rows, shares: Array, bases: Array, n_jobs: int | None) -> Array:
    """The weight that each class wins, wrongly and rightly, at each tilt: (2, tilts, classes).

    This works in float32, so a row within about 1e-6 of a tie may be counted for either class.
    """
    n_classes, order = len(shares), np.argsort(-shares, kind="stable")
    rarities = -np.log(shares[order]) / _STEPS_PER_TILT
    log_bases = np.log(bases).astype(np.float32)

    def slots_of(scores: Array, labels: Array) -> Array:
        logs = _in_float32(scores)
        _take_logs(logs.reshape(-1))
        starts, stops = np.zeros_like(logs), np.full_like(logs, _ENDS - 1)
        slots = np.empty(logs.shape, np.uint32)
        _find_intervals(logs, labels, order, rarities, log_bases, starts, stops, slots)
        return slots

    counts = _count(rows, slots_of, n_classes * 2 * _ENDS * _ENDS, n_jobs)
    # A class wins at a tilt if its interval starts there or before, and stops after.
    begun = counts.reshape(n_classes, 2, _ENDS, _ENDS).cumsum(axis=2)
    return np.asarray(np.triu(begun, 1).sum(axis=3)[:, :, :-1].transpose(1, 2, 0))


def _in_float32(scores: Array) -> Array:
    """With a row for each class. A row of zeros is a tie, which the first class wins."""
    with np.errstate(over="ignore", under="ignore"):
        turned = scores.T.astype(np.float32, order="C")
        highest = turned.max(axis=0)
        if not _SAFE[0] < highest.min() <= highest.max() < _SAFE[1]:
            odd = np.flatnonzero((highest <= _SAFE[0]) | (highest >= _SAFE[1]))
            own = scores[odd].astype(np.float64)
            own[~own.any(axis=1), 0] = 1
            turned[:, odd] = (own / own.max(axis=1, keepdims=True)).T
    return turned


@kernel(n_outputs=1)
def _take_logs(values: Array) -> None:
    """In place. It is quicker than `np.log`, the same on every processor, and gives 0 about -88."""
    single, int32 = np.float32, np.int32
    for index in range(len(values)):
        bits = int32(single(values[index]).view(np.int32) & 0x7FFFFFFF)
        # The value is 2**power times a number near 1, whose log is 2 * artanh(ratio).
        power = int32(int32(bits - _ROOT_OF_HALF) >> 23)
        near_one = int32(bits - int32(power << 23)).view(np.float32)
        ratio = (near_one - single(1)) / (near_one + single(1))
        square = ratio * ratio
        series = single(2) + square * (
            single(2 / 3) + square * (single(2 / 5) + square * single(2 / 7))
        )
        values[index] = single(power) * single(_LOG_OF_TWO) + ratio * series


@kernel(n_outputs=3)
def _find_intervals(
    logs: Array,
    labels: Array,
    order: Array,
    rarities: Array,
    log_bases: Array,
    starts: Array,
    stops: Array,
    slots: Array,
) -> None:
    """A row of the tables is a class. `order` lists the classes, commonest first."""
    single = np.float32
    for first in range(len(order)):
        common = order[first]
        for second in range(first + 1, len(order)):
            rare, gap = order[second], rarities[second] - rarities[first]
            # The nudge gives a tie to the first column. With equal shares, no tilt matters.
            nudge = (1e-4 if gap > 0 else 1e3) * (1 if common < rare else -1)
            slope, offset = single(1 / gap if gap > 0 else 1e30), single(LEVEL + nudge)
            handicap = log_bases[common] - log_bases[rare]
            for row in range(len(labels)):
                crossing = (logs[common, row] - logs[rare, row] - handicap) * slope + offset
                # With these in variables, LLVM needs fewer masked writes, which can be slow.
                stop, start = stops[common, row], starts[rare, row]
                stop = crossing if crossing < stop else stop
                start = crossing if crossing > start else start
                stops[common, row], starts[rare, row] = stop, start
        own, base = np.int32(common), single(2 * common * _ENDS**2)
        for row in range(len(labels)):
            start, stop = np.ceil(starts[common, row]), np.ceil(stops[common, row])
            interval = start * single(_ENDS) + stop if start < stop else single(0)
            side = single(_ENDS**2) if labels[row] == own else single(0)
            slots[common, row] = np.int32(base + side + interval)


def count_table(rows: Rows, thresholds: Array, n_jobs: int | None) -> Array:
    """The confusion table of the largest `score / threshold`."""

    def slots_of(scores: Array, labels: Array) -> Array:
        slots = np.empty(len(labels), np.uint32)
        _decide(ready(scores.T), labels, thresholds, np.full(len(labels), -1.0), slots)
        return slots

    return _count(rows, slots_of, len(thresholds) ** 2, n_jobs).reshape(len(thresholds), -1)


@kernel(n_outputs=2)
def _decide(scores: Array, labels: Array, thresholds: Array, best: Array, slots: Array) -> None:
    for column in range(len(thresholds)):
        threshold = thresholds[column]
        for row in range(len(labels)):
            ratio, cell = scores[column, row] / threshold, labels[row] * len(thresholds) + column
            highest, slot = best[row], slots[row]
            highest, slot = (ratio, np.uint32(cell)) if ratio > highest else (highest, slot)
            best[row], slots[row] = highest, slot


def class_weights(rows: Rows) -> Array:
    """Each class's weight, summed so that the order of the rows hardly shows."""
    if rows.weights is None:
        return np.bincount(rows.labels, minlength=rows.scores.shape[1]).astype(np.float64)
    counters = new_counters(rows.scores.shape[1], rows.weights)
    tally(rows.labels.astype(np.uint32), ready(rows.weights), False, counters)
    return totals(counters)


def sum_probabilities(rows: Rows, n_jobs: int | None) -> Array:
    """For the rows of each class, the weighted sum of each column. A row's scores sum to 1."""
    n_classes = rows.scores.shape[1]

    def sum_part(pieces: Iterator[Rows]) -> Array:
        sums = np.zeros((n_classes, n_classes))
        for scores, labels, weights in pieces:
            weights = np.ones(len(labels)) if weights is None else weights.astype(np.float64)
            _add_probabilities(ready(scores), labels.astype(np.int32), weights, sums)
        return sums

    return _sum_over_threads(rows, sum_part, n_jobs)


@kernel(n_outputs=1)
def _add_probabilities(scores: Array, labels: Array, weights: Array, sums: Array) -> None:
    for row in range(len(labels)):
        total, label = 0.0, np.uint32(labels[row])
        for column in range(len(sums)):
            total += scores[row, column]
        scale = weights[row] / total
        if scale < np.inf:  # A row of zeros tells nothing.
            for column in range(len(sums)):
                sums[label, column] += scores[row, column] * scale


def _count(
    rows: Rows, slots_of: Callable[[Array, Array], Array], n_slots: int, n_jobs: int | None
) -> Array:
    """`slots_of` takes a piece's scores and labels."""

    def count_part(pieces: Iterator[Rows]) -> Array:
        counters = new_counters(n_slots, rows.weights)
        for scores, labels, weights in pieces:
            slots = slots_of(scores, labels.astype(np.int32)).ravel()
            repeated = (
                None if weights is None else np.tile(ready(weights), len(slots) // len(labels))
            )
            tally(slots, repeated, False, counters)
        return totals(counters)

    return _sum_over_threads(rows, count_part, n_jobs)


def _sum_over_threads(
    rows: Rows, sum_part: Callable[[Iterator[Rows]], Array], n_jobs: int | None
) -> Array:
    """Each thread gets its share of the rows in pieces that fit the cache."""
    n_rows, n_classes = rows.scores.shape
    size = max(constants.SCORES_PER_PIECE // n_classes, constants.MIN_CLASS_PIECE)
    n_threads = count_threads(n_jobs, n_rows * n_classes // constants.ROWS_PER_THREAD)

    def work(thread: int) -> Array:
        starts = range(thread * size, n_rows, n_threads * size)
        return sum_part(rows.take(slice(at, at + size)) for at in starts)

    return reduce(np.add, map_in_threads(work, range(n_threads), n_threads))
