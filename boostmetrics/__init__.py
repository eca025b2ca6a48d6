"""Fast, exact decision thresholds, with early stopping, for XGBoost, LightGBM and CatBoost."""

from ._core.cost_matrix import CostMatrix
from ._core.definitions import Cost, FBeta
from ._core.figures import mcc
from ._core.multiclass_point import MulticlassPoint
from ._core.names import serve_old_pickles as _serve_old_pickles
from ._core.point import OperatingPoint
from ._core.warnings import ThresholdWarning
from ._engine.search import warm_up
from ._evaluation.assessment import Assessment, assess_threshold
from ._evaluation.results import Comparison, Evaluation
from ._evaluation.review import compare, evaluate
from ._snippet import eval_mcc
from ._thresholds.binary import at_threshold, best_threshold
from ._thresholds.curve import ThresholdCurve, threshold_curve
from ._thresholds.multiclass import best_class_thresholds

__version__ = "0.5.0"

__all__ = [
    "Assessment",
    "Comparison",
    "Cost",
    "CostMatrix",
    "Evaluation",
    "FBeta",
    "MulticlassPoint",
    "OperatingPoint",
    "ThresholdCurve",
    "ThresholdWarning",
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

_serve_old_pickles(__name__)
