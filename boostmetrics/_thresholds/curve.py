"""The counts and rates at every threshold."""

from dataclasses import dataclass, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import ArrayLike

from .._core.cost_matrix import require_one_order
from .._core.figures import COUNTS, mcc, rate
from .._core.inputs import check_total_weight, rank_wide_integers
from .._core.labels import check_values, read_rows
from .._core.objectives import Objective, read_measure
from .._core.optional import frame_of
from .._core.point import OperatingPoint
from .._core.storage import reading, stamp
from .._engine.search import conclude
from .._engine.sorted_rows import SortedRows
from .._types import Array, Label
from .amounts import priced
from .on_curve import value_goal
from .search import checked, tune
from .tuned import tuned_from

if TYPE_CHECKING:
    from pandas import DataFrame


def _read_only(array: Array) -> Array:
    array.setflags(write=False)
    return array


@dataclass(frozen=True, eq=False, repr=False)
class ThresholdCurve:
    """One entry for each distinct score, highest first. The arrays are read-only.

    A rate whose denominator is 0 is 0: with one class, that is `tpr` or `fpr` throughout.

    Attributes
    ----------
    thresholds, tp, fp, fn, tn : numpy.ndarray
        The counts of flagging the rows with ``score >= threshold``.
    best : OperatingPoint
        What `best_threshold` returns.
    """

    thresholds: Array
    tp: Array
    fp: Array
    fn: Array
    tn: Array
    best: OperatingPoint

    def __post_init__(self) -> None:
        for name in "thresholds", *COUNTS:
            _read_only(getattr(self, name))

    @property
    def objective(self) -> str:
        """The logged name of what `value` holds."""
        return self.best.objective

    @cached_property
    def value(self) -> Array:
        """The objective's value. `threshold_curve` sets it for objectives other than MCC."""
        return self.mcc

    @cached_property
    def mcc(self) -> Array:
        """The Matthews correlation coefficient."""
        return _read_only(mcc(self.tp, self.tn, self.fp, self.fn))

    @cached_property
    def tpr(self) -> Array:
        """The share of the positive rows that are flagged: the recall."""
        return self._rate("recall")

    @property
    def recall(self) -> Array:
        """Another name for `tpr`."""
        return self.tpr

    @cached_property
    def flagged(self) -> Array:
        """The share of all rows that are flagged."""
        return self._rate("flagged")

    @cached_property
    def fpr(self) -> Array:
        """The share of the negative rows that are flagged."""
        return self._rate("fpr")

    @cached_property
    def precision(self) -> Array:
        """The share of the flagged rows that are positive."""
        return self._rate("precision")

    @cached_property
    def f1(self) -> Array:
        """The harmonic mean of precision and recall."""
        return self._rate("f1")

    def _rate(self, name: str) -> Array:
        return _read_only(rate(name, self.tp, self.fp, self.fn, self.tn))

    @cached_property
    def roc_auc(self) -> float:
        """The area under the ROC curve, with tied scores counting half. NaN with one class."""
        if self.tp[-1] == 0 or self.fp[-1] == 0:
            return float("nan")
        heights = self.tpr - np.diff(self.tpr, prepend=0) / 2
        return min(1.0, float((np.diff(self.fpr, prepend=0) * heights).sum()))

    @cached_property
    def average_precision(self) -> float:
        """Precision averaged over the steps in recall. 0 without positives, 1 without negatives."""
        return min(1.0, float((np.diff(self.tpr, prepend=0) * self.precision).sum()))

    def to_frame(self) -> "DataFrame":
        """The curve as a table, with one row for each threshold."""
        names = *COUNTS, "mcc", "tpr", "fpr", "precision", "f1", "recall", "flagged", "value"
        columns = {"threshold": self.thresholds, **{name: getattr(self, name) for name in names}}
        return frame_of(columns)

    def __len__(self) -> int:
        return len(self.thresholds)

    def __repr__(self) -> str:
        return f"ThresholdCurve({len(self):,} thresholds, best={self.best!r})"

    def __getstate__(self) -> dict[str, Any]:
        names = [field.name for field in fields(self)] + ["value"] * (self.objective != "MCC")
        return stamp("curve", {name: getattr(self, name) for name in names})

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading("curve", state) as stored:
            vars(self).update({field.name: stored[field.name] for field in fields(self)})
            if self.objective != "MCC":
                vars(self)["value"] = _read_only(stored["value"])
            self.__post_init__()


def threshold_curve(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    objective: Objective = "mcc",
    prevalence: float | None = None,
) -> ThresholdCurve:
    """The confusion counts at every distinct score, for ROC, precision-recall and MCC curves.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, objective, prevalence
        As in `best_threshold`.

    Returns
    -------
    ThresholdCurve

    Examples
    --------
    >>> curve = threshold_curve([0, 0, 1, 1], [0.1, 0.4, 0.35, 0.8])
    >>> curve.thresholds.tolist(), curve.tpr.tolist(), curve.roc_auc
    ([0.8, 0.4, 0.35, 0.1], [0.5, 0.5, 1.0, 1.0], 0.75)
    """
    choice = read_measure(objective, prevalence)
    require_one_order(choice.objective, y_true)
    rows, labels = read_rows(y_true, y_score, sample_weight, pos_label)
    check_values(rows)
    choice = choice.for_pair(labels)
    rows, originals = rank_wide_integers(rows)
    ordered = SortedRows(rows)
    check_total_weight(ordered.pos + ordered.neg)
    if choice.has_amounts:
        tuned = tune(rows, choice, None)
    else:
        tuned = tuned_from(conclude(ordered, choice.goal, None), rows, choice)
    best = checked(rows, originals, labels, choice, tuned)
    thresholds, tp, fp, fn, tn = cuts = ordered.every_cut()
    if prevalence is not None:
        ratio = choice.goal.negatives_ratio(ordered.pos, ordered.neg)
        tp, fp, fn, tn = tp * 1.0, fp * ratio, fn * 1.0, tn * ratio
    if originals is not None:
        thresholds = originals[thresholds.astype(np.intp)]
    curve = ThresholdCurve(thresholds, tp, fp, fn, tn, best)
    if choice.name != "MCC":
        if choice.has_amounts:
            cuts = SortedRows(priced(rows, choice)).cuts_at(cuts.thresholds)
        values = cuts.judged(value_goal(choice, ordered))[0]
        vars(curve)["value"] = _read_only(choice.definition.reported(values))
    return curve
