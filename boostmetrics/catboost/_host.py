"""CatBoost as a `Host`."""

from collections.abc import Callable
from typing import Any, cast

import catboost as cb
import numpy as np

from .._core.inputs import frame_columns
from .._core.point import OperatingPoint
from .._core.scores import sigmoid
from .._serving.host import plain_type
from .._serving.lookup import tuning_advice
from .._serving.record import Record
from .._serving.rule import Rule
from .._types import Array, Label
from ._booster import (
    CUSTOM_LOSS,
    RECORD_KEY,
    UNKNOWN_LOSS,
    loss_of,
    n_outputs,
    outline,
    require_fitted,
    trained_columns,
)
from ._booster import gives_probabilities as gives_probabilities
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


def load(model: Any) -> str | None:
    require_fitted(model)
    return cast(str | None, model.get_metadata().get(RECORD_KEY))


def store(model: Any, record: Record) -> None:
    model.get_metadata()[RECORD_KEY] = record.to_json()
    if plain_type(model) is not type(model):
        _share_cut_with_catboost(model, record)


def _share_cut_with_catboost(model: Any, record: Record) -> None:
    """Tools such as MLflow load a drop-in as CatBoost's class, which then decides as it did."""
    n_rounds, point, _, met_limits = record.rounds[0]
    if not isinstance(point, OperatingPoint):
        return
    lowest = Rule(record, n_rounds, point, met_limits, ROUGHNESS).cut(point, np.dtype(np.float64))
    cut = float(sigmoid(np.array(lowest)) if point.on_margins else np.clip(lowest, 0, 1))
    cb.CatBoostClassifier.set_probability_threshold(model, 1 - cut if point.column == 0 else cut)


def new_record(model: Any, margin: bool | None) -> Record:
    loss = loss_of(model)
    # CatBoost gives the sigmoid of any model's raw scores, if it is asked to.
    has_probabilities = gives_probabilities(model) or loss == UNKNOWN_LOSS
    predicts_raw = n_outputs(model) == 1 and not isinstance(model, cb.CatBoostClassifier)
    if margin is None and has_probabilities and predicts_raw:
        raise ValueError(
            "The threshold could be a probability or a raw score, which is what this model's "
            "predict gives by default. Pass margin=False or margin=True."
        )
    is_probability = not margin and (has_probabilities or (margin is False and loss == CUSTOM_LOSS))
    return Record(None, margin=bool(margin), sigmoid=1.0 if is_probability else None)


def rounds_in_use(model: Any, record: Record) -> list[int]:
    return [model.tree_count_]


def fingerprint(model: Any, n_rounds: int, record: Record) -> list[float]:
    return outline(model)


def remembered(model: Any, find: Callable[[], Rule]) -> Rule:
    return find()  # Nothing that shows a change is quicker to read than the fingerprint.


def scores(model: Any, data: Any, rule: Rule, **options: Any) -> Array:
    """`options` are for CatBoost's `predict`."""
    record = rule.record
    _refuse_extra_columns(model, data)
    if record.offset and not (isinstance(data, cb.Pool) and np.size(data.get_baseline())):
        raise ValueError(
            "The threshold was tuned on scores that included a baseline, and data has none. Pass "
            "Pool(X, baseline=...)."
        )
    if record.margin:
        predictions = cb.CatBoost.predict(model, data, "RawFormulaVal", **options)
    elif record.sigmoid:
        predictions = cb.CatBoost.predict(model, data, "Probability", **options)
    else:
        predictions = model.predict(data)
    # A lone row's scores come without a dimension for the rows.
    if n_outputs(model) == 1 and (record.margin or not record.sigmoid):
        return np.reshape(predictions, -1)
    table = np.reshape(predictions, (-1, n_classes(model)))
    return table if table.shape[1] == len(rule.point.labels) else table[:, trained_columns(model)]


def _refuse_extra_columns(model: Any, data: Any) -> None:
    """CatBoost would take the first columns, unless it can pick them by name."""
    trained = model.feature_names_
    if isinstance(data, list | tuple):
        n_columns = len(
            data[0] if data and isinstance(data[0], list | tuple | np.ndarray) else data
        )
    else:
        n_columns = sum(getattr(data, "shape", ())[-1:])
    n_trained = max(len(trained), getattr(model, "n_features_in_", 0))  # A sum has no such number.
    if n_columns <= n_trained:
        return
    given = data.get_feature_names() if isinstance(data, cb.Pool) else frame_columns(data)
    has_names = given is not None and trained != [*map(str, range(len(trained)))]
    if not (has_names and set(trained) <= set(map(str, given))):
        raise ValueError(
            f"data has {n_columns} columns, but the model was trained on {n_trained}. Pass the "
            "same columns."
        )


def predict_few(model: Any, data: Any, find: Callable[[], Rule]) -> None:
    return None


def advice(model: Any) -> tuple[str, str]:
    logged = (
        "eval_metric=mcc_eval and fit(..., callbacks=[log]), and then call attach(model, log), "
        "since CatBoost's callbacks cannot reach the model"
    )
    count, is_logistic = (
        n_classes(model),
        gives_probabilities(model) or loss_of(model) == UNKNOWN_LOSS,
    )
    code, scale = "model.predict_proba(X_valid)", ""
    if not isinstance(model, cb.CatBoostClassifier):
        code = 'model.predict(X_valid, "Probability")' if is_logistic else "model.predict(X_valid)"
        scale = ", margin=False"
    return logged, tuning_advice(code, count, is_logistic, classes_of(model, count)) + scale
