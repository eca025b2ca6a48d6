"""The search's state, a list of score ranges that may hold the best cut, and how it is pruned."""

from typing import Any

import numpy as np

from .._types import Array
from .formula import Bounds, add, ceiling, mcc_range, stretch_for
from .jit import helper, kernel

# A tally has one row for each bin, highest scores first. Tallies of different rows merge by adding
# the columns before MINUS_LOW and taking the maximum of the extremes. CARRY and the next column
# hold the sums' rounding errors during a pass. A first tally's last row is the input check's.
NEG, POS, ROWS, MINUS_LOW, HIGH, CARRY = range(6)
TALLY_COLUMNS = 7

CELL = np.dtype(
    [
        *[(name, np.float64) for name in ("tp", "fp")],  # The weight above the cell,
        *[(name, np.float64) for name in ("fn", "tn")],  # below it,
        *[(name, np.float64) for name in ("pos", "neg")],  # and in it.
        *[(name, np.float64) for name in ("low", "high")],  # Its scores; low > high if unknown.
        ("rows", np.float64),  # 0 if unknown, or OUT_OF_REACH.
        ("best_case", np.float64),  # No cut in the cell has a higher MCC.
        ("cut", np.float64),  # The cut that flags all of the cell has at least this MCC.
        ("source", np.int64),  # The bin of the last tally that it came from, or -1.
        ("first_bin", np.int64),  # Its bins in the next tally.
        ("n_bins", np.int64),  # 0 if it is not to be split.
    ],
    align=True,
)
OUT_OF_REACH = -1.0  # The cell's rows were counted but not kept, so it cannot be split.

_MIN_FANOUT = 16


def make_cell(
    tp: float, fp: float, fn: float, tn: float, pos: float = 0, neg: float = 0, n_bins: int = 0
) -> tuple[float, ...]:
    """The fields of a cell that holds the bins of a first tally, or else is out of reach."""
    return tp, fp, fn, tn, pos, neg, np.inf, -np.inf, OUT_OF_REACH, 0, 0, -1, 0, n_bins


def root_cell(tally: Array) -> Array:
    return np.array([make_cell(0, 0, 0, 0, n_bins=len(tally) - 1)], CELL)


def keep_contenders(
    parents: Array, tally: Array, bounds: Bounds, bin_budget: int
) -> tuple[Array, Array, int, float, float]:
    """Split `parents` into the bins of `tally`, and keep those that can still win.

    The winner is the highest cut whose MCC, give or take rounding, reaches the best. A cell with
    one score is a single cut. The others share about `bin_budget` bins in the next tally.

    Returns the cells; the route from each bin of `tally` to its cell, or -1 if its rows are no
    longer needed; the bins and the rows of the next level; and an MCC that some cut does reach.
    """
    cells, route = np.empty(len(parents) + len(tally), CELL), np.empty(len(tally), np.int64)
    n_cells, n_bins, n_rows, bar = prune(parents, tally, bounds, bin_budget, cells, route)
    return cells[:n_cells], route, n_bins, n_rows, bar


@helper
def winning_cut(cells: Array) -> tuple[Any, Any, Any, Any, Any]:
    """The threshold, tp, fp, fn and tn of the highest cell, once each cell holds one score.

    A record does not keep its array alive in compiled code, so a kernel that owns `cells` must read
    it through a call like this one, during which it cannot be freed.
    """
    best = cells[0]
    threshold = best["high"] + 0.0  # Turns -0.0 into 0.0.
    return threshold, best["tp"] + best["pos"], best["fp"] + best["neg"], best["fn"], best["tn"]


@helper
def _expand(parents: Array, tally: Array, cells: Array) -> int:
    """Replace each parent by its non-empty bins.

    The weight above and the weight below are summed separately. Subtracting one from the total
    would lose the other when weights differ by many orders of magnitude.
    """
    count = 0
    for index in range(len(parents)):
        parent = parents[index]
        if parent["n_bins"] == 0:
            cells[count] = parent
            cells[count]["source"] = -1
            count += 1
            continue
        first = count
        pos, neg, pos_carry, neg_carry = parent["tp"], parent["fp"], 0.0, 0.0
        for source in range(parent["first_bin"], parent["first_bin"] + parent["n_bins"]):
            if tally[source, POS] + tally[source, NEG] != 0:
                cell = cells[count]
                cell["tp"], cell["fp"] = pos + pos_carry, neg + neg_carry
                cell["pos"], cell["neg"] = tally[source, POS], tally[source, NEG]
                cell["low"], cell["high"] = -tally[source, MINUS_LOW], tally[source, HIGH]
                cell["rows"], cell["source"] = tally[source, ROWS], source
                pos, pos_carry = add(pos, pos_carry, cell["pos"])
                neg, neg_carry = add(neg, neg_carry, cell["neg"])
                count += 1
        pos, neg, pos_carry, neg_carry = parent["fn"], parent["tn"], 0.0, 0.0
        for child in range(count - 1, first - 1, -1):
            cell = cells[child]
            cell["fn"], cell["tn"] = pos + pos_carry, neg + neg_carry
            pos, pos_carry = add(pos, pos_carry, cell["pos"])
            neg, neg_carry = add(neg, neg_carry, cell["neg"])
    return count


@kernel
def prune(
    parents: Array, tally: Array, bounds: Bounds, bin_budget: int, cells: Array, route: Array
) -> tuple[int, int, float, float]:
    count = _expand(parents, tally, cells)
    for source in range(len(route)):
        route[source] = -1
    if count == 0:
        return 0, 0, 0.0, 0.0

    top = cells[0]
    total = top["tp"] + top["fp"] + top["pos"] + top["neg"] + top["fn"] + top["tn"]
    if not total < np.inf:
        return 0, 0, 0.0, 0.0
    stretch = stretch_for(total)
    bar = 0.0  # Flagging every row scores 0, and under limits only a positive MCC counts.
    for index in range(count):
        cell = cells[index]
        tp, fp, fn, tn = cell["tp"], cell["fp"], cell["fn"], cell["tn"]
        pos, neg = cell["pos"], cell["neg"]
        cell["best_case"], cell["cut"] = ceiling(tp, fp, fn, tn, pos, neg, stretch, bounds), -np.inf
        if cell["best_case"] >= bar:
            cell["cut"], most = mcc_range(tp + pos, fp + neg, fn, tn, stretch, bounds)
            if cell["low"] == cell["high"]:
                cell["best_case"] = most
            if cell["cut"] > bar:
                bar = cell["cut"]

    kept, best_above = 0, -np.inf
    for index in range(count):
        cell = cells[index]
        # A tie with a lower cut is won by this cell, and a tie with a higher cut is lost.
        can_win = cell["best_case"] >= bar and cell["best_case"] > best_above
        if cell["cut"] > best_above:
            best_above = cell["cut"]
        if can_win:
            cells[kept] = cell
            kept += 1

    next_bins, next_rows = 0, 0.0
    for index in range(kept):
        cell = cells[index]
        cell["first_bin"], cell["n_bins"] = next_bins, 0
        if cell["low"] != cell["high"] and cell["rows"] != OUT_OF_REACH:
            fanout: Any = bin_budget // kept if bin_budget > _MIN_FANOUT * kept else _MIN_FANOUT
            if 0 < 4 * cell["rows"] < fanout:
                fanout = np.int64(4 * cell["rows"])
            cell["n_bins"] = fanout
            route[cell["source"]] = index
            next_bins += fanout
            next_rows += cell["rows"]
    return kept, next_bins, next_rows, bar
