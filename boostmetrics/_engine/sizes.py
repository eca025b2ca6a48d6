"""How many rows each class has, which tells smoothing how noisy the values are."""

from typing import NamedTuple

import numpy as np

from .rows import Combine, Rows


class ClassSizes(NamedTuple):
    pos: float
    neg: float


def class_sizes(rows: Rows, combine: Combine | None) -> ClassSizes:
    """With weights, Kish's effective sizes: as many equal rows would give as steady a mean.

    The rows have not been checked yet, so bad ones must give some size and not an error.
    """
    is_positive = rows.labels == 1
    if rows.weights is None:
        n_pos = np.count_nonzero(is_positive)
        sizes = ClassSizes(float(n_pos), float(len(is_positive) - n_pos))
        return ClassSizes(*combine(np.array(sizes), "sum").tolist()) if combine else sizes
    with np.errstate(all="ignore"):
        classes = rows.weights.compress(is_positive), rows.weights * ~is_positive
        heaviest = np.array([weights.max(initial=0) for weights in classes], np.float64)
        heaviest = combine(np.nan_to_num(heaviest), "max") if combine else heaviest
        # Relative to the heaviest, so that the squares neither overflow nor vanish.
        scaled = [
            np.divide(*pair, dtype=np.float64) for pair in zip(classes, heaviest, strict=True)
        ]
        sums = np.array([[weights.sum(), np.einsum("i,i", weights, weights)] for weights in scaled])
        totals, squares = (combine(sums, "sum") if combine else sums).T
        return ClassSizes(*np.nan_to_num(totals * totals / squares, posinf=0).tolist())
