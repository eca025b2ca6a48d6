"""Saying what is reachable when no cut meets the limits."""

import math
from decimal import ROUND_CEILING, ROUND_FLOOR, Context

import numpy as np

from .._core.figures import share
from .._core.objectives import Choice
from .._engine.objective import Limits
from .._engine.rows import Rows
from .._engine.sorted_rows import SortedRows
from .._types import Array


def unreachable_error(rows: Rows, choice: Choice) -> ValueError:
    """For each limit, how far the useful cuts get, alone and while they meet the other limits."""
    ordered = SortedRows(rows)
    cuts, goal = ordered.every_cut(), choice.goal.fitted(ordered.pos, ordered.neg)

    def meeting(limits: dict[str, float]) -> Array:
        return np.asarray(~cuts.judged(goal._replace(limits=Limits(**limits)))[2])

    given, useful = dict(choice.given_limits), meeting({})
    asked = ", ".join(f"{name}={limit}" for name, limit in given.items())
    floor = choice.definition.reported(goal.floor)
    if math.isfinite(floor):
        asked += (
            f" with a {choice.name} above {floor}" if floor else f" with a positive {choice.name}"
        )
    if not useful.any():
        return ValueError(
            f"No threshold meets {asked}: the best {choice.name} reachable without limits is "
            f"{floor:g}. Check that both classes occur, and that higher scores mean positive."
        )
    rates = {
        "min_precision": share(cuts.tp * goal.pos_scale, cuts.fp * goal.neg_scale),
        "min_recall": share(cuts.tp, cuts.fn),
        "max_fpr": share(cuts.fp, cuts.tn),
        "max_flagged": cuts.flagged(goal),
    }
    reaches = []
    for name in given:
        reach = f"{name}={_furthest(name, rates[name][useful])}"
        if len(given) > 1:
            reach += " alone"
            others = meeting({other: given[other] for other in given if other != name})
            if others.any():
                reach += f", or {_furthest(name, rates[name][others])} with the other limits"
        reaches.append(reach)
    return ValueError(
        f"No threshold meets {asked}. Reachable: {'; '.join(reaches)}. Loosen a limit."
    )


def _furthest(name: str, rates: Array) -> str:
    """Rounded towards the looser side, so that the printed limit can be met."""
    furthest, rounding = (
        (np.max, ROUND_FLOOR) if name.startswith("min") else (np.min, ROUND_CEILING)
    )
    return f"{float(Context(6, rounding).create_decimal(repr(float(furthest(rates))))):.6g}"
