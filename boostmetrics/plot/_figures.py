"""Whole figures made of several panels."""

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .._curve import ThresholdCurve, threshold_curve
from .._point import OperatingPoint
from ._canvas import VERMILLION, ScoreAxis, add_legend
from ._curves import distance_along, draw_roc, mcc, precision_recall, roc
from ._decisions import Strips, confusion

_FRAMES = 60


def report(y_true: ArrayLike, y_score: ArrayLike) -> Figure:
    """One figure of the scores, the confusion table and the three curves, at the best threshold.

    Examples
    --------
    >>> len(report([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8]).axes)
    5
    """
    curve = threshold_curve(y_true, y_score)
    figure, axes = pyplot.subplot_mosaic("sssscc;mmrrpp", figsize=(12, 7.4), layout="constrained")
    Strips(axes["s"], y_true, y_score, curve.best.threshold).cut(curve.best)
    confusion(curve.best, axes["c"])
    mcc(curve, axes["m"])
    roc(curve, axes["r"])
    precision_recall(curve, axes["p"])
    return figure


def animate_roc(y_true: ArrayLike, y_score: ArrayLike) -> FuncAnimation:
    """Slide the threshold down through the scores, and move its point along the ROC curve.

    In a notebook, show ``IPython.display.HTML(animation.to_jshtml())``. For a file, call
    ``animation.save("roc.gif", writer="pillow")``.

    Examples
    --------
    >>> "<script" in animate_roc([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8]).to_jshtml()
    True
    """
    curve = threshold_curve(y_true, y_score)
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9.6, 4.2), layout="constrained")
    strips = Strips(left, y_true, y_score, curve.best.threshold)
    draw_roc(curve, right)
    (dot,) = right.plot(
        [], [], "o", color=VERMILLION, markersize=10, label="this threshold", clip_on=False
    )
    add_legend(right, loc="lower right")
    caption = right.text(0.97, 0.2, "", transform=right.transAxes, ha="right", linespacing=1.4)

    def draw(point: OperatingPoint) -> list[Artist]:
        strips.cut(point)
        dot.set_data([point.fpr], [point.recall])
        caption.set_text(f"recall {point.recall:.3f}\nFPR {point.fpr:.3f}\nMCC {point.mcc:.3f}")
        return [dot, caption]

    # Laid out once, or the panels would shake as their texts change.
    draw(curve.best)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    return FuncAnimation(figure, draw, frames=_stops(curve), interval=120)


def _stops(curve: ThresholdCurve) -> list[OperatingPoint]:
    """Cuts spaced so that neither the threshold nor the point on the curve jumps far."""
    position = ScoreAxis(curve.thresholds).place(curve.thresholds)
    distance = distance_along(position, curve.tpr + curve.fpr)
    stops = np.searchsorted(distance, np.linspace(0, distance[-1], _FRAMES))
    columns = curve.thresholds, curve.tp, curve.fp, curve.fn, curve.tn
    return [
        OperatingPoint(*(column[stop].item() for column in columns))
        for stop in np.unique(stops.clip(0, len(curve) - 1))
    ]
