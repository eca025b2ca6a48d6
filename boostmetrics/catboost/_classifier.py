"""The drop-in for `catboost.CatBoostClassifier`."""

import inspect
import math
from collections.abc import Iterator
from typing import Any

import catboost as cb
import numpy as np

from .._core.optional import needing
from .._core.point import OperatingPoint
from .._drop_in.estimator import DropIn, with_signature_of
from .._drop_in.flow import trained_model
from .._serving import serve
from .._serving.attaching import own_record
from .._serving.lookup import rule_of
from . import _host
from ._booster import n_outputs
from ._fit_call import CatBoostFit, SelectionFit

_FORMATS_WITH_METADATA = "cbm", "CatboostBinary", "json"


class CatBoostClassifier(cb.CatBoostClassifier, DropIn):  # type: ignore[misc]
    """`catboost.CatBoostClassifier`, whose `predict` cuts at a tuned threshold.

    It has the same parameters. The threshold has the best smoothed MCC, unless `eval_metric` is a
    `ThresholdMetric` with another objective, limits or ``pos_label``. Early stopping and
    ``use_best_model`` follow that metric too, unless you name another.

    Attributes
    ----------
    point_ : OperatingPoint or MulticlassPoint
        The threshold, with its counts on the validation set, or else on the held-out folds.
    threshold_ : float, or an array with several classes
        Where `predict` cuts. Both are read-only: `attach` changes them.

    Examples
    --------
    >>> x, y = [[i % 20] for i in range(400)], (["no"] * 18 + ["yes"] * 2) * 20
    >>> model = CatBoostClassifier(iterations=20, verbose=False, allow_writing_files=False)
    >>> model.fit(x, y).predict([[3], [19]]).tolist()
    ['no', 'yes']
    """

    _HOST = _host
    _PLAIN_TYPE = cb.CatBoostClassifier
    _PARAMETER_STORES = "_init_params", "_canonized_params"

    @with_signature_of(cb.CatBoostClassifier.fit)
    def fit(self, *positional: Any, **keywords: Any) -> "CatBoostClassifier":
        """Train as `catboost.CatBoostClassifier.fit` does, and tune the threshold on `eval_set`.

        Without one, five folds choose the threshold, and under early stopping the rounds. That
        takes about six times as long.
        """
        self._fit_for(CatBoostFit(self, *positional, **keywords))
        return self

    @with_signature_of(cb.CatBoostClassifier.select_features)
    def select_features(self, *positional: Any, **keywords: Any) -> Any:
        """CatBoost's own selection. The final model gets its threshold as it does in `fit`."""
        select = super().select_features
        given = inspect.signature(select).bind(*positional, **keywords).arguments
        summary = select(**given)
        if given.get("train_final_model", True):
            trained_model(SelectionFit(self, given, summary["eliminated_features"]))
        return summary

    def predict(
        self,
        data: Any,
        prediction_type: str = "Class",
        ntree_start: int = 0,
        ntree_end: int = 0,
        thread_count: int = -1,
        verbose: bool | None = None,
        task_type: str = "CPU",
    ) -> Any:
        """Labels at the threshold, in CatBoost's shape, or else the `prediction_type` asked for.

        The model has a threshold only for all of its trees, so labels from fewer raise.
        """
        options = {"thread_count": thread_count, "verbose": verbose, "task_type": task_type}
        if prediction_type != "Class" or not self.is_fitted():
            return super().predict(data, prediction_type, ntree_start, ntree_end, **options)
        rule = rule_of(_host, self, ntree_start, ntree_end)
        scores = _host.scores(self, data, rule, **options)
        labels = rule.labels(scores)
        if np.size(self.classes_):
            labels = labels.astype(self.classes_.dtype)
        labels = labels[:, None] if n_outputs(self) > 1 else labels
        is_lone_row = len(labels) == 1 and not isinstance(data, cb.Pool) and np.ndim(data) == 1
        return labels[0] if is_lone_row else labels

    def staged_predict(
        self,
        data: Any,
        prediction_type: str = "Class",
        ntree_start: int = 0,
        ntree_end: int = 0,
        eval_period: int = 1,
        thread_count: int = -1,
        verbose: bool | None = None,
    ) -> Iterator[Any]:
        """CatBoost's own, except for labels: the threshold fits only the last stage."""
        if prediction_type == "Class":
            raise ValueError(
                "The model has a threshold only for all of its trees, so its stages have no "
                "labels. Call predict, or staged_predict_proba."
            )
        stages = ntree_start, ntree_end, eval_period
        return super().staged_predict(data, prediction_type, *stages, thread_count, verbose)  # type: ignore[no-any-return]

    def score(self, X: Any, y: Any = None, sample_weight: Any = None) -> float:
        """The accuracy of `predict`. A `Pool` brings its own labels."""
        with needing("sklearn", "score", "sklearn"):
            from sklearn.metrics import accuracy_score

        truth = X.get_label() if y is None and isinstance(X, cb.Pool) else y
        return float(accuracy_score(truth, np.ravel(self.predict(X)), sample_weight=sample_weight))

    def save_model(
        self, fname: Any, format: str = "cbm", export_parameters: Any = None, pool: Any = None
    ) -> None:
        """CatBoost's own formats keep the threshold. Others, such as ONNX, get the baked model."""
        is_plain = format in _FORMATS_WITH_METADATA or not self.is_fitted()
        model: Any = super() if is_plain else serve.bake(_host, self)
        model.save_model(fname, format, export_parameters, pool)

    def set_probability_threshold(
        self, binclass_probability_threshold: float | None = None
    ) -> None:
        """Replace the tuned threshold by CatBoost's: class 1 is decided above this probability.

        `point_` then has counts of 0, since no rows were counted.
        """
        super().set_probability_threshold(binclass_probability_threshold)
        if n_outputs(self) == 1:
            lowest_flagged = math.nextafter(self.get_probability_threshold(), math.inf)
            _host.store(self, own_record(_host, self, OperatingPoint(lowest_flagged, 0, 0, 0, 0)))

    def __sklearn_clone__(self) -> "CatBoostClassifier":
        """CatBoost's `get_params` returns copies, which `clone` takes for a faulty constructor."""
        return type(self)(**self.get_params())
