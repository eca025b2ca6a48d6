"""Serving a trained CatBoost model at its threshold."""

from typing import TypeVar, cast

import catboost as cb

from .._core.multiclass_point import Point
from .._serving import attaching, serve
from .._serving.serve import Bakeable
from .._types import Array
from . import _host
from ._logged import attach_logged_round, refuse_other_round
from ._logger import ThresholdLogger

Model = TypeVar("Model", bound=cb.CatBoost)


def operating_point(model: cb.CatBoost) -> Point:
    """The threshold, and its validation counts, of the round that `model` predicts with.

    Parameters
    ----------
    model : fitted CatBoost model
        A drop-in, or given a point by `attach`. It may have been saved and loaded.

    Returns
    -------
    OperatingPoint, or for three or more classes a MulticlassPoint

    Raises
    ------
    ValueError
        If the model carries no threshold for that round, or its trees have changed since.

    Examples
    --------
    >>> from boostmetrics.catboost import CatBoostClassifier
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = CatBoostClassifier(20, verbose=False, allow_writing_files=False).fit(x, y)
    >>> operating_point(model).tp
    40
    """
    return serve.operating_point(_host, model)


def predict(model: cb.CatBoost, data: object) -> Array:
    """A label for each row of `data`, decided by `operating_point(model)`.

    Parameters
    ----------
    model : fitted CatBoost model
    data : anything that the model's own ``predict`` takes
        If the validation set had a ``baseline``, pass a `Pool` that has one too.

    Returns
    -------
    numpy.ndarray
        The labels that the model was trained on, or those stored with its threshold.

    Examples
    --------
    >>> from boostmetrics.catboost import CatBoostClassifier
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = CatBoostClassifier(20, verbose=False, allow_writing_files=False).fit(x, y)
    >>> predict(model, [[3], [19]]).tolist()
    [0, 1]
    """
    return serve.predict(_host, model, data)


def attach(model: Model, point: Point | ThresholdLogger, *, margin: bool | None = None) -> Model:
    """Put `point` on `model` as it is now, in place of any thresholds that it carries.

    Parameters
    ----------
    model : fitted CatBoost model
    point : OperatingPoint, MulticlassPoint or ThresholdLogger
        The `best_threshold` of the model's scores, or the logger of the model's own training. If
        that has `early_stopping_rounds`, the model is cut to its best round.
    margin : bool, optional
        Whether the threshold is a margin. A point from a training knows its own scale.
        Any other is on that of ``predict_proba``. A model from `catboost.train` must be told.

    Returns
    -------
    fitted CatBoost model
        The same model.

    Raises
    ------
    ValueError
        If the point is for other classes, on another scale, or from another round of this model's
        own training. Also if its labels could stand for either of the model's classes.

    Examples
    --------
    >>> import catboost
    >>> from boostmetrics import best_threshold
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = catboost.CatBoostClassifier(20, verbose=False, allow_writing_files=False)
    >>> scores = model.fit(x[:300], y[:300]).predict_proba(x[300:])[:, 1]
    >>> predict(attach(model, best_threshold(y[300:], scores)), [[3], [19]]).tolist()
    [0, 1]
    """
    if not isinstance(point, ThresholdLogger):
        refuse_other_round(model, point)
        attaching.attach(_host, model, point, margin)
    elif margin is None:
        attach_logged_round(model, point)
    else:
        raise TypeError("A logger knows the scale of its thresholds. Leave out margin=.")
    return model


def bake(model: Model | Bakeable) -> Model:
    """A plain copy of `model` whose own cut at 0.5, or argmax, makes the decisions of `predict`.

    The copy needs no boostmetrics to load. Its margins are shifted by a constant, so its
    probabilities are no longer calibrated. It holds only the rounds that `model` predicts with.
    It cuts at `safe_threshold`, so it also flags a new row between that and `threshold`.

    Parameters
    ----------
    model : fitted CatBoost model, or ThresholdClassifier with one model
        It must carry a threshold, and is left unchanged.

    Returns
    -------
    fitted CatBoost model
        Of CatBoost's own class, inside any pipeline that a `ThresholdClassifier` has.

    Raises
    ------
    ValueError
        If no shift gives the same decisions: under an objective that is neither logistic nor
        softmax, with an offset or a `CostMatrix` of several classes, or for a threshold that is
        infinite or has no room below it.

    Examples
    --------
    >>> import catboost
    >>> from boostmetrics.catboost import CatBoostClassifier
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> baked = bake(CatBoostClassifier(20, verbose=False, allow_writing_files=False).fit(x, y))
    >>> type(baked) is catboost.CatBoostClassifier, baked.predict([[3], [19]]).tolist()
    (True, [0, 1])
    """
    return cast(Model, serve.bake(_host, model))
