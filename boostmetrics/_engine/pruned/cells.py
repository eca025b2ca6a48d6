"""The search's state, a list of score ranges that may hold the best cut, and how it is pruned."""

from typing import Any, NamedTuple

import numpy as np

from ..._types import Array
from ..cuts import Grid
from ..objective import Goal, add, ceiling, judge
from .jit import helper, kernel, step
from .tally import NEG, POS, Tally, class_totals
from .tuning import BINS_PER_ROW, GROUP, MAX_LEVEL_BINS, MIN_FANOUT, STUCK_CELLS

CELL = np.dtype(
    [
        *[(name, np.float64) for name in ("tp", "fp")],  # The weight above the cell,
        *[(name, np.float64) for name in ("fn", "tn")],  # below it,
        *[(name, np.float64) for name in ("pos", "neg")],  # and in it.
        *[(name, np.float64) for name in ("low", "high")],  # As in a tally.
        ("score_below", np.float64),  # The next lower score; -inf if none, inf if unknown.
        ("ceiling", np.float64),  # No cut in the cell has a higher value,
        ("hope", np.float64),  # and none that meets the limits a higher one than this.
        ("least", np.float64),  # The cut that flags all of the cell has at least this value.
        ("source", np.int64),  # Its bin in the latest tally, or -1.
        ("first_bin", np.int64),  # Its bins in the next tally.
        ("n_bins", np.int64),  # 0 if it holds one score, or its rows were not kept.
        ("top_key", np.int64),  # How `key_of` a score maps to those bins.
        ("bins_per_key", np.float64),
    ],
    align=True,
)


class Level(NamedTuple):
    tally: Tally
    cells: Array  # Those that survived, highest first.
    cell_of_bin: Array  # For each bin of the tally; -1 if its rows are no longer needed.
    n_next_bins: int
    share_left: float  # The part of the first level's weight that is to be split again.
    is_stuck: bool
    is_done: bool  # Every cell holds one score.


class Budget(NamedTuple):
    """What the cells' next bins are shared out by."""

    n_bins: int
    n_rows: float  # Those of the first level,
    weight: float  # and their weight.
    stuck_rows: float  # With more than these left in many cells, sorting all rows is quicker.


@step
def first_cells(ranges: Array, window: int, tally: Tally, goal: Goal, grid: Grid) -> Array:
    """The rows of the range `window` are in `tally`, and the other ranges have only totals."""
    n_groups = len(tally.lows) // GROUP
    cells = np.empty(len(ranges) + n_groups, CELL)
    return cells[: _drop_losers(cells[: _start(ranges, window, tally, cells)], goal, grid)]


@step
def prune_level(parents: Array, tally: Tally, goal: Goal, grid: Grid, budget: Budget) -> Level:
    """Split `parents` into the bins of `tally`, and keep the cells that are still needed."""
    n_bins = len(tally.lows)
    cells, cell_of_bin = np.empty(len(parents) + n_bins, CELL), np.empty(n_bins, np.int64)
    cells = cells[: _drop_losers(cells[: _expand(parents, tally, cells)], goal, grid)]
    n_next_bins, share_left, is_done = _assign_bins(cells, budget, cell_of_bin)
    is_stuck = share_left * budget.n_rows > budget.stuck_rows and len(cells) > STUCK_CELLS
    return Level(tally, cells, cell_of_bin, n_next_bins, share_left, is_stuck, is_done)


@helper
def _sum_around(cells: Array, tp: float, fp: float, fn: float, tn: float, below: float) -> None:
    """Fill in what lies above and below each of `cells`, given what lies around all of them.

    Both directions are summed. Subtracting one from the total would lose the other when weights
    differ by many orders of magnitude.
    """
    tp_carry = fp_carry = fn_carry = tn_carry = 0.0
    for index in range(len(cells)):
        upper, lower = cells[np.uint64(index)], cells[np.uint64(len(cells) - 1 - index)]
        upper["tp"], upper["fp"] = tp + tp_carry, fp + fp_carry
        lower["fn"], lower["tn"] = fn + fn_carry, tn + tn_carry
        lower["score_below"], below = below, lower["high"]
        tp, tp_carry = add(tp, tp_carry, upper["pos"])
        fp, fp_carry = add(fp, fp_carry, upper["neg"])
        fn, fn_carry = add(fn, fn_carry, lower["pos"])
        tn, tn_carry = add(tn, tn_carry, lower["neg"])


