"""XGBoost's two ways of calling a metric."""

import threading
import weakref
from typing import Any, cast

import numpy as np
import xgboost as xgb
from numpy.typing import ArrayLike

from .._training.eval_sets import EvalSet
from .._training.metric import Context, MCCCase, Metric, warn_of_training_set
from .._types import Array
from ._booster import is_training_set, softmax_error
from ._collective import current_cluster
from ._frames import MetricCall, calling_training, metric_call


class ThresholdMetric(Metric):
    """An objective's value at its tuned threshold. Higher is better.

    Pass it as ``custom_metric=`` of `xgb.train` and `xgb.cv`, or as ``eval_metric=`` of an
    estimator. It uses the evaluation set's weights, and on a cluster the rows of all workers.
    XGBoost's own early stopping gets the right direction, also through a wrapper of yours that
    negates, scales or rounds the value.

    Parameters
    ----------
    objective : str, FBeta, Cost or CostMatrix
        It gives the logged name: ``MCC``, ``F1``, ``F2``, ``balanced_accuracy``, ``KS``,
        ``recall``, ``precision`` or ``savings``. A `Cost` takes two numbers here.
    pos_label : optional
        The positive class, 0 or 1. By default 1.
    n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `boostmetrics.best_threshold`. A round in which no cut meets the limits scores what
        flagging nothing does.

    Examples
    --------
    >>> import numpy as np
    >>> import xgboost as xgb
    >>> valid = xgb.DMatrix(np.zeros((4, 1)), label=[0, 1, 0, 1])
    >>> ThresholdMetric("f1")(np.array([0.1, 0.2, 0.3, 0.4]), valid)
    ('F1', 0.8)
    """

    def __call__(
        self,
        first: ArrayLike,
        second: xgb.DMatrix | ArrayLike | None = None,
        sample_weight: ArrayLike | None = None,
    ) -> tuple[str, float] | float:
        """Take ``(predictions, dmatrix)``, or an estimator's ``(y_true, y_score)``."""
        self._check_call(first, second)
        call = metric_call()
        log = call.evals_log if call else _open_log()
        if isinstance(second, xgb.DMatrix):
            eval_set, source = eval_set_of(second, cast(Array, first)), cast(object, second)
        else:  # An estimator passes new arrays each round, so something must stand for them.
            eval_set = EvalSet(np.asarray(first), cast(Array, second), cast(Array, sample_weight))
            source = call.rows if call else eval_set.labels if log is None else log
        # Without a training, nobody will collect the reading, and it goes with the predictions.
        address = np.asarray(eval_set.predictions) if log is None else log
        context = Context(source, address, cluster=current_cluster())
        if call:
            context = context._replace(
                on_margins=call.on_margins,
                is_wrapped=call.is_wrapped,
                is_only_logged=call.rows.is_only_logged,
            )
        try:
            value = self._measure(eval_set, context)
        except ValueError:
            _name_xgboosts_cause(eval_set)
            raise
        steer_stoppers(call, value)
        return (self._choice.name, value) if isinstance(second, xgb.DMatrix) else value


class MCCMetric(MCCCase, ThresholdMetric):
    """The `ThresholdMetric` of MCC, logged as ``MCC``.

    Parameters
    ----------
    pos_label, n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `ThresholdMetric`.

    Examples
    --------
    >>> import numpy as np
    >>> import xgboost as xgb
    >>> valid = xgb.DMatrix(np.zeros((4, 1)), label=[0, 0, 1, 1])
    >>> MCCMetric(max_fpr=0.1)(np.array([0.1, 0.2, 0.3, 0.4]), valid)
    ('MCC', 1.0)
    """


mcc_eval = MCCMetric()


def steer_stoppers(call: MetricCall | None, value: float) -> None:
    if call is None:
        return
    call.steering.note(call.dataset, value)
    if call.is_first and call.steering.watches_last_set and (training := calling_training()):
        for name, rows in [*training.sets.items()][-1:]:
            if is_training_set(training.booster, rows, training.dtrain):
                warn_of_training_set(repr(name), "data_name= to xgb.callback.EarlyStopping")


def eval_set_of(dmatrix: xgb.DMatrix, predictions: Array) -> EvalSet:
    weights = dmatrix.get_weight()
    return EvalSet(dmatrix.get_label(), predictions, weights if weights.size else None)


def _name_xgboosts_cause(eval_set: EvalSet) -> None:
    """Raise a better error for a set that could not be read, if there is one."""
    labels, predictions, weights = eval_set
    is_column = isinstance(predictions, np.ndarray) and predictions.ndim == 1
    if (
        is_column
        and np.array_equal(predictions, predictions.round())
        and len(np.unique(labels)) > 2
    ):
        raise softmax_error() from None
    if (
        weights is not None
        and np.ndim(labels) == np.ndim(weights) == 1
        and len(weights) < len(labels)
    ):
        raise ValueError(
            f"The evaluation set has {len(labels)} rows but {len(weights)} weights, as when there "
            "is one for each query group. A threshold counts rows: pass a set without groups, "
            "with np.repeat(weights, group_sizes) as its weights."
        ) from None


class _Rounds(threading.local):
    """The rounds under way, innermost last: each one's log, and its size as the round began."""

    def __init__(self) -> None:
        self.begun: list[tuple[weakref.ref[Any], int]] = []


_rounds = _Rounds()


def begin_round(evals_log: Any) -> None:
    """Have the metric address its readings to this log, until XGBoost adds the round to it."""
    _open_log()
    _rounds.begun.append((weakref.ref(evals_log), size_of(evals_log)))


def _open_log() -> Any:
    """The log of the innermost round that is not logged yet. It forgets those that are."""
    while _rounds.begun:
        reference, size = _rounds.begun[-1]
        log = reference()
        if log is not None and size_of(log) == size:
            return log
        _rounds.begun.pop()
    return None


def size_of(evals_log: Any) -> int:
    return sum(len(values) for metrics in evals_log.values() for values in metrics.values())
