"""From a host's evaluation set to a tuned point."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from .._core.class_inputs import check_class_scores
from .._core.inputs import read_column, read_weights
from .._core.labels import check_values, read_rows
from .._core.multiclass_point import Point
from .._core.objectives import Choice
from .._core.point import OperatingPoint
from .._core.scores import positive_scores, softmax
from .._core.tables import shown
from .._engine.rows import Rows
from .._thresholds.doubts import doubt_about
from .._thresholds.search import tune
from .._thresholds.tuned import Tuned
from .._types import Array, Label
from .brier import relative_loss
from .cluster import Cluster, tune_on
from .memory import Memory


class EvalSet(NamedTuple):
    """As a host has it."""

    labels: Array  # Class numbers.
    predictions: Array
    weights: Array | None


class Setup(NamedTuple):
    """How a training's evaluation sets are read and tuned."""

    choice: Choice
    n_jobs: int | None
    classes: Sequence[Label]  # The user's label for each class number.
    column: int  # The number of the positive class, if there are two.
    on_margins: bool

    def read(self, eval_set: EvalSet, *, allow_empty: bool = False) -> Rows:
        labels, predictions, weights = eval_set
        if self.on_margins and has_several_classes(predictions):
            predictions = softmax(np.asarray(predictions))
        return read_evaluation(labels, predictions, weights, self, allow_empty=allow_empty)

    def tune(
        self, eval_set: EvalSet, cluster: Cluster | None = None, memory: Memory | None = None
    ) -> Tuned:
        """The point comes in the user's labels."""
        memory = memory or Memory()
        if cluster:
            tuned = tune_on(
                cluster,
                lambda: self.read(eval_set, allow_empty=True),
                self.choice,
                self.n_jobs,
                self.on_margins,
                memory.needs_loss,
                self.classes,
                self.column,
            )
        else:
            rows = self.read(eval_set)
            choice = self.choice.for_classes(self.classes, self.column)
            tuned = tune_round(rows, choice, self.n_jobs, self.on_margins, memory)
        memory.n_calls += 1
        return tuned._replace(point=self._named(tuned.point))

    def _named(self, point: Point) -> Point:
        classes, column = self.classes, self.column
        if isinstance(point, OperatingPoint):
            return point._with(
                pos_label=classes[column],
                neg_label=classes[1 - column],
                column=column,
                on_margins=self.on_margins,
            )
        n_classes = len(point.labels)  # An empty shard may not show how many there are.
        labels = tuple(classes if len(classes) == n_classes else range(n_classes))
        return replace(point, labels=labels, on_margins=self.on_margins)


def tune_round(
    rows: Rows,
    choice: Choice,
    n_jobs: int | None,
    of_margins: bool = False,
    memory: Memory | None = None,
) -> Tuned:
    """With all that a stopper and a logger need to know of the round."""
    memory = memory or Memory()
    point, merit, met_limits, *_ = tune(rows, choice, n_jobs, hint=memory.hint)
    loss = relative_loss(rows, None, of_margins) if memory.needs_loss else None
    return Tuned(point, merit, met_limits, doubt_about(point, rows), loss)


def pooled(folds: Sequence[EvalSet]) -> EvalSet:
    """All folds' held-out rows together."""
    labels, predictions, weights = zip(*folds, strict=True)
    if all(each is None for each in weights):
        return EvalSet(np.concatenate(labels), np.concatenate(predictions), None)
    # LightGBM drops a fold's weights if they are all 1.
    filled = [np.ones(len(each.labels)) if each.weights is None else each.weights for each in folds]
    return EvalSet(*map(np.concatenate, (labels, predictions, filled)))


def read_evaluation(
    labels: Array,
    predictions: Array,
    weights: Array | None,
    setup: Setup | None = None,
    *,
    allow_empty: bool = False,
) -> Rows:
    """Without a `setup`, class 1 is the positive one."""
    if hasattr(predictions, "get_label"):  # Another host's dataset. The error names the import.
        read_column(predictions, "y_score")
    labels, predictions = np.asarray(labels), np.asarray(predictions)
    if labels.ndim > 0 and predictions.ndim > 0 and labels.size > len(predictions):
        raise ValueError(
            f"A threshold needs one label a row, but got {labels.size} for {len(predictions)} "
            "rows. For a multi-label problem, train one binary model for each label."
        )
    if has_several_classes(predictions):
        return _read_classes(labels, predictions, weights)
    column, on_margins = (setup.column, setup.on_margins) if setup else (1, False)
    scores = positive_scores(predictions, column, on_margins)
    if scores.size == 0:  # An empty shard comes in several shapes.
        labels, scores = labels.ravel(), scores.ravel()
    rows, _ = read_rows(labels, scores, weights, allow_empty=allow_empty)
    if column == 1:
        return rows
    check_values(rows)
    return rows._replace(labels=(rows.labels != 1).astype(np.float32))


def has_several_classes(predictions: object) -> bool:
    if isinstance(predictions, list):
        predictions = np.asarray(predictions)
    return (
        isinstance(predictions, np.ndarray) and predictions.ndim == 2 and predictions.shape[1] > 2
    )


def _read_classes(labels: Array, probabilities: Array, weights: Array | None) -> Rows:
    check_class_scores(probabilities)
    labels, n_classes = labels.ravel(), probabilities.shape[1]
    with np.errstate(invalid="ignore"):
        codes = labels.astype(np.int32)
    is_coded = codes.min(initial=0) >= 0 and codes.max(initial=0) < n_classes
    if not (is_coded and len(codes) == len(probabilities) and (codes == labels).all()):
        raise ValueError(
            f"The model has {n_classes} classes, but the evaluation set's labels are "
            f"{shown(np.unique(labels).tolist())}. Pass one a row, coded from 0 to {n_classes - 1} "
            "as in training."
        )
    return Rows(probabilities, codes, read_weights(weights, len(codes)))


def is_copy(rows: tuple[Array, Array], training: tuple[Array, Array]) -> bool:
    """Whether two sets have the same labels and scores. Constant scores prove nothing."""
    if not np.array_equal(rows[0], training[0]) or rows[1].shape != training[1].shape:
        return False
    return bool(np.ptp(rows[1], axis=0).any()) and np.allclose(rows[1], training[1], 1e-6, 0)
