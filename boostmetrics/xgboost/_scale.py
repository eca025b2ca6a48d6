"""Finding out which scores the metric was given, since XGBoost tells neither it nor a callback.

They are margins under a custom objective and under `feval=`, and include any `base_margin`.
"""

from typing import NamedTuple

import numpy as np
import xgboost as xgb

from .._core.scores import sample_of
from .._training.mailbox import Reading
from .._training.metric import altered_scores_error
from ._booster import Kind


class Scale(NamedTuple):
    margin: bool = False
    offset: bool = False


def scale_of(booster: xgb.Booster, reading: Reading, rows: xgb.DMatrix | None, kind: Kind) -> Scale:
    """What the first round's reading proves. False also stands for "not known"."""
    if rows is None or len(reading.glimpse) == 0:
        return Scale()
    offset = rows.get_base_margin().size > 0
    for margin in False, True:  # Both predictions come from the booster's cache.
        if np.array_equal(sample_of(booster.predict(rows, output_margin=margin)), reading.glimpse):
            return Scale(margin or kind.objective == "binary:logitraw", offset)
    if reading.source() is rows:
        raise altered_scores_error()
    # An estimator's metric may be wrapped in a sigmoid. Then `predict` refuses the estimator.
    return Scale(offset=offset)


def shows_margins(reading: Reading, kind: Kind) -> bool:
    """Only where the objective gives probabilities does a score outside [0, 1] prove it."""
    outside = (reading.glimpse < 0) | (reading.glimpse > 1)
    return kind.gives_probabilities and bool(outside.any())
