"""Repeating, for new rows, the decisions that the metric counted."""

import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from .._core.class_inputs import check_class_scores
from .._core.figures import share
from .._core.inputs import require_no_nan
from .._core.multiclass_point import decide
from .._core.point import OperatingPoint, flag
from .._core.scores import positive_scores, softmax
from .._core.tables import shown
from .._core.warnings import warn
from .._types import Array
from .scores import Evaluation


@dataclass(frozen=True)
class Rule:
    """A point, with what is needed to apply it. `CutRule` and `ClassRule` decide the rows."""

    point: Any
    n_rounds: int
    met_limits: bool = True
    margin: bool = False  # The point is on margins, or with several classes on their softmax.
    offset: bool = False  # The scores included a base_margin or an init_score.
    sigmoid: float | None = None  # The slope that the scores had, if the model has rounded it.
    categories: bool = False  # The model re-coded a frame's categories to those of its training.
    attached: bool = False  # The point came from `attach`, and not from the logger.
    tolerance: float = 0.0  # Stands in for the midpoint, which a record of version 1 lacks.
    roughness: float = 1.0  # How many times the usual rounding the host's predictions have.

    def decide(self, predictions: Array) -> Array:
        """The place of each row's class."""
        raise NotImplementedError

    def point_for(self, classes: Any) -> Any:
        """The point as a user sees it, given the model's own labels or None."""
        return self.point

    def labels(self, predictions: Array, classes: Any = None) -> Array:
        if not self.met_limits:
            warn(UNMET_LIMITS)
        places = self.decide(predictions)
        return places if classes is None else np.asarray(classes)[places]

    def recount(self, validation: Evaluation) -> Array:
        """The confusion table of a model's own predictions for the validation rows."""
        labels, predictions, weights = validation
        n_classes = len(self.point.confusion)
        cells = n_classes * np.maximum(labels, 0).astype(np.intp).ravel()
        cells += self.decide(predictions) if len(cells) else 0
        return np.bincount(cells, weights, n_classes**2).reshape(n_classes, -1).astype(np.float64)

    def warn_unless_counted(self, table: Array, causes: str) -> None:
        """Compare `recount` with the logged counts. `causes` says what to look for in this host."""
        logged = self.point.confusion
        # Shares of each class, because `prevalence` scales the first.
        then, now = (
            share(each, each.sum(axis=1, keepdims=True) - each) for each in (logged, table)
        )
        is_same_rows = np.allclose(logged[1:].sum(axis=1), table[1:].sum(axis=1), 1e-9, 0)
        if is_same_rows and not np.allclose(now, then, rtol=1e-9, atol=0):
            warn(
                "The model's predictions for the validation rows do not give the logged counts: "
                f"the classes' recalls are {shown(now.diagonal().round(6).tolist())}, where the "
                f"log has {shown(then.diagonal().round(6).tolist())}. {causes} {RETUNE}"
            )


class ClassRule(Rule):
    def decide(self, predictions: Array) -> Array:
        scores = softmax(predictions) if self.margin else predictions
        check_class_scores(scores)
        return decide(scores, self.point.thresholds)

    def point_for(self, classes: Any) -> Any:
        if classes is None or len(classes) != len(self.point.labels):
            return self.point
        return replace(self.point, labels=tuple(np.asarray(classes).tolist()))

    def labels(self, predictions: Array, classes: Any = None) -> Array:
        """A model without labels of its own gives those of its point."""
        return super().labels(predictions, self.point.labels if classes is None else classes)


class CutRule(Rule):
    def decide(self, predictions: Array) -> Array:
        scores = positive_scores(predictions, 1, False)
        require_no_nan(scores)
        return flag(scores.ravel(), self.cut(scores.dtype)).astype(np.int64)

    def cut(self, dtype: np.dtype[Any]) -> float:
        """The threshold, lowered so that rounding cannot drop the rows that lie exactly on it."""
        point: OperatingPoint = self.point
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
        size: float = abs(self.point.threshold)
        if self.margin or size == 0:
            size = max(size, 1.0)
        else:  # A small probability is exp(margin), so the margin's error is its relative error.
            size *= max(abs(math.log(size)), 1.0)
        return self.roughness * (4 + math.sqrt(self.n_rounds)) * float(np.finfo(dtype).eps) * size


RETUNE = "To tune on the model's own scores, use attach(model, best_threshold(y_valid, scores))."
UNMET_LIMITS = (
    "In the round that the model ends on, no threshold met the limits and beat flagging nothing, "
    "so its threshold is infinite and flags nothing. Loosen a limit, or train for longer."
)
