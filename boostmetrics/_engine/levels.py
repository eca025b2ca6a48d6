"""Running a pass over each thread's share, and merging what threads and workers found."""

from collections.abc import Callable, Iterable
from functools import reduce
from typing import Any, Literal

import numpy as np

from .._types import Array
from . import passes
from .binning import Binning, plan, sample_step, survey
from .blocks import BLOCK, is_clean, scratch
from .cells import CARRY, MINUS_LOW, TALLY_COLUMNS
from .rows import Rows

# Merges a float64 array, element by element, with those of the workers that hold the other rows.
Combine = Callable[[Array, Literal["sum", "max"]], Array]
Map = Callable[[Callable[[Rows], Any], list[Rows]], Iterable[Any]]

_MAX_CLUSTER_STEP = 1000  # About 2,000 bins, so that what is sent stops growing with the rows.
_SUMS, _EXTREMES = np.s_[:, :MINUS_LOW], np.s_[:, MINUS_LOW:CARRY]


class BadRowsError(ValueError):
    """Some row has a NaN score, a bad label or a bad weight. The kernels do not say which."""


def count_rows(
    shares: list[Rows], each: Map, combine: Combine | None, highest: float = -np.inf
) -> tuple[Binning, Array]:
    """Choose the first level's bins from a sample, reaching to `highest`, and tally all rows."""
    step = int(sample_step(sum([len(share.scores) for share in shares])))
    surveyed = [np.array([highest]), *(share.scores[::step] for share in shares)]
    summary = survey(np.concatenate(surveyed, dtype=float), 1)
    if combine:
        merged = combine(np.array([*summary, step]), "max").tolist()
        summary, step = tuple(merged[:4]), min(int(merged[4]), _MAX_CLUSTER_STEP)
    binning, tied = plan(summary, step), summary[3] > 0

    def count(piece: Rows) -> Array:
        tally = np.empty((int(binning[3]) + 2, TALLY_COLUMNS))
        counts, slots = (
            np.empty(2 * passes.LANES * len(tally), np.uint32),
            np.empty(BLOCK, np.uint16),
        )
        passes.count(*piece, binning, tied, tally, counts, np.empty(4 * len(tally)), slots)
        return tally

    tally = reduce(
        _merge, each(lambda share: reduce(_merge, map(count, share.ready_pieces())), shares)
    )
    if combine:
        tally[_SUMS] = combine(tally[_SUMS], "sum")
        if tied:
            tally[_EXTREMES] = combine(tally[_EXTREMES], "max")
    if not is_clean(tally):
        raise BadRowsError
    return binning, tally


def _merge(tally: Array, other: Array) -> Array:
    with np.errstate(over="ignore"):  # The caller reports weights that overflow.
        tally[_SUMS] += other[_SUMS]
    tally[_EXTREMES] = np.maximum(tally[_EXTREMES], other[_EXTREMES])
    return tally


def gather_rows(
    shares: list[Rows],
    binning: Binning,
    tally: Array,
    route: Array,
    n_rows: int,
    each: Map,
    combine: Combine | None,
) -> Array:
    """Copy the rows of the bins that have a route, and write those bins' extremes to `tally`."""

    def gather(share: Rows, room: int = 0) -> Array:
        # A weighted tally does not count rows, so there the room is a guess.
        room = room or min(len(share.scores), n_rows or len(share.scores) // 16 + 4096)
        kept, found = np.empty(room, passes.KEPT_ROW), 0
        for piece in share.ready_pieces():
            found += passes.gather(*piece, binning, route, kept[found:], *scratch())
        return kept[:found] if found <= room else gather(share, found)

    parts = list(each(gather, shares))
    kept: Array = parts[0] if len(parts) == 1 else np.concatenate(parts)
    passes.find_extremes(kept, tally)
    if combine:
        tally[_EXTREMES] = combine(tally[_EXTREMES], "max")
    return kept


def refine_rows(
    kept: Array, previous: Array, route: Array, cells: Array, n_bins: int, combine: Combine | None
) -> tuple[Array, Array]:
    """The rows that are still needed, and their tally one level down."""
    tally = np.empty((n_bins, TALLY_COLUMNS))
    kept = kept[: passes.refine(kept, previous, route, cells, tally)]
    passes.find_extremes(kept, tally)
    if combine:
        tally[_SUMS] = combine(tally[_SUMS], "sum")
        tally[_EXTREMES] = combine(tally[_EXTREMES], "max")
    return kept, tally
