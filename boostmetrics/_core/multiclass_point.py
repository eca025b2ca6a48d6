"""A threshold for each of several classes, with the confusion table that they gave."""

import json
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array
from .class_inputs import check_class_scores, read_score_table
from .point import format_count, rate
from .storage import read_number, reading, stamp
from .tables import Totals, aligned, printable

_SHOWN_THRESHOLDS = 6


@dataclass(frozen=True, eq=False)
class MulticlassPoint:
    """Thresholds for three or more classes. A row goes to the largest ``score / threshold``.

    Points are compared by their thresholds and counts alone.

    Attributes
    ----------
    labels : tuple
        The class of each column of scores.
    thresholds : numpy.ndarray
        Positive, with a sum of 1. Equal thresholds give the usual argmax.
    confusion : numpy.ndarray
        Numbers of rows, or sums of their weights. A row is a true class, and a column a decision.
    objective : str
        The logged name of what the thresholds were tuned for.
    value : float
        That objective's value.

    Examples
    --------
    >>> table = [[8, 1, 0], [1, 3, 0], [0, 0, 2]]
    >>> point = MulticlassPoint(["a", "b", "c"], [0.5, 0.3, 0.2], table, "F1", 0.88)
    >>> point.predict([[0.5, 0.25, 0.25]]).tolist(), round(point.mcc, 3)
    (['c'], 0.758)
    >>> MulticlassPoint.from_json(point.to_json()) == point
    True
    """

    labels: Any
    thresholds: Any
    confusion: Any
    objective: str
    value: float

    _on_margins = False  # The scores were the softmax of a model's margins.
    _VERSION_OF_HOLDERS = 3  # The first version of a record, or of a logger, that can hold it.

    def __post_init__(self) -> None:
        thresholds, confusion = np.array(self.thresholds, np.float64), np.array(self.confusion)
        if thresholds.shape != (len(self.labels),) or confusion.shape != thresholds.shape * 2:
            raise ValueError("labels, thresholds and confusion must be for the same classes")
        if not ((thresholds > 0) & (thresholds < np.inf)).all():
            raise ValueError("thresholds must be positive and finite")
        if not ((confusion >= 0) & (confusion < np.inf)).all():
            raise ValueError("confusion must hold finite counts that are not negative")
        thresholds.setflags(write=False)
        confusion.setflags(write=False)
        vars(self).update(labels=tuple(self.labels), thresholds=thresholds, confusion=confusion)

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient of several classes, as in scikit-learn."""
        return float(Totals.of(self.confusion).mcc())

    def predict(self, y_score: ArrayLike) -> Array:
        """A label for each row of probabilities. A tie goes to the first of its columns."""
        scores = read_score_table(y_score, self.labels)
        check_class_scores(scores)
        is_plain = len({type(label) for label in self.labels}) == 1
        return np.array(self.labels, None if is_plain else object)[decide(scores, self.thresholds)]

    def to_dict(self) -> dict[str, Any]:
        """The point as plain data."""
        return {
            "labels": list(self.labels),
            "thresholds": self.thresholds.tolist(),
            "confusion": self.confusion.tolist(),
            "objective": self.objective,
            "value": self.value,
            "mcc": self.mcc,
        }

    def to_json(self) -> str:
        """The point as versioned JSON that holds every float exactly."""
        if not all(isinstance(label, str | int | float) for label in self.labels):
            raise TypeError("JSON holds only labels that are text or numbers. Pickle this point.")
        return json.dumps(stamp("multiclass_point", self._fields()), allow_nan=False)

    @classmethod
    def from_json(cls, text: str | bytes) -> "MulticlassPoint":
        """Read what `to_json` wrote. Raises `ValueError` for damaged or newer data."""
        with reading("multiclass_point", text) as fields:
            return cls._from_fields(fields)

    def __reduce__(self) -> tuple[Any, ...]:
        return MulticlassPoint.from_json, (stamp("multiclass_point", self._fields()),)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, MulticlassPoint):
            return NotImplemented
        same = np.array_equal
        return same(self.thresholds, other.thresholds) and same(self.confusion, other.confusion)

    def __hash__(self) -> int:
        return hash(self.thresholds.tobytes())

    def __str__(self) -> str:
        names, (right, true, decided) = [*map(printable, self.labels)], Totals.of(self.confusion)
        rates = self.thresholds, rate(right, decided - right), rate(right, true - right)
        rows = [
            [name, *map(format_count, counts), *(f"{number:.4g}" for number in numbers)]
            for name, counts, *numbers in zip(names, self.confusion.tolist(), *rates, strict=True)
        ]
        tuned_for = "" if self.objective == "MCC" else f"{self.objective} {self.value:.4f}, "
        header = ["true \\ decided", *names, "threshold", "precision", "recall"]
        return f"{tuned_for}MCC {self.mcc:.4f}\n{aligned([header, *rows])}"

    # The rest is the `Point` protocol.

    def _fields(self) -> dict[str, Any]:
        fields = {name: value for name, value in self.to_dict().items() if name != "mcc"}
        return fields | ({"on_margins": True} if self._on_margins else {})

    @classmethod
    def _from_fields(cls, fields: dict[str, Any]) -> "MulticlassPoint":
        labels, objective = fields["labels"], fields["objective"]
        on_margins = fields.get("on_margins", False)
        if (type(labels), type(objective), type(on_margins)) != (list, str, bool):
            raise ValueError("its labels, its objective or its scale is invalid")
        if len(set(labels)) < len(labels) or np.asarray(fields["confusion"]).dtype.kind not in "if":
            raise ValueError("its labels repeat, or its counts are not numbers")
        thresholds = [*map(read_number, fields["thresholds"])]
        point = cls(
            labels, thresholds, fields["confusion"], objective, read_number(fields["value"])
        )
        vars(point)["_on_margins"] = on_margins
        return point

    def _table(self) -> Array:
        return np.asarray(self.confusion)

    def _where(self, style: str = "") -> str:
        first = " ".join(f"{each:.3g}" for each in self.thresholds[:_SHOWN_THRESHOLDS])
        return f"thresholds {first}{' ...' * (len(self.thresholds) > _SHOWN_THRESHOLDS)}"

    def _columns(self) -> dict[str, Any]:
        names = "thresholds", "mcc", "confusion", "objective", "value"
        return {name: getattr(self, name) for name in names}


def decide(scores: Array, thresholds: Array) -> Array:
    """Each row's column. The engine counts with the same division, in float64."""
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(np.divide(scores, thresholds, dtype=np.float64).argmax(axis=1))
