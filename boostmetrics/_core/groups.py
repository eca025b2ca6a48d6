"""How much less rows tell when they come in groups, such as customers or days."""

import math

import numpy as np
from numpy.typing import ArrayLike

from .._types import Array
from .categories import factorize_whole


def read_groups(groups: ArrayLike, n_rows: int) -> Array:
    """Each row's group, as a number."""
    return factorize_whole(groups, "groups", n_rows)[1]


def groups_needed(confidence: float) -> int:
    """Enough to tell their spread: 25 at 95%, and 125 at 99%."""
    return max(math.ceil(1.25 / (1 - confidence) - 1e-9), 10)


def too_few(n_groups: int, confidence: float) -> str | None:
    """A warning, unless there are enough groups."""
    if n_groups >= (needed := groups_needed(confidence)):
        return None
    return (
        f"There are only {n_groups} groups to go by, and a confidence of {confidence:g} needs "
        f"about {needed}. The result is less sure than it claims. Use more groups."
    )


def jackknife_variance(left_out: Array, tail: float) -> float:
    """A figure's variance, from its values with each group left out in turn.

    Few groups, or a few that matter most, tell the variance only roughly. So it is raised as
    Student's t exceeds the normal quantile that has the share `tail` above it.
    """
    from scipy.special import ndtri, stdtrit

    left_out = left_out[np.isfinite(left_out)]
    n_groups = len(left_out)
    if n_groups < 2:
        return math.inf
    squares = (left_out - left_out.mean()) ** 2
    if not squares.any():
        return 0.0
    # Satterthwaite's degrees of freedom.
    unevenness = np.var(squares / squares.sum()) * n_groups
    freedom = max(min(2 / max(unevenness, 1e-12), n_groups - 1), 1)
    ratio = stdtrit(freedom, tail) / ndtri(tail)
    return float(squares.sum() * (n_groups - 1) / n_groups * ratio**2)
