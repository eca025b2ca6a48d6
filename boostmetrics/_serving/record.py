"""The thresholds that a model carries. docs/formats.md describes their stored form.

Hosts copy a model's attributes to slices and continuations of it, whose rounds are different
ones. So each round has a fingerprint of the model as it was then, and a point is returned only for
a model that still matches.
"""

import json
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from .._core.migrations import Fields
from .._core.multiclass_point import Point, point_from_fields
from .._core.point import fits_json
from .._core.storage import read_flag, read_number, reading, stamp, write_number

_FLAGS = "margin", "offset", "categories", "follows_best"


class Round(NamedTuple):
    n_rounds: int  # The model's size then.
    point: Point
    fingerprint: list[float]
    met_limits: bool = True


@dataclass
class Record:
    dataset: str | None  # The watched set. None for a point that was tuned elsewhere and attached.
    margin: bool = False  # The host must be asked for margins.
    offset: bool = False  # The scores included a base_margin, an init_score or a baseline.
    sigmoid: float | None = None  # The slope of a sigmoid that `predict` must apply to the margins.
    categories: bool = False  # The model re-coded a frame's categories to those of its training.
    missing: float | None = None  # What stood for a missing value, beside NaN.
    follows_best: bool = True  # An XGBoost Booster may predict with its best round.
    tolerance: float = 0.0  # Stands in for the gap below the threshold, which version 1 lacks.
    rounds: list[Round] = field(default_factory=list)

    def find(self, n_rounds: int, fingerprint: list[float], precision: float) -> Round:
        """The round of a model that predicts with `n_rounds` rounds and has this fingerprint."""
        for entry in reversed(self.rounds):  # The kept round is usually near the end.
            if (entry.n_rounds, len(entry.fingerprint)) == (n_rounds, len(fingerprint)) and all(
                math.isclose(then, now, rel_tol=precision, abs_tol=precision)
                for then, now in zip(entry.fingerprint, fingerprint, strict=True)
            ):
                return entry
        logged = [entry.n_rounds for entry in self.rounds]
        mend = (
            "Train it with ThresholdLogger, or attach the best_threshold of its validation scores."
        )
        if n_rounds not in logged:
            raise ValueError(
                f"The model predicts with {n_rounds} rounds, but carries thresholds only for "
                f"rounds {min(logged)} to {max(logged)}. {mend}"
            )
        raise ValueError(
            f"The model's first {n_rounds} rounds are not those that its threshold was tuned on. "
            "It was sliced from the middle, trained further or edited, or it is a DART model that "
            f"was cut back after later rounds changed its earlier trees. {mend}"
        )

    def to_fields(self) -> Fields:
        missing = None if self.missing is None else write_number(self.missing)
        rounds = [*map(_round_fields, self.rounds)]
        return stamp("rounds", vars(self) | {"missing": missing, "rounds": rounds})

    def to_json(self) -> str:
        return json.dumps(self.to_fields(), separators=(",", ":"))

    def __reduce__(self) -> tuple[Any, ...]:
        return dict, (self.to_fields(),)  # A pickled model must load without boostmetrics.


def _round_fields(entry: Round) -> Fields:
    point = entry.point
    if not fits_json(point.labels):  # Only a model that has such labels itself can have them.
        point = point._named(range(len(point.labels)))
    marks = {"met_limits": entry.met_limits, "fingerprint": [*map(write_number, entry.fingerprint)]}
    return {"n_rounds": entry.n_rounds, **point._fields(), **marks}


def read_record(stored: Record | Fields | str) -> Record:
    if isinstance(stored, Record):
        return stored
    with reading("rounds", stored) as fields:
        sigmoid, missing = (
            None if fields[name] is None else read_number(fields[name])
            for name in ("sigmoid", "missing")
        )
        if sigmoid is not None and not 0 < sigmoid < math.inf:
            raise ValueError(f"its sigmoid, {sigmoid}, is not positive and finite")
        tolerance, rounds = read_number(fields["tolerance"]), [*map(_read_round, fields["rounds"])]
        if not (rounds and 0 <= tolerance < 1):
            raise ValueError("its rounds or its tolerance is invalid")
        flags = {name: read_flag(fields, name) for name in _FLAGS}
        return Record(
            fields["dataset"],
            sigmoid=sigmoid,
            missing=missing,
            tolerance=tolerance,
            rounds=rounds,
            **flags,
        )


def _read_round(fields: Fields) -> Round:
    fingerprint = [float(read_number(mark)) for mark in fields["fingerprint"]]
    n_rounds = fields["n_rounds"]
    if type(n_rounds) is not int or not 0 <= n_rounds < 2**31:
        raise ValueError("its number of rounds is invalid")
    return Round(n_rounds, point_from_fields(fields), fingerprint, read_flag(fields, "met_limits"))
