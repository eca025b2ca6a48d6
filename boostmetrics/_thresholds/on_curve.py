"""Choosing among all cuts at once, for the choices that one pair of counts does not decide.

Those are a cost with one amount for each row, and limits that must hold with some confidence.
"""

import numpy as np

from .._core.inputs import check_total_weight
from .._core.labels import check_values
from .._core.objectives import Choice
from .._engine import smooth
from .._engine.cuts import Cuts
from .._engine.objective import Goal
from .._engine.rows import Rows
from .._engine.search import Found
from .._engine.sizes import ClassSizes, class_sizes
from .._engine.sorted_rows import SortedRows
from .._types import Array
from .amounts import priced
from .tuned import Tuned, tuned_from


def tune_on_curve(rows: Rows, choice: Choice, sizes: ClassSizes | None = None) -> Tuned:
    """Like `tune`, from every cut."""
    check_values(rows)
    ordered = SortedRows(rows)
    check_total_weight(ordered.pos + ordered.neg)
    return choose_among(rows, choice, ordered, ordered.every_cut(), sizes=sizes)


def choose_among(
    rows: Rows,
    choice: Choice,
    ordered: SortedRows,
    cuts: Cuts,
    is_allowed: Array | None = None,
    sizes: ClassSizes | None = None,
) -> Tuned:
    """The best of all `cuts` that meet the limits and are allowed."""
    goal = choice.goal.fitted(ordered.pos, ordered.neg)
    is_out = cuts.judged(goal)[2] | (False if is_allowed is None else ~is_allowed)
    # Limits are about the counts. Values come from the amounts, if there are any.
    valued_rows = priced(rows, choice) if choice.has_amounts else rows
    valued, formula = (
        SortedRows(valued_rows) if choice.has_amounts else ordered,
        value_goal(choice, ordered),
    )
    valued_cuts = valued.cuts_at(cuts.thresholds) if choice.has_amounts else cuts

    index = valued_cuts.best(formula._replace(is_limited=False, floor=-np.inf), is_out)
    if index is None:
        found, costs = Found(cuts.at(0).unflagged()), valued_cuts.at(0).unflagged()
    else:
        merit = None
        if choice.smooth and ordered.pos and ordered.neg:
            on_grid = cuts.flagged(goal)[:-1].searchsorted(smooth.SHARES)
            tried = np.append(on_grid, index)
            chosen, merit = smooth.choose(
                valued.groups_at(cuts.thresholds[tried]),
                ordered.groups_at(cuts.thresholds[tried]).flagged(goal),
                is_out[tried],
                formula,
                smooth.reach_for(sizes or class_sizes(valued_rows, None)),
            )
            index = int(tried[chosen])
        cut, costs = cuts.at(index), valued_cuts.at(index)
        found = Found(cut, ordered.score_below(cut.threshold), merit)
    return tuned_from(found, rows, choice, costs=costs if choice.has_amounts else None)


def value_goal(choice: Choice, counted: SortedRows) -> Goal:
    """What gives the values of cuts of these rows, or with amounts those of the `priced` rows."""
    if choice.has_amounts:
        return choice.formula._replace(
            neg_scale=choice.goal.negatives_ratio(counted.pos, counted.neg)
        )
    return choice.goal.fitted(counted.pos, counted.neg)
