"""A threshold with its confusion counts, and the MCC of four counts."""

import json
import math
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Protocol, TypeVar, cast

import numpy as np
from numpy.typing import ArrayLike

from .._engine.objective import Goal, value_and_error
from .._types import Array
from .inputs import as_numbers, read_column, require_no_nan
from .slips import explain
from .storage import read_number, reading, stamp, write_number

COUNTS = ("tp", "fp", "fn", "tn")
RATES = ("mcc", "precision", "recall", "fpr", "f1", "flagged")

_MCC = Goal()
_OPTIONAL_NUMBERS = ("value", "safe_threshold")
_NUMPY_FLOATS: dict[str, Any] = {"float32": np.float32, "float64": np.float64}


def _labels_for_counts(*arguments: Any, **keywords: Any) -> str | None:
    if len(arguments) in (0, 2) and (arguments or keywords) and not keywords.keys() & {*COUNTS}:
        return (
            "mcc takes the four counts tp, tn, fp and fn. For labels and decisions, call "
            "evaluate(y_true, y_pred), and for labels and scores best_threshold(y_true, y_score). "
            "A training's metric is mcc_eval, from boostmetrics.xgboost, .lightgbm or .catboost."
        )
    return None


@explain(_labels_for_counts)
def mcc(tp: ArrayLike, tn: ArrayLike, fp: ArrayLike, fn: ArrayLike) -> Any:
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
        value, _ = value_and_error(_MCC, *(np.ldexp(count, shift) for count in counts))
    value = np.clip(value, -1.0, 1.0)
    return value if value.ndim else float(value)


def value_at(goal: Goal, tp: float, fp: float, fn: float, tn: float) -> float:
    """The objective's value for these counts as they are. `goal` must have no prevalence."""
    tp, fp, fn, tn = float(tp), float(fp), float(fn), float(tn)
    # Only the sizes matter here, and halves cannot overflow when they are added.
    value, _ = value_and_error(goal.fitted(max(tp, fn) / 2, max(fp, tn) / 2), tp, fp, fn, tn)
    return min(float(value), 1.0)


def rate(part: Any, rest: Any) -> Any:
    """`part / (part + rest)`, or 0 where both are 0. For scalars or arrays."""
    whole = part + rest
    return part / (whole + (whole == 0))


def flag(scores: Array, threshold: float) -> Array:
    # Against float32 scores, a threshold beyond float32 rightly acts as an infinite one.
    with np.errstate(over="ignore"):
        return scores >= threshold


class Point(Protocol):
    """All that training and serving know of a point, whatever the number of classes."""

    _on_margins: bool
    _VERSION_OF_HOLDERS: int  # The first version of a record, or of a logger, that can hold it.

    @property
    def objective(self) -> str: ...
    @property
    def value(self) -> float: ...
    def predict(self, y_score: ArrayLike) -> Array: ...
    def to_dict(self) -> dict[str, Any]: ...

    def _fields(self) -> dict[str, Any]:
        """The stored form."""

    def _table(self) -> Array:
        """The confusion table, with a row for each true class."""

    def _where(self, style: str = "") -> str:
        """For a line of the log, such as "threshold 0.3"."""

    def _columns(self) -> dict[str, Any]:
        """For a row of the logger's table."""


AnyPoint = TypeVar("AnyPoint")


