"""A table of costs for any number of classes: reading it, ordering it, and its savings."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array, Label
from .categories import is_ordered
from .inputs import as_numbers, frame_columns, is_missing, to_array
from .labels import read_label_list, read_labels
from .tables import shown


@dataclass(frozen=True, eq=False, init=False, repr=False)
class CostMatrix:
    """What each decision costs for each true class. A row gets the least expected cost.

    It is logged as ``savings``: 1 minus the cost over that of the best constant decision. With two
    classes it is the equal `Cost`. With more, the probabilities are first scaled until their means
    are the tuning rows' class shares, which undoes class weights and resampling.

    Parameters
    ----------
    costs : array-like of shape (n_classes, n_classes)
        ``costs[true][decided]``, in any one unit. The cost of the right decision is taken off its
        whole row, and no decision may cost less. A data frame's names serve as `labels`.
    labels : array-like, optional
        The class of each row and column. By default the classes in their own order, which for a
        model is that of ``classes_``.

    Examples
    --------
    >>> from boostmetrics import best_class_thresholds
    >>> costs = CostMatrix([[0, 1, 2], [3, 0, 1], [20, 10, 0]], labels=["low", "mid", "high"])
    >>> y_true = ["low"] * 6 + ["mid"] * 2 + ["high"] * 2
    >>> y_score = [[0.0, 0.9, 0.1]] * 6 + [[0.05, 0.25, 0.7]] * 2 + [[0.4, 0.5, 0.1]] * 2
    >>> point = best_class_thresholds(y_true, y_score, objective=costs)
    >>> point.labels, point.predict([[0.4, 0.5, 0.1], [0.0, 0.9, 0.1]]).tolist()
    (('high', 'low', 'mid'), ['high', 'low'])
    """

    costs: Array
    labels: tuple[Label, ...] | None

    def __init__(self, costs: ArrayLike, labels: ArrayLike | None = None) -> None:
        table = _read_table(costs)
        names = None if labels is None else read_label_list(labels)
        if names is not None and len(names) != len(table):
            raise ValueError(
                f"CostMatrix has {len(table)} rows, but {len(names)} labels, {shown(names)}. Pass "
                "one label for each row."
            )
        if frame_columns(costs) is not None:
            table, names = _by_frames_names(table, costs, names)
        _check_decisions(table, names or range(len(table)))
        table.setflags(write=False)
        vars(self).update(costs=table, labels=None if names is None else tuple(names))

    def _labelled(self, classes: Sequence[Label]) -> "CostMatrix":
        """For a matrix without labels: the same, with these."""
        self._check_classes(classes)
        return CostMatrix(self.costs, np.array(classes, object))

    def _of_mistakes(self, classes: Sequence[Label]) -> Array:
        """What each decision costs beyond the right one, in the order of `classes`."""
        self._check_classes(classes)
        order = [*map((self.labels or classes).index, classes)]
        table = self.costs[np.ix_(order, order)]
        return np.asarray(table - table.diagonal()[:, None])

    def _check_classes(self, classes: Sequence[Label]) -> None:
        if self.labels is None and len(classes) != len(self.costs):
            raise ValueError(
                f"CostMatrix has the shape {self.costs.shape}, but there are {len(classes)} "
                f"classes, {shown(classes)}. Give it a row and a column for each. If these rows "
                "lack a class, pass labels= with all of them."
            )
        if self.labels is not None and set(self.labels) != set(classes):
            raise ValueError(
                f"CostMatrix has the labels {shown(self.labels)}, but the classes are "
                f"{shown(classes)}. Pass those as its labels, in the order of its rows. A model "
                "that was trained on class numbers knows only those."
            )

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, CostMatrix):
            return NotImplemented
        return self.labels == other.labels and np.array_equal(self.costs, other.costs)

    def __hash__(self) -> int:
        return hash((self.labels, float(self.costs.max())))

    def __repr__(self) -> str:
        labels = "" if self.labels is None else f", labels={list(self.labels)}"
        return f"CostMatrix({self.costs.tolist()}{labels})"

    def __reduce__(self) -> tuple[Any, ...]:
        return CostMatrix, (self.costs.tolist(), self.labels)


def require_one_order(objective: object, y: ArrayLike) -> None:
    """A matrix without labels could be in the order of an ordered categorical, or in a model's."""
    if not (isinstance(objective, CostMatrix) and objective.labels is None and is_ordered(y)):
        return
    declared, ascending = (read_labels(y, keep_order=keeps).classes for keeps in (True, False))
    if len(declared) != len(objective.costs):  # Some other check will tell of that.
        return
    as_declared = objective._labelled(declared)._of_mistakes(ascending)
    if not np.array_equal(as_declared, objective._of_mistakes(ascending)):
        raise ValueError(
            f"The CostMatrix could be in the order of the labels' categories, {shown(declared)}, "
            f"or in that of a model's classes, {shown(ascending)}. Give it labels=."
        )


