"""The rows that `fit` gets, and telling whether an evaluation set only repeats the training's."""

from collections.abc import Callable
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

_N_COMPARED = 64


class LabelledRows(NamedTuple):
    X: Any
    y: Any
    weights: Any = None
    offset: Any = None  # A base_margin, an init_score or a baseline.


def are_same(one: LabelledRows, other: LabelledRows, table_of: Callable[[Any], Any]) -> bool:
    """In any two containers. `table_of` gives rows to slice, or None if they are hidden."""
    if one.X is other.X:
        return True
    if np.shape(one.y)[:1] != np.shape(other.y)[:1] or not np.ndim(one.y):
        return False
    if np.ravel(one.y).tolist() != np.ravel(other.y).tolist():
        return False
    # Sorted labels can agree by chance, so some of the rows must agree too.
    tables, step = [table_of(one.X), table_of(other.X)], len(one.y) // _N_COMPARED + 1
    if any(table is None for table in tables):
        return True
    return _cells(tables[0], step) == _cells(tables[1], step)


def _cells(table: Any, step: int) -> list[str]:
    """Numbers are rounded to float32, as a `Pool` holds them. As text, NaN equals NaN."""
    rows = table.tocsr()[::step].toarray() if hasattr(table, "tocsr") else table[::step]
    cells = np.asarray(rows, object).ravel()
    return [str(np.float32(cell) if isinstance(cell, Real) else cell) for cell in cells]
