"""The confusion table."""

from collections.abc import Sequence

import numpy as np
from matplotlib.axes import Axes

from .._core.multiclass_point import MulticlassPoint
from .._core.point import OperatingPoint
from .._core.tables import format_count, printable
from .._evaluation.printout import spelled
from .._evaluation.results import Evaluation
from .._types import Array, Label
from ._canvas import (
    axes_or_new,
    require_type,
    set_names,
    spell_classes,
    spell_threshold,
    spell_value,
)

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
        ax = _binary_confusion(point.confusion, point.labels, ax)
    else:
        ax = _class_confusion(point.confusion, point.labels, ax)
        title += "\nShade: share of the true class"
    ax.set(xlabel="Decision", ylabel="True class", title=title)
    return ax


def _binary_confusion(table: Array, labels: Sequence[Label], ax: Axes | None) -> Axes:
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
    set_names(ax.yaxis, [0, 1], spell_classes(labels)[::-1], rotation=90, va="center")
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
