"""Picking from a host's parameters."""

from collections.abc import Iterable
from typing import Any


def without(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    dropped = set(names)
    return {name: value for name, value in options.items() if name not in dropped}


def only(options: dict[str, Any], names: Iterable[str]) -> dict[str, Any]:
    """Those of `names` that are set."""
    return {name: options[name] for name in names if options.get(name) is not None}


def as_list(given: Any) -> list[Any]:
    """For an option that takes None, one value or several."""
    if given is None:
        return []
    return list(given) if isinstance(given, list | tuple | set) else [given]


def entry_of(given: Any, index: int) -> Any:
    """From an option with one entry for each evaluation set. The host checks its length."""
    if isinstance(given, dict):
        return given.get(index)
    return given[index] if given is not None and index < len(given) else None
