"""A place on the horizontal axis for every score."""

from typing import Any, Literal

import numpy as np
from matplotlib.axes import Axes
from matplotlib.ticker import NullFormatter, NullLocator

from .._types import Array
from ._canvas import GREY, spell_threshold

Scale = Literal["auto", "linear", "logit"]

MANY_SCORES = 1000  # More than this are too crowded to show one by one.
_FAR = 1e300  # matplotlib overflows beyond this, so such scores are drawn as infinite ones.
_LOGITS = -600.0, 36.0  # Beyond the second, a probability rounds to 1.
_CRAMPED = 0.05  # A cut within this share of a linear axis's end leaves one side unreadable.


class ScoreAxis:
    """A linear or a logit axis. A score that it cannot hold is put just beyond the others."""

    def __init__(self, scores: Any, cut: float, scale: Scale, ax: Axes | None = None) -> None:
        """`ax` may already show another model's scores, which must stay readable."""
        values = np.append(np.asarray(scores, dtype=np.float64), cut)
        self.cut = cut
        self.is_logit = _choose_logit(values, scale, ax)
        positions = _logit(values) if self.is_logit else values
        finite = positions[np.abs(positions) < _FAR]
        low, high = (finite.min(), finite.max()) if finite.size else (0.0, 0.0)
        margin = 0.08 * (high - low) or max(0.5, 0.01 * abs(high))
        self.low, self.high = self._scores_at([low - margin, high + margin]).tolist()
        names = ("0", "≥1") if self.is_logit else ("-∞", "+∞")
        self._ends = [(self.low, names[0])] * bool(positions.min() <= -_FAR)
        self._ends += [(self.high, names[1])] * bool(positions.max() >= _FAR)

    def _scores_at(self, positions: Any) -> Array:
        if self.is_logit:
            return np.asarray(1 / (1 + np.exp(-np.clip(positions, *_LOGITS))))
        return np.asarray(positions)

    def place(self, scores: Any) -> Array:
        """The scores as matplotlib is to draw them."""
        return np.asarray(np.clip(np.asarray(scores, dtype=np.float64), self.low, self.high))

    def position(self, scores: Any) -> Array:
        """Numbers in which equal steps are equal distances on the page."""
        return _logit(self.place(scores)) if self.is_logit else self.place(scores)

    def bins(self, scores: Any, n_bins: int) -> tuple[Array, Array]:
        """The edges of about `n_bins` equally wide bins, one at the cut, and each score's bin."""
        low, high, cut = self.position([self.low, self.high, self.cut])
        width = (high - low) / n_bins
        bins = np.floor((self.position(scores) - cut) / width).astype(np.intp)
        first, last = bins.min(), bins.max()
        return self._scores_at(cut + width * np.arange(first, last + 2)), bins - first

    def finish(self, ax: Axes, name: str) -> None:
        """Scale and label the axis, once everything is drawn."""
        ax.set_xlabel(f"{name}, logit scale" if self.is_logit else name)
        for score, _ in self._ends:
            ax.axvline(score, color=GREY, linewidth=0.6, linestyle=":")
        if self.is_logit:
            self._set_logit_scale(ax)
        elif ax.get_xscale() == "logit":
            ax.set_xscale("linear")
            ax.autoscale(axis="x")
        for score, text in self._ends:
            place = ax.get_xaxis_transform()
            ax.annotate(text, (score, 1), xycoords=place, ha="center", va="bottom", size="small")

    def _set_logit_scale(self, ax: Axes) -> None:
        drawn = np.clip(ax.dataLim.intervalx, *self._scores_at(_LOGITS))
        low, high = _logit(np.array([min(drawn[0], self.low), max(drawn[1], self.high)]))
        margin = 0.02 * (high - low)
        # Before the scale, whose own margins could reach 1.
        ax.set_xlim(*self._scores_at([low - margin, high + margin]))
        ax.set_xscale("logit")
        ax.xaxis.set_major_formatter(lambda score, _: spell_threshold(score))
        ax.xaxis.set_minor_formatter(NullFormatter())
        ax.locator_params(axis="x", nbins=6)
        if high - low > 8:  # matplotlib would draw eight minor ticks for each power of ten.
            ax.xaxis.set_minor_locator(NullLocator())


def _logit(probabilities: Array) -> Array:
    clipped = np.clip(probabilities, 0, 1)
    with np.errstate(divide="ignore"):
        return np.asarray(np.log(clipped) - np.log1p(-clipped))


def _choose_logit(values: Array, scale: Scale, ax: Axes | None) -> bool:
    """`values` holds the scores, and then the cut."""
    if scale not in ("auto", "linear", "logit"):
        raise ValueError(f'scale must be "auto", "linear" or "logit", but got {scale!r}.')
    scores, cut = values[:-1], values[-1]
    are_probabilities = bool(scores.min() >= 0 and scores.max() <= 1)
    if scale == "logit" and not are_probabilities:
        raise ValueError(
            f'scale="logit" needs scores between 0 and 1, but these run from {scores.min():g} to '
            f'{scores.max():g}. Pass scale="linear".'
        )
    if scale != "auto" or not are_probabilities:
        return scale == "logit"
    if ax is not None and ax.has_data():
        if ax.get_xscale() == "logit":
            return True
        if ax.dataLim.x0 < 0 or ax.dataLim.x1 > 1:
            return False
    inner = scores[(scores > 0) & (scores < 1)]
    if not (0 < cut < 1 and inner.size):
        return False
    room, logit_room = _room_beside(cut, scores), _room_beside(_logit(cut), _logit(inner))
    if room < _CRAMPED:
        return logit_room > room
    # A histogram of scores that crowd one end would be a single spike.
    is_crowded = len(scores) > MANY_SCORES and _room_beside(np.median(scores), scores) < _CRAMPED
    return is_crowded and logit_room >= 2 * _CRAMPED


def _room_beside(cut: Any, positions: Array) -> float:
    """The share of the axis that lies on the narrower side of the cut."""
    below, above = max(cut - positions.min(), 0), max(positions.max() - cut, 0)
    return float(min(below, above) / (below + above or 1))
