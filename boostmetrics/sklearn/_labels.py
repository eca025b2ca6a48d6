"""The user's labels, and which of them is positive."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._core.labels import check_default_positive, positive_column, read_labels, refuse_pos_label
from .._core.objectives import Choice, require_class_choice
from .._training.trainer import as_columns
from .._types import Array, Label


class Target(NamedTuple):
    classes: Array  # Sorted.
    positive: int | None  # Its index. None with three or more classes.
    is_favoured: bool = True  # Whether a booster's options for its positive class act on ours.

    def truth(self, y: Array) -> Array:
        """1 for each positive row, else 0. With several classes, the index of each row's."""
        if self.positive is None:
            return np.asarray(self.classes.searchsorted(y))
        return np.asarray(y == self.classes[self.positive]).astype(np.uint8)

    def in_coding_order(self, y: Array) -> Array:
        """The labels to code as 0, 1 and so on. Of two, the positive one is 1 if it can be."""
        if self.positive is None:
            return np.unique(y)
        is_coded = set(self.classes.tolist()) == {0, 1}
        return self.classes if is_coded or self.positive else self.classes[::-1]

    def scores_from(self, response: Array, positions: Sequence[int]) -> Array:
        """The positive class's scores, or a column for each class.

        `response` has a column for each of `positions`, or rises towards the second.
        """
        if self.positive is None:
            if response.ndim == 1:  # The margins of a fold that has only two of the classes.
                response = as_columns(response, True)
            scores = np.zeros((len(response), len(self.classes)), response.dtype)
            scores[:, positions] = response
            return scores
        column = positions.index(self.positive)
        if response.ndim == 2:
            return response[:, column]
        return response if column == 1 else -response


def read_target(classes: Array, y: Array, pos_label: Label, choice: Choice) -> Target:
    labels = classes.tolist()
    if len(labels) > 2:
        require_class_choice(choice)
        refuse_pos_label(pos_label, len(labels))
        return Target(classes, None)
    if pos_label is None and (choice.favours_a_class or choice.prevalence is not None):
        check_default_positive(labels[0], labels[1], float(np.mean(y == classes[1])))
    return Target(classes, positive_column(labels, pos_label))


def read_y(y: Any) -> tuple[Array, Array]:
    """`y` as the array that scikit-learn's estimators expect, and its sorted labels."""
    if y is None:
        raise ValueError("ThresholdClassifier requires y to be passed, but the target y is None.")
    array = np.asarray(y)
    if array.ndim == 2 and array.shape[1] > 1:
        raise ValueError(
            f"y has {array.shape[1]} columns, and a threshold serves one. For several labels a "
            "row, use MultiOutputClassifier(ThresholdClassifier(...))."
        )
    array = column_or_1d(array, warn=True)
    labels, codes = read_labels(y, "y")
    if len(labels) < 2:
        raise ValueError(f"y needs two labels or more, but has one class or none: {labels}.")
    # pandas gives its nullable numbers and booleans as objects, which scikit-learn refuses.
    keeps_type = array.dtype.kind != "O" or isinstance(labels[0], str)
    classes = np.array(labels, array.dtype if keeps_type else None)
    check_classification_targets(y := classes[codes])
    return y, classes
