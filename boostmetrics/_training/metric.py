"""The metric, apart from each host's way of calling it."""

import weakref
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._core.inputs import check_n_jobs
from .._core.labels import (
    check_default_positive,
    negative_number,
    plain,
    positive_column,
    refuse_pos_label,
)
from .._core.migrations import Fields
from .._core.objectives import Objective, choice_from_fields, read_choice
from .._core.point import OperatingPoint
from .._core.scores import sample_of, sums_to_one
from .._core.storage import reading, stamp
from .._core.warnings import warn
from .._thresholds.doubts import has_one_class, warn_if_one_class
from .._thresholds.tuned import Tuned
from .._types import Label
from . import mailbox
from .cluster import Cluster
from .eval_sets import EvalSet, Setup, has_several_classes
from .slips import HostPart, refuse_other_host


class Context(NamedTuple):
    """What an adapter knows of one call of the metric."""

    source: object  # Stands for the set that is measured.
    address: object  # Stands for the training, whose logger collects the reading.
    classes: Sequence[Label] | None = None  # The user's label for each class number.
    on_margins: bool | None = None  # None if the host cannot tell.
    is_wrapped: bool = False  # A user's function passed the scores on, and may have changed them.
    cluster: Cluster | None = None
    is_only_logged: bool = False  # The set holds the training rows, beside a validation set.


class Metric(HostPart):
    _ROLE = "metric"
    _OWN_ATTRIBUTES: tuple[str, ...] = "__name__", "_n_jobs", "_choice", "_pos_label"

    def __init__(
        self,
        objective: Objective = "mcc",
        *,
        pos_label: Label = None,
        n_jobs: int | None = None,
        smooth: bool = False,
        prevalence: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_flagged: float | None = None,
    ) -> None:
        check_n_jobs(n_jobs)
        self._n_jobs = None if n_jobs is None else int(n_jobs)
        self._pos_label = plain(pos_label)
        self._choice = read_choice(
            objective, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        )
        self.__name__ = self._choice.name  # XGBoost's estimators log under this name.
        if self._choice.has_amounts:
            raise ValueError(
                "In a training, Cost takes one number for fp and one for fn, since a metric is not "
                "told which rows it measures. Train with typical amounts, then tune the cut with "
                "best_threshold and one amount for each row."
            )

    def _check_call(self, first: object, second: object) -> None:
        """Name the fix if the metric was passed where it does not belong."""
        refuse_other_host(self)
        if hasattr(type(first), "fit"):
            raise TypeError(
                "This is a metric for a training, but it was called as a scikit-learn scorer. For "
                "scoring=, pass boostmetrics.sklearn.threshold_scorer()."
            )
        if second is None:
            raise TypeError(
                "A metric takes labels and scores. If it is among a training's callbacks, put "
                "ThresholdLogger() there, and pass the metric as feval= or eval_metric=."
            )

    def _measure(self, eval_set: EvalSet, context: Context) -> float:
        """The objective's value at the tuned cut. The whole reading is left for the logger."""
        source, address = context.source, context.address
        setup = self._setup_for(eval_set, context)
        if context.is_only_logged and not has_several_classes(eval_set.predictions):
            # A model may learn from soft labels. They are rounded, as for CatBoost's own MCC.
            eval_set = eval_set._replace(labels=(eval_set.labels > 0.5).astype(np.float32))
        memory = mailbox.memory_of(source, address, self._choice)
        tuned = setup.tune(eval_set, context.cluster, memory)
        if memory.n_calls == 1 and not context.is_only_logged:  # Once is enough, not once a round.
            warn_if_one_class(tuned.point)
            self._check_positive(tuned, eval_set)
        sample = sample_of(np.asarray(eval_set.predictions))
        places = weakref.ref(source), weakref.ref(address)
        mailbox.post(mailbox.Reading(tuned, setup, memory, sample, *places, mailbox.next_serial()))
        return float(tuned.point.value)

    def _setup_for(self, eval_set: EvalSet, context: Context) -> Setup:
        labels, predictions, _ = eval_set
        classes, column = context.classes, 1
        if is_multiclass := has_several_classes(predictions):
            refuse_pos_label(self._pos_label, np.shape(predictions)[1])
            classes = classes or range(np.shape(predictions)[1])
        else:
            if classes is None or len(classes) != 2:
                is_signed = self._pos_label == -1 or _has_minus_ones(labels)
                classes = (-1, 1) if is_signed else (0, 1)
            column = positive_column(classes, self._pos_label)

        on_margins = context.on_margins
        if on_margins is None and not hasattr(predictions, "get_label"):
            sample = sample_of(np.atleast_1d(predictions))
            on_margins = bool(((sample < 0) | (sample > 1)).any())
        elif on_margins and context.is_wrapped and is_multiclass:
            on_margins = not sums_to_one(np.asarray(predictions))
        return Setup(self._choice, self._n_jobs, classes, column, bool(on_margins))

    def _check_positive(self, tuned: Tuned, eval_set: EvalSet) -> None:
        point = tuned.point
        if not (self._choice.favours_a_class and self._pos_label is None):
            return
        if isinstance(point, OperatingPoint) and not has_one_class(point):
            share = (point.tp + point.fn) / point.confusion.sum()
            if self._choice.prevalence:  # It has scaled the counts.
                share = np.mean((np.asarray(eval_set.labels) > 0) == point.column)
            check_default_positive(point.neg_label, point.pos_label, float(share))

    def _options(self) -> dict[str, Any]:
        """Those that are not part of the choice."""
        options = {"pos_label": self._pos_label, "n_jobs": self._n_jobs}
        return {name: value for name, value in options.items() if value is not None}

    def __repr__(self) -> str:
        options = self._options() | self._choice.options()
        listed = ", ".join(f"{name}={value!r}" for name, value in options.items())
        return f"{type(self).__name__}({listed})"

    def __getstate__(self) -> Fields:
        added = {name: v for name, v in vars(self).items() if name not in self._OWN_ATTRIBUTES}
        options = self._options() | self._choice.to_fields()
        return stamp("metric", {"options": options, "attributes": added})

    def __setstate__(self, state: Fields) -> None:
        with reading("metric", state) as fields:
            options = {**fields["options"]}
            own = {name: options.pop(name, None) for name in ("pos_label", "n_jobs")}
            Metric.__init__(self, **own, **choice_from_fields(options).options())
            vars(self).update(fields["attributes"])


