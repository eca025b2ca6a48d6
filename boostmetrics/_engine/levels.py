"""Running each pass over all pieces of the rows, and merging what threads and workers found."""

from collections.abc import Callable, Iterable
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

_SUMS, _EXTREMES = np.s_[:, :MINUS_LOW], np.s_[:, MINUS_LOW:CARRY]


class BadRowsError(ValueError):
    """Some row has a NaN score, a bad label or a bad weight. The kernels do not say which."""


def require_clean(tally: Array) -> None:
    if not is_clean(tally):
        raise BadRowsError


def count_rows(pieces: list[Rows], each: Map, combine: Combine | None) -> tuple[Binning, Array]:
    """Choose the first level's bins from a sample, and tally all rows."""
    step = int(sample_step(sum([len(piece.scores) for piece in pieces])))
    sample = np.concatenate([piece.scores[::step] for piece in pieces], dtype=np.float64)
    summary = survey(sample, 1)
    if combine:
        merged = combine(np.array([*summary, step]), "max").tolist()
        summary, step = tuple(merged[:4]), int(merged[4])
    binning = plan(summary, step)
    tied = summary[3] > 0

    def count(piece: Rows) -> Array:
        tally = np.empty((int(binning[3]) + 2, TALLY_COLUMNS))
        counts, slots = np.empty(2 * len(tally), np.uint32), np.empty(BLOCK, np.uint16)
        passes.count(*piece.ready(), binning, tied, tally, counts, slots)
        return tally

    tallies = iter(each(count, pieces))
    tally: Array = next(tallies)
    for other in tallies:
        tally[_SUMS] += other[_SUMS]
        tally[_EXTREMES] = np.maximum(tally[_EXTREMES], other[_EXTREMES])
    if combine:
        tally[_SUMS] = combine(tally[_SUMS], "sum")
        if tied:
            tally[_EXTREMES] = combine(tally[_EXTREMES], "max")
    require_clean(tally)
    return binning, tally


def gather_rows(
    pieces: list[Rows],
    binning: Binning,
    tally: Array,
    route: Array,
    n_rows: int,
    each: Map,
    combine: Combine | None,
) -> Array:
    """Copy the rows of the bins that have a route, and write those bins' extremes to `tally`."""

    def gather(piece: Rows, own_tally: Array) -> tuple[Array, Array]:
        piece, size = piece.ready(), len(piece.scores)
        # A weighted tally does not count rows, so there the room is a guess.
        room = min(size, n_rows or size // 16 + 4096)
        kept = np.empty(room, passes.KEPT_ROW)
        found = passes.gather(*piece, binning, route, kept, own_tally, *scratch())
        if found > room:
            kept = np.empty(found, passes.KEPT_ROW)
            passes.gather(*piece, binning, route, kept, own_tally, *scratch())
        return kept[:found], own_tally

    if len(pieces) == 1:
        kept, _ = gather(pieces[0], tally)
    else:
        parts, blank = [], tally.copy()
        for part, own_tally in each(lambda piece: gather(piece, blank.copy()), pieces):
            parts.append(part.copy())  # Each piece had room for the rows of all.
            tally[_EXTREMES] = np.maximum(tally[_EXTREMES], own_tally[_EXTREMES])
        kept = np.concatenate(parts)
    if combine:
        tally[_EXTREMES] = combine(tally[_EXTREMES], "max")
    return kept


def refine_rows(
    kept: Array, previous: Array, route: Array, cells: Array, n_bins: int, combine: Combine | None
) -> tuple[Array, Array]:
    """The rows that are still needed, and their tally one level down."""
    tally = np.empty((n_bins, TALLY_COLUMNS))
    remaining = passes.refine(kept, previous, route, cells, tally)
    if combine:
        tally[_SUMS] = combine(tally[_SUMS], "sum")
        tally[_EXTREMES] = combine(tally[_EXTREMES], "max")
    return kept[:remaining], tally
