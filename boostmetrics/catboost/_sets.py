"""Telling a training's evaluation sets apart, and finding their rows and their own weights."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from .._core.warnings import warn
from .._training.metric import warn_of_training_set
from .._types import Array
from ._frames import Training


@dataclass(eq=False)
class EvaluationSet:
    """Stands for a set of rows, which CatBoost shows a metric only as bare arrays."""

    pool: Any  # None if it cannot be reached.
    labels: Array
    weights: Array | None  # What the metric counts with.
    # Of its first round. CatBoost may shuffle the training rows, so it ignores their order.
    signature: Array
    holds_training_rows: bool = False
    is_only_logged: bool = False  # It has the training rows, and there is a validation set.
    n_rounds: int = 0

    @property
    def has_baseline(self) -> bool:
        return self.pool is not None and bool(np.any(self.pool.get_baseline()))


@dataclass(eq=False)
class Fit:
    """What the metric knows of one training. It is the readings' address."""

    training: Training | None
    # By the place of their labels in memory, which stays the same.
    sets: dict[tuple[int, int], EvaluationSet] = field(default_factory=dict)
    is_followed: bool = False  # By a logger, which knows the set that is watched.
    _taken: set[int] = field(default_factory=set)  # Places in the order of the metric's calls.

    def set_of(self, labels: Array, margins: Array, weights: Any) -> EvaluationSet:
        place = labels.ctypes.data, len(labels)
        if place not in self.sets:
            own = None if weights is None else np.array(weights)
            self.sets[place] = self._begin_set(labels.copy(), margins, own)
        found = self.sets[place]
        found.n_rounds += 1
        # Only in the second round is it known which set is the last, the one CatBoost watches.
        is_watched = found.n_rounds == 2 and found is [*self.sets.values()][-1]
        if is_watched and found.holds_training_rows and not self.is_followed:
            warn_of_training_set("the last in eval_set")
        return found

    def weights_of(self, rows: EvaluationSet, given: Any) -> Array | None:
        """What the metric counts with, in a call where CatBoost has `given` these weights."""
        if not (self.training and self.training.splits_rows):
            return rows.weights
        # In a search, one set may follow another at the same place in memory.
        return np.asarray(given) if self.training.has_row_weights else None

    def _begin_set(self, labels: Array, margins: Array, weights: Array | None) -> EvaluationSet:
        spread, training, pool = np.ptp(margins), self.training, self._next_pool(len(labels))
        signature = np.array([len(labels), labels.sum(), spread, (margins * (1 + labels)).sum()])
        trained_on = next((each for each in self.sets.values() if each.pool is None), None)
        is_training_set = pool is None and trained_on is None
        if weights is not None and not is_training_set:
            weights = _without_class_weights(labels, weights, pool, training)
        is_copy = bool(trained_on and spread and np.allclose(signature, trained_on.signature, 1e-9))
        n_pools = len(training.pools) if training else 0
        is_only_logged = (is_training_set and n_pools > 0) or (is_copy and n_pools > 1)
        return EvaluationSet(pool, labels, weights, signature, is_copy, is_only_logged)

    def _next_pool(self, n_rows: int) -> Any:
        """The pool of a set that is new to the metric. The training rows have none.

        They come first, and then the pools in order. But a training that resumes from a snapshot
        may begin in a round that measures only the last set, so the sizes must fit too.
        """
        if self.training is None:
            return None
        sizes = [self.training.n_rows, *(pool.num_row() for pool in self.training.pools)]
        fitting = [at for at, size in enumerate(sizes) if size == n_rows and at not in self._taken]
        if not fitting:
            return None
        at = fitting[0] if self._taken or fitting[0] == 0 else fitting[-1]
        self._taken.add(at)
        return [None, *self.training.pools][at]


def _without_class_weights(
    labels: Array, weights: Array, pool: Any, training: Training | None
) -> Array | None:
    """CatBoost multiplies a validation set's weights by the class weights of the training."""
    if training and not training.has_class_weights:
        return weights
    if pool is not None:
        own = np.asarray(pool.get_weight(), np.float32)
        return None if (own == 1).all() else own
    if training and not training.has_row_weights:
        return None
    # Without the parameters, one weight for each class gives them away.
    _, firsts, classes = np.unique(labels, return_index=True, return_inverse=True)
    if training or (len(set(weights[firsts])) > 1 and (weights == weights[firsts][classes]).all()):
        warn(
            "CatBoost has applied class weights to the held-out rows, so the metric and its "
            "threshold are those of reweighted classes. Use ThresholdClassifier, or set the "
            "metric's prevalence= to the true share of positives."
        )
    return weights
