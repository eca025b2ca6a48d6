"""Warning at the user's own line."""

import inspect
import warnings

_LIBRARIES = {"boostmetrics", "catboost", "lightgbm", "sklearn", "xgboost"}


class ThresholdWarning(UserWarning):
    """The class of all of boostmetrics' warnings.

    Examples
    --------
    >>> import warnings
    >>> from boostmetrics import best_threshold
    >>> with warnings.catch_warnings():
    ...     warnings.simplefilter("ignore", ThresholdWarning)
    ...     best_threshold([0, 0], [0.1, 0.2]).mcc
    0.0
    """


def warn(message: str | None) -> None:
    """Nothing if there is no message. Python warns once a line, so the line must be the user's."""
    if message is None:
        return
    frame, level = inspect.currentframe(), 1
    while frame and frame.f_globals.get("__name__", "").partition(".")[0] in _LIBRARIES:
        frame, level = frame.f_back, level + 1
    warnings.warn(message, ThresholdWarning, stacklevel=level)
