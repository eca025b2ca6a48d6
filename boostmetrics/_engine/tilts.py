"""Counting the decisions of several classes: at every tilt in one pass, and exactly at one.

At the tilt t, a class's threshold is its share to the power t. Its log-ratio for a row is then a
straight line in t, so it wins the row on one interval of tilts. The first pass counts, for each
class, how many rows have each interval.
"""

from collections.abc import Callable, Iterator
from functools import reduce

import numpy as np

from .._types import Array
from . import tuning
from .bins import new_counters, tally, totals
from .jit import kernel
from .rows import Rows, ready
from .threads import count_threads, map_in_threads

_STEPS_PER_TILT, ARGMAX = 10, 10  # The latter is the place of the tilt 0.
TILTS = (np.arange(31) - ARGMAX) / _STEPS_PER_TILT
_ENDS = 32  # An interval starts and stops at one of these: before a tilt, or after the last.


def count_tilts(rows: Rows, shares: Array, n_jobs: int | None) -> Array:
    """The weight that each class wins, wrongly and rightly, at each tilt: (2, tilts, classes).

    This works in float32, so a row within about 1e-6 of a tie may be counted for either class.
    """
    n_classes, order = len(shares), np.argsort(-shares, kind="stable")
    rarities = -np.log(shares[order]) / _STEPS_PER_TILT

    def slots_of(scores: Array, labels: Array) -> Array:
        logs = np.empty(scores.shape, np.float32)
        with np.errstate(divide="ignore"):
            np.log(scores, out=logs, casting="same_kind")
        logs[0, ~scores.any(axis=0)] = 0  # A row of zeros is a tie, and goes to the first column.
        np.maximum(logs, np.float32(-1e4), out=logs)
        starts, stops = np.zeros_like(logs), np.full_like(logs, _ENDS - 1)
        slots = np.empty(logs.shape, np.uint32)
        _find_intervals(logs, labels, order, rarities, starts, stops, slots)
        return slots

    counts = _count(rows, slots_of, n_classes * 2 * _ENDS * _ENDS, n_jobs)
    # A class wins at a tilt if its interval starts there or before, and stops after.
    begun = counts.reshape(n_classes, 2, _ENDS, _ENDS).cumsum(axis=2)
    return np.asarray(np.triu(begun, 1).sum(axis=3)[:, :, :-1].transpose(1, 2, 0))


@kernel(n_outputs=3)
def _find_intervals(
    logs: Array,
    labels: Array,
    order: Array,
    rarities: Array,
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
            slope, offset = single(1 / gap if gap > 0 else 1e30), single(ARGMAX + nudge)
            for row in range(len(labels)):
                crossing = (logs[common, row] - logs[rare, row]) * slope + offset
                stops[common, row] = (
                    crossing if crossing < stops[common, row] else stops[common, row]
                )
                starts[rare, row] = crossing if crossing > starts[rare, row] else starts[rare, row]
        for row in range(len(labels)):
            start, stop = starts[common, row], stops[common, row]
            start, stop = (start, stop) if start < stop else (single(0), single(0))
            interval = np.ceil(start) * single(_ENDS) + np.ceil(stop)
            slots[common, row] = (2 * common + (labels[row] == common)) * _ENDS**2 + np.int32(
                interval
            )


def count_table(rows: Rows, thresholds: Array, n_jobs: int | None) -> Array:
    """The confusion table of the largest `score / threshold`."""

    def slots_of(scores: Array, labels: Array) -> Array:
        slots = np.empty(len(labels), np.uint32)
        _decide(scores, labels, thresholds, np.full(len(labels), -1.0), slots)
        return slots

    return _count(rows, slots_of, len(thresholds) ** 2, n_jobs).reshape(len(thresholds), -1)


@kernel(n_outputs=2)
def _decide(scores: Array, labels: Array, thresholds: Array, best: Array, slots: Array) -> None:
    for column in range(len(thresholds)):
        threshold = thresholds[column]
        for row in range(len(labels)):
            ratio, cell = scores[column, row] / threshold, labels[row] * len(thresholds) + column
            slots[row] = np.uint32(cell) if ratio > best[row] else slots[row]
            best[row] = ratio if ratio > best[row] else best[row]


def class_weights(rows: Rows) -> Array:
    """Each class's weight, summed so that the order of the rows hardly shows."""
    if rows.weights is None:
        return np.bincount(rows.labels, minlength=rows.scores.shape[1]).astype(np.float64)
    counters = new_counters(rows.scores.shape[1], rows)
    tally(rows.labels.astype(np.uint32), ready(rows.weights), None, counters)
    return totals(counters)


def _count(
    rows: Rows, slots_of: Callable[[Array, Array], Array], n_slots: int, n_jobs: int | None
) -> Array:
    """`slots_of` takes a piece's scores, with a row for each class, and its labels."""
    n_rows, n_classes = rows.scores.shape
    size = max(tuning.SCORES_PER_PIECE // n_classes, tuning.MIN_CLASS_PIECE)
    n_threads = count_threads(n_jobs, n_rows * n_classes // tuning.ROWS_PER_THREAD)

    def pieces(thread: int) -> Iterator[Rows]:
        return (
            rows.take(slice(at, at + size)) for at in range(thread * size, n_rows, n_threads * size)
        )

    def count_part(thread: int) -> Array:
        counters = new_counters(n_slots, rows)
        for scores, labels, weights in pieces(thread):
            slots = slots_of(ready(scores.T), labels.astype(np.int32)).ravel()
            repeated = (
                None if weights is None else np.tile(ready(weights), len(slots) // len(labels))
            )
            tally(slots, repeated, None, counters)
        return totals(counters)

    return reduce(np.add, map_in_threads(count_part, range(n_threads), n_threads))
