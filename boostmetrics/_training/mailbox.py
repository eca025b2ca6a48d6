"""How a metric's results reach the callback.

A host logs one rounded number for each metric, and copies metric and callback separately, so they
can share no object. But both run on one thread, the callback just after the metric.
"""

import threading
import weakref
from collections import deque
from collections.abc import Sequence
from typing import Any, NamedTuple

from .._engine.formula import Bounds
from .._point import OperatingPoint
from .._types import Array

CAPACITY = 256
_LOG_PRECISION = 1e-6  # XGBoost rounds what it logs to six decimals.


class Reading(NamedTuple):
    """One call of the metric. It keeps nothing large alive, since it may never be collected."""

    point: OperatingPoint
    bounds: Bounds | None
    n_jobs: int | None
    glimpse: Array  # A few of the scores, from which to tell their scale.
    source: "weakref.ref[Any]"  # An object that lives as long as the evaluation set.


class _Mailbox(threading.local):
    def __init__(self) -> None:
        self.readings: deque[Reading] = deque(maxlen=CAPACITY)


_mailbox = _Mailbox()


def glimpse_of(scores: Array) -> Array:
    return scores[:: len(scores) // 64 + 1].copy()


def post(reading: Reading) -> None:
    _mailbox.readings.append(reading)


def recent() -> list[Reading]:
    return list(_mailbox.readings)


def collect(logged: Sequence[float]) -> list[Reading]:
    """The latest run of readings whose MCCs the host logged, or none.

    They stay in the mailbox, because a second logger may want them too.
    """
    readings = recent()
    for end in range(len(readings), len(logged) - 1, -1):
        run = readings[end - len(logged) : end]
        pairs = zip(run, logged, strict=True)
        if all(abs(reading.point.mcc - value) <= _LOG_PRECISION for reading, value in pairs):
            return run
    return []
