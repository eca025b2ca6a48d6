"""The kernels that count rows into bins, and carry the rows of surviving bins to the next level.

A row's slot is twice its bin, plus 1 if it is positive.
"""

from typing import Any

import numpy as np

from .._types import Array
from .binning import Binning, bin_of, unpack
from .bits import float64_bits
from .blocks import BLOCK, check_row, check_weights, list_marked
from .cells import CARRY, HIGH, MINUS_LOW, NEG, POS, ROWS, TALLY_COLUMNS
from .formula import add
from .jit import helper, kernel

KEPT_ROW = np.dtype([("score", np.float64), ("weight", np.float64), ("slot", np.int64)], align=True)


@helper
def _clear(tally: Array) -> None:
    for index in range(len(tally)):
        for column in range(TALLY_COLUMNS):
            tally[index, column] = -np.inf if MINUS_LOW <= column <= HIGH else 0.0


@helper
def _widen(tally: Array, index: Any, score: Any) -> None:
    minus_low, high = tally[index, MINUS_LOW], tally[index, HIGH]
    tally[index, MINUS_LOW] = -score if -score > minus_low else minus_low
    tally[index, HIGH] = score if score > high else high


@helper
def _deposit(tally: Array, slot: Any, weight: Any) -> None:
    index, label = slot >> np.uint64(1), slot & np.uint64(1)
    carry = label + np.uint64(CARRY)
    tally[index, label], tally[index, carry] = add(tally[index, label], tally[index, carry], weight)


@kernel
def count(
    scores: Array,
    labels: Array,
    weights: Array | None,
    binning: Binning,
    find_extremes: bool,
    tally: Array,
    counts: Array,
    slots: Array,
) -> None:
    """Check every row, and fill `tally`.

    `counts` is room for a uint32 a slot, which unlike the tally fits the first-level cache.
    `find_extremes` also records each bin's lowest and highest score. That is slower, but shows at
    once which bins hold a single score and need no second look.
    """
    _clear(tally)
    for slot in range(len(counts)):
        counts[slot] = 0
    origin, scale, shift, last = unpack(binning, scores)
    seen = np.int32(0)
    for start in range(0, len(scores), BLOCK):
        block, block_labels = scores[start : start + BLOCK], labels[start : start + BLOCK]
        for row in range(len(block)):
            score, label = block[row], block_labels[row]
            seen = np.int32(seen | check_row(score, label))
            slots[row] = 2 * bin_of(score, origin, scale, shift, last) + (label == np.int8(1))
        if weights is None:
            for row in range(len(block)):
                counts[slots[row]] += np.uint32(1)
        else:
            block_weights = weights[start : start + BLOCK]
            seen = np.int32(seen | check_weights(block_weights))
            for row in range(len(block)):
                _deposit(tally, np.uint64(slots[row]), np.float64(block_weights[row]))
        if find_extremes:
            for row in range(len(block)):
                index, value = np.uint64(slots[row]) >> np.uint64(1), np.float64(block[row])
                if value != tally[index, HIGH] and (weights is None or weights[start + row] > 0):
                    _widen(tally, index, value)

    for index in range(len(tally) - 1):
        neg, pos = np.float64(counts[2 * index]), np.float64(counts[2 * index + 1])
        tally[index, NEG] += tally[index, CARRY + NEG] + neg
        tally[index, POS] += tally[index, CARRY + POS] + pos
        tally[index, ROWS] = neg + pos
    for bit in range(3):
        tally[-1, bit] = (seen >> bit) & 1


@kernel
def gather(
    scores: Array,
    labels: Array,
    weights: Array | None,
    binning: Binning,
    route: Array,
    kept: Array,
    tally: Array,
    bins: Array,
    rows: Array,
    marks: Array,
    words: Array,
) -> int:
    """Copy the rows whose bin has a route to `kept`, and their extremes to `tally`.

    Returns the number of such rows. If `kept` is too short for them, its content is useless.
    """
    first, final, n_routes = np.int32(0), np.int32(-1), 0
    for index in range(len(route)):
        if route[index] >= 0:
            first, final, n_routes = (
                first if n_routes else np.int32(index),
                np.int32(index),
                n_routes + 1,
            )
    # A test for a range of bins vectorises. It pays unless the range holds many unwanted bins.
    scattered = final - first - n_routes > len(route) // 16
    origin, scale, shift, last = unpack(binning, scores)
    found = 0
    for start in range(0, len(scores), BLOCK):
        block = scores[start : start + BLOCK]
        for row in range(len(block)):
            index = bin_of(block[row], origin, scale, shift, last)
            bins[row], marks[row] = index, (index >= first) & (index <= final)
        if scattered:
            for row in range(len(block)):
                marks[row] = route[bins[row]] >= 0
        for row in range(len(block), BLOCK):
            marks[row] = 0
        for position in range(list_marked(words, rows)):
            at = rows[position]
            weight = 1.0 if weights is None else np.float64(weights[start + at])
            if route[bins[at]] >= 0 and weight != 0:
                score = np.float64(block[at])
                _widen(tally, np.uint64(bins[at]), score)
                if found < len(kept):
                    copy = kept[found]
                    copy["score"], copy["weight"] = score, weight
                    copy["slot"] = 2 * np.int64(bins[at]) + (labels[start + at] == np.int8(1))
                found += 1
    return found


@helper
def _key(score: float) -> Any:
    """An integer that orders as the score does, and differs by 1 for neighbouring floats."""
    bits = float64_bits(score)
    return -(bits & (2**63 - 1)) if bits < 0 else bits


@kernel
def refine(kept: Array, previous: Array, route: Array, cells: Array, tally: Array) -> int:
    """Move the rows that have a route to the front, and count them into their cell's bins.

    A cell's bins divide the floats between its extremes in the `previous` tally evenly. The
    extremes fall into different bins, and the next level starts from each bin's own extremes, so
    every level uses up bits of the score and the search ends whatever the spacing.

    Returns the number of rows moved.
    """
    remaining = 0
    for position in range(len(kept)):
        row = kept[position]
        source = np.uint64(row["slot"] >> 1)
        if route[source] >= 0:
            cell = cells[np.uint64(route[source])]
            top, bottom = _key(previous[source, HIGH]), _key(-previous[source, MINUS_LOW])
            # Unsigned, since the distance between two keys may not fit an int64.
            depth = np.float64(np.uint64(top) - np.uint64(_key(row["score"])))
            depth /= np.float64(np.uint64(top) - np.uint64(bottom)) + 0.5
            step = np.int64((depth if depth < 1 else 1.0) * (cell["n_bins"] - 0.5))
            moved = kept[remaining]
            moved["score"], moved["weight"] = row["score"], row["weight"]
            moved["slot"] = 2 * (cell["first_bin"] + step) + (row["slot"] & 1)
            remaining += 1
    # A loop of its own, so that no store has to wait for a division to learn its address.
    _clear(tally)
    for position in range(remaining):
        row = kept[position]
        index = np.uint64(row["slot"] >> 1)
        _deposit(tally, np.uint64(row["slot"]), row["weight"])
        _widen(tally, index, row["score"])
        tally[index, ROWS] += 1
    for target in range(len(tally)):
        tally[target, NEG] += tally[target, CARRY + NEG]
        tally[target, POS] += tally[target, CARRY + POS]
    return remaining
