"""The objectives, and the keywords that say how a threshold is chosen."""

import math
from dataclasses import dataclass
from functools import cached_property, lru_cache
from typing import Any, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike

from .._engine.objective import BALANCED_ACCURACY, F_BETA, MCC, SAVINGS, Goal, Limits
from .._types import Array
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


Objective: TypeAlias = str | FBeta | Cost

# Each objective's logged name and its formula. The floor is the value of flagging nothing.
_BY_NAME = {
    "mcc": ("MCC", Goal(MCC, floor=0.0)),
    "f1": ("F1", Goal(F_BETA, 0.5, 0.5, floor=0.0)),
    "balanced_accuracy": ("balanced_accuracy", Goal(BALANCED_ACCURACY, floor=0.5)),
    "recall": ("recall", Goal(F_BETA, fp_cost=0.0, fn_cost=1.0, floor=0.0)),
    "precision": ("precision", Goal(F_BETA, fp_cost=1.0, fn_cost=0.0, floor=0.0, lowest_wins=True)),
}


def _name_and_formula(objective: Objective) -> tuple[str, Goal]:
    if isinstance(objective, str):
        return _BY_NAME[objective]
    if isinstance(objective, FBeta):
        beta = float(objective.beta)
        fp_cost, fn_cost = 1 / (1 + beta * beta), 1 / (1 + 1 / beta / beta)
        return f"F{beta:g}", Goal(F_BETA, fp_cost, fn_cost, floor=0.0)
    if np.ndim(objective.fp) or np.ndim(objective.fn):  # The amounts go into the weights.
        return "savings", Goal(SAVINGS, 1.0, 1.0)
    fp, fn = cast(float, objective.fp), cast(float, objective.fn)
    return "savings", Goal(SAVINGS, fp / max(fp, fn), fn / max(fp, fn))


@dataclass(frozen=True)
class Choice:
    """How a threshold is chosen. Make one with `read_choice`."""

    objective: Objective = "mcc"
    smooth: bool = False
    prevalence: float | None = None
    given_limits: tuple[tuple[str, float], ...] = ()

    @cached_property
    def name(self) -> str:
        """What the objective is logged as."""
        return _name_and_formula(self.objective)[0]

    @cached_property
    def formula(self) -> Goal:
        """The objective alone, for counts that have been reweighed already."""
        return _name_and_formula(self.objective)[1]

    @cached_property
    def limits(self) -> Limits | None:
        return Limits(**dict(self.given_limits)) if self.given_limits else None

    @cached_property
    def goal(self) -> Goal:
        """What the engine takes. With limits, a cut must also beat flagging nothing."""
        goal = self.formula._replace(prevalence=self.prevalence or 0.0)
        if self.limits is None:
            return goal._replace(floor=-math.inf)
        return goal._replace(is_limited=True, limits=self.limits)

    @cached_property
    def may_flag_nothing(self) -> bool:
        """Whether that is an answer. Its precision and recall are 0."""
        limits = self.goal.limits
        return isinstance(self.objective, Cost) and limits.min_precision == limits.min_recall == 0

    @cached_property
    def favours_a_class(self) -> bool:
        """Whether it matters which class is the positive one."""
        is_symmetric = self.objective in ("mcc", "balanced_accuracy")
        return self.limits is not None or self.prevalence is not None or not is_symmetric

    @cached_property
    def has_amounts(self) -> bool:
        cost = self.objective
        return isinstance(cost, Cost) and bool(np.ndim(cost.fp) or np.ndim(cost.fn))

    def amounts(self, labels: Array) -> Array:
        """What a wrong decision on each row costs."""
        assert isinstance(self.objective, Cost)
        for name, cost in vars(self.objective).items():
            if np.ndim(cost) and len(cost) != len(labels):
                raise ValueError(
                    f"y_true has {len(labels)} rows but Cost's {name} has {len(cost)}. Pass one "
                    "amount for each row, or one number for all."
                )
        return np.asarray(np.where(labels > 0, self.objective.fn, self.objective.fp), np.float64)

    def options(self) -> dict[str, Any]:
        """The keywords that differ from the defaults."""
        given = {"objective": self.objective, "smooth": self.smooth, "prevalence": self.prevalence}
        changed = {name: value for name, value in given.items() if value != getattr(Choice, name)}
        return changed | dict(self.given_limits)

    def to_fields(self) -> dict[str, Any]:
        """The options as plain data."""
        if isinstance(self.objective, str):
            return self.options()
        numbers = {name: np.asarray(value).tolist() for name, value in vars(self.objective).items()}
        return self.options() | {"objective": numbers}


