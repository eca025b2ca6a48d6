"""What one threshold decides: the confusion table, and the scores on each side of it."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import to_rgba
from matplotlib.lines import Line2D
from numpy.typing import ArrayLike

from .._core.labels import read_rows
from .._core.multiclass_point import MulticlassPoint
from .._core.point import OperatingPoint, flag
from .._core.tables import format_count, printable
from .._engine.rows import Rows
from .._evaluation.printout import spelled
from .._evaluation.results import Evaluation
from .._thresholds.binary import at_threshold
from .._types import Array, Label
from ._canvas import (
    BLUE,
    VERMILLION,
    add_legend,
    axes_or_new,
    require_type,
    set_names,
    spell_threshold,
    spell_value,
)
from ._score_axis import Scale, ScoreAxis

_COLUMNS, _DOTS_PER_COLUMN = 150, 25
_MOST_NUMBERED, _MOST_NAMED = 24, 40  # Classes.


def confusion(point: OperatingPoint | MulticlassPoint | Evaluation, ax: Axes | None = None) -> Axes:
    """Draw the confusion table of a point or of an `Evaluation`, and return the axes.

    A cell is shaded by its share of the true class, so that a rare class stays visible.

    Examples
    --------
    >>> confusion(OperatingPoint(0.25, tp=8, fp=4, fn=2, tn=86)).get_title()
    'At threshold 0.25: MCC 0.698'
    """
    kinds = OperatingPoint | MulticlassPoint | Evaluation
    require_type(point, kinds, "an OperatingPoint, a MulticlassPoint or an Evaluation")
    if isinstance(point, Evaluation):
        title = f"{spelled(point, 'value')} {point.values['value']:.3f}".replace("nan", "undefined")
    elif isinstance(point, OperatingPoint):
        title = f"At threshold {spell_threshold(point.threshold)}: {spell_value(point)}"
    else:
        title = spell_value(point)
    if len(point.labels) == 2 and not isinstance(point, MulticlassPoint):
        ax = _binary_confusion(point.confusion, point.labels[1], ax)
    else:
        ax = _class_confusion(point.confusion, point.labels, ax)
        title += "\nShade: share of the true class"
    ax.set(xlabel="Decision", ylabel="True class", title=title)
    return ax


def _binary_confusion(table: Array, pos_label: Label, ax: Axes | None) -> Axes:
    ax = axes_or_new(ax)
    # Laid out as a point prints it.
    names = [["caught (TP)", "missed (FN)"], ["false alarm (FP)", "passed (TN)"]]
    counts = table[::-1, ::-1].tolist()
    shares = [[count / (sum(row) or 1) for count in row] for row in counts]
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    for row, label in enumerate(["positives", "negatives"]):
        for column, share in enumerate(shares[row]):
            text = f"{names[row][column]}\n{format_count(counts[row][column])}"
            text += f"\n{share:.2%} of {label}"
            colour = "white" if share > 0.6 else "black"
            ax.text(column, row, text, ha="center", va="center", color=colour, linespacing=1.5)
    ax.set_xticks([0, 1], ["flagged", "not flagged"])
    positive = "positive" if pos_label in (1, None) else printable(pos_label)
    negative = "negative" if pos_label in (1, None) else f"not {positive}"
    set_names(ax.yaxis, [0, 1], [positive, negative], rotation=90, va="center")
    return ax


def _class_confusion(table: Array, labels: Sequence[Label], ax: Axes | None) -> Axes:
    n_classes = len(labels)
    side = min(3.2 + 0.3 * n_classes, 10.5)
    ax = axes_or_new(ax, (side + 0.9, side))
    shares = table / np.maximum(table.sum(axis=1, keepdims=True), np.finfo(float).tiny)
    ax.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    is_roomy = n_classes <= 6
    for (row, column), share in np.ndenumerate(shares if n_classes <= _MOST_NUMBERED else []):
        count = table[row, column].item()
        if is_roomy or count:
            text = f"{format_count(count)}\n{share:.1%}" if is_roomy else _briefly(count)
            style = {"color": "white" if share > 0.6 else "black", "size": 10 if is_roomy else 7}
            ax.text(column, row, text, style, ha="center", va="center")
    places = range(0, n_classes, (n_classes - 1) // _MOST_NAMED + 1)
    names = [f"#{at + 1}" if labels[at] is None else printable(labels[at]) for at in places]
    is_slanted = n_classes * max(map(len, names)) > 40
    slant = {"rotation": 45, "ha": "right", "rotation_mode": "anchor"} if is_slanted else {}
    set_names(ax.xaxis, places, names, **slant)
    set_names(ax.yaxis, places, names)
    return ax


def _briefly(count: float) -> str:
    """At most five characters, for a small cell."""
    for size, letter in (1e9, "G"), (1e6, "M"), (1e3, "k"):
        if count >= 0.9995 * size:
            return f"{count / size:.3g}{letter}"
    return f"{count:.3g}" if count >= 0.1 else f"{count:.0e}"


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

    Dots are thinned only where they are crowded, so the tails stay whole. The counts are of all
    rows.

    Parameters
    ----------
    y_true, y_score, threshold, sample_weight, pos_label, prevalence
        As in `boostmetrics.at_threshold`. Weights change the counts, not the dots.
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
    rows = read_rows(y_true, y_score, pos_label=pos_label)[0]
    axis = ScoreAxis(rows.scores, point.threshold, scale, ax)
    ax = axes_or_new(ax, (6.4, 4.2))
    Strips(ax, rows, axis).cut(point)
    return ax


class Strips:
    """A strip of dots for each class, whose colours follow a threshold."""

    def __init__(self, ax: Axes, rows: Rows, axis: ScoreAxis) -> None:
        values, labels, self._axis = rows.scores, rows.labels, axis
        classes = [self._uncrowded(values[members]) for members in (labels <= 0, labels > 0)]
        self._scores = np.concatenate(classes)
        heights = np.repeat([0, 1], [len(members) for members in classes])
        heights = heights + np.random.default_rng(0).uniform(-0.27, 0.27, len(heights))
        size = 18 if len(heights) < 600 else 6
        self._dots = ax.scatter(self._axis.place(self._scores), heights, s=size, linewidths=0)
        self._line = ax.axvline(float(axis.place(axis.cut)), color="black", linewidth=1.2)
        self._counts = {
            name: ax.text(
                0.98 if is_flagged else 0.02,
                row + 0.38,
                "",
                transform=ax.get_yaxis_transform(),
                ha="right" if is_flagged else "left",
                va="center",
                color=VERMILLION if is_flagged else BLUE,
                bbox={"facecolor": "white", "edgecolor": "none", "pad": 1.5},
            )
            for name, row, is_flagged in [("tp", 1, 1), ("fn", 1, 0), ("fp", 0, 1), ("tn", 0, 0)]
        }
        self._ax = ax
        axis.finish(ax, "Score" if len(heights) == len(values) else "Score (crowded dots thinned)")
        ax.set_yticks([0, 1], ["negative", "positive"], rotation=90, va="center")
        ax.set(ylabel="True class", ylim=(-0.62, 1.52))
        keys = [
            Line2D([], [], marker="o", linestyle="", color=BLUE, label="not flagged"),
            Line2D([], [], color="black", linewidth=1.2, label="threshold"),
            Line2D([], [], marker="o", linestyle="", color=VERMILLION, label="flagged"),
        ]
        add_legend(ax, keys, loc="lower center", ncols=3, framealpha=1)

    def _uncrowded(self, values: Array) -> Array:
        ordered = np.sort(values)
        if len(ordered) <= _COLUMNS * _DOTS_PER_COLUMN // 4:
            return ordered
        edges = self._axis.even_steps(_COLUMNS)[1:-1]
        columns = np.split(ordered, np.searchsorted(ordered, edges))
        return np.concatenate(
            [
                column[
                    np.linspace(0, len(column) - 1, min(len(column), _DOTS_PER_COLUMN), dtype=int)
                ]
                for column in columns
            ]
        )

    def cut(self, point: OperatingPoint) -> None:
        flagged = flag(self._scores, point.threshold)
        colours = np.where(flagged[:, None], to_rgba(VERMILLION, 0.75), to_rgba(BLUE, 0.75))
        self._dots.set_facecolor(colours.tolist())
        self._line.set_xdata(self._axis.place([point.threshold] * 2))
        for name, text in self._counts.items():
            text.set_text(f"{name.upper()} {format_count(getattr(point, name))}")
        self._ax.set_title(f"Scores, cut at {spell_threshold(point.threshold)}")
