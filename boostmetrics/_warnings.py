"""Warning at the user's own line."""

import inspect
import warnings

_LIBRARIES = {"boostmetrics", "catboost", "lightgbm", "sklearn", "xgboost"}


def warn(message: str) -> None:
    """Python shows a warning once for each line, so that line must be the caller's."""
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, stacklevel=level)
