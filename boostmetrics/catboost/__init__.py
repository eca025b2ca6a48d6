"""For CatBoost: a metric at the tuned threshold, a callback, and predictions at that threshold."""

from .._optional import require as _require

_require("catboost", "boostmetrics.catboost", "catboost")

from ._bake import bake  # noqa: E402
from ._logger import ThresholdLogger  # noqa: E402
from ._metric import MCCMetric, ThresholdMetric, mcc_eval  # noqa: E402
from ._model import attach, operating_point, predict  # noqa: E402

__all__ = [
    "MCCMetric",
    "ThresholdLogger",
    "ThresholdMetric",
    "attach",
    "bake",
    "mcc_eval",
    "operating_point",
    "predict",
]
