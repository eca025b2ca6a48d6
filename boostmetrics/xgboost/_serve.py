"""Serving a trained XGBoost model at its threshold."""

from typing import TYPE_CHECKING, TypeVar, cast

import xgboost as xgb

from .._core.multiclass_point import Point
from .._serving import attaching, serve
from .._serving.serve import Bakeable
from .._types import Array
from . import _host

if TYPE_CHECKING:
    from xgboost.sklearn import XGBModel

Model = TypeVar("Model", bound="xgb.Booster | XGBModel")


def operating_point(model: "xgb.Booster | XGBModel") -> Point:
    """The threshold, and its validation counts, of the round that `model` predicts with.

    Parameters
    ----------
    model : Booster or fitted estimator
        A drop-in, or trained with `ThresholdLogger`, or given a point by `attach`.
        It may have been saved and loaded.

    Returns
    -------
    OperatingPoint, or for three or more classes a MulticlassPoint

    Raises
    ------
    ValueError
        If the model carries no threshold for that round, or its trees have changed since.

    Examples
    --------
    >>> from boostmetrics.xgboost import XGBClassifier
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = XGBClassifier(n_estimators=5).fit(x, y)
    >>> operating_point(model.get_booster()).tp
    40
    """
    return serve.operating_point(_host, model)


def predict(model: "xgb.Booster | XGBModel", data: object) -> Array:
    """A label for each row of `data`, decided by `operating_point(model)`.

    Parameters
    ----------
    model : Booster or fitted estimator
    data : anything that the model's own ``predict`` takes
        If the validation set had a ``base_margin``, pass a `DMatrix` that has one too.

    Returns
    -------
    numpy.ndarray
        The labels that the model was trained on, or those stored with its threshold.

    Examples
    --------
    >>> from boostmetrics.xgboost import XGBClassifier
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = XGBClassifier(n_estimators=5).fit(x, y)
    >>> predict(model.get_booster(), [[3], [19]]).tolist()
    [0, 1]
    """
    return serve.predict(_host, model, data)


def attach(model: Model, point: Point, *, margin: bool | None = None) -> Model:
    """Put `point` on `model` as it is now, in place of any thresholds that it carries.

    Parameters
    ----------
    model : Booster or fitted estimator
    point : OperatingPoint or MulticlassPoint
        Such as the logger's `best` after ``cv``, or the `best_threshold` of the model's scores.
    margin : bool, optional
        Whether the threshold is a margin. A point from a training knows its own scale.
        Any other is on that of ``predict_proba``, or of a booster's ``predict``.

    Returns
    -------
    Booster or fitted estimator
        The same model.

    Raises
    ------
    ValueError
        If the point is for other classes, on another scale, or from another round of this model's
        own training. Also if its labels could stand for either of the model's classes.

    Examples
    --------
    >>> import xgboost
    >>> from boostmetrics import best_threshold
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> model = xgboost.XGBClassifier(n_estimators=5)
    >>> scores = model.fit(x[:300], y[:300]).predict_proba(x[300:])[:, 1]
    >>> predict(attach(model, best_threshold(y[300:], scores)), [[3], [19]]).tolist()
    [0, 1]
    """
    attaching.attach(_host, model, point, margin)
    return model


def bake(model: Model | Bakeable) -> Model:
    """A plain copy of `model` whose own cut at 0.5, or argmax, makes the decisions of `predict`.

    The copy needs no boostmetrics to load. Its margins are shifted by a constant, so its
    probabilities are no longer calibrated. It holds only the rounds that `model` predicts with.
    It cuts at `safe_threshold`, so it also flags a new row between that and `threshold`.

    Parameters
    ----------
    model : Booster or fitted estimator, or ThresholdClassifier with one model
        It must carry a threshold, and is left unchanged.

    Returns
    -------
    Booster or fitted estimator
        Of XGBoost's own class, inside any pipeline that a `ThresholdClassifier` has.
        It answers in class numbers: for a classifier of two text labels, 1 is its positive class.

    Raises
    ------
    ValueError
        If no shift gives the same decisions: under an objective that is neither logistic nor
        softmax, with an offset or a `CostMatrix` of several classes, or for a threshold that is
        infinite or has no room below it. Also with labels such as 1 to 4, which XGBoost's
        numbers 0 to 3 could be mistaken for.

    Examples
    --------
    >>> import xgboost
    >>> from boostmetrics.xgboost import XGBClassifier
    >>> x, y = [[i % 20] for i in range(400)], [int(i % 20 > 17) for i in range(400)]
    >>> baked = bake(XGBClassifier(n_estimators=5).fit(x, y))
    >>> type(baked) is xgboost.XGBClassifier, baked.predict([[3], [19]]).tolist()
    (True, [0, 1])
    """
    return cast(Model, serve.bake(_host, model))
