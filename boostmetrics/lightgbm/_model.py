"""Reading and using the thresholds that a LightGBM model carries."""

from typing import Any

import lightgbm as lgb
import numpy as np

from .._inputs import as_numbers, read_column
from .._point import OperatingPoint
from .._training.metric import positive_scores
from .._training.record import Rule, find_rule
from .._types import Array
from ._booster import FINGERPRINT_PRECISION, RECORD_ATTRIBUTE, fingerprint, kind_of


def operating_point(model: Any) -> OperatingPoint:
    """The threshold, and its validation counts, of the round that `model` predicts with.

    Parameters
    ----------
    model : Booster or fitted estimator
        Trained with `ThresholdLogger`. Pickle and joblib keep its thresholds; its text file and
        `copy.deepcopy` do not.

    Raises
    ------
    ValueError
        If the model carries no threshold for those rounds.

    Examples
    --------
    >>> from boostmetrics.lightgbm import ThresholdLogger, mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (lgb.Dataset(part, part[:, 0] > 17) for part in (x[:300], x[300:]))
    >>> model = lgb.train(
    ...     {"objective": "binary", "verbose": -1}, train, 5, valid_sets=[valid],
    ...     feval=mcc_eval, callbacks=[ThresholdLogger(period=0)],
    ... )
    >>> operating_point(model).tp
    10
    """
    return _rule_of(_booster_of(model)).point


def predict(model: Any, data: Any) -> Array:
    """Labels for `data`, cut at `operating_point(model)`.

    Parameters
    ----------
    model : Booster or fitted estimator
    data : anything that the model's ``predict`` takes, or a Dataset that still has its rows
        If the validation set had an ``init_score``, ``lgb.Dataset(X, init_score=...)``.

    Returns
    -------
    numpy.ndarray
        0 or 1 for each row, or for a classifier its own class labels.

    Examples
    --------
    >>> from boostmetrics.lightgbm import ThresholdLogger, mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (lgb.Dataset(part, part[:, 0] > 17) for part in (x[:300], x[300:]))
    >>> model = lgb.train(
    ...     {"objective": "binary", "verbose": -1}, train, 5, valid_sets=[valid],
    ...     feval=mcc_eval, callbacks=[ThresholdLogger(period=0)],
    ... )
    >>> predict(model, np.array([[3.0], [19.0]])).tolist()
    [0, 1]
    """
    booster = _booster_of(model)
    rule, init_score = _rule_of(booster), None
    if isinstance(data, lgb.Dataset):
        data, init_score = data.data, data.init_score
        if data is None:
            raise ValueError(
                "data is a Dataset that has freed its rows. Pass the rows themselves, or make it "
                "with free_raw_data=False."
            )

    def predictions(**options: Any) -> Array:
        # The base class gives scores where a classifier would give labels cut at 0.5.
        method = lgb.Booster.predict if model is booster else lgb.LGBMModel.predict
        return np.asarray(method(model, data, **options))

    if rule.offset or rule.sigmoid:
        raw = predictions(raw_score=True)
        scores = kind_of(booster).link(rule.sigmoid)(_add(raw, init_score) if rule.offset else raw)
    else:
        scores = positive_scores(predictions())
    return rule.labels(scores, model.classes_ if isinstance(model, lgb.LGBMClassifier) else None)


def _add(raw: Array, init_score: Any) -> Array:
    if init_score is None:
        raise ValueError(
            "The threshold was tuned on scores that included an init_score, and data has none. "
            "Pass lgb.Dataset(X, init_score=...)."
        )
    offsets = as_numbers(read_column(init_score, "init_score"), "init_score")
    if len(offsets) != len(raw):
        raise ValueError(f"data has {len(raw)} rows but {len(offsets)} in init_score. Match them.")
    return np.asarray(raw + offsets)


def _booster_of(model: Any) -> lgb.Booster:
    if isinstance(model, lgb.Booster):
        return model
    if isinstance(model, lgb.LGBMModel):
        return model.booster_
    raise TypeError(
        f"model must be a LightGBM Booster or a fitted estimator, but got {type(model).__name__}. "
        "From a search, pass best_estimator_, and from a pipeline its last step. "
        "After lgb.cv, the threshold is the logger's `best`."
    )


def _rule_of(booster: lgb.Booster) -> Rule:
    stored = getattr(booster, RECORD_ATTRIBUTE, None)
    if stored is None:
        raise ValueError(
            "The model carries no threshold. Train it with mcc_eval and ThresholdLogger. "
            "LightGBM's text file and deep copies have no place for one: use pickle or joblib, or "
            "save operating_point(model).to_json() beside the file and read it with "
            "OperatingPoint.from_json."
        )
    n_rounds = booster.current_iteration()
    if 0 < booster.best_iteration < n_rounds:
        n_rounds = booster.best_iteration
    return find_rule(stored, n_rounds, [fingerprint(booster, n_rounds)], FINGERPRINT_PRECISION)
