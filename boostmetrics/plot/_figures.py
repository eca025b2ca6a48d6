"""Whole figures made of several panels."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.animation import FuncAnimation
from matplotlib.artist import Artist
from matplotlib.figure import Figure
from numpy.typing import ArrayLike

from .._core.labels import read_rows
from .._core.objectives import Objective
from .._core.point import OperatingPoint
from .._thresholds.binary import at_threshold, best_threshold
from .._thresholds.curve import ThresholdCurve, threshold_curve
from .._types import Label
from ._canvas import VERMILLION, add_legend, spell_value
from ._confusion import confusion
from ._curves import distance_along, draw_precision_recall, draw_roc, draw_value
from ._score_axis import Scale, ScoreAxis
from ._scores import Strips

_FRAMES = 60


def report(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    threshold: float | None = None,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    scale: Scale = "auto",
    objective: Objective = "mcc",
    smooth: bool = False,
    prevalence: float | None = None,
    min_precision: float | None = None,
    min_recall: float | None = None,
    max_fpr: float | None = None,
    max_flagged: float | None = None,
) -> Figure:
    """One figure of the scores, the confusion table and the three curves, at one threshold.

    Parameters
    ----------
    y_true, y_score, sample_weight, pos_label, objective, prevalence
        As in `boostmetrics.best_threshold`.
    threshold : float, optional
        The cut to show. On test rows, pass the model's own: without it, one is tuned on these rows.
    scale : {"auto", "linear", "logit"}
        As in `mcc`.
    smooth, min_precision, min_recall, max_fpr, max_flagged
        How the cut is tuned, if no `threshold` is given.

    Examples
    --------
    >>> report([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8], threshold=0.35).axes[1].get_title()
    'At threshold 0.35: MCC 0.000'
    """
    measure: dict[str, Any] = {"sample_weight": sample_weight, "pos_label": pos_label}
    measure |= {"objective": objective, "prevalence": prevalence}
    limits: dict[str, Any] = {"min_precision": min_precision, "min_recall": min_recall}
    limits |= {"max_fpr": max_fpr, "max_flagged": max_flagged}
    if threshold is None:
        point = best_threshold(y_true, y_score, smooth=smooth, **measure, **limits)
    elif smooth or any(limit is not None for limit in limits.values()):
        raise ValueError("smooth and the limits choose a cut, so pass them or threshold, not both.")
    else:
        point = at_threshold(y_true, y_score, threshold, **measure)
    curve = threshold_curve(y_true, y_score, **measure)
    rows, labels = read_rows(y_true, y_score, sample_weight, pos_label)
    axis = ScoreAxis(rows.scores, point.threshold, scale)

    figure, axes = pyplot.subplot_mosaic("sssscc;mmrrpp", figsize=(12, 7.4), layout="constrained")
    Strips(axes["s"], rows, labels, axis).cut(point)
    confusion(point, axes["c"])
    draw_value(curve, point, axes["m"], axis)
    draw_roc(curve, point, axes["r"])
    draw_precision_recall(curve, point, axes["p"])
    return figure


def animate_roc(
    y_true: ArrayLike,
    y_score: ArrayLike,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    scale: Scale = "auto",
    objective: Objective = "mcc",
    prevalence: float | None = None,
) -> FuncAnimation:
    """Slide the threshold down through the scores, and move its point along the ROC curve.

    In a notebook, show ``IPython.display.HTML(animation.to_jshtml())``. For a file, call
    ``animation.save("roc.gif", writer="pillow")``. The keywords are those of `report`.

    Examples
    --------
    >>> "<script" in animate_roc([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8]).to_jshtml()
    True
    """
    curve = threshold_curve(
        y_true,
        y_score,
        sample_weight=sample_weight,
        pos_label=pos_label,
        objective=objective,
        prevalence=prevalence,
    )
    axis = ScoreAxis(curve.thresholds, curve.best.threshold, scale)
    figure, (left, right) = pyplot.subplots(1, 2, figsize=(9.6, 4.2), layout="constrained")
    rows, labels = read_rows(y_true, y_score, sample_weight, pos_label)
    strips = Strips(left, rows, labels, axis)
    _, chance, dot = draw_roc(curve, curve.best, right).get_lines()
    dot.set(color=VERMILLION, markersize=10, label="this threshold")
    add_legend(right, [chance, dot], loc="lower right")
    caption = right.text(0.97, 0.2, "", transform=right.transAxes, ha="right", linespacing=1.4)

    def draw(point: OperatingPoint) -> list[Artist]:
        strips.cut(point)
        dot.set_data([point.fpr], [point.recall])
        caption.set_text(f"recall {point.recall:.3f}\nFPR {point.fpr:.3f}\n{spell_value(point)}")
        return [dot, caption]

    # Laid out once, or the panels would shake as their texts change.
    draw(curve.best)
    figure.draw_without_rendering()
    figure.set_layout_engine("none")
    return FuncAnimation(figure, draw, frames=_stops(curve, axis), interval=120)


def _stops(curve: ThresholdCurve, axis: ScoreAxis) -> list[OperatingPoint]:
    """Cuts spaced so that neither the threshold nor the point on the curve jumps far."""
    distance = distance_along(axis.position(curve.thresholds), curve.tpr + curve.fpr)
    stops = np.searchsorted(distance, np.linspace(0, distance[-1], _FRAMES))
    columns = curve.thresholds, curve.tp, curve.fp, curve.fn, curve.tn
    return [
        OperatingPoint(
            *(column[stop].item() for column in columns),
            objective=curve.objective,
            value=curve.value[stop].item(),
        )
        for stop in np.unique(stops.clip(0, len(curve) - 1))
    ]
