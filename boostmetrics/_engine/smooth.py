"""Choosing a cut from the whole neighbourhood of the best one, which does better on new data.

The best cut is a spike of noise. So each point of an even grid over the logit of the flagged share
votes for its own place, the more strongly the nearer its value is to the peak. The cut is the one
nearest to the mean vote. docs/evidence.md has the method and its results.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .objective import Goal, value_and_error
from .sizes import ClassSizes

# Half a step off 0, so that no share is a simple fraction that rounding could put on either side
# of a cut. The ends flag and spare about one row in ten million.
_PLACES = np.arange(-319.5, 320) / 20
SHARES = 1 / (1 + np.exp(-_PLACES))

# How far below the best a value still counts, before dividing by the smaller class's size to the
# power 2/3. What the exact cut loses on new data shrinks at that rate.
_REACH = 8.0
_MERIT_POINTS = _EDGE = 40  # Two logits of the grid.
# Values and places this close count as equal, so that the rounding of weights decides nothing.
_TOLERANCE = 1e-9


class TieGroups(NamedTuple):
    """Sets of rows that share a score."""

    thresholds: Array
    # tp, fp, fn and tn. Each has a row with the group flagged, and one with only the rows above it.
    counts: Array

    def flagged(self, goal: Goal) -> Array:
        """The share of the weight that those two rows of cuts flag."""
        tp, fp, fn, tn = self.counts[:, 0, 0].tolist()
        total = (tp + fn) * goal.pos_scale + (fp + tn) * goal.neg_scale
        above = self.counts[0] * goal.pos_scale + self.counts[1] * goal.neg_scale
        return np.asarray(above / total)


def reach_for(sizes: ClassSizes) -> float:
    return float(_REACH / max(min(sizes), 1) ** (2 / 3))


def choose(
    groups: TieGroups, flagged: Array, is_out: Array | None, goal: Goal, reach: float
) -> tuple[int, float]:
    """The index of the chosen group, and a merit that compares one round with another.

    There is a group for each of `SHARES`, and then that of the best cut. A share out of reach may
    have a group that does not hold it, as narrowing leaves it. `flagged` is as from the groups'
    method, and `is_out` marks the cuts that the limits forbid.
    """
    best = len(SHARES)
    on_grid, of_cuts = _values(groups, flagged, goal)
    best_value = of_cuts.item(best)
    near = (on_grid > best_value - reach).nonzero()[0]
    values = on_grid[near]
    merit = _merit(values if is_out is None else values[~is_out[near]], best_value, reach)

    # The votes ignore the limits. Under a limit that binds, the votes of the allowed cuts alone
    # would all lie on one side, and pull the cut away from the limit for no gain.
    peak = float(values.max(initial=best_value))
    tp, fp, fn, tn = groups.counts[:, 0, best].tolist()
    chance = max(
        value_and_error(goal, 0.0, 0.0, tp + fn, fp + tn)[0],
        value_and_error(goal, tp + fn, fp + tn, 0.0, 0.0)[0],
    )
    # Noise fades as a value nears 1, so separated classes get the separating cut. And no cut
    # votes that is worse than flagging all rows or none.
    depth = min(reach * math.sqrt(max(1 - peak - _TOLERANCE, 0)), peak - chance)
    share = flagged.item(0, best)
    # Extreme weights can put the best cut at an end of the grid, where only one side would vote.
    if depth < _TOLERANCE or 0 < min(share, 1 - share) < SHARES[_EDGE]:
        return best, merit

    # Between two peaks, the nearest cut may lie in a valley.
    is_good = of_cuts[near] > max(best_value - depth, chance) + _TOLERANCE
    options = np.concatenate([[best], near[is_good if is_out is None else is_good & ~is_out[near]]])
    shares = np.minimum(np.maximum(flagged[0].take(options), SHARES[0]), SHARES[-1])
    places = np.log(shares / (1 - shares))
    # The best cut votes too, since the grid may miss a narrow peak.
    votes = np.maximum(values - (peak - depth), 0) ** 2
    own_vote = max(best_value - (peak - depth), 0) ** 2
    centre = (votes.dot(_PLACES[near]) + own_vote * places[0]) / (votes.sum() + own_vote)

    distances = abs(places - centre)
    nearest = options[distances <= distances.min() + _TOLERANCE]
    return int(nearest[groups.thresholds[nearest].argmax()]), merit


def _values(groups: TieGroups, flagged: Array, goal: Goal) -> tuple[Array, Array]:
    """The value at each point of the grid, or -inf, and that of each group's own cut.

    A point inside a tie group flags the same part of the group's positives and of its negatives,
    as breaking the tie at random would. With the value of the whole group's cut, a model with few
    distinct scores would seem to have a broad peak.
    """
    end, start = flagged[:, :-1]
    counts = groups.counts.copy()
    inside, between = counts[:, 0, :-1], counts[:, 1, :-1]
    with np.errstate(all="ignore"):
        part = (SHARES - start) / (end - start)
        between *= 1 - part
        between += inside * part
        of_cuts, on_grid = value_and_error(goal, *counts)[0]
    return np.where((start < SHARES) & (end >= SHARES), on_grid[:-1], -np.inf), of_cuts


def _merit(values: Array, best_value: float, reach: float) -> float:
    """The mean of the grid's highest values, each taken to be at most `reach` below the best."""
    highest = np.sort(values)[-_MERIT_POINTS:]
    shortfall = np.maximum(best_value - highest, 0).sum() + reach * (_MERIT_POINTS - len(highest))
    return best_value - float(shortfall) / _MERIT_POINTS
