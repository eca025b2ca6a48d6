"""A classifier whose own `predict` uses a tuned threshold, and a scorer, for scikit-learn."""

from .._core.optional import needing as _needing

with _needing("sklearn", "boostmetrics.sklearn", "sklearn"):
    import sklearn as _sklearn  # noqa: F401

from ._classifier import ThresholdClassifier
from ._scorer import threshold_scorer

__all__ = ["ThresholdClassifier", "threshold_scorer"]
