"""Whether a number that a user's function logs is our metric's value in another form.

The function may negate, scale or round our value. It may also just print it, and log a loss.
"""

import numpy as np

from .._types import Array

_LOG_PRECISION = 1e-6  # XGBoost may round what it logs to six decimals.


def slope_between(ours: Array, logged: Array) -> float | None:
    """How the logged value moves with ours, given each in two rounds. None if it does not.

    Any two points lie on a line. But a person writes one with short numbers, such as `1 - x` or
    `100 * x`, and an unrelated number lands on such a line about once in 10,000 times.
    """
    if ours[0] == ours[1]:
        return None
    slope = float(f"{(logged[1] - logged[0]) / (ours[1] - ours[0]):.2g}")
    intercept = np.round(logged[0] - slope * ours[0], 2)
    if np.allclose(logged, slope * ours + intercept, rtol=1e-7, atol=_LOG_PRECISION):
        return slope
    rounded = (np.round(scale * ours, digits) for scale in (1, 100) for digits in range(1, 6))
    return 1.0 if any(np.allclose(logged, each, rtol=1e-7) for each in rounded) else None


def rises_with(ours: Array, logged: Array) -> bool:
    """Whether both put the rounds in the same order. Fewer than four values could by chance."""
    values, ranks = np.unique(ours, return_inverse=True)
    return len(values) >= 4 and np.array_equal(ranks, np.unique(logged, return_inverse=True)[1])
