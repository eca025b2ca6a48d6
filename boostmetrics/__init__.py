"""Fast, exact decision thresholds, with early stopping, for XGBoost, LightGBM and CatBoost."""

from ._assessment import Assessment, assess_threshold
from ._class_thresholds import best_class_thresholds
from ._curve import ThresholdCurve, threshold_curve
from ._engine.search import warm_up
from ._evaluation import Comparison, Evaluation, compare, evaluate
from ._multiclass_point import MulticlassPoint
from ._objectives import Cost, FBeta
from ._point import OperatingPoint, mcc
from ._snippet import eval_mcc
from ._threshold import at_threshold, best_threshold

__all__ = [
    "Assessment",
    "Comparison",
    "Cost",
    "Evaluation",
    "FBeta",
    "MulticlassPoint",
    "OperatingPoint",
    "ThresholdCurve",
    "assess_threshold",
    "at_threshold",
    "best_class_thresholds",
    "best_threshold",
    "compare",
    "eval_mcc",
    "evaluate",
    "mcc",
    "threshold_curve",
    "warm_up",
]
