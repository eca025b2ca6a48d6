"""The classifier's point: in the user's labels, as the user sets it, and for baking."""

import math
from dataclasses import replace

import numpy as np

from .._core.labels import are_numbered
from .._core.multiclass_point import MulticlassPoint, Point
from .._core.point import OperatingPoint
from .._core.tables import shown
from ._labels import Target
from ._time_series import Threshold

_FLOAT32_STEP = float(np.finfo(np.float32).eps)


def threshold_of(point: Point) -> Threshold:
    return point.thresholds if isinstance(point, MulticlassPoint) else point.threshold


def in_labels(point: Point, target: Target, positions: list[int]) -> Point:
    """`positions` has the place in the sorted labels of each of the models' own columns."""
    classes = target.classes.tolist()
    if isinstance(point, MulticlassPoint) or target.positive is None:
        return point._named(classes)
    point = replace(point, column=positions.index(target.positive))
    return point._named([classes[position] for position in positions])


def check_point(point: object, target: Target, has_probabilities: bool) -> None:
    """Refuse a point that was tuned for other classes or scores than the classifier has."""
    if not isinstance(point, OperatingPoint | MulticlassPoint):
        raise TypeError(f"point_ must be a point, but got {point!r}. For a number, set threshold_.")
    classes = target.classes.tolist()
    if target.positive is None:
        fits = list(point.labels) in (classes, list(range(len(classes))))
        call = "best_class_thresholds(y, clf.oof_scores_, labels=clf.classes_)"
    else:
        fits = isinstance(point, OperatingPoint) and _may_flag(point, target)
        call = f"best_threshold(y, clf.oof_scores_, pos_label={classes[target.positive]!r})"
    if fits and has_probabilities and point.on_margins and target.positive is not None:
        raise ValueError(f"The point is on margins, not on probabilities. Tune it with {call}.")
    if not fits:
        is_binary = isinstance(point, OperatingPoint)
        own = f"flags {point.labels[1]!r}" if is_binary else f"has the labels {shown(point.labels)}"
        raise ValueError(
            f"The point {own}, so it does not fit the classes {shown(classes)} as this classifier "
            f"decides them. Tune it with {call}."
        )


def _may_flag(point: OperatingPoint, target: Target) -> bool:
    classes, known = target.classes.tolist(), [each for each in point.labels if each is not None]
    are_flags = point.pos_label is True and target.classes.dtype.kind != "b"
    if point.pos_label is None or are_flags:
        return True
    if all(label in classes for label in known):
        return bool(classes.index(point.pos_label) == target.positive)
    # Other numbers stand for flags, or for the columns.
    return are_numbered(known) and point.pos_label in (1, target.positive)


def read_threshold(given: object, target: Target) -> Threshold:
    values, n_classes = np.array(given), len(target.classes)
    are_numbers = values.dtype.kind in "fiu"
    if target.positive is not None:
        if not are_numbers or values.ndim or np.isnan(values):
            raise ValueError(f"threshold_ must be one number other than NaN, but got {given!r}.")
        return float(values)
    if not (
        are_numbers and values.shape == (n_classes,) and np.all((values > 0) & (values < np.inf))
    ):
        raise ValueError(
            f"threshold_ must be {n_classes} positive, finite numbers, one for each of classes_, "
            f"but got {given!r}."
        )
    return values.astype(np.float64)


def for_baking(
    point: Point, threshold: Threshold, n_trees: int, in_logits: bool, is_refit: bool
) -> Point:
    """The point at `threshold`, with a gap that is just wide enough for rounding.

    A baked model cuts in the middle of the gap, and `predict` at its top. So with the gap between
    two out-of-fold scores, they would differ on the new rows that fall into it.
    """
    if isinstance(point, MulticlassPoint):
        return replace(point, thresholds=np.asarray(threshold))
    cut = float(threshold)
    is_probability = in_logits and 0 < cut < 1
    margin = math.log(cut / (1 - cut)) if is_probability else cut
    gap = 2 * _FLOAT32_STEP * (abs(margin) + 4) * math.sqrt(n_trees)
    if is_probability:
        gap = gap * cut * (1 - cut) + 2 * _FLOAT32_STEP * cut
    if cut == point.threshold > point.safe_threshold and not is_refit:  # The model's own gap.
        gap = min(gap, cut - point.safe_threshold)
    return replace(point, threshold=cut, safe_threshold=cut - gap)
