"""Saying so when an answer is useless, or its input cannot be meant.

Each check looks at the point first, and at the rows only if the point leaves room for the fault.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np

from .._core.definitions import SYMMETRIC_NAMES
from .._core.multiclass_point import MulticlassPoint, Point
from .._core.point import OperatingPoint
from .._core.scores import sample_of
from .._core.warnings import warn
from .._engine.rows import Rows
from .._types import Array
from .misorder import mismatch, reversal

CONSTANT = (
    "The model's scores are constant: it has learnt nothing, and no threshold is of use. Check "
    "that the features vary, and that parameters such as a leaf's least size allow a split."
)
_DECISIONS = (
    "The scores look like decisions, as predict gives them, so no threshold is left to choose. "
    "Pass the result of predict_proba or decision_function. If you did, the model is sure of every "
    "row, as a tree with pure leaves is: give it larger leaves."
)


def has_one_class(point: Point) -> bool:
    if isinstance(point, OperatingPoint):  # This is on the path of every call, so it spares NumPy.
        return point.tp + point.fn == 0 or point.fp + point.tn == 0
    return int(point.confusion.any(axis=1).sum()) < 2


def warn_if_one_class(point: Point) -> None:
    if has_one_class(point):
        absent = "negative" if point.confusion[-1].any() else "positive"
        which = f" (no {absent} rows that count)" * isinstance(point, OperatingPoint)
        effect = "MCC is 0" if point.objective == "MCC" else f"{point.objective} means little"
        warn(
            f"y_true has only one class{which}, so {effect} at every threshold. Use rows of all "
            "classes, as a stratified split gives."
        )


def doubt_about(point: Point, rows: Rows | None = None) -> str | None:
    """Why a model with this point, and these scores if they are at hand, is of no use."""
    if has_one_class(point) or _is_useful(point):
        return None
    # Other objectives may rightly flag every row, as a cost does if misses are dear enough.
    doubt = doubt_about_scores(point, rows)
    if doubt or not (_decides_alike(point) and point.objective in SYMMETRIC_NAMES):
        return doubt
    if isinstance(point, OperatingPoint) and not point.flagged:
        return None
    what = (
        "threshold flags every row"
        if len(point.confusion) == 2
        else "thresholds give every row one class"
    )
    return (
        f"The {what}, since no other choice has a better {point.objective}. The scores do not "
        "separate the classes. Check the features and the labels."
    )


def doubt_about_input(point: Point, rows: Rows) -> str | None:
    """For scores that the user passed, which may not be scores at all."""
    return _DECISIONS if _are_decisions(point, rows) else doubt_about_scores(point, rows)


def doubt_about_scores(point: Point, rows: Rows | None) -> str | None:
    """Whether they are constant, or in another order than the labels. Weak ones are neither."""
    if has_one_class(point) or _is_useful(point):
        return None
    if rows and _decides_alike(point) and _holds_throughout(is_constant, rows):
        return CONSTANT
    if isinstance(point, MulticlassPoint):
        return mismatch(point.confusion, rows)
    return reversal(rows, point) if rows else None


def is_constant(scores: Array) -> bool:
    return bool((scores == scores[:1]).all())


def _is_useful(point: Point) -> bool:
    """Clearly so. With several classes, a useful point may still have two of them swapped."""
    return isinstance(point, OperatingPoint) and (point.recall - point.fpr > 0.1 or point.mcc > 0.3)


def _decides_alike(point: Point) -> bool:
    if isinstance(point, OperatingPoint):
        return point.tp + point.fp == 0 or point.fn + point.tn == 0
    return int(point.confusion.any(axis=0).sum()) < 2


def _are_decisions(point: Point, rows: Rows) -> bool:
    """Whether the scores are all flags, or all labels. Perfect decisions lose nothing by that."""
    spellings: list[Sequence[float]] = [(0, 1)]
    if isinstance(point, OperatingPoint):
        if point.threshold not in (-1, 0, 1, math.inf, *point.labels):
            return False
        labels = [label for label in point.labels if isinstance(label, int | float)]
        spellings += [(-1, 1), labels] if len(labels) == 2 else [(-1, 1)]

    def have_one_spelling(scores: Array) -> bool:
        return any(((scores == low) | (scores == high)).all() for low, high in spellings)

    if not _holds_throughout(have_one_spelling, rows) or has_one_class(point):
        return False
    is_perfect = np.count_nonzero(point.confusion) == np.count_nonzero(point.confusion.diagonal())
    return not (is_perfect or _holds_throughout(is_constant, rows))


def _holds_throughout(test: Callable[[Array], bool], rows: Rows) -> bool:
    """For the scores of the rows that count. A few rows mostly disprove it, which saves a pass."""
    scores, _, weights = rows
    if weights is None:
        return test(sample_of(scores)) and test(scores)
    return test(sample_of(scores)[sample_of(weights) > 0]) and test(scores[weights > 0])
