"""The pruned search for the cut with the best MCC.

Each level counts rows into ordered bins, drops the bins that cannot hold the best cut, and splits
the others, until every bin that is left holds one score. Nothing is sorted. All decisions are made
from merged tallies, so threads and cluster workers run this same code.
"""

import math
from concurrent.futures import ThreadPoolExecutor
from typing import NamedTuple

import numpy as np

from .._types import Array
from . import presorted, small, window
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
        if cut := _if_it_counts(best_mcc, found, bounds):
            return cut
    n_threads = threads_for(len(rows.scores), n_jobs)
    if n_threads == 1:
        return _search(rows, [rows], bounds, map, combine)
    # A pool for each call leaves nothing behind that a fork or another caller could trip over.
    with ThreadPoolExecutor(n_threads) as pool:
        return _search(rows, rows.shares(n_threads), bounds, pool.map, combine)


def _if_it_counts(best_mcc: float, found: tuple[float, ...], bounds: Bounds | None) -> Cut | None:
    return Cut(*found) if best_mcc > 0 or (best_mcc == 0 and bounds is None) else None


def _search(
    rows: Rows, shares: list[Rows], bounds: Bounds | None, each: Map, combine: Combine | None
) -> Cut:
    # On a cluster, agreeing on a window would cost more than it saves.
    if combine is None and len(rows.scores) >= window.MIN_ROWS:
        narrowed = window.narrow(rows, shares, bounds or UNBOUNDED, each)
        if narrowed and (cut := _descend(*narrowed, bounds, each, None)):
            return cut
    cut = _descend(shares, None, bounds, each, combine)
    assert cut is not None  # Only a window leaves rows out of reach.
    return cut


def _descend(
    shares: list[Rows],
    outside: Array | None,
    bounds: Bounds | None,
    each: Map,
    combine: Combine | None,
) -> Cut | None:
    """Search `shares`. Returns None if the rows `outside` their window may hold a better cut."""
    limits = bounds or UNBOUNDED
    binning, first_tally = count_rows(shares, each, combine)
    tally, budget = first_tally, len(first_tally)
    parents = root_cell(tally) if outside is None else window.as_cells(outside, tally)
    cells, route, n_bins, n_rows, best_mcc = keep_contenders(parents, tally, limits, budget)
    is_whole = outside is None and combine is None and len(shares) == 1
    if is_whole and n_rows > len(shares[0].scores) / 8 and presorted.looks_sorted(shares[0].scores):
        scores, labels, _ = shares[0].ready()  # Only a tally without weights counts rows.
        n_pos = float(tally[:-1, POS].sum())
        if cut := _if_it_counts(*presorted.sweep(scores, labels, n_pos, limits), bounds):
            return cut
    if n_bins:
        kept = gather_rows(shares, binning, tally, route, int(n_rows), each, combine)
    while n_bins:
        kept, tally = refine_rows(kept, tally, route, cells, n_bins, combine)
        cells, route, n_bins, _, best_mcc = keep_contenders(cells, tally, limits, budget)

    if outside is not None and OUT_OF_REACH in cells["rows"].tolist():
        return None
    if len(cells) == 0 or (bounds is not None and best_mcc <= 0):
        with np.errstate(over="ignore"):
            pos = first_tally[:-1, POS].sum() + parents["pos"].sum()
            neg = first_tally[:-1, NEG].sum() + parents["neg"].sum()
        return Cut(math.inf, 0.0, 0.0, float(pos), float(neg))
    return Cut(*map(float, winning_cut(cells)))
