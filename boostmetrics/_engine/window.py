"""A shortcut for informative scores: bin only the rows near the best cut of a sample.

Totalling the rows of one range of scores vectorises, and counting rows into bins does not. So the
scores are cut into a few ranges. One is the window, whose rows are kept, and the others are only
totalled. The search must still prove that none of those can win, and starts again without the
window if it cannot.
"""

import math
from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from .._types import Array
from .binning import Binning
from .bits import add_in_any_order, float64_bits, float64_from_bits
from .blocks import BLOCK, SAW_MINUS_ONE, check_weights, list_marked, scratch
from .cells import CELL, NEG, POS, make_cell
from .forecast import find_edges
from .formula import Bounds, add
from .jit import helper, kernel
from .levels import Map, count_rows
from .rows import Rows

MIN_ROWS = 200_000  # Below this, the sample costs more than the window saves.
# Costs, as the share of the rows that could be kept in the same time.
_BINNING_COST, _RANGE_COST, _WEIGHTED_RANGE_COST = 0.21, 0.01, 0.02
_SAMPLE_ONE_IN, _MAX_SAMPLE, _MAX_EDGES = 64, 65_536, 24
_TOO_HEAVY = 1e290  # No total of lighter weights overflows.


class Window(NamedTuple):
    shares: list[Rows]  # The rows in the window.
    totals: Array  # NEG and POS of each range, highest first; 0 for the window.
    position: int  # The window's among the ranges.

    def as_cells(self, tally: Array) -> Array:
        """A cell for each range, where the window's own rows are in `tally`."""
        neg, pos = self.totals.T.tolist()
        neg[self.position], pos[self.position] = tally[:-1, NEG].sum(), tally[:-1, POS].sum()
        cells = []
        for at in range(len(pos)):
            tp, fp, fn, tn = map(math.fsum, (pos[:at], neg[:at], pos[at + 1 :], neg[at + 1 :]))
            if at == self.position:
                cells.append(make_cell(tp, fp, fn, tn, n_bins=len(tally) - 1))
            elif pos[at] or neg[at]:
                cells.append(make_cell(tp, fp, fn, tn, pos[at], neg[at]))
        return np.array(cells, CELL)


