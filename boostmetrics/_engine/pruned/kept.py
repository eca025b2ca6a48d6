"""Copying the rows of the bins that survive, and carrying them from one level to the next."""

from typing import Any

import numpy as np

from ..._types import Array
from ..objective import add
from ..rows import Rows
from .binning import Binning, bin_of, key_of, lowest_score
from .bits import WIDTH, append_rows, is_due, rows_at_least, rows_equal, rows_from
from .cells import Level
from .jit import helper, kernel, step
from .tally import NEG, POS, Tally, empty_tally
from .tuning import BATCH, BLOCK, ROOM, SCATTERED_SHARE

KEPT_ROW = np.dtype([("score", np.float64), ("weight", np.float64), ("slot", np.int64)], align=True)


@step
def gather(rows: Rows, binning: Binning, level: Level) -> Array:
    """Copy the rows of the first level's cells. Their number is a guess if they have weights."""
    scores, labels, weights = rows
    n_found = int(ROOM * level.share_left * len(scores)) + BLOCK
    while True:
        kept = np.empty(n_found, KEPT_ROW)
        scratch = kept, np.empty(BATCH, np.uint64), np.empty(WIDTH, np.uint32)
        n_found = _gather(scores, labels, weights, binning, level, scratch)
        if n_found <= len(kept):
            return kept[:n_found]


@step
def refine(kept: Array, level: Level) -> tuple[Array, Tally]:
    """The rows that are still needed, and their tally one level down."""
    tally = empty_tally(level.n_next_bins)
    kept = kept[: _move_down(kept, level)]
    _sum_slots(kept, tally.sums, np.empty(len(tally.sums)))
    find_extremes(kept, tally)
    return kept, tally


@helper
def _span_of_wanted(sums: Array, cell_of_bin: Array) -> tuple[int, int, bool]:
    """The first and the last wanted bin, and whether many unwanted rows lie between them."""
    first = last = -1
    total = skipped = between = 0.0
    for index in range(len(cell_of_bin)):
        weight = sums[2 * index + NEG] + sums[2 * index + POS]
        total += weight
        if cell_of_bin[index] >= 0:
            first, last, between = index if first < 0 else first, index, skipped
        elif first >= 0:
            skipped += weight
    return first, last, between > SCATTERED_SHARE * total


@kernel
def _gather(
    scores: Array,
    labels: Array,
    weights: Array | None,
    binning: Binning,
    level: Level,
    scratch: tuple[Array, Array, Array],
) -> int:
    """Returns the number of wanted rows. If `kept` is too short for them, it holds the first."""
    cell_of_bin = level.cell_of_bin
    first, last, is_scattered = _span_of_wanted(level.tally.sums, cell_of_bin)
    low, high = lowest_score(last, binning, scores), lowest_score(first - 1, binning, scores)
    kept, positions, marks = scratch
    n_found = n_listed = 0
    for start in range(0, len(scores), WIDTH):
        if is_scattered:
            block = scores[start : start + WIDTH]
            for row in range(len(block)):  # Two loops, since only the first vectorises.
                marks[row] = bin_of(block[row], binning)
            for row in range(len(block)):
                marks[row] = cell_of_bin[marks[row]] >= 0
            mask = rows_equal(marks, 0, 1)
        else:
            mask = rows_at_least(scores, start, low) & ~rows_at_least(scores, start, high)
        n_listed = append_rows(mask & rows_from(start, len(scores)), start, positions, n_listed)
        if not is_due(n_listed, start, len(scores)):
            continue
        for listed in range(n_listed):
            at = positions[listed]
            index = bin_of(scores[at], binning)
            weight = 1.0 if weights is None else np.float64(weights[at])
            if n_found < len(kept):  # Written even if unwanted, as a branch would often be missed.
                copy = kept[np.uint64(n_found)]
                copy["score"], copy["weight"] = scores[at], weight
                copy["slot"] = 2 * np.int64(index) + (labels[at] == np.int8(1))
            n_found += (cell_of_bin[index] >= 0) & (weight != 0)
        n_listed = 0
    return n_found


@kernel
def find_extremes(kept: Array, tally: Tally) -> None:
    lows, highs = tally.lows, tally.highs
    for index in range(len(lows)):
        lows[index], highs[index] = np.inf, -np.inf
    for position in range(len(kept)):
        at, score = np.uint64(kept[position]["slot"] >> 1), kept[position]["score"]
        lows[at] = score if score < lows[at] else lows[at]
        highs[at] = score if score > highs[at] else highs[at]


@helper
def _distance(high_key: int, low_key: int) -> Any:
    return np.float64(np.uint64(high_key) - np.uint64(low_key))  # It may not fit an int64.


@kernel
def _move_down(kept: Array, level: Level) -> int:
    """Move the rows still needed to the front, with their next slots, and count them.

    A cell's bins divide the floats between its extremes evenly. The extremes fall into different
    bins, and the next level starts from each bin's own extremes, so every level uses up bits of the
    score and the search ends whatever the spacing.
    """
    tally, cells, cell_of_bin, n_moved = level.tally, level.cells, level.cell_of_bin, 0
    for index in range(len(cells)):
        cell = cells[index]
        if cell["n_bins"]:
            cell["top_key"] = key_of(tally.highs[cell["source"]])
            span = _distance(cell["top_key"], key_of(tally.lows[cell["source"]]))
            cell["bins_per_key"] = (cell["n_bins"] - 0.5) / (span + 0.5)
    for position in range(len(kept)):
        row = kept[position]
        index = cell_of_bin[np.uint64(row["slot"] >> 1)]
        if index >= 0:
            cell = cells[np.uint64(index)]
            depth = np.int64(
                _distance(cell["top_key"], key_of(row["score"])) * cell["bins_per_key"]
            )
            moved = kept[n_moved]
            moved["score"], moved["weight"] = row["score"], row["weight"]
            moved["slot"] = 2 * (cell["first_bin"] + depth) + (row["slot"] & 1)
            n_moved += 1
    return n_moved


@kernel
def _sum_slots(kept: Array, sums: Array, carries: Array) -> None:
    for slot in range(len(sums)):
        sums[slot] = carries[slot] = 0.0
    for position in range(len(kept)):
        at = np.uint64(kept[position]["slot"])
        sums[at], carries[at] = add(sums[at], carries[at], kept[position]["weight"])
    for slot in range(len(sums)):
        sums[slot] += carries[slot]


@kernel
def highest_below(scores: Array, weights: Array | None, threshold: float) -> Any:
    """The highest score below `threshold` whose row counts, or -inf."""
    found, limit = scores.dtype.type(-np.inf), scores.dtype.type(threshold)
    above_found = found
    for start in range(0, len(scores), WIDTH):
        mask = rows_at_least(scores, start, above_found) & ~rows_at_least(scores, start, limit)
        for at in range(start, min(start + WIDTH, len(scores)) if mask else start):
            if found < scores[at] < limit and (weights is None or weights[at] != 0):
                found = scores[at]
                above_found = np.nextafter(found, limit)
    return found
