"""Which round of a training is the best."""

from collections import deque
from statistics import fmean

from .._engine.objective import ROUNDING
from .._tuned import Tuned

_SMOOTH_ROUNDS = 10


class Stopper:
    """A round can become the best only when it is added, so a model can be copied just then."""

    def __init__(self, smooth: bool, min_delta: float = 0.0) -> None:
        self.best_index, self._n_rounds, self._min_delta = 0, 0, min_delta
        self._recent: deque[float] = deque(maxlen=_SMOOTH_ROUNDS if smooth else 1)
        self._best: float | None = None

    def add(self, tuned: Tuned) -> None:
        self._n_rounds += 1
        if not tuned.met_limits:
            return
        self._recent.append(tuned.merit)
        merit, best = fmean(self._recent), self._best
        # A round that is better by rounding alone is equal, and the earliest of equal rounds wins.
        if best is None or merit > best + 2 * ROUNDING * abs(best) + self._min_delta:
            self._best, self.best_index = merit, self._n_rounds - 1

    @property
    def rounds_since_best(self) -> int:
        return self._n_rounds - 1 - self.best_index
