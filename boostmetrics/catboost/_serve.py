"""The functions of `_serving/serve.py`, with this library's types."""

from typing import TypeVar, cast

import catboost as cb

from .._core.multiclass_point import Point
from .._serving import serve
from .._serving.serve import Bakeable, documented_as
from .._types import Array
from . import _host
from ._logged import attach_logged_round, refuse_other_round
from ._logger import ThresholdLogger

Model = TypeVar("Model", bound=cb.CatBoost)


@documented_as(serve.operating_point)
def operating_point(model: cb.CatBoost) -> Point:
    return serve.operating_point(_host, model)


@documented_as(serve.predict)
def predict(model: cb.CatBoost, data: object) -> Array:
    return serve.predict(_host, model, data)


@documented_as(serve.attach)
def attach(model: Model, point: Point | ThresholdLogger, *, margin: bool | None = None) -> Model:
    if not isinstance(point, ThresholdLogger):
        refuse_other_round(model, point)
        serve.attach(_host, model, point, margin)
    elif margin is None:
        attach_logged_round(model, point)
    else:
        raise TypeError("A logger knows the scale of its thresholds. Leave out margin=.")
    return model


@documented_as(serve.bake)
def bake(model: Model | Bakeable) -> Model:
    return cast(Model, serve.bake(_host, model))
