"""A cost with one amount for each row: the amounts give a cut's value, but not its counts."""

import math

import numpy as np

from .._core.inputs import check_total_weight
from .._core.labels import check_values
from .._core.objectives import Choice
from .._engine.cuts import Cuts
from .._engine.rows import Rows
from .._engine.search import Found, find_cut
from .._types import Array
from .tuned import Tuned, count_at, tuned_from


def try_cheapest(rows: Rows, choice: Choice, n_jobs: int | None) -> Tuned | None:
    """The cheapest of all cuts, which needs no sort. None unless that settles the choice."""
    if choice.smooth or choice.prevalence:
        return None
    check_values(rows)
    costs = find_cut(priced(rows, choice), choice.formula, None, n_jobs, None).cut
    cut = count_at(rows, costs.threshold)
    check_total_weight(sum(cut[1:]))
    is_out = Cuts(*np.array([cut]).T).judged(choice.goal.fitted(sum(cut[1:]), 0))[2]
    if costs.flags_nothing or is_out[0]:
        return None
    is_below = (rows.scores < cut.threshold) & (True if rows.weights is None else rows.weights > 0)
    below = float(rows.scores[is_below].max()) if is_below.any() else -math.inf
    tuned = tuned_from(Found(cut, below), rows, choice, costs=costs)
    # The search skipped the rows whose amount is 0. Their cuts can win if nothing can be saved.
    return tuned if tuned.point.value > 1e-9 else None


def priced(rows: Rows, choice: Choice) -> Rows:
    """The rows, each weighing what a wrong decision on it costs, scaled to at most 1."""
    amounts = at_most_one(choice.amounts(rows.labels))
    return rows._replace(
        weights=amounts if rows.weights is None else amounts * at_most_one(rows.weights)
    )


def at_most_one(values: Array) -> Array:
    """Scaled by a power of two, which rounds nothing."""
    values = values.astype(np.float64)
    return np.asarray(np.ldexp(values, -math.frexp(values.max())[1]))
