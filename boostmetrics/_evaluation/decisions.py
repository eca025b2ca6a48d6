"""Matching a model's decisions to the true labels."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from .._core.categories import factorize_whole
from .._core.inputs import to_array
from .._core.labels import MAX_CLASSES, Labels, read_label_list
from .._core.tables import shown
from .._core.warnings import warn
from .._types import Array

_NOT_SCORES = (
    "Pass decisions, such as point.predict(y_score) or a classifier's predict(X), and not scores."
)


class Truth(NamedTuple):
    labels: list[Any]  # With two classes, the negative one and then the positive one.
    codes: Array


def read_truth(y_true: ArrayLike, pos_label: Any, labels: ArrayLike | None) -> Truth:
    keys, codes = factorize_whole(y_true, "y_true")
    if not len(codes):
        raise ValueError("y_true has no rows. Pass at least one.")
    names = keys if labels is None else read_label_list(labels)
    if any(isinstance(key, float) and 0 < key < 1 for key in keys) and labels is None:
        raise ValueError(
            f"y_true has soft labels, {shown(keys)}. Check that the labels come first, before the "
            "decisions."
        )
    if len(names) > MAX_CLASSES:
        raise ValueError(
            f"y_true has {len(names):,} labels. At most {MAX_CLASSES:,} are supported."
        )
    if len(names) <= 2:
        names = _negative_and_positive(names, pos_label)
    elif pos_label is not None:
        raise ValueError(
            f"pos_label is for two classes, but there are {len(names)}. For one class against the "
            f"rest, pass y_true == {pos_label!r} and y_pred == {pos_label!r}."
        )
    return Truth(names, Labels(keys, codes).among(names, "y_true", "List every class in labels=."))


def _negative_and_positive(names: list[Any], pos_label: Any) -> list[Any]:
    """None stands for a negative label that does not occur."""
    if pos_label is None and not (set(names) <= {0, 1} or set(names) <= {-1, 1}):
        raise ValueError(
            f"y_true has the labels {shown(names)}. Say which one is positive, with pos_label=."
        )
    positive = 1 if pos_label is None else pos_label
    others = [name for name in names if name != positive]
    is_misspelt = any(isinstance(name, str) != isinstance(positive, str) for name in others)
    if len(others) > 1 or (is_misspelt and positive not in names):
        raise ValueError(
            f"pos_label={pos_label!r} is not among the labels in y_true, {shown(names)}. Pass one "
            "of them."
        )
    return [others[0] if others else None, positive]


def read_decisions(decisions: ArrayLike, name: str, truth: Truth) -> Array:
    """Each decision's place among the labels."""
    if (
        len(shape := getattr(decisions, "shape", None) or to_array(decisions, name).shape) == 2
        and shape[1] > 1
    ):
        raise ValueError(f"{name} has {shape[1]} columns. {_NOT_SCORES}")
    keys, codes = factorize_whole(decisions, name, len(truth.codes))
    labels, mend = truth.labels, "Spell the decisions as the labels, or list the class in labels=."
    if any(isinstance(key, float) and key % 1 and key not in labels for key in keys):
        raise ValueError(f"{name} has the values {shown(keys)}. {_NOT_SCORES}")
    if len(labels) == 2 and set(keys) <= {0, 1}:
        warn(_doubt_about_flags(keys, codes, name, truth))
        labels = [0, 1]
    elif labels == [None, 1] and set(keys) <= {-1, 1}:
        labels = [-1, 1]
    return Labels(keys, codes).among(labels, name, mend)


def _doubt_about_flags(keys: list[Any], codes: Array, name: str, truth: Truth) -> str | None:
    """A warning if zeros and ones, which are read as flags, may be labels or class numbers."""
    labels, positive = truth.labels, truth.labels[1]
    if positive == 1:
        return None
    read = f"{name} is read as 1 for flagged and 0 for not flagged, as point.predict gives them"
    if set(keys) <= set(labels) and any(labels.index(key) != key for key in keys):
        if not isinstance(keys[0], bool):
            mend = f"If it holds labels, pass {name} == {positive!r}."
            return f"{read}, though the positive label is {positive!r}. {mend}"
        if isinstance(labels[0], bool):
            mend = "If it holds labels, negate it and y_true, and leave out pos_label."
            return f"{read}, though the positive label is False. {mend}"
    if len(keys) == 2 and 0 < truth.codes.sum() < len(codes):
        correlation = np.corrcoef(codes, truth.codes)[0, 1]
        if correlation < -max(0.1, 4 / np.sqrt(len(codes))):
            return (
                f"{read}, and is then clearly reversed: it flags {positive!r} less often than the "
                f"other class. If 1 stands for {labels[0]!r}, pass {name} == 0."
            )
    return None
