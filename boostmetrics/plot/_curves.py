"""The MCC, ROC and precision-recall curves."""

import numpy as np
from matplotlib.axes import Axes

from .._curve import ThresholdCurve
from .._point import OperatingPoint
from .._types import Array
from ._canvas import BLUE, GREY, VERMILLION, ScoreAxis, add_legend, axes_or_new, require_type

_MAX_STEPS = 2000
_UNIT = (-0.02, 1.02)


def mcc(curve: ThresholdCurve, ax: Axes | None = None) -> Axes:
    """Draw MCC against the threshold, with the best cut marked, and return the axes.

    Examples
    --------
    >>> from boostmetrics import threshold_curve
    >>> mcc(threshold_curve([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8])).get_ylabel()
    'MCC'
    """
    _require_curve(curve)
    ax, axis, best = axes_or_new(ax), ScoreAxis(curve.thresholds), curve.best
    # Between two scores, a threshold flags what the higher one does.
    x, y = thin(axis.place(curve.thresholds), curve.mcc, _best_index(curve))
    ax.plot(x, y, color=BLUE, drawstyle="steps-post")
    _mark(ax, float(axis.place(best.threshold)), best.mcc, best)
    axis.label(ax, "Threshold")
    ax.set(ylabel="MCC", title="MCC by threshold")
    ax.margins(y=0.25)  # Room for the legend.
    return _finish(ax)


def roc(curve: ThresholdCurve, ax: Axes | None = None) -> Axes:
    """Draw the ROC curve with its AUC and the best cut, and return the axes.

    Examples
    --------
    >>> from boostmetrics import threshold_curve
    >>> roc(threshold_curve([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8])).get_title()
    'ROC curve (AUC 0.750)'
    """
    _require_curve(curve)
    ax = axes_or_new(ax)
    draw_roc(curve, ax)
    _mark(ax, curve.best.fpr, curve.best.recall, curve.best)
    return _finish(ax, loc="lower right")


def draw_roc(curve: ThresholdCurve, ax: Axes) -> None:
    x, y = thin(curve.fpr, curve.tpr, _best_index(curve))
    ax.plot(np.append(0, x), np.append(0, y), color=BLUE)
    ax.plot([0, 1], [0, 1], color=GREY, linestyle="--", linewidth=1, label="chance")
    auc = "undefined" if np.isnan(curve.roc_auc) else f"{curve.roc_auc:.3f}"
    ax.set(xlim=_UNIT, ylim=_UNIT, title=f"ROC curve (AUC {auc})")
    ax.set(xlabel="False-positive rate", ylabel="True-positive rate (recall)")


def precision_recall(curve: ThresholdCurve, ax: Axes | None = None) -> Axes:
    """Draw precision against recall, with the best cut marked, and return the axes.

    Examples
    --------
    >>> from boostmetrics import threshold_curve
    >>> precision_recall(threshold_curve([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8])).get_xlabel()
    'Recall'
    """
    _require_curve(curve)
    ax = axes_or_new(ax)
    x, y = thin(curve.tpr, curve.precision, _best_index(curve))
    # Steps, whose area is the average precision. Straight lines would flatter.
    ax.plot(np.append(0, x), np.append(y[0], y), color=BLUE, drawstyle="steps-pre")
    ax.axhline(curve.precision[-1], color=GREY, linestyle="--", linewidth=1, label="chance")
    _mark(ax, curve.best.recall, curve.best.precision, curve.best)
    title = f"Precision and recall (AP {curve.average_precision:.3f})"
    ax.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall", ylabel="Precision", title=title)
    return _finish(ax)


def distance_along(x: Array, y: Array) -> Array:
    """How far each point lies along the curve, with both axes scaled to 1."""
    steps = [np.abs(np.diff(v, prepend=v[0])) / (np.ptp(v) or 1) for v in (x, y)]
    return np.asarray(np.cumsum(steps[0] + steps[1]))


def thin(x: Array, y: Array, must_keep: int) -> tuple[Array, Array]:
    """Points evenly spaced along the curve as drawn, so that no visible feature is lost."""
    if len(x) <= 2 * _MAX_STEPS:
        return x, y
    distance = distance_along(x, y)
    ends = np.searchsorted(distance, np.linspace(0, distance[-1], _MAX_STEPS))
    # The point before each one too, so that a jump stays a jump.
    kept = np.concatenate([ends, ends - 1, [must_keep, np.argmax(y), np.argmin(y), len(x) - 1]])
    kept = np.unique(kept.clip(0, len(x) - 1))
    return x[kept], y[kept]


def _require_curve(curve: object) -> None:
    require_type(curve, ThresholdCurve, "threshold_curve(y_true, y_score)")


def _best_index(curve: ThresholdCurve) -> int:
    return int(np.argmax(curve.thresholds == curve.best.threshold))


def _mark(ax: Axes, x: float, y: float, point: OperatingPoint) -> None:
    label = f"best cut {point.threshold:.4g}: MCC {point.mcc:.3f}"
    ax.plot(
        [x],
        [y],
        "o",
        color=VERMILLION,
        markeredgecolor="white",
        markersize=9,
        label=label,
        clip_on=False,
        zorder=3,
    )


def _finish(ax: Axes, loc: str = "best") -> Axes:
    ax.grid(alpha=0.25)
    add_legend(ax, loc=loc)
    return ax
