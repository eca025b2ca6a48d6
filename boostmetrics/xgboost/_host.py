"""XGBoost as a `Host`."""

import copy
import math
from collections.abc import Callable
from typing import Any

import numpy as np
import xgboost as xgb

from .._core.scores import sigmoid
from .._core.warnings import warn
from .._serving.attaching import only_margins_error
from .._serving.lookup import tuning_advice
from .._serving.memo import Memo
from .._serving.record import Record
from .._serving.rule import Rule
from .._types import Array, Label
from ._booster import (
    RECORD_ATTRIBUTE,
    booster_of,
    current_fingerprint,
    first,
    has_categories,
    is_estimator,
    kind_of,
    matrix_for,
    missing_of,
    predicts_alike_in_place,
    softmax_error,
)
from ._shift import shifted as shifted

# Margins are float32 sums, and another device may add the trees in another order.
FINGERPRINT_PRECISION = 1e-5
ROUGHNESS = 1.0

_FEW_ROWS = 100
_rules: Memo[Rule] = Memo()
_rules_in_place: Memo[Rule | None] = Memo()
_confirmed_in_place: Memo[Rule] = Memo()


def n_classes(model: Any) -> int:
    return max(kind_of(booster_of(model)).n_classes, 2)


def classes_of(model: Any, n_classes: int) -> list[Label] | None:
    return None  # It knows only class numbers.


def gives_probabilities(model: Any) -> bool:
    booster = booster_of(model)
    kind = kind_of(booster)
    return kind.gives_probabilities or (kind.gives_margins and _adds_a_sigmoid(model, booster))


def load(model: Any) -> str | None:
    return booster_of(model).attr(RECORD_ATTRIBUTE)


def store(model: Any, record: Record) -> None:
    booster_of(model).set_attr(**{RECORD_ATTRIBUTE: record.to_json()})


def new_record(model: Any, margin: bool | None) -> Record:
    booster = booster_of(model)
    kind = kind_of(booster)
    if kind.objective == "multi:softmax":  # It predicts class numbers.
        if kind.n_classes == 2:
            raise softmax_error()
        margin = True  # Its only probabilities are the softmax of its margins.
    # A custom loss leaves the default objective in the model, under which it predicts margins.
    if margin is False and kind.objective == "reg:squarederror":
        raise only_margins_error()
    adds_sigmoid = kind.gives_margins and _adds_a_sigmoid(model, booster)
    return Record(
        None,
        margin=margin or (kind.gives_margins and not adds_sigmoid),
        sigmoid=1.0 if adds_sigmoid and not margin else None,
        categories=has_categories(booster),
        missing=missing_of(model),
    )


def _adds_a_sigmoid(model: Any, booster: xgb.Booster) -> bool:
    """Under binary:logitraw, only newer releases' `predict_proba` gives probabilities."""
    if not hasattr(model, "predict_proba"):
        return False
    row = np.zeros((1, booster.num_features()))
    options: Any = {"validate_features": False, "base_margin": np.array([-1e4])}
    return bool(model.predict_proba(row, **options)[0, 1] >= 0)


def rounds_in_use(model: Any, record: Record) -> list[int]:
    booster = booster_of(model)
    best, n_rounds = booster.attr("best_iteration"), booster.num_boosted_rounds()
    if best is None or int(best) + 1 == n_rounds or kind_of(booster).linear:
        return [n_rounds]
    if model is not booster:
        return [int(best) + 1]
    # A model that was trained on without the logger still has its old best round.
    is_current = record.dataset is None or n_rounds <= record.rounds[-1].n_rounds
    return [int(best) + 1, n_rounds] if record.follows_best and is_current else [n_rounds]


def fingerprint(model: Any, n_rounds: int, record: Record) -> list[float]:
    return current_fingerprint(booster_of(model), n_rounds)


def _state_of(model: Any, booster: xgb.Booster) -> tuple[object, ...]:
    attributes = booster.attr(RECORD_ATTRIBUTE), booster.attr("best_iteration")
    return *attributes, booster.num_boosted_rounds(), model is booster


def remembered(model: Any, find: Callable[[], Rule]) -> Rule:
    booster = booster_of(model)
    if load(booster) is None:
        return find()
    # One row passes through every tree too, and XGBoost predicts it much sooner than four.
    one_row = current_fingerprint(booster, booster.num_boosted_rounds(), [1])
    return _rules.get(booster, (_state_of(model, booster), one_row), find)


