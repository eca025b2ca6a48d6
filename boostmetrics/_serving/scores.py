"""A host's predictions as the scores that a point applies to."""

from typing import Any, TypeAlias

import numpy as np

from .._core.class_inputs import check_class_scores
from .._core.inputs import read_column, read_weights
from .._core.labels import read_rows
from .._core.scores import positive_scores
from .._core.tables import shown
from .._engine.rows import Rows
from .._types import Array

# Labels, predictions and weights, as a host has them.
Evaluation: TypeAlias = tuple[Array, Array, Array | None]


def read_evaluation(
    labels: Array, predictions: Array, weights: Array | None, *, allow_empty: bool = False
) -> Rows:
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
    scores = positive_scores(predictions, 1, False)
    if scores.size == 0:  # An empty shard comes in several shapes.
        labels, scores = labels.ravel(), scores.ravel()
    return read_rows(labels, scores, weights, allow_empty=allow_empty)[0]


def has_several_classes(predictions: Any) -> bool:
    shape = np.shape(predictions) if isinstance(predictions, np.ndarray | list) else ()
    return len(shape) == 2 and shape[1] > 2


def _read_classes(labels: Array, probabilities: Array, weights: Array | None) -> Rows:
    """A host codes the labels as the numbers of their columns."""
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
