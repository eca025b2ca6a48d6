"""The objectives, and in one place what is known of each."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from .._engine.objective import BALANCED_ACCURACY, F_BETA, MCC, SAVINGS, Goal
from .._types import Array
from .cost_matrix import CostMatrix
from .figures import Totals
from .inputs import as_numbers, is_real, missing_error, read_column


@dataclass(frozen=True)
class FBeta:
    """The F-score in which recall counts `beta` times as much as precision.

    It is logged as ``F1``, ``F2``, ``F0.5`` and so on.

    Examples
    --------
    >>> from boostmetrics import best_threshold
    >>> point = best_threshold([1, 0, 0, 1], [0.2, 0.3, 0.4, 0.9], objective=FBeta(2))
    >>> point.threshold, point.objective
    (0.2, 'F2')
    """

    beta: float

    def __post_init__(self) -> None:
        if not is_real(self.beta):
            raise TypeError(f"beta must be a number, such as 2, but got {self.beta!r}.")
        if not 0 < self.beta < math.inf:
            raise ValueError(f"beta must be positive and finite, but got {self.beta!r}.")

    def __reduce__(self) -> tuple[Any, ...]:
        return FBeta, (self.beta,)


@dataclass(frozen=True, eq=False, init=False)
class Cost:
    """What a false alarm and a miss each cost. The cheapest cut is the best.

    It is logged as ``savings``: 1 minus the cost over the cost of the better of flagging all rows
    and flagging none. If flagging none is the cheapest, the threshold is infinite.

    Parameters
    ----------
    fp, fn : float or array-like
        The cost of flagging a negative row, and of missing a positive one, in any one unit.
        Outside a training, either may have one amount for each row. Amounts do not weigh the
        counts or the limits.

    Examples
    --------
    >>> from boostmetrics import best_threshold
    >>> y_true, y_score = [1, 0, 0, 1, 0], [0.2, 0.3, 0.4, 0.9, 0.1]
    >>> best_threshold(y_true, y_score, objective=Cost(fp=1, fn=10)).threshold
    0.2
    >>> best_threshold(y_true, y_score, objective=Cost(fp=1, fn=[1, 0, 0, 50, 0])).threshold
    0.9
    """

    fp: float | Array
    fn: float | Array

    def __init__(self, fp: ArrayLike, fn: ArrayLike) -> None:
        vars(self).update(fp=_read_cost(fp, "Cost's fp"), fn=_read_cost(fn, "Cost's fn"))
        if not (np.any(self.fp) or np.any(self.fn)):
            raise ValueError("Cost's fp and fn are both 0, so all cuts are free. Give one a price.")

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Cost):
            return NotImplemented
        return np.array_equal(self.fp, other.fp) and np.array_equal(self.fn, other.fn)

    def __hash__(self) -> int:
        return hash((float(np.max(self.fp)), float(np.max(self.fn))))

    def __reduce__(self) -> tuple[Any, ...]:
        return Cost, (self.fp, self.fn)


def _read_cost(cost: ArrayLike, name: str) -> Any:
    """A Python number, or a read-only float64 copy of the amounts."""
    if is_real(cost):
        number = cost.item() if isinstance(cost, np.generic) else cost
        if not 0 <= number < math.inf:  # type: ignore[operator]
            raise ValueError(f"{name} must be finite and not negative, but got {number!r}.")
        return number if isinstance(number, int) else float(number)  # type: ignore[arg-type]
    if cost is None or isinstance(cost, bool | str):
        raise TypeError(f"{name} must be a number, or one amount for each row, but got {cost!r}.")
    amounts = as_numbers(read_column(cost, name), name).astype(np.float64)
    if (bad := np.flatnonzero(~((amounts >= 0) & (amounts < np.inf)))).size:
        if np.isnan(amounts[bad[0]]):
            raise missing_error(name, int(bad[0]), np.nan)
        raise ValueError(
            f"{name} must be finite and not negative, but row {bad[0]} is {amounts[bad[0]]}. "
            "Give a mistake that costs nothing the amount 0."
        )
    amounts.setflags(write=False)
    return amounts


Objective: TypeAlias = str | FBeta | Cost | CostMatrix


class Definition(NamedTuple):
    """All that is known of an objective. Other modules ask this, and do not test for its name."""

    name: str  # As it is logged.
    # What the engine maximises for two classes. Its floor is the value of flagging nothing.
    formula: Goal | None
    figure: str  # The figure of `evaluate` that it is, or whose kind of interval it needs.
    of_classes: Callable[[Totals], Any] | None = None  # Its value for three or more classes.
    span: tuple[float, float] = (0, 1)  # Its least and its greatest value.
    is_symmetric: bool = False  # Either of two classes may be the positive one, with one result.
    reported: Callable[[Any], Any] = lambda value: value  # From the formula's value to its own.
    held_back_by: tuple[str, ...] = ()  # It can be tuned only under one of these limits,
    runs_away: str = ""  # for this reason.


def _f_score(beta: float) -> Definition:
    fp_cost, fn_cost = 1 / (1 + beta * beta), 1 / (1 + 1 / beta / beta)
    of_classes = partial(Totals.f_score, fp_cost=fp_cost, fn_cost=fn_cost)
    return Definition(f"F{beta:g}", Goal(F_BETA, fp_cost, fn_cost, floor=0.0), "f1", of_classes)


def _savings(formula: Goal | None) -> Definition:
    return Definition("savings", formula, "savings", span=(-math.inf, 1))


BY_NAME = {
    "mcc": Definition(
        "MCC", Goal(MCC, floor=0.0), "mcc", Totals.mcc, span=(-1, 1), is_symmetric=True
    ),
    "f1": _f_score(1.0),
    "balanced_accuracy": Definition(
        "balanced_accuracy",
        Goal(BALANCED_ACCURACY, floor=0.5),
        "balanced_accuracy",
        Totals.balanced_accuracy,
        is_symmetric=True,
    ),
    # Recall minus FPR. With the same formula it gets the same cut, also when that is smoothed.
    "ks": Definition(
        "KS",
        Goal(BALANCED_ACCURACY, floor=0.5),
        "ks",
        span=(-1, 1),
        is_symmetric=True,
        reported=lambda balanced_accuracy: 2 * balanced_accuracy - 1,
    ),
    "recall": Definition(
        "recall",
        Goal(F_BETA, fp_cost=0.0, fn_cost=1.0, floor=0.0),
        "recall",
        held_back_by=("min_precision", "max_fpr", "max_flagged"),
        runs_away="flagging every row has a recall of 1",
    ),
    "precision": Definition(
        "precision",
        Goal(F_BETA, fp_cost=1.0, fn_cost=0.0, floor=0.0, lowest_wins=True),
        "precision",
        held_back_by=("min_recall",),
        runs_away="flagging only the highest few rows is the most precise",
    ),
}
SYMMETRIC_NAMES = frozenset(each.name for each in BY_NAME.values() if each.is_symmetric)


def definition_of(objective: Objective) -> Definition:
    if isinstance(objective, str) and objective in BY_NAME:
        return BY_NAME[objective]
    if isinstance(objective, FBeta):
        return _f_score(float(objective.beta))
    if isinstance(objective, Cost):
        if np.ndim(objective.fp) or np.ndim(objective.fn):  # The amounts go into the weights.
            return _savings(Goal(SAVINGS, 1.0, 1.0))
        fp, fn = cast(float, objective.fp), cast(float, objective.fn)
        return _savings(Goal(SAVINGS, fp / max(fp, fn), fn / max(fp, fn)))
    if isinstance(objective, CostMatrix):  # For two classes, `Choice.for_classes` makes it a Cost.
        return _savings(None)._replace(is_symmetric=True)
    raise (ValueError if isinstance(objective, str) else TypeError)(
        f"objective must be one of {list(BY_NAME)}, FBeta(beta), Cost(fp, fn) or "
        f"CostMatrix(costs), but got {objective!r}."
    )
