"""The two passes of a binary Brier score over many rows without weights, as kernels.

Each row is worked out in single precision, as NumPy's tier does. The sums are kept in many lanes,
which lets the loops be vectorised without reordering any addition.
"""

import numpy as np

from .._types import Array
from . import constants, tiers
from .jit import kernel
from .rows import Rows, label_type, ready

TINY = np.float32(1e-30)
_N_LANES = 512


def kernels_suit(rows: Rows) -> bool:
    if rows.weights is not None or rows.scores.ndim > 1:
        return False
    return len(rows.scores) >= constants.MIN_ROWS_TO_NARROW and tiers.kernels_serve(rows)


def totals(rows: Rows) -> tuple[float, float, bool]:
    """The number of positives, the sum of the scores, and whether any lies outside [0, 1]."""
    lanes = np.zeros(_N_LANES)
    n_positives, n_outside = _add_scores(*_ready(rows), lanes)
    return float(n_positives), float(lanes.sum()), n_outside > 0


def squared_error(rows: Rows, ratio: float) -> float:
    """That of the probabilities whose odds are divided by `ratio`."""
    lanes = np.zeros(_N_LANES)
    _add_errors(*_ready(rows), np.float32(ratio), lanes)
    return float(lanes.sum())


def _ready(rows: Rows) -> tuple[Array, Array]:
    return ready(rows.scores), ready(rows.labels, label_type(rows.labels.dtype))


@kernel(n_outputs=1)
def _add_scores(scores: Array, labels: Array, lanes: Array) -> tuple[int, int]:
    n_positives = n_outside = 0
    for start in range(0, len(scores), _N_LANES):
        own, truth = scores[start : start + _N_LANES], labels[start:]
        for lane in range(len(own)):
            score = np.float32(own[lane])
            lanes[lane] += score
            n_positives += truth[lane] > 0
            n_outside += int((score < 0) | (score > 1))
    return n_positives, n_outside


@kernel(n_outputs=1)
def _add_errors(scores: Array, labels: Array, ratio: np.float32, lanes: Array) -> None:
    for start in range(0, len(scores), _N_LANES):
        own, truth = scores[start : start + _N_LANES], labels[start:]
        for lane in range(len(own)):
            score = np.float32(own[lane])
            scaled = score / ((np.float32(1) - score) * ratio + score + TINY)
            error = scaled - np.float32(truth[lane] > 0)
            lanes[lane] += error * error
