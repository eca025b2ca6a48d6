"""The rows that the engine searches, and the types in which kernels take them."""

from collections.abc import Callable
from typing import Any, Literal, NamedTuple

import numpy as np

from .._types import Array
from . import constants

# A bin's count is 32 bits wide.
MAX_ROWS = 2**31 - 1

_REALS = frozenset(np.dtype(name) for name in ("float32", "float64"))
_LABELS = _REALS | {np.dtype(name) for name in ("uint8", "int8", "int32", "int64")}

# Merges a float64 array, element by element, with those of the workers that hold the other rows.
Combine = Callable[[Array, Literal["sum", "max"]], Array]


class BadRowsError(ValueError):
    """Some row has a NaN score, a bad label or a bad weight. The engine does not say which."""


class Rows(NamedTuple):
    """One-dimensional real arrays of one length. The label 1 is positive; 0 or -1 is negative."""

    scores: Array
    labels: Array
    weights: Array | None

    def take(self, index: Any) -> "Rows":
        weights = None if self.weights is None else self.weights[index]
        return Rows(self.scores[index], self.labels[index], weights)

    def pick(self, is_picked: Array) -> "Rows":
        """Like `take` of a mask, but several times as quick."""
        places = is_picked.nonzero()[0]
        weights = None if self.weights is None else self.weights.take(places)
        return Rows(self.scores.take(places), self.labels.take(places), weights)


def checked(rows: Rows) -> Rows:
    """With real scores and weights, and flags for labels. The scores may still have a NaN."""
    weights = None if rows.weights is None else ready(rows.weights)
    if has_bad_weights(weights):
        raise BadRowsError
    scores = rows.scores.astype(real_type(rows.scores.dtype), copy=False)
    return Rows(scores, positive_flags(rows.labels), weights)


def sorting_work(rows: Rows) -> int:
    return len(rows.scores) * (1 if rows.weights is None else constants.WEIGHTED_SORT_COST)


def real_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which kernels see scores or weights of this type."""
    return dtype if dtype in _REALS else np.dtype(np.float64)


def label_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype in _LABELS else np.dtype(np.uint8 if dtype.kind == "b" else np.float64)


def ready(array: Array, dtype: np.dtype[Any] | None = None) -> Array:
    """The array as the kernels take it, copied only if it must be."""
    dtype = real_type(array.dtype) if dtype is None else dtype
    flags = array.flags
    if array.dtype == dtype and flags.c_contiguous and flags.aligned:
        return array
    with np.errstate(over="ignore"):
        return array.astype(dtype, order="C")


def positive_flags(labels: Array) -> Array:
    """Raises `BadRowsError` unless the other labels are all 0, or all -1."""
    if labels.dtype.kind == "b":
        return labels
    is_positive: Array = labels == 1
    n_negative = len(labels) - np.count_nonzero(is_positive)
    if n_negative != np.count_nonzero(labels == 0) and n_negative != np.count_nonzero(labels == -1):
        raise BadRowsError
    return is_positive


def has_bad_weights(weights: Array | None) -> bool:
    return weights is not None and not (weights.min() >= 0 and weights.max() < np.inf)
