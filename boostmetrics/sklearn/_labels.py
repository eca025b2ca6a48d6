"""The user's labels, and which of them is positive."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._core.inputs import is_missing, missing_error
from .._core.objectives import Choice, require_class_choice
from .._core.warnings import warn
from .._training.fold import as_columns
from .._types import Array, Label

_COMMON_SHARE = 0.6  # Below this the classes are about even, and neither is the likelier positive.


class Target(NamedTuple):
    classes: Array  # Sorted.
    positive: int | None  # Its index. None with three or more classes.

    def truth(self, y: Array) -> Array:
        """1 for each positive row, else 0. With several classes, the index of each row's."""
        if self.positive is None:
            return np.asarray(self.classes.searchsorted(y))
        return np.asarray(y == self.classes[self.positive]).astype(np.uint8)

    def in_coding_order(self, y: Array) -> Array:
        """The labels to code as 0, 1 and so on. scale_pos_weight must weigh the positive one."""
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
    if len(classes) == 2:
        return Target(classes, _find_positive(classes, y, pos_label, choice))
    require_class_choice(choice)
    if pos_label is not None:
        raise ValueError(
            f"pos_label is for two classes, but there are {len(classes)}. Leave it out, or take "
            f"one class against the rest, with y == {pos_label!r}."
        )
    return Target(classes, None)


def read_labels(y: Any) -> tuple[Array, Array]:
    """`y` as an array, and its labels in scikit-learn's order."""
    if y is None:
        raise ValueError("ThresholdClassifier requires y to be passed, but the target y is None.")
    y = np.asarray(y)
    if y.ndim == 2 and y.shape[1] > 1:
        raise ValueError(
            f"y has {y.shape[1]} columns, and a threshold serves one. For several labels a row, "
            "use MultiOutputClassifier(ThresholdClassifier(...))."
        )
    y = column_or_1d(y, warn=True)
    if y.dtype.kind == "O":
        for row, label in enumerate(y):
            if is_missing(label):
                raise missing_error("y", row, label)
        if not isinstance(y[0], str):  # As pandas gives its nullable numbers and booleans.
            y = np.array(y.tolist())
    check_classification_targets(y)
    classes = np.unique(y)
    if len(classes) < 2:
        raise ValueError(
            f"y needs two labels or more, but has one class or none: {classes.tolist()}."
        )
    return y, classes


def _find_positive(classes: Array, y: Array, pos_label: Label, choice: Choice) -> int:
    """The index in `classes` of the positive label: by default the last, as in scikit-learn."""
    labels = classes.tolist()
    if pos_label is not None:
        if np.ndim(pos_label) != 0 or pos_label not in labels:  # type: ignore[arg-type]
            raise ValueError(
                f"pos_label={pos_label!r} is not among the labels, {labels}. If an outer estimator "
                "recodes them, as VotingClassifier does, pass the label's place in sorted order."
            )
        return int(labels.index(pos_label))
    side_matters = choice.favours_a_class or choice.prevalence is not None
    share = np.mean(y == labels[1]) if side_matters else 0
    # With "fraud" and "ok", the default would quietly tune the recall of "ok".
    doubt = (
        f"The result depends on which of {labels} is positive, and the default, {labels[1]!r}, "
        f"is the more common one. Pass pos_label={labels[0]!r} or pos_label={labels[1]!r}."
    )
    if set(labels) not in ({0, 1}, {-1, 1}) and share > 0.5:
        raise ValueError(doubt)
    if share > _COMMON_SHARE:
        warn(f"{doubt} An outer estimator, such as VotingClassifier, codes labels in sorted order.")
    return 1