def scores(model: Any, data: Any, rule: Rule) -> Array:
    booster = booster_of(model)
    _refuse_unknown_scale(model, rule.record)
    rows = data
    if not isinstance(data, xgb.DMatrix):
        rows = matrix_for(model, data, _missing(model, rule.record))
        if rows.num_col() != booster.num_features():
            raise ValueError(
                f"data has {rows.num_col()} columns, but the model was trained on "
                f"{booster.num_features()}. Pass the same columns."
            )
    if rule.record.offset and rows.num_row() and not rows.get_base_margin().size:
        raise _no_offset_error("xgb.DMatrix(X, base_margin=...)")
    _warn_of_misread_categories(booster, rule.record, rows)
    predictions = booster.predict(
        rows,
        output_margin=rule.record.margin,
        iteration_range=first(booster, rule.n_rounds),
        # An estimator takes a bare array after a frame, as long as it has all the columns.
        validate_features=rows is data or model is booster or rows.feature_names is not None,
    )
    return _linked(predictions, rule.record)


def own_scores(model: Any, X: Any, rule: Rule, **options: Any) -> Array:
    """`scores` by the estimator's own way, which takes its options and needs no `DMatrix`."""
    from xgboost.sklearn import XGBModel  # Not at the top: see `is_estimator`.

    record = rule.record
    _refuse_unknown_scale(model, record)
    if record.offset and options["base_margin"] is None:
        raise _no_offset_error("base_margin=")
    if missing_of(model) is None and record.missing is not None:
        model = copy.copy(model)
        model.missing = record.missing
    rounds = 0, rule.n_rounds
    predictions = XGBModel.predict(
        model, X, output_margin=record.margin, iteration_range=rounds, **options
    )
    return _linked(np.asarray(predictions), record)


def _no_offset_error(mend: str) -> ValueError:
    return ValueError(
        "The threshold was tuned on scores that included a base_margin, and data has none. "
        f"Pass {mend}."
    )


def predict_few(model: Any, data: Any, find: Callable[[], Rule]) -> Array | None:
    """Labels for a few plain rows in one call of XGBoost, or None if it takes a `DMatrix`.

    One extra row of zeros is scored. If its score changes, the remembered rule is stale.
    """
    booster = booster_of(model)
    if not (
        type(data) is np.ndarray
        and data.dtype in (np.float32, np.float64)
        and data.shape[1:] == (booster.num_features(),)
        and len(data) <= _FEW_ROWS
    ):
        return None
    state = _state_of(model, booster)
    rule = _rules_in_place.get(
        booster, state, lambda: find() if predicts_alike_in_place(booster) else None
    )
    # Only a DMatrix can have a base_margin, and a booster insists on its columns' names.
    if rule is None or rule.record.offset or (model is booster and booster.feature_names):
        return None
    _refuse_unknown_scale(model, rule.record)
    predictions = booster.inplace_predict(
        np.concatenate([np.zeros((1, data.shape[1]), data.dtype), data]),
        iteration_range=(0, rule.n_rounds),
        predict_type="margin" if rule.record.margin else "value",
        missing=_missing(model, rule.record),
        validate_features=False,
    )
    rule = _confirmed_in_place.get(booster, (state, predictions[0].tobytes()), find)
    return rule.labels(_linked(predictions[1:], rule.record))


def _missing(model: Any, record: Record) -> float:
    """An estimator's own value comes first, but one that was loaded from a file has lost it."""
    return next(each for each in (missing_of(model), record.missing, math.nan) if each is not None)


def _linked(predictions: Array, record: Record) -> Array:
    if record.sigmoid:
        return sigmoid(predictions.astype(np.float64)).astype(np.float32)
    return predictions


def _refuse_unknown_scale(model: Any, record: Record) -> None:
    if not (record.margin or record.dataset is None) and callable(
        getattr(model, "objective", None)
    ):
        raise ValueError(
            "Under a custom objective the metric should have seen margins, but the threshold may "
            "be a margin or a probability. Pass mcc_eval itself as the metric, with no sigmoid "
            "before it, or train with xgb.train."
        )


def _warn_of_misread_categories(booster: xgb.Booster, record: Record, rows: xgb.DMatrix) -> None:
    trained = booster.feature_types or ()
    if "c" not in trained:
        return
    if record.categories and not has_categories(booster):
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


def advice(model: Any) -> tuple[str, str]:
    booster, keyword = booster_of(model), "eval_metric"
    has_columns = hasattr(model, "predict_proba")
    code = "model.predict_proba(X_valid)" if has_columns else "model.predict(X_valid)"
    if not is_estimator(model):
        keyword, has_columns = "custom_metric", kind_of(booster).objective == "multi:softprob"
        code = "model.predict(xgboost.DMatrix(X_valid))"
    logged = f"{keyword}=mcc_eval, callbacks=[ThresholdLogger(early_stopping_rounds=20)]"
    return logged, tuning_advice(code, n_classes(model), has_columns, None)
