"""Choosing a cut from the whole neighbourhood of the best one, which does better on new data.

The best cut is a spike of noise. So each point of an even grid over the logit of the flagged share
votes for its own place, with a weight that falls off exponentially with its value's distance from
the best. docs/choosing.md has the evidence.
"""

import math
from typing import NamedTuple

import numpy as np

from .._types import Array
from .cuts import Grid, TieGroups
from .objective import Goal, value_and_error
from .sizes import ClassSizes

_STEP = 0.03  # Between grid points, in logits.
_REACH = 6.0  # In temperatures. A vote fades to nothing this far below the best value.


class Plan(NamedTuple):
    grid: Grid
    places: Array  # The logits of the grid's shares.
    temperature: float


class Candidates(NamedTuple):
    """The tie groups that a search shortlisted, highest first."""

    flagged_above: Array  # The share of the weight that lies above each group,
    flagged: Array  # and the share with the group itself.
    groups: TieGroups  # The counts that values come from: amounts, for a cost with one a row.
    goal: Goal
    is_out: Array  # The cut that flags the group may not be chosen.
    best: int  # The exact best cut's index.


def candidates(groups: TieGroups, goal: Goal, best_threshold: float) -> Candidates:
    inside, outside = groups
    best = int(np.argmax(inside.thresholds == best_threshold))
    is_out = inside.judged(goal)[2]
    return Candidates(outside.flagged(goal), inside.flagged(goal), groups, goal, is_out, best)


def plan_for(goal: Goal, sizes: ClassSizes) -> Plan:
    temperature = 0.7 / max(min(sizes), 1) ** (2 / 3)
    # Half a step off 0, so that no share is a simple fraction that rounding could put on either
    # side of a cut. The grid ends where it would flag or spare less than one row.
    n_steps = round(math.log(max(sum(sizes), 2)) / _STEP)
    places = np.arange(0.5 - n_steps, n_steps) * _STEP
    return Plan(Grid(1 / (1 + np.exp(-places)), _REACH * temperature), places, temperature)


def choose(plan: Plan, found: Candidates) -> tuple[int, float]:
    """The index of the chosen cut, and a merit that compares one round with another.

    A route may shortlist more groups than the grid asks for, and those must change nothing.
    """
    shares, best = plan.grid.shares, found.groups.inside.at(found.best)
    best_value = value_and_error(found.goal, *best[1:])[0]
    group = found.flagged.searchsorted(shares).clip(max=len(found.flagged) - 1)
    is_inside = (found.flagged_above[group] < shares) & (shares <= found.flagged[group])
    values = found.groups.inside.judged(found.goal)[0]
    votes = np.exp((values[group] - best_value).clip(max=0) / plan.temperature)
    votes = (votes - math.exp(-_REACH)).clip(min=0) * (is_inside & ~found.is_out[group])
    # The best cut votes too, since the grid may miss a narrow peak.
    voters = np.append(found.best, group[votes > 0])
    own_place = np.interp(found.flagged[found.best], shares, plan.places)
    places, votes = np.append(own_place, plan.places[votes > 0]), np.append(1, votes[votes > 0])
    merit = float(best_value + plan.temperature * math.log(votes.sum() * _STEP))
    if best.fp == best.fn == 0:
        return found.best, merit
    centre = places @ votes / votes.sum()
    return int(voters[np.abs(places - centre).argmin()]), merit
