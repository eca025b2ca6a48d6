"""XGBoost's two ways of calling a metric."""

import threading
import weakref
from typing import Any

import numpy as np
import xgboost as xgb

from .._core.scores import sample_of
from .._engine.rows import Rows
from .._serving.scores import Evaluation
from .._thresholds.tuned import Tuned
from .._training.cluster import tune_on
from .._training.metric import MCCCase, Metric, warn_of_training_set
from .._types import Array
from ._booster import is_training_set, softmax_error
from ._collective import current_cluster
from ._frames import maximise, measuring_training


class ThresholdMetric(Metric):
    """An objective's value at its tuned threshold. Higher is better.

    Pass it as ``custom_metric=`` of `xgb.train` and `xgb.cv`, or as ``eval_metric=`` of an
    estimator. It uses the evaluation set's weights, and on a cluster the rows of all workers.
    XGBoost's own early stopping maximises it, unless you wrap it in a function of your own.

    Parameters
    ----------
    objective : str, FBeta or Cost
        It gives the logged name: ``MCC``, ``F1``, ``F2``, ``balanced_accuracy``, ``recall``,
        ``precision`` or ``savings``. A `Cost` takes two numbers here.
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

    _HOST = "xgboost"

    def __call__(self, first: Any, second: Any = None, sample_weight: Any = None) -> Any:
        """Take ``(predictions, dmatrix)``, or an estimator's ``(y_true, y_score)``."""
        self._check_call(first, second)
        steer_stoppers(self._choice.name if isinstance(second, xgb.DMatrix) else self.__name__)
        log = _open_log()
        if isinstance(second, xgb.DMatrix):
            address = second if log is None else log
            return self._choice.name, self._measure(evaluation_of(second, first), second, address)
        # An estimator passes new arrays each round, so only the log identifies its training.
        source, address = (np.asarray(first), self) if log is None else (log, log)
        return self._measure((first, second, sample_weight), source, address)

    def _read(self, evaluation: Evaluation, *, allow_empty: bool = False) -> Rows:
        rows = super()._read(_refuse_group_weights(evaluation), allow_empty=allow_empty)
        seen = sample_of(rows.scores)
        is_whole = rows.scores.ndim == 1 and np.array_equal(seen, np.floor(seen))
        if is_whole and rows.labels.max(initial=0) > 1 and len(np.unique(rows.labels)) > 2:
            raise softmax_error()
        return rows

    def _tune(self, evaluation: Evaluation) -> Tuned:
        cluster = current_cluster()
        if cluster is None:
            return super()._tune(evaluation)
        return tune_on(
            cluster,
            lambda: self._read(evaluation, allow_empty=True),
            self._choice,
            self._n_jobs,
        )


class MCCMetric(MCCCase, ThresholdMetric):
    """The `ThresholdMetric` of MCC, logged as ``MCC``.

    Parameters
    ----------
    n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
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


def steer_stoppers(metric: str) -> None:
    """XGBoost's own early stopping guesses the direction from the name, and would minimise ours."""
    training = measuring_training()
    if training is None or training.epoch > 0:
        return
    takes_last_set = any(not stopper.data for stopper in maximise(training, metric))
    if takes_last_set and training.sets:
        name, rows = [*training.sets.items()][-1]
        if is_training_set(training.booster, rows, training.dtrain):
            warn_of_training_set(repr(name), "data_name= to xgb.callback.EarlyStopping")


def evaluation_of(dmatrix: xgb.DMatrix, predictions: Array) -> Evaluation:
    weights = dmatrix.get_weight()
    return dmatrix.get_label(), predictions, weights if weights.size else None


def _refuse_group_weights(evaluation: Evaluation) -> Evaluation:
    labels, _, weights = evaluation
    if (
        weights is not None
        and np.ndim(labels) == np.ndim(weights) == 1
        and len(weights) < len(labels)
    ):
        raise ValueError(
            f"The evaluation set has {len(labels)} rows but {len(weights)} weights, as when there "
            "is one for each query group. A threshold counts rows: pass a set without groups, "
            "with np.repeat(weights, group_sizes) as its weights."
        )
    return evaluation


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
