"""How good decisions and thresholds are on new rows, with intervals."""

from .assessment import Assessment, assess_threshold
from .results import Comparison, Evaluation
from .review import compare, evaluate

__all__ = ["Assessment", "Comparison", "Evaluation", "assess_threshold", "compare", "evaluate"]
