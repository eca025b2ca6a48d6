"""The pruned search for the cut with the best MCC.

Each level counts rows into ordered bins, drops the bins that cannot hold the best cut, and splits
the others, until every bin that is left holds one score. All decisions are made from merged
tallies, so threads and cluster workers run this same code.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from . import safety_net, small, window
from .cells import NEG, OUT_OF_REACH, POS, keep_contenders, root_cell, winning_cut
from .formula import UNBOUNDED, Bounds
from .levels import Combine, Map, count_rows, gather_rows, refine_rows
from .rows import Rows, threads_for


class Cut(NamedTuple):
    """A threshold and its counts. If no cut meets the limits, it is one that flags nothing."""

    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float


def find_best_cut(
    rows: Rows, bounds: Bounds | None, n_jobs: int | None, combine: Combine | None = None
) -> Cut:
    """The highest of the cuts with the best MCC, among those within `bounds`.

    With `combine`, `rows` is one worker's part, possibly empty. All workers then make the same
    calls to `combine`, and return the same cut or raise the same `BadRowsError`. If the weights sum
    to 0 or overflow, the counts show it and the cut means nothing.
    """
    if combine is None and len(rows.scores) <= small.MAX_ROWS:
        best_mcc, found = small.search(*rows.ready(), bounds or UNBOUNDED)
        if cut := _accept(best_mcc, found, bounds):
            return cut
    n_threads = threads_for(len(rows.scores), n_jobs)
    if n_threads == 1:
        return _search(rows, [rows], bounds, map, combine)
    # A pool for each call leaves nothing behind that a fork or another caller could trip over.
    with ThreadPoolExecutor(n_threads) as pool:
        return _search(rows, rows.shares(n_threads), bounds, pool.map, combine)


def _accept(best_mcc: float, found: tuple[float, ...], bounds: Bounds | None) -> Cut | None:
    """A shortcut's cut, unless it gave up (NaN) or found no positive MCC under limits."""
    return Cut(*found) if best_mcc > 0 or (best_mcc == 0 and bounds is None) else None


def _search(
    rows: Rows, shares: list[Rows], bounds: Bounds | None, each: Map, combine: Combine | None
) -> Cut:
    # On a cluster, agreeing on a window would cost more than it saves.
    if combine is None and len(rows.scores) >= window.MIN_ROWS:
        narrowed = window.narrow(rows, shares, bounds or UNBOUNDED, each)
        if narrowed and (cut := _descend(rows, narrowed.shares, narrowed, bounds, each, None)):
            return cut
    cut = _descend(rows, shares, None, bounds, each, combine)
    assert cut is not None  # Only a window leaves rows out of reach.
    return cut


def _descend(
    rows: Rows,
    shares: list[Rows],
    outside: window.Window | None,
    bounds: Bounds | None,
    each: Map,
    combine: Combine | None,
) -> Cut | None:
    """Search the `shares` of `rows`. None if a better cut may lie `outside` their window."""
    limits = bounds or UNBOUNDED
    binning, first_tally = count_rows(shares, each, combine)
    tally, budget = first_tally, len(first_tally)
    parents = root_cell(tally) if outside is None else outside.as_cells(tally)
    cells, route, n_bins, n_rows, best_mcc = keep_contenders(parents, tally, limits, budget)
    kept, has_net = None, outside is None and combine is None and rows.weights is None
    while n_bins:
        if has_net and safety_net.is_worth_a_look(n_rows, len(rows.scores)):
            is_stuck = safety_net.is_stuck(len(cells), n_rows, len(rows.scores))
            n_pos = float(first_tally[:-1, POS].sum())
            found = safety_net.search(rows, limits, n_pos, may_sort=is_stuck)
            if found and (cut := _accept(*found, bounds)):
                return cut
            has_net = not is_stuck
        if kept is None:
            kept = gather_rows(shares, binning, tally, route, int(n_rows), each, combine)
        kept, tally = refine_rows(kept, tally, route, cells, n_bins, combine)
        cells, route, n_bins, n_rows, best_mcc = keep_contenders(cells, tally, limits, budget)

    if outside is not None and OUT_OF_REACH in cells["rows"].tolist():
        return None
    if len(cells) == 0 or (bounds is not None and best_mcc <= 0):
        with np.errstate(over="ignore"):
            pos = first_tally[:-1, POS].sum() + parents["pos"].sum()
            neg = first_tally[:-1, NEG].sum() + parents["neg"].sum()
        return Cut(math.inf, 0.0, 0.0, float(pos), float(neg))
    return Cut(*map(float, winning_cut(cells)))