def savings(cost: Array, constant_costs: Array, baseline: Array) -> Array:
    """The share of `baseline` that is saved. The last axis of `constant_costs` is the decision.

    If the baseline is free, nothing can be saved, and the dearest constant decision is the unit of
    loss, as with two classes.
    """
    unit = np.where(baseline == 0, constant_costs.max(axis=-1), baseline)
    return np.asarray((baseline - cost) / (unit + (unit == 0)))


def _read_table(costs: ArrayLike) -> Array:
    """A float64 copy."""
    mend = "Give it a row for each true class, and a column for each decision."
    try:
        table = to_array(costs, "costs")
    except ValueError as error:
        raise ValueError(
            f"CostMatrix must be square, but its rows differ in length or are masked. {mend}"
        ) from error
    if table.ndim != 2 or not 2 <= len(table) == table.shape[1]:
        raise ValueError(
            f"CostMatrix must be square, for two classes or more, but has the shape {table.shape}. "
            f"{mend}"
        )
    is_nan = np.vectorize(is_missing)(table) if table.dtype.kind == "O" else table != table
    numbers = as_numbers(np.where(is_nan, 0, table).ravel(), "CostMatrix").reshape(table.shape)
    if (bad := np.argwhere(is_nan | np.isinf(numbers))).size:
        row, column = bad[0]
        raise ValueError(
            f"CostMatrix must be finite, but costs[{row}][{column}] is "
            f"{'NaN or missing' if is_nan[row, column] else 'infinite'}. Give every decision a "
            "cost, and one that must not be made a large one."
        )
    return numbers.astype(np.float64)


def _by_frames_names(
    table: Array, frame: Any, labels: list[Label] | None
) -> tuple[Array, list[Label] | None]:
    """The table with its rows and its columns in one order, and the labels in that order."""
    numbers = list(range(len(table)))
    columns, rows = list(frame_columns(frame)), list(getattr(frame, "index", numbers))
    if rows == columns == numbers:
        return table, labels
    if set(rows) != set(columns):
        if numbers not in (rows, columns):
            raise ValueError(
                f"CostMatrix has the rows {shown(rows)}, but the columns {shown(columns)}. Name "
                "both by the classes, or pass the bare numbers with labels=."
            )
        rows = columns = columns if rows == numbers else rows  # Only one side has names.
    order = labels if labels is not None and set(labels) == set(rows) else read_label_list(rows)
    table = table[np.ix_([*map(rows.index, order)], [*map(columns.index, order)])]
    return table, labels or order


def _check_decisions(table: Array, labels: Sequence[Label]) -> None:
    right = table.diagonal()[:, None]
    if (table == right).all():
        raise ValueError(
            "In this CostMatrix no decision is better than another, since all cost the same for "
            "each true class. Give some mistake a higher cost than the right decision."
        )
    if (table < right).any():
        true, decided = np.argwhere(table < right)[0]
        raise ValueError(
            f"In this CostMatrix, deciding {labels[decided]!r} for a true {labels[true]!r} costs "
            f"{table[true, decided]:g}, which is less than the right decision's "
            f"{table[true, true]:g}. If these are gains, negate them."
        )
