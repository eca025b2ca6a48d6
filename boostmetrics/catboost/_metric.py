"""CatBoost's way of calling a metric."""

import copy
from collections.abc import Sequence
from functools import cache
from typing import Any, NoReturn

import numpy as np

from .._core.scores import sigmoid
from .._training.eval_sets import EvalSet
from .._training.metric import Context, MCCCase, Metric
from .._training.slips import for_own_host
from .._training.stack import call_from
from .._types import Array
from ._booster import ONE_AGAINST_ALL
from ._frames import prepare_for_loggers, training_state
from ._sets import Fit


class ThresholdMetric(Metric):
    """An objective's value at its tuned threshold. Higher is better, and CatBoost knows that.

    Pass it as ``eval_metric=`` of a model, or in the parameters of `catboost.train` and
    `catboost.cv`. It uses the evaluation set's own weights, without the class weights.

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
    >>> margins, labels = np.array([-2.0, -1.0, 1.0, 2.0]), np.array([0, 1, 0, 1])
    >>> ThresholdMetric("f1").evaluate([margins], labels, None)
    (0.8, 1.0)
    """

    _OWN_ATTRIBUTES = (*Metric._OWN_ATTRIBUTES, "_fit", "_is_own_copy")
    _fit: Fit | None = None  # For calls whose training is out of sight. Each has its own metric.
    _is_own_copy = False

    @property
    def no_jit(self) -> bool:
        """Otherwise CatBoost tries to compile `evaluate` with numba, and warns.

        It first reads this while it prepares a training's parameters, which can then still change.
        """
        prepare_for_loggers()
        return True

    def is_max_optimal(self) -> bool:
        return True

    def evaluate(
        self, approxes: Sequence[Array], target: Array, weight: Array | None
    ) -> tuple[float, float]:
        """Take a whole set's margins, labels and weights. Return the value, and a weight of 1."""
        if len(approxes) == 2 or np.ndim(target) > 1:
            raise ValueError(
                f"A threshold needs one score a row, but this model gives {len(approxes)}, as "
                "under a multi-label loss, or a multiclass loss on two classes. Train on one "
                'label, with loss_function="Logloss".'
            )
        margins, labels = np.asarray(approxes[0]), np.asarray(target)
        scores = margins if len(approxes) == 1 else np.array(approxes).T
        fit = training_state(Fit) or self._unknown_fit()
        rows, training = fit.set_of(labels, margins, weight), fit.training
        # Those margins have a sigmoid each, and no softmax.
        is_one_against_all = training is not None and training.loss == ONE_AGAINST_ALL
        own = fit.weights_of(rows, weight)
        eval_set = EvalSet(labels, sigmoid(scores) if is_one_against_all else scores, own)
        classes = training and training.classes
        context = Context(
            rows,
            address=fit,
            classes=classes,
            on_margins=not is_one_against_all,
            is_only_logged=rows.is_only_logged,
        )
        return self._measure(eval_set, context), 1.0

    def _unknown_fit(self) -> Fit:
        if self._pos_label is not None and call_from("catboost").frames:
            raise ValueError(
                "boostmetrics cannot read the labels from this release of CatBoost, so pos_label "
                f"cannot be placed. Leave it out, and train on y == {self._pos_label!r}."
            )
        self._fit = self._fit or Fit(None)
        return self._fit

    def get_final_error(self, error: float, weight: float) -> float:
        return error

    @for_own_host
    def __call__(self, first: Any, second: Any = None, third: Any = None) -> NoReturn:
        self._check_call(first, second)
        raise TypeError(
            "This metric is CatBoost's, but it was called as a function, as XGBoost and LightGBM "
            "do. Import it from boostmetrics.xgboost or boostmetrics.lightgbm, whichever is "
            "training."
        )

    def __sklearn_clone__(self) -> "ThresholdMetric":
        """`clone` demands that `get_params` return this very object, but CatBoost copies it."""
        twin = self._copy({})
        twin._is_own_copy = True
        return twin

    def __deepcopy__(self, memo: dict[int, Any]) -> "ThresholdMetric":
        if not self._is_own_copy:
            return self._copy(memo)
        self._fit = None  # CatBoost copies its metric as each training begins.
        return self

    def _copy(self, memo: dict[int, Any]) -> "ThresholdMetric":
        twin = object.__new__(type(self))
        twin.__setstate__(copy.deepcopy(self.__getstate__(), memo))
        return twin

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """CatBoost logs a metric under ``metric.__class__.__name__``."""
        original: type = type(self)
        return _renamed(original, self.__name__)

    def __reduce__(self) -> tuple[Any, ...]:
        # The default would store `__class__`, which cannot be imported.
        return object.__new__, (type(self),), self.__getstate__()


class MCCMetric(MCCCase, ThresholdMetric):
    """The `ThresholdMetric` of MCC, logged as ``MCC``.

    Parameters
    ----------
    pos_label, n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
        As in `ThresholdMetric`.

    Examples
    --------
    >>> import numpy as np
    >>> margins, labels = np.array([-2.0, -1.0, 1.0, 2.0]), np.array([0, 0, 1, 1])
    >>> MCCMetric(max_fpr=0.1).evaluate([margins], labels, None)
    (1.0, 1.0)
    """


mcc_eval = MCCMetric()


@cache
def _renamed(original: type, name: str) -> type:
    return type(name, (original,), {})
