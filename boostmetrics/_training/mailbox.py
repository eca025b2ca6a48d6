"""How a metric's results reach the callback.

A host logs one rounded number for each metric, and copies metric and callback separately, so they
can share no object. But both run on one thread, the callback just after the metric.

A reading is posted to an address: some object that both of them can see, and that belongs to one
training. So another training on the thread, such as one inside a callback, can neither be mistaken
for this one nor push its readings out.
"""

import itertools
import threading
import weakref
from collections import deque
from typing import Any, NamedTuple

from .._core.objectives import Choice
from .._thresholds.tuned import Tuned
from .._types import Array

CAPACITY = 256  # Readings at each address.


class Reading(NamedTuple):
    """One call of the metric. It keeps nothing large alive, since it may never be collected."""

    tuned: Tuned
    choice: Choice
    n_jobs: int | None
    glimpse: Array  # A few of the scores, from which to tell their scale.
    source: "weakref.ref[Any]"  # An object that lives as long as the evaluation set.
    address: "weakref.ref[Any]"
    serial: int  # Later readings have higher ones.


class _Mailbox(threading.local):
    def __init__(self) -> None:
        self.recent: deque[Reading] = deque(maxlen=CAPACITY)
        self.by_address: dict[int, deque[Reading]] = {}  # By id, as arrays have no hash.


_mailbox = _Mailbox()
next_serial = itertools.count().__next__


def post(reading: Reading) -> None:
    address, by_address = reading.address(), _mailbox.by_address
    if id(address) not in by_address:
        by_address[id(address)] = deque(maxlen=CAPACITY)
        weakref.finalize(address, by_address.pop, id(address))
    by_address[id(address)].append(reading)
    _mailbox.recent.append(reading)


def recent(after: int = -1) -> list[Reading]:
    """This thread's latest readings, at any address, that came after the serial number `after`."""
    return _later(_mailbox.recent, after)


def collect(address: object, after: int = -1) -> list[Reading]:
    """The same for one address. They stay there, because a second logger may want them too."""
    return _later(_mailbox.by_address.get(id(address), deque()), after)


def latest() -> list[Reading]:
    """The last reading at each of this thread's addresses, newest first."""
    last = [readings[-1] for readings in list(_mailbox.by_address.values())]
    return sorted(last, key=lambda reading: -reading.serial)


def _later(readings: deque[Reading], after: int) -> list[Reading]:
    return [*itertools.takewhile(lambda reading: reading.serial > after, reversed(readings))][::-1]
