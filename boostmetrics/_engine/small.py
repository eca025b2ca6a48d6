"""The search's steps chained in one compiled call, for inputs so small that Python would dominate."""

import numpy as np

from .._types import Array
from .binning import plan, sample_step, survey
from .blocks import BLOCK, is_clean
from .cells import CELL, TALLY_COLUMNS, prune
from .formula import Bounds
from .jit import allocating_kernel
from .passes import KEPT_ROW, count, gather, refine

MAX_ROWS = 30_000


@allocating_kernel
def search(
    scores: Array, labels: Array, weights: Array | None, bounds: Bounds
) -> tuple[float, float, float, float, float, float]:
    """An MCC that the best cut reaches, then its threshold, tp, fp, fn and tn.

    The MCC is NaN if a row is bad or no cut is left. The general search then finds out why.
    """
    step = sample_step(len(scores))
    summary = survey(scores, step)
    binning = plan(summary, step)
    budget = np.int64(binning[3]) + 2
    tally = np.empty((budget, TALLY_COLUMNS), np.float64)
    slots, rows = np.empty(BLOCK, np.uint16), np.empty(BLOCK, np.uint16)
    marks = np.empty(BLOCK, np.uint8)
    counts = np.empty(2 * budget, np.uint32)
    count(scores, labels, weights, binning, summary[3] > 0, tally, counts, slots)

    parents = np.empty(1, CELL)
    root = parents[0]
    root["tp"] = root["fp"] = root["fn"] = root["tn"] = 0.0
    root["first_bin"], root["n_bins"] = 0, budget - 1
    kept = np.empty(len(scores), KEPT_ROW)
    clean, gathered = is_clean(tally), False
    while clean:
        cells, route = np.empty(len(parents) + len(tally), CELL), np.empty(len(tally), np.int64)
        n_cells, n_bins, _, best_mcc = prune(parents, tally, bounds, budget, cells, route)
        if n_cells == 0:
            break
        if n_bins == 0:
            best = cells[0]
            tp, fp = best["tp"] + best["pos"], best["fp"] + best["neg"]
            return best_mcc, best["high"], tp, fp, best["fn"], best["tn"]
        if not gathered:
            words, gathered = marks.view(np.uint64), True
            kept = kept[
                : gather(
                    scores, labels, weights, binning, route, kept, tally, slots, rows, marks, words
                )
            ]
        parents, previous = cells[:n_cells], tally
        tally = np.empty((n_bins, TALLY_COLUMNS), np.float64)
        kept = kept[: refine(kept, previous, route, parents, tally)]
    return np.nan, 0.0, 0.0, 0.0, 0.0, 0.0