def narrow(rows: Rows, shares: list[Rows], bounds: Bounds, each: Map) -> Window | None:
    """None if the window would cost more than binning all rows, or some row needs a closer look."""
    sample = rows.sample(min(_MAX_SAMPLE, len(rows.scores) // _SAMPLE_ONE_IN)).ready()
    # With rare positives, the best cut is often among the sample's very highest scores.
    binning, tally = count_rows([sample], map, None, highest=sample.scores.max())
    negative = -1 if tally[-1, SAW_MINUS_ONE] else 0
    range_cost = _RANGE_COST if rows.weights is None else _WEIGHTED_RANGE_COST
    inner, position = _forecast(sample, binning, tally, bounds, range_cost)
    # A range runs from the next edge up to just below its own. No score is at or above NaN.
    edges = np.array([math.nan, *inner, -math.inf])
    if not all(high >= low for high, low in pairwise([math.inf, *inner])):
        return None
    with np.errstate(over="ignore"):
        high, low = edges[position : position + 2].tolist()
        n_inside = np.count_nonzero(sample.scores >= low) - np.count_nonzero(sample.scores >= high)
    share_inside = n_inside / len(sample.scores)
    if share_inside + range_cost * len(inner) > _BINNING_COST:
        return None
    room = 1.1 * share_inside + 0.015

    def split(share: Rows) -> tuple[Rows | None, Array]:
        totals, units = np.zeros((len(edges) - 1, 4)), np.empty(BLOCK, np.int32)
        kept, found = sample.blank(int(room * len(share.scores))), 0
        for piece in share.ready_pieces():
            room_for_block = units, *scratch()[1:]
            found = _split(*piece, negative, edges, position, *kept, found, totals, *room_for_block)
            if found < 0:
                return None, totals
        return kept.take(slice(found)), totals

    parts = list(each(split, shares))
    inside = [kept for kept, _ in parts if kept is not None]
    if len(inside) < len(parts):
        return None
    totals = sum([part[1] for part in parts[1:]], start=parts[0][1])
    return Window(inside, totals[:, :2] + totals[:, 2:], position)


def _forecast(
    sample: Rows, binning: Binning, tally: Array, bounds: Bounds, range_cost: float
) -> tuple[list[float], int]:
    """The edges between the ranges, highest first, and how many lie above the window."""
    edges, row_weights = np.empty(_MAX_EDGES), (1.0, 1.0)
    if sample.weights is not None:
        n_pos = np.count_nonzero(sample.labels > 0)
        with np.errstate(over="ignore"):
            neg, pos = tally[:-1, NEG].sum(), tally[:-1, POS].sum()
        row_weights = float(neg / (len(sample.scores) - n_pos + 1)), float(pos / (n_pos + 1))
    n_above, n_edges = find_edges(tally, binning, row_weights, bounds, range_cost, edges)
    found = edges.tolist()
    return found[:n_above] + found[n_above:n_edges][::-1], n_above


@helper
def _add_range(
    scores: Array, units: Array, weights: Array | None, low: Any, high: Any, totals: Array
) -> None:
    """Add a block's rows from `low` to below `high` to `totals`: NEG, POS and their carries."""
    if weights is None:
        both = np.int32(0)
        for row in range(len(scores)):
            within = (scores[row] >= low) & (not scores[row] >= high)
            both = np.int32(both + (units[row] if within else np.int32(0)))
        totals[NEG] += both & 0xFFFF
        totals[POS] += both >> 16
        return
    # Numbers of up to 26 bits leave a float64 sum so much room that their order does not matter.
    neg = pos = neg_rest = pos_rest = 0.0
    for row in range(len(scores)):
        within = (scores[row] >= low) & (not scores[row] >= high)
        is_neg, is_pos = within & (units[row] == 1), within & (units[row] != 1)
        head = weight = np.float64(weights[row])
        if not isinstance(weights[row], np.float32):
            head = float64_from_bits(float64_bits(weight) & -(1 << 27))
            neg_rest = add_in_any_order(neg_rest, weight - head if is_neg else 0.0)
            pos_rest = add_in_any_order(pos_rest, weight - head if is_pos else 0.0)
        neg = add_in_any_order(neg, head if is_neg else 0.0)
        pos = add_in_any_order(pos, head if is_pos else 0.0)
    totals[NEG], totals[2 + NEG] = add(totals[NEG], totals[2 + NEG], neg + neg_rest)
    totals[POS], totals[2 + POS] = add(totals[POS], totals[2 + POS], pos + pos_rest)


@kernel
def _split(
    scores: Array,
    labels: Array,
    weights: Array | None,
    negative: int,
    edges: Array,
    window: int,
    kept_scores: Array,
    kept_labels: Array,
    kept_weights: Array | None,
    found: int,
    totals: Array,
    units: Array,
    rows: Array,
    marks: Array,
    words: Array,
) -> int:
    """Copy the rows in the range `window`, and add each other range's to its row of `totals`.

    `found` rows were copied before. Returns their new number, or -1 as soon as they do not fit, a
    label is neither 1 nor `negative`, or a weight is bad or too heavy. NaN scores are copied, to be
    found later.
    """
    real, other = scores.dtype.type, np.int8(negative)
    high, low = real(edges[window]), real(edges[window + 1])
    for start in range(0, len(scores), BLOCK):
        block, block_labels = scores[start : start + BLOCK], labels[start : start + BLOCK]
        block_weights: Any = None if weights is None else weights[start : start + BLOCK]
        bad = np.int32(0)
        for row in range(len(block)):
            score, label = block[row], block_labels[row]
            # One addition then counts both classes, in the two halves of an int32.
            units[row] = np.int32(1 << 16) if label == np.int8(1) else np.int32(1)
            bad = np.int32(bad | ((label != np.int8(1)) & (label != other)))
            marks[row] = not ((score < low) | (score >= high))

        inside = list_marked(marks, words, len(block), rows)
        if bad or found + inside > len(kept_scores):
            return -1
        to_scores, to_labels = kept_scores[found:], kept_labels[found:]
        for position in range(inside):
            at = rows[position]
            to_scores[position], to_labels[position] = block[at], block_labels[at]
        if kept_weights is not None:
            if check_weights(block_weights, _TOO_HEAVY):
                return -1
            to_weights = kept_weights[found:]
            for position in range(inside):
                to_weights[position] = block_weights[rows[position]]
        found += inside
        for index in range(len(totals)):
            if index != window:
                top, bottom = real(edges[index]), real(edges[index + 1])
                _add_range(block, units, block_weights, bottom, top, totals[index])
    return found
