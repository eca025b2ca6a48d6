"""For XGBoost: a drop-in classifier, a metric at the tuned threshold, a callback, and serving."""

from .._core.names import serve_old_pickles as _serve_old_pickles
from .._core.optional import needing as _needing

with _needing("xgboost", "boostmetrics.xgboost", "xgboost"):
    import xgboost as _xgboost  # noqa: F401

from ._classifier import XGBClassifier
from ._logger import ThresholdLogger
from ._metric import MCCMetric, ThresholdMetric, mcc_eval
from ._serve import attach, bake, operating_point, predict

__all__ = [
    "MCCMetric",
    "ThresholdLogger",
    "ThresholdMetric",
    "XGBClassifier",
    "attach",
    "bake",
    "mcc_eval",
    "operating_point",
    "predict",
]

_serve_old_pickles(__name__)
