"""What `evaluate` and `compare` return."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

import numpy as np

from .._core.optional import frame_of
from .._core.storage import reading, stamp
from .._types import Array, Label
from . import printout
from .intervals import Interval

if TYPE_CHECKING:
    from pandas import DataFrame

Part = TypeVar("Part", bound="Result[Any]")


@dataclass(frozen=True, eq=False)
class Result(Generic[Part]):
    """What an evaluation and a comparison share."""

    _FORMAT: ClassVar[str]
    _FIGURE: ClassVar[str]  # What the tables call a figure. The field is its plural.

    objective: str
    labels: tuple[Label, ...]
    n_rows: int | None
    intervals: dict[str, Interval]
    confidence: float
    segments: Mapping[Label, Part]
    classes: Mapping[Label, Part] = field(repr=False)
    _n_positives: int | None = field(repr=False)
    _caveat: str | None = field(repr=False)  # Why the intervals may not hold.

    @property
    def _figures(self) -> dict[str, float]:
        figures: dict[str, float] = getattr(self, f"{self._FIGURE}s")
        return figures

    def to_frame(self, *, whole: bool = False, classes: bool = False) -> "DataFrame":
        """A row for each figure. With `by`, a row for each segment and figure.

        Parameters
        ----------
        whole : bool
            With `by`, start with the figures of all rows, as the segment ``"(all)"``.
        classes : bool
            Add each class's figures, and a column ``class``. The others have the class ``"(all)"``.
        """
        parts: list[tuple[Label, Result[Any]]] = [*self.segments.items()]
        if whole or not parts:
            parts.insert(0, (printout.ALL, self))
        rows = [
            (segment, label, name, figure, *result.intervals[name])
            for segment, part in parts
            for label, result in [(printout.ALL, part), *(part.classes.items() if classes else ())]
            for name, figure in result._figures.items()
        ]
        frame = frame_of(rows, columns=["segment", "class", "figure", self._FIGURE, "low", "high"])
        is_kept = {"segment": self.segments, "class": classes}
        return frame.drop(columns=[name for name in is_kept if not is_kept[name]])

    def _sections(self) -> Iterator[printout.Section]:
        raise NotImplementedError

    def __str__(self) -> str:
        return printout.as_text(self._sections())

    def _repr_html_(self) -> str:
        return printout.as_html(self._sections())

    def __eq__(self, other: object) -> bool:
        return type(other) is type(self) and self._exactly() == other._exactly()

    def _exactly(self) -> list[object]:
        """As text, so that an undefined figure equals itself."""
        return [repr((self._figures, self.intervals, self.confidence)), self.segments]

    def __getstate__(self) -> dict[str, Any]:
        state = {each.name: getattr(self, each.name) for each in fields(self)}
        return stamp(
            self._FORMAT, state | {"segments": {**self.segments}, "classes": {**self.classes}}
        )

    def __setstate__(self, state: dict[str, Any]) -> None:
        with reading(self._FORMAT, state) as stored:
            vars(self).update({each.name: stored[each.name] for each in fields(self)})


@dataclass(frozen=True, eq=False)
class Evaluation(Result["Evaluation"]):
    """The figures of decisions, with their intervals. An undefined one is NaN.

    Attributes
    ----------
    values, intervals : dict
        A number, and ``(low, high)``, for each of ``value`` (the objective's), ``mcc``,
        ``precision``, ``recall``, ``fpr``, ``specificity``, ``f1``, ``accuracy`` and ``flagged``,
        and under a `Cost` for the total ``cost``. With more classes the keys are ``value``,
        ``mcc``, ``f1`` (macro), ``balanced_accuracy`` and ``accuracy``.
    objective : str
        The name of what ``value`` holds.
    confidence : float
    labels : tuple
        In the order of `confusion`. None stands for the other classes, or for an unknown label.
    n_rows : int
        Whatever their weights. None if an earlier release stored the result without it.
    segments : mapping
        An `Evaluation` for each value of `by`, in sorted order. Missing ones come last, as None.
    classes : mapping
        With three or more classes, an `Evaluation` of each label against the rest.
    """

    _FORMAT, _FIGURE = "evaluation", "value"

    values: dict[str, float]
    # True classes, decisions and totals. Whole tables for many segments would fill the memory.
    _cells: tuple[Array, Array, Array] = field(repr=False)

    @cached_property
    def confusion(self) -> Array:
        """A row for each true class. With two classes it is ``[[tn, fp], [fn, tp]]``."""
        true, decided, totals = self._cells
        table = np.zeros((len(self.labels),) * 2, totals.dtype)
        table[true, decided] = totals
        table.setflags(write=False)
        return table

    def _sections(self) -> Iterator[printout.Section]:
        return printout.of_evaluation(self)


@dataclass(frozen=True, eq=False)
class Comparison(Result["Comparison"]):
    """How two models' decisions on the same rows differ: `y_pred` minus `y_baseline`.

    Attributes
    ----------
    differences, intervals : dict
        With the keys of an `Evaluation`. For ``cost`` and ``fpr``, lower is better.
    new, baseline : Evaluation
        Each model's own. None if an earlier release stored the result without them.
    segments, classes
        A `Comparison` for each value of `by`, and for each of three or more classes.
    objective, confidence, labels, n_rows
        As in `Evaluation`.
    """

    _FORMAT, _FIGURE = "comparison", "difference"

    differences: dict[str, float]
    new: Evaluation | None = field(repr=False)
    baseline: Evaluation | None = field(repr=False)

    def _sections(self) -> Iterator[printout.Section]:
        return printout.of_comparison(self)
