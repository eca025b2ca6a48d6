"""Reading and using the threshold that a CatBoost model carries."""

import json
from dataclasses import replace
from typing import Any, TypeVar

import catboost as cb
import numpy as np

from .._serving.record import (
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
    RECORD_KEY,
    fingerprint,
    gives_probabilities,
    n_outputs,
    require_fitted,
    reversed_classes,
)
from ._logged import cut_to_logged_round
from ._logger import ThresholdLogger

Model = TypeVar("Model")


def operating_point(model: Any) -> Any:
    """The threshold, and its validation counts, that `attach` put on `model`.

    Parameters
    ----------
    model : fitted CatBoost model
        It may have been saved as cbm or JSON, or pickled.

    Returns
    -------
    OperatingPoint, or for three or more classes a MulticlassPoint

    Raises
    ------
    ValueError
        If the model carries no threshold, or its trees have changed since.

    Examples
    --------
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = cb.CatBoostClassifier(5, verbose=False, allow_writing_files=False).fit(x, y)
    >>> from boostmetrics import OperatingPoint
    >>> operating_point(attach(model, OperatingPoint(0.25, tp=8, fp=4, fn=2, tn=86))).tp
    8
    """
    return rule_of(model).point_for(model.classes_)


def predict(model: Any, data: Any) -> Array:
    """Labels for `data`, cut at `operating_point(model)`.

    Parameters
    ----------
    model : fitted CatBoost model
    data : Pool, or anything that the model's ``predict`` takes
        If the validation set had a baseline, a `Pool` that has one too.

    Returns
    -------
    numpy.ndarray
        The model's own class label for each row, or 0 or 1 if it has none.

    Examples
    --------
    >>> from boostmetrics import best_threshold
    >>> x, y = [[i % 20] for i in range(400)], ["ny"[i % 20 > 17] for i in range(400)]
    >>> model = cb.CatBoostClassifier(5, verbose=False, allow_writing_files=False).fit(x, y)
    >>> point = best_threshold(y, model.predict_proba(x)[:, 1], pos_label="y")
    >>> predict(attach(model, point), [[3], [19]]).tolist()
    ['n', 'y']
    """
    rule = rule_of(model)
    if rule.offset and not (isinstance(data, cb.Pool) and np.size(data.get_baseline())):
        raise ValueError(
            "The threshold was tuned on scores that included a baseline, and data has none. Pass "
            "Pool(X, baseline=...). If there was no baseline, the scores were changed on their way "
            "to the metric, or the model was changed before attach."
        )
    if rule.margin:
        scores = cb.CatBoost.predict(model, data, prediction_type="RawFormulaVal")
    elif rule.sigmoid:
        scores = cb.CatBoost.predict(model, data, prediction_type="Probability")
    else:
        scores = model.predict(data)
    # A lone row's scores come without a dimension for the rows.
    n_classes = len(rule.point.confusion)
    has_columns = n_outputs(model) > 1 or (rule.sigmoid and not rule.margin)
    scores = np.reshape(scores, (-1, n_classes) if has_columns else -1)
    return rule.labels(scores, model.classes_ if len(model.classes_) == n_classes else None)


def attach(model: Model, point: Any, *, margin: bool | None = None) -> Model:
    """Put a threshold on `model`, in place of any that it carries.

    Parameters
    ----------
    model : fitted CatBoost model
    point : ThresholdLogger, OperatingPoint or MulticlassPoint
        The logger of the model's own training. If it has `early_stopping_rounds`, the model is cut
        to its best round. Where CatBoost has removed or rescaled that round's trees, the model gets
        the threshold of the round that it ends on, with a warning.

        Or a point for the model as it is now, such as the `best_threshold` of its scores.
    margin : bool, optional
        Whether a point's threshold is a raw score. By default it is on the scale of a classifier's
        ``predict_proba`` or a regressor's ``predict``, unless it comes from a training on raw
        scores, or its counts show that it cannot be a probability.

    Returns
    -------
    The same model.

    Examples
    --------
    >>> from boostmetrics.catboost import mcc_eval
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> log = ThresholdLogger(early_stopping_rounds=3, period=0)
    >>> model = cb.CatBoostClassifier(
    ...     eval_metric=mcc_eval, use_best_model=False, verbose=False, allow_writing_files=False
    ... ).fit(x[:300], y[:300], eval_set=(x[300:], y[300:]), callbacks=[log])
    >>> attach(model, log).tree_count_ == log.best_n_rounds
    True
    >>> predict(model, [[3], [19]]).tolist()
    [0, 1]
    """
    fitted: Any = model
    require_fitted(fitted)
    if not isinstance(point, ThresholdLogger):
        record = _record_of(fitted, point, margin)
    elif margin is None:
        record = cut_to_logged_round(fitted, point)
    else:
        raise TypeError("A logger knows the scale of its thresholds. Leave out margin=.")
    fitted.get_metadata()[RECORD_KEY] = json.dumps(record, separators=(",", ":"))
    return model


def _record_of(model: Any, point: Any, margin: bool | None) -> Record:
    require_fit(point, model, n_outputs(model))
    is_logistic = gives_probabilities(model)
    on_margins = is_on_margins(point, margin, gives_probabilities=is_logistic)
    if (fault := reversed_classes(model)) and point.pos_label is None:
        raise ValueError(f"{fault} Or tune the point for that class, with pos_label=.")
    is_probability = is_logistic and not on_margins
    could_be_either = (
        margin is None and is_probability and n_outputs(model) < 3 and point.threshold <= 1
    )
    if could_be_either and not isinstance(model, cb.CatBoostClassifier):
        raise ValueError(
            f"The threshold {point.threshold} could be a probability or a raw score, which is what "
            "this model's predict gives by default. Pass margin=False or margin=True."
        )
    scale = {"margin": on_margins, "sigmoid": 1.0 if is_probability else None}
    return attached_record(point, model.tree_count_, fingerprint(model), **scale)


def rule_of(model: Any) -> Rule:
    require_fitted(model)
    stored = model.get_metadata().get(RECORD_KEY)
    if stored is None:
        raise no_threshold_error(
            "eval_metric=mcc_eval and fit(..., callbacks=[log]), and then call attach(model, log), "
            "since CatBoost's callbacks cannot reach the model"
        )
    rule = find_rule(stored, model.tree_count_, fingerprint(model), FINGERPRINT_PRECISION)
    # `predict` also adds the bias and the baseline last, and rescales the trees only once.
    return replace(rule, roughness=64)
