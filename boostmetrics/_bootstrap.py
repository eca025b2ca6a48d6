"""Tuning a threshold on a resample of the rows, and scoring it on those left out."""

import math
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from ._engine.formula import Bounds
from ._engine.resample import count_draws, count_left_out
from ._engine.rows import Rows
from ._inputs import is_missing, missing_error, read_column
from ._point import OperatingPoint
from ._threshold import best_point, flags_nothing, has_one_class
from ._types import Array

_BLOCK = 2**16


class Outcome(NamedTuple):
    threshold: float
    mcc: float  # On the rows that the resample left out.
    met_limits: bool


class Bootstrap:
    """Draws units, which are rows or whole groups. A resample is the same rows with new weights."""

    def __init__(self, rows: Rows, groups: Array | None, bounds: Bounds | None) -> None:
        if rows.weights is not None:
            counted = rows.weights > 0
            rows, groups = rows.take(counted), None if groups is None else groups[counted]
        if groups is None:
            rows, self.n_units = rows.take(_canonical_order(rows)), len(rows.scores)
        else:
            names, groups = np.unique(groups, return_inverse=True)
            self.n_units = len(names)
        rows = rows._replace(labels=(rows.labels > 0).view(np.uint8))
        if rows.weights is not None:
            # By a power of two, so that a weight drawn many times neither overflows nor rounds.
            weights = rows.weights.astype(np.float64)
            rows = rows._replace(weights=np.ldexp(weights, -math.frexp(weights.max())[1]))
        self._rows, self._groups, self._bounds = rows.ready(), groups, bounds

    def n_units_with(self, label: int) -> int:
        members = self._rows.labels == label
        return int(members.sum() if self._groups is None else len(np.unique(self._groups[members])))

    def run(self, seed: Any) -> Outcome | None:
        """One resample, or None if it or the rows that it leaves out lack a class."""
        rows, times_drawn = self._rows, _draw(np.random.default_rng(seed), self.n_units)
        if self._groups is not None:
            times_drawn = times_drawn.take(self._groups)
        weights = times_drawn if rows.weights is None else times_drawn * rows.weights
        tuned = best_point(rows._replace(weights=weights), self._bounds, n_jobs=1)
        tested = OperatingPoint(
            tuned.threshold, *count_left_out(*rows, times_drawn, tuned.threshold)
        )
        if has_one_class(tuned) or has_one_class(tested):
            return None
        if flags_nothing(tuned):
            return Outcome(math.inf, 0.0, met_limits=False)
        return Outcome(tuned.threshold, tested.mcc, met_limits=True)


def _draw(rng: np.random.Generator, n_units: int) -> Array:
    """How often each unit comes up in `n_units` draws.

    Sharing the draws among blocks first gives the same distribution, from fewer random bits and
    with counters that stay in the cache.
    """
    times_drawn = np.empty(n_units, np.float32)
    blocks = [times_drawn[start : start + _BLOCK] for start in range(0, n_units, _BLOCK)]
    shares = rng.multinomial(n_units, [len(block) / n_units for block in blocks])
    for block, n_draws in zip(blocks, shares, strict=True):
        count_draws(rng.integers(len(block), size=n_draws, dtype=np.uint16), block)
    return times_drawn


def _canonical_order(rows: Rows) -> Array:
    """An order that depends on the rows' values alone, so that a seed draws the same rows."""
    order = np.argsort(rows.scores)
    ordered = rows.scores[order]
    is_tie = ordered[1:] == ordered[:-1]
    tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
    ties = rows.take(order[tied])
    keys = [ties.labels > 0, ties.scores]
    order[tied] = order[tied][np.lexsort(keys if ties.weights is None else [ties.weights, *keys])]
    # Sorted rows would hit one bin after another, where each addition waits for the last.
    return np.random.default_rng(0).permutation(order)


def read_groups(groups: ArrayLike, n_rows: int) -> Array:
    """Group names as an array that NumPy can sort."""
    names = read_column(groups, "groups")
    if len(names) != n_rows:
        raise ValueError(
            f"y_true has {n_rows} rows but groups has {len(names)}. Pass each row's group."
        )
    if names.dtype.kind != "O":
        if (missing := np.flatnonzero(names != names)).size:
            raise missing_error("groups", int(missing[0]), names[missing[0]])
        return names
    values = names.tolist()
    distinct = dict.fromkeys(values)
    for name in distinct:
        if is_missing(name):
            raise missing_error("groups", [value is name for value in values].index(True), name)
    # Names of different types cannot be compared, so the type's name orders them first.
    ordered = sorted(distinct, key=lambda name: (type(name).__name__, name))
    codes = {name: code for code, name in enumerate(ordered)}
    return np.array([codes[value] for value in values])
