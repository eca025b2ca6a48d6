"""What `evaluate` and `compare` return."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import Any

import numpy as np

from .._types import Array
from .base_result import Result
from .printout import as_html, as_text, of_comparison, of_evaluation


@dataclass(frozen=True, eq=False)
class Evaluation(Result["Evaluation"]):
    """The figures of decisions, with their intervals. An undefined one is NaN.

    Attributes
    ----------
    values, intervals : dict
        A number, and ``(low, high)``, for each of ``value`` (the objective's), ``mcc``,
        ``precision``, ``recall``, ``fpr``, ``specificity``, ``f1``, ``accuracy`` and ``flagged``,
        and under a `Cost` for the total ``cost``. With more classes the keys are ``value``,
        ``mcc``, ``f1`` (macro), ``balanced_accuracy`` and ``accuracy``, and under a `CostMatrix`
        the total ``cost`` beyond that of the right decisions.
    objective : str
        The name of what ``value`` holds.
    confidence : float
    labels : tuple
        In the order of `confusion`. None stands for the other classes, or for an unknown label.
    n_rows : int
        Whatever their weights. None if an earlier release stored the result without it.
    segments : mapping
        An `Evaluation` for each value of `by`, in sorted order. Missing ones come last, as None.
    classes : mapping
        With three or more classes, an `Evaluation` of each label against the rest. Under a
        `CostMatrix`, their ``value`` is the MCC.
    """

    _FORMAT, _FIGURE = "evaluation", "value"

    values: dict[str, float]
    # The table in sparse form: true classes, decisions and totals. Dense tables for many segments
    # would fill the memory.
    _cells: tuple[Array, Array, Array] = field(repr=False)

    @cached_property
    def confusion(self) -> Array:
        """A row for each true class. With two classes it is ``[[tn, fp], [fn, tp]]``."""
        true, decided, totals = self._cells
        table = np.zeros((len(self.labels),) * 2, totals.dtype)
        table[true, decided] = totals
        table.setflags(write=False)
        return table

    def __str__(self) -> str:
        return as_text(of_evaluation(self))

    def _repr_html_(self) -> str:
        return as_html(of_evaluation(self))


@dataclass(frozen=True, eq=False)
class Comparison(Result["Comparison"]):
    """How two models' decisions on the same rows differ: `y_pred` minus `y_baseline`.

    Attributes
    ----------
    differences, intervals : dict
        With the keys of an `Evaluation`. For ``cost`` and ``fpr``, lower is better.
    new, baseline : Evaluation
        Each model's own. None if an earlier release stored the result without them.
    segments, classes
        A `Comparison` for each value of `by`, and for each of three or more classes.
    objective, confidence, labels, n_rows
        As in `Evaluation`.
    """

    _FORMAT, _FIGURE = "comparison", "difference"

    differences: dict[str, float]
    new: Evaluation | None = field(repr=False)
    baseline: Evaluation | None = field(repr=False)

    @property
    def _models(self) -> dict[str, Result[Any]]:
        return {"new": self.new, "baseline": self.baseline} if self.new and self.baseline else {}

    def __str__(self) -> str:
        return as_text(of_comparison(self))

    def _repr_html_(self) -> str:
        return as_html(of_comparison(self))
