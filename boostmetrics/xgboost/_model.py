"""Reading and using the thresholds that an XGBoost model carries."""

import json
from functools import partial
from typing import Any, TypeVar

import numpy as np
import xgboost as xgb
from xgboost.sklearn import XGBClassifier, XGBModel

from .._core.scores import sigmoid
from .._core.warnings import warn
from .._serving.record import (
    Memo,
    Record,
    attached_record,
    find_rule,
    is_on_margins,
    no_threshold_error,
    require_fit,
)
from .._serving.rule import Rule
from .._types import Array
from ._booster import (
    FINGERPRINT_PRECISION,
    RECORD_ATTRIBUTE,
    current_fingerprint,
    has_categories,
    kind_of,
    matrix_for,
    predicts_alike_in_place,
    softmax_error,
)

Model = TypeVar("Model")

_FEW_ROWS = 100
_rules: Memo[Rule] = Memo()
_is_linear: Memo[bool] = Memo()
_scales: Memo[Rule | None] = Memo()
_rules_in_place: Memo[Rule] = Memo()


def operating_point(model: Any) -> Any:
    """The threshold, and its validation counts, of the round that `model` predicts with.

    A `Booster` predicts with all of its rounds, and an estimator with those up to its
    ``best_iteration``.

    Parameters
    ----------
    model : Booster or fitted estimator
        Trained with `ThresholdLogger`, or given a point by `attach`. It may have been saved and
        loaded, or cut to fewer rounds.

    Returns
    -------
    OperatingPoint, or for three or more classes a MulticlassPoint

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
    return rule_of(*rounds_in_use(model)).point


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
        0 or 1 for each row, or with several classes one of the point's labels.

    Examples
    --------
    >>> from boostmetrics.xgboost import ThresholdLogger, mcc_eval
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = xgb.XGBClassifier(eval_metric=mcc_eval, callbacks=[ThresholdLogger(period=0)])
    >>> model = model.fit(x[:300], y[:300], eval_set=[(x[300:], y[300:])], verbose=False)
    >>> predict(model, [[3], [19]]).tolist()
    [0, 1]
    """
    booster, n_rounds = rounds_in_use(model)
    if (labels := _predict_few(model, booster, n_rounds, data)) is not None:
        return labels
    rule = _usable_rule(model, booster, n_rounds)
    rows = data if isinstance(data, xgb.DMatrix) else _as_matrix(data, model, booster)
    if rule.offset and rows.num_row() and not rows.get_base_margin().size:
        raise ValueError(
            "The threshold was tuned on scores that included a base_margin, and data has none. "
            "Pass xgb.DMatrix(X, base_margin=...). If there was no base_margin, the metric "
            "changed the scores on their way: train with mcc_eval itself."
        )
    _warn_of_misread_categories(booster, rule, rows)
    predictions = booster.predict(
        rows,
        output_margin=rule.margin,
        iteration_range=(0, n_rounds),
        # An estimator takes a bare array after a frame, as long as it has all the columns.
        validate_features=rows is data or model is booster or rows.feature_names is not None,
    )
    return _decide(rule, predictions)


def attach(model: Model, point: Any, *, margin: bool | None = None) -> Model:
    """Put `point` on `model` as it is now, in place of any thresholds that it carries.

    Parameters
    ----------
    model : Booster or fitted estimator
    point : OperatingPoint or MulticlassPoint
        Such as the logger's `best` after `xgb.cv`, or the `best_threshold` of the model's scores.
    margin : bool, optional
        Whether the threshold is a margin. By default it is on the scale of ``Booster.predict`` and
        ``predict_proba``, unless it comes from a training on margins, or its counts show that it
        cannot be a probability.

    Returns
    -------
    The same model.

    Examples
    --------
    >>> from boostmetrics import best_threshold
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = xgb.XGBClassifier(n_estimators=5).fit(x[:300], y[:300])
    >>> point = best_threshold(y[300:], model.predict_proba(x[300:])[:, 1])
    >>> predict(attach(model, point), [[3], [19]]).tolist()
    [0, 1]
    """
    booster, n_rounds = rounds_in_use(model)
    kind = kind_of(booster)
    require_fit(point, model, kind.n_classes)
    if (
        kind.n_classes > 2
        and kind.objective == "multi:softmax"
        and not (margin or point.on_margins)
    ):
        raise softmax_error()
    adds_sigmoid = _adds_a_sigmoid(model, booster)
    margin = is_on_margins(
        point, margin, gives_probabilities=kind.gives_probabilities or adds_sigmoid
    )
    record = attached_record(
        point,
        n_rounds or booster.num_boosted_rounds(),
        current_fingerprint(booster, n_rounds),
        margin=margin,
        sigmoid=1.0 if adds_sigmoid and not margin else None,
        categories=has_categories(booster),
    )
    store(booster, record)
    return model


def store(booster: xgb.Booster, record: Record) -> None:
    booster.set_attr(**{RECORD_ATTRIBUTE: json.dumps(record, separators=(",", ":"))})


