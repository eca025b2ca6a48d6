"""Finding the cut: narrow the rows, sweep those that are left, and on request smooth the result."""

import math
from itertools import product
from typing import NamedTuple, Protocol

import numpy as np

from . import pruned, smooth, tuning
from .cuts import NO_GRID, Cut, Grid, TieGroups, flag_nothing
from .narrow import narrow, sorting_work
from .objective import Goal
from .rows import Combine, Rows, highest_below
from .spread import narrow_together
from .sweep import SortedRows


class Searched(Protocol):
    """Rows that a route has prepared."""

    pos: float  # Each class's total weight.
    neg: float

    def best_cut(self, goal: Goal) -> Cut: ...
    def shortlist(self, goal: Goal, grid: Grid, best: Cut) -> TieGroups: ...
    def score_below(self, threshold: float) -> float: ...


class Found(NamedTuple):
    cut: Cut  # It flags nothing if every cut is ruled out, or the weights sum to 0 or overflow.
    score_below: float = -math.inf  # The next lower score. NaN while it is not known.
    merit: float | None = None  # Of a smoothed cut.


def find_cut(
    rows: Rows, goal: Goal, grid: Grid, n_jobs: int | None, combine: Combine | None
) -> Found:
    """The cut with the best value, or on a `grid` the smoothed cut.

    With `combine`, `rows` is one worker's part, possibly empty. All workers then make the same
    calls to `combine`, and return the same cut or raise the same `BadRowsError`.
    """
    if combine:
        return _find_together(rows, goal, grid, n_jobs, combine)
    is_large = sorting_work(rows) >= tuning.MIN_ROWS_TO_PRUNE
    searched = pruned.search(rows, goal, grid, n_jobs) if is_large else None
    found = conclude(searched or narrow(rows, goal, grid, n_jobs), goal, grid)
    if math.isnan(found.score_below):
        return found._replace(score_below=highest_below(rows, found.cut.threshold, n_jobs))
    return found


def _find_together(
    rows: Rows, goal: Goal, grid: Grid, n_jobs: int | None, combine: Combine
) -> Found:
    sums, scores = narrow_together(rows, goal, grid, n_jobs, combine)
    neg, pos = sums.sum(axis=1).tolist()
    if not 0 < pos + neg < math.inf:
        return Found(flag_nothing(pos, neg))
    # Each bin stands as two weighted rows, with its number as their score.
    numbers, labels = np.tile(np.arange(len(scores)), 2), np.repeat([0, 1], len(scores))
    found = conclude(SortedRows(Rows(numbers, labels, sums.ravel())), goal, grid)
    if found.cut.flags_nothing:
        return found
    cut = found.cut._replace(threshold=float(scores[int(found.cut.threshold)]))
    lower = combine(np.array([highest_below(rows, cut.threshold, n_jobs)]), "max")
    return Found(cut, float(lower[0]), found.merit)


def conclude(ordered: Searched, goal: Goal, grid: Grid) -> Found:
    if not 0 < ordered.pos + ordered.neg < math.inf:
        return Found(flag_nothing(ordered.pos, ordered.neg))
    goal = goal.fitted(ordered.pos, ordered.neg)
    cut, merit = ordered.best_cut(goal), None
    if cut.flags_nothing:
        return Found(cut)
    if grid is not NO_GRID and ordered.pos and ordered.neg:
        groups = ordered.shortlist(goal, grid, cut)
        index, merit = smooth.choose(grid, smooth.candidates(groups, goal, cut.threshold))
        cut = groups.inside.at(index)
    return Found(cut, ordered.score_below(cut.threshold), merit)


def warm_up() -> None:
    """Compile the quickest search now, or load it from disk, for the types that the hosts pass.

    It takes about half a minute, and about halves the time of a large search. The answers are the
    same either way. Call it when building a container image: later processes then find the search
    on disk. In the process that called it, a large input of other types compiles at once too.

    Examples
    --------
    >>> warm_up()  # doctest: +SKIP
    """
    pruned.allow_compiling()
    for dtype, weights in product(("float32", "float64"), (None, np.ones(1, np.float32))):
        rows = Rows(np.ones(1, dtype), np.ones(1, np.float32), weights)
        pruned.compile_for(pruned.types_of(rows))
        for goal in Goal(), Goal(is_limited=True):
            SortedRows(rows).best_cut(goal)
