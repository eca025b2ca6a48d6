"""Counting rows into cells: the rows with one true class and the same decisions from each model.

Every figure depends on the cells' totals alone, so the rows are counted once.
"""

from typing import NamedTuple

import numpy as np

from .._core.figures import Totals
from .._types import Array

_DENSE_CELLS = 2**18


class Judged(NamedTuple):
    """Checked rows."""

    n_classes: int
    classes: list[Array]  # The true ones, and then each model's decisions.
    weights: Array | None
    amounts: Array | None  # What a wrong decision costs, times the weight.
    groups: Array | None

    def take(self, rows: Array) -> "Judged":
        optional = [None if column is None else column[rows] for column in self[2:]]
        return Judged(self.n_classes, [column[rows] for column in self.classes], *optional)


class Cells(NamedTuple):
    n_classes: int
    classes: Array  # As in `Judged`, with a column for each cell.
    of_row: Array

    def sums(self, values: Array | None) -> Array:
        return np.bincount(self.of_row, values, self.classes.shape[1])

    def totals(self, sums: Array, model: int) -> Totals:
        """`sums` has a column for each cell, and a row for each table."""
        true, decided = self.classes[0], self.classes[1 + model]
        firsts = self.n_classes * np.arange(len(sums))[:, None]

        def by(classes: Array, values: Array) -> Array:
            found = np.bincount(
                (firsts + classes).ravel(), values.ravel(), firsts.size * self.n_classes
            )
            return found.reshape(len(sums), -1)

        return Totals(by(true, sums * (true == decided)), by(true, sums), by(decided, sums))


def cells_of(rows: Judged) -> Cells:
    """With two classes every cell, and with more only those that hold a row."""
    shape = (rows.n_classes,) * len(rows.classes)
    numbers = rows.classes[0]
    for column in rows.classes[1:]:
        numbers = numbers * rows.n_classes + column
    if rows.n_classes == 2:
        held = np.arange(2 ** len(shape))
    elif rows.n_classes ** len(shape) <= min(_DENSE_CELLS, 16 * len(numbers)):
        is_held = np.bincount(numbers) > 0
        held, numbers = is_held.nonzero()[0], (is_held.cumsum() - 1).take(numbers)
    else:
        held, numbers = np.unique(numbers, return_inverse=True)
    return Cells(rows.n_classes, np.array(np.unravel_index(held, shape)), numbers)
