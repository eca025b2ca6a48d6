"""What the pictures share: colours, axes and legends."""

from collections.abc import Sequence
from typing import Any

from matplotlib import pyplot
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.axis import Axis

from .._core.labels import are_numbered
from .._core.multiclass_point import Point
from .._core.tables import printable
from .._types import Label

# From Okabe and Ito's palette, whose colours stay apart under colour blindness.
BLUE, VERMILLION, GREY = "#0072B2", "#D55E00", "#666666"
SERIES = BLUE, VERMILLION, "#009E73", "#CC79A7", "#E69F00", "#56B4E9"
_LONGEST_NAME = 24


def axes_or_new(ax: Axes | None, size: tuple[float, float] = (5.6, 4.2)) -> Axes:
    if isinstance(ax, str):
        raise TypeError(f"ax must be matplotlib axes, but got {ax!r}. Pass options by keyword.")
    return ax if ax is not None else pyplot.subplots(figsize=size, layout="constrained")[1]


def require_type(value: object, kind: Any, mend: str) -> None:
    if not isinstance(value, kind):
        name = type(value).__name__
        article = "an" if name[0] in "AEIOUaeiou" else "a"
        raise TypeError(f"This plot cannot draw {article} {name}. Pass {mend}.")


def spell_objective(name: str) -> str:
    return name.replace("_", " ")


def spell_value(point: Point) -> str:
    return f"{spell_objective(point.objective)} {point.value:.3f}"


def spell_threshold(threshold: float) -> str:
    """Four digits, which near 1 are those of the distance from it."""
    return f"1 - {1 - threshold:.4g}" if 0.999 < threshold < 1 else f"{threshold:.4g}"


def spell_classes(labels: Sequence[Label]) -> list[str]:
    """The names of the negative and the positive class. A label that is not known is None."""
    negative, positive = labels
    if positive is None or (positive == 1 and (negative is None or are_numbered(labels))):
        return ["negative", "positive"]
    name = printable(positive)
    return [f"not {name}" if negative is None else printable(negative), name]


def set_names(axis: Axis, places: Any, names: Sequence[str], **style: Any) -> None:
    """Show users' names as they are written, with the middle of a long one left out."""
    half = _LONGEST_NAME // 2
    short = [n if len(n) <= _LONGEST_NAME else f"{n[: half - 1]}…{n[-half:]}" for n in names]
    axis.set_ticks(places, short, parse_math=False, usetex=False, **style)


def add_legend(ax: Axes, keys: Sequence[Artist], **options: Any) -> None:
    """Show each key's label as it is written."""
    # The labels go in afterwards: a legend would hide one that starts with "_", and read one with
    # "$" as mathematics.
    options = {"loc": "best", "fontsize": "small", "framealpha": 0.85, **options}
    legend = ax.legend(keys, ["name"] * len(keys), **options)
    for entry, key in zip(legend.get_texts(), keys, strict=True):
        entry.set(text=key.get_label(), parse_math=False, usetex=False)
