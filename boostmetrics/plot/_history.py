"""A training's MCC and threshold by round."""

from itertools import cycle
from typing import Any

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import MaxNLocator

from .._training.logger import Logger
from ._canvas import GREY, SERIES, axes_or_new, require_type


def history(log: Logger, ax: Axes | None = None) -> Axes:
    """Draw each evaluation set's MCC and threshold by round, and return the MCC's axes.

    The thresholds are dashed, below, and on the right-hand axis. A round in which no cut met the
    limits leaves a gap in them.

    Parameters
    ----------
    log : ThresholdLogger
        Of either host, after a training.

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
    x = rounds.rounds_before + 1 + np.arange(len(rounds))
    marker = "." if len(x) < 30 else ""
    keys, texts = [], []
    for (name, points), colour in zip(rounds.points.items(), cycle(SERIES)):
        thresholds = np.array([point.threshold for point in points])
        thresholds[np.isinf(thresholds)] = np.nan
        keys += ax.plot(
            x, [point.mcc for point in points], color=colour, marker=marker, linewidth=2
        )
        keys += right.plot(x, thresholds, "--", color=colour, marker=marker, linewidth=1, alpha=0.7)
        texts += [f"{name}: MCC", f"{name}: threshold"]

    best, n_rounds = rounds.best, rounds.best_n_rounds
    ax.axvline(n_rounds, color=GREY, linewidth=1, linestyle=":")
    keys += ax.plot(
        [n_rounds], [best.mcc], "o", color="black", markeredgecolor="white", markersize=9
    )
    texts.append(f"best round: {n_rounds}")
    ax.set(xlabel="Round")
    ax.set_title(f"Best round {n_rounds}: MCC {best.mcc:.3f} at threshold {best.threshold:.4g}")
    ax.xaxis.set_major_locator(MaxNLocator(integer=True))
    _confine(ax, "MCC", 0.45, 1.0)
    _confine(right, "Threshold", 0.0, 0.4)
    ax.plot([0, 1], [0.425, 0.425], color="black", linewidth=0.8, transform=ax.transAxes)

    # Below the axes, since two scales leave no corner free. The names go in afterwards: a legend
    # would hide one that starts with "_", and read one with "$" as mathematics.
    place: dict[str, Any] = {"loc": "upper center", "bbox_to_anchor": (0.5, -0.12)}
    columns = min(3, len(rounds.points) + 1)
    legend = ax.legend(
        keys, ["name"] * len(keys), ncols=columns, frameon=False, fontsize="small", **place
    )
    for entry, text in zip(legend.get_texts(), texts, strict=True):
        entry.set(text=text, parse_math=False, usetex=False)
    return ax


def _confine(ax: Axes, label: str, bottom: float, top: float) -> None:
    """Give the data only a band of the height, so that the two scales' lines never cross."""
    low, high = ax.get_ylim()
    ticks = MaxNLocator(5).tick_values(low, high)
    ax.set_yticks([tick for tick in ticks if low <= tick <= high])
    height = (high - low) / (top - bottom)
    ax.set_ylim(low - bottom * height, high + (1 - top) * height)
    ax.set_ylabel(label, y=(bottom + top) / 2)
    ax.grid(axis="y", alpha=0.25)
