"""What the pictures share: colours, axes, and a place on the axis for every score."""

from typing import Any

import numpy as np
from matplotlib import pyplot
from matplotlib.axes import Axes

from .._types import Array

# From Okabe and Ito's palette, whose colours stay apart under colour blindness.
BLUE, VERMILLION, GREY = "#0072B2", "#D55E00", "#666666"
SERIES = BLUE, VERMILLION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9"

_FAR = 1e300  # matplotlib overflows beyond this, so such scores are drawn as infinite ones.


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.6, 4.2)) -> Axes:
    return ax if ax is not None else pyplot.subplots(figsize=size, layout="constrained")[1]


def require_type(value: object, kind: type, mend: str) -> None:
    if not isinstance(value, kind):
        raise TypeError(f"This plot cannot draw a {type(value).__name__}. Pass {mend}.")


def add_legend(ax: Axes, **options: Any) -> None:
    ax.legend(**{"loc": "best", "fontsize": "small", "framealpha": 0.85, **options})


class ScoreAxis:
    """Puts infinite scores just beyond the finite ones, and says so on the axis."""

    def __init__(self, *scores: Any) -> None:
        values = np.concatenate([np.ravel(part) for part in scores], dtype=np.float64)
        finite = values[np.abs(values) < _FAR]
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
        margin = 0.08 * (high - low) or max(0.5, 0.01 * abs(high))
        self.low, self.high = float(low - margin), float(high + margin)
        self._ends = [(self.low, "-∞")] * bool(values.min() <= -_FAR)
        self._ends += [(self.high, "+∞")] * bool(values.max() >= _FAR)

    def place(self, scores: Any) -> Array:
        return np.asarray(np.clip(np.asarray(scores, dtype=np.float64), self.low, self.high))

    def label(self, ax: Axes, name: str) -> None:
        ax.set_xlabel(name)
        if self._ends:
            positions, texts = zip(*self._ends, strict=True)
            for position in positions:
                ax.axvline(position, color=GREY, linewidth=0.6, linestyle=":")
            ax.secondary_xaxis("top").set_xticks(positions, texts)
