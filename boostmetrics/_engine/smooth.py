"""Choosing a cut from the whole neighbourhood of the best one, which does better on new data.

The best cut is a spike of noise. So each point of an even grid over the logit of the flagged share
votes for its own place, the more strongly the nearer its value is to the peak. The cut is the one
nearest to the mean vote. docs/evidence.md has the method and its results.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .cuts import Grid, TieGroups
from .objective import Goal, value_and_error
from .sizes import ClassSizes

# Half a step off 0, so that no share is a simple fraction that rounding could put on either side
# of a cut. The ends flag and spare about one row in ten million.
_PLACES = np.arange(-319.5, 320) / 20
_SHARES = 1 / (1 + np.exp(-_PLACES))
# How far below the best a value still counts, before dividing by the smaller class's size to the
# power 2/3. What the exact cut loses on new data shrinks at that rate.
_REACH = 8.0
_MERIT_POINTS = _EDGE = 40  # Two logits of the grid.
# Values and places this close count as equal, so that the rounding of weights decides nothing.
_TOLERANCE = 1e-9


class Candidates(NamedTuple):
    """The tie groups that a search shortlisted, highest first."""

    flagged_above: Array  # The share of the weight that lies above each group,
    flagged: Array  # and the share with the group itself.
    groups: TieGroups  # The counts that values come from: amounts, for a cost with one a row.
    goal: Goal
    is_out: Array  # The cut that flags the group may not be chosen.
    best: int  # The exact best cut's index.


class _Points(NamedTuple):
    """Points of the grid, each with the index of the tie group that it falls in."""

    places: Array
    values: Array
    groups: Array


def candidates(groups: TieGroups, goal: Goal, best_threshold: float) -> Candidates:
    inside, outside = groups
    best = int(np.argmax(inside.thresholds == best_threshold))
    is_out = inside.judged(goal)[2]
    return Candidates(outside.flagged(goal), inside.flagged(goal), groups, goal, is_out, best)


def grid_for(sizes: ClassSizes) -> Grid:
    return Grid(_SHARES, _REACH / max(min(sizes), 1) ** (2 / 3))


def choose(grid: Grid, found: Candidates) -> tuple[int, float]:
    """The index of the chosen cut, and a merit that compares one round with another.

    A route may shortlist more groups than the grid asks for, and those must change nothing. So
    only the best cut and the grid's points within reach of it are ever looked at.
    """
    reach, (_, tp, fp, fn, tn) = grid.reach, found.groups.inside.at(found.best)
    best_value = float(value_and_error(found.goal, tp, fp, fn, tn)[0])
    points = _points_above(best_value - reach, found)
    merit = _merit(points.values[~found.is_out[points.groups]], best_value, reach)

    # The votes ignore the limits. Under a limit that binds, the votes of the allowed cuts alone
    # would all lie on one side, and pull the cut away from the limit for no gain.
    peak = float(points.values.max(initial=best_value))
    chance = max(
        value_and_error(found.goal, 0.0, 0.0, tp + fn, fp + tn)[0],
        value_and_error(found.goal, tp + fn, fp + tn, 0.0, 0.0)[0],
    )
    # Noise fades as a value nears 1, so separated classes get the separating cut. And no cut
    # votes that is worse than flagging all rows or none.
    depth = min(reach * math.sqrt(max(1 - peak - _TOLERANCE, 0)), peak - chance)
    share = found.flagged[found.best]
    # Extreme weights can put the best cut at an end of the grid, where only one side would vote.
    if depth < _TOLERANCE or 0 < min(share, 1 - share) < _SHARES[_EDGE]:
        return found.best, merit

    options = np.append(found.best, points.groups)
    shares = found.flagged[options].clip(_SHARES[0], _SHARES[-1])
    places = np.log(shares / (1 - shares))
    # The best cut votes too, since the grid may miss a narrow peak.
    votes = np.maximum(np.append(best_value, points.values) - (peak - depth), 0) ** 2
    centre = np.average(np.append(places[0], points.places), weights=votes)

    # Between two peaks, the nearest cut may lie in a valley.
    values = found.groups.inside.take(options).judged(found.goal)[0]
    is_poor = values <= max(best_value - depth, chance) + _TOLERANCE
    distances = np.abs(places - centre)
    distances[1:][(is_poor | found.is_out[options])[1:]] = np.inf
    return int(options[distances <= distances.min() + _TOLERANCE].min()), merit


def _points_above(bar: float, found: Candidates) -> _Points:
    """The grid's points whose values exceed `bar`.

    A point inside a tie group flags the same part of the group's positives and of its negatives,
    as breaking the tie at random would. With the value of the whole group's cut, a model with few
    distinct scores would seem to have a broad peak.
    """
    groups = found.flagged[:-1].searchsorted(_SHARES)
    start, end = found.flagged_above[groups], found.flagged[groups]
    held = np.flatnonzero((start < _SHARES) & (end >= _SHARES))
    groups, start = groups[held], start[held]
    part = (_SHARES[held] - start) / (end[held] - start)
    inside, outside = (np.array(cuts.take(groups)[1:]) for cuts in found.groups)
    with np.errstate(under="ignore"):
        values = value_and_error(found.goal, *(inside * part + outside * (1 - part)))[0]
    near = values > bar
    return _Points(_PLACES[held[near]], values[near], groups[near])


def _merit(values: Array, best_value: float, reach: float) -> float:
    """The mean of the grid's highest values, each taken to be at most `reach` below the best."""
    highest = np.sort(values)[-_MERIT_POINTS:]
    shortfall = np.maximum(best_value - highest, 0).sum() + reach * (_MERIT_POINTS - len(highest))
    return best_value - float(shortfall) / _MERIT_POINTS
