"""Which round of a training is the best."""

import math
from collections import deque
from statistics import fmean

from .._engine.objective import ROUNDING
from .._thresholds.tuned import Tuned
from .brier import Loss

_SMOOTH_ROUNDS = 20
# A round whose own merit is this far below the highest mean is not noise: it has diverged.
_COLLAPSE = 0.05
_LOSS_WEIGHT = 2.0
_NO_LOSS = Loss(0.0, False)


class Stopper:
    """A round can become the best only when it is added, so a model can be copied just then.

    With `smooth`, a round is judged by the mean merit of the latest rounds, minus twice its own
    loss. The merit alone is noisy: it stalls while a slow model still learns, and lags when a quick
    one overfits. Until a round meets the limits, the latest is the best, so patience waits.
    """

    def __init__(self, smooth: bool, min_delta: float = 0.0) -> None:
        self.best_index, self._n_rounds, self._min_delta = 0, 0, min_delta
        self._recent: deque[float] = deque(maxlen=_SMOOTH_ROUNDS if smooth else 1)
        self._best_merit = self._highest_merit = -math.inf
        self._best_loss = _NO_LOSS

    def add(self, tuned: Tuned) -> None:
        self._n_rounds += 1
        if not tuned.met_limits:
            if not self._recent:
                self.best_index = self._n_rounds - 1
            return
        self._recent.append(tuned.merit)
        merit, loss = fmean(self._recent), tuned.loss or _NO_LOSS
        self._highest_merit = max(self._highest_merit, merit)
        gain = merit - self._best_merit
        if loss.of_margins == self._best_loss.of_margins:
            gain += _LOSS_WEIGHT * (self._best_loss.value - loss.value)
        # A round that is better by rounding alone is equal, and the earliest of equal rounds wins.
        is_better = gain > 2 * ROUNDING * abs(merit) + self._min_delta
        if is_better and tuned.merit >= self._highest_merit - _COLLAPSE:
            self.best_index, self._best_merit, self._best_loss = self._n_rounds - 1, merit, loss

    @property
    def rounds_since_best(self) -> int:
        return self._n_rounds - 1 - self.best_index
