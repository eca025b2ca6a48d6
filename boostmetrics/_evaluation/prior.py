"""The Dirichlet prior of a confusion table, as pseudo-rows that keep an empty cell possible."""

import numpy as np

from .._types import Array
from .tally import Tally

_CELL_PRIOR = 0.5  # The Jeffreys prior, for each cell of two classes.
# With more classes, half a row in each cell would swamp the data. So all classes share this many
# pseudo-rows, in inverse proportion to their effective sample sizes.
_SHARED_PRIOR = 5.0
_CLASS_PRIOR = 1.0  # The most that one class gets.
# Under a cost matrix, intervals fail where the rows happen to lack a dear mistake. So the classes'
# dearest mistakes share this many pseudo-rows, in proportion to the variance that one would add to
# the cost. None gets more than the Jeffreys prior.
_COST_PRIOR = 0.8
# The difference in the residual sum of squares of the log weights at which one model of them wins.
# It is about what one row adds if its weight is off by a factor of nine.
_CLEAR_LEAD = 5.0
_MILDLY_UNEVEN = 2.0  # Amounts whose design effect (Kish) is above this count as heavy-tailed.
_FEW_AMOUNTS = 5  # With this many rows of a class, a segment borrows half of the whole's amount.


def with_prior(cells: Tally, costs: Array | None) -> tuple[Tally, Array]:
    """The cells with any empty ones that are needed, and the pseudo-rows to add to each."""
    if cells.n_classes == 2:
        return cells, np.full(cells.classes.shape[1], _CELL_PRIOR)
    # Each class gets a cell for each way in which the models can be right or wrong on it.
    ways = list(np.ndindex((2,) * cells.n_models))
    true, wrong, each = _for_rates(cells, len(ways)) if costs is None else _for_costs(costs)
    added = np.hstack([np.vstack([true, np.array([true, wrong])[list(way)]]) for way in ways])
    prior = np.append(np.zeros(cells.classes.shape[1]), np.tile(each, len(ways)))
    sums = {name: np.append(old, np.zeros(added.shape[1])) for name, old in cells.sums.items()}
    return Tally(cells.n_classes, np.hstack([cells.classes, added]), sums), prior


def _for_rates(cells: Tally, n_ways: int) -> tuple[Array, Array, Array]:
    """The classes that have rows, the commonest other class of each, and a cell's pseudo-rows."""
    weights = cells.by_class("weight")
    present, (second, commonest) = weights.nonzero()[0], weights.argsort(kind="stable")[-2:]
    rarity = 1 / effective_rows(cells)[present].clip(min=1)
    of_classes = np.minimum(_SHARED_PRIOR * rarity / rarity.sum(), _CLASS_PRIOR)
    return present, np.where(present == commonest, second, commonest), of_classes / n_ways


def _for_costs(costs: Array) -> tuple[Array, Array, Array]:
    """All classes, the dearest mistake on each, and a cell's pseudo-rows."""
    variances = (costs.max(axis=1) / costs.max()) ** 2
    each = np.minimum(_COST_PRIOR * variances / variances.sum(), _CELL_PRIOR)
    return np.arange(len(costs)), costs.argmax(axis=1), each


def effective_rows(cells: Tally, name: str = "weight") -> Array:
    """Each class's effective sample size (Kish): the squared sum over the sum of squares."""
    return over(cells.by_class(name) ** 2, cells.by_class(f"{name}_squared"))


def added_weights(cells: Tally, whole: Tally) -> Array:
    """The weight of each cell's pseudo-rows: the size-biased mean weight of the cell's stratum.

    The strata may be the true classes, as with class weights. Or they may be the decisions, as in
    an audit of all alerts and a sample of the rest. A least-squares fit of the log weights chooses
    between the two. If neither fits clearly better, the larger weight is taken.
    """
    if cells.is_unweighted:
        return np.ones(cells.classes.shape[1])
    true, weights = cells.classes[0], cells.sums["weight"]
    decisions = np.ravel_multi_index(tuple(cells.classes[1:]), (cells.n_classes,) * cells.n_models)
    decisions = np.unique(decisions, return_inverse=True)[1]

    rows = cells.sums["weighed_rows"]
    means = over(weights, rows)

    def misfit(kinds: Array) -> float:
        logs = np.log(means + (means == 0))
        fitted = over(np.bincount(kinds, rows * logs), np.bincount(kinds, rows))
        return float(rows @ (logs - fitted[kinds]) ** 2)

    of_class = _typical(cells, "weight_squared", "weight")
    if cells.n_classes == 2 and not of_class.all():
        # Impute the weight of a class without rows, from the two classes' ratio in the whole.
        of_whole = _typical(whole, "weight_squared", "weight")
        relation = over(of_whole, of_whole[::-1]) if of_whole.all() else 1.0
        of_class = np.where(of_class > 0, of_class, of_class[::-1] * relation)
    squares = np.bincount(decisions, cells.sums["weight_squared"])
    of_decision = over(squares, np.bincount(decisions, weights))[decisions]
    lead = misfit(true) - misfit(decisions)
    if abs(lead) < _CLEAR_LEAD:
        return np.asarray(np.maximum(of_class[true], of_decision))
    likely = np.where((lead > 0) & (of_decision > 0), of_decision, of_class[true])
    return np.asarray(np.maximum(likely, means))


def added_amounts(cells: Tally, whole: Tally) -> Array:
    """The amount of each cell's pseudo-rows: the size-biased mean amount of the cell's class.

    A sample from a heavy tail usually lacks the largest amounts. So this mean is raised in
    proportion to the amounts' design effect, up to the ratio of their third and second moments.
    """
    typical = _typical(cells, "second_moment", "amount")
    unevenness = over(typical, _typical(cells, "amount", "weight"))
    nearly_largest = _typical(cells, "third_moment", "second_moment")
    own = np.minimum(typical * np.maximum(unevenness / _MILDLY_UNEVEN, 1), nearly_largest)
    # A small segment may have seen none of the large amounts. So it gets at least a share of the
    # whole's root mean square, which shrinks as its own rows grow.
    of_whole = np.sqrt(_typical(whole, "second_moment", "weight"))
    of_whole = np.where(whole.by_class("weight") > 0, of_whole, of_whole[::-1])
    borrowed = of_whole / (1 + cells.by_class("weighed_rows") / _FEW_AMOUNTS)
    return np.asarray(np.maximum(own, borrowed)[cells.classes[0]])


def _typical(cells: Tally, higher_power: str, lower_power: str) -> Array:
    return over(cells.by_class(higher_power), cells.by_class(lower_power))


def over(numerator: Array, denominator: Array) -> Array:
    """A quotient in which 0 / 0 is 0."""
    return np.asarray(numerator / (denominator + (denominator == 0)))
