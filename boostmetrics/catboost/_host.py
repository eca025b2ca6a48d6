"""CatBoost as a `Host`."""

from collections.abc import Callable
from typing import Any, cast

import catboost as cb
import numpy as np

from .._core.multiclass_point import Point
from .._core.point import OperatingPoint
from .._serving.record import Record
from .._serving.rule import Rule
from .._serving.serve import is_on_margins, tuning_advice
from .._types import Array, Label
from ._booster import (
    LOGISTIC_LOSSES,
    RECORD_KEY,
    gives_probabilities,
    loss_of,
    n_outputs,
    outline,
    require_fitted,
    trained_columns,
)
from ._shift import shifted as shifted

FINGERPRINT_PRECISION = 1e-9  # CatBoost's JSON files round the leaves.
ROUGHNESS = 64.0  # `predict` adds the bias and the baseline last, and rescales the trees only once.


def n_classes(model: Any) -> int:
    require_fitted(model)
    return max(len(model.classes_), n_outputs(model), 2)


def classes_of(model: Any, n_classes: int) -> list[Label] | None:
    classes: list[Label] = np.asarray(model.classes_).tolist()
    if len(classes) > n_classes == n_outputs(model):
        return [classes[column] for column in trained_columns(model)]
    return classes or None


def prior_log_odds(model: Any) -> float:
    """The mean margin of the training rows, unless class weights have distorted it."""
    is_weighted = len({*model.get_all_params().get("class_weights", ())}) > 1
    if is_weighted or loss_of(model) not in LOGISTIC_LOSSES:
        return 0.0
    try:
        weights = np.asarray(model.get_leaf_weights())
    except AssertionError:  # The model was saved without them.
        return 0.0
    scale, bias = model.get_scale_and_bias()
    mean_leaf = model.get_leaf_values() @ weights / max(weights.sum(), 1e-300)
    return float(scale * model.tree_count_ * mean_leaf + np.sum(bias))


def load(model: Any) -> str | None:
    require_fitted(model)
    return cast(str | None, model.get_metadata().get(RECORD_KEY))


def store(model: Any, record: Record) -> None:
    model.get_metadata()[RECORD_KEY] = record.to_json()


def new_record(model: Any, point: Point, margin: bool | None) -> Record:
    is_logistic = gives_probabilities(model)
    on_margins = is_on_margins(point, margin, gives_probabilities=is_logistic)
    is_probability = is_logistic and not on_margins
    is_unsaid = margin is None and not isinstance(model, cb.CatBoostClassifier)
    if is_unsaid and is_probability and isinstance(point, OperatingPoint) and point.threshold <= 1:
        raise ValueError(
            f"The threshold {point.threshold} could be a probability or a raw score, which is what "
            "this model's predict gives by default. Pass margin=False or margin=True."
        )
    return Record(None, margin=on_margins, sigmoid=1.0 if is_probability else None)


def rounds_in_use(model: Any, record: Record) -> list[int]:
    return [model.tree_count_]


def fingerprint(model: Any, n_rounds: int, record: Record) -> list[float]:
    return outline(model)


def remembered(model: Any, find: Callable[[], Rule]) -> Rule:
    return find()  # Nothing that shows a change is quicker to read than the fingerprint.


def scores(model: Any, data: Any, rule: Rule) -> Array:
    record = rule.record
    if record.offset and not (isinstance(data, cb.Pool) and np.size(data.get_baseline())):
        raise ValueError(
            "The threshold was tuned on scores that included a baseline, and data has none. Pass "
            "Pool(X, baseline=...)."
        )
    if record.margin:
        predictions = cb.CatBoost.predict(model, data, prediction_type="RawFormulaVal")
    elif record.sigmoid:
        predictions = cb.CatBoost.predict(model, data, prediction_type="Probability")
    else:
        predictions = model.predict(data)
    # A lone row's scores come without a dimension for the rows.
    if n_outputs(model) == 1 and (record.margin or not record.sigmoid):
        return np.reshape(predictions, -1)
    table = np.reshape(predictions, (-1, n_classes(model)))
    return table if table.shape[1] == len(rule.point.labels) else table[:, trained_columns(model)]


def predict_few(model: Any, data: Any, find: Callable[[], Rule]) -> None:
    return None


def advice(model: Any) -> tuple[str, str]:
    logged = (
        "eval_metric=mcc_eval and fit(..., callbacks=[log]), and then call attach(model, log), "
        "since CatBoost's callbacks cannot reach the model"
    )
    count, is_logistic = n_classes(model), gives_probabilities(model)
    code, scale = "model.predict_proba(X_valid)", ""
    if not isinstance(model, cb.CatBoostClassifier):
        code = 'model.predict(X_valid, "Probability")' if is_logistic else "model.predict(X_valid)"
        scale = ", margin=False"
    return logged, tuning_advice(code, count, is_logistic, classes_of(model, count)) + scale
