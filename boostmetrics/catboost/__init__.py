"""For CatBoost: a drop-in classifier, a metric at the tuned threshold, a callback, and serving."""

from .._core.names import serve_old_pickles as _serve_old_pickles
from .._core.optional import needing as _needing

with _needing("catboost", "boostmetrics.catboost", "catboost"):
    import catboost as _catboost  # noqa: F401

from ._classifier import CatBoostClassifier
from ._logger import ThresholdLogger
from ._metric import MCCMetric, ThresholdMetric, mcc_eval
from ._serve import attach, bake, operating_point, predict

__all__ = [
    "CatBoostClassifier",
    "MCCMetric",
    "ThresholdLogger",
    "ThresholdMetric",
    "attach",
    "bake",
    "mcc_eval",
    "operating_point",
    "predict",
]

_serve_old_pickles(__name__)
