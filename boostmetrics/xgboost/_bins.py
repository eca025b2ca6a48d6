"""Whether a validation set that exists only as bins was scored as its rows would be.

A `QuantileDMatrix` keeps the bin of each value. That is enough for a tree that splits only at the
bins' edges, as one does that was grown on those bins.
"""

import numpy as np
import xgboost as xgb

from .._core.warnings import warn
from .._serving.rule import RETUNE
from ._booster import forest_of, has_categories, model_of, numeric_splits


def is_binned(rows: xgb.DMatrix | None) -> bool:
    # The one on disk came with XGBoost 3.0, and is no subclass of the other.
    on_disk = getattr(xgb, "ExtMemQuantileDMatrix", ())
    return isinstance(rows, (xgb.QuantileDMatrix, on_disk))


def warn_if_binned(booster: xgb.Booster, rows: xgb.DMatrix) -> None:
    if cause := _cause_in(booster, rows):
        warn(
            f"The validation set is a QuantileDMatrix, which XGBoost scores from bins, and "
            f"{cause}. So predict may not repeat the logged counts. Pass the validation set as a "
            f"plain DMatrix. {RETUNE}"
        )


def _cause_in(booster: xgb.Booster, rows: xgb.DMatrix) -> str | None:
    starts, flat = rows.get_quantile_cut()
    edges = [set(part.tolist()) for part in np.split(flat, starts[1:-1].astype(int))]
    forest = forest_of(model_of(booster))
    for column, value in numeric_splits(forest["trees"]):
        # A split beyond all the edges only sets the missing values apart.
        if value not in edges[column] and value > min(edges[column], default=value):
            return "the model splits inside them, as one grown on other bins does"
    n_levels = np.diff(forest["cats"]["feature_segments"]) if has_categories(booster) else ()
    if any(n > len(own) for n, own in zip(n_levels, edges, strict=False)):
        return (
            "the training rows lack a categorical column's last level, which then has no bin "
            "(cat.remove_unused_categories drops it)"
        )
    return None
