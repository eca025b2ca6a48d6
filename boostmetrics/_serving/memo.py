"""Remembering what was worked out for each live model, so that one row is quick to predict."""

from collections.abc import Callable
from typing import Any, Generic, TypeVar
from weakref import WeakKeyDictionary

Value = TypeVar("Value")


class Memo(Generic[Value]):
    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Any, tuple[object, Value]] = WeakKeyDictionary()

    def get(self, model: object, state: object, work_out: Callable[[], Value]) -> Value:
        """`state` is quick to read, and differs whenever `work_out` would."""
        known = self._known.get(model)
        if known is None or known[0] != state:
            known = self._known[model] = state, work_out()
        return known[1]

    def forget(self, model: object) -> None:
        self._known.pop(model, None)
