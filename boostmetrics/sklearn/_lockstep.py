"""Running several trainings a round at a time.

Pooling the folds' scores needs every fold at the same round, but a host's `fit` owns its loop. So
each training gets a thread, which its callback parks after every round. The threads are for
pausing: no more of them run at once than the caller asks.
"""

from collections.abc import Callable, Iterable, Iterator
from contextvars import copy_context
from queue import SimpleQueue
from threading import Thread
from typing import Any, cast

import sklearn
from threadpoolctl import ThreadpoolController

from .._training.trainer import AfterRound, Settings
from .._types import Array

Train = Callable[[AfterRound], Any]


class Training:
    def __init__(self, train: Train) -> None:
        self.n_rounds = 0
        self.model: Any = None  # Once the thread has ended.
        self.error: BaseException | None = None
        self.orders: SimpleQueue[bool] = SimpleQueue()  # Whether to run another round.
        self._reports: SimpleQueue[Array | None] = SimpleQueue()
        self.thread = Thread(target=copy_context().run, args=(self._run, train))

    def _run(self, train: Train) -> None:
        try:
            self.model = train(self._after_round)
        except BaseException as error:
            self.error = error
        self._reports.put(None)

    def _after_round(self, scores: Array | None) -> bool:
        self.n_rounds += 1
        self._reports.put(scores)
        return self.orders.get()

    def wait(self) -> Array | None:
        """The scores of the round, valid until the next one. None if the training has ended."""
        scores = self._reports.get()
        if self.error:
            raise self.error
        return scores


class Lockstep:
    """Leaving the block, also by an error or Ctrl-C, ends all the trainings."""

    def __init__(self, hosts_settings: Settings) -> None:
        self.trainings: list[Training] = []
        # All three kinds of settings are local to a thread.
        self._hosts_settings, self._config = hosts_settings, sklearn.get_config()
        openmp = ThreadpoolController().select(user_api="openmp").lib_controllers
        self._thread_limits = [(library, library.num_threads) for library in openmp]

    def __enter__(self) -> "Lockstep":
        return self

    def __exit__(self, kind: object, *_: object) -> None:
        for training in self.trainings:
            training.orders.put(False)
        for training in self.trainings:
            if training.thread.ident:
                training.thread.join()
        for training in self.trainings:
            if training.error and kind is None:
                raise training.error

    def rounds(self, groups: Iterable[Iterable[Train]]) -> Iterator[list[Array]]:
        """Each round's scores from all trainings, until one ends. A group runs at once."""
        teams, scores = [], []
        for trains in groups:
            teams.append([self._start(train) for train in trains])
            scores += [training.wait() for training in teams[-1]]
        while all(part is not None for part in scores):
            yield cast(list[Array], scores)
            scores = []
            for team in teams:
                for training in team:
                    training.orders.put(True)
                scores += [training.wait() for training in team]

    def _start(self, train: Train) -> Training:
        def with_callers_settings(after_round: AfterRound) -> Any:
            for library, n_threads in self._thread_limits:
                library.set_num_threads(n_threads)
            with sklearn.config_context(**self._config), self._hosts_settings():
                return train(after_round)

        self.trainings.append(Training(with_callers_settings))
        self.trainings[-1].thread.start()
        return self.trainings[-1]
