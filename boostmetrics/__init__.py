"""Fast, exact decision thresholds, with early stopping, for XGBoost, LightGBM and CatBoost."""

from ._assessment import Assessment, assess_threshold
from ._curve import ThresholdCurve, threshold_curve
from ._engine.search import warm_up
from ._objectives import Cost, FBeta
from ._point import OperatingPoint, mcc
from ._snippet import eval_mcc
from ._threshold import at_threshold, best_threshold

__all__ = [
    "Assessment",
    "Cost",
    "FBeta",
    "OperatingPoint",
    "ThresholdCurve",
    "assess_threshold",
    "at_threshold",
    "best_threshold",
    "eval_mcc",
    "mcc",
    "threshold_curve",
    "warm_up",
]