@kernel
def _start(ranges: Array, window: int, tally: Tally, cells: Array) -> int:
    """Write a cell for each range of scores, or in the window for each group of bins."""
    count, sums = 0, tally.sums
    for index in range(len(ranges)):
        for first in range(0, len(tally.highs) if index == window else 1, GROUP):
            neg, pos, n_bins, high = ranges[index, NEG], ranges[index, POS], 0, np.inf
            if index == window:
                neg, pos = class_totals(sums[2 * first : 2 * (first + GROUP)])
                top = first
                while neg + pos != 0 and sums[2 * top + NEG] + sums[2 * top + POS] == 0:
                    top += 1
                n_bins, high = GROUP, tally.highs[top]
            cell = cells[count]
            cell["neg"], cell["pos"], cell["low"], cell["high"] = neg, pos, -np.inf, high
            cell["first_bin"], cell["n_bins"] = first, n_bins
            count += neg + pos != 0
    _sum_around(cells[:count], 0.0, 0.0, 0.0, 0.0, -np.inf)
    return count


@kernel
def _expand(parents: Array, tally: Tally, cells: Array) -> int:
    """Replace each parent by its non-empty bins, and count the cells."""
    count = 0
    for index in range(len(parents)):
        parent, first = parents[index], count
        if parent["n_bins"] == 0:
            cells[count] = parent
            cells[count]["source"] = -1
            count += 1
            continue
        for source in range(parent["first_bin"], parent["first_bin"] + parent["n_bins"]):
            neg, pos = tally.sums[2 * source + NEG], tally.sums[2 * source + POS]
            if neg + pos != 0:
                cell = cells[np.uint64(count)]
                cell["neg"], cell["pos"], cell["source"] = neg, pos, source
                cell["low"], cell["high"] = tally.lows[source], tally.highs[source]
                count += 1
        around = parent["tp"], parent["fp"], parent["fn"], parent["tn"], parent["score_below"]
        _sum_around(cells[first:count], *around)
    return count


@helper
def _holds_a_share(cell: Any, goal: Goal, shares: Array) -> bool:
    """Whether some one of the ascending flagged `shares` falls inside the cell."""
    above = cell["tp"] * goal.pos_scale + cell["fp"] * goal.neg_scale
    through = above + cell["pos"] * goal.pos_scale + cell["neg"] * goal.neg_scale
    total = through + cell["fn"] * goal.pos_scale + cell["tn"] * goal.neg_scale
    low, high = 0, len(shares)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if shares[middle] * total <= above else (low, middle)
    return bool(low < len(shares) and shares[low] * total <= through)


@kernel
def _drop_losers(cells: Array, goal: Goal, grid: Grid) -> int:
    """Move the cells that can still win, or that the grid asks for, to the front, and count them.

    The winner is the highest cut whose value, give or take rounding, reaches the best.
    """
    bar = -np.inf  # A value that some cut does reach.
    for index in range(len(cells)):
        cell = cells[index]
        tp, fp, fn, tn = cell["tp"] + cell["pos"], cell["fp"], cell["fn"], cell["tn"]
        cell["ceiling"], is_out = ceiling(goal, tp, fp, fn, tn + cell["neg"], cell["tp"])
        cell["hope"], cell["least"] = -np.inf if is_out else cell["ceiling"], -np.inf
        if cell["ceiling"] >= bar and not is_out:
            value, error, is_out = judge(goal, tp, fp + cell["neg"], fn, tn)
            if cell["low"] == cell["high"]:
                cell["hope"] = -np.inf if is_out else value + error
            if not is_out:
                cell["least"] = value - error
                bar = value - error if value - error > bar else bar

    n_kept, best_above = 0, -np.inf
    for index in range(len(cells)):
        cell = cells[index]
        # As a rule, a tie with a lower cut is won by this cell, and one with a higher cut is lost.
        can_win = cell["hope"] >= bar and cell["hope"] > (
            -np.inf if goal.lowest_wins else best_above
        )
        best_above = cell["least"] if cell["least"] > best_above else best_above
        is_near = cell["ceiling"] > bar - grid.reach
        if can_win or (is_near and _holds_a_share(cell, goal, grid.shares)):
            cells[n_kept] = cell
            n_kept += 1
    return n_kept


@kernel
def _assign_bins(cells: Array, budget: Budget, cell_of_bin: Array) -> tuple[int, float, bool]:
    """Give bins in the next tally to each cell that may hold several scores."""
    for source in range(len(cell_of_bin)):
        cell_of_bin[source] = -1
    n_next_bins, share_left, is_done = 0, 0.0, True
    for index in range(len(cells)):
        cell = cells[index]
        cell["first_bin"], cell["n_bins"] = n_next_bins, 0
        is_done &= cell["low"] == cell["high"]
        if cell["low"] != cell["high"] and cell["source"] >= 0:
            share = (cell["pos"] + cell["neg"]) / budget.weight
            fanout = int(BINS_PER_ROW * share * budget.n_rows)
            fanout = fanout if fanout * len(cells) < budget.n_bins else budget.n_bins // len(cells)
            fanout = fanout if fanout > MIN_FANOUT else MIN_FANOUT
            cell["n_bins"] = fanout if n_next_bins < MAX_LEVEL_BINS else 1
            cell_of_bin[cell["source"]] = index
            n_next_bins, share_left = n_next_bins + cell["n_bins"], share_left + share
    return n_next_bins, share_left, is_done
