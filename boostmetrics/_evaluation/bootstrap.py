"""The out-of-bag bootstrap: tune a threshold on a resample, and score it on the rows left out."""

from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from .._core.definitions import Cost
from .._core.objectives import Choice
from .._core.point import OperatingPoint
from .._engine.cuts import Cut
from .._engine.rows import Rows, ready
from .._engine.sizes import class_sizes
from .._thresholds.amounts import at_most_one, priced
from .._thresholds.doubts import has_one_class
from .._thresholds.search import tune
from .._thresholds.tuned import count_at, point_of
from .._types import Array

_BLOCK = 2**16


class Outcome(NamedTuple):
    tested: OperatingPoint  # The resample's threshold, on the rows that the resample left out.
    met_limits: bool


class Bootstrap:
    """Draws rows, or whole groups as a cluster bootstrap. The draw counts serve as weights."""

    def __init__(self, rows: Rows, groups: Array | None, choice: Choice) -> None:
        amounts = choice.amounts(rows.labels) if choice.has_amounts else None
        order = (
            np.arange(len(rows.scores)) if rows.weights is None else np.flatnonzero(rows.weights)
        )
        if groups is None:
            keys = [
                key[order] for key in (amounts, rows.weights, rows.labels > 0) if key is not None
            ]
            order = order[_canonical_order(rows.scores[order], keys)]
            self.n_units = len(order)
        else:
            names, groups = np.unique(groups[order], return_inverse=True)
            self.n_units = len(names)
        scores, labels, weights = rows.take(order)
        # Scaled, so that a weight that is drawn many times cannot overflow.
        weights = None if weights is None else at_most_one(weights)
        self._rows, self._groups = (
            Rows(ready(scores), labels > 0, weights),
            groups,
        )
        if amounts is not None:
            # Each row uses only its own class's amount. The 1s keep the two from being all 0.
            fp, fn = (np.where((labels > 0) == side, amounts[order], 1) for side in (False, True))
            choice = replace(choice, objective=Cost(fp, fn))
        self._choice, self._priced = choice, None if amounts is None else priced(self._rows, choice)
        # Smooth by the sizes of the full sample. A resample's draw counts would halve its effective
        # sample size, and so smooth it more than the threshold that is being assessed.
        self._sizes = class_sizes(self._priced or self._rows, None) if choice.smooth else None

    def n_units_with(self, label: int) -> int:
        members = self._rows.labels == label
        return int(members.sum() if self._groups is None else len(np.unique(self._groups[members])))

    def run(self, seed: Any) -> Outcome | None:
        """One resample, or None if it or the rows that it leaves out lack a class."""
        rows, times_drawn = self._rows, _draw(np.random.default_rng(seed), self.n_units)
        if self._groups is not None:
            times_drawn = times_drawn.take(self._groups)
        weights = times_drawn if rows.weights is None else times_drawn * rows.weights
        tuned, _, met_limits, *_ = tune(
            rows._replace(weights=weights), self._choice, 1, self._sizes
        )

        never_drawn = np.flatnonzero(times_drawn == 0)

        def left_out(counted: Rows) -> Cut:
            cut = count_at(counted.take(never_drawn), tuned.threshold)
            return cut if met_limits else cut.unflagged()

        cut = left_out(rows)
        if has_one_class(tuned) or 0 in (cut.tp + cut.fn, cut.fp + cut.tn):
            return None
        costs = self._priced and left_out(self._priced)
        return Outcome(point_of(cut, self._choice, True, costs), met_limits)


def _draw(rng: np.random.Generator, n_units: int) -> Array:
    """How often each unit comes up in `n_units` draws.

    This is a multinomial draw in two stages: among blocks, and then within each. It has the same
    distribution as one stage, but needs fewer random bits, and its counters stay in the cache.
    """
    times_drawn = np.empty(n_units, np.float32)
    blocks = [times_drawn[start : start + _BLOCK] for start in range(0, n_units, _BLOCK)]
    shares = rng.multinomial(n_units, [len(block) / n_units for block in blocks])
    for block, n_draws in zip(blocks, shares, strict=True):
        draws = rng.integers(len(block), size=n_draws, dtype=np.uint16)
        block[:] = np.bincount(draws, minlength=len(block))
    return times_drawn


def _canonical_order(scores: Array, tie_breakers: list[Array]) -> Array:
    """An order that depends on the rows' values alone, so that a seed draws the same rows."""
    order = np.argsort(scores)
    ordered = scores[order]
    is_tie = ordered[1:] == ordered[:-1]
    tied = np.flatnonzero(np.append(is_tie, False) | np.append(False, is_tie))
    ties = order[tied]
    order[tied] = ties[np.lexsort([key[ties] for key in (*tie_breakers, scores)])]
    # A fixed shuffle, since the engine counts sorted rows slowly: each waits for the same counter.
    return np.random.default_rng(0).permutation(order)
