"""XGBoost's two ways of calling a metric."""

import threading
import weakref
from typing import Any

import numpy as np
import xgboost as xgb

from .._training.metric import METRIC_NAME, Evaluation, Metric
from .._types import Array
from ._collective import current_cluster

_this_thread = threading.local()


class MCCMetric(Metric):
    """The MCC at the best threshold, logged as ``MCC``. Higher is better.

    Pass it as ``custom_metric=`` of `xgb.train` and `xgb.cv`, or as ``eval_metric=`` of an
    estimator. It uses the evaluation set's weights, and on a cluster the rows of all workers.
    XGBoost's own early stopping minimises it unless given ``maximize=True``.

    Parameters
    ----------
    n_jobs, min_precision, min_recall, max_fpr, max_flagged
        As in `boostmetrics.best_threshold`. A round in which no cut meets the limits scores 0.

    Examples
    --------
    >>> valid = xgb.DMatrix(np.zeros((4, 1)), label=[0, 0, 1, 1])
    >>> MCCMetric(max_fpr=0.1)(np.array([0.1, 0.2, 0.3, 0.4]), valid)
    ('MCC', 1.0)
    """

    def __call__(self, first: Any, second: Any, sample_weight: Any = None) -> Any:
        """Take ``(predictions, dmatrix)``, or an estimator's ``(y_true, y_score)``."""
        if isinstance(second, xgb.DMatrix):
            return METRIC_NAME, self._measure(
                evaluation_of(second, first), second, current_cluster()
            )
        # An estimator passes new arrays each round, so only its training tells the rounds apart
        # from other calls.
        training = getattr(_this_thread, "training", lambda: None)()
        source = np.asarray(first) if training is None else training
        return self._measure((first, second, sample_weight), source, current_cluster())


mcc_eval = MCCMetric()


def note_training(training: object) -> None:
    """Tell the metric which training its calls on this thread belong to, while that lives."""
    _this_thread.training = weakref.ref(training)


def evaluation_of(dmatrix: xgb.DMatrix, predictions: Array) -> Evaluation:
    weights = dmatrix.get_weight()
    return dmatrix.get_label(), predictions, weights if weights.size else None
