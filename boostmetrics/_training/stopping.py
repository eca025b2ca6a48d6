"""Which round of a training is the best, and whether the training still makes progress."""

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
_LOSS_ROUNDING = 1e-6  # It is worked out in single precision.
_NO_LOSS = Loss(0.0, None)  # Of a kind of its own, so it is never compared with a real one.


class Stopper:
    """A round can become the best only when it is added, so a model can be copied just then.

    With `smooth`, a round is judged by the mean merit of the latest rounds, minus twice its own
    loss. The merit alone is noisy: it stalls while a slow model still learns, and lags when a quick
    one overfits. Until a round meets the limits, the latest is the best, so patience waits.

    The exact merit is a step function, which can stall for many rounds in a slow model. So a round
    with a new lowest loss counts as progress too, unless the merit is already the highest possible.
    """

    def __init__(self, smooth: bool, min_delta: float = 0.0) -> None:
        self.best_index, self._n_rounds, self._min_delta = 0, 0, min_delta
        self._recent: deque[float] = deque(maxlen=_SMOOTH_ROUNDS if smooth else 1)
        self._best_merit = self._highest_merit = -math.inf
        self._best_loss, self._loss_weight = _NO_LOSS, _LOSS_WEIGHT if smooth else 0.0
        self.progress_index, self._lowest_loss = 0, Loss(math.inf, False)
        self.rating = math.nan  # What the latest round was judged by. NaN if it missed the limits.

    def add(self, tuned: Tuned) -> None:
        self._n_rounds += 1
        if not tuned.met_limits:
            self.rating = math.nan
            if not self._recent:
                self.best_index = self.progress_index = self._n_rounds - 1
            return
        self._recent.append(tuned.merit)
        merit, loss = fmean(self._recent), tuned.loss or _NO_LOSS
        self.rating = merit - self._loss_weight * loss.value
        self._highest_merit = max(self._highest_merit, merit)
        gain = merit - self._best_merit
        if loss.of_margins == self._best_loss.of_margins:
            gain += self._loss_weight * (self._best_loss.value - loss.value)
        # A round that is better by rounding alone is equal, and the earliest of equal rounds wins.
        is_better = gain > 2 * ROUNDING * abs(merit) + self._min_delta
        if is_better and tuned.merit >= self._highest_merit - _COLLAPSE:
            self.best_index, self._best_merit, self._best_loss = self._n_rounds - 1, merit, loss
        if self._is_lowest(loss) and self._best_merit < 1 - ROUNDING:
            self.progress_index = self._n_rounds - 1
        self.progress_index = max(self.progress_index, self.best_index)

    def _is_lowest(self, loss: Loss) -> bool:
        lowest = self._lowest_loss
        is_lower = loss.value < lowest.value - _LOSS_ROUNDING - self._min_delta
        if is_lower or loss.of_margins != lowest.of_margins:
            self._lowest_loss = loss
        return is_lower and loss.of_margins == lowest.of_margins

    @property
    def rounds_without_progress(self) -> int:
        return self._n_rounds - 1 - self.progress_index
