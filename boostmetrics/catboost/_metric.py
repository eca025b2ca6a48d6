"""CatBoost's way of calling a metric."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, cached_property
from typing import Any, NamedTuple, NoReturn

import numpy as np

from .._core.scores import sigmoid
from .._core.tables import shown
from .._core.warnings import warn
from .._engine.rows import Rows
from .._serving.scores import Evaluation
from .._training.metric import MCCCase, Metric, warn_of_training_set
from .._training.slips import calling_package
from .._types import Array

_MOST_FIRST_SCORES = 256
Place = tuple[int, int]  # Of a set's labels in memory, and their number.

CLASS_WEIGHTS_FIX = (
    "To tune on the rows as they are, leave those parameters out, and weigh only the training "
    "rows, as in fit(X, y, sample_weight=np.where(y == 1, 10, 1))."
)


class FirstScores(NamedTuple):
    """A set's first output in a training's first round, which `attach` compares with the model."""

    mean: float
    distinct: list[float]  # Evenly thinned, if there are many.


@dataclass(eq=False)
class EvaluationSet:
    """Stands for a set of rows, which CatBoost shows a metric only as bare arrays."""

    first_scores: FirstScores | None  # None once the first round is over.
    # Of its first round. CatBoost may shuffle the training rows, so it ignores their order.
    signature: Array
    holds_training_rows: bool = False
    is_followed: bool = False  # By a logger, which knows the set that is watched.


class ThresholdMetric(Metric):
    """An objective's value at its tuned threshold. Higher is better, and CatBoost knows that.

    Pass it as ``eval_metric=`` of a model, or in the parameters of `catboost.train` and
    `catboost.cv`. It uses the evaluation set's weights. CatBoost multiplies those by any class
    weights, and then the metric or `attach` warns.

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
    >>> margins, labels = np.array([-2.0, -1.0, 1.0, 2.0]), np.array([0, 1, 0, 1])
    >>> ThresholdMetric("f1").evaluate([margins], labels, None)
    (0.8, 1.0)
    """

    _HOST = "catboost"
    _GETS_MARGINS = True
    _is_one_against_all = False  # A metric cannot see the loss, so the logger tells it.
    _is_own_copy = False
    no_jit = True  # Otherwise CatBoost tries to compile `evaluate` with numba, and warns.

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
        place = labels.ctypes.data, len(labels)  # A set's labels stay where they are in memory.
        if place not in self._sets:
            self._begin_set(place, labels, margins, weight)
        elif self._sets[place].first_scores:
            self._sets[place].first_scores = None
            # Only in the second round is it known which set is the last, the one CatBoost watches.
            *_, last = self._sets.values()
            if last is self._sets[place] and last.holds_training_rows and not last.is_followed:
                warn_of_training_set("the last in eval_set")
        # Each training has its own copy of the metric, so that can be the readings' address.
        return self._measure((labels, scores, weight), self._sets[place], self), 1.0

    def _read(self, evaluation: Evaluation, *, allow_empty: bool = False) -> Rows:
        labels, margins, weights = evaluation
        if self._is_one_against_all:
            evaluation = labels, sigmoid(margins), weights
        return super()._read(evaluation)

    def _are_class_margins(self, predictions: Array) -> bool:
        return not self._is_one_against_all

    def _begin_set(self, place: Place, labels: Array, margins: Array, weight: Any) -> None:
        spread = np.ptp(margins)
        signature = np.array([len(labels), labels.sum(), spread, (margins * (1 + labels)).sum()])
        begun = EvaluationSet(_summarise(margins, weight), signature)
        if training := next(iter(self._sets.values()), None):
            begun.holds_training_rows = spread and np.allclose(signature, training.signature, 1e-9)
            # On the training set, weights by class are the recommended ones.
            if weight is not None and self._choice.prevalence is None:
                _warn_of_class_weights(labels, np.asarray(weight))
        self._sets[place] = begun

    def get_final_error(self, error: float, weight: float) -> float:
        return error

    def __call__(self, first: Any, second: Any = None, third: Any = None) -> NoReturn:
        if calling_package() not in ("xgboost", "lightgbm"):
            self._check_call(first, second)
        raise TypeError(
            "This metric is CatBoost's, but it was called as a function, as XGBoost and LightGBM "
            "do. Import it from boostmetrics.xgboost or boostmetrics.lightgbm, whichever is "
            "training."
        )

    def __sklearn_clone__(self) -> "ThresholdMetric":
        """`clone` demands that `get_params` return this very object, but CatBoost copies it."""
        twin = super().__deepcopy__({})
        twin._is_own_copy = True
        return twin

    def __deepcopy__(self, memo: Any) -> "ThresholdMetric":
        if not self._is_own_copy:
            return super().__deepcopy__(memo)
        self._sets.clear()  # CatBoost copies its metric as each training begins.
        self._is_one_against_all = False
        return self

    @cached_property
    def _sets(self) -> dict[Place, EvaluationSet]:
        return {}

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
    n_jobs, smooth, prevalence, min_precision, min_recall, max_fpr, max_flagged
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


def _summarise(margins: Array, weights: Array | None) -> FirstScores:
    distinct = np.unique(margins)
    step = len(distinct) // (_MOST_FIRST_SCORES + 1) + 1
    if weights is not None and not np.any(weights):  # The search will raise a clearer error.
        weights = None
    return FirstScores(float(np.average(margins, weights=weights)), distinct[::step].tolist())


def _warn_of_class_weights(labels: Array, weights: Array) -> None:
    """A metric cannot see the parameters, but one weight for each class gives them away."""
    _, firsts, classes = np.unique(labels, return_index=True, return_inverse=True)
    if len(set(weights[firsts])) > 1 and (weights == weights[firsts][classes]).all():
        warn(
            f"An evaluation set's rows weigh {shown(weights[firsts].tolist())} by their class, so "
            "the metric and its threshold are those of reweighted classes. "
            "CatBoost applies class_weights, auto_class_weights and scale_pos_weight to evaluation "
            f"sets too. {CLASS_WEIGHTS_FIX} If you mean to reweigh the classes, say so with the "
            "metric's prevalence=."
        )
