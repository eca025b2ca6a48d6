"""When a process moves from NumPy to the kernels. Both give the same answers.

Compiling takes seconds, which a short program never wins back. So a process stays in NumPy until
the kernels would have saved it as much as they cost. It then never takes more than twice the time
of the better choice. The saving is estimated from rows, and not measured, so that it does not
depend on what else the machine is doing.
"""

from . import jit
from .rows import Rows
from .sorted_rows import SortedRows

# In nanoseconds.
_COMPILING, _LOADING = 3e9, 0.8e9
# What the kernels save: on a call, a sorted positive, any row, and one that is binned or sorted.
_CALL, _POSITIVE = 30_000, 10
_ROW, _BINNED_ROW, _SORTED_ROW = 1, 3, 8
_WEIGHTED_ROW, _BINNED_WEIGHTED_ROW, _SORTED_WEIGHTED_ROW = 5, 10, 80

# A sort of more rows than this takes a gigabyte or a second, so it is left to the kernels.
_MAX_SORTED, _MAX_SORTED_WITH_WEIGHTS = 15_000_000, 5_000_000

_forgone = 0.0  # What the kernels would have saved so far.


def kernels_serve() -> bool:
    return _forgone >= _COMPILING or (_forgone >= _LOADING and jit.has_cache())


def most_sorted(rows: Rows) -> int:
    return _MAX_SORTED if rows.weights is None else _MAX_SORTED_WITH_WEIGHTS


def count_sort(ordered: SortedRows, among: Rows) -> None:
    global _forgone
    is_weighted = among.weights is not None
    _forgone += _CALL + _POSITIVE * len(ordered.positives)
    _forgone += len(among.scores) * (_WEIGHTED_ROW if is_weighted else _ROW)
    _forgone += len(ordered.scores) * (_SORTED_WEIGHTED_ROW if is_weighted else _SORTED_ROW)


def count_binning(rows: Rows) -> None:
    global _forgone
    _forgone += len(rows.scores) * (_BINNED_ROW if rows.weights is None else _BINNED_WEIGHTED_ROW)


def move_to_kernels() -> None:
    global _forgone
    _forgone = float("inf")
