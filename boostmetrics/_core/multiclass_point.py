"""A threshold for each of several classes, with the confusion table that they gave."""

import json
from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass, field, replace
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Label
from .class_inputs import check_class_scores, read_score_table
from .figures import Totals, share
from .labels import plain
from .migrations import Fields
from .point import OperatingPoint, fits_json
from .scores import softmax
from .storage import read_flag, read_number, reading, stamp
from .tables import aligned, format_count, html_table, printable

_SHOWN_THRESHOLDS = 6
_EQUAL_COSTS = 1e-12  # Expected costs this close tie, so that the order of a sum decides nothing.


@dataclass(frozen=True, eq=False)
class MulticlassPoint:
    """Thresholds for three or more classes. A row goes to the largest ``score / threshold``.

    With `costs`, those ratios serve as the classes' probabilities, and a row gets the decision with
    the least expected cost. Points are compared by their thresholds, costs and counts alone.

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
    costs : numpy.ndarray or None
        From a `CostMatrix`: ``costs[true][decided]`` in the order of `labels`, with each row's cost
        of the right decision taken off.
    on_margins : bool
        Whether the scores are known to have been the softmax of a model's margins.

    Examples
    --------
    >>> table = [[8, 1, 0], [1, 3, 0], [0, 0, 2]]
    >>> point = MulticlassPoint(["a", "b", "c"], [0.5, 0.3, 0.2], table, "F1", 0.88)
    >>> point.predict([[0.5, 0.25, 0.25]]).tolist(), round(point.mcc, 3)
    (['c'], 0.758)
    >>> MulticlassPoint.from_json(point.to_json()) == point
    True
    """

    labels: tuple[Label, ...]
    thresholds: Array
    confusion: Array
    objective: str
    value: float
    _: KW_ONLY
    costs: Array | None = field(default=None, repr=False)
    on_margins: bool = field(default=False, repr=False)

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
        vars(self).update(
            labels=tuple(map(plain, self.labels)), thresholds=thresholds, confusion=confusion
        )
        if self.costs is not None:
            costs = np.array(self.costs, np.float64)
            if costs.shape != confusion.shape or not ((costs >= 0) & (costs < np.inf)).all():
                raise ValueError("costs must have confusion's shape, and be finite and 0 or more")
            costs.setflags(write=False)
            vars(self).update(costs=costs)

    @property
    def mcc(self) -> float:
        """The Matthews correlation coefficient of several classes, as in scikit-learn."""
        return float(Totals.of(self.confusion).mcc())

    def predict(self, y_score: ArrayLike) -> Array:
        """A label for each row of probabilities. A tie goes to the first of its columns."""
        return labels_at(self.labels, self._decide(read_score_table(y_score, self.labels)))

    def to_dict(self) -> dict[str, object]:
        """The point as plain data."""
        return {
            "labels": list(self.labels),
            "thresholds": self.thresholds.tolist(),
            "confusion": self.confusion.tolist(),
            "objective": self.objective,
            "value": self.value,
            "mcc": self.mcc,
            **({} if self.costs is None else {"costs": self.costs.tolist()}),
        }

    def to_json(self) -> str:
        """The point as versioned JSON that holds every float exactly."""
        if not fits_json(self.labels):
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
        names = "thresholds", "costs", "confusion"
        return all(np.array_equal(getattr(self, name), getattr(other, name)) for name in names)

    def __hash__(self) -> int:
        return hash(self.thresholds.tobytes())

    def __str__(self) -> str:
        title, table = self._shown()
        return f"{title}\n{aligned(table)}"

    def _repr_html_(self) -> str:
        title, table = self._shown()
        return html_table(table, title)

    def _shown(self) -> tuple[str, list[list[str]]]:
        names, (right, true, decided) = [*map(printable, self.labels)], Totals.of(self.confusion)
        rates = self.thresholds, share(right, decided - right), share(right, true - right)
        rows = [
            [name, *map(format_count, counts), *(f"{number:.4g}" for number in numbers)]
            for name, counts, *numbers in zip(names, self.confusion.tolist(), *rates, strict=True)
        ]
        tuned_for = "" if self.objective == "MCC" else f"{self.objective} {self.value:.4f}, "
        header = ["true \\ decided", *names, "threshold", "precision", "recall"]
        rule = "" if self.costs is None else ", by the least expected cost"
        return f"{tuned_for}MCC {self.mcc:.4f}{rule}", [header, *rows]

    # The rest is as in `OperatingPoint`.

    def _fields(self) -> Fields:
        fields = {name: value for name, value in self.to_dict().items() if name != "mcc"}
        return fields | {"on_margins": self.on_margins}

    @classmethod
    def _from_fields(cls, fields: Fields) -> "MulticlassPoint":
        labels, objective, table = fields["labels"], fields["objective"], fields["confusion"]
        if (type(labels), type(objective)) != (list, str):
            raise ValueError("its labels or its objective is invalid")
        if len(set(labels)) < len(labels) or np.asarray(table).dtype.kind not in "if":
            raise ValueError("its labels repeat, or its counts are not numbers")
        thresholds = np.array([*map(read_number, fields["thresholds"])])
        on_margins = "on_margins" in fields and read_flag(fields, "on_margins")
        value = read_number(fields["value"])
        costs = None
        if "costs" in fields:
            costs = np.array([[*map(read_number, row)] for row in fields["costs"]])
        return cls(labels, thresholds, table, objective, value, costs=costs, on_margins=on_margins)

    def _where(self, style: str = "") -> str:
        pairs = zip(self.labels[:_SHOWN_THRESHOLDS], self.thresholds, strict=False)
        first = ", ".join(f"{each:.3g} ({printable(label)})" for label, each in pairs)
        return f"thresholds {first}{', ...' * (len(self.labels) > _SHOWN_THRESHOLDS)}"

    def _table_row(self) -> dict[str, Any]:
        names = "thresholds", "mcc", "confusion", "objective", "value"
        return {name: getattr(self, name) for name in names}

    def _classes(self) -> Sequence[Label]:
        return self.labels

    def _named(self, classes: Sequence[Label]) -> "MulticlassPoint":
        return replace(self, labels=tuple(classes))

    def _reordered(self, classes: Sequence[Label]) -> "MulticlassPoint":
        """The same rule, for a model whose columns have these labels of the point's."""
        order = [*map(self.labels.index, classes)]
        cells = np.ix_(order, order)
        return replace(
            self,
            labels=tuple(classes),
            thresholds=self.thresholds[order],
            confusion=self.confusion[cells],
            costs=None if self.costs is None else self.costs[cells],
        )

    def _scores(self, predictions: Array) -> Array:
        return softmax(predictions) if self.on_margins else predictions

    def _decide(self, scores: Array) -> Array:
        check_class_scores(scores)
        return decide(scores, self.thresholds, self.costs)


