"""A classifier whose own `predict` uses a tuned threshold, and a scorer, for scikit-learn."""

from .._optional import require as _require

_require("sklearn", "boostmetrics.sklearn", "sklearn")

from ._classifier import ThresholdClassifier  # noqa: E402
from ._scorer import threshold_scorer  # noqa: E402

__all__ = ["ThresholdClassifier", "threshold_scorer"]
