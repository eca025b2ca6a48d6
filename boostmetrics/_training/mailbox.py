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
from .memory import Memory

# An address must hold one round's readings, but is not told where a round ends, nor whether a
# logger will come. So it keeps the newest few, and some more for each set or fold that it has seen.
_CAPACITY = 256
_CAPACITY_PER_SOURCE = 16


class Reading(NamedTuple):
    """One call of the metric."""

    tuned: Tuned
    setup: Setup
    memory: Memory
    sample: Array  # A few of the predictions, to compare with the host's own.
    source: "weakref.ref[Any]"  # An object that lives as long as the evaluation set.
    address: "weakref.ref[Any]"
    serial: int  # Later readings have higher ones.

    @property
    def name(self) -> str:
        """What the metric calls itself."""
        return self.setup.choice.name


class _Box:
    """What was posted to one address."""

    def __init__(self) -> None:
        self.readings: deque[Reading] = deque()
        # By the id of each living source: the memory of each metric that has measured it, by name,
        # and a reference that drops the entry when the source goes.
        self.sources: dict[int, tuple[dict[str, Memory], weakref.ref[Any]]] = {}

    def add(self, reading: Reading) -> None:
        source, sources = reading.source(), self.sources
        key = id(source)
        if key not in sources:
            sources[key] = {}, weakref.ref(source, lambda _: sources.pop(key, None))
        sources[key][0][reading.name] = reading.memory
        self.readings.append(reading)
        while len(self.readings) > _CAPACITY + _CAPACITY_PER_SOURCE * len(sources):
            self.readings.popleft()


class _Mailbox(threading.local):
    def __init__(self) -> None:
        self.by_address: dict[int, _Box] = {}  # By id, as arrays have no hash.


_mailbox = _Mailbox()
next_serial = itertools.count().__next__


def post(reading: Reading) -> None:
    address, by_address = reading.address(), _mailbox.by_address
    if id(address) not in by_address:
        by_address[id(address)] = _Box()
        weakref.finalize(address, by_address.pop, id(address))
    by_address[id(address)].add(reading)


def collect(address: object, after: int = -1) -> list[Reading]:
    """The readings after the serial number `after`. They stay, as a second logger may want them."""
    box = _mailbox.by_address.get(id(address))
    newest_first = reversed(box.readings if box else ())
    return [*itertools.takewhile(lambda reading: reading.serial > after, newest_first)][::-1]


def latest() -> list[Reading]:
    """The last reading at each of this thread's addresses, newest first."""
    last = [box.readings[-1] for box in list(_mailbox.by_address.values())]
    return sorted(last, key=lambda reading: -reading.serial)


def memory_of(source: object, address: object, choice: Choice) -> Memory:
    """A new one if no metric of this name has measured this evaluation set yet."""
    box = _mailbox.by_address.get(id(address))
    known = box.sources.get(id(source)) if box else None
    return known[0][choice.name] if known and choice.name in known[0] else Memory()