def _predict_few(model: Any, booster: xgb.Booster, n_rounds: int, data: Any) -> Array | None:
    """Labels for a few plain rows in one call of XGBoost, or None if it takes a `DMatrix`.

    A row of zeros goes along. For as long as its score stays the same, so has the model.
    """
    if not (
        type(data) is np.ndarray
        and data.dtype in (np.float32, np.float64)
        and data.shape[1:] == (booster.num_features(),)
        and len(data) <= _FEW_ROWS
    ):
        return None
    stored, find = booster.attr(RECORD_ATTRIBUTE), partial(_usable_rule, model, booster, n_rounds)
    scale = _scales.get(
        booster, stored, lambda: find() if predicts_alike_in_place(booster) else None
    )
    # Only a DMatrix can have a base_margin, and a booster insists on its columns' names.
    if scale is None or scale.offset or (model is booster and booster.feature_names):
        return None
    scores = booster.inplace_predict(
        np.concatenate([np.zeros((1, data.shape[1]), data.dtype), data]),
        iteration_range=(0, n_rounds),
        predict_type="margin" if scale.margin else "value",
        missing=model.missing if isinstance(model, XGBModel) else np.nan,
        validate_features=False,
    )
    state = stored, model is booster, n_rounds or booster.num_boosted_rounds(), scores[0].tobytes()
    return _decide(_rules_in_place.get(booster, state, find), scores[1:])


def _decide(rule: Rule, predictions: Array) -> Array:
    if rule.sigmoid:
        predictions = sigmoid(predictions.astype(np.float64)).astype(np.float32)
    return rule.labels(predictions)


def _adds_a_sigmoid(model: Any, booster: xgb.Booster) -> bool:
    """Under binary:logitraw, only newer releases' `predict_proba` gives probabilities."""
    if kind_of(booster).objective != "binary:logitraw" or not isinstance(model, XGBClassifier):
        return False
    row = np.zeros((1, booster.num_features()))
    options: Any = {"validate_features": False, "base_margin": np.array([-1e4])}
    return bool(model.predict_proba(row, **options)[0, 1] >= 0)


def _usable_rule(model: Any, booster: xgb.Booster, n_rounds: int) -> Rule:
    rule = rule_of(booster, n_rounds)
    if not (rule.margin or rule.attached) and callable(getattr(model, "objective", None)):
        raise ValueError(
            "Under a custom objective the metric should have seen margins, but the threshold may "
            "be a margin or a probability. Pass mcc_eval itself as the metric, with no sigmoid "
            "before it, or train with xgb.train."
        )
    return rule


def _as_matrix(data: Any, model: Any, booster: xgb.Booster) -> xgb.DMatrix:
    rows = matrix_for(model, data)
    if rows.num_col() != booster.num_features():
        raise ValueError(
            f"data has {rows.num_col()} columns, but the model was trained on "
            f"{booster.num_features()}. Pass the same columns."
        )
    return rows


def _warn_of_misread_categories(booster: xgb.Booster, rule: Rule, rows: xgb.DMatrix) -> None:
    trained = booster.feature_types or ()
    if "c" not in trained:
        return
    if rule.categories and not has_categories(booster):
        warn(
            "This model is a slice, as save_best=True makes too, and in this release of XGBoost a "
            "slice forgets the training's categories. A frame with other levels is misread. Give "
            "the columns the training's dtypes, or let ThresholdLogger cut the model."
        )
    given = rows.feature_types or ()
    if any(then == "c" != now for then, now in zip(trained, given, strict=False)):
        warn(
            "A column that was categorical in training holds plain numbers in data, and XGBoost "
            "reads those as the categories' codes. Give the column the training's dtype."
        )


def rounds_in_use(model: Any) -> tuple[xgb.Booster, int]:
    """The booster, and how many of its rounds `model` predicts with (0: all)."""
    if isinstance(model, xgb.Booster):
        return model, 0
    if not hasattr(model, "get_booster"):  # Spark's models have this too, and no common base.
        raise TypeError(
            "model must be an XGBoost Booster or a fitted estimator, "
            f"but got {type(model)}. For another host's, import from its own adapter. "
            "From a search, pass best_estimator_; from a pipeline, its last step; and from "
            "xgboost.dask.train, its result's 'booster'."
        )
    booster = model.get_booster()
    best = booster.attr("best_iteration")
    if best is None or int(best) + 1 == booster.num_boosted_rounds():
        return booster, 0
    is_linear = _is_linear.get(booster, best, lambda: kind_of(booster).linear)
    return booster, 0 if is_linear else int(best) + 1


def rule_of(booster: xgb.Booster, n_rounds: int) -> Rule:
    stored = booster.attr(RECORD_ATTRIBUTE)
    if stored is None:
        raise no_threshold_error(
            "eval_metric=mcc_eval, callbacks=[ThresholdLogger(early_stopping_rounds=20)]",
            "After xgb.cv, attach the logger's `best` to the final model.",
        )
    size = n_rounds or booster.num_boosted_rounds()

    def find() -> Rule:
        marks = current_fingerprint(booster, n_rounds)
        return find_rule(stored, size, marks, FINGERPRINT_PRECISION)

    # One row passes through every tree too, and XGBoost predicts it much sooner than four.
    return _rules.get(booster, (stored, size, current_fingerprint(booster, n_rounds, [1])), find)
