"""The folds, and their held-out rows pooled into one validation set."""

import numbers
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
from sklearn.model_selection import (
    GroupShuffleSplit,
    StratifiedGroupKFold,
    StratifiedKFold,
    StratifiedShuffleSplit,
    check_cv,
)

from .._core.definitions import Cost
from .._core.inputs import read_weights
from .._core.multiclass_point import Point
from .._core.objectives import Choice
from .._core.warnings import warn
from .._thresholds.doubts import CONSTANT, doubt_about, is_constant
from .._thresholds.search import tune
from .._thresholds.tuned import Tuned
from .._thresholds.unreachable import unreachable_error
from .._training.eval_sets import read_evaluation, tune_round
from .._types import Array
from ._routing import is_routing

Split = tuple[Array, Array]  # The indices of the training rows, and of the held-out ones.
_SAME_WEIGHT = 1e-6  # Weights may have been through single precision.


def splitter_for(cv: Any, has_groups: bool, random_state: Any) -> Any:
    # Unshuffled folds of ordered rows give scores unlike those of the final models.
    seed, cv = 0 if random_state is None else random_state, 5 if cv is None else cv
    if isinstance(cv, numbers.Integral):
        if not has_groups:
            return StratifiedKFold(cv, shuffle=True, random_state=seed)
        # Groups are dealt out by their labels, so their order matters little.
        return StratifiedGroupKFold(cv, shuffle=random_state is not None, random_state=random_state)
    if isinstance(cv, numbers.Real):
        if not 0 < float(cv) < 1:
            raise ValueError(
                f"cv={cv} must be a whole number of folds, or a share between 0 and 1."
            )
        splitter = GroupShuffleSplit if has_groups else StratifiedShuffleSplit
        return splitter(1, test_size=cv, random_state=seed)
    return check_cv(cv)


def make_splits(splitter: Any, X: Any, y: Array, params: dict[str, Any]) -> list[Split]:
    # Without routing, a splitter's third argument may have any name.
    found = (
        splitter.split(X, y, **params) if is_routing() else splitter.split(X, y, *params.values())
    )
    rows = np.arange(len(y))  # Indexing it turns a mask into indices.
    splits = [(rows[train], rows[held]) for train, held in found]
    if not splits:
        raise ValueError("cv gave no splits. If it is a used-up generator, pass a list instead.")
    for number, (train, _) in enumerate(splits, 1):
        if len(np.unique(y[train])) < 2:
            raise ValueError(
                f"The training rows of split {number} have only one class. Use fewer or stratified "
                "splits, or more rows of the rare class."
            )
    return splits


def fit_weights(sample_weight: Any, n_rows: int) -> Array | None:
    weights = read_weights(sample_weight, n_rows)
    if weights is None:
        return None
    if not weights.any():
        raise ValueError("sample_weight is zero for all rows. Give some row a positive weight.")
    return weights.astype(np.float64, copy=False)


def without_class_weights(weights: Array, truth: Array) -> Array | None:
    """The weights that count in choosing the threshold.

    Class weights do not: one number for each class, the lowest for the commonest class, and a
    higher one for a rarer class. A row of weight zero is as good as absent, and stays so.
    """
    counts = weights > 0
    _, first, codes, sizes = np.unique(
        truth[counts], return_index=True, return_inverse=True, return_counts=True
    )
    of_class, is_commonest = weights[counts][first], sizes == sizes.max()
    is_lowest = np.isclose(of_class, of_class.min(), rtol=_SAME_WEIGHT, atol=0)
    favours_rarer = is_lowest[is_commonest].any() and not is_lowest[~is_commonest].all()
    if favours_rarer and np.allclose(weights[counts], of_class[codes], rtol=_SAME_WEIGHT, atol=0):
        return None if counts.all() else counts.astype(np.float64)
    return weights


class HeldOut:
    """Each row that some fold holds out, once, with the mean of the scores that it got."""

    def __init__(
        self, folds: Sequence[Array], truth: Array, weights: Array | None, choice: Choice
    ) -> None:
        self._n_rows = len(truth)
        self._rows, self._places, self._times = np.unique(
            np.concatenate(folds), return_inverse=True, return_counts=True
        )
        self._truth = truth[self._rows]
        self._weights = None if weights is None else weights[self._rows]
        self.choice = self._with_own_amounts(choice)
        if np.count_nonzero(np.bincount(self._truth, self._weights)) < 2:
            raise ValueError(
                "The held-out rows have only one class that counts, so no threshold can be tuned. "
                "Hold out rows of both classes, with weights above zero."
            )

    def _with_own_amounts(self, choice: Choice) -> Choice:
        cost = choice.objective
        if not isinstance(cost, Cost):
            return choice
        return replace(choice, objective=Cost(self._own(cost.fp), self._own(cost.fn)))

    def _own(self, amounts: Any) -> Any:
        if np.ndim(amounts) == 0:
            return amounts
        if len(amounts) != self._n_rows:
            raise ValueError(
                f"Cost has {len(amounts)} amounts, but fit got {self._n_rows} rows. Pass one for "
                "each row. A search or cross_val_score splits the rows but not the amounts, so "
                "there, pass one number for each kind of error."
            )
        return np.asarray(amounts)[self._rows]

    def pool(self, scores: Sequence[Array]) -> Array:
        """One score for each held-out row, from one array for each fold."""
        given = np.concatenate(scores)
        one = np.empty((len(self._rows), *given.shape[1:]))
        one[self._places] = given
        if len(given) == len(one):
            return one
        # Summing differences keeps the mean of equal scores exact.
        differences = np.zeros_like(one)
        np.add.at(differences, self._places, given - one[self._places])
        return np.asarray(one + (differences.T / self._times).T)

    def spread(self, pooled: Array) -> Array:
        """Scores for each row of the data: NaN for a row that was never held out."""
        scores = np.full((self._n_rows, *pooled.shape[1:]), np.nan)
        scores[self._rows] = pooled
        return scores

    def scored(self, pooled: Array) -> tuple[Array, Array]:
        """The scores and weights of the rows that count."""
        weights = np.ones(len(pooled)) if self._weights is None else self._weights
        return pooled[weights > 0], weights[weights > 0]

    def tune(self, pooled: Array) -> Tuned:
        return tune_round(read_evaluation(self._truth, pooled, self._weights), self.choice, None)

    def final_point(self, scores: Sequence[Array]) -> Point:
        """From one array for each fold. It raises or warns if the point is of no use."""
        pooled = self.pool(scores)
        # Folds of one row, or of one group, can be constant in a good model too.
        is_useless = (
            all(map(is_constant, filter(len, scores))) and self.tune(pooled).point.mcc < 0.2
        )
        warn(CONSTANT if is_useless else None)
        rows = read_evaluation(self._truth, pooled, self._weights)
        tuned = tune(rows, self.choice, None)
        # A fold that never saw a class gives it no score, which would pass for a swapped column.
        lacks_class = (
            pooled.ndim == 2 and len(scores) > 1 and not all(s.any(axis=0).all() for s in scores)
        )
        warn(None if is_useless else doubt_about(tuned.point, None if lacks_class else rows))
        if not tuned.met_limits:
            raise unreachable_error(rows, self.choice)
        point: Point = tuned.point
        return point
