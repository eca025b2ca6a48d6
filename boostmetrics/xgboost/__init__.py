"""For XGBoost: a drop-in classifier, a metric at the tuned threshold, a callback, and serving."""

from typing import TYPE_CHECKING

from .._core.names import serve_old_pickles as _serve_old_pickles
from .._core.optional import needing as _needing

with _needing("xgboost", "boostmetrics.xgboost", "xgboost"):
    import xgboost as _xgboost  # noqa: F401

from ._logger import ThresholdLogger
from ._metric import MCCMetric, ThresholdMetric, mcc_eval
from ._serve import attach, bake, operating_point, predict

if TYPE_CHECKING:
    from ._classifier import XGBClassifier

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


def __getattr__(name: str) -> object:
    """The classifier imports scikit-learn, which takes a second that `xgb.train` does not need."""
    if name == "XGBClassifier":
        from ._classifier import XGBClassifier

        return XGBClassifier
    raise AttributeError(f"module {__name__!r} has no attribute {name!r}")


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
