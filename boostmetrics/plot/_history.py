"""A training's objective and threshold by round."""

from itertools import compress, cycle
from typing import Any, cast

import numpy as np
from matplotlib import colormaps
from matplotlib.axes import Axes
from matplotlib.lines import Line2D
from matplotlib.patches import Rectangle
from matplotlib.ticker import MaxNLocator

from .._core.multiclass_point import MulticlassPoint
from .._core.point import OperatingPoint
from .._core.tables import printable
from .._training.history import History
from .._training.logger import Logger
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

_MOST_NAMED = 6  # Classes.
_DIVIDE = 0.425  # The height of the line between the objective and the thresholds.
_VISIBLE = 1e-4  # A difference in the objective.


def history(log: Logger, ax: Axes | None = None) -> Axes:
    """Draw each evaluation set's objective and threshold by round, and return the objective's axes.

    The thresholds are dashed, below, and on the right-hand axis. A round in which no cut met the
    limits leaves a gap in them. With several classes, they are the watched set's.

    Under ``smooth``, the best round is not the objective's highest peak but that of its rating:
    the mean of the latest rounds, less a penalty for the Brier score. The rating is drawn in black,
    shifted to pass through the best round's value.

    Parameters
    ----------
    log : ThresholdLogger
        Of any host, after a training.

    Examples
    --------
    >>> import xgboost as xgb
    >>> from boostmetrics.xgboost import ThresholdLogger, mcc_eval
    >>> log, rows = ThresholdLogger(period=0), xgb.DMatrix([[0], [1]] * 20, [0, 1] * 20)
    >>> _ = xgb.cv({}, rows, 3, custom_metric=mcc_eval, callbacks=[log])
    >>> history(log).get_xlabel()
    'Round'
    """
    require_type(log, Logger, "the ThresholdLogger of a training")
    rounds = log._require_rounds()
    ax = axes_or_new(ax, (7.2, 5.2))
    right = ax.twinx()
    x = rounds.rounds
    marker = "." if len(x) < 30 else ""
    best, n_rounds = log.best, rounds.best_n_rounds
    objective = spell_objective(best.objective)
    keys, has_classes = [], isinstance(best, MulticlassPoint)
    for (name, points), colour in zip(log.history.items(), cycle(SERIES)):
        style: dict[str, Any] = {"color": colour, "marker": marker}
        values = [point.value for point in points]
        keys += ax.plot(x, values, linewidth=2, label=f"{name}: {objective}", **style)
        if not has_classes:
            thresholds = np.array([cast(OperatingPoint, each).threshold for each in points], float)
            thresholds[np.isinf(thresholds)] = np.nan
            style |= {"linestyle": "--", "linewidth": 1, "alpha": 0.7}
            keys += right.plot(x, thresholds, label=f"{name}: threshold", **style)
    if has_classes:
        keys += _draw_class_thresholds(right, x, log.history[rounds.watched], marker)

    ax.axvline(n_rounds, color=GREY, linewidth=1, linestyle=":")
    style = {"color": "black", "markeredgecolor": "white", "markersize": 9}
    label = f"best round: {n_rounds}"
    if rounds.ratings is None and _passes_over_a_peak(rounds, log.min_delta):
        label += ", by a smooth rating\nthat this older logger did not keep"
    keys += ax.plot([n_rounds], [best.value], "o", label=label, **style)
    where = ""
    if isinstance(best, OperatingPoint):
        where = f" at threshold {spell_threshold(best.threshold)}"
    ax.set(xlabel="Round", title=f"Best round {n_rounds}: {spell_value(best)}{where}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _confine(ax, objective, 0.45, 1.0)
    _confine(right, "Threshold", 0.0, 0.4)
    ax.plot([0, 1], [_DIVIDE] * 2, color="black", linewidth=0.8, transform=ax.transAxes)
    if rounds.ratings:  # Once the scale is fixed, since the first ratings lie far below the rest.
        keys.append(_draw_ratings(ax, rounds))

    # Below the axes, since two scales leave no corner free.
    place = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.12)}
    add_legend(ax, keys, ncols=min(3, len(rounds.points) + 1 + has_classes), frameon=False, **place)
    return ax


def _draw_ratings(ax: Axes, rounds: History) -> Line2D:
    """Only their differences count, so they are shifted to pass through the best round's value."""
    ratings = np.array(rounds.ratings)
    shifted = ratings - ratings[rounds.best_index] + rounds.best.value
    label = f"{rounds.watched}: smooth rating, which chose it"
    (line,) = ax.plot(rounds.rounds, shifted, color="black", linewidth=1.2, label=label)
    line.set_clip_path(Rectangle((0, _DIVIDE), 1, 1 - _DIVIDE, transform=ax.transAxes))
    return line


def _passes_over_a_peak(rounds: History, min_delta: float) -> bool:
    """Whether a round that met the limits is clearly higher than the best one."""
    points = compress(rounds.points[rounds.watched], rounds.met_limits)
    return any(point.value > rounds.best.value + min_delta + _VISIBLE for point in points)


def _draw_class_thresholds(ax: Axes, x: list[int], points: list[Any], marker: str) -> list[Line2D]:
    """Returns the lines to name: all, or of many classes the first, the last and some between."""
    labels, thresholds = points[0].labels, np.array([point.thresholds for point in points])
    colours = colormaps["viridis"](np.linspace(0, 0.9, len(labels)))
    style: dict[str, Any] = {"linestyle": "--", "linewidth": 1, "marker": marker}
    lines = [
        ax.plot(x, own, color=colour, label=f"threshold of class {printable(label)}", **style)[0]
        for label, own, colour in zip(labels, thresholds.T, colours, strict=True)
    ]
    named = np.linspace(0, len(lines) - 1, min(len(lines), _MOST_NAMED)).round().astype(int)
    return [lines[place] for place in named]


def _confine(ax: Axes, label: str, bottom: float, top: float) -> None:
    """Give the data only a band of the height, so that the two scales' lines never cross."""
    low, high = ax.get_ylim()
    ticks = MaxNLocator(5).tick_values(low, high)
    ax.set_yticks([tick for tick in ticks if low <= tick <= high])
    height = (high - low) / (top - bottom)
    ax.set_ylim(low - bottom * height, high + (1 - top) * height)
    ax.set_ylabel(label, y=(bottom + top) / 2)
    ax.grid(axis="y", alpha=0.25)
