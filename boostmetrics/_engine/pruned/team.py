"""Sharing a pass among threads and cluster workers, and merging what each of them found."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import TypeVar

import numpy as np

from ..._types import Array
from .. import tuning
from ..rows import Combine, Rows
from ..threads import count_threads, map_in_threads
from .binning import Binning, Survey
from .cells import Level
from .kept import gather
from .tally import Census, Tally, take_census

Result = TypeVar("Result")


class Team:
    def __init__(self, rows: Rows, n_jobs: int | None, combine: Combine | None = None) -> None:
        self.rows, self.n_rows, self.n_jobs, self.combine = rows, len(rows.scores), n_jobs, combine
        self._n_threads = count_threads(n_jobs, self.n_rows // tuning.ROWS_PER_THREAD)
        n_copies = 1 if rows.is_ready() else min(tuning.MAX_PIECES, self.n_rows // tuning.MIN_PIECE)
        self._n_pieces = max(self._n_threads, n_copies)
        self.only_piece = rows.ready() if self._n_pieces == 1 else None

    def map(self, function: Callable[[Rows], Result]) -> Iterable[Result]:
        """The result for each piece of this worker's rows, as the kernels take them."""
        if self.only_piece:
            return [function(self.only_piece)]
        size = -(-self.n_rows // self._n_pieces)
        pieces = [self.rows.take(slice(at, at + size)) for at in range(0, self.n_rows, size)]
        return map_in_threads(lambda piece: function(piece.ready()), pieces, self._n_threads)

    def agree_on(self, survey: Survey) -> Survey:
        if not self.combine:
            return survey
        merged = self.combine(np.array([-survey.low, *survey[1:]]), "max").tolist()
        minus_low, high, typical, is_tied, n_bins = merged
        return Survey(-minus_low, high, typical, is_tied > 0, min(n_bins, tuning.MAX_CLUSTER_BINS))

    def take_census(self, binning: Binning) -> Census:
        census = reduce(_merge, self.map(lambda piece: take_census(piece, binning)))
        if self.combine:
            merged = self.combine(np.append(census.tally.sums, census[1:]), "sum")
            census.tally.sums[:] = merged[:-3]
            census = Census(census.tally, *merged[-3:].tolist())
            if binning.is_tied:
                self.share_extremes(census.tally)
        return census

    def gather(self, binning: Binning, level: Level) -> Array:
        return np.concatenate([*self.map(lambda piece: gather(piece, binning, level))])

    def share_extremes(self, tally: Tally) -> None:
        if self.combine:
            minus_lows, tally.highs[:] = self.combine(np.stack([-tally.lows, tally.highs]), "max")
            tally.lows[:] = -minus_lows

    def share(self, tally: Tally) -> None:
        if self.combine:
            tally.sums[:] = self.combine(tally.sums, "sum")
        self.share_extremes(tally)


def _merge(first: Census, second: Census) -> Census:
    one, other = first.tally, second.tally
    with np.errstate(over="ignore", invalid="ignore"):  # Bad weights are reported later.
        sums = one.sums + other.sums
    tally = Tally(sums, np.minimum(one.lows, other.lows), np.maximum(one.highs, other.highs))
    return Census(tally, *np.add(first[1:], second[1:]).tolist())
