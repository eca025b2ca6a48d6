"""Our words for a metric or a logger that was given to another host, or in the other's place.

The three adapters use the same names, so a wrong import is easy to make. Left alone, the host would
fail on some method that is missing, or that takes other arguments.
"""

import functools
from collections.abc import Callable
from typing import Any, NoReturn, TypeVar, cast

from .stack import calling_package

_HOSTS = {"xgboost": "XGBoost", "lightgbm": "LightGBM", "catboost": "CatBoost"}

Method = TypeVar("Method", bound=Callable[..., Any])


class HostPart:
    """Has the first thing that each host asks of a metric or a callback, and refuses it.

    An adapter's class overrides what its own host asks of it.
    """

    _ROLE: str  # "metric" or "logger"

    def __call__(self, *arguments: Any, **keywords: Any) -> Any:
        self._refuse()

    def after_iteration(self, *arguments: Any, **keywords: Any) -> Any:
        self._refuse()

    def is_max_optimal(self) -> bool:
        self._refuse()

    @property  # type: ignore[misc]
    def __class__(self) -> type:
        """`isinstance` reads this. It is all that XGBoost asks of a foreign callback."""
        refuse_other_host(self)
        return type(self)

    def _refuse(self) -> NoReturn:
        refuse_other_host(self)
        raise TypeError(
            f"This {self._ROLE} was passed where it does not belong. A training takes the metric "
            "as eval_metric=, feval= or custom_metric=, and ThresholdLogger() among its callbacks."
        )


def refuse_other_host(part: HostPart, host: str | None = None) -> None:
    """Raise unless `part` is for `host`, which by default is the package that has called us.

    A user's own function may call any host's metric, so only a host's direct call is a slip.
    """
    host = host or calling_package()
    kind: type = type(part)
    if host in _HOSTS and (own := _host_of(kind)) and own != host:
        raise TypeError(
            f"This {part._ROLE} is {_HOSTS[own]}'s, but {_HOSTS[host]} is training. Import it from "
            f"boostmetrics.{host}, not from boostmetrics.{own}."
        )


def for_own_host(method: Method) -> Method:
    """For a method that another host would call with arguments that do not fit."""

    @functools.wraps(method)
    def checked(self: HostPart, *arguments: Any, **keywords: Any) -> Any:
        try:
            return method(self, *arguments, **keywords)
        except TypeError:
            refuse_other_host(self)  # Only now, since looking at the stack would slow every round.
            raise

    return cast(Method, checked)


@functools.lru_cache
def _host_of(kind: type) -> str | None:
    """The adapter that has this class, or the base of a user's subclass."""
    modules = [f"{base.__module__}." for base in kind.__mro__]
    for host in _HOSTS:
        if any(module.startswith(f"boostmetrics.{host}.") for module in modules):
            return host
    return None
