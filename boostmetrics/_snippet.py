"""The call that users of the well-known Kaggle snippet already have."""

import numpy as np
from numpy.typing import ArrayLike

from ._thresholds.binary import best_threshold
from ._thresholds.curve import threshold_curve
from ._training.stack import call_from
from ._types import Array


def eval_mcc(
    y_true: ArrayLike, y_prob: ArrayLike, show: bool = False
) -> float | tuple[float, float, Array]:
    """The best MCC over all thresholds.

    The idea and the signature come from CPMP's Kaggle notebook, which built on Anokas's script.

    Parameters
    ----------
    y_true, y_prob : array-like
        Labels and scores, as in `best_threshold`.
    show : bool
        Also show a figure of MCC against the threshold. This needs matplotlib.

    Returns
    -------
    float, or with `show` the tuple ``(threshold, mcc, y_pred)``

    Examples
    --------
    >>> eval_mcc([0, 0, 1, 1], [0.1, 0.2, 0.3, 0.4])
    1.0
    """
    if not show:
        value = best_threshold(y_true, y_prob).mcc
        if call_from("xgboost").frames:  # This may be its metric, or what its metric logs.
            from .xgboost._frames import metric_call
            from .xgboost._metric import steer_stoppers

            steer_stoppers(metric_call(), value)
        return value
    from . import plot  # noqa: I001  Only here, so that the core imports no matplotlib.
    from matplotlib import pyplot

    curve = threshold_curve(y_true, y_prob)
    ax = plot.mcc(curve)
    pyplot.show()
    if not pyplot.isinteractive():  # There, show returns while the user still looks at the window.
        pyplot.close(ax.figure)  # type: ignore[arg-type]
    # A NumPy number, as the snippet gave, since its users compare a list of scores with it.
    threshold = np.array([curve.best.threshold])[0]
    return threshold, curve.best.mcc, curve.best.predict(y_prob)
