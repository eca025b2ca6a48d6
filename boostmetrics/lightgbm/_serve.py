"""The functions of `_serving/serve.py`, with this library's types."""

from typing import TypeVar, cast

import lightgbm as lgb

from .._core.multiclass_point import Point
from .._serving import serve
from .._serving.serve import Bakeable, documented_as
from .._types import Array
from . import _host

Model = TypeVar("Model", bound=lgb.Booster | lgb.LGBMModel)


@documented_as(serve.operating_point)
def operating_point(model: lgb.Booster | lgb.LGBMModel) -> Point:
    return serve.operating_point(_host, model)


@documented_as(serve.predict)
def predict(model: lgb.Booster | lgb.LGBMModel, data: object) -> Array:
    return serve.predict(_host, model, data)


@documented_as(serve.attach)
def attach(model: Model, point: Point, *, margin: bool | None = None) -> Model:
    serve.attach(_host, model, point, margin)
    return model


@documented_as(serve.bake)
def bake(model: Model | Bakeable) -> Model:
    return cast(Model, serve.bake(_host, model))
