"""A threshold with its confusion counts."""

import json
import math
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._engine.objective import Goal
from .._types import Array, Label
from .figures import COUNTS, rate, value_at
from .inputs import as_numbers, read_column, require_no_nan
from .labels import Pair, are_numbered, plain
from .migrations import Fields
from .scores import positive_scores
from .storage import read_flag, read_number, reading, stamp, write_number
from .tables import aligned, format_count, html_table, printable

_FIGURES = ("mcc", "precision", "recall", "fpr", "f1", "flagged")
_NUMPY_FLOATS: dict[str, Any] = {"float32": np.float32, "float64": np.float64}


@dataclass(frozen=True)
class OperatingPoint:
    """A threshold, and what flagging the rows with ``score >= threshold`` did.

    Points are compared by their thresholds and counts alone.

    Attributes
    ----------
    threshold : float
        On the score of the positive class.
    tp, fp, fn, tn : int or float
        Numbers of rows, or sums of their weights. A rate whose denominator is 0 is 0.
    objective : str
        The logged name of what the threshold was tuned for.
    value : float
        That objective's value at this cut. Higher is always better.
    safe_threshold : float
        Midway between `threshold` and the next lower score that was seen. Cut here in another
        runtime, so that its rounding changes no decision on those rows.
    pos_label, neg_label
        The label that it flags, and the other one. None if that is not known.
    column : int or None
        The positive class's column in the model's ``predict_proba``, if a model is known.
    on_margins : bool
        Whether the scores are known to have been margins.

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
    _: KW_ONLY
    objective: str = field(default="MCC", compare=False, repr=False)
    value: float = field(default=math.nan, compare=False, repr=False)
    safe_threshold: float = field(default=math.nan, compare=False, repr=False)
    pos_label: Label = field(default=None, compare=False, repr=False)
    neg_label: Label = field(default=None, compare=False, repr=False)
    column: int | None = field(default=None, compare=False, repr=False)
    on_margins: bool = field(default=False, compare=False, repr=False)

    def __post_init__(self) -> None:
        if math.isnan(self.value):
            object.__setattr__(self, "value", self.mcc)
        if not self.safe_threshold <= self.threshold:
            object.__setattr__(self, "safe_threshold", self.threshold)

    def _with(self, **fields: Any) -> "OperatingPoint":
        """`dataclasses.replace` for fields that need no check. A training calls it every round."""
        twin = object.__new__(type(self))
        vars(twin).update(vars(self), **fields)
        return twin

    @property
    def labels(self) -> Pair:
        """The labels in the order of `confusion`: the negative one, then the positive one."""
        return self.neg_label, self.pos_label

    @property
    def confusion(self) -> Array:
        """``[[tn, fp], [fn, tp]]``."""
        return np.array([[self.tn, self.fp], [self.fn, self.tp]])

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient."""
        return max(value_at(Goal(), self.tp, self.fp, self.fn, self.tn), -1.0)

    @property
    def precision(self) -> float:
        """The share of the flagged rows that are positive."""
        return self._rate("precision")

    @property
    def recall(self) -> float:
        """The share of the positive rows that are flagged."""
        return self._rate("recall")

    @property
    def fpr(self) -> float:
        """The share of the negative rows that are flagged."""
        return self._rate("fpr")

    @property
    def f1(self) -> float:
        """The harmonic mean of precision and recall."""
        return self._rate("f1")

    @property
    def flagged(self) -> float:
        """The share of all rows that are flagged."""
        return self._rate("flagged")

    def _rate(self, name: str) -> float:
        return float(rate(name, self.tp, self.fp, self.fn, self.tn))

    def predict(self, y_score: ArrayLike) -> Array:
        """1 for each score at or above the threshold, otherwise 0."""
        scores = as_numbers(read_column(y_score, "y_score"), "y_score")
        require_no_nan(scores)
        return flag(scores, self.threshold).astype(np.int64)

    def to_dict(self) -> dict[str, float | str]:
        """The thresholds, the counts and the rates, so that a list of points makes a table."""
        names = "threshold", "safe_threshold", "objective", "value", *COUNTS, *_FIGURES
        return {name: getattr(self, name) for name in names}

    def to_json(self) -> str:
        """The point as versioned JSON that holds every float exactly."""
        fields = self._fields()
        if not fits_json(self.labels):
            fields |= {"pos_label": None, "neg_label": None}
        return json.dumps(stamp("point", fields), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "OperatingPoint":
        """Read what `to_json` wrote. Raises `ValueError` for damaged or newer data."""
        with reading("point", text) as fields:
            return cls._from_fields(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        # Pickles use the versioned format too. Copies come this way, and need no JSON.
        return OperatingPoint.from_json, (stamp("point", self._fields()),)

    def __str__(self) -> str:
        title, table, rates = self._shown()
        width = max(11, *(len(cell) for _, *cells in table for cell in cells))
        table = [[name, *(cell.rjust(width) for cell in cells)] for name, *cells in table]
        return f"{title}\n{aligned(table)}\n{rates}"

    def _repr_html_(self) -> str:
        title, table, rates = self._shown()
        return html_table(table, f"{title}, {rates}")

    def _shown(self) -> tuple[str, list[list[str]], str]:
        tp, fp, fn, tn = (f"{name.upper()} {format_count(getattr(self, name))}" for name in COUNTS)
        names = ["negative", "positive"]
        if None not in self.labels and not (self.pos_label == 1 and are_numbered(self.labels)):
            names = [
                f"{side} ({printable(own)})" for side, own in zip(names, self.labels, strict=True)
            ]
        tuned_for = "" if self.objective == "MCC" else f"{self.objective} {self.value:.4f}, "
        return (
            f"threshold {self.threshold}, {tuned_for}MCC {self.mcc:.4f}",
            [["", "flagged", "not flagged"], [names[1], tp, fn], [names[0], fp, tn]],
            f"precision {self.precision:.4g}, recall {self.recall:.4g}, FPR {self.fpr:.4g}, "
            f"flagged {100 * self.flagged:.4g}%",
        )

    # `MulticlassPoint` has the rest too. Training and serving use nothing else of a point.

    def _fields(self) -> Fields:
        """The stored form, with Python's numbers in place of NumPy's."""
        numbers = "threshold", *COUNTS, "value", "safe_threshold"
        fields: Fields = {name: write_number(plain(getattr(self, name))) for name in numbers}  # type: ignore[arg-type]
        for name in "objective", "pos_label", "neg_label", "column", "on_margins":
            fields[name] = plain(getattr(self, name))
        # NumPy rounds a Python float to the scores' type before it compares, but not its own.
        if type(self.threshold) in _NUMPY_FLOATS.values():
            fields["threshold_type"] = type(self.threshold).__name__
        return fields

    @classmethod
    def _from_fields(cls, fields: Fields) -> "OperatingPoint":
        threshold, *counts = (read_number(fields[name]) for name in ("threshold", *COUNTS))
        if not all(0 <= count < math.inf for count in counts):
            raise ValueError(f"the counts {counts} are not all finite and 0 or more")
        details: Fields = {
            name: fields[name]
            for name in ("objective", "pos_label", "neg_label", "column")
            if name in fields
        }
        details |= {n: read_number(fields[n]) for n in ("value", "safe_threshold") if n in fields}
        if details.get("safe_threshold", threshold) > threshold:
            raise ValueError("its safe_threshold is above its threshold")
        if "threshold_type" in fields:
            threshold = _NUMPY_FLOATS[fields["threshold_type"]](threshold)
        on_margins = "on_margins" in fields and read_flag(fields, "on_margins")
        point = OperatingPoint(threshold, *counts, on_margins=on_margins, **details)
        if not isinstance(point.objective, str) or repr(point.column) not in ("None", "0", "1"):
            raise ValueError("its objective or its column is invalid")
        if any(label != label for label in {*point.labels}):  # A list or a dictionary fails here.
            raise ValueError("one of its labels is NaN")
        return point

    def _where(self, style: str = "") -> str:
        """For a line of the log."""
        return f"threshold {self.threshold:{style}}"

    def _table_row(self) -> dict[str, Any]:
        """For the logger's table."""
        names = "threshold", "mcc", *COUNTS, *_FIGURES[1:], "objective", "value"
        return {name: getattr(self, name) for name in names}

    def _classes(self) -> Sequence[Label]:
        """The label of each of the model's columns, or its number if the labels are not known."""
        if None in self.labels:
            return 0, 1
        return self.labels[::-1] if self.column == 0 else self.labels

    def _named(self, classes: Sequence[Label]) -> "OperatingPoint":
        """The point for a model whose columns have these labels."""
        column = 1 if self.column is None else self.column
        return replace(
            self, pos_label=classes[column], neg_label=classes[1 - column], column=column
        )

    def _scores(self, predictions: Array) -> Array:
        """What the threshold is compared with, given a model's output."""
        return positive_scores(
            predictions, 1 if self.column is None else self.column, self.on_margins
        )

    def _decide(self, scores: Array) -> Array:
        """The column of each row's class."""
        require_no_nan(scores)
        flagged = flag(scores, self.threshold)
        return (~flagged if self.column == 0 else flagged).astype(np.int64)


def flag(scores: Array, threshold: float) -> Array:
    # Against float32 scores, a threshold beyond float32 rightly acts as an infinite one.
    with np.errstate(over="ignore"):
        return scores >= threshold


def fits_json(labels: Sequence[Label]) -> bool:
    return all(isinstance(plain(label), str | int | float | None) for label in labels)


def in_mid_gap(point: OperatingPoint) -> OperatingPoint:
    """The same counts, from a threshold midway to the next lower score."""
    middle = point.safe_threshold
    if not middle < point.threshold:
        return point
    return replace(point, threshold=middle, safe_threshold=middle - (point.threshold - middle) / 2)
