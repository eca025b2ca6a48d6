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
    # By the place of their labels in memory, which stays the same. The training rows come first.
    sets: dict[tuple[int, int], EvaluationSet] = field(default_factory=dict)
    is_followed: bool = False  # By a logger, which knows the set that is watched.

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
        spread, training, pool = np.ptp(margins), self.training, None
        signature = np.array([len(labels), labels.sum(), spread, (margins * (1 + labels)).sum()])
        first = next(iter(self.sets.values()), None)
        if first and training and len(self.sets) <= len(training.pools):
            pool = training.pools[len(self.sets) - 1]
        if first and weights is not None:
            weights = _without_class_weights(labels, weights, pool, training)
        is_copy = bool(first and spread and np.allclose(signature, first.signature, 1e-9))
        is_only_logged = False
        if training and training.pools:
            is_only_logged = not first or (is_copy and len(training.pools) > 1)
        return EvaluationSet(pool, labels, weights, signature, is_copy, is_only_logged)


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
