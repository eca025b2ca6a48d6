"""Posterior draws of the confusion table, as in the Bayesian bootstrap.

Each cell's total is drawn from a gamma distribution, fitted by the method of moments to its rows'
weights and the prior. For plain counts, the normalised draws are the Dirichlet posterior.
"""

import math
from functools import lru_cache

import numpy as np

from .._types import Array
from .figures import Figures, Measure
from .prior import added_amounts, added_weights, over, with_prior
from .tally import Tally

_DRAWS_IN_A_TAIL = 10  # The fewest draws beyond each end of an interval.
_MOST_BATCHES = 50
# For two classes: the lattice, and the normal scores at which the gamma's quantiles are exact.
_LATTICE_SIZE, _LATTICE_STEP = 2048, 429
_KNOTS = np.linspace(-5, 5, 21)  # In standard deviations.
# For more classes: plain Monte Carlo draws.
_LEAST_DRAWS, _MOST_DRAWS, _GAMMAS_IN_A_BATCH = 400, 4000, 60_000
_MOST_CELLS = 4096


class Sampler:
    def __init__(self, cells: Tally, whole: Tally, measure: Measure, tail: float, seed: int):
        self._cells, self._prior = with_prior(cells, measure.choice.costs)
        self._margins = measure.margins_of(self._cells)
        self._measure, self._tail, self._seed = measure, tail, seed
        self._added = {"weight": added_weights(self._cells, whole)}
        if "amount" in cells.sums:
            self._added["amount"] = self._added["weight"] * added_amounts(cells, whole)

    def draw(self, effect: float = 1.0) -> Figures:
        """The figures of many tables. The sample size is divided by the design effect `effect`."""
        cells, margins = self._cells, []
        for name, added in self._added.items():
            mean = cells.sums[name] / effect + self._prior * added
            variance = cells.sums[f"{name}_squared"] / effect + self._prior * added**2
            if cells.n_classes == 2:
                # The Jeffreys prior adds half a row to each cell. Where that is too narrow, add the
                # variance of a coin toss between no row and a whole one, as a mid-p interval does:
                # in a cell with under two rows, and for amounts, whose largest may be unseen. A
                # comparison has twice as many cells, so its prior is wide enough already.
                is_unsure = (cells.sums["weighed_rows"] < 2 * effect) | (name == "amount")
                if cells.n_models == 1:
                    variance += is_unsure * added**2 / 4
                margins.append(self._draw_two(mean, variance))
            else:
                margins.append(self._draw_several(mean, variance))
        if cells.n_classes == 2 or self._measure.choice.costs is not None:
            # Condition on the known total weight, or a total cost would vary with the sample size.
            of_all_rows = margins[0][: 4 if cells.n_classes == 2 else cells.n_classes]
            factor = cells.sums["weight"].sum() / of_all_rows.sum(axis=0)
            margins = [each * factor for each in margins]
        return self._measure.of(cells, margins)

    def _n_batches(self, batch_size: int) -> int:
        return min(math.ceil(_DRAWS_IN_A_TAIL / self._tail / batch_size - 1e-9), _MOST_BATCHES)

    def _draw_two(self, mean: Array, variance: Array) -> Array:
        """Quasi-Monte Carlo draws. With so few cells, their quantiles are far steadier."""
        from scipy.special import gammaincinv, ndtr

        scale = over(variance, mean)
        shape = over(mean, scale).clip(min=1e-3)
        # A gamma variable's cube root is nearly normal (Wilson-Hilferty), so its quantiles can be
        # interpolated linearly between a few exact ones.
        roots = np.cbrt(gammaincinv(shape[:, None], ndtr(_KNOTS)) * scale[:, None]).ravel()
        knots, beyond = _lattice(len(mean), self._n_batches(_LATTICE_SIZE), self._seed)
        drawn = roots.take(knots) + np.diff(roots).take(knots) * beyond
        return np.asarray(self._margins @ (drawn * drawn * drawn))

    def _draw_several(self, mean: Array, variance: Array) -> Array:
        rng, true = np.random.default_rng(self._seed), self._cells.classes[0]
        # A small-sample correction: the plug-in variance of a class whose effective sample size is
        # n is too low by a factor of about 1 + 2 / n.
        class_means = np.bincount(true, mean)
        class_rows = over(class_means**2, np.bincount(true, variance))
        variance = variance * (1 + 2 / class_rows.clip(min=1))[true]

        # With very many cells, draw only a systematic sample of those that add least to their
        # class's variance. The rest stay at their means, so the sampled ones' variance is
        # multiplied by the stride, which keeps the total variance.
        order = np.argsort(-over(variance, class_means[true] ** 2), kind="stable")
        major, minor = order[:_MOST_CELLS], order[_MOST_CELLS:]
        stride = len(minor) // _MOST_CELLS + 1
        variance[minor] *= stride
        drawn = np.sort(np.append(major, minor[::stride]))
        fixed = mean.copy()
        fixed[drawn] = 0

        scale = over(variance, mean)[drawn, None]
        shape, margins = over(mean[drawn, None], scale), self._margins[:, drawn]
        size = int(np.clip(_GAMMAS_IN_A_BATCH // len(drawn), _LEAST_DRAWS, _MOST_DRAWS))
        batches = [
            margins @ rng.gamma(shape, scale, (len(drawn), size))
            for _ in range(self._n_batches(size))
        ]
        return np.asarray(np.hstack(batches) + (self._margins @ fixed)[:, None])


@lru_cache(maxsize=4)
def _lattice(n_cells: int, n_batches: int, seed: int) -> tuple[Array, Array]:
    """A Korobov lattice, with a random shift for each batch (a Cranley-Patterson rotation).

    For each cell and draw, it gives the index of a knot, and the fraction of the way to the next.
    """
    from scipy.special import ndtri

    steps = np.array([pow(_LATTICE_STEP, cell, _LATTICE_SIZE) for cell in range(n_cells)])
    shifts = np.random.default_rng(seed).random((n_cells, n_batches, 1))
    levels = (steps[:, None, None] * np.arange(_LATTICE_SIZE) / _LATTICE_SIZE + shifts) % 1
    places = np.interp(ndtri(levels.reshape(n_cells, -1)), _KNOTS, np.arange(len(_KNOTS)))
    knots = places.astype(np.intp).clip(max=len(_KNOTS) - 2)
    return knots + len(_KNOTS) * np.arange(n_cells)[:, None], places - knots
