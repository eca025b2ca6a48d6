"""The out-of-bag bootstrap for many unweighted rows, as a two-stage multinomial draw.

The first stage shares a resample's draws among bins of scores. Those counts are enough to rule out
most bins, so the second stage draws single rows only in the others.
"""

from typing import Any

import numpy as np

from .._core.objectives import Choice
from .._engine.bins import NEG, POS, choose_binning
from .._engine.cuts import Cut
from .._engine.narrow import among_dropped, prune
from .._engine.rows import Rows, ready
from .._engine.search import conclude
from .._engine.sizes import ClassSizes
from .._engine.smooth import reach_for
from .._thresholds.tuned import point_of, tuned_from
from .._types import Array
from .bootstrap import Outcome


class BinnedBootstrap:
    def __init__(self, rows: Rows, choice: Choice) -> None:
        # Sorted, so that a seed draws the same rows whatever their order.
        classes = [
            np.sort(ready(rows.scores[side])) for side in (rows.labels <= 0, rows.labels > 0)
        ]
        self._scores, self._choice = np.concatenate(classes), choice
        self._binning = choose_binning(self._scores)
        edges = np.arange(self._binning.n_bins + 1, dtype=np.uint16)
        self._sizes: Array = np.diff(
            [self._binning.bins_of(each).searchsorted(edges) for each in classes]
        )
        self._starts = self._sizes.cumsum().reshape(2, -1) - self._sizes
        sizes = ClassSizes(len(classes[POS]), len(classes[NEG]))
        self._reach = reach_for(sizes) if choice.smooth else None

    def n_units_with(self, label: int) -> int:
        return int(self._sizes[label].sum())

    def run(self, seed: Any) -> Outcome | None:
        """One resample, or None if it or the rows that it leaves out lack a class."""
        rng, sizes, goal = np.random.default_rng(seed), self._sizes, self._choice.goal
        draws, is_held = np.zeros_like(sizes), sizes > 0
        draws[is_held] = rng.multinomial(len(self._scores), sizes[is_held] / len(self._scores))
        pruned = prune(draws * 1.0, goal, self._reach)
        if not pruned.weight:  # Every cut is ruled out, but some row must be left to sweep.
            top = int(draws.sum(axis=0).nonzero()[0][-1])
            pruned.is_kept[top], pruned = True, pruned._replace(start=top, end=top + 1)
        is_kept = pruned.is_kept
        near = self._draw_rows(rng, draws, is_kept)
        times = near.weights.astype(np.intp)  # type: ignore[union-attr]
        drawn = Rows(near.scores.repeat(times), near.labels.repeat(times), None)
        ordered = among_dropped(drawn, self._binning, pruned)
        found = conclude(ordered, goal, self._reach)
        point, _, met_limits, *_ = tuned_from(
            found, Rows(self._scores[-1:], *drawn[1:]), self._choice
        )

        # The out-of-bag rows are counted in the kept bins. In the others their number is sampled.
        is_above = np.arange(sizes.shape[1]) > self._binning.bins_of(
            self._scores.dtype.type([point.threshold])
        )
        left = near.take(times == 0)
        counts = np.bincount(2 * (left.scores < point.threshold) + ~left.labels, minlength=4)
        for cell, (side, label) in enumerate(
            (s, c) for s in (is_above, ~is_above) for c in (POS, NEG)
        ):
            dropped = side & ~is_kept & is_held[label]
            counts[cell] += _never_drawn(rng, sizes[label, dropped], draws[label, dropped])
        cut = Cut(point.threshold, *counts.tolist())
        if not draws.sum(axis=1).all() or 0 in (cut.tp + cut.fn, cut.fp + cut.tn):
            return None
        return Outcome(
            point_of(cut if met_limits else cut.unflagged(), self._choice, True), met_limits
        )

    def _draw_rows(self, rng: np.random.Generator, draws: Array, is_kept: Array) -> Rows:
        """The rows of the kept bins, weighted by how often each was drawn."""
        sizes, starts, draws = (
            each[:, is_kept].ravel() for each in (self._sizes, self._starts, draws)
        )
        firsts = sizes.cumsum() - sizes
        positions = np.arange(sizes.sum()) + (starts - firsts).repeat(sizes)
        within = (rng.random(draws.sum()) * sizes.repeat(draws)).astype(np.intp)
        picks = firsts.repeat(draws) + within
        is_positive = positions >= self._starts[POS, 0]
        return Rows(
            self._scores[positions], is_positive, np.bincount(picks, minlength=len(positions))
        )


def _never_drawn(rng: np.random.Generator, sizes: Array, draws: Array) -> int:
    """How many rows of some bins are out of bag.

    That is the number of empty urns in the occupancy problem. It is drawn from the normal
    approximation, with the exact mean and variance.
    """
    one_missed = sizes * (1 - 1 / sizes) ** draws
    two_missed = sizes * (sizes - 1) * np.abs(1 - 2 / sizes) ** draws
    variance = (one_missed + two_missed - one_missed**2).sum()
    return max(round(rng.normal(one_missed.sum(), np.sqrt(max(variance, 0)))), 0)
