"""The drop-in for `lightgbm.LGBMClassifier`."""

from typing import Any

import lightgbm as lgb

from .._drop_in.estimator import DropIn, with_signature_of
from .._serving.lookup import rule_of
from . import _host
from ._fit_call import LightGBMFit


class LGBMClassifier(lgb.LGBMClassifier, DropIn):
    """`lightgbm.LGBMClassifier`, whose `predict` cuts at a tuned threshold.

    It has the same parameters. The threshold has the best smoothed MCC, unless the `eval_metric`
    of `fit` is a `ThresholdMetric` with another objective, limits or ``pos_label``. Early stopping
    follows that metric too, unless you name another.

    Attributes
    ----------
    point_ : OperatingPoint or MulticlassPoint
        The threshold, with its counts on the validation set, or else on the held-out folds.
    threshold_ : float, or an array with several classes
        Where `predict` cuts. Both are read-only: `attach` changes them.

    Examples
    --------
    >>> x, y = [[i % 20] for i in range(400)], (["no"] * 18 + ["yes"] * 2) * 20
    >>> model = LGBMClassifier(n_estimators=1, verbose=-1).fit(x, y)
    >>> model.predict([[3], [19]]).tolist(), model.threshold_ < 0.5
    (['no', 'yes'], True)
    """

    _HOST = _host
    _PLAIN_TYPE = lgb.LGBMClassifier
    _PARAMETER_STORES = ("_other_params",)

    @with_signature_of(lgb.LGBMClassifier.fit)
    def fit(self, *positional: Any, **keywords: Any) -> "LGBMClassifier":  # type: ignore[override]
        """Train as `lightgbm.LGBMClassifier.fit` does, and tune the threshold on `eval_set`.

        Without one, five folds choose the threshold, and under early stopping the rounds. That
        takes about six times as long.
        """
        self._fit_for(LightGBMFit(self, *positional, **keywords))
        return self

    def predict(
        self,
        X: Any,
        raw_score: bool = False,
        start_iteration: int = 0,
        num_iteration: int | None = None,
        pred_leaf: bool = False,
        pred_contrib: bool = False,
        validate_features: bool = False,
        **kwargs: Any,
    ) -> Any:
        """Labels at the threshold, or if asked LightGBM's raw scores, leaves or contributions.

        With `num_iteration`, it uses that round's threshold, and raises if there is none.
        """
        options = {"validate_features": validate_features, **kwargs}
        if raw_score or pred_leaf or pred_contrib:
            return super().predict(
                X, raw_score, start_iteration, num_iteration, pred_leaf, pred_contrib, **options
            )
        n_rounds = self.booster_.current_iteration()
        # LightGBM reads None as its best round, and 0 or less, or too many, as all rounds.
        end = num_iteration if num_iteration is None or 0 < num_iteration < n_rounds else n_rounds
        rule = rule_of(_host, self, max(start_iteration, 0), end or 0)
        return self.classes_[rule.decide(_host.scores(self, X, rule, **options))]
