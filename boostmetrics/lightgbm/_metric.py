"""LightGBM's two ways of calling a metric."""

from typing import Any

import lightgbm as lgb
import numpy as np

from .._training.metric import METRIC_NAME, Evaluation, Metric
from .._types import Array


class MCCMetric(Metric):
    """The MCC at the best threshold, logged as ``MCC``. Higher is better.

    Pass it as ``feval=`` of `lgb.train` and `lgb.cv`, or as ``eval_metric=`` of an estimator's
    ``fit``. It uses the evaluation set's weights. LightGBM's own early stopping also watches the
    built-in metric, unless the parameters say ``metric="None"``.

    Parameters
    ----------
    n_jobs, min_precision, min_recall, max_fpr, max_flagged
        As in `boostmetrics.best_threshold`. A round in which no cut meets the limits scores 0.

    Examples
    --------
    >>> MCCMetric(max_fpr=0.1)(np.array([0, 0, 1, 1]), np.array([0.1, 0.2, 0.3, 0.4]))
    ('MCC', 1.0, True)
    """

    # Estimators count the parameters to decide what to pass, so there must be exactly three.
    def __call__(self, first: Any, second: Any, weight: Any = None) -> tuple[str, float, bool]:
        """Take ``(predictions, dataset)``, or an estimator's ``(y_true, y_score, weight)``."""
        if isinstance(second, lgb.Dataset):
            return METRIC_NAME, self._measure(evaluation_of(second, first), second), True
        labels = np.asarray(first)  # The dataset's own array, the same one in every round.
        return METRIC_NAME, self._measure((_encode(labels), second, weight), labels), True


mcc_eval = MCCMetric()


def evaluation_of(dataset: lgb.Dataset, predictions: Array) -> Evaluation:
    labels, weights = dataset.get_label(), dataset.get_weight()
    if labels is None:
        raise ValueError("An evaluation set has no labels. Pass lgb.Dataset(X, label=y).")
    return np.asarray(labels), predictions, None if weights is None else np.asarray(weights)


def _encode(labels: Array) -> Array:
    """Do for `eval_y` what a classifier does only for `eval_set`: make the larger class 1."""
    if labels.dtype.kind != "f" or labels.size == 0:
        return labels
    low, high = labels.min(), labels.max()
    if high == 1 and low >= -1:
        return labels
    is_high = labels == high
    if low < high and low % 1 == high % 1 == 0 and (is_high | (labels == low)).all():
        return np.asarray(is_high)
    return labels
