"""Exchanges among the Dask workers of one training, through the scheduler's queues.

LightGBM's own network is closed to Python. Here each ordered pair of workers has a queue. In an
exchange all send to the first worker and get its answer, so the messages grow with the workers,
not with their square.
"""

import asyncio
import pickle
import time
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import Any

from ._frames import Shard, shards_in_process

_POLL = 1.0  # Seconds of waiting for a message, before we look at what its sender is doing.
_FAILED = "failed"


class Queues:
    """One worker's end. A worker's rank is its place in `shards`."""

    def __init__(self, machines: str, place: str, timeout: float) -> None:
        from distributed import get_client

        self._client: Any = get_client()
        self._machines, self._timeout = machines, timeout
        self._open: dict[tuple[int, int], Any] = {}  # By the ranks of sender and receiver.
        self._places = sorted(machines.split(","))
        self.rank = self._places.index(place)
        # None for a worker that has no part any more. Without validation rows it waits for nobody.
        self.shards = self._look()

    def exchange(
        self, ranks: Sequence[int], topic: str, value: Any, merge: Callable[[list[Any]], Any]
    ) -> Any:
        """What `merge` makes of the values of the workers in `ranks`, which must all call this."""
        first, *others = ranks
        if self.rank != first:
            self._send(first, topic, value)
            return self._receive(first, topic)
        merged = merge([value, *(self._receive(rank, topic) for rank in others)])
        for rank in others:
            self._send(rank, topic, merged)
        return merged

    def close(self) -> None:
        """The scheduler deletes a queue when both of its ends have closed it."""
        while self._open:
            self._open.popitem()[1].close()

    def abandon(self, ranks: Sequence[int], reason: str) -> None:
        """Tell these workers why we leave, and delete our queues, as a dead worker never would."""
        deadline = time.monotonic() + _POLL
        others = [rank for rank in ranks if rank != self.rank]
        for rank in others:
            self._send(rank, _FAILED, reason)
        for rank in others:
            with suppress(KeyError):  # The other end has deleted the queue.
                while self._queue(self.rank, rank).qsize() and time.monotonic() < deadline:
                    time.sleep(_POLL / 50)
        for queue in self._open.values():
            queue.close()  # For the other end.
        self.close()

    def _queue(self, sender: int, receiver: int) -> Any:
        from distributed import Queue

        # Both directions open together, so a worker that waits for an answer keeps its queue alive.
        for pair in (sender, receiver), (receiver, sender):
            if pair not in self._open:
                name = f"boostmetrics {self._machines} {pair[0]} to {pair[1]}"
                self._open[pair] = Queue(name, self._client)
        return self._open[sender, receiver]

    def _send(self, rank: int, topic: str, value: Any) -> None:
        with suppress(KeyError):  # That worker has left, which the next wait for it will show.
            self._queue(self.rank, rank).put(pickle.dumps((topic, value)))

    def _receive(self, rank: int, topic: str) -> Any:
        deadline, fault = time.monotonic() + self._timeout, None
        # After a fault is seen there is one more try, as a message may have come just before it.
        while (message := self._next_from(rank)) is None:
            if fault:
                raise RuntimeError(fault)
            fault = self._fault_of(rank, deadline)
        sent_topic, value = pickle.loads(message)
        if sent_topic == _FAILED:
            raise WorkerError(value)
        if sent_topic != topic:
            raise RuntimeError(_out_of_step(rank))
        return value

    def _next_from(self, rank: int) -> Any:
        try:
            return self._queue(rank, self.rank).get(timeout=_POLL)
        except (TimeoutError, asyncio.TimeoutError):
            return None
        except KeyError:  # That worker has deleted the queue, and is about to end.
            time.sleep(_POLL)
            return None

    def _fault_of(self, rank: int, deadline: float) -> str | None:
        """Why this worker will never send, or None if it is only slow."""
        own, other = self.shards[self.rank], self.shards[rank]
        if own and other and other.address in self._client.nthreads():
            with suppress(OSError):  # It has died meanwhile.
                shards = self._look([own.address, other.address])
                if (own := shards[self.rank]) and (other := shards[rank]):
                    is_ahead = other.iteration > own.iteration
                    return _out_of_step(rank) if is_ahead or time.monotonic() > deadline else None
        return f"Worker {rank} has died or failed, so the training cannot go on. See its log."

    def _look(self, addresses: list[str] | None = None) -> list[Shard | None]:
        answers = self._client.run(shards_in_process, self._machines, workers=addresses)
        shards = {place: shard for answer in answers.values() for place, shard in answer.items()}
        return [shards.get(place) for place in self._places]


class WorkerError(ValueError):
    """Another worker has raised. The text says which, and why."""


def _out_of_step(rank: int) -> str:
    return (
        f"Worker {rank} did not call the metric when the others did. A function around the metric "
        "must call it in every round and on every worker, whatever rows that worker has."
    )
