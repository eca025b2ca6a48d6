"""Sharing a pass among threads, and merging what each of them found."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, TypeVar

import numpy as np

from ..._types import Array
from .. import tuning as shared
from ..rows import Rows, as_kernels_take, is_ready
from ..threads import count_threads, map_in_threads
from . import tuning
from .binning import Binning
from .cells import Level
from .kept import gather
from .tally import Census, Tally, take_census

Result = TypeVar("Result")


def read_only(rows: Rows) -> Rows:
    """numba compiles writable and read-only arrays separately, so the kernels see one kind."""
    columns: Any = [None if column is None else column.view() for column in as_kernels_take(rows)]
    for column in columns[: 2 if rows.weights is None else 3]:
        column.setflags(write=False)
    return Rows(*columns)


class Team:
    def __init__(self, rows: Rows, n_jobs: int | None) -> None:
        self.rows, self.n_rows, self.n_jobs = rows, len(rows.scores), n_jobs
        self._n_threads = count_threads(n_jobs, self.n_rows // shared.ROWS_PER_THREAD)
        n_copies = 1 if is_ready(rows) else min(tuning.MAX_PIECES, self.n_rows // tuning.MIN_PIECE)
        self._n_pieces = max(self._n_threads, n_copies)
        self.only_piece = read_only(rows) if self._n_pieces == 1 else None

    def map(self, function: Callable[[Rows], Result]) -> Iterable[Result]:
        """The result for each piece of the rows, as the kernels take them."""
        if self.only_piece:
            return [function(self.only_piece)]
        size = -(-self.n_rows // self._n_pieces)
        pieces = [self.rows.take(slice(at, at + size)) for at in range(0, self.n_rows, size)]
        return map_in_threads(lambda piece: function(read_only(piece)), pieces, self._n_threads)

    def take_census(self, binning: Binning) -> Census:
        return reduce(_merge, self.map(lambda piece: take_census(piece, binning)))

    def gather(self, binning: Binning, level: Level) -> Array:
        return np.concatenate([*self.map(lambda piece: gather(piece, binning, level))])


def _merge(first: Census, second: Census) -> Census:
    one, other = first.tally, second.tally
    with np.errstate(over="ignore", invalid="ignore"):  # Bad weights are reported later.
        sums = one.sums + other.sums
    tally = Tally(sums, np.minimum(one.lows, other.lows), np.maximum(one.highs, other.highs))
    return Census(tally, *np.add(first[1:], second[1:]).tolist())
