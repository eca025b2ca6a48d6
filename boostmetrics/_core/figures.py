"""The figures of a confusion table, for points, curves and evaluations alike."""

from collections.abc import Callable
from typing import Any, NamedTuple, overload

import numpy as np
from numpy.typing import ArrayLike

from .._engine.objective import Goal, value_and_error
from .._types import Array

COUNTS = ("tp", "fp", "fn", "tn")

# Each rate is a part over that part and a rest. These give the two, from tp, fp, fn and tn.
RATES: dict[str, Callable[[Any, Any, Any, Any], tuple[Any, Any]]] = {
    "precision": lambda tp, fp, fn, tn: (tp, fp),
    "recall": lambda tp, fp, fn, tn: (tp, fn),
    "fpr": lambda tp, fp, fn, tn: (fp, tn),
    "specificity": lambda tp, fp, fn, tn: (tn, fp),
    "f1": lambda tp, fp, fn, tn: (tp, (fp + fn) / 2),
    "accuracy": lambda tp, fp, fn, tn: (tp + tn, fp + fn),
    "flagged": lambda tp, fp, fn, tn: (tp + fp, fn + tn),
}


def rate(name: str, tp: Any, fp: Any, fn: Any, tn: Any) -> Any:
    """One of the `RATES`, for scalars or arrays. It is 0 where its denominator is."""
    return share(*RATES[name](tp, fp, fn, tn))


def share(part: Any, rest: Any) -> Any:
    whole = part + rest
    return part / (whole + (whole == 0))


@overload
def mcc(tp: float, tn: float, fp: float, fn: float) -> float: ...
@overload
def mcc(tp: ArrayLike, tn: ArrayLike, fp: ArrayLike, fn: ArrayLike) -> Array: ...
def mcc(tp: ArrayLike, tn: ArrayLike, fp: ArrayLike, fn: ArrayLike) -> float | Array:
    """The Matthews correlation coefficient of four confusion counts.

    Parameters
    ----------
    tp, tn, fp, fn : scalar or array-like
        Counts or sums of weights, finite and not negative. Arrays broadcast.

    Returns
    -------
    float or numpy.ndarray
        In [-1, 1], and 0 where a row or a column of the confusion table is empty.

    Examples
    --------
    >>> mcc(tp=60, tn=60, fp=20, fn=20)
    0.5
    """
    counts = []
    for name, values in zip(COUNTS, (tp, fp, fn, tn), strict=True):
        count = np.ma.filled(np.asanyarray(values, dtype=np.float64), np.nan)
        valid = (count >= 0) & (count < np.inf)
        if not valid.all():
            raise ValueError(
                f"{name} must be a finite count that is not negative, but got {count[~valid][0]}."
            )
        counts.append(count)
    largest = np.maximum(np.maximum(counts[0], counts[1]), np.maximum(counts[2], counts[3]))
    with np.errstate(under="ignore"):  # Scaled as in `Goal.fitted`, but each table for itself.
        shift = 250 - np.frexp(largest)[1]
        value, _ = value_and_error(Goal(), *(np.ldexp(count, shift) for count in counts))
    value = np.clip(value, -1.0, 1.0)
    return np.asarray(value) if value.ndim else float(value)


def value_at(goal: Goal, tp: float, fp: float, fn: float, tn: float) -> float:
    """The objective's value for these counts as they are. `goal` must have no prevalence."""
    tp, fp, fn, tn = float(tp), float(fp), float(fn), float(tn)
    # Only the sizes matter here, and halves cannot overflow when they are added.
    value, _ = value_and_error(goal.fitted(max(tp, fn) / 2, max(fp, tn) / 2), tp, fp, fn, tn)
    return min(float(value), 1.0)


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
        value = np.clip(covariance * (whole > 0) / (whole + (whole == 0)), -1, 1)
        # Rounding must not keep perfect decisions from scoring exactly 1.
        return np.where((whole > 0) & (self.right == self.true).all(axis=-1), 1.0, value)

    def f_score(self, fp_cost: float = 0.5, fn_cost: float = 0.5) -> Any:
        """The mean over the classes that occur or are decided, as in scikit-learn."""
        right, true, decided = self.shares()
        whole = fp_cost * decided + fn_cost * true
        return _mean(right / (whole + (whole == 0)), true + decided > 0)

    def balanced_accuracy(self) -> Any:
        return _mean(self.right / (self.true + (self.true == 0)), self.true > 0)


def _others(shares: Array) -> Array:
    """For each class, the sum of the other classes' shares."""
    is_major = shares > 0.5
    return np.where(is_major, (shares * ~is_major).sum(axis=-1, keepdims=True), 1 - shares)


def _mean(values: Array, counts: Array) -> Any:
    return np.minimum(values.sum(axis=-1) / np.maximum(counts.sum(axis=-1), 1), 1)
