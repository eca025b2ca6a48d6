"""The drop-in for `xgboost.XGBClassifier`."""

from typing import Any

from xgboost.sklearn import XGBClassifier as PlainClassifier

from .._drop_in.estimator import DropIn, with_signature_of
from .._serving.lookup import rule_of
from . import _host
from ._fit_call import XGBoostFit


class XGBClassifier(PlainClassifier, DropIn):
    """`xgboost.XGBClassifier`, whose `predict` cuts at a tuned threshold.

    It has the same parameters. The threshold has the best smoothed MCC, unless `eval_metric` is a
    `ThresholdMetric` with another objective, limits or ``pos_label``. Early stopping follows that
    metric too, unless you name another.

    Attributes
    ----------
    point_ : OperatingPoint or MulticlassPoint
        The threshold, with its counts on the validation set, or else on the held-out folds.
    threshold_ : float, or an array with several classes
        Where `predict` cuts. Both are read-only: `attach` changes them.

    Examples
    --------
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = XGBClassifier(n_estimators=1).fit(x, y)
    >>> model.predict([[3], [19]]).tolist(), model.threshold_ < 0.5
    ([0, 1], True)
    """

    _HOST = _host
    _PLAIN_TYPE = PlainClassifier
    _PARAMETER_STORES = ("kwargs",)

    @with_signature_of(PlainClassifier.fit)
    def fit(self, *positional: Any, **keywords: Any) -> "XGBClassifier":
        """Train as `xgboost.XGBClassifier.fit` does, and tune the threshold on `eval_set`.

        Without one, five folds choose the threshold, and under early stopping the rounds. That
        takes about six times as long.
        """
        self._fit_for(XGBoostFit(self, *positional, **keywords))
        return self

    def predict(
        self,
        X: Any,
        output_margin: bool = False,
        validate_features: bool = True,
        base_margin: Any = None,
        iteration_range: Any = None,
    ) -> Any:
        """Labels at the threshold, or with `output_margin` XGBoost's margins.

        With an `iteration_range`, it uses that round's threshold, and raises if there is none.
        """
        options: Any = {"validate_features": validate_features, "base_margin": base_margin}
        if output_margin:
            return super().predict(
                X, output_margin=True, iteration_range=iteration_range, **options
            )
        rule = rule_of(_host, self, *(iteration_range or ()))
        return rule.labels(_host.own_scores(self, X, rule, **options))

    def get_xgb_params(self) -> dict[str, Any]:
        """The booster's parameters, which `set_params` also hands to a fitted booster."""
        params = super().get_xgb_params()
        # XGBoost's own `fit` changes the parameter for several classes, and ours leaves it alone.
        if getattr(self, "n_classes_", 2) > 2 and params.get("objective") != "multi:softmax":
            params["objective"] = "multi:softprob"
        return params

    def _more_tags(self) -> dict[str, bool]:
        """XGBoost makes scikit-learn's tags from these. One threshold serves one label a row."""
        return super()._more_tags() | {"multilabel": False}

    def __sklearn_tags__(self) -> Any:
        """scikit-learn demands this beside `_more_tags`."""
        return super().__sklearn_tags__()
