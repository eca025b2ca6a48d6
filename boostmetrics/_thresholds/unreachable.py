"""Saying what is reachable when no cut meets the limits."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from .._core.figures import share
from .._core.objectives import Choice
from .._engine.cuts import Cuts
from .._engine.objective import Goal, Limits
from .._engine.rows import Rows
from .._engine.sorted_rows import SortedRows
from .._types import Array


def unreachable_error(rows: Rows, choice: Choice) -> ValueError:
    """For each limit, how far the useful cuts get, alone and while they meet the other limits."""
    ordered, given = SortedRows(rows), dict(choice.given_limits)
    goal = choice.goal.fitted(ordered.pos, ordered.neg)
    asked = ", ".join(f"{name}={limit}" for name, limit in given.items())
    floor = choice.definition.reported(goal.floor)
    if math.isfinite(floor):
        asked += (
            f" with a {choice.name} above {floor}" if floor else f" with a positive {choice.name}"
        )
    alone = _furthest_rates(ordered, goal, Limits())
    if not alone:
        return ValueError(
            f"No threshold meets {asked}: the best {choice.name} reachable without limits is "
            f"{floor:g}. Check that both classes occur, and that higher scores mean positive."
        )
    reaches = []
    for name in given:
        reach = f"{name}={_shown(name, alone[name])}"
        if len(given) > 1:
            reach += " alone"
            others = Limits(**{other: given[other] for other in given if other != name})
            if with_others := _furthest_rates(ordered, goal, others):
                reach += f", or {_shown(name, with_others[name])} with the other limits"
        reaches.append(reach)
    return ValueError(
        f"No threshold meets {asked}. Reachable: {'; '.join(reaches)}. Loosen a limit."
    )


def _furthest_rates(ordered: SortedRows, goal: Goal, limits: Limits) -> dict[str, float]:
    """By each limit's name, the best rate of the useful cuts that meet `limits`, if any does."""
    furthest: dict[str, float] = {}
    for piece in ordered.cuts_in_pieces():
        is_out = piece.judged(goal._replace(limits=limits))[2]
        if is_out.all():
            continue
        for name, rates in _rates(piece.take(~is_out), goal).items():
            best = np.max if name.startswith("min") else np.min
            furthest[name] = float(best(rates, initial=furthest.get(name, rates[0])))
    return furthest


def _rates(cuts: Cuts, goal: Goal) -> dict[str, Array]:
    return {
        "min_precision": share(cuts.tp * goal.pos_scale, cuts.fp * goal.neg_scale),
        "min_recall": share(cuts.tp, cuts.fn),
        "max_fpr": share(cuts.fp, cuts.tn),
        "max_flagged": cuts.flagged(goal),
    }


def _shown(name: str, rate: float) -> str:
    """Rounded towards the looser side, so that the printed limit can be met."""
    rounding = ROUND_FLOOR if name.startswith("min") else ROUND_CEILING
    return f"{float(Context(6, rounding).create_decimal(repr(rate))):.6g}"
