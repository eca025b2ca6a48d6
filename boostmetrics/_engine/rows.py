"""The rows that the engine searches, and how they are cut up for threads and conversion."""

import os
from collections.abc import Iterator
from typing import Any, NamedTuple

import numpy as np

from .._types import Array

# A bin's count is 32 bits wide.
MAX_ROWS = 2**31 - 1

_REALS = frozenset(np.dtype(name) for name in ("float32", "float64"))
_LABELS = _REALS | {np.dtype(name) for name in ("uint8", "int8", "int32", "int64")}

# In a training, a new thread waits for a core while the host's threads spin. A smaller share does
# not win that time back.
_ROWS_PER_THREAD = 3_000_000
_MAX_PIECES, _MIN_PIECE = 64, 16_384
_SAMPLE_RUN = 16


class Rows(NamedTuple):
    """One-dimensional real arrays of one length. The label 1 is positive; 0 or -1 is negative."""

    scores: Array
    labels: Array
    weights: Array | None

    def take(self, index: Any) -> "Rows":
        weights = None if self.weights is None else self.weights[index]
        return Rows(self.scores[index], self.labels[index], weights)

    def blank(self, n_rows: int) -> "Rows":
        """Room for `n_rows` rows of the same types."""
        weights = None if self.weights is None else np.empty(n_rows, self.weights.dtype)
        return Rows(
            np.empty(n_rows, self.scores.dtype), np.empty(n_rows, self.labels.dtype), weights
        )

    def sample(self, n_rows: int) -> "Rows":
        """About `n_rows` rows, in evenly spaced runs, since neighbours share a cache line."""
        n_runs = max(1, n_rows // _SAMPLE_RUN)
        end = len(self.scores) // n_runs * n_runs

        def runs(array: Array) -> Array:
            return array[:end].reshape(n_runs, -1)[:, :_SAMPLE_RUN].ravel()

        weights = None if self.weights is None else runs(self.weights)
        return Rows(runs(self.scores), runs(self.labels), weights)

    def ready(self) -> "Rows":
        """The same rows as the kernels take them, copied only if they must be."""
        weights = None if self.weights is None else _ready(self.weights, _REALS)
        return Rows(_ready(self.scores, _REALS), _ready(self.labels, _LABELS), weights)

    def shares(self, n_shares: int) -> list["Rows"]:
        if n_shares < 2:
            return [self]
        size = -(-len(self.scores) // n_shares)
        return [self.take(slice(start, start + size)) for start in range(0, len(self.scores), size)]

    def ready_pieces(self) -> Iterator["Rows"]:
        """The rows as the kernels take them, a piece at a time if they must be copied for that."""
        is_ready = (
            _is_ready(self.scores, _REALS)
            and _is_ready(self.labels, _LABELS)
            and (self.weights is None or _is_ready(self.weights, _REALS))
        )
        n_pieces = 1 if is_ready else min(_MAX_PIECES, len(self.scores) // _MIN_PIECE)
        return map(Rows.ready, self.shares(n_pieces))


def _is_ready(array: Array, dtypes: frozenset[Any]) -> bool:
    flags = array.flags
    return array.dtype in dtypes and flags.c_contiguous and flags.aligned


def _ready(array: Array, dtypes: frozenset[Any]) -> Array:
    if _is_ready(array, dtypes):
        array = array.view()
    else:
        array = array.astype(array.dtype if array.dtype in dtypes else np.float64, order="C")
    # numba compiles writable and read-only arrays separately, so the kernels see one kind.
    array.setflags(write=False)
    return array


def count_threads(n_jobs: int | None, most: int) -> int:
    """`n_jobs` as a count between 1 and `most`. None and -1 are all usable cores, -2 one fewer."""
    if most < 2:
        return 1
    if n_jobs is None or n_jobs < 0:
        affinity = getattr(os, "sched_getaffinity", None)  # Not on macOS or Windows.
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        n_jobs = cores + 1 + (n_jobs or -1)
    return max(1, min(n_jobs, most))


def threads_for(n_rows: int, n_jobs: int | None) -> int:
    return count_threads(n_jobs, n_rows // _ROWS_PER_THREAD)
