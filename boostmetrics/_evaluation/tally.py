"""Counting rows into cells: the rows with one true class and the same decisions from each model.

The cells' sums are sufficient statistics for every figure and its posterior, so the rows are
counted once.
"""

from typing import Any, NamedTuple

import numpy as np

from .._types import Array


class Tally(NamedTuple):
    """Entries that are single rows at first, and cells once they are `merged`."""

    n_classes: int
    classes: Array  # The true ones, and then each model's decisions. A column for each entry.
    sums: dict[str, Any]  # An array for each name, or None for all ones. See `tally_of`.
    groups: Array | None = None

    @property
    def n_models(self) -> int:
        return len(self.classes) - 1

    @property
    def is_unweighted(self) -> bool:
        """Whether every weight is 0 or 1. The tally must be merged."""
        return np.array_equal(self.sums["weight"], self.sums["weight_squared"])

    def take(self, entries: Array) -> "Tally":
        sums = {name: None if each is None else each[entries] for name, each in self.sums.items()}
        groups = None if self.groups is None else self.groups[entries]
        return Tally(self.n_classes, self.classes[:, entries], sums, groups)

    def of_model(self, model: int) -> "Tally":
        return self._replace(classes=self.classes[[0, 1 + model]])

    def against_the_rest(self, own: int) -> "Tally":
        """The one-vs-rest tally of the class `own`. It is compact if this one is."""
        flags = self._replace(n_classes=2, classes=self.classes == own)
        if self.groups is not None:
            return flags
        # Most cells of many classes have nothing to do with this one, and need only be added up.
        is_involved = flags.classes.any(axis=0)
        cells = flags.take(np.flatnonzero(is_involved)).merged()
        for name, sums in self.sums.items():
            cells.sums[name][0] += sums.sum(where=~is_involved)
        return cells

    def without_unused_classes(self) -> "Tally":
        """Renumbered, so that a few rows of many classes are little work."""
        used, classes = np.unique(self.classes, return_inverse=True)
        return self._replace(
            n_classes=max(len(used), 3), classes=classes.reshape(self.classes.shape)
        )

    def by_class(self, name: str) -> Array:
        return np.bincount(self.classes[0], self.sums[name], self.n_classes)

    def cells(self) -> tuple[Array, Array]:
        """The cells' classes, and each entry's cell. With two classes, empty cells count too."""
        shape = (self.n_classes,) * len(self.classes)
        numbers = self.classes[0].astype(np.intp)
        for decided in self.classes[1:]:
            numbers *= self.n_classes
            numbers += decided
        if self.n_classes == 2:
            held = np.arange(2 ** len(shape))
        elif self.n_classes ** len(shape) <= len(numbers):  # Counting is quicker than sorting.
            is_held = np.bincount(numbers) > 0
            held, numbers = is_held.nonzero()[0], (is_held.cumsum() - 1).take(numbers)
        else:
            held, numbers = np.unique(numbers, return_inverse=True)
        return np.array(np.unravel_index(held, shape), np.int16), numbers

    def merged(self) -> "Tally":
        """An entry for each cell, without the groups."""
        classes, cells = self.cells()
        counts = np.bincount(cells, minlength=classes.shape[1])
        sums = {
            name: counts if each is None else np.bincount(cells, each, len(counts))
            for name, each in self.sums.items()
        }
        return Tally(self.n_classes, classes, sums)

    def compact(self) -> "Tally":
        """Merged, unless there are groups, whose jackknife needs the single rows."""
        return self.merged() if self.groups is None else self


def tally_of(
    n_classes: int,
    classes: list[Array],
    weights: Array | None,
    amounts: Array | None,
    groups: Array | None,
) -> Tally:
    """`amounts` is what a wrong decision on each row costs."""
    sums: dict[str, Any] = dict.fromkeys(["rows", "weighed_rows", "weight", "weight_squared"])
    if weights is not None:
        sums.update(weighed_rows=weights > 0, weight=weights, weight_squared=weights**2)
    if amounts is not None:
        weighed = amounts if weights is None else amounts * weights
        sums.update(amount=weighed, amount_squared=weighed**2)
        sums.update(second_moment=weighed * amounts, third_moment=weighed * amounts**2)
    return Tally(n_classes, np.array(classes, np.int16), sums, groups)
