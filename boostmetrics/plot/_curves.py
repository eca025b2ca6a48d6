"""The objective's curve, and the ROC and precision-recall curves."""

from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.lines import Line2D

from .._core.point import OperatingPoint
from .._thresholds.curve import ThresholdCurve
from .._types import Array
from ._canvas import (
    GREY,
    SERIES,
    add_legend,
    axes_or_new,
    require_type,
    spell_objective,
    spell_threshold,
    spell_value,
)
from ._score_axis import Scale, ScoreAxis

_MAX_STEPS = 2000
_UNIT = (-0.02, 1.02)
# Tags on the lines, by which a later call finds the models that the axes already show.
_MODEL, _CHANCE = "boostmetrics-model", "boostmetrics-chance"


def mcc(
    curve: ThresholdCurve,
    ax: Axes | None = None,
    *,
    label: str | None = None,
    scale: Scale = "auto",
) -> Axes:
    """Draw the curve's objective, MCC by default, against the threshold, and return the axes.

    Parameters
    ----------
    curve : ThresholdCurve
        Its best cut is marked.
    ax : matplotlib.axes.Axes, optional
        Each curve on one axes gets its own colour.
    label : str, optional
        The model's name in the legend.
    scale : {"auto", "linear", "logit"}
        Of the thresholds. "auto" is logit for probabilities whose cut lies close to an end, or
        of which there are many that crowd one end.

    Examples
    --------
    >>> from boostmetrics import threshold_curve
    >>> mcc(threshold_curve([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8])).get_ylabel()
    'MCC'
    """
    _require_curve(curve)
    axis = ScoreAxis(curve.thresholds, curve.best.threshold, scale, ax)
    return draw_value(curve, curve.best, axes_or_new(ax), axis, label)


def roc(curve: ThresholdCurve, ax: Axes | None = None, *, label: str | None = None) -> Axes:
    """Draw the ROC curve with its AUC and the best cut, and return the axes.

    The parameters are those of `mcc`.

    Examples
    --------
    >>> from boostmetrics import threshold_curve
    >>> roc(threshold_curve([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8])).get_title()
    'ROC curve (AUC 0.750)'
    """
    _require_curve(curve)
    return draw_roc(curve, curve.best, axes_or_new(ax), label)


def precision_recall(
    curve: ThresholdCurve, ax: Axes | None = None, *, label: str | None = None
) -> Axes:
    """Draw precision against recall, with the best cut marked, and return the axes.

    The parameters are those of `mcc`.

    Examples
    --------
    >>> from boostmetrics import threshold_curve
    >>> precision_recall(threshold_curve([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8])).get_xlabel()
    'Recall'
    """
    _require_curve(curve)
    return draw_precision_recall(curve, curve.best, axes_or_new(ax), label)


def draw_value(
    curve: ThresholdCurve,
    point: OperatingPoint,
    ax: Axes,
    axis: ScoreAxis,
    label: str | None = None,
) -> Axes:
    kept = _thin(axis.position(curve.thresholds), curve.value.clip(-1), _index_of(point, curve))
    name = spell_objective(curve.objective)
    if _lines(ax, _MODEL) and ax.get_ylabel() != name:
        name = "Value"
    # Between two scores, a threshold flags what the higher one does.
    x, y = axis.place(curve.thresholds[kept]), curve.value[kept]
    line = _add_model(ax, x, y, label, drawstyle="steps-post")
    _mark(ax, line, float(axis.place(point.threshold)), point.value, point, curve)
    axis.finish(ax, "Threshold")
    ax.set(ylabel=name, title=f"{name[0].upper()}{name[1:]} by threshold")
    ax.margins(y=0.25)  # Room for the legend.
    if ax.dataLim.y0 < -1:  # Savings have no lower bound, and a deep loss would flatten the peak.
        ax.set_ylim(min(-0.5, point.value - 0.1), max(ax.dataLim.y1, 0) + 0.3)
    return _finish(ax)


def draw_roc(
    curve: ThresholdCurve, point: OperatingPoint, ax: Axes, label: str | None = None
) -> Axes:
    kept = _thin(curve.fpr, curve.tpr, _index_of(point, curve))
    line = _add_model(ax, np.append(0, curve.fpr[kept]), np.append(0, curve.tpr[kept]), label)
    _add_chance(ax, [0, 1])
    _mark(ax, line, point.fpr, point.recall, point, curve)
    _add_to_title(ax, "ROC curve (AUC", curve.roc_auc)
    ax.set(xlim=_UNIT, ylim=_UNIT)
    ax.set(xlabel="False-positive rate", ylabel="True-positive rate (recall)")
    return _finish(ax, loc="lower right")


