"""Reading and using the thresholds that an XGBoost model carries."""

from typing import Any

import xgboost as xgb
from xgboost.sklearn import XGBModel

from .._point import OperatingPoint
from .._training.metric import positive_scores
from .._training.record import Rule, find_rule
from .._types import Array
from ._booster import FINGERPRINT_PRECISION, RECORD_ATTRIBUTE, fingerprint, kind_of, probe_rows


def operating_point(model: Any) -> OperatingPoint:
    """The threshold, and its validation counts, of the round that `model` predicts with.

    A `Booster` predicts with all of its rounds, and an estimator with those up to its
    ``best_iteration``.

    Parameters
    ----------
    model : Booster or fitted estimator
        Trained with `ThresholdLogger`. It may have been saved and loaded, or cut to fewer rounds.

    Raises
    ------
    ValueError
        If the model carries no threshold for those rounds.

    Examples
    --------
    >>> from boostmetrics.xgboost import ThresholdLogger, mcc_eval
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = xgb.XGBClassifier(eval_metric=mcc_eval, callbacks=[ThresholdLogger(period=0)])
    >>> model = model.fit(x[:300], y[:300], eval_set=[(x[300:], y[300:])], verbose=False)
    >>> operating_point(model).tp
    10
    """
    return _rule_of(*_rounds_in_use(model)).point


def predict(model: Any, data: Any) -> Array:
    """Labels for `data`, cut at `operating_point(model)`.

    Parameters
    ----------
    model : Booster or fitted estimator
    data : DMatrix, or anything that makes one
        If the validation set had a ``base_margin``, a `DMatrix` that has one too.

    Returns
    -------
    numpy.ndarray
        0 or 1 for each row.

    Examples
    --------
    >>> from boostmetrics.xgboost import ThresholdLogger, mcc_eval
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = xgb.XGBClassifier(eval_metric=mcc_eval, callbacks=[ThresholdLogger(period=0)])
    >>> model = model.fit(x[:300], y[:300], eval_set=[(x[300:], y[300:])], verbose=False)
    >>> predict(model, [[3], [19]]).tolist()
    [0, 1]
    """
    booster, n_rounds = _rounds_in_use(model)
    rule = _rule_of(booster, n_rounds)
    check_names = True
    if not isinstance(data, xgb.DMatrix):
        # As in training. The estimators' in-place prediction rounds differently under DART.
        options: dict[str, Any] = {}
        if isinstance(model, XGBModel):
            options = {
                "missing": model.missing,
                "feature_types": model.feature_types,
                "nthread": model.n_jobs,
            }
        data = xgb.DMatrix(data, enable_categorical=True, **options)
        # An estimator takes a bare array after a frame, as long as it has all the columns.
        check_names = data.feature_names is not None or model is booster
        if data.num_col() != booster.num_features():
            raise ValueError(
                f"data has {data.num_col()} columns, but the model was trained on "
                f"{booster.num_features()}. Pass the same columns."
            )
    if rule.offset and data.num_row() and not data.get_base_margin().size:
        raise ValueError(
            "The threshold was tuned on scores that included a base_margin, and data has none. "
            "Pass xgb.DMatrix(X, base_margin=...). If there was no base_margin, the metric "
            "changed the scores on their way: train with mcc_eval itself."
        )
    if not rule.margin and callable(getattr(model, "objective", None)):
        raise ValueError(
            "Under a custom objective the metric should have seen margins, but the threshold may "
            "be a margin or a probability. Pass mcc_eval itself as the metric, with no sigmoid "
            "before it, or train with xgb.train."
        )
    predictions = booster.predict(
        data,
        output_margin=rule.margin,
        iteration_range=(0, n_rounds),
        validate_features=check_names,
    )
    return rule.labels(positive_scores(predictions), None)


def _rounds_in_use(model: Any) -> tuple[xgb.Booster, int]:
    """The booster, and how many of its rounds `model` predicts with (0: all)."""
    if isinstance(model, xgb.Booster):
        return model, 0
    if not hasattr(model, "get_booster"):  # Spark's models have this too, and no common base.
        raise TypeError(
            "model must be an XGBoost Booster or a fitted estimator, "
            f"but got {type(model).__name__}. "
            "From a search, pass best_estimator_; from a pipeline, its last step; and from "
            "xgboost.dask.train, its result's 'booster'."
        )
    booster = model.get_booster()
    best = booster.attr("best_iteration")
    return booster, 0 if best is None or kind_of(booster).linear else int(best) + 1


def _rule_of(booster: xgb.Booster, n_rounds: int) -> Rule:
    stored = booster.attr(RECORD_ATTRIBUTE)
    if stored is None:
        raise ValueError(
            "The model carries no threshold. Train it with mcc_eval and ThresholdLogger. After "
            "xgb.cv, the threshold for the final model is the logger's `best`."
        )
    marks = fingerprint(booster, probe_rows(booster), n_rounds)
    return find_rule(stored, n_rounds or booster.num_boosted_rounds(), marks, FINGERPRINT_PRECISION)
