"""Warnings for samples whose effective size is too small for the intervals to hold."""

import numpy as np

from .._core.groups import groups_needed
from .._types import Array
from .prior import effective_rows, over
from .tally import Tally

# Warn if a class's effective sample size (Kish) is below _FEW_ROWS, and the design effect of its
# weights, which is the row count over that size, is above _UNEVEN.
_FEW_ROWS = 10
_UNEVEN = 2.5
_FEW_AMOUNTS = 5  # With fewer rows of a class, the variance of its amounts cannot be estimated.


def caveat_of(tally: Tally, cells: Tally, whole: Tally, confidence: float) -> str | None:
    """The text has no counts, so that segments can share one footnote. `cells` is merged."""
    if tally.groups is not None:
        weighed, needed = tally.sums["weighed_rows"], groups_needed(confidence)
        if len(np.unique(tally.groups if weighed is None else tally.groups[weighed])) < needed:
            return (
                f"There are fewer than {needed} groups, so the intervals are less sure than they "
                "claim. Use more groups."
            )
    if "amount" in cells.sums and (
        _is_carried_by_few(cells, whole, "amount")
        or whole.by_class("weighed_rows").min() < _FEW_AMOUNTS
    ):
        return (
            "A few amounts carry the cost and the savings, so their intervals are less sure than "
            "they claim. Use more rows."
        )
    if not cells.is_unweighted and _is_carried_by_few(cells, whole, "weight"):
        return (
            "A few heavy rows carry the figures, so the intervals are less sure than they claim. "
            "Use more rows."
        )
    return None


def _is_carried_by_few(cells: Tally, whole: Tally, name: str) -> bool:
    rows = effective_rows(cells, name)
    is_few = (rows > 0) & (rows < _FEW_ROWS)
    return bool(is_few.any() and (_unevenness(whole, name)[is_few] > _UNEVEN).any())


def _unevenness(cells: Tally, name: str) -> Array:
    """Each class's design effect (Kish), from the spread of its weights within the cells.

    Differences between cells are left out. An audit has one fixed weight for each cell, and the
    intervals hold for that.
    """
    if_even = over(cells.sums[name] ** 2, cells.sums["weighed_rows"])
    return over(
        cells.by_class(f"{name}_squared"), np.bincount(cells.classes[0], if_even, cells.n_classes)
    )