def draw_precision_recall(
    curve: ThresholdCurve, point: OperatingPoint, ax: Axes, label: str | None = None
) -> Axes:
    kept = _thin(curve.tpr, curve.precision, _index_of(point, curve))
    x, y = curve.tpr[kept], curve.precision[kept]
    # Steps, whose area is the average precision. Straight lines would flatter.
    line = _add_model(ax, np.append(0, x), np.append(y[0], y), label, drawstyle="steps-pre")
    _add_chance(ax, [curve.precision[-1]] * 2)
    _mark(ax, line, point.recall, point.precision, point, curve)
    _add_to_title(ax, "Precision and recall (AP", curve.average_precision)
    ax.set(xlim=_UNIT, ylim=_UNIT, xlabel="Recall", ylabel="Precision")
    return _finish(ax)


def distance_along(x: Array, y: Array) -> Array:
    """How far each point lies along the curve, with both axes scaled to 1."""
    steps = [np.abs(np.diff(v, prepend=v[0])) / (np.ptp(v) or 1) for v in (x, y)]
    return np.asarray(np.cumsum(steps[0] + steps[1]))


def _thin(x: Array, y: Array, must_keep: int) -> Array:
    """The indices of points evenly spaced along the curve, so that no visible feature is lost."""
    if len(x) <= 2 * _MAX_STEPS:
        return np.arange(len(x))
    distance = distance_along(x, y)
    ends = np.searchsorted(distance, np.linspace(0, distance[-1], _MAX_STEPS))
    # The point before each one too, so that a jump stays a jump.
    kept = np.concatenate([ends, ends - 1, [must_keep, np.argmax(y), np.argmin(y), len(x) - 1]])
    return np.unique(kept.clip(0, len(x) - 1))


def _require_curve(curve: object) -> None:
    require_type(curve, ThresholdCurve, "threshold_curve(y_true, y_score)")


def _index_of(point: OperatingPoint, curve: ThresholdCurve) -> int:
    return int(np.count_nonzero(curve.thresholds >= point.threshold)) - 1


def _lines(ax: Axes, tag: str) -> list[Line2D]:
    return [line for line in ax.get_lines() if (line.get_gid() or "").startswith(tag)]


def _add_model(ax: Axes, x: Array, y: Array, label: str | None, **style: Any) -> Line2D:
    n_before = len(_lines(ax, _MODEL))
    laps, colour = divmod(n_before, len(SERIES))
    style |= {"color": SERIES[colour], "linestyle": ("-", "-.", ":")[laps % 3]}
    (line,) = ax.plot(x, y, gid=f"{_MODEL}-{n_before + 1}", **style)
    line.set_label("" if label is None else str(label))
    if n_before:  # A lone model needs no name.
        for number, model in enumerate(_lines(ax, _MODEL), 1):
            model.set_label(model.get_label() or f"model {number}")
    return line


def _add_chance(ax: Axes, heights: list[float]) -> None:
    drawn = _lines(ax, _CHANCE)
    if not any(np.allclose(line.get_ydata(), heights) for line in drawn):
        style: dict[str, Any] = {"color": GREY, "linestyle": "--", "linewidth": 1}
        label = "" if drawn else "chance"
        ax.plot([0, 1], heights, gid=f"{_CHANCE}-{len(drawn) + 1}", label=label, **style)


def _add_to_title(ax: Axes, opening: str, area: float) -> None:
    """List each model's area, in the legend's order."""
    is_listing = len(_lines(ax, _MODEL)) > 1 and ax.get_title().startswith(opening)
    before = ax.get_title().removesuffix(")") + "," if is_listing else opening
    ax.set_title(f"{before} {'undefined' if np.isnan(area) else f'{area:.3f}'})")


def _mark(
    ax: Axes, line: Line2D, x: float, y: float, point: OperatingPoint, curve: ThresholdCurve
) -> None:
    kind = "best cut" if point.threshold == curve.best.threshold else "cut"
    ax.plot(
        [x],
        [y],
        "o",
        color=line.get_color(),
        markeredgecolor="black",
        markersize=8,
        label=f"{kind} {spell_threshold(point.threshold)}: {spell_value(point)}",
        clip_on=False,
        zorder=3,
    )


def _finish(ax: Axes, loc: str = "best") -> Axes:
    ax.grid(alpha=0.25)
    named = [line for line in _lines(ax, _MODEL) if line.get_label()]
    keys = dict.fromkeys([*named, *ax.get_legend_handles_labels()[0]])
    # Each model with its cut, then the user's other artists, then chance.
    order: dict[Artist, int] = {line: place for place, line in enumerate(ax.get_lines())}
    order |= dict.fromkeys(_lines(ax, _CHANCE), len(order) + 1)
    add_legend(ax, sorted(keys, key=lambda key: order.get(key, len(order))), loc=loc)
    return ax
