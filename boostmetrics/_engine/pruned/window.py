"""A shortcut for informative scores: bin only the rows near the best cut of a sample.

Totalling the rows of one range of scores vectorises, and counting rows into bins does not. So the
scores are cut into a few ranges. One is the window, whose rows are kept, and the others are only
totalled. The search must still prove that none of those can win, and starts again without the
window if it cannot.
"""

from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from ..objective import add
from ..rows import Rows
from .bits import (
    WIDTH,
    append_rows,
    count_rows,
    is_due,
    rows_at_least,
    rows_equal,
    rows_from,
    sum_rows,
)
from .forecast import Forecast
from .jit import helper, kernel
from .tally import NEG, POS
from .team import Team
from .tuning import BATCH, BLOCK, ROOM


class Window(NamedTuple):
    inside: Team
    ranges: Array  # NEG and POS of each range, highest first; 0 for the window.
    position: int  # The window's among the ranges.


def narrow(team: Team, plan: Forecast) -> Window | None:
    """None if some row is bad, or has another negative label than the sample's rows had."""

    def split(piece: Rows, room: int = 0) -> tuple[Rows, Array] | None:
        room = room or int(ROOM * plan.share_inside * len(piece.scores)) + BLOCK
        weights = None if piece.weights is None else np.empty(room, piece.weights.dtype)
        inside = Rows(
            np.empty(room, piece.scores.dtype), np.empty(room, piece.labels.dtype), weights
        )
        sums, carries = np.zeros((len(plan.edges), 2)), np.zeros((len(plan.edges), 2))
        n_inside = _split(*piece, plan, *inside, sums, carries, np.empty(BATCH, np.uint64))
        if n_inside > room:
            return split(piece, n_inside)
        return None if n_inside < 0 else (inside.take(slice(n_inside)), sums)

    results = list(team.map(split))
    parts = [part for part in results if part is not None]
    if len(parts) < len(results):
        return None
    inside, ranges = parts[0]
    if len(parts) > 1:
        columns = zip(*(rows for rows, _ in parts), strict=True)
        joined: Any = [None if each[0] is None else np.concatenate(each) for each in columns]
        with np.errstate(over="ignore"):  # Weights that overflow are reported later.
            inside, ranges = Rows(*joined), np.sum([sums for _, sums in parts], axis=0)
    return Window(Team(inside, team.n_jobs), ranges, plan.window)


@helper
def _add_rows(
    weights: Array | None, start: int, mask: Any, sums: Array, carries: Array, at: tuple[int, int]
) -> None:
    if weights is None:
        sums[at] += count_rows(mask)
    elif mask:
        sums[at], carries[at] = add(sums[at], carries[at], sum_rows(weights, start, mask))


@kernel
def _split(
    scores: Array,
    labels: Array,
    weights: Array | None,
    plan: Forecast,
    kept_scores: Array,
    kept_labels: Array,
    kept_weights: Array | None,
    sums: Array,
    carries: Array,
    positions: Array,
) -> int:
    """Copy the rows in the window as far as they fit, and total those of each other range.

    Returns the number of rows in the window, or -1 at the first bad row.
    """
    n_inside = n_listed = 0
    for start in range(0, len(scores), WIDTH):
        unplaced = rows_from(start, len(scores))
        positive = rows_equal(labels, start, 1)
        bad = unplaced & ~(positive | rows_equal(labels, start, plan.negative_label))
        if weights is not None:
            good = rows_at_least(weights, start, 0) & ~rows_equal(weights, start, np.inf)
            bad |= unplaced & ~good
        inside = np.uint64(0)
        for index in range(len(plan.edges)):
            members = unplaced & rows_at_least(scores, start, plan.edges[index])
            unplaced ^= members
            if index == plan.window:
                inside = members
            else:
                _add_rows(weights, start, members & ~positive, sums, carries, (index, NEG))
                _add_rows(weights, start, members & positive, sums, carries, (index, POS))
        if bad | unplaced:  # Only NaN lies below the last edge.
            return -1
        n_listed = append_rows(inside, start, positions, n_listed)
        if is_due(n_listed, start, len(scores)):
            for listed in range(n_listed if n_inside + n_listed <= len(kept_scores) else 0):
                at, to = positions[listed], np.uint64(n_inside + listed)
                kept_scores[to], kept_labels[to] = scores[at], labels[at]
                if kept_weights is not None:
                    kept_weights[to] = weights[at]  # type: ignore[index]
            n_inside, n_listed = n_inside + n_listed, 0
    for index in range(len(sums)):
        sums[index, NEG] += carries[index, NEG]
        sums[index, POS] += carries[index, POS]
    return n_inside
