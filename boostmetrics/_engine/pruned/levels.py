"""The pruned search, from the first tally down to single scores.

Each level counts rows into ordered bins, drops the bins that cannot hold the best cut, and splits
the others, until every bin that is left holds one score.
"""

import math
from typing import Any

import numpy as np

from ..._types import Array
from ..cuts import NO_GRID, Cut, Cuts, Grid, TieGroups, flag_nothing
from ..objective import Goal, fitted
from ..rows import BadRowsError, Rows
from ..sweep import SortedRows
from . import tuning
from .binning import spread_bins, take_survey
from .cells import CELL, Budget, first_cells, prune_level
from .forecast import Forecast, forecast
from .jit import kernel
from .kept import KEPT_ROW, find_extremes, gather, highest_below, refine
from .tally import NEG, POS, class_totals, take_census
from .team import Team, read_only
from .window import Window, narrow

_NO_RANGES = np.zeros((1, 2))


def _descend(
    scores: Array,
    labels: Array,
    weights: Array | None,
    team: Team | None,
    ranges: Array,
    window: int,
    stuck_rows: float,
    goal: Goal,
    grid: Grid,
) -> tuple[Array, bool, float, float]:
    """The cells that are left, whether each holds one score, and the weights of pos and neg.

    The rows are those of the range `window`. The other `ranges` have only their totals.
    """
    rows = Rows(scores, labels, weights)
    binning = spread_bins(take_survey(scores, tuning.BINS_PER_ROOT))
    census = take_census(rows, binning) if team is None else team.take_census(binning)
    if census.n_bad_for_zero and census.n_bad_for_minus_one:
        raise BadRowsError
    tally = census.tally
    neg, pos = class_totals(tally.sums)
    n_bins = binning.n_bins // tuning.FIRST_TO_LATER_BINS
    budget = Budget(n_bins, census.n_rows, pos + neg, stuck_rows)
    for index in range(len(ranges)):
        pos, neg = pos + float(ranges[index, POS]), neg + float(ranges[index, NEG])
    if not 0 < pos + neg < math.inf:
        return np.empty(0, CELL), True, pos, neg
    goal = fitted(goal, pos, neg)

    cells, kept = first_cells(ranges, window, tally, goal, grid), np.empty(0, KEPT_ROW)
    is_first = True
    while True:
        level = prune_level(cells, tally, goal, grid, budget)
        if level.is_stuck or not level.n_next_bins:
            return level.cells, level.is_done, pos, neg
        if is_first:
            kept = gather(rows, binning, level) if team is None else team.gather(binning, level)
            find_extremes(kept, tally)
        kept, tally = refine(kept, level)
        cells, is_first = level.cells, False


# One thread that needs no team runs the same code compiled, since Python's part would take as long
# as counting 100,000 rows.
_descend_alone = kernel(_descend, allocates=True)


class PrunedRows:
    """What is left of the rows: the best cut's cell, and those that the grid asked for."""

    def __init__(self, team: Team, window: Window, goal: Goal, grid: Grid) -> None:
        self._team, self._inside = team, window.inside
        stuck_rows = tuning.STUCK_SHARE * team.n_rows
        task = window.ranges, window.position, stuck_rows, goal, grid
        whole = self._inside.only_piece
        scores, labels, weights = whole or self._inside.rows
        if whole:
            found = _descend_alone(scores, labels, weights, None, *task)
        else:
            found = _descend(scores, labels, weights, self._inside, *task)
        # It is not done if pruning is stuck, or a cut that is needed may lie outside the window.
        self._cells, self.is_done, self.pos, self.neg = found

    def best_cut(self, goal: Goal) -> Cut:
        cut = Cut(*map(float, _winner(self._cells, goal.lowest_wins)))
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
        for team in dict.fromkeys([self._inside, self._team]):
            found = max(team.map(lambda rows: highest_below(rows.scores, rows.weights, threshold)))
            if found > -np.inf:
                break
        return float(found)


def prune(rows: Rows, goal: Goal, grid: Grid, n_jobs: int | None) -> PrunedRows | SortedRows:
    """Rows that resist pruning are sorted."""
    team = Team(rows, n_jobs)
    if team.n_rows >= tuning.MIN_ROWS_FOR_WINDOW:
        plan = forecast(rows, goal, grid.reach)
        window = plan and narrow(team, plan)
        if window and (pruned := PrunedRows(team, window, goal, grid)).is_done:
            return pruned
    pruned = PrunedRows(team, Window(team, _NO_RANGES, 0), goal, grid)
    return pruned if pruned.is_done else SortedRows(rows)


@kernel
def _winner(cells: Array, lowest_wins: bool) -> tuple[float, float, float, float, float]:
    """The fields of the best `Cut` among cells of one score each; all 0 if all are ruled out."""
    best, bar = (0.0, 0.0, 0.0, 0.0, 0.0), -np.inf
    for index in range(len(cells)):  # Of equal cuts, the last to be taken wins.
        cell = cells[index if lowest_wins else len(cells) - 1 - index]
        if cell["hope"] >= bar and cell["hope"] > -np.inf:
            tp, fp = cell["tp"] + cell["pos"], cell["fp"] + cell["neg"]
            best = cell["high"] + 0.0, tp, fp, cell["fn"], cell["tn"]  # Turns -0.0 into 0.0.
            bar = cell["least"] if cell["least"] > bar else bar
    return best


def run_every_kernel(
    scores: np.dtype[Any], labels: np.dtype[Any], weights: np.dtype[Any] | None
) -> None:
    """On rows of these types, so that a later process finds them all on disk."""
    ranks = np.arange(4096)
    ones = None if weights is None else np.ones(len(ranks), weights)
    rows = read_only(Rows(ranks.astype(scores), (ranks > 4000).astype(labels), ones))
    forecast(rows, Goal(), 0.0)
    narrow(Team(rows, 1), Forecast(np.array([-np.inf]), 0, 1.0, 0))
    highest_below(rows.scores, rows.weights, 0.0)
    for descend, team in (_descend_alone, None), (_descend, Team(rows, 1)):
        _winner(descend(*rows, team, _NO_RANGES, 0, math.inf, Goal(), NO_GRID)[0], False)
