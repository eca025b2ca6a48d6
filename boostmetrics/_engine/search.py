"""Finding the cut: picking the route, and on request smoothing what it found.

Both routes give the same answer. The sorted sweep compiles in a fraction of a second. The pruned
search is several times quicker on large inputs, but takes seconds to compile.
"""

import math
import time
from collections.abc import Callable
from functools import cache
from typing import Any, NamedTuple, Protocol

import numpy as np

from . import smooth, tuning
from .cuts import NO_GRID, Cut, Grid, TieGroups, flag_nothing
from .objective import Goal
from .rows import Combine, Rows


class Searched(Protocol):
    """Rows that a route has prepared."""

    pos: float  # Each class's total weight.
    neg: float

    def best_cut(self, goal: Goal) -> Cut: ...
    def shortlist(self, goal: Goal, grid: Grid, best: Cut) -> TieGroups: ...
    def score_below(self, threshold: float) -> float: ...


class Found(NamedTuple):
    cut: Cut  # It flags nothing if every cut is ruled out, or the weights sum to 0 or overflow.
    score_below: float = -math.inf  # The next lower score.
    merit: float | None = None  # Of a smoothed cut.


class _Ledger:
    """What this process has spent on sorting large inputs that the pruned search could serve."""

    def __init__(self) -> None:
        self.seconds = 0.0
        self.uncompiled: set[tuple[Any, ...]] = set()  # Types of rows that the disk cache lacks.


_ledger = _Ledger()


def find_cut(
    rows: Rows, goal: Goal, grid: Grid, n_jobs: int | None, combine: Combine | None
) -> Found:
    """The highest of the cuts with the best value, or on a `grid` the smoothed cut.

    With `combine`, `rows` is one worker's part, possibly empty. All workers then make the same
    calls to `combine`, and return the same cut or raise the same `BadRowsError`.
    """
    if combine:
        return _conclude(_pruned().prune(rows, goal, grid, n_jobs, combine), goal, grid)
    work = len(rows.scores) * (1 if rows.weights is None else tuning.WEIGHTED_SORT_COST)
    if work < tuning.MIN_ROWS_TO_PRUNE:
        return _conclude(sort(rows), goal, grid)

    def by_pruning() -> Found:
        return _conclude(_pruned().prune(rows, goal, grid, n_jobs, None) or sort(rows), goal, grid)

    types = rows.scores.dtype, rows.labels.dtype, getattr(rows.weights, "dtype", None)
    if _ledger.seconds >= tuning.COMPILE_SECONDS or work > tuning.MAX_ROWS_TO_SORT:
        _pruned().compile_for(*types)
        return by_pruning()
    if types not in _ledger.uncompiled and (found := _if_compiled(by_pruning)):
        return found
    _ledger.uncompiled.add(types)
    start = time.thread_time()
    ordered = sort(rows)
    _ledger.seconds += time.thread_time() - start
    return _conclude(ordered, goal, grid)


def warm_up() -> None:
    """Compile the pruned search now, or load it from disk, for the types that the hosts pass.

    Without this call, large inputs are sorted until that has cost about as much as compiling
    would. The answers are the same either way. Call it when building a container image, so that
    every later process starts at full speed. After it, a large input of other types compiles at
    once too.

    Examples
    --------
    >>> warm_up()
    """
    _ledger.seconds = math.inf
    single = np.dtype(np.float32)
    for scores in single, np.dtype(np.float64):
        for weights in None, single:
            _pruned().compile_for(scores, single, weights)
            rows = Rows(np.ones(1, scores), np.ones(1), None if weights is None else np.ones(1))
            sort(rows).best_cut(Goal())


def sort(rows: Rows) -> Any:
    return _sweep().SortedRows(rows)


# These import numba, so they are loaded on first use.
@cache
def _sweep() -> Any:
    from . import sweep

    return sweep


@cache
def _pruned() -> Any:
    from .pruned import levels

    return levels


def _if_compiled(search: Callable[[], Found]) -> Found | None:
    from .jit import NotCompiledError, may_compile

    token = may_compile.set(False)
    try:
        return search()
    except NotCompiledError:
        return None
    finally:
        may_compile.reset(token)


def _conclude(searched: Searched, goal: Goal, grid: Grid) -> Found:
    if not 0 < searched.pos + searched.neg < math.inf:
        return Found(flag_nothing(searched.pos, searched.neg))
    goal = goal.fitted(searched.pos, searched.neg)
    cut, merit = searched.best_cut(goal), None
    if cut.flags_nothing:
        return Found(cut)
    if grid is not NO_GRID and searched.pos and searched.neg:
        groups = searched.shortlist(goal, grid, cut)
        index, merit = smooth.choose(grid, smooth.candidates(groups, goal, cut.threshold))
        cut = groups.inside.at(index)
    return Found(cut, searched.score_below(cut.threshold), merit)
