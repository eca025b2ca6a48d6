"""A long run of tasks in a thread pool, which Ctrl-C can stop at any moment."""

from collections.abc import Callable, Collection, Generator
from concurrent.futures import ThreadPoolExecutor
from queue import SimpleQueue
from threading import Thread
from typing import Any, TypeVar

Result = TypeVar("Result")


def interruptible_map(
    function: Callable[[Any], Result], items: Collection[Any], n_threads: int
) -> Generator[Result, None, None]:
    """The results in order. Closing the generator drops the items that have not started.

    A KeyboardInterrupt inside an executor's `submit` or `result` can leave one of its locks held,
    and its workers then hang for good. Only the main thread is interrupted, so another thread
    drives the pool, and the caller waits on a SimpleQueue, whose operations are atomic.
    """
    if n_threads == 1:
        yield from map(function, items)
        return
    finished: SimpleQueue[Result | BaseException] = SimpleQueue()
    is_wanted = True

    def drive() -> None:
        pool = ThreadPoolExecutor(n_threads)
        try:
            for result in pool.map(function, items):
                if not is_wanted:
                    break
                finished.put(result)
        except BaseException as error:
            finished.put(error)
        finally:
            pool.shutdown(cancel_futures=True)

    # A daemon, since an interrupt inside `start` can leave it stuck before it runs.
    driver = Thread(target=drive, daemon=True)
    try:
        driver.start()
        for _ in items:
            if isinstance(result := finished.get(), BaseException):
                raise result
            yield result
    finally:
        is_wanted = False
        if driver.is_alive():
            driver.join()
