"""The point of a cost matrix: each row gets the decision with the least expected cost.

That rule is the best one for calibrated probabilities, so nothing is searched. But class weights
and resampling multiply each class's probability by a factor, which has to be divided out first.
"""

import math

import numpy as np

from .._core.cost_matrix import savings
from .._core.inputs import check_total_weight
from .._core.multiclass_point import MulticlassPoint, decide
from .._engine.rows import Combine, Rows
from .._types import Array
from .amounts import at_most_one
from .tuned import Tuned

# The pull of each factor towards 1. It keeps the factors finite where probabilities of exactly 0
# put a class's share out of reach, and is too weak to matter elsewhere.
_PULL = 1e-8
_MOST_STEPS, _LAST_STEP = 100, 1e-4  # Newton's next step would be about the square of that.
_DIGITS = 6  # Of the factors' logs, so that the order of the rows does not reach a threshold.
_SCORES_PER_PIECE, _LEAST_PIECE = 2**15, 512  # A piece stays in the cache.


def tune_least_cost(rows: Rows, costs: Array, name: str, combine: Combine | None) -> Tuned:
    """`rows` are checked, and the point's labels are the numbers of the columns."""
    n_classes = len(costs)
    with np.errstate(over="ignore", invalid="ignore"):
        true = _merged(np.bincount(rows.labels, rows.weights, n_classes), combine)
        total = float(true.sum())
    check_total_weight(total)
    if rows.weights is None:
        row_shares = np.full(len(rows.labels), 1 / total)
    else:
        row_shares = rows.weights.astype(np.float64) / total
    means = ScaledMeans(rows.scores, row_shares, combine)

    # A class without rows is rare, but not impossible: it keeps up to half a row of probability.
    n_rows = _merged(np.array([np.count_nonzero(row_shares)]), combine)[0]
    shares = np.where(true > 0, true / total, np.minimum(means.unscaled, 0.5 / n_rows))
    thresholds = means.thresholds_for(shares)

    cells = rows.labels.astype(np.intp) * n_classes + decide(rows.scores, thresholds, costs)
    table = _merged(np.bincount(cells, rows.weights, n_classes**2), combine).reshape(costs.shape)
    value = _savings_of(table / total, at_most_one(costs))
    table = table.astype(np.int64) if rows.weights is None else table
    point = MulticlassPoint(tuple(range(n_classes)), thresholds, table, name, value, costs=costs)
    return Tuned(point, value, True)


def _savings_of(table: Array, costs: Array) -> float:
    constant_costs = (table.sum(axis=1)[:, None] * costs).sum(axis=0)
    cost = (table * costs).sum(axis=0).sum()  # In the same order, so that a constant saves just 0.
    return float(savings(cost, constant_costs, constant_costs.min()))


class ScaledMeans:
    """Each class's mean probability, after the columns are scaled and each row sums to 1 again."""

    def __init__(self, scores: Array, row_shares: Array, combine: Combine | None = None) -> None:
        self._n_classes, self._combine = scores.shape[1], combine
        self._pieces: list[tuple[Array, Array]] = []
        size = max(_SCORES_PER_PIECE // self._n_classes, _LEAST_PIECE)
        for start in range(0, len(scores), size):
            columns = scores[start : start + size].T.astype(np.float64, order="C")
            highest = columns.max(axis=0)
            is_blank = highest == 0  # A row of zeros tells nothing.
            columns[:, is_blank], highest[is_blank] = 1, 1
            with np.errstate(under="ignore"):
                columns /= highest
            self._pieces.append((columns, np.where(is_blank, 0, row_shares[start : start + size])))
        self._first_products = self._mean_products(np.ones(self._n_classes))

    @property
    def unscaled(self) -> Array:
        return np.asarray(self._first_products.sum(axis=1))

    def at(self, thresholds: Array) -> Array:
        """The means of the probabilities, divided by these thresholds."""
        return np.asarray(self._mean_products(thresholds.min() / thresholds).sum(axis=1))

    def thresholds_for(self, shares: Array) -> Array:
        """What to divide the probabilities by, so that their means are in these proportions.

        The logs of the factors are the intercepts of a multinomial logistic regression, whose
        offsets are the logs of the probabilities. Its loss is convex, so Newton's method finds
        them in a few passes, where repeated scaling needs hundreds for a confident model.
        """
        logs, products = np.zeros(self._n_classes), self._first_products
        shares = np.where(self.unscaled > 0, shares, 0)  # No factor moves a column of zeros.
        if not shares.any():
            return np.full(self._n_classes, 1 / self._n_classes)
        shares = shares * (products.sum() / shares.sum())
        pull = _PULL * shares.clip(min=_PULL)
        for _ in range(_MOST_STEPS):
            means = products.sum(axis=1)
            gradient = means - shares + pull * np.sinh(logs)
            hessian = np.diag(means + pull * np.cosh(logs)) - products
            step = np.linalg.solve(hessian, gradient)
            length = float(abs(step).max())
            if length < _LAST_STEP:
                logs -= step
                break
            # The curvature grows by at most e**length along the step. Shortened so, it descends.
            logs -= step * math.log1p(2 * length) / (2 * length)
            products = self._mean_products(np.exp(logs))
        thresholds = np.exp((logs.min() - logs).round(_DIGITS))
        return np.asarray(thresholds / thresholds.sum())

    def _mean_products(self, factors: Array) -> Array:
        """For each pair of classes, the mean product of their scaled probabilities."""
        products = np.zeros((self._n_classes,) * 2)
        with np.errstate(under="ignore"):
            for columns, row_shares in self._pieces:
                scaled = columns * factors[:, None]
                scaled /= scaled.sum(axis=0)
                products += (scaled * row_shares) @ scaled.T
        return _merged(products, self._combine)


def _merged(sums: Array, combine: Combine | None) -> Array:
    """The sums of all workers."""
    sums = np.ascontiguousarray(sums, np.float64)
    return combine(sums, "sum") if combine else sums
