"""The rounds of one training, as plain data."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from .._core.multiclass_point import Point, point_from_fields
from .._thresholds.tuned import Tuned

_STORED = (
    "watched",
    "metric",
    "rounds_before",
    "points",
    "steps",
    "met_limits",
    "ratings",
    "best_index",
    "offset",
)


@dataclass
class History:
    watched: str = ""
    metric: str = "MCC"  # As the host logs it.
    rounds_before: int = 0  # Those of the model that this training continued.
    points: dict[str, list[Point]] = field(default_factory=dict)
    # For each of the watched set's points: how many rounds this training had run by then, since a
    # host may skip the metric, and whether any cut met the limits.
    steps: list[int] = field(default_factory=list)
    met_limits: list[bool] = field(default_factory=list)
    # What each round was judged by, under `smooth`. None if an older release did not store them.
    ratings: list[float] | None = field(default_factory=list)
    best_index: int = 0
    offset: bool = False  # The watched set had a baseline. CatBoost's record is made later.
    doubts: dict[int, str | None] = field(default_factory=dict)  # By index. They are not stored.

    def __len__(self) -> int:
        return len(self.steps)

    def add(
        self, step: int, points: Mapping[str, Point], watched: Tuned, rating: float | None
    ) -> None:
        if rating is not None and self.ratings is not None:
            self.ratings.append(float(rating))
        for name, point in points.items():
            self.points.setdefault(name, []).append(point)
        self.doubts[len(self)] = watched.doubt
        self.met_limits.append(watched.met_limits)
        self.steps.append(step)

    def retune(self, index: int, tuned: Tuned) -> None:
        """Put the point that the finished model really has in place of a logged one."""
        self.points[self.watched][index] = tuned.point
        self.met_limits[index], self.doubts[index] = tuned.met_limits, tuned.doubt

    @property
    def last(self) -> Point:
        return self.points[self.watched][-1]

    @property
    def best(self) -> Point:
        return self.points[self.watched][self.best_index]

    @property
    def rounds(self) -> list[int]:
        """The model's size at each point."""
        return [self.rounds_before + step for step in self.steps]

    @property
    def n_rounds(self) -> int:
        return self.rounds_before + self.steps[-1]

    @property
    def best_n_rounds(self) -> int:
        return self.rounds_before + self.steps[self.best_index]

    def rounds_since(self, index: int) -> int:
        return self.steps[-1] - self.steps[index]


def history_fields(history: History) -> dict[str, Any]:
    # Another thread's training may be adding a round, which `History.add` counts last.
    best_index, length = history.best_index, len(history)
    return {
        **{name: getattr(history, name) for name in _STORED},
        "points": {
            name: [point._fields() for point in row[:length]]
            for name, row in list(history.points.items())
        },
        "steps": history.steps[:length],
        "met_limits": history.met_limits[:length],
        "ratings": history.ratings and history.ratings[:length],
        "best_index": best_index,
    }


def history_from_fields(fields: dict[str, Any]) -> History:
    points = {name: [*map(point_from_fields, row)] for name, row in fields["points"].items()}
    fields = {**fields, "points": points}
    history = History(**{name: fields[name] for name in _STORED})
    _check(history)
    return history


def _check(history: History) -> None:
    rows: list[Any] = [*history.points.values(), history.steps, history.met_limits]
    if history.ratings not in (None, []):
        rows.append(history.ratings)
    if any(type(row) is not list or len(row) != len(history) for row in rows):
        raise ValueError("its rounds are not lists of one length")
    if bool(history.points) != bool(history.steps):
        raise ValueError("its points or its rounds are missing")
    if not all(type(name) is str for name in (history.watched, history.metric, *history.points)):
        raise ValueError("its names are not all text")
    if history.points and history.watched not in history.points:
        raise ValueError("its watched set has no points")
    if not all(type(met) is bool for met in (*history.met_limits, history.offset)):
        raise ValueError("its flags are not all true or false")
    if not all(type(rating) is float for rating in history.ratings or ()):
        raise ValueError("its ratings are not all numbers")
    counts = history.rounds_before, history.best_index, *history.steps
    if not all(type(count) is int and 0 <= count < 2**31 for count in counts):
        raise ValueError("its numbers of rounds are not all whole and 0 or more")
    if history.steps != sorted(set(history.steps)):
        raise ValueError("its rounds are out of order")
    if history.best_index >= max(len(history), 1):
        raise ValueError("its best round is not among its rounds")
