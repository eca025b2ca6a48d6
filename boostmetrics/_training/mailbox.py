"""How a metric's results reach the callback.

A host logs one rounded number for each metric, and copies metric and callback separately, so they
can share no object. But both run on one thread, the callback just after the metric.

A reading is posted to an address: some object that both of them can see, and that lives as long as
one training. So another training on the thread, such as one inside a callback, cannot be mistaken
for this one, and the readings go when their training does.
"""

import itertools
import threading
import weakref
from collections import deque
from typing import Any, NamedTuple

from .._core.objectives import Choice
from .._thresholds.tuned import Tuned
from .._types import Array
from .eval_sets import Setup

CAPACITY = 256  # Readings at each address.


class Reading(NamedTuple):
    """One call of the metric."""

    tuned: Tuned
    setup: Setup
    sample: Array  # A few of the predictions, to compare with the host's own.
    source: "weakref.ref[Any]"  # An object that lives as long as the evaluation set.
    address: "weakref.ref[Any]"
    serial: int  # Later readings have higher ones.

    @property
    def name(self) -> str:
        """What the metric calls itself."""
        return self.setup.choice.name


class _Mailbox(threading.local):
    def __init__(self) -> None:
        self.by_address: dict[int, deque[Reading]] = {}  # By id, as arrays have no hash.


_mailbox = _Mailbox()
next_serial = itertools.count().__next__


def post(reading: Reading) -> None:
    address, by_address = reading.address(), _mailbox.by_address
    if id(address) not in by_address:
        by_address[id(address)] = deque(maxlen=CAPACITY)
        weakref.finalize(address, by_address.pop, id(address))
    by_address[id(address)].append(reading)


def collect(address: object, after: int = -1) -> list[Reading]:
    """The readings after the serial number `after`. They stay, as a second logger may want them."""
    newest_first = reversed(_mailbox.by_address.get(id(address), ()))
    return [*itertools.takewhile(lambda reading: reading.serial > after, newest_first)][::-1]


def latest() -> list[Reading]:
    """The last reading at each of this thread's addresses, newest first."""
    last = [readings[-1] for readings in list(_mailbox.by_address.values())]
    return sorted(last, key=lambda reading: -reading.serial)


def is_first(source: object, address: object, choice: Choice) -> bool:
    """Whether this evaluation set has no reading for this choice yet."""
    newest_first = reversed(_mailbox.by_address.get(id(address), ()))
    return not any(each.source() is source and each.setup.choice is choice for each in newest_first)
