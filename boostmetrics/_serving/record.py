"""The thresholds that a model carries, as plain data. docs/formats.md describes it.

Hosts copy a model's attributes to slices and continuations of it, whose rounds are different
ones. So each round has a fingerprint of the model as it was then, and a point is returned only for
a model that still matches.
"""

import math
from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import Any, Generic, TypeAlias, TypeVar
from weakref import WeakKeyDictionary

import numpy as np

from .._core.multiclass_point import MulticlassPoint, Point, point_from_fields
from .._core.point import OperatingPoint
from .._core.storage import read_number, reading, stamp, write_number
from .._core.tables import shown
from .._core.warnings import warn
from .._thresholds.doubts import doubt_about
from .rule import ClassRule, CutRule, Rule

Record: TypeAlias = dict[str, Any]
Value = TypeVar("Value")


def new_record(
    dataset: str | None,
    *,
    margin: bool = False,
    offset: bool = False,
    sigmoid: float | None = None,
    categories: bool = False,
) -> Record:
    fields = {"dataset": dataset, "margin": margin, "offset": offset, "sigmoid": sigmoid}
    return stamp("rounds", {**fields, "categories": categories, "rounds": [], "tolerance": 0.0})


def add_round(
    record: Record,
    n_rounds: int,
    point: Point,
    fingerprint: Sequence[float],
    met_limits: bool = True,
) -> None:
    marks = {"met_limits": met_limits, "fingerprint": [*map(write_number, fingerprint)]}
    record["rounds"].append({"n_rounds": n_rounds, **point._fields(), **marks})


def require_fit(point: Any, model: Any, n_classes: int) -> None:
    """Check that `attach` was given a point for this model's classes."""
    if not isinstance(point, OperatingPoint | MulticlassPoint):
        raise TypeError(
            f"point must be an OperatingPoint, but got {type(point).__name__}. Pass the logger's "
            "`best`, or what best_threshold, at_threshold or best_class_thresholds returned."
        )
    if len(point.confusion) != max(n_classes, 2):
        tune = "best_class_thresholds" if n_classes > 2 else "best_threshold"
        raise ValueError(
            f"The point is for a model of {len(point.confusion)} classes, but this "
            f"{'multiclass' if n_classes > 2 else 'binary'} one has {max(n_classes, 2)} classes. "
            f"Tune it with {tune} on this model's scores."
        )
    classes = np.asarray(getattr(model, "classes_", ())).tolist()
    if isinstance(point, MulticlassPoint):
        numbers = list(range(n_classes))
        # Either may be the columns' numbers: a logger's point has those, and so has XGBoost.
        is_renamed = classes == numbers and set(point.labels) != set(classes)
        if classes and list(point.labels) not in (classes, numbers) and not is_renamed:
            raise ValueError(
                f"The point has the labels {shown(point.labels)}, but the model's columns are "
                f"{shown(classes)}. Tune it with labels=model.classes_."
            )
    elif classes and classes[0] == point.pos_label:
        # A host scores its second class, so a threshold for the first would decide the opposite.
        raise ValueError(
            f"The point was tuned for the label {point.pos_label!r}, but the model scores its "
            f"other class. Train it on y == {point.pos_label!r}, and tune the point again."
        )


def is_on_margins(point: Point, margin: bool | None, *, gives_probabilities: bool) -> bool:
    """The scale of a point that `attach` was given, for a model of this kind."""
    if not isinstance(margin, bool | None):
        raise TypeError(f"margin must be True, False or None, but got {margin!r}.")
    if margin is not None:
        return margin
    return point.on_margins or (gives_probabilities and _rules_out_probabilities(point))


def _rules_out_probabilities(point: Point) -> bool:
    """Whether the counts show that some score lay outside [0, 1]."""
    if not isinstance(point, OperatingPoint):
        return False
    above = point.threshold > 1 and point.tp + point.fp > 0
    return above or (point.threshold <= 0 and point.fn + point.tn > 0)


def attached_record(
    point: Point, n_rounds: int, fingerprint: Sequence[float], **scale: Any
) -> Record:
    """A record of one point that was tuned outside this model's training."""
    warn(doubt_about(point))
    record = new_record(None, **scale)
    add_round(record, n_rounds, point, fingerprint)
    return record


def no_threshold_error(logged: str, more: str = "") -> ValueError:
    """`logged` shows this host's way of training with the logger."""
    return ValueError(
        "The model carries no threshold. The metric alone chooses the round, but stores none. "
        f"Either train with the logger: {logged}. Or tune a threshold now: attach(model, "
        f"best_threshold(y_valid, model.predict_proba(X_valid)[:, 1], smooth=True)), or for "
        f"several classes attach their best_class_thresholds. {more}".strip()
    )


def version_of(stored: Any) -> int:
    with reading("rounds", stored) as record:
        return int(record["version"])


def find_rule(stored: Any, n_rounds: int, fingerprint: Sequence[float], precision: float) -> Rule:
    """The rule for a model that predicts with `n_rounds` rounds and has this fingerprint."""
    with reading("rounds", stored) as record:
        scale = _read_scale(record)
        for entry in reversed(record["rounds"]):  # The kept round is usually near the end.
            if entry["n_rounds"] == n_rounds and all(
                math.isclose(read_number(then), now, rel_tol=precision, abs_tol=precision)
                for then, now in zip(entry["fingerprint"], fingerprint, strict=True)
            ):
                return _read_rule(record, entry, scale)
        logged = [read_number(entry["n_rounds"]) for entry in record["rounds"]]
        first, last = min(logged), max(logged)
    mend = "Train it with ThresholdLogger, or attach the best_threshold of its validation scores."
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


def _read_scale(record: Record) -> dict[str, Any]:
    flags = {name: record[name] for name in ("margin", "offset")}
    flags["categories"] = record["categories"]
    tolerance = read_number(record["tolerance"])
    if not (all(type(flag) is bool for flag in flags.values()) and 0 <= tolerance < 1):
        raise ValueError("its scale is invalid")
    sigmoid = None if record["sigmoid"] is None else read_number(record["sigmoid"])
    if sigmoid is not None and not 0 < sigmoid < math.inf:
        raise ValueError(f"its sigmoid, {sigmoid}, is not positive and finite")
    attached = record["dataset"] is None
    return {**flags, "sigmoid": sigmoid, "attached": attached, "tolerance": tolerance}


def _read_rule(record: Record, entry: dict[str, Any], scale: dict[str, Any]) -> Rule:
    point = point_from_fields(entry)
    met_limits = entry["met_limits"]
    if type(met_limits) is not bool:
        raise ValueError("its met_limits is not true or false")
    if scale["margin"] and not point.on_margins:
        point = replace(point, on_margins=True)
    rule = ClassRule if isinstance(point, MulticlassPoint) else CutRule
    return rule(point, int(entry["n_rounds"]), met_limits, **scale)


class Memo(Generic[Value]):
    """What was last worked out for each live model, so that one row is quick to predict."""

    def __init__(self) -> None:
        self._known: WeakKeyDictionary[Any, tuple[object, Value]] = WeakKeyDictionary()

    def get(self, model: object, state: object, work_out: Callable[[], Value]) -> Value:
        """`state` is quick to read, and differs whenever `work_out` would."""
        known = self._known.get(model)
        if known is None or known[0] != state:
            known = self._known[model] = state, work_out()
        return known[1]
