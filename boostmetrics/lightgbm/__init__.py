"""Best-threshold MCC for LightGBM: a metric, a callback, and predictions at the tuned threshold."""

from .._optional import require as _require

_require("lightgbm", "boostmetrics.lightgbm", "lightgbm")

from ._logger import ThresholdLogger  # noqa: E402
from ._metric import MCCMetric, mcc_eval  # noqa: E402
from ._model import operating_point, predict  # noqa: E402

__all__ = ["MCCMetric", "ThresholdLogger", "mcc_eval", "operating_point", "predict"]
