"""The rounds of one training, and which of them is best."""

import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass, field

from .._engine.formula import ROUNDING
from .._point import OperatingPoint

_TRAINING_NAME = re.compile(r"d?train(ing)?([_ ]?(set|data))?", re.IGNORECASE)


@dataclass
class History:
    watched: str = ""
    rounds_before: int = 0  # Those of the model that this training continued.
    points: dict[str, list[OperatingPoint]] = field(default_factory=dict)
    best_index: int = 0

    def __len__(self) -> int:
        return len(self.points.get(self.watched, ()))

    def add(self, points: dict[str, OperatingPoint], min_delta: float) -> None:
        for name, point in points.items():
            self.points.setdefault(name, []).append(point)
        # A round that is better by rounding alone is equal, and the earliest of equal rounds wins.
        if self.last.mcc > self.best.mcc * (1 + 2 * ROUNDING) + min_delta:
            self.best_index = len(self) - 1

    @property
    def last(self) -> OperatingPoint:
        return self.points[self.watched][-1]

    @property
    def best(self) -> OperatingPoint:
        return self.points[self.watched][self.best_index]

    @property
    def n_rounds(self) -> int:
        return self.rounds_before + len(self)

    @property
    def best_n_rounds(self) -> int:
        return self.rounds_before + self.best_index + 1

    @property
    def rounds_since_best(self) -> int:
        return len(self) - 1 - self.best_index


def choose_watched(names: Sequence[str], wanted: str | None, training: Collection[str] = ()) -> str:
    """The set that was asked for, or else the last that does not look like the training set."""
    if len(set(names)) < len(names):
        raise repeated_name_error(names)
    if wanted is not None:
        if wanted not in names:
            raise ValueError(
                f"dataset={wanted!r} is not an evaluation set. Pass one of {list(names)}."
            )
        return wanted
    for name in reversed(names):
        if name not in training and not _TRAINING_NAME.fullmatch(name):
            return name
    raise ValueError(
        f"ThresholdLogger found no validation set, only the training set ({names[-1]!r}), where a "
        f"threshold would overfit. Add an evaluation set, or insist with dataset={names[-1]!r}."
    )


def repeated_name_error(names: Sequence[str]) -> ValueError:
    return ValueError(
        f"MCC was logged more than once under one name, among {list(names)}. Give each evaluation "
        "set its own name, and pass one MCC metric."
    )
