"""Matching a model's decisions to the true labels."""

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.cost_matrix import CostMatrix, require_one_order
from .._core.inputs import check_lengths, to_array
from .._core.labels import (
    Labels,
    check_classes,
    negative_and_positive,
    read_label_list,
    read_labels,
    refuse_pos_label,
)
from .._core.objectives import Choice, require_class_choice
from .._core.tables import shown
from .._core.warnings import warn
from .._types import Array, Label

_NOT_SCORES = (
    "Pass decisions, such as point.predict(y_score) or a classifier's predict(X), and not scores."
)


def read_truth(
    y_true: ArrayLike, pos_label: Label, labels: ArrayLike | None, choice: Choice
) -> tuple[Labels, Choice]:
    """The rows' classes, and the choice for those. Of two, the negative one comes first."""
    found = read_labels(y_true, keep_order=True)
    if not len(found.codes):
        raise ValueError("y_true has no rows. Pass at least one.")
    classes = found.classes if labels is None else read_label_list(labels)
    # Fractions that the user lists are meant as classes, so only their number is checked.
    check_classes(classes if labels is None else range(len(classes)))
    if labels is None and isinstance(choice.objective, CostMatrix):
        require_one_order(matrix := choice.objective, y_true)
        if matrix.labels is None and len(classes) > 1:
            matrix._check_classes(classes)
        elif matrix.labels and set(classes) < set(matrix.labels):
            classes = [*matrix.labels]  # It knows the classes that the rows lack.
    if len(classes) <= 2:
        pair = negative_and_positive(classes, pos_label)
        choice, classes = choice.for_pair(pair, classes if len(classes) == 2 else None), [*pair]
    else:
        refuse_pos_label(pos_label, len(classes))
        require_class_choice(choice)
        choice = choice.for_classes(classes)
    return Labels(classes, found.among(classes, "y_true", "List every class in labels=.")), choice


def read_decisions(decisions: ArrayLike, name: str, truth: Labels) -> Array:
    """Each decision's place among the classes."""
    shape = getattr(decisions, "shape", None) or to_array(decisions, name).shape
    if len(shape) == 2 and shape[1] > 1:
        raise ValueError(f"{name} has {shape[1]} columns. {_NOT_SCORES}")
    found, classes = read_labels(decisions, name), truth.classes
    check_lengths(len(truth.codes), **{name: found.codes})
    if any(isinstance(key, float) and key % 1 and key not in classes for key in found.classes):
        raise ValueError(f"{name} has the values {shown(found.classes)}. {_NOT_SCORES}")
    if len(classes) == 2 and set(found.classes) <= {0, 1}:
        _refuse_if_also_labels(found.classes, name, *classes)
        _warn_if_reversed(found, name, truth)
        classes = [0, 1]
    elif classes == [None, 1] and set(found.classes) <= {-1, 1}:
        classes = [-1, 1]
    return found.among(
        classes, name, "Spell the decisions as the labels, or list the class in labels=."
    )


def _refuse_if_also_labels(flags: list[Any], name: str, negative: Label, positive: Label) -> None:
    """Raise if the flags could be labels that stand for other decisions."""
    if isinstance(flags[0], bool) and not isinstance(positive, bool):
        return
    labels = [1 if negative is None and positive == 0 else negative, positive]
    if set(flags) <= set(labels) and any(labels.index(flag) != flag for flag in flags):
        first = "Pass ~y_true, and leave out pos_label. " if isinstance(positive, bool) else ""
        raise ValueError(
            f"{name} has {shown(flags)}, which could be labels or flags, and the positive label is "
            f"{positive!r}. {first}For labels, pass {name} == {positive!r}. For flags, as "
            f"point.predict gives them, pass {name}.astype(bool)."
        )


def _warn_if_reversed(flags: Labels, name: str, truth: Labels) -> None:
    """A model's class numbers look like flags, but its class 1 may be the negative one."""
    (negative, positive), n_rows = truth.classes, len(truth.codes)
    if positive == 1 or len(flags.classes) < 2 or truth.codes.sum() in (0, n_rows):
        return
    # A one-sided z-test of the correlation at four standard errors, with a least effect size.
    if np.corrcoef(flags.codes, truth.codes)[0, 1] < -max(0.1, 4 / np.sqrt(n_rows)):
        warn(
            f"{name} is read as 1 for flagged and 0 for not flagged, as point.predict gives them, "
            f"and is then clearly reversed: it flags {positive!r} less often than the other class. "
            f"If 1 stands for {negative!r}, pass {name} == 0."
        )
