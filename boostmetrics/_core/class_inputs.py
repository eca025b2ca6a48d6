"""Turning labels and a table of scores into rows of several classes, or into an error."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._engine.rows import Rows
from .._types import Array
from .inputs import as_numbers, frame_columns, missing_error, read_weights, to_array
from .labels import MAX_CLASSES, read_label_list, read_labels
from .tables import shown


def read_class_rows(
    y_true: ArrayLike, y_score: ArrayLike, sample_weight: ArrayLike | None, labels: ArrayLike | None
) -> tuple[Rows, list[Any]]:
    """Rows whose labels are the places of their classes' columns, and each column's label."""
    keys, codes = truth = read_labels(y_true)
    names = keys if labels is None else read_label_list(labels)
    mend = "Pass labels= with the class of each column, such as the model's classes_."
    scores = read_score_table(y_score, names, mend)
    if len(codes) != len(scores) or not len(codes):
        raise ValueError(
            f"y_true has {len(codes)} rows and y_score has {len(scores)}. Pass one entry for each "
            "row in both, and at least one row."
        )
    if len(names) < 3:
        raise ValueError(
            "Two classes need only one threshold. Call best_threshold(y_true, y_score[:, 1])."
        )
    check_class_scores(scores)
    codes = truth.among(names, "y_true", mend)
    return Rows(scores, codes, read_weights(sample_weight, len(codes))), names


def read_score_table(
    y_score: ArrayLike, labels: Sequence[Any], mend: str = "Pass the result of predict_proba."
) -> Array:
    scores = to_array(y_score, "y_score")
    if scores.shape[1:] != (len(labels),):
        raise ValueError(
            f"y_score must have a column for each of the {len(labels)} labels {shown(labels)}, but "
            f"has the shape {scores.shape}. {mend}"
        )
    columns = frame_columns(y_score)
    names = [] if columns is None else list(columns)
    if names not in (list(labels), list(range(len(names)))) and set(names) == set(labels):
        raise ValueError(
            f"y_score has the columns {shown(names)}, but the labels are in the order "
            f"{shown(labels)}. Reorder the columns, or pass labels=y_score.columns."
        )
    if scores.dtype.kind in "fiub":
        return scores
    return np.column_stack([as_numbers(column, "y_score") for column in scores.T])


def check_class_scores(scores: Array) -> None:
    if scores.shape[1] > MAX_CLASSES:
        raise ValueError(
            f"y_score has {scores.shape[1]:,} classes, and at most {MAX_CLASSES:,} are supported. "
            "Merge the rarest ones."
        )
    if scores.min(initial=0) >= 0 and scores.max(initial=0) < np.inf:
        return
    row, column = np.argwhere(~((scores >= 0) & (scores < np.inf)))[0]
    if np.isnan(scores[row, column]):
        raise missing_error("y_score", row, np.nan)
    raise ValueError(
        f"y_score must hold probabilities, but row {row} has {scores[row, column]}. If these are "
        "margins or logits, pass their softmax."
    )
