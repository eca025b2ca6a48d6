"""Offsets: a `base_margin`, an `init_score` or a `baseline`, on top of which trees are fitted."""

from typing import Any

import numpy as np


def varies_by_row(offsets: Any) -> bool:
    """If so, scores that lack it lack part of the model. One for all rows only shifts the scores.

    It takes None, or one entry or row for each training row.
    """
    if offsets is None or not np.size(offsets):
        return False
    return bool(np.ptp(np.asarray(offsets), axis=0).any())
