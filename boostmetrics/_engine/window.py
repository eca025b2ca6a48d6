"""A shortcut for informative scores: bin only the rows near the best cut of a sample.

Comparing a row with two bounds vectorises, and counting it into a bin does not. So the rows
outside a window are only totalled, as one cell above it and one below. The search must still prove
that neither can win, and starts again without the window if it cannot.
"""

from typing import Any

import numpy as np

from .._types import Array
from .binning import Binning, upper_edge
from .blocks import BLOCK, check_row, check_weights, list_marked, scratch
from .cells import CELL, NEG, POS, keep_contenders, make_cell, root_cell
from .formula import Bounds, add, ceiling, stretch_for
from .jit import helper, kernel
from .levels import Map, count_rows, require_clean
from .rows import Rows

# The rows of the totals that `_split` fills: NEG, POS and their rounding errors for each side, and
# last the input check's, as in a tally.
ABOVE, BELOW, SEEN = range(3)

_SIGMAS = 2.0  # The allowance for the sample's noise. A wrong guess costs a pass, never the answer.
MIN_ROWS = 200_000  # Below this, the sample costs more than the window saves.
_MAX_SHARE = 0.15  # Above this, copying the window's rows costs more than binning all rows.
_MAX_SAMPLE = 65_536


def narrow(
    rows: Rows, shares: list[Rows], bounds: Bounds, each: Map
) -> tuple[list[Rows], Array] | None:
    """The rows near a sample's best cut and the totals of the others, or None if too many are."""
    sample = rows.sample(min(_MAX_SAMPLE, len(rows.scores) // 64)).ready()
    binning, tally = count_rows([sample], map, None)
    *_, best_mcc = keep_contenders(root_cell(tally), tally, bounds, 0)
    low, high = _guess(tally, binning, len(sample.scores), best_mcc, bounds)
    if not low <= high:  # Some rows would be counted on both sides of such a window, or on neither.
        return None
    with np.errstate(over="ignore"):
        n_inside = np.count_nonzero((sample.scores >= low) & (sample.scores <= high))
    if n_inside > _MAX_SHARE * len(sample.scores):
        return None
    room = 1.1 * n_inside / len(sample.scores) + 0.015

    def split(share: Rows) -> tuple[Rows | None, Array]:
        totals, kept, found = np.zeros((3, 4)), sample.blank(int(room * len(share.scores))), 0
        for piece in share.ready_pieces():
            terms = np.empty(2 * BLOCK)
            found = _split(*piece, low, high, *kept, found, totals, terms, *scratch()[1:])
            if found < 0:
                return None, totals
        return kept.take(slice(found)), totals

    parts = list(each(split, shares))
    inside = [kept for kept, _ in parts if kept is not None]
    if len(inside) < len(parts):
        return None
    totals = sum([part[1] for part in parts[1:]], start=parts[0][1])
    require_clean(totals)
    return inside, totals


def as_cells(totals: Array, tally: Array) -> Array:
    """The cells above, of and below a window whose own rows are in `tally`."""
    above, below, _ = totals.tolist()
    fp, tp = above[NEG] + above[2 + NEG], above[POS] + above[2 + POS]
    tn, fn = below[NEG] + below[2 + NEG], below[POS] + below[2 + POS]
    neg, pos = float(tally[:-1, NEG].sum()), float(tally[:-1, POS].sum())
    cells = [make_cell(tp, fp, fn, tn, n_bins=len(tally) - 1)]
    if tp + fp != 0:
        cells.insert(0, make_cell(0, 0, pos + fn, neg + tn, pos=tp, neg=fp))
    if fn + tn != 0:
        cells.append(make_cell(tp + pos, fp + neg, 0, 0, pos=fn, neg=tn))
    return np.array(cells, CELL)


@kernel
def _guess(
    tally: Array, binning: Binning, n_rows: int, best_mcc: float, bounds: Bounds
) -> tuple[float, float]:
    """From a sample's tally, the narrowest window outside which all rows are unlikely to win."""
    n_bins = len(tally) - 1
    all_pos = all_neg = 0.0
    for index in range(n_bins):
        all_pos += tally[index, POS]
        all_neg += tally[index, NEG]
    stretch, row = stretch_for(all_pos + all_neg), (all_pos + all_neg) / n_rows
    minority = all_pos if all_pos < all_neg else all_neg
    bar = best_mcc - 0.6 * _SIGMAS * np.sqrt((1 - best_mcc) * best_mcc * row / minority + 1e-4)

    low, high, tp, fp = -np.inf, np.inf, 0.0, 0.0
    for index in range(n_bins - 1):
        tp += tally[index, POS]
        fp += tally[index, NEG]
        fn, tn = all_pos - tp, all_neg - fp
        # Move what noise may have misplaced to the side where it would hurt.
        shift = _SIGMAS * row * np.sqrt(tp / all_pos * fn / row + 1)
        # A handful of rows is cheaper to keep than to total separately.
        is_worth_it = shift < fn and tp + fp > 0.02 * (all_pos + all_neg)
        if is_worth_it and ceiling(0.0, 0.0, fn - shift, tn, tp + shift, fp, stretch, bounds) < bar:
            high = upper_edge(index + 1, binning)
        shift = _SIGMAS * row * np.sqrt(fp / all_neg * tn / row + 1)
        if shift < fp and ceiling(tp, fp - shift, 0.0, 0.0, fn, tn + shift, stretch, bounds) < bar:
            low = upper_edge(index + 1, binning)
            break
    return low, high


@helper
def _sum_outside(
    scores: Array, labels: Array, weights: Array, bound: Any, above: bool, terms: Array
) -> tuple[float, float]:
    """The negative and the positive weight of a block's rows above `bound`, or of those below.

    Summed in pairs, which is accurate and, unlike a running sum, vectorises.
    """
    positives = terms[BLOCK:]
    for row in range(len(scores)):
        outside = scores[row] > bound if above else scores[row] < bound
        weight = np.float64(weights[row]) if outside else 0.0
        positive = weight if labels[row] == np.int8(1) else 0.0
        terms[row], positives[row] = weight - positive, positive
    for row in range(len(scores), BLOCK):
        terms[row] = positives[row] = 0.0
    return _fold(terms), _fold(positives)


@helper
def _fold(terms: Array) -> Any:
    quarter = BLOCK // 4
    while quarter:
        second, third, fourth = terms[quarter:], terms[2 * quarter :], terms[3 * quarter :]
        for index in range(quarter):
            terms[index] = (terms[index] + second[index]) + (third[index] + fourth[index])
        quarter //= 4
    return terms[0]


@kernel
def _split(
    scores: Array,
    labels: Array,
    weights: Array | None,
    low: float,
    high: float,
    kept_scores: Array,
    kept_labels: Array,
    kept_weights: Array | None,
    found: int,
    totals: Array,
    terms: Array,
    rows: Array,
    marks: Array,
    words: Array,
) -> int:
    """Check every row, copy those in [low, high], and add the others to `totals`.

    `found` rows were copied before. Returns their new number, or -1 as soon as they do not fit.
    """
    lowest, highest = scores.dtype.type(low), scores.dtype.type(high)
    seen = np.int32(0)
    for start in range(0, len(scores), BLOCK):
        block, block_labels = scores[start : start + BLOCK], labels[start : start + BLOCK]
        above = below = np.int32(0)
        for row in range(len(block)):
            score, label = block[row], block_labels[row]
            seen = np.int32(seen | check_row(score, label))
            # One addition counts both classes: negatives in the low half, positives in the high.
            unit = np.int32(1 << 16) if label == np.int8(1) else np.int32(1)
            above = np.int32(above + (unit if score > highest else np.int32(0)))
            below = np.int32(below + (unit if score < lowest else np.int32(0)))
            marks[row] = (score >= lowest) & (score <= highest)
        for row in range(len(block), BLOCK):
            marks[row] = 0

        inside = list_marked(words, rows)
        if found + inside > len(kept_scores):
            return -1
        to_scores, to_labels = kept_scores[found:], kept_labels[found:]
        for position in range(inside):
            at = rows[position]
            to_scores[position], to_labels[position] = block[at], block_labels[at]
        if weights is None:
            totals[ABOVE, NEG] += above & 0xFFFF
            totals[ABOVE, POS] += above >> 16
            totals[BELOW, NEG] += below & 0xFFFF
            totals[BELOW, POS] += below >> 16
        elif kept_weights is not None:
            block_weights, to_weights = weights[start : start + BLOCK], kept_weights[found:]
            seen = np.int32(seen | check_weights(block_weights))
            for position in range(inside):
                to_weights[position] = block_weights[rows[position]]
            for side, n_rows, bound in (ABOVE, above, highest), (BELOW, below, lowest):
                if n_rows:
                    sums = _sum_outside(
                        block, block_labels, block_weights, bound, side == ABOVE, terms
                    )
                    for column in NEG, POS:
                        totals[side, column], totals[side, 2 + column] = add(
                            totals[side, column], totals[side, 2 + column], sums[column]
                        )
        found += inside
    for bit in range(3):
        totals[SEEN, bit] += (seen >> bit) & 1
    return found
