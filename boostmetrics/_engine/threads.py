"""Running tasks in threads."""

import os
from collections import deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Future, ThreadPoolExecutor
from typing import TypeVar

Item = TypeVar("Item")
Result = TypeVar("Result")

_AHEAD = 4  # Items submitted for each thread, so that one slow item leaves no thread idle.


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
    function: Callable[[Item], Result], items: Iterable[Item], n_threads: int
) -> Generator[Result, None, None]:
    """The results in order. Closing the generator drops the items that have not started."""
    if n_threads == 1:
        yield from map(function, items)
        return
    pool = ThreadPoolExecutor(n_threads)  # It ends with the call, so a fork finds no thread.
    try:
        # `pool.map` would first submit every item, and Ctrl-C can get lost in so much allocating.
        waiting: deque[Future[Result]] = deque()
        for item in items:
            waiting.append(pool.submit(function, item))
            if len(waiting) > _AHEAD * n_threads:
                yield waiting.popleft().result()
        yield from (each.result() for each in waiting)
    finally:
        pool.shutdown(cancel_futures=True)
