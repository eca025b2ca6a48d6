"""The measures of a confusion table of several classes, and printing such tables."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._engine.objective import BALANCED_ACCURACY, F_BETA, Goal
from .._types import Array


class Totals(NamedTuple):
    """What the measures need of a table. The last axis is the class, so tables can be stacked."""

    right: Array
    true: Array
    decided: Array

    @classmethod
    def of(cls, table: Array) -> "Totals":
        return cls(table.diagonal(), table.sum(axis=1), table.sum(axis=0))

    def shares(self) -> "Totals":
        whole = self.true.sum(axis=-1, keepdims=True)
        return Totals(*(part / (whole + (whole == 0)) for part in self))

    def mcc(self) -> Any:
        """Gorodkin's, as in scikit-learn."""
        right, true, decided = self.shares()
        # Each class against the rest. `1 - (true**2).sum()` cancels if one class is nearly all.
        spreads = [(each * _others(each)).sum(axis=-1) for each in (true, decided)]
        missed, false = np.maximum(true - right, 0), np.maximum(decided - right, 0)
        covariance = (right * (_others(true) - false) - missed * false).sum(axis=-1)
        whole = np.sqrt(spreads[0]) * np.sqrt(spreads[1])
        return np.clip(covariance * (whole > 0) / (whole + (whole == 0)), -1, 1)

    def f_score(self, fp_cost: float = 0.5, fn_cost: float = 0.5) -> Any:
        """The mean over the classes that occur or are decided, as in scikit-learn."""
        right, true, decided = self.shares()
        whole = fp_cost * decided + fn_cost * true
        return _mean(right / (whole + (whole == 0)), true + decided > 0)

    def balanced_accuracy(self) -> Any:
        return _mean(self.right / (self.true + (self.true == 0)), self.true > 0)

    def value(self, goal: Goal) -> Any:
        if goal.kind == F_BETA:
            return self.f_score(goal.fp_cost, goal.fn_cost)
        return self.balanced_accuracy() if goal.kind == BALANCED_ACCURACY else self.mcc()


def _others(shares: Array) -> Array:
    """For each class, the sum of the other classes' shares."""
    is_major = shares > 0.5
    return np.where(is_major, (shares * ~is_major).sum(axis=-1, keepdims=True), 1 - shares)


def _mean(values: Array, counts: Array) -> Any:
    return np.minimum(values.sum(axis=-1) / np.maximum(counts.sum(axis=-1), 1), 1)


def printable(name: object) -> str:
    """A user's label or name, which must not break a line or steer a terminal."""
    return text if (text := str(name)).isprintable() else repr(text)


def aligned(rows: Sequence[Sequence[str]]) -> str:
    """The first column is set to the left, and the others to the right."""
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(
        "  ".join([first.ljust(widths[0]), *map(str.rjust, rest, widths[1:])]).rstrip()
        for first, *rest in rows
    )
