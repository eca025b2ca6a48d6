"""LightGBM's two ways of calling a metric."""

from typing import Any, NoReturn

import lightgbm as lgb
import numpy as np

from .._core.scores import sample_of
from .._serving.scores import Evaluation, has_several_classes
from .._training.metric import MCCCase, Metric, needs_brackets
from .._training.slips import calling_package
from .._types import Array


class _NoSignature:
    """An estimator reads a metric's signature first, and refuses a class without saying why."""

    def __get__(self, metric: object, kind: type) -> NoReturn:
        if metric is None and calling_package() == "lightgbm":
            raise TypeError(needs_brackets(kind.__name__))
        raise AttributeError("__signature__")


class ThresholdMetric(Metric):
    """An objective's value at its tuned threshold. Higher is better.

    Pass it as ``feval=`` of `lgb.train` and `lgb.cv`, or as ``eval_metric=`` of an estimator's
    ``fit``. It uses the evaluation set's weights. LightGBM's own early stopping also watches the
    built-in metric, unless the parameters say ``metric="None"``.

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
    >>> ThresholdMetric("f1")(np.array([0, 1, 0, 1]), np.array([0.1, 0.2, 0.3, 0.4]))
    ('F1', 0.8, True)
    """

    _HOST = "lightgbm"
    __signature__ = _NoSignature()

    # Estimators count the parameters to decide what to pass, so there must be exactly three.
    def __call__(
        self, first: Any, second: Any = None, weight: Any = None
    ) -> tuple[str, float, bool]:
        """Take ``(predictions, dataset)``, or an estimator's ``(y_true, y_score, weight)``."""
        self._check_call(first, second)
        source: object
        if isinstance(second, lgb.Dataset):
            evaluation, source = evaluation_of(second, first), second
        else:  # The labels are the dataset's own array, the same one in every round.
            labels = np.asarray(first)
            evaluation, source = (_encode(labels, second), second, weight), labels
        return self._choice.name, self._measure(evaluation, source, buffer_of(evaluation[1])), True

    def _are_class_margins(self, predictions: Array) -> bool:
        """Under multiclassova, probabilities do not sum to 1."""
        glimpse = sample_of(predictions)
        return bool(((glimpse < 0) | (glimpse > 1)).any())


class MCCMetric(MCCCase, ThresholdMetric):
    """The `ThresholdMetric` of MCC, logged as ``MCC``.

    Parameters
    ----------
    n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `ThresholdMetric`.

    Examples
    --------
    >>> import numpy as np
    >>> MCCMetric(max_fpr=0.1)(np.array([0, 0, 1, 1]), np.array([0.1, 0.2, 0.3, 0.4]))
    ('MCC', 1.0, True)
    """


mcc_eval = MCCMetric()


def buffer_of(predictions: Any) -> Array:
    """The address of a reading: a booster has one array of scores for each of its sets."""
    array = np.asarray(predictions)
    return array.base if isinstance(array.base, np.ndarray) else array


def evaluation_of(dataset: lgb.Dataset, predictions: Array) -> Evaluation:
    labels, weights = dataset.get_label(), dataset.get_weight()
    if labels is None:
        raise ValueError("An evaluation set has no labels. Pass lgb.Dataset(X, label=y).")
    return np.asarray(labels), predictions, None if weights is None else np.asarray(weights)


def _encode(labels: Array, predictions: Any) -> Array:
    """Do for `eval_y` what a classifier does only for `eval_set`: number the sorted classes."""
    if has_several_classes(predictions):
        n_classes = np.shape(predictions)[1]
        if labels.min(initial=0) >= 0 and labels.max(initial=0) < n_classes:
            return labels
        classes, codes = np.unique(labels, return_inverse=True)
        return codes if len(classes) == n_classes else labels
    if labels.dtype.kind != "f" or labels.size == 0:
        return labels
    low, high = labels.min(), labels.max()
    if high == 1 and low >= -1:
        return labels
    is_high = labels == high
    if low < high and low % 1 == high % 1 == 0 and (is_high | (labels == low)).all():
        return np.asarray(is_high)
    return labels
