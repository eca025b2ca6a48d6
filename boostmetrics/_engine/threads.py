"""Running tasks in threads, so that Ctrl-C can stop them at any moment."""

import os
from _thread import start_new_thread
from collections import deque
from collections.abc import Callable, Generator, Iterable
from contextvars import copy_context
from queue import SimpleQueue
from typing import Any, TypeVar

Result = TypeVar("Result")


def count_threads(n_jobs: int | None, most: int) -> int:
    """`n_jobs` as a count between 1 and `most`. None and -1 are all usable cores, -2 one fewer."""
    if most < 2:
        return 1
    if n_jobs is None or n_jobs < 0:
        affinity = getattr(os, "sched_getaffinity", None)  # Not on macOS or Windows.
        cores = len(affinity(0)) if affinity else os.cpu_count() or 1
        n_jobs = cores + 1 + (n_jobs or -1)
    return max(1, min(n_jobs, most))


def map_in_threads(
    function: Callable[[Any], Result], items: Iterable[Any], n_threads: int
) -> Generator[Result, None, None]:
    """The results in order. Closing the generator drops the items that have not started.

    A KeyboardInterrupt inside an executor, or inside `Thread.start`, can leave a lock held, and a
    thread then hangs for good. Starting a bare thread is atomic, as are the operations of a deque
    and of a SimpleQueue. The threads end with the call, so a fork finds nothing left behind.
    """
    if n_threads == 1:
        yield from map(function, items)
        return
    waiting = deque(enumerate(items))
    finished: SimpleQueue[tuple[int, Result | BaseException]] = SimpleQueue()
    ended: SimpleQueue[None] = SimpleQueue()

    def work() -> None:
        while True:
            try:
                index, item = waiting.popleft()
            except IndexError:
                return ended.put(None)
            try:
                finished.put((index, function(item)))
            except BaseException as error:
                finished.put((index, error))

    n_items, n_started = len(waiting), 0
    arrived: dict[int, Result | BaseException] = {}
    try:
        for _ in range(n_threads):
            start_new_thread(copy_context().run, (work,))
            n_started += 1
        for index in range(n_items):
            while index not in arrived:
                arrived.update([finished.get()])
            if isinstance(result := arrived.pop(index), BaseException):
                raise result
            yield result
    finally:
        waiting.clear()
        for _ in range(n_started):
            ended.get()
