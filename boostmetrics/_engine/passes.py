"""The kernels that count rows into bins, and carry the rows of surviving bins to the next level.

A row's slot is twice its bin, plus 1 if it is positive.
"""

from typing import Any

import numpy as np

from .._types import Array
from .binning import Binning, bin_of, unpack
from .bits import float64_bits
from .blocks import BLOCK, check_row, check_weights, list_marked
from .cells import CARRY, HIGH, MINUS_LOW, NEG, POS, ROWS
from .formula import add
from .jit import helper, kernel

# Tied rows hit one counter again and again, and each addition would wait for the last. So they
# take turns among this many.
LANES = 4

KEPT_ROW = np.dtype([("score", np.float64), ("weight", np.float64), ("slot", np.int64)], align=True)


@kernel
def count(
    scores: Array,
    labels: Array,
    weights: Array | None,
    binning: Binning,
    tied: bool,
    tally: Array,
    counts: Array,
    sums: Array,
    slots: Array,
) -> None:
    """Check every row, and fill `tally`.

    `counts` and `sums` are room for `LANES` uint32 and two float64 a slot. Being more compact than
    the tally, they stay closer to the processor.
    With `tied`, it also finds the bins that hold a single score and so need no second look.
    """
    n_slots, n_lanes = 2 * len(tally), LANES if tied else 1
    for slot in range(n_lanes * n_slots):
        counts[slot] = 0
    for slot in range(0 if weights is None else 2 * n_slots):
        sums[slot] = 0
    # Until the end, HIGH holds a bin's only score, infinity before it has one, and NaN once it has
    # two. The first bin is given up from the start, since infinite scores go there.
    only_score = tally[:, HIGH]
    for index in range(len(tally)):
        only_score[index] = np.inf if tied and index else np.nan
    origin, scale, shift, last = unpack(binning, scores)
    seen = np.int32(0)
    for start in range(0, len(scores), BLOCK):
        block, block_labels = scores[start : start + BLOCK], labels[start : start + BLOCK]
        for row in range(len(block)):
            score, label = block[row], block_labels[row]
            seen = np.int32(seen | check_row(score, label))
            slots[row] = 2 * bin_of(score, origin, scale, shift, last) + (label == np.int8(1))
        if weights is not None:
            block_weights = weights[start : start + BLOCK]
            seen = np.int32(seen | check_weights(block_weights, np.inf))
            for row in range(len(block)):
                at, weight = np.uint64(slots[row]), block_weights[row]
                if weights.itemsize == 4:  # float64 has 29 bits to spare for such a sum.
                    sums[at] += weight
                else:
                    carry = at + np.uint64(n_slots)
                    sums[at], sums[carry] = add(sums[at], sums[carry], weight)
        if tied:
            for row in range(len(block)):
                if weights is None:
                    counts[np.uint64(slots[row] * LANES + (row & (LANES - 1)))] += np.uint32(1)
                at = np.uint64(slots[row]) >> np.uint64(1)
                if (block[row] < only_score[at]) | (block[row] > only_score[at]):
                    only_score[at] = block[row] if only_score[at] == np.inf else np.nan
        elif weights is None:
            for row in range(len(block)):
                counts[slots[row]] += np.uint32(1)

    for slot in range(n_slots):
        total = 0.0 if weights is None else sums[slot] + sums[n_slots + slot]
        for lane in range(n_lanes):
            total += counts[slot * n_lanes + lane]
        tally[slot >> 1, slot & 1] = total
    for index in range(len(tally)):
        tally[index, ROWS] = tally[index, NEG] + tally[index, POS] if weights is None else 0.0
        only = only_score[index]
        # An empty bin's extremes must lose every maximum, and a mixed bin's must win it.
        tally[index, MINUS_LOW] = -only if only == only else np.inf
        tally[index, HIGH] = -np.inf if only == np.inf else only if only == only else np.inf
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
    bins: Array,
    rows: Array,
    marks: Array,
    words: Array,
) -> int:
    """Copy the rows whose bin has a route to `kept`.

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
        block, block_labels = scores[start : start + BLOCK], labels[start : start + BLOCK]
        for row in range(len(block)):
            index = bin_of(block[row], origin, scale, shift, last)
            bins[row], marks[row] = index, (index >= first) & (index <= final)
        if scattered:
            for row in range(len(block)):
                marks[row] = route[bins[row]] >= 0
        for position in range(list_marked(marks, words, len(block), rows)):
            at = rows[position]
            weight = 1.0 if weights is None else np.float64(weights[start + at])
            if route[bins[at]] >= 0 and weight != 0:
                if found < len(kept):
                    copy = kept[np.uint64(found)]
                    copy["score"], copy["weight"] = block[at], weight
                    copy["slot"] = 2 * np.int64(bins[at]) + (block_labels[at] == np.int8(1))
                found += 1
    return found


@kernel
def find_extremes(kept: Array, tally: Array) -> None:
    """Replace the extremes in `tally` by those of the kept rows."""
    for index in range(len(tally)):
        tally[index, MINUS_LOW] = tally[index, HIGH] = -np.inf
    for position in range(len(kept)):
        row = kept[position]
        at, score = np.uint64(row["slot"] >> 1), row["score"]
        minus_low, high = tally[at, MINUS_LOW], tally[at, HIGH]
        tally[at, MINUS_LOW] = -score if -score > minus_low else minus_low
        tally[at, HIGH] = score if score > high else high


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
    for target in range(len(tally)):
        tally[target, NEG] = tally[target, POS] = tally[target, ROWS] = 0.0
        tally[target, CARRY + NEG] = tally[target, CARRY + POS] = 0.0
    for position in range(remaining):
        row = kept[position]
        at, label = np.uint64(row["slot"] >> 1), np.uint64(row["slot"] & 1)
        carry = label + np.uint64(CARRY)
        total, tally[at, carry] = add(tally[at, label], tally[at, carry], row["weight"])
        tally[at, label] = total
        tally[at, ROWS] += 1
    for target in range(len(tally)):
        tally[target, NEG] += tally[target, CARRY + NEG]
        tally[target, POS] += tally[target, CARRY + POS]
    return remaining
