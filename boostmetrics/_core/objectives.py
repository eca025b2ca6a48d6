"""The keywords that say how a threshold is chosen: an objective, limits and smoothing."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from typing import Any

import numpy as np

from .._engine.objective import Goal, Limits
from .._types import Array, Label
from .cost_matrix import CostMatrix
from .definitions import BY_NAME, Cost, Definition, FBeta, definition_of
from .definitions import Objective as Objective
from .inputs import is_real
from .labels import Pair, are_numbered, read_labels


@dataclass(frozen=True)
class Choice:
    """How a threshold is chosen. Make one with `read_choice`."""

    objective: Objective = "mcc"
    smooth: bool = False
    prevalence: float | None = None
    given_limits: tuple[tuple[str, float], ...] = ()

    def for_classes(self, classes: Sequence[Label], positive: int | None = None) -> "Choice":
        """The choice for rows of these classes. Of two, the one at `positive` is flagged.

        Only a `CostMatrix` depends on them, and it cannot be used before this call.
        """
        if not isinstance(self.objective, CostMatrix):
            return self
        costs = self.objective._of_mistakes(classes)
        if len(classes) > 2:
            return replace(self, objective=CostMatrix(costs))
        assert positive is not None
        negative = 1 - positive
        return replace(self, objective=Cost(costs[negative, positive], costs[positive, negative]))

    def for_pair(self, pair: Pair, order: Sequence[Label] | None = None) -> "Choice":
        """`for_classes` for a negative and a positive label. Their `order` is by default sorted."""
        if not isinstance(self.objective, CostMatrix):
            return self
        classes = order or _in_order(pair, self.objective.labels)
        return self.for_classes(classes, classes.index(pair[1]))

    @cached_property
    def definition(self) -> Definition:
        return definition_of(self.objective)

    @cached_property
    def name(self) -> str:
        """What the objective is logged as."""
        return self.definition.name

    @cached_property
    def formula(self) -> Goal:
        """The objective alone, for counts that have been reweighed already."""
        assert self.definition.formula is not None, "for_classes comes first"
        return self.definition.formula

    @property
    def costs(self) -> Array | None:
        """Those of a `CostMatrix`, in the order of the columns."""
        if not isinstance(self.objective, CostMatrix):
            return None
        assert self.objective.labels is None, "for_classes comes first"
        return self.objective.costs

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
        is_symmetric = self.definition.is_symmetric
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
        arguments = {
            name: np.array(value, object).tolist() for name, value in vars(self.objective).items()
        }
        return self.options() | {"objective": arguments}


def _in_order(pair: Pair, listed: Sequence[Label] | None) -> Sequence[Label]:
    """Two classes, sorted. `listed` may supply a negative label that the rows lack."""
    negative, positive = pair
    if negative is not None:
        return read_labels(np.array(pair, object)).classes
    if listed is not None and len(listed) == 2 and positive in listed:
        return listed
    if listed is None and not are_numbered([positive]):
        raise ValueError(
            f"y_true has only the label {positive!r}, which does not tell its place in the "
            "CostMatrix. Give the matrix its labels=."
        )
    return (positive, 1) if positive == 0 else (0, positive)


def choice_from_fields(fields: dict[str, Any]) -> Choice:
    if isinstance(arguments := fields.get("objective"), dict):
        kinds = {("beta",): FBeta, ("fn", "fp"): Cost, ("costs", "labels"): CostMatrix}
        kind = kinds[tuple(sorted(arguments))]
        fields = {**fields, "objective": kind(**arguments)}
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
    needed, unlimited = choice.definition.held_back_by, Limits()._asdict()
    if needed and not any(name in needed and limit != unlimited[name] for name, limit in given):
        raise ValueError(
            f'objective="{choice.objective}" needs a limit that holds it back, since '
            f"{choice.definition.runs_away}. Add {_either(needed)}."
        )
    return choice


def read_class_choice(objective: Objective, smooth: bool) -> Choice:
    """Check the keywords of a function that takes several classes."""
    require_class_choice(read_measure(objective, None))
    return read_choice(objective, smooth)


def require_class_choice(choice: Choice) -> None:
    refused = [name for name in choice.options() if name not in ("objective", "smooth")]
    if choice.definition.of_classes is None and not isinstance(choice.objective, CostMatrix):
        is_named = isinstance(choice.objective, str)
        refused.append(
            f"objective={choice.objective!r}" if is_named else type(choice.objective).__name__
        )
    if refused:
        names = [f'"{name}"' for name, each in BY_NAME.items() if each.of_classes]
        raise ValueError(
            f"{' and '.join(refused)} can only serve a binary problem, and this is a multiclass "
            f"one. Use {_either([*names, 'an FBeta', 'a CostMatrix'])} without limits. Or take one "
            "class against the rest: y == that_class, with that class's scores."
        )


def _either(options: Sequence[str]) -> str:
    *first, last = options
    return f"{', '.join(first)} or {last}" if first else last


def read_measure(objective: Objective, prevalence: float | None) -> Choice:
    """Check the keywords of a function that measures given cuts, where no limit is needed."""
    return _read(objective, False, prevalence, ())


def _read(objective: Any, smooth: bool, prevalence: Any, limits: tuple[Any, ...]) -> Choice:
    if isinstance(objective, str) and objective.lower() in BY_NAME:
        objective = objective.lower()
    definition_of(objective)  # An unknown one raises.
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
