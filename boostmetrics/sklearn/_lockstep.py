"""Running several trainings a round at a time.

Pooling the folds' scores needs every fold at the same round, but a host's `fit` owns its loop. So
each training gets a thread, which its callback parks after every round. The threads are for
pausing: no more of them run at once than the caller asks.
"""

from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any, cast

from .._types import Array
from ._hosts import AfterRound

Train = Callable[[AfterRound], Any]


class Training:
    def __init__(self, train: Train, pool: ThreadPoolExecutor) -> None:
        self.n_rounds = 0
        self._orders: SimpleQueue[bool] = SimpleQueue()
        self._reports: SimpleQueue[Array | Future[Any] | None] = SimpleQueue()
        self._model = pool.submit(lambda: self._orders.get() and train(self._after_round))
        self._model.add_done_callback(self._reports.put)

    def _after_round(self, scores: Array | None) -> bool:
        self.n_rounds += 1
        self._reports.put(scores)
        return self._orders.get()

    def resume(self) -> None:
        self._orders.put(True)

    def stop(self) -> None:
        self._orders.put(False)

    def wait(self) -> Array | None:
        """The scores of the round, valid until the next one. None if the training has ended."""
        report = self._reports.get()
        if isinstance(report, Future):
            report.result()  # Raises what the training raised.
            return None
        return report

    def finish(self) -> Any:
        """Stop, and return the model."""
        self.stop()
        return self._model.result()


@contextmanager
def parked(trains: Sequence[Train]) -> Iterator[list[Training]]:
    """The trainings, before their first round. An error or Ctrl-C in the block ends them all."""
    trainings: list[Training] = []
    with ThreadPoolExecutor(len(trains), thread_name_prefix="boostmetrics-fold") as pool:
        try:
            trainings.extend(Training(train, pool) for train in trains)
            yield trainings
        finally:
            for training in trainings:
                training.stop()


def rounds_of(trainings: Sequence[Training], n_at_once: int) -> Iterator[list[Array]]:
    """Each round's scores from all trainings, until one of them ends."""
    while True:
        scores: list[Array | None] = []
        for start in range(0, len(trainings), n_at_once):
            running = trainings[start : start + n_at_once]
            for training in running:
                training.resume()
            scores += [training.wait() for training in running]
        if any(part is None for part in scores):
            return
        yield cast(list[Array], scores)
