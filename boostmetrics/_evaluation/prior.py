"""The rows that are added to a table, so that a cell which happens to be empty stays possible."""

import numpy as np

from .._types import Array
from .tally import Tally

_CELL_PRIOR = 0.5  # Rows that are added to each cell of two classes: Jeffreys's prior.
# With more classes, that would swamp the data. So they share a few rows, and rare ones get more.
_SHARED_PRIOR = 5.0
_CLASS_PRIOR = 1.0  # The most that one class gets.
_CLEAR_LEAD = 5.0  # As much as one row whose weight is nine times off.
_MILDLY_UNEVEN = 2.0  # Amounts' mean square over their squared mean.
_FEW_AMOUNTS = 5


def with_prior(cells: Tally, costs: Array | None) -> tuple[Tally, Array]:
    """The cells with any empty ones that are needed, and the rows to add to each."""
    if cells.n_classes == 2:
        return cells, np.full(cells.classes.shape[1], _CELL_PRIOR)
    # Each class gets a cell for each way of being right or wrong, with the commonest other class as
    # the wrong decision.
    weights = cells.by_class("weight")
    present, (second, commonest) = weights.nonzero()[0], weights.argsort(kind="stable")[-2:]
    wrong = np.where(present == commonest, second, commonest)
    if costs is not None:
        present, wrong = np.arange(cells.n_classes), costs.argmax(axis=1)
    options = np.array([present, wrong])
    ways = list(np.ndindex((2,) * cells.n_models))
    added = np.hstack([np.vstack([present, options[list(way)]]) for way in ways])
    rarity = 1 / effective_rows(cells)[present].clip(min=1)
    each = np.minimum(_SHARED_PRIOR * rarity / rarity.sum(), _CLASS_PRIOR) / len(ways)
    prior = np.append(np.zeros(cells.classes.shape[1]), np.tile(each, len(ways)))
    sums = {name: np.append(old, np.zeros(added.shape[1])) for name, old in cells.sums.items()}
    return Tally(cells.n_classes, np.hstack([cells.classes, added]), sums), prior


def effective_rows(cells: Tally, name: str = "weight") -> Array:
    """For each class, as many equal rows would give as steady a mean (Kish)."""
    return over(cells.by_class(name) ** 2, cells.by_class(f"{name}_squared"))


def added_weights(cells: Tally, whole: Tally) -> Array:
    """What a row that is added to each cell weighs: as much as the rows that are like it.

    Class weights follow the true class. An audit of all alerts and a sample of the rest has weights
    that follow the decision. The one that explains the weights better is used, or if the rows
    cannot tell, the one that gives the heavier row.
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
        # A class without rows relates to the other as it does in the whole.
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
    """What a mistake on a row that is added to each cell costs: a typical amount, by amount.

    A sample of a heavy tail mostly lacks the amounts that matter most. So the more uneven the
    amounts are, the nearer this comes to the largest.
    """
    typical = _typical(cells, "second_moment", "amount")
    unevenness = over(typical, _typical(cells, "amount", "weight"))
    nearly_largest = _typical(cells, "third_moment", "second_moment")
    own = np.minimum(typical * np.maximum(unevenness / _MILDLY_UNEVEN, 1), nearly_largest)
    # A segment with few rows of a class may have seen none of the whole's large amounts.
    of_whole = np.sqrt(_typical(whole, "second_moment", "weight"))
    of_whole = np.where(whole.by_class("weight") > 0, of_whole, of_whole[::-1])
    borrowed = of_whole / (1 + cells.by_class("weighed_rows") / _FEW_AMOUNTS)
    return np.asarray(np.maximum(own, borrowed)[cells.classes[0]])


def _typical(cells: Tally, higher_power: str, lower_power: str) -> Array:
    return over(cells.by_class(higher_power), cells.by_class(lower_power))


def over(numerator: Array, denominator: Array) -> Array:
    """A quotient in which 0 / 0 is 0."""
    return np.asarray(numerator / (denominator + (denominator == 0)))
