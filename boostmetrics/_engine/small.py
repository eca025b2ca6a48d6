"""The search's steps chained in one compiled call, for inputs where Python would dominate."""

from typing import Any

import numpy as np

from .._types import Array
from .binning import plan, sample_step, survey
from .blocks import BLOCK, is_clean
from .cells import CELL, TALLY_COLUMNS, prune, winning_cut
from .formula import Bounds
from .jit import allocating_kernel
from .passes import KEPT_ROW, LANES, count, find_extremes, gather, refine
from .safety_net import is_stuck

MAX_ROWS = 30_000


@allocating_kernel
def search(
    scores: Array, labels: Array, weights: Array | None, bounds: Bounds
) -> tuple[float, tuple[float, float, float, float, float]]:
    """An MCC that the best cut reaches, then its threshold, tp, fp, fn and tn.

    The MCC is NaN, for the general search to take over, if a row is bad, no cut is left or pruning
    is stuck.
    """
    step = sample_step(len(scores))
    summary = survey(scores, step)
    binning = plan(summary, step)
    budget: Any = np.int64(binning[3]) + 2
    tally = np.empty((budget, TALLY_COLUMNS), np.float64)
    slots, rows = np.empty(BLOCK, np.uint16), np.empty(BLOCK, np.uint16)
    marks = np.empty(BLOCK, np.uint8)
    counts, sums = np.empty(2 * LANES * budget, np.uint32), np.empty(4 * budget, np.float64)
    count(scores, labels, weights, binning, summary[3] > 0, tally, counts, sums, slots)

    parents = np.empty(1, CELL)
    root = parents[0]
    root["tp"] = root["fp"] = root["fn"] = root["tn"] = 0.0
    root["first_bin"], root["n_bins"] = 0, budget - 1
    kept = np.empty(len(scores), KEPT_ROW)
    clean, gathered = is_clean(tally), False
    while clean:
        cells, route = np.empty(len(parents) + len(tally), CELL), np.empty(len(tally), np.int64)
        n_cells, n_bins, n_left, best_mcc = prune(parents, tally, bounds, budget, cells, route)
        if n_cells == 0 or (weights is None and is_stuck(n_cells, n_left, len(scores))):
            break
        if n_bins == 0:
            return best_mcc, winning_cut(cells)
        if not gathered:
            words, gathered = marks.view(np.uint64), True
            room = slots, rows, marks, words
            kept = kept[: gather(scores, labels, weights, binning, route, kept, *room)]
            find_extremes(kept, tally)
        parents, previous = cells[:n_cells], tally
        tally = np.empty((n_bins, TALLY_COLUMNS), np.float64)
        kept = kept[: refine(kept, previous, route, parents, tally)]
        find_extremes(kept, tally)
    return np.nan, (0.0, 0.0, 0.0, 0.0, 0.0)