def choice_from_fields(fields: dict[str, Any]) -> Choice:
    if isinstance(numbers := fields.get("objective"), dict):
        fields = {**fields, "objective": FBeta(**numbers) if "beta" in numbers else Cost(**numbers)}
    return read_choice(**fields)


def read_choice(
    objective: Objective = "mcc",
    smooth: bool = False,
    prevalence: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_flagged: float | None = None,
) -> Choice:
    """Check the keywords of every function that tunes a threshold."""
    if not isinstance(smooth, bool | np.bool_):
        raise TypeError(f"smooth must be True or False, but got {smooth!r}.")
    limits = min_precision, min_recall, max_fpr, max_flagged
    given = [
        (name, _read_share(name, limit))
        for name, limit in zip(Limits._fields, limits, strict=True)
        if limit is not None
    ]
    choice = _read(objective, bool(smooth), prevalence, tuple(given))
    limited = choice.goal.limits
    if choice.objective == "recall" and limited._replace(min_recall=0) == Limits():
        raise ValueError(
            'objective="recall" needs a limit that holds it back, since flagging every row has a '
            "recall of 1. Add min_precision, max_fpr or max_flagged."
        )
    if choice.objective == "precision" and limited.min_recall == 0:
        raise ValueError(
            'objective="precision" needs a limit that holds it back, since flagging only the '
            "highest few rows is the most precise. Add min_recall."
        )
    return choice


def read_class_choice(objective: Objective, smooth: bool) -> Choice:
    """Check the keywords of a function that takes several classes."""
    require_class_choice(read_measure(objective, None))
    return read_choice(objective, smooth)


def require_class_choice(choice: Choice) -> None:
    refused = [name for name in choice.options() if name not in ("objective", "smooth")]
    if isinstance(choice.objective, Cost) or choice.objective in ("recall", "precision"):
        refused.append("Cost" if choice.name == "savings" else f"objective={choice.objective!r}")
    if refused:
        raise ValueError(
            f"{' and '.join(refused)} can only serve a binary problem, and this is a multiclass "
            'one. Use "mcc", "f1", an FBeta or "balanced_accuracy" without limits. Or take one '
            "class against the rest: y == that_class, with that class's scores."
        )


def read_measure(objective: Objective, prevalence: float | None) -> Choice:
    """Check the keywords of a function that measures given cuts, where no limit is needed."""
    return _read(objective, False, prevalence, ())


def _read(objective: Any, smooth: bool, prevalence: Any, limits: tuple[Any, ...]) -> Choice:
    if not isinstance(objective, FBeta | Cost):
        if not isinstance(objective, str) or objective.lower() not in _BY_NAME:
            raise (ValueError if isinstance(objective, str) else TypeError)(
                f"objective must be one of {list(_BY_NAME)}, FBeta(beta) or Cost(fp, fn), but got "
                f"{objective!r}."
            )
        objective = objective.lower()
    if prevalence is not None:
        prevalence = _read_share("prevalence", prevalence)
        if prevalence in (0, 1):
            raise ValueError(
                f"prevalence must lie strictly between 0 and 1, but got {prevalence!r}. It is the "
                "share of positives among the rows that the model will meet."
            )
    return (_shared if isinstance(objective, str) else Choice)(
        objective, smooth, prevalence, limits
    )


# Working out a choice's goal takes as long as searching a thousand rows.
_shared = lru_cache(maxsize=64)(Choice)


def _read_share(name: str, share: float) -> float:
    if not is_real(share):
        raise TypeError(f"{name} must be a number between 0 and 1 or None, but got {share!r}.")
    if not 0 <= share <= 1:
        raise ValueError(
            f"{name} must be a share between 0 and 1, but got {share!r}. Write 5% as 0.05."
        )
    return float(share)
