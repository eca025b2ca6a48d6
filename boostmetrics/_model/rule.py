"""Repeating, for new rows, the decisions that the metric counted."""

import math
from typing import Any, NamedTuple

import numpy as np

from .._inputs import require_no_nan
from .._point import OperatingPoint, flag
from .._types import Array
from .._warnings import warn
from .scores import Evaluation, read_evaluation


class Rule(NamedTuple):
    point: OperatingPoint
    n_rounds: int
    met_limits: bool = True
    margin: bool = False  # The point is on margins.
    offset: bool = False  # The scores included a base_margin or an init_score.
    sigmoid: float | None = None  # The slope that the scores had, if the model has rounded it.
    categories: bool = False  # The model re-coded a frame's categories to those of its training.
    attached: bool = False  # The point came from `attach`, and not from the logger.
    tolerance: float = 0.0  # Stands in for the midpoint, which a record of version 1 lacks.

    def labels(self, scores: Array, classes: Array | None = None) -> Array:
        if not self.met_limits:
            warn(UNMET_LIMITS)
        require_no_nan(scores)
        flags = flag(scores.ravel(), self.cut(scores.dtype)).astype(np.int64)
        return flags if classes is None else np.asarray(classes)[flags]

    def cut(self, dtype: np.dtype[Any]) -> float:
        """The threshold, lowered so that rounding cannot drop the rows that lie exactly on it."""
        point = self.point
        if not math.isfinite(point.threshold):
            return point.threshold
        if self.tolerance:
            size = max(abs(point.threshold), 1.0) if self.margin else abs(point.threshold)
            return point.threshold - self.tolerance * size
        lowered = point.threshold - self.rounding(dtype)
        flags_all = point.fn + point.tn == 0 < point.tp + point.fp
        if flags_all:
            return lowered
        has_gap = point.safe_threshold < point.threshold
        return max(lowered, point.safe_threshold) if has_gap else point.threshold

    def rounding(self, dtype: np.dtype[Any]) -> float:
        """How far a score at the threshold may move if the trees are added in another order.

        Each addition rounds the margin, and those errors grow as a random walk does.
        """
        size = abs(self.point.threshold)
        if self.margin or size == 0:
            size = max(size, 1.0)
        else:  # A small probability is exp(margin), so the margin's error is its relative error.
            size *= max(abs(math.log(size)), 1.0)
        return (4 + math.sqrt(self.n_rounds)) * float(np.finfo(dtype).eps) * size

    def recount(self, validation: Evaluation) -> Array:
        """tp, fp, fn and tn of a model's own scores of the validation rows."""
        scores, labels, weights = read_evaluation(*validation, allow_empty=True)
        cells = 2 * (scores < self.cut(scores.dtype)) + (labels <= 0)
        return np.bincount(cells, weights, minlength=4).astype(np.float64)

    def warn_unless_counted(self, counts: Array, causes: str) -> None:
        """Compare `recount` with the logged counts. `causes` says what to look for in this host."""
        point = self.point
        tp, fp, fn, tn = counts
        # Shares of each class, because `prevalence` scales one of them.
        logged = point.tp * (tp + fn), point.fp * (fp + tn)
        found = tp * (point.tp + point.fn), fp * (point.fp + point.tn)
        is_same_rows = math.isclose(tp + fn, point.tp + point.fn, rel_tol=1e-9)
        if is_same_rows and not np.allclose(found, logged, rtol=1e-9, atol=0):
            warn(
                "The model's predictions for the validation rows do not give the logged counts: "
                f"its recall is {tp / (tp + fn or 1):.6g} and its FPR {fp / (fp + tn or 1):.6g}, "
                f"where the log has {point.recall:.6g} and {point.fpr:.6g}. {causes} {RETUNE}"
            )


RETUNE = "To tune on the model's own scores, use attach(model, best_threshold(y_valid, scores))."
UNMET_LIMITS = (
    "In the round that the model ends on, no threshold met the limits and beat flagging nothing, "
    "so its threshold is infinite and flags nothing. Loosen a limit, or train for longer."
)
