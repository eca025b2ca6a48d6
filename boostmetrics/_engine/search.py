"""Finding the cut: sort the rows that can hold it, sweep them, and on request smooth the result."""

import math
from itertools import product
from typing import NamedTuple

import numpy as np

from . import constants, numpy_bins, smooth, tail, tiers
from .cluster import narrow_together
from .cuts import Cut, Cuts, flag_nothing
from .narrow import highest_below, narrow, prune
from .objective import Goal
from .rows import Combine, Rows, checked, sorting_work
from .sorted_rows import SortedRows


class Found(NamedTuple):
    cut: Cut  # It flags nothing if every cut is ruled out, or the weights sum to 0 or overflow.
    score_below: float = -math.inf  # The next lower score. NaN while it is not known.
    merit: float | None = None  # Of a smoothed cut.


def find_cut(
    rows: Rows,
    goal: Goal,
    reach: float | None,
    n_jobs: int | None,
    combine: Combine | None,
    hint: tail.Hint | None = None,
) -> Found:
    """The cut with the best value, or with a `reach` the smoothed cut.

    A `hint` lets a search of much the same rows start from what this one learns.

    With `combine`, `rows` is one worker's part, possibly empty. All workers then make the same
    calls to `combine`, and return the same cut or raise the same `BadRowsError`.
    """
    if combine:
        return _find_together(rows, goal, reach, n_jobs, combine)
    if not tiers.kernels_serve() and (found := _find_in_numpy(rows, goal, reach, hint)):
        if tiers.kernels_serve():  # Half of the compiling is done now, so no call waits long.
            prune(np.ones((2, 2)), goal, None)
        return found
    found = conclude(narrow(rows, goal, reach, n_jobs), goal, reach)
    if math.isnan(found.score_below):
        return found._replace(score_below=highest_below(rows, found.cut.threshold))
    return found


def _find_in_numpy(
    rows: Rows, goal: Goal, reach: float | None, hint: tail.Hint | None
) -> Found | None:
    """None if it would have to sort so many rows that the kernels must take over."""
    if sorting_work(rows) < constants.MIN_ROWS_FOR_TAIL:
        return _find_by_sorting(rows, goal, reach)
    rows = checked(rows)
    n_positives = int(np.count_nonzero(rows.labels))
    found = (
        _find_in_tail(rows, n_positives, goal, reach, hint.fpr if hint else None)
        or _find_in_bins(rows, n_positives, goal, reach)
        or _find_by_sorting(rows, goal, reach)
    )
    if found and hint:
        hint.fpr = tail.fpr_to_prove(found.cut, goal, reach)
    if found and math.isnan(found.score_below):
        return found._replace(score_below=numpy_bins.highest_below(rows, found.cut.threshold))
    return found


def _find_in_tail(
    rows: Rows, n_positives: int, goal: Goal, reach: float | None, fpr: float | None
) -> Found | None:
    """None if no short tail could be proved to hold the cut."""
    if max(fpr or 0, n_positives / len(rows.scores)) > tail.largest_tail(rows):
        return None
    tails = tail.Tails(rows, n_positives)
    fpr = fpr or tails.guess_fpr(goal, reach)
    for _ in range(constants.TAIL_TRIES):
        if (floor := tails.floor_for(fpr)) is None:
            break
        ordered, lowest = tails.sort(floor)
        tiers.count_sort(ordered, rows)
        if not ordered.pos + ordered.neg < math.inf:
            break
        found = conclude(ordered, goal, reach)
        if tail.is_proved(found.cut, lowest, goal, reach):
            return found
        fpr = max(tail.fpr_to_prove(found.cut, goal, reach), 2 * lowest.fp / ordered.neg)
    return None


def _find_in_bins(rows: Rows, n_positives: int, goal: Goal, reach: float | None) -> Found | None:
    # A sort of all rows would sort the positives twice.
    if sorting_work(rows) + n_positives < constants.MIN_ROWS_FOR_NUMPY_BINS:
        return None
    if (ordered := numpy_bins.narrow(rows, goal, reach)) is None:
        return None
    tiers.count_sort(ordered, rows)
    return conclude(ordered, goal, reach)


def _find_by_sorting(rows: Rows, goal: Goal, reach: float | None) -> Found | None:
    if len(rows.scores) >= tiers.most_sorted(rows):
        tiers.move_to_kernels()
        return None
    ordered = SortedRows(rows)
    tiers.count_sort(ordered, rows)
    return conclude(ordered, goal, reach)


def _find_together(
    rows: Rows, goal: Goal, reach: float | None, n_jobs: int | None, combine: Combine
) -> Found:
    sums, scores = narrow_together(rows, goal, reach, n_jobs, combine)
    neg, pos = sums.sum(axis=1).tolist()
    if not 0 < pos + neg < math.inf:
        return Found(flag_nothing(pos, neg))
    # Each bin stands as two weighted rows, with its number as their score.
    numbers, labels = np.tile(np.arange(len(scores)), 2), np.repeat([0, 1], len(scores))
    found = conclude(SortedRows(Rows(numbers, labels, sums.ravel()), compiled=True), goal, reach)
    if found.cut.flags_nothing:
        return found
    cut = found.cut._replace(threshold=float(scores[int(found.cut.threshold)]))
    lower = combine(np.array([highest_below(rows, cut.threshold)]), "max")
    return Found(cut, float(lower[0]), found.merit)


def conclude(ordered: SortedRows, goal: Goal, reach: float | None) -> Found:
    if not 0 < ordered.pos + ordered.neg < math.inf:
        return Found(flag_nothing(ordered.pos, ordered.neg))
    goal = goal.fitted(ordered.pos, ordered.neg)
    cut, merit = ordered.best_cut(goal), None
    if cut.flags_nothing:
        return Found(cut)
    if reach is not None and ordered.pos and ordered.neg:
        groups = ordered.groups_at(np.concatenate([ordered.scores_on_grid(goal), [cut.threshold]]))
        inside = groups.counts[:, 0]
        is_out = Cuts(groups.thresholds, *inside).judged(goal)[2] if goal.is_limited else None
        index, merit = smooth.choose(groups, groups.flagged(goal), is_out, goal, reach)
        cut = Cut(groups.thresholds.item(index) + 0.0, *inside[:, index].tolist())
    return Found(cut, ordered.score_below(cut.threshold), merit)


def warm_up() -> None:
    """Move to the compiled search now, and compile it for the types that the hosts pass.

    A process otherwise starts in NumPy, and compiles once that would have saved it the time that
    compiling takes. The answers are the same either way. Call this before you time anything, or
    where no later call may pause. It takes a few seconds, and under one if an earlier process left
    the code on disk.

    Examples
    --------
    >>> warm_up()  # doctest: +SKIP
    """
    tiers.move_to_kernels()
    scores, noise, weights = np.random.default_rng(0).random((3, 400_000), np.float32)
    for dtype, own in product((np.float32, np.float64), (None, weights)):
        # Noise has good cuts at both ends, and a slope has one. Together they take every step.
        for labels, is_limited in (noise.round(), False), ((scores + noise) // 1, True):
            rows = Rows(scores.astype(dtype), labels, own)
            find_cut(rows, Goal(is_limited=is_limited), None, 1, None)
        highest_below(rows, 0.5)
