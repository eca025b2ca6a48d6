"""A threshold with its confusion counts, and the MCC of four counts."""

import json
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from ._engine.formula import mcc_and_error, stretch_for
from ._inputs import as_numbers, read_column, require_no_nan
from ._storage import read_number, reading, stamp, write_number
from ._types import Array

COUNTS = ("tp", "fp", "fn", "tn")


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
    with np.errstate(under="ignore"):
        value, _ = mcc_and_error(counts[0], counts[1], counts[2], counts[3], stretch_for(largest))
    value = np.clip(value, -1.0, 1.0)
    return value if value.ndim else float(value)


def rate(part: Any, rest: Any) -> Any:
    """`part / (part + rest)`, or 0 where both are 0. For scalars or arrays."""
    whole = part + rest
    return part / (whole + (whole == 0))


def flag(scores: Array, threshold: float) -> Array:
    # Against float32 scores, a threshold beyond float32 rightly acts as an infinite one.
    with np.errstate(over="ignore"):
        return scores >= threshold


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold, and what flagging the rows with ``score >= threshold`` did.

    Attributes
    ----------
    threshold : float
    tp, fp, fn, tn : int or float
        Numbers of rows, or sums of their weights. A rate whose denominator is 0 is 0.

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

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient."""
        counts = float(self.tp), float(self.fp), float(self.fn), float(self.tn)
        largest = max(counts)
        is_moderate = largest < 1e50 and min(filter(None, counts), default=1) > 1e-50
        value, _ = mcc_and_error(*counts, 1.0 if is_moderate else float(stretch_for(largest)))
        return min(max(float(value), -1.0), 1.0)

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

    def to_json(self) -> str:
        """The point as versioned JSON that holds every float exactly."""
        return json.dumps(stamp("point", point_fields(self)), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "OperatingPoint":
        """Read what `to_json` wrote. Raises `ValueError` for damaged or newer data."""
        with reading("point", text) as fields:
            return point_from_fields(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles use the versioned format too. Copies come this way, and need no JSON.
        return OperatingPoint.from_json, (stamp("point", point_fields(self)),)

    def __str__(self) -> str:
        tp, fp, fn, tn = (f"{name.upper()} {format_count(getattr(self, name))}" for name in COUNTS)
        width = max(11, *map(len, (tp, fp, fn, tn))) + 2
        return (
            f"threshold {self.threshold}, MCC {self.mcc:.4f}\n"
            f"{'':8}{'flagged':>{width}}{'not flagged':>{width}}\n"
            f"positive{tp:>{width}}{fn:>{width}}\n"
            f"negative{fp:>{width}}{tn:>{width}}\n"
            f"precision {self.precision:.4g}, recall {self.recall:.4g}, FPR {self.fpr:.4g}, "
            f"flagged {100 * self.flagged:.4g}%"
        )


def format_count(count: float) -> str:
    return f"{count:,.0f}" if count == int(count) and count < 1e15 else f"{count:,.6g}"


def point_fields(point: OperatingPoint) -> dict[str, Any]:
    """The point as plain data, with Python numbers in place of NumPy's."""
    values = {name: getattr(point, name) for name in ("threshold", *COUNTS)}
    return {
        name: write_number(value.item() if isinstance(value, np.generic) else value)
        for name, value in values.items()
    }


def point_from_fields(fields: dict[str, Any]) -> OperatingPoint:
    counts = [read_number(fields[name]) for name in COUNTS]
    if not all(0 <= count < math.inf for count in counts):
        raise ValueError(f"the counts {counts} are not all finite and 0 or more")
    return OperatingPoint(read_number(fields["threshold"]), *counts)
