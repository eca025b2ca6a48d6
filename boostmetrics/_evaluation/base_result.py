"""What an evaluation and a comparison share: their fields, their table and their stored form."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from typing import TYPE_CHECKING, Any, ClassVar, Generic, TypeVar

from .._core.optional import frame_of
from .._core.storage import reading, stamp
from .._types import Label
from .intervals import Interval

if TYPE_CHECKING:
    from pandas import DataFrame

ALL = "(all)"  # The name of the whole, among segments or classes.
Part = TypeVar("Part", bound="Result[Any]")


@dataclass(frozen=True, eq=False)
class Result(Generic[Part]):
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

    @property
    def _models(self) -> dict[str, "Result[Any]"]:
        """The results that were compared, by their roles."""
        return {}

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
            parts.insert(0, (ALL, self))
        rows = [
            (segment, label, name, figure, *result.intervals[name])
            for segment, part in parts
            for label, result in [(ALL, part), *(part.classes.items() if classes else ())]
            for name, figure in result._figures.items()
        ]
        frame = frame_of(rows, columns=["segment", "class", "figure", self._FIGURE, "low", "high"])
        is_kept = {"segment": self.segments, "class": classes}
        return frame.drop(columns=[name for name in is_kept if not is_kept[name]])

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