class MCCCase(Metric):
    """The constructor of each adapter's `MCCMetric`."""

    def __init__(
        self,
        *,
        pos_label: Label = None,
        n_jobs: int | None = None,
        smooth: bool = False,
        prevalence: float | None = None,
        min_precision: float | None = None,
        min_recall: float | None = None,
        max_fpr: float | None = None,
        max_flagged: float | None = None,
    ) -> None:
        super().__init__(
            pos_label=pos_label,
            n_jobs=n_jobs,
            smooth=smooth,
            prevalence=prevalence,
            min_precision=min_precision,
            min_recall=min_recall,
            max_fpr=max_fpr,
            max_flagged=max_flagged,
        )


def _has_minus_ones(labels: Any) -> bool:
    return (
        isinstance(labels, np.ndarray)
        and labels.dtype.kind in "fi"
        and negative_number(labels.ravel()) == -1
    )


def warn_of_training_set(name: str, option: str | None = None) -> None:
    warn(
        f"The evaluation set that is watched ({name}) is the training set, so the round and the "
        "threshold will overfit. The last set is watched by default: put the validation set last"
        + (f", or pass {option}." if option else ".")
    )


def altered_scores_error() -> ValueError:
    return ValueError(
        "The metric was given other scores than the model predicts, so its threshold would not fit "
        "the model. Pass it the scores as they are: margins need no sigmoid, as only order counts."
    )
