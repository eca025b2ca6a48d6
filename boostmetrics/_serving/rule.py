"""Repeating, for new rows, the decisions that a point counted."""

import math
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np

from .._core.multiclass_point import Point, labels_at
from .._core.point import OperatingPoint
from .._core.warnings import warn
from .._types import Array
from .record import Record

RETUNE = "To tune on the model's own scores, use attach(model, best_threshold(y_valid, scores))."
UNMET_LIMITS = (
    "In the round that the model ends on, no threshold met the limits and beat flagging nothing, "
    "so its threshold is infinite and flags nothing. Loosen a limit, or train for longer."
)


@dataclass(frozen=True)
class Rule:
    """The point of the round that a model predicts with, and what is needed to apply it."""

    record: Record
    n_rounds: int
    point: Point
    met_limits: bool
    roughness: float  # How many times the usual rounding the host's predictions have.
    _lowered: dict[Any, Point] = field(default_factory=dict)  # By the type of the scores.

    def labels(self, predictions: Array) -> Array:
        return labels_at(self.point._classes(), self.decide(predictions))

    def decide(self, predictions: Array) -> Array:
        """The column of each row's class, given the model's output."""
        if not self.met_limits:
            warn(UNMET_LIMITS)
        return self.columns(self.point._scores(predictions))

    def columns(self, scores: Array) -> Array:
        """The column of each row's class."""
        if scores.dtype not in self._lowered:
            point = self.point
            if isinstance(point, OperatingPoint):  # Only a lone threshold lies right on a score.
                point = replace(point, threshold=self.cut(point, scores.dtype))
            self._lowered[scores.dtype] = point
        return self._lowered[scores.dtype]._decide(scores)

    def cut(self, point: OperatingPoint, dtype: np.dtype[Any]) -> float:
        """The threshold, lowered so that rounding cannot drop the rows that lie exactly on it."""
        if not math.isfinite(point.threshold):
            return point.threshold
        if self.record.tolerance:
            size = max(abs(point.threshold), 1.0) if point.on_margins else abs(point.threshold)
            return point.threshold - self.record.tolerance * size
        lowered = point.threshold - self.rounding(point, dtype)
        flags_all = point.fn + point.tn == 0 < point.tp + point.fp
        if flags_all:
            return lowered
        has_gap = point.safe_threshold < point.threshold
        return max(lowered, point.safe_threshold) if has_gap else point.threshold

    def rounding(self, point: OperatingPoint, dtype: np.dtype[Any]) -> float:
        """How far a score at the threshold may move if the trees are added in another order.

        Each addition rounds the margin, and those errors grow as a random walk does.
        """
        size: float = abs(point.threshold)
        if point.on_margins or point.column == 0 or size == 0:  # 1 - p rounds as 1 does.
            size = max(size, 1.0)
        else:  # A small probability is exp(margin), so the margin's error is its relative error.
            size *= max(abs(math.log(size)), 1.0)
        return self.roughness * (4 + math.sqrt(self.n_rounds)) * float(np.finfo(dtype).eps) * size
