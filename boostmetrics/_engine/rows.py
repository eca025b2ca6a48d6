"""The rows that the engine searches, and passes over them."""

from collections.abc import Callable, Container, Iterator
from typing import Any, Literal, NamedTuple, TypeVar

import numpy as np

from .._types import Array
from . import tuning
from .threads import count_threads, map_in_threads

# A bin's count is 32 bits wide.
MAX_ROWS = 2**31 - 1

_REALS = frozenset(np.dtype(name) for name in ("float32", "float64"))
_LABELS = _REALS | {np.dtype(name) for name in ("uint8", "int8", "int32", "int64")}
Result = TypeVar("Result")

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


def real_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    """The type in which kernels see scores or weights of this type."""
    return dtype if dtype in _REALS else np.dtype(np.float64)


def label_type(dtype: np.dtype[Any]) -> np.dtype[Any]:
    return dtype if dtype in _LABELS else np.dtype(np.uint8 if dtype.kind == "b" else np.float64)


def ready(array: Array, dtype: np.dtype[Any] | None = None) -> Array:
    """The array as the kernels take it, copied only if it must be."""
    dtype = real_type(array.dtype) if dtype is None else dtype
    if _is_plain(array, (dtype,)):
        return array
    with np.errstate(over="ignore"):
        return array.astype(dtype, order="C")


def as_kernels_take(rows: Rows) -> Rows:
    scores, labels, weights = rows
    labels = ready(labels, label_type(labels.dtype))
    return Rows(ready(scores), labels, None if weights is None else ready(weights))


def is_ready(rows: Rows) -> bool:
    scores, labels, weights = rows
    is_plain = weights is None or _is_plain(weights, _REALS)
    return is_plain and _is_plain(scores, _REALS) and _is_plain(labels, _LABELS)


def _is_plain(array: Array, types: Container[np.dtype[Any]]) -> bool:
    flags = array.flags
    return array.dtype in types and flags.c_contiguous and flags.aligned


def in_parts(work: Callable[[Iterator[Rows]], Result], rows: Rows, n_jobs: Any) -> list[Result]:
    """One result for each thread. `work` gets its rows in pieces that fit the processor's cache."""
    n_rows, size = len(rows.scores), tuning.PIECE
    n_threads = count_threads(n_jobs, n_rows // tuning.ROWS_PER_THREAD)

    def pieces(thread: int) -> Iterator[Rows]:
        start, end = n_rows * thread // n_threads, n_rows * (thread + 1) // n_threads
        for at in range(start, end, size):
            yield as_kernels_take(rows.take(slice(at, min(at + size, end))))

    if n_threads == 1:
        return [work(pieces(0))]
    return list(map_in_threads(work, map(pieces, range(n_threads)), n_threads))


def has_bad_weights(weights: Array | None) -> bool:
    return weights is not None and not (weights.min() >= 0 and weights.max() < np.inf)


def joined(parts: list[Rows]) -> Rows:
    if len(parts) == 1:
        return parts[0]
    columns: Any = [None if c[0] is None else np.concatenate(c) for c in zip(*parts, strict=True)]
    return Rows(*columns)


def highest_below(rows: Rows, threshold: float, n_jobs: int | None) -> float:
    """The highest score below `threshold` whose row counts, or -inf."""

    def highest(piece: Rows) -> float:
        is_below = piece.scores < threshold
        if piece.weights is not None:
            is_below &= piece.weights > 0
        return float(np.where(is_below, piece.scores, -np.inf).max())

    return max(in_parts(lambda pieces: max(map(highest, pieces), default=-np.inf), rows, n_jobs))
