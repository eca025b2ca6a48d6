"""Copying the rows of the bins that survive, and carrying them from one level to the next."""

from typing import Any

import numpy as np

from ..._types import Array
from ..jit import helper, kernel
from ..objective import add
from ..rows import Combine, Rows
from ..tuning import SCATTERED_SHARE
from .binning import Binning, bin_of, key_of, lowest_score
from .bits import WIDTH, first_row, rows_at_least, rows_equal, rows_from
from .cells import Level
from .pieces import map_pieces
from .tally import NEG, POS, Tally

KEPT_ROW = np.dtype([("score", np.float64), ("weight", np.float64), ("slot", np.int64)], align=True)


def gather(
    rows: Rows, binning: Binning, level: Level, n_jobs: int | None, combine: Combine | None
) -> Array:
    """Copy the rows of the first level's cells, and write their exact extremes to its tally."""

    def copy(piece: Rows, room: int = 0) -> Array:
        room = room or int(1.1 * level.share_left * len(piece.scores)) + 1024
        kept, marks = np.empty(room, KEPT_ROW), np.empty(WIDTH, np.uint32)
        n_found = _gather(*piece, binning, level.tally.sums, level.cell_of_bin, kept, marks)
        return kept[:n_found] if n_found <= room else copy(piece, n_found)

    parts = list(map_pieces(copy, rows, n_jobs))
    kept: Array = parts[0] if len(parts) == 1 else np.concatenate(parts)
    _find_extremes(kept, level.tally)
    if combine:
        level.tally.combine_extremes(combine)
    return kept


def refine(kept: Array, level: Level, combine: Combine | None) -> tuple[Array, Tally]:
    """The rows that are still needed, and their tally one level down."""
    tally = Tally.empty(level.n_next_bins)
    kept = kept[: _move_down(kept, level.tally, level.cell_of_bin, level.cells)]
    _sum_slots(kept, tally.sums, np.zeros(len(tally.sums)))
    _find_extremes(kept, tally)
    if combine:
        tally.sums[:] = combine(tally.sums, "sum")
        tally.combine_extremes(combine)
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
    sums: Array,
    cell_of_bin: Array,
    kept: Array,
    marks: Array,
) -> int:
    """Returns the number of wanted rows. If `kept` is too short for them, it holds the first."""
    first, last, is_scattered = _span_of_wanted(sums, cell_of_bin)
    low, high = lowest_score(last, binning, scores), lowest_score(first - 1, binning, scores)
    n_found = 0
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
        mask &= rows_from(start, len(scores))
        while mask:
            at = np.uint64(start) + first_row(mask)
            mask &= mask - np.uint64(1)
            index = bin_of(scores[at], binning)
            weight = 1.0 if weights is None else np.float64(weights[at])
            if n_found < len(kept):  # Written even if unwanted, as a branch would often be missed.
                copy = kept[np.uint64(n_found)]
                copy["score"], copy["weight"] = scores[at], weight
                copy["slot"] = 2 * np.int64(index) + (labels[at] == np.int8(1))
            n_found += (cell_of_bin[index] >= 0) & (weight != 0)
    return n_found


@kernel
def _find_extremes(kept: Array, tally: Tally) -> None:
    lows, highs = tally.lows, tally.highs
    for index in range(len(lows)):
        lows[index], highs[index] = np.inf, -np.inf
    for position in range(len(kept)):
        at, score = np.uint64(kept[position]["slot"] >> 1), kept[position]["score"]
        lows[at] = score if score < lows[at] else lows[at]
        highs[at] = score if score > highs[at] else highs[at]


@kernel
def _move_down(kept: Array, tally: Tally, cell_of_bin: Array, cells: Array) -> int:
    """Move the rows of `cells` to the front, with their slots in the next tally, and count them.

    A cell's bins divide the floats between its extremes evenly. The extremes fall into different
    bins, and the next level starts from each bin's own extremes, so every level uses up bits of the
    score and the search ends whatever the spacing.
    """
    n_moved = 0
    for position in range(len(kept)):
        row = kept[position]
        source = np.uint64(row["slot"] >> 1)
        if cell_of_bin[source] >= 0:
            cell = cells[np.uint64(cell_of_bin[source])]
            # Unsigned, since the distance between two keys may not fit an int64.
            top = np.uint64(key_of(tally.highs[source]))
            depth = np.float64(top - np.uint64(key_of(row["score"])))
            depth /= np.float64(top - np.uint64(key_of(tally.lows[source]))) + 0.5
            step = np.int64((depth if depth < 1 else 1.0) * (cell["n_bins"] - 0.5))
            moved = kept[n_moved]
            moved["score"], moved["weight"] = row["score"], row["weight"]
            moved["slot"] = 2 * (cell["first_bin"] + step) + (row["slot"] & 1)
            n_moved += 1
    return n_moved


@kernel
def _sum_slots(kept: Array, sums: Array, carries: Array) -> None:
    for slot in range(len(sums)):
        sums[slot] = 0.0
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
        mask &= rows_from(start, len(scores))
        while mask:
            at = np.uint64(start) + first_row(mask)
            mask &= mask - np.uint64(1)
            if scores[at] > found and (weights is None or weights[at] != 0):
                found = scores[at]
                above_found = np.nextafter(found, limit)
    return found
