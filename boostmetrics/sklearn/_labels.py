"""The user's two labels, and a model's score for the positive one."""

from typing import Any

import numpy as np
from sklearn.utils.multiclass import check_classification_targets
from sklearn.utils.validation import column_or_1d

from .._inputs import is_missing, missing_error
from .._objectives import Choice
from .._types import Array


def read_labels(y: Any) -> tuple[Array, Array]:
    """`y` as an array, and its two labels in scikit-learn's order."""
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
    if len(classes) > 2:
        raise ValueError(
            f"Only binary classification is supported. y has {len(classes)} labels: for one class "
            "against the rest, pass y == that_class."
        )
    if len(classes) < 2:
        raise ValueError(f"y needs two labels, but has one class or none: {classes.tolist()}.")
    return y, classes


def find_positive(classes: Array, y: Array, pos_label: object, choice: Choice) -> int:
    """The index in `classes` of the positive label: by default the last, as in scikit-learn."""
    labels = classes.tolist()
    if pos_label is not None:
        if np.ndim(pos_label) != 0 or pos_label not in labels:  # type: ignore[arg-type]
            raise ValueError(f"pos_label={pos_label!r} is not among the labels, {labels}.")
        return int(labels.index(pos_label))
    is_standard = set(labels) in ({0, 1}, {-1, 1})
    side_matters = choice.favours_a_class or choice.prevalence is not None
    # With "fraud" and "ok", the default would quietly tune the recall of "ok".
    if side_matters and not is_standard and np.mean(y == labels[1]) > 0.5:
        raise ValueError(
            f"The result depends on which of {labels} is positive, and the default, {labels[1]!r}, "
            f"is the more common one. Pass pos_label={labels[0]!r} or pos_label={labels[1]!r}."
        )
    return 1


def has_label(y: Array, label: object) -> Array:
    """1 for each row with this label, else 0."""
    return np.asarray(y == label).astype(np.uint8)


def require_scores(estimator: Any) -> None:
    if not (hasattr(estimator, "predict_proba") or hasattr(estimator, "decision_function")):
        raise TypeError(
            f"{type(estimator).__name__} has neither predict_proba nor decision_function, so it "
            "gives no scores to cut. Pass a classifier that has one of them."
        )


def classes_of(model: Any) -> Array:
    classes = np.asarray(model.classes_)
    if classes.shape != (2,):
        raise ValueError(
            f"Only binary classification is supported, but the model has the classes {classes}."
        )
    return classes


def scores_of(model: Any, X: Any, label: object) -> Array:
    """The probability of `label`, or else the decision function, rising towards `label`."""
    respond = model.predict_proba if hasattr(model, "predict_proba") else model.decision_function
    response = np.asarray(respond(X), dtype=np.float64)
    column = classes_of(model).tolist().index(label)
    if response.ndim == 2:
        return response[:, column]
    return response if column == 1 else -response
