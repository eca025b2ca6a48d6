"""LightGBM's two ways of calling a metric."""

import math
from typing import Any, cast

import lightgbm as lgb
import numpy as np
from numpy.typing import ArrayLike

from .._training.eval_sets import EvalSet
from .._training.metric import Context, MCCCase, Metric
from .._training.slips import for_own_host
from .._types import Array
from ._booster import eval_set_of, kind_of
from ._callbacks import CallbackWrapper, MetricCall, lost_estimator_error, metric_call
from ._frames import training_set, validation_sets


class ThresholdMetric(Metric):
    """An objective's value at its tuned threshold. Higher is better.

    Pass it as ``feval=`` of `lgb.train` and `lgb.cv`, or as ``eval_metric=`` of an estimator's
    ``fit``. It uses the evaluation set's weights, and on Dask the rows of all workers.
    LightGBM's own early stopping follows it, unless the parameters name a built-in metric too.

    Parameters
    ----------
    objective : str, FBeta, Cost or CostMatrix
        It gives the logged name: ``MCC``, ``F1``, ``F2``, ``balanced_accuracy``, ``KS``,
        ``recall``, ``precision`` or ``savings``. A `Cost` takes two numbers here.
    pos_label : optional
        The positive class's label, as the model is given it. By default the one that sorts last.
    n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `boostmetrics.best_threshold`. A round in which no cut meets the limits scores what
        flagging nothing does.

    Examples
    --------
    >>> import numpy as np
    >>> ThresholdMetric("f1")(np.array([0, 1, 0, 1]), np.array([0.1, 0.2, 0.3, 0.4]))
    ('F1', 0.8, True)
    """

    # Estimators count the parameters to decide what to pass, so there must be exactly three.
    @for_own_host
    def __call__(
        self,
        first: ArrayLike,
        second: lgb.Dataset | ArrayLike | None = None,
        weight: ArrayLike | None = None,
    ) -> tuple[str, float, bool]:
        """Take ``(predictions, dataset)``, or an estimator's ``(y_true, y_score, weight)``."""
        self._check_call(first, second)
        if isinstance(second, lgb.Dataset):
            eval_set, source = eval_set_of(second, cast(Array, first)), cast(object, second)
        else:  # The labels are the dataset's own array, the same one in every round.
            eval_set = EvalSet(np.asarray(first), cast(Array, second), cast(Array, weight))
            source = eval_set.labels
        if call := metric_call():
            with call.wrapper.guard():
                value = self._measure_in(call, eval_set)
        else:
            value = self._measure(eval_set, Context(source, buffer_of(eval_set.predictions)))
        return self._choice.name, value, True

    def _measure_in(self, call: MetricCall, eval_set: EvalSet) -> float:
        training, workers = call.wrapper.training, call.wrapper.workers
        if training.lacks_estimator and self._pos_label is not None:
            raise lost_estimator_error(f"which class is pos_label={self._pos_label!r}")
        is_training_set = call.dataset is training_set(call.booster)
        context = Context(
            source=call.dataset,
            address=call.wrapper,
            classes=training.classes,
            on_margins=kind_of(call.booster).gives_raw_scores,
            is_wrapped=call.is_wrapped,
            cluster=workers.cluster(call.dataset) if workers else None,
            is_only_logged=is_training_set and bool(validation_sets(call.booster)),
        )
        try:
            return self._measure(in_class_numbers(eval_set, call.wrapper), context)
        except ValueError as fault:
            if workers is None or workers.is_everyone:
                raise
            workers.put_off(fault)
            return math.nan


class MCCMetric(MCCCase, ThresholdMetric):
    """The `ThresholdMetric` of MCC, logged as ``MCC``.

    Parameters
    ----------
    pos_label, n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `ThresholdMetric`.

    Examples
    --------
    >>> import numpy as np
    >>> MCCMetric(max_fpr=0.1)(np.array([0, 0, 1, 1]), np.array([0.1, 0.2, 0.3, 0.4]))
    ('MCC', 1.0, True)
    """


mcc_eval = MCCMetric()


def buffer_of(predictions: Any) -> Array:
    """LightGBM reuses one array of scores for each set, so it identifies the set in the mailbox."""
    array = np.asarray(predictions)
    return array.base if isinstance(array.base, np.ndarray) else array


def in_class_numbers(eval_set: EvalSet, wrapper: CallbackWrapper | None) -> EvalSet:
    """Encode the labels of `eval_y`, unless the user has. LightGBM does so only for `eval_set`."""
    if not (wrapper and wrapper.training.has_raw_labels and wrapper.training.classes):
        return eval_set
    classes = np.asarray(wrapper.training.classes)
    if classes.dtype.kind not in "fiub":
        return eval_set
    classes, labels = classes.astype(np.float32), eval_set.labels  # As the dataset holds them.
    numbers = classes.searchsorted(labels).clip(max=len(classes) - 1)
    return eval_set._replace(labels=numbers) if (classes[numbers] == labels).all() else eval_set
