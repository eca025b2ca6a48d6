"""The pruned search, from the first tally down to single scores.

Each level counts rows into ordered bins, drops the bins that cannot hold the best cut, and splits
the others, until every bin that is left holds one score. All decisions are made from merged
tallies, so threads and cluster workers run this same code.
"""

import math
from functools import cache
from typing import Any

import numpy as np

from ..._types import Array
from .. import tuning
from ..cuts import NO_GRID, Cut, Cuts, Grid, TieGroups, flag_nothing
from ..jit import kernel, step
from ..objective import Goal
from ..rows import Combine, Rows, real_type
from .binning import choose_binning
from .cells import Budget, Level, first_level, prune_level
from .forecast import Forecast, forecast
from .kept import find_extremes, gather, highest_below, refine
from .pieces import Pieces
from .tally import class_totals, take_census
from .window import Window, narrow

_NO_RANGES = np.zeros((1, 2))


class PrunedRows:
    """What is left of the rows: the best cut's cell, and those that the grid asked for."""

    def __init__(self, pieces: Pieces, combine: Combine | None) -> None:
        self._pieces, self._combine = pieces, combine

    def descend(self, window: Window, goal: Goal, grid: Grid) -> bool:
        """False if pruning is stuck, or a cut that is needed may lie outside the window."""
        inside, combine = window.inside, self._combine
        binning = choose_binning(inside.rows.scores, tuning.BINS_PER_ROOT, combine)
        tally, n_rows, _, _ = take_census(inside, binning, combine)
        self.neg, self.pos = totals = class_totals(tally.sums)
        for neg, pos in window.ranges.tolist():
            self.neg, self.pos = self.neg + neg, self.pos + pos
        if not 0 < self.pos + self.neg < math.inf:
            return True
        stuck_share = (
            math.inf if combine else tuning.STUCK_SHARE * self._pieces.n_rows / (n_rows or 1)
        )
        n_bins = binning.n_bins // tuning.FIRST_TO_LATER_BINS
        budget = Budget(n_bins, float(n_rows), sum(totals), stuck_share)
        goal = goal.fitted(self.pos, self.neg)
        level = first_level(window.ranges, window.position, tally, goal, grid, budget)
        if level.n_next_bins and not level.is_stuck:
            later_levels = _later_levels if combine else _later_levels_alone
            level = later_levels(gather(inside, binning, level), level, goal, grid, budget, combine)
        self._inside, self._cells = inside, level.cells
        return level.is_done

    def best_cut(self, goal: Goal) -> Cut:
        cut = Cut(*_winner(self._cells))
        return flag_nothing(self.pos, self.neg) if cut.flags_nothing else cut

    def shortlist(self, goal: Goal, grid: Grid, best: Cut) -> TieGroups:
        names = "high", "tp", "fp", "fn", "tn", "pos", "neg"
        scores, tp, fp, fn, tn, pos, neg = (self._cells[name] + 0.0 for name in names)
        return TieGroups(
            Cuts(scores, tp + pos, fp + neg, fn, tn), Cuts(scores, tp, fp, fn + pos, tn + neg)
        )

    def score_below(self, threshold: float) -> float:
        """The next lower score, or -inf."""
        found = float(self._cells["score_below"][self._cells["high"].tolist().index(threshold)])
        if found < np.inf:
            return found
        found = highest_below(self._inside, threshold)
        if found == -np.inf and self._inside is not self._pieces:
            found = highest_below(self._pieces, threshold)
        return float(self._combine(np.array([found]), "max")[0]) if self._combine else found


def prune(
    rows: Rows, goal: Goal, grid: Grid, n_jobs: int | None, combine: Combine | None
) -> PrunedRows | None:
    """None if the rows resist pruning and should be sorted, which never happens on a cluster."""
    pieces = Pieces(rows, n_jobs)
    pruned = PrunedRows(pieces, combine)
    # On a cluster, agreeing on a window would cost more than it saves.
    if combine is None and pieces.n_rows >= tuning.MIN_ROWS_FOR_WINDOW:
        plan = forecast(rows, goal, grid.reach)
        window = plan and narrow(pieces, plan)
        if window and pruned.descend(window, goal, grid):
            return pruned
    return pruned if pruned.descend(Window(pieces, _NO_RANGES, 0), goal, grid) else None


def _later_levels(
    kept: Array, level: Level, goal: Goal, grid: Grid, budget: Budget, combine: Combine | None
) -> Level:
    find_extremes(kept, level.tally)
    if combine is not None:
        level.tally.combine_extremes(combine)
    while level.n_next_bins and not level.is_stuck:
        kept, tally = refine(kept, level)
        if combine is not None:
            tally.sums[:] = combine(tally.sums, "sum")
            tally.combine_extremes(combine)
        level = prune_level(level.cells, tally, goal, grid, budget)
    return level


# Without a cluster to talk to, the loop needs no Python.
_later_levels_alone = step(_later_levels)


@kernel
def _winner(cells: Array) -> tuple[float, float, float, float, float]:
    """The fields of the best `Cut` among cells of one score each; all 0 if all are ruled out."""
    best, bar = (0.0, 0.0, 0.0, 0.0, 0.0), -np.inf
    for index in range(len(cells) - 1, -1, -1):
        cell = cells[index]
        if cell["hope"] >= bar and cell["hope"] > -np.inf:
            tp, fp = cell["tp"] + cell["pos"], cell["fp"] + cell["neg"]
            best = cell["high"] + 0.0, tp, fp, cell["fn"], cell["tn"]  # Turns -0.0 into 0.0.
            bar = cell["least"] if cell["least"] > bar else bar
    return best


@cache
def compile_for(
    scores: np.dtype[Any], labels: np.dtype[Any], weights: np.dtype[Any] | None
) -> None:
    """Run every kernel on rows of these types, so that a later process finds all on disk."""
    ranks = np.arange(4096)
    ones = None if weights is None else np.ones(len(ranks), weights)
    rows = Rows(ranks.astype(real_type(scores)), (ranks > 4000).astype(labels), ones).ready()
    forecast(rows, Goal(), 0.0)
    narrow(Pieces(rows, 1), Forecast(np.array([-np.inf]), 0, 1.0, 0))
    highest_below(Pieces(rows, 1), 0.0)
    pruned = prune(rows, Goal(), NO_GRID, 1, None)
    assert pruned is not None
    pruned.best_cut(Goal())
