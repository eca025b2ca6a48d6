"""`operating_point`, `predict` and `bake`, for any host. Each `_serve.py` documents them."""

from collections.abc import Callable
from functools import partial
from typing import Any, Protocol, runtime_checkable

from .._core.multiclass_point import Point
from .._types import Array
from .attaching import own_record
from .host import Host
from .lookup import rule_at, rule_of


@runtime_checkable
class Bakeable(Protocol):
    """A `ThresholdClassifier`, which cannot be imported without scikit-learn."""

    def _baked(self, bake: Callable[[Any, Point], Any]) -> Any: ...


def operating_point(host: Host, model: Any) -> Point:
    return rule_of(host, model).point


def predict(host: Host, model: Any, data: Any) -> Array:
    if (labels := host.predict_few(model, data, partial(rule_of, host, model))) is not None:
        return labels
    rule = rule_of(host, model)
    return rule.labels(host.scores(model, data, rule))


def bake(host: Host, model: Any) -> Any:
    if isinstance(model, Bakeable):
        return model._baked(partial(_bake_at, host))
    return host.shifted(model, rule_of(host, model))


def _bake_at(host: Host, model: Any, point: Point) -> Any:
    record = own_record(host, model, point)
    return host.shifted(model, rule_at(host, model, record, record.rounds[0]))
