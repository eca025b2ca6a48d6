"""Each segment's figure and interval, beside the whole's."""

import math
from typing import Any

import numpy as np
from matplotlib.axes import Axes

from .._evaluation.printout import segment_name, spelled
from .._evaluation.results import Comparison, Evaluation
from .._types import Label
from ._canvas import BLUE, GREY, VERMILLION, add_legend, axes_or_new, require_type, set_names

_MOST_DRAWN = 100  # So many names fill a tall page.


def segments(
    result: Evaluation | Comparison, ax: Axes | None = None, *, name: str = "value"
) -> Axes:
    """Draw each segment's figure and interval, from the top down, and return the axes.

    Of more than 100 segments, it draws the 50 with the lowest figures and the 50 with the highest.

    Parameters
    ----------
    result : Evaluation or Comparison
        Made with `by`. For one of several classes, pass ``result.classes[label]``.
    name : str
        The figure to draw, such as ``"recall"``.

    Examples
    --------
    >>> from boostmetrics import evaluate
    >>> result = evaluate([0, 1, 0, 1] * 9, [0, 1, 1, 1] * 9, by=["north", "south", "west"] * 12)
    >>> [label.get_text() for label in segments(result).get_yticklabels()]
    ['north', 'south', 'west']
    """
    require_type(result, Evaluation | Comparison, "what evaluate or compare returned")
    if not result.segments:
        raise ValueError("The result has no segments. Pass by= to evaluate or compare.")
    if name not in result.intervals:
        hint = " For one class's figures, pass result.classes[label]." * bool(result.classes)
        raise ValueError(f"name must be one of {list(result.intervals)}, but got {name!r}.{hint}")
    drawn = _extremes(result, name)
    parts = list(drawn.values())
    ax = axes_or_new(ax, (6.4, 1.9 + 0.2 * len(parts)))
    places, figures = np.arange(len(parts)), np.array([part._figures[name] for part in parts])
    lows, highs = np.array([part.intervals[name] for part in parts]).T

    ax.hlines(places, lows, highs, color=BLUE)
    level = f"with its {100 * result.confidence:g}% interval"
    keys = ax.plot(figures, places, "o", color=BLUE, markersize=4, label=f"a segment, {level}")
    # The whole's cost is the sum of the segments', so they cannot be compared with it.
    if name != "cost" and not math.isnan(whole := result._figures[name]):
        ax.axvspan(*result.intervals[name], color=VERMILLION, alpha=0.15, linewidth=0)
        keys.append(ax.axvline(whole, color=VERMILLION, linewidth=1.2, label="all rows"))
    style: dict[str, Any] = {"color": GREY, "va": "center", "fontsize": "small"}
    for place in places[np.isnan(figures)]:
        ax.text(0.02, place, "undefined", transform=ax.get_yaxis_transform(), **style)

    label = spelled(result, name)
    if result.labels[:1] == (None,) and result.labels[1] is not None:  # A class against the rest.
        label += f" of {segment_name(result.labels[1])}"
    if isinstance(result, Comparison):
        ax.axvline(0, color=GREY, linewidth=1, linestyle=":")
        label += ", new minus baseline"
    if len(drawn) < len(result.segments):
        label += f"\nThe {len(drawn)} most extreme of {len(result.segments):,} segments"
    set_names(ax.yaxis, places, [*map(segment_name, drawn)])
    ax.set_xlabel(label, parse_math=False, usetex=False)
    ax.set_ylim(len(parts) - 0.4, -0.6)
    ax.grid(axis="x", alpha=0.25)
    add_legend(ax, keys, loc="lower center", bbox_to_anchor=(0.5, 1), ncols=2, frameon=False)
    return ax


def _extremes(result: Evaluation | Comparison, name: str) -> dict[Label, Evaluation | Comparison]:
    """As many segments as can be named, in their own order. Undefined ones are dropped first."""
    parts: dict[Label, Evaluation | Comparison] = {**result.segments}
    if len(parts) <= _MOST_DRAWN:
        return parts
    defined = [key for key, part in parts.items() if not math.isnan(part._figures[name])]
    ranked = sorted(defined, key=lambda key: parts[key]._figures[name]) or list(parts)
    kept = {*ranked[: _MOST_DRAWN // 2], *ranked[-_MOST_DRAWN // 2 :]}
    return {key: part for key, part in parts.items() if key in kept}
