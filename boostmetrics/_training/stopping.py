"""Which round of a training is the best."""

import math
from collections import deque
from statistics import fmean

from .._choosing.tuned import Tuned
from .._engine.objective import ROUNDING

_SMOOTH_ROUNDS = 20
# A round whose own merit is this far below the highest mean is not noise: it has diverged.
_COLLAPSE = 0.05


class Stopper:
    """A round can become the best only when it is added, so a model can be copied just then.

    With `smooth`, a round is judged by the mean merit of the stretch of rounds that it ends.
    Until a round meets the limits, the latest is the best, so no patience is used up.
    """

    def __init__(self, smooth: bool, min_delta: float = 0.0) -> None:
        self.best_index, self._n_rounds, self._min_delta = 0, 0, min_delta
        self._stretch = _SMOOTH_ROUNDS if smooth else 1
        self._recent: deque[float] = deque(maxlen=self._stretch)
        self._best = self._highest = -math.inf

    def add(self, tuned: Tuned) -> None:
        self._n_rounds += 1
        if not tuned.met_limits:
            if not self._recent:
                self.best_index = self._n_rounds - 1
            return
        # A mean of fewer rounds is noisier and would win by luck, so it gives way to the next.
        is_first_stretch = len(self._recent) < self._stretch
        self._recent.append(tuned.merit)
        merit, best = fmean(self._recent), self._best
        self._highest = max(self._highest, merit)
        if tuned.merit < self._highest - _COLLAPSE:
            return
        # A round that is better by rounding alone is equal, and the earliest of equal rounds wins.
        if is_first_stretch or merit > best + 2 * ROUNDING * abs(best) + self._min_delta:
            self._best, self.best_index = merit, self._n_rounds - 1

    @property
    def rounds_since_best(self) -> int:
        return self._n_rounds - 1 - self.best_index