Point: TypeAlias = OperatingPoint | MulticlassPoint


def point_from_fields(fields: Fields) -> Point:
    return (MulticlassPoint if "thresholds" in fields else OperatingPoint)._from_fields(fields)


def labels_at(classes: Sequence[Label], places: Array) -> Array:
    is_plain = len({type(label) for label in classes}) == 1
    return np.asarray(np.array(classes, None if is_plain else object)[places])


def decide(scores: Array, thresholds: Array, costs: Array | None = None) -> Array:
    """Each row's column. The engine counts with the same division, in float64."""
    if costs is not None:
        return np.asarray(expected_costs(scores, thresholds, costs).argmin(axis=1))
    with np.errstate(over="ignore", under="ignore"):
        return np.asarray(np.divide(scores, thresholds, dtype=np.float64).argmax(axis=1))


def expected_costs(scores: Array, thresholds: Array, costs: Array) -> Array:
    """Of each decision on each row. Those that tie with the row's least are exactly equal to it."""
    with np.errstate(under="ignore"):
        # With a row for each class, since NumPy is slow to reduce short rows.
        scaled = scores.T.astype(np.float64, order="C")
        scaled *= (thresholds.min() / thresholds / len(costs))[:, None]  # Their sum stays finite.
        totals = scaled.sum(axis=0)
        scaled /= totals + (totals == 0)
        expected = costs.T @ scaled
        least = expected.min(axis=0)
        np.copyto(expected, least, where=expected <= least * (1 + _EQUAL_COSTS))
    return np.asarray(expected.T)
