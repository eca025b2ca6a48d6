"""Operating limits: checking them, and saying what is reachable when no cut meets them."""

from typing import Any

import numpy as np

from ._engine.formula import ROUNDING, UNBOUNDED, Bounds
from ._engine.rows import Rows
from ._engine.sweep import counts_at_every_score
from ._inputs import is_real
from ._point import mcc, rate

LIMIT_NAMES = ("min_precision", "min_recall", "max_fpr", "max_flagged")


def read_limits(*limits: float | None) -> Bounds | None:
    """The four limits, in the order of `LIMIT_NAMES`, as the engine takes them."""
    if limits[0] is limits[1] is limits[2] is limits[3] is None:
        return None
    bounds: list[Any] = list(UNBOUNDED)
    for index, (name, limit) in enumerate(zip(LIMIT_NAMES, limits, strict=True)):
        if limit is None:
            continue
        if not is_real(limit):
            raise TypeError(f"{name} must be a number between 0 and 1 or None, but got {limit!r}.")
        if not 0 <= limit <= 1:
            raise ValueError(
                f"{name} must be a share between 0 and 1, but got {limit!r}. Write 5% as 0.05."
            )
        bounds[index] = float(limit)
    return tuple(bounds)


def unreachable_error(rows: Rows, bounds: Bounds) -> ValueError:
    """For each limit, how far the cuts with a positive MCC that meet the other limits get."""
    _, tp, fp, fn, tn = counts_at_every_score(rows)
    useful = mcc(tp, tn, fp, fn) > 0
    rates = rate(tp, fp), rate(tp, fn), rate(fp, tn), rate(tp + fp, fn + tn)
    given = [index for index in range(4) if bounds[index] != UNBOUNDED[index]]
    asked = ", ".join(f"{LIMIT_NAMES[index]}={bounds[index]}" for index in given) or "the limits"
    if not useful.any():
        return ValueError(
            f"No threshold meets {asked} with a positive MCC: the best MCC reachable without "
            "limits is 0. Check that both classes occur, and that higher scores mean positive."
        )
    meets = [rates[index] >= bounds[index] * (1 - ROUNDING) for index in (0, 1)]
    meets += [rates[index] <= bounds[index] * (1 + ROUNDING) for index in (2, 3)]
    reaches = []
    for index in given:
        others = np.all([useful, *(meets[other] for other in given if other != index)], axis=0)
        furthest = np.max if index < 2 else np.min
        reach = f"{LIMIT_NAMES[index]}={furthest(rates[index][useful]):.6g}"
        if len(given) > 1:
            reach += " alone"
            if others.any():
                reach += f", or {furthest(rates[index][others]):.6g} with the other limits"
        reaches.append(reach)
    return ValueError(
        f"No threshold meets {asked} with a positive MCC. Reachable: {'; '.join(reaches)}. "
        "Loosen a limit."
    )