@dataclass(frozen=True, init=False)
class OperatingPoint:
    """A threshold, and what flagging the rows with ``score >= threshold`` did.

    Attributes
    ----------
    threshold : float
    tp, fp, fn, tn : int or float
        Numbers of rows, or sums of their weights. A rate whose denominator is 0 is 0.
    objective : str
        The logged name of what the threshold was tuned for.

    Examples
    --------
    >>> point = OperatingPoint(threshold=0.25, tp=8, fp=4, fn=2, tn=86)
    >>> print(point)
    threshold 0.25, MCC 0.6975
                  flagged  not flagged
    positive         TP 8         FN 2
    negative         FP 4        TN 86
    precision 0.6667, recall 0.8, FPR 0.04444, flagged 12%
    >>> point.predict([0.1, 0.25, 0.9]).tolist()
    [0, 1, 1]
    >>> OperatingPoint.from_json(point.to_json()) == point
    True
    """

    threshold: float
    tp: float
    fp: float
    fn: float
    tn: float

    # The keywords of `__init__` are not dataclass fields. So they stay out of ==, hash, repr and
    # `astuple`, and `dataclasses.replace` drops them, as they would not fit a new threshold.
    objective = "MCC"
    # What `attach` must know, where it is known: that the scores were margins, and whose they were.
    _on_margins = False
    _pos_label = cast(object, None)  # An annotation would make it a field.
    _VERSION_OF_HOLDERS = 2

    def __init__(
        self,
        threshold: float,
        tp: float,
        fp: float,
        fn: float,
        tn: float,
        *,
        objective: str = "MCC",
        value: float | None = None,
        safe_threshold: float | None = None,
    ) -> None:
        fields = vars(self)
        fields.update(threshold=threshold, tp=tp, fp=fp, fn=fn, tn=tn)
        fields.update(objective=objective)
        if value is not None:
            fields["value"] = value
        if safe_threshold is not None:
            fields["safe_threshold"] = safe_threshold

    @cached_property
    def value(self) -> float:
        """The objective's value at this cut. Higher is always better."""
        return self.mcc

    @cached_property
    def safe_threshold(self) -> float:
        """Midway between `threshold` and the next lower score that was seen.

        Cut here in another runtime, so that its rounding changes no decision on those rows. It is
        `threshold` where no lower score is known, or no float of the scores' type lies between.
        """
        return self.threshold

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient."""
        return max(value_at(_MCC, self.tp, self.fp, self.fn, self.tn), -1.0)

    @property
    def precision(self) -> float:
        """The share of the flagged rows that are positive."""
        return float(rate(self.tp, self.fp))

    @property
    def recall(self) -> float:
        """The share of the positive rows that are flagged."""
        return float(rate(self.tp, self.fn))

    @property
    def fpr(self) -> float:
        """The share of the negative rows that are flagged."""
        return float(rate(self.fp, self.tn))

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return float(rate(self.tp, (self.fp + self.fn) / 2))

    @property
    def flagged(self) -> float:
        """The share of all rows that are flagged."""
        return float(rate(self.tp + self.fp, self.fn + self.tn))

    def predict(self, y_score: ArrayLike) -> Array:
        """1 for each score at or above the threshold, otherwise 0."""
        scores = as_numbers(read_column(y_score, "y_score"), "y_score")
        require_no_nan(scores)
        return flag(scores, self.threshold).astype(np.int64)

    def to_dict(self) -> dict[str, Any]:
        """The thresholds, the counts and the rates, so that a list of points makes a table."""
        names = "threshold", "safe_threshold", "objective", "value", *COUNTS, *RATES
        return {name: getattr(self, name) for name in names}

    def to_json(self) -> str:
        """The point as versioned JSON that holds every float exactly."""
        return json.dumps(stamp("point", self._fields()), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "OperatingPoint":
        """Read what `to_json` wrote. Raises `ValueError` for damaged or newer data."""
        with reading("point", text) as fields:
            return cls._from_fields(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles use the versioned format too. Copies come this way, and need no JSON.
        return OperatingPoint.from_json, (stamp("point", self._fields()),)

    def __str__(self) -> str:
        tp, fp, fn, tn = (f"{name.upper()} {format_count(getattr(self, name))}" for name in COUNTS)
        width = max(11, *map(len, (tp, fp, fn, tn))) + 2
        tuned_for = "" if self.objective == "MCC" else f"{self.objective} {self.value:.4f}, "
        return (
            f"threshold {self.threshold}, {tuned_for}MCC {self.mcc:.4f}\n"
            f"{'':8}{'flagged':>{width}}{'not flagged':>{width}}\n"
            f"positive{tp:>{width}}{fn:>{width}}\n"
            f"negative{fp:>{width}}{tn:>{width}}\n"
            f"precision {self.precision:.4g}, recall {self.recall:.4g}, FPR {self.fpr:.4g}, "
            f"flagged {100 * self.flagged:.4g}%"
        )

    # The rest is the `Point` protocol.

    def _fields(self) -> dict[str, Any]:
        """The point as plain data, with Python numbers in place of NumPy's."""
        values = {name: getattr(self, name) for name in ("threshold", *COUNTS, *_OPTIONAL_NUMBERS)}
        fields: dict[str, Any] = {
            name: write_number(value.item() if isinstance(value, np.generic) else value)
            for name, value in values.items()
        }
        fields["objective"] = self.objective
        if self._on_margins:
            fields["on_margins"] = True
        if self._pos_label is not None:
            fields["pos_label"] = self._pos_label
        # NumPy rounds a Python float to the scores' type before it compares, but not its own.
        if type(self.threshold) in _NUMPY_FLOATS.values():
            fields["threshold_type"] = type(self.threshold).__name__
        return fields

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> "OperatingPoint":
        """Version 1 has only the threshold and the counts."""
        threshold, *counts = (read_number(fields[name]) for name in ("threshold", *COUNTS))
        if not all(0 <= count < math.inf for count in counts):
            raise ValueError(f"the counts {counts} are not all finite and 0 or more")
        more: dict[str, Any] = {
            name: read_number(fields[name]) for name in _OPTIONAL_NUMBERS if name in fields
        }
        if more.get("safe_threshold", threshold) > threshold:
            raise ValueError("its safe_threshold is above its threshold")
        objective, on_margins = fields.get("objective", "MCC"), fields.get("on_margins", False)
        if not (isinstance(objective, str) and isinstance(on_margins, bool)):
            raise ValueError("its objective or its scale is invalid")
        if "threshold_type" in fields:
            threshold = _NUMPY_FLOATS[fields["threshold_type"]](threshold)
        point = OperatingPoint(threshold, *counts, objective=objective, **more)
        return labelled(altered(point, _on_margins=on_margins), fields.get("pos_label"))

    def _table(self) -> Array:
        return np.array([[self.tn, self.fp], [self.fn, self.tp]])

    def _where(self, style: str = "") -> str:
        return f"threshold {self.threshold:{style}}"

    def _columns(self) -> dict[str, Any]:
        names = "threshold", "mcc", *COUNTS, *RATES[1:], "objective", "value"
        return {name: getattr(self, name) for name in names}


def format_count(count: float) -> str:
    return f"{count:,.0f}" if count == int(count) and count < 1e15 else f"{count:,.6g}"


def altered(point: AnyPoint, **changes: Any) -> AnyPoint:
    """Like `dataclasses.replace`, but it keeps what the point knows beside its fields."""
    twin = object.__new__(type(point))
    vars(twin).update(vars(point), **changes)
    return twin


def in_mid_gap(point: OperatingPoint) -> OperatingPoint:
    """The same counts, from a threshold midway to the next lower score."""
    middle = point.safe_threshold
    if not middle < point.threshold:
        return point
    return altered(point, threshold=middle, safe_threshold=middle - (point.threshold - middle) / 2)


def labelled(point: OperatingPoint, pos_label: object) -> OperatingPoint:
    """The point, with a note of its positive label if JSON can hold that."""
    label = pos_label.item() if isinstance(pos_label, np.generic) else pos_label
    return altered(point, _pos_label=label) if isinstance(label, str | int | float) else point
