"""The thresholds that a model carries, as plain data. docs/formats.md describes it.

Hosts copy a model's attributes to slices and continuations of it, whose rounds are different
ones. So each round has a fingerprint of the model as it was then, and a point is returned only for
a model that still matches.
"""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from .._point import OperatingPoint, point_fields, point_from_fields
from .._storage import read_number, reading, stamp, write_number
from .._types import Array
from .logger import warn_if_no_cut


class Rule(NamedTuple):
    """How to repeat, for new rows, the decisions that the metric counted."""

    point: OperatingPoint
    margin: bool  # The metric saw margins.
    offset: bool  # The scores included a base_margin or an init_score.
    tolerance: float  # How far, relatively, predictions may lie from the scores that it saw.
    sigmoid: float | None  # The slope that the metric's scores had, if the model has rounded it.

    def labels(self, scores: Array, classes: Array | None) -> Array:
        warn_if_no_cut(self.point)
        point = self.point
        if self.tolerance and math.isfinite(point.threshold):
            size = max(abs(point.threshold), 1.0) if self.margin else abs(point.threshold)
            point = OperatingPoint(point.threshold - self.tolerance * size, 0, 0, 0, 0)
        flags = point.predict(scores)
        return flags if classes is None else np.asarray(classes)[flags]


def new_record(
    dataset: str,
    *,
    margin: bool = False,
    offset: bool = False,
    tolerance: float = 0.0,
    sigmoid: float | None = None,
) -> dict[str, Any]:
    fields = {"dataset": dataset, "margin": margin, "offset": offset, "tolerance": tolerance}
    return stamp("rounds", {**fields, "sigmoid": sigmoid, "rounds": []})


def add_round(
    record: dict[str, Any], n_rounds: int, point: OperatingPoint, fingerprint: Sequence[float]
) -> None:
    marks = [write_number(mark) for mark in fingerprint]
    record["rounds"].append({"n_rounds": n_rounds, **point_fields(point), "fingerprint": marks})


def find_rule(stored: Any, n_rounds: int, fingerprint: Sequence[float], precision: float) -> Rule:
    """The rule for a model that predicts with `n_rounds` rounds and has this fingerprint."""
    with reading("rounds", stored) as record:
        margin, offset = record["margin"], record["offset"]
        tolerance = read_number(record["tolerance"])
        sigmoid = None if record["sigmoid"] is None else read_number(record["sigmoid"])
        if not (type(margin) is type(offset) is bool and 0 <= tolerance < 1):
            raise ValueError("its scale is invalid")
        logged = [read_number(entry["n_rounds"]) for entry in record["rounds"]]
        first, last = min(logged), max(logged)
        for entry, entry_rounds in zip(record["rounds"], logged, strict=True):
            if entry_rounds == n_rounds and all(
                math.isclose(read_number(then), now, rel_tol=precision, abs_tol=precision)
                for then, now in zip(entry["fingerprint"], fingerprint, strict=True)
            ):
                return Rule(point_from_fields(entry), margin, offset, tolerance, sigmoid)
    mend = "Train it with ThresholdLogger, or call best_threshold on its validation scores."
    if n_rounds not in logged:
        raise ValueError(
            f"The model predicts with {n_rounds} rounds, but carries thresholds only for rounds "
            f"{first} to {last}. {mend}"
        )
    raise ValueError(
        f"The model's first {n_rounds} rounds are not those that its threshold was tuned on. It "
        "was sliced from the middle, trained further or edited, or it is a DART model that was "
        f"cut back after later rounds changed its earlier trees. {mend}"
    )
