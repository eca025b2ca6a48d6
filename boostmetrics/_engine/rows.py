"""The rows that the engine searches."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from .._types import Array

# A bin's count is 32 bits wide.
MAX_ROWS = 2**31 - 1

_REALS = frozenset(np.dtype(name) for name in ("float32", "float64"))
_LABELS = _REALS | {np.dtype(name) for name in ("uint8", "int8", "int32", "int64")}
_FLOAT64 = np.dtype(np.float64)

# Merges a float64 array, element by element, with those of the workers that hold the other rows.
Combine = Callable[[Array, Literal["sum", "max"]], Array]


class BadRowsError(ValueError):
    """Some row has a NaN score, a bad label or a bad weight. The engine does not say which."""


class Rows(NamedTuple):
    """One-dimensional real arrays of one length. The label 1 is positive; 0 or -1 is negative.

    Pass a kernel the three columns. numba 0.59 confuses named tuples of different types.
    """

    scores: Array
    labels: Array
    weights: Array | None

    def take(self, index: Any) -> "Rows":
        weights = None if self.weights is None else self.weights[index]
        return Rows(self.scores[index], self.labels[index], weights)

    def is_ready(self) -> bool:
        """Whether the kernels can read the rows without a copy."""
        return (
            _is_ready(self.scores, _REALS)
            and _is_ready(self.labels, _LABELS)
            and (self.weights is None or _is_ready(self.weights, _REALS))
        )

    def ready(self) -> "Rows":
        """The same rows as the kernels take them, copied only if they must be."""
        weights = None if self.weights is None else _ready(self.weights, _REALS)
        return Rows(_ready(self.scores, _REALS), _ready(self.labels, _LABELS), weights)


def real_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which kernels see scores or weights of this type."""
    return dtype if dtype in _REALS else _FLOAT64


def _is_ready(array: Array, dtypes: frozenset[Any]) -> bool:
    flags = array.flags
    return array.dtype in dtypes and flags.c_contiguous and flags.aligned


def _ready(array: Array, dtypes: frozenset[Any]) -> Array:
    if _is_ready(array, dtypes):
        array = array.view()
    else:
        array = array.astype(array.dtype if array.dtype in dtypes else _FLOAT64, order="C")
    # numba compiles writable and read-only arrays separately, so the kernels see one kind.
    array.setflags(write=False)
    return array
