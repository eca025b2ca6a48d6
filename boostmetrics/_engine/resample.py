"""The kernels of one bootstrap resample."""

import numpy as np

from .._types import Array
from .jit import kernel


@kernel(n_outputs=1)
def count_draws(draws: Array, times_drawn: Array) -> None:
    """`np.bincount` into float32, which the search takes as weights without a copy."""
    for unit in range(len(times_drawn)):
        times_drawn[unit] = 0
    for draw in draws:
        times_drawn[draw] += np.float32(1)


@kernel()
def count_left_out(
    scores: Array, labels: Array, weights: Array | None, times_drawn: Array, threshold: float
) -> tuple[float, float, float, float]:
    """tp, fp, fn and tn of the rows that were never drawn."""
    # Integers without weights, so that the loop vectorises.
    tp = fp = fn = tn = 0 if weights is None else 0.0
    for row in range(len(scores)):
        left_out = times_drawn[row] == 0
        flagged, positive = scores[row] >= threshold, labels[row] > 0
        weight = 1 if weights is None else weights[row]
        tp += weight * (left_out & flagged & positive)
        fp += weight * (left_out & flagged & (not positive))
        fn += weight * (left_out & (not flagged) & positive)
        tn += weight * (left_out & (not flagged) & (not positive))
    return tp, fp, fn, tn
