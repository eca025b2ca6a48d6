"""The exact best-MCC threshold, with early stopping for XGBoost and LightGBM."""

from ._point import OperatingPoint, mcc
from ._threshold import at_threshold, best_threshold

__all__ = [
    "OperatingPoint",
    "at_threshold",
    "best_threshold",
    "mcc",
]
