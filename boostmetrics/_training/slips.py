"""Telling the fix for a call that Python would refuse with a bare TypeError."""

import functools
import inspect
from collections.abc import Callable
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])


def explain(slip: Callable[..., str | None]) -> Callable[[F], F]:
    """`slip` sees each call's arguments first, and may return an error. The signature stays."""

    def decorate(function: F) -> F:
        @functools.wraps(function)
        def checked(*arguments: Any, **keywords: Any) -> Any:
            if message := slip(*arguments, **keywords):
                raise TypeError(message)
            return function(*arguments, **keywords)

        return cast(F, checked)

    return decorate


def calling_package() -> str:
    """The package whose code called ours, such as "xgboost"."""
    frame, package = inspect.currentframe(), "boostmetrics"
    while frame and package in ("boostmetrics", "inspect"):
        package = frame.f_globals.get("__name__", "").partition(".")[0]
        frame = frame.f_back
    return package


def other_host_error(what: str, training: str) -> TypeError:
    return TypeError(
        f"This {what} is another library's, but {training} is training. Import it from "
        f"boostmetrics.{training.lower()}."
    )
