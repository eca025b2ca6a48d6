"""Each true class's scores, on the two sides of a threshold."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from .._core.labels import Pair, read_rows
from .._core.point import OperatingPoint, flag
from .._core.tables import format_count
from .._engine.rows import Rows
from .._thresholds.binary import at_threshold
from .._types import Array, Label
from ._canvas import (
    BLUE,
    VERMILLION,
    add_legend,
    axes_or_new,
    set_names,
    spell_classes,
    spell_threshold,
)
from ._score_axis import MANY_SCORES, Scale, ScoreAxis

_HALF_HEIGHT = 0.29  # Of a class's strip. The strips' middles are 1 apart.
_BARS, _THIN_BARS, _TICKS = 60, 240, 400  # Across the axis.


def scores(
    y_true: ArrayLike,
    y_score: ArrayLike,
    threshold: float,
    ax: Axes | None = None,
    *,
    sample_weight: ArrayLike | None = None,
    pos_label: Label = None,
    prevalence: float | None = None,
    scale: Scale = "auto",
) -> Axes:
    """Draw each true class's scores, coloured by the decision, and return the axes.

    Up to 1,000 rows get a dot each. For more rows, or unequal weights, each class gets a histogram
    at its own scale, whose flagged share of the area is the recall or the false-positive rate.
    Ticks below it show where there are rows, however few.

    Parameters
    ----------
    y_true, y_score, threshold, sample_weight, pos_label, prevalence
        As in `boostmetrics.at_threshold`.
    ax, scale
        As in `mcc`.

    Examples
    --------
    >>> scores([0, 1, 0, 1], [0.1, 0.3, 0.4, 0.8], 0.35).get_ylabel()
    'True class'
    """
    point = at_threshold(
        y_true,
        y_score,
        threshold,
        sample_weight=sample_weight,
        pos_label=pos_label,
        prevalence=prevalence,
    )
    rows, labels = read_rows(y_true, y_score, sample_weight, pos_label)
    axis = ScoreAxis(rows.scores, point.threshold, scale, ax)
    ax = axes_or_new(ax, (6.4, 4.2))
    Strips(ax, rows, labels, axis).cut(point)
    return ax


class Strips:
    """A strip for each class, whose colours follow a threshold."""

    def __init__(self, ax: Axes, rows: Rows, labels: Pair, axis: ScoreAxis) -> None:
        if rows.weights is not None:
            rows = rows.take(rows.weights > 0)
        is_even = rows.weights is None or len(np.unique(rows.weights)) < 2
        self._ax, self._axis = ax, axis
        self._parts: list[_Dots | _Histogram]
        if len(rows.scores) <= MANY_SCORES and is_even:
            self._parts = [_Dots(ax, rows, axis)]
        else:
            n_bars, is_positive = _count_bars(rows.scores), rows.labels > 0
            self._parts = [
                _Histogram(ax, rows.take(members), axis, middle, n_bars)
                for middle, members in enumerate([~is_positive, is_positive])
                if members.any()
            ]
        self._line = ax.axvline(float(axis.place(axis.cut)), color="black", linewidth=1.2)
        self._counts = {
            name: ax.text(
                0.98 if is_flagged else 0.02,
                row + 0.39,
                "",
                transform=ax.get_yaxis_transform(),
                ha="right" if is_flagged else "left",
                va="center",
                color=VERMILLION if is_flagged else BLUE,
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.5},
            )
            for name, row, is_flagged in [("tp", 1, 1), ("fn", 1, 0), ("fp", 0, 1), ("tn", 0, 0)]
        }
        axis.finish(ax, "Score")
        set_names(ax.yaxis, [0, 1], spell_classes(labels), rotation=90, va="center")
        ax.set(ylabel="True class", ylim=(-0.68, 1.53))
        marker = "o" if isinstance(self._parts[0], _Dots) else "s"
        keys = [
            Line2D([], [], marker=marker, linestyle="", color=BLUE, label="not flagged"),
            Line2D([], [], color="black", linewidth=1.2, label="threshold"),
            Line2D([], [], marker=marker, linestyle="", color=VERMILLION, label="flagged"),
        ]
        add_legend(ax, keys, loc="lower center", ncols=3, framealpha=1)

    def cut(self, point: OperatingPoint) -> None:
        for part in self._parts:
            part.cut(point.threshold)
        self._line.set_xdata(self._axis.place([point.threshold] * 2))
        for name, text in self._counts.items():
            text.set_text(f"{name.upper()} {format_count(getattr(point, name))}")
        self._ax.set_title(f"Each class's scores, cut at {spell_threshold(point.threshold)}")


class _Dots:
    """One for each row of both classes."""

    def __init__(self, ax: Axes, rows: Rows, axis: ScoreAxis) -> None:
        # Sorted, or rows that were drawn from the jitter's own seed would line up.
        rows = rows.take(np.argsort(rows.scores, kind="stable"))
        self._scores, n_rows = rows.scores, len(rows.scores)
        jitter = np.random.default_rng(0).uniform(-_HALF_HEIGHT, _HALF_HEIGHT, n_rows)
        heights, size = (rows.labels > 0) + jitter, 18 if n_rows < 600 else 8
        self._dots = ax.scatter(axis.place(rows.scores), heights, s=size, linewidths=0)

    def cut(self, threshold: float) -> None:
        self._dots.set_facecolor(_colours(self._scores, threshold).tolist())


class _Histogram:
    """Of one class. If the threshold moves into a bar, its flagged rows are stacked on the rest."""

    def __init__(self, ax: Axes, rows: Rows, axis: ScoreAxis, middle: int, n_bars: int) -> None:
        self._rows, self._floor = rows, middle - _HALF_HEIGHT
        edges, self._bars = axis.bins(rows.scores, n_bars)
        self._totals = np.bincount(self._bars, rows.weights, len(edges) - 1)
        self._unflagged, self._flagged = (
            ax.stairs(0 * self._totals, edges, fill=True, color=colour, alpha=0.8, linewidth=0)
            for colour in (BLUE, VERMILLION)
        )
        for bars in self._unflagged, self._flagged:
            bars.sticky_edges.x.clear()
            bars.set_snap(False)  # Whole pixels would swell the thin bars of a tail.
        first_in_each = np.unique(axis.bins(rows.scores, _TICKS)[1], return_index=True)[1]
        self._tick_scores = rows.scores[first_in_each]
        heights = np.full(len(first_in_each), self._floor - 0.05)
        places = axis.place(self._tick_scores)
        self._ticks = ax.scatter(places, heights, 14, marker="|", linewidths=1, snap=False)

    def cut(self, threshold: float) -> None:
        passed = ~flag(self._rows.scores, threshold)
        weights = self._rows.take(passed).weights
        unflagged = np.bincount(self._bars[passed], weights, len(self._totals))
        lower, upper = (
            self._floor + 2 * _HALF_HEIGHT * each / self._totals.max()
            for each in (unflagged, self._totals)
        )
        self._unflagged.set_data(lower, baseline=self._floor)
        self._flagged.set_data(upper, baseline=lower)  # type: ignore[arg-type]
        self._ticks.set_color(_colours(self._tick_scores, threshold).tolist())


def _count_bars(values: Array) -> int:
    """Rounded scores would fall one or two to a bar, in a false comb, so each gets a thin bar."""
    return _THIN_BARS if _BARS / 3 < len(np.unique(values)) < 0.8 * _THIN_BARS else _BARS


def _colours(values: Array, threshold: float) -> Array:
    flagged = flag(values, threshold)
    return np.where(flagged[:, None], to_rgba(VERMILLION, 0.75), to_rgba(BLUE, 0.75))
