"""When a process moves from NumPy to the kernels. Both give the same answers.

Compiling takes over a second, which a short program never wins back. So a process sorts in NumPy
until that has cost about as much. The cost is estimated from rows and calls, and not measured, so
that a program behaves alike in each run.
"""

from .rows import Rows

# In nanoseconds.
_COMPILING = 1e9
_CALL, _POSITIVE, _ROW, _WEIGHTED_ROW = 50_000, 30, 10, 80
# One sort of this many rows can take as long as compiling.
_HUGE, _HUGE_WITH_WEIGHTS = 15_000_000, 5_000_000

_spent = 0.0


def kernels_serve(rows: Rows) -> bool:
    if len(rows.scores) >= (_HUGE if rows.weights is None else _HUGE_WITH_WEIGHTS):
        move_to_kernels()
    return _spent >= _COMPILING


def count_sort(rows: Rows, n_positives: int) -> None:
    global _spent
    each_row = _ROW if rows.weights is None else _WEIGHTED_ROW
    _spent += _CALL + each_row * len(rows.scores) + _POSITIVE * n_positives


def move_to_kernels() -> None:
    global _spent
    _spent = float("inf")
