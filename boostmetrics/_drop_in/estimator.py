"""What the three drop-in classes have in common."""

import inspect
from collections.abc import Callable, Collection
from typing import Any, ClassVar, TypeVar, cast

from .._core.multiclass_point import MulticlassPoint, Point
from .._core.options import without
from .._serving import serve
from .._serving.host import Host
from .._types import Array
from .call import FitCall
from .flow import trained_model

Method = TypeVar("Method", bound=Callable[..., Any])


class DropIn:
    """It comes after the host's class among the bases, since `get_params` walks the first."""

    _HOST: Host
    _PLAIN_TYPE: ClassVar[type]
    # The attributes in which the host keeps parameters, apart from those named after one.
    _PARAMETER_STORES: ClassVar[Collection[str]]

    @property
    def point_(self) -> Point:
        """The threshold, with its counts on the rows that tuned it. `attach` changes it."""
        try:
            return serve.operating_point(self._HOST, self)
        except ValueError as error:
            raise NoPointError(*error.args) from None

    @property
    def threshold_(self) -> float | Array:
        """The threshold of `point_`, or with several classes its thresholds."""
        point = self.point_
        return point.thresholds if isinstance(point, MulticlassPoint) else point.threshold

    def _fit_for(self, call: FitCall) -> None:
        """Take over all that the training made, and none of the parameters that it ran with."""
        model = trained_model(call)
        vars(self).update(without(vars(model), [*call.params, *self._PARAMETER_STORES]))


class NoPointError(ValueError, AttributeError):
    """Also an AttributeError, so that `hasattr` and inspecting tools survive an unfitted model."""


def with_signature_of(original: Method) -> Callable[[Callable[..., Any]], Method]:
    """scikit-learn reads a method's parameters, and those differ between a host's releases."""

    def decorate(method: Callable[..., Any]) -> Method:
        vars(method)["__signature__"] = inspect.signature(original)
        return cast(Method, method)

    return decorate
