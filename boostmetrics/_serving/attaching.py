"""Putting a point on a model, for any host. Each `_serve.py` documents `attach`."""

import math
from contextlib import suppress
from dataclasses import replace
from typing import Any

from .._core.multiclass_point import MulticlassPoint, Point
from .._core.point import OperatingPoint
from .._core.warnings import warn
from .._thresholds.doubts import doubt_about
from .classes import in_columns_of
from .host import Host
from .lookup import find_rule
from .record import Record, Round
from .rule import Rule


def attach(host: Host, model: Any, point: Point, margin: bool | None) -> None:
    n_classes = host.n_classes(model)
    if not isinstance(point, Point):
        raise TypeError(
            f"point must be an OperatingPoint, but got {type(point).__name__}. Pass the logger's "
            "`best`, or what best_threshold, at_threshold or best_class_thresholds returned."
        )
    if not isinstance(margin, bool | None):
        raise TypeError(f"margin must be True, False or None, but got {margin!r}.")
    classes = host.classes_of(model, len(point.labels))
    if len(point.labels) != len(classes or range(n_classes)):
        raise ValueError(
            f"The point is for a model of {len(point.labels)} classes, but this "
            f"{'multiclass' if n_classes > 2 else 'binary'} one has {n_classes} classes. Tune it "
            f"with {'best_class_thresholds' if n_classes > 2 else 'best_threshold'} on this "
            "model's scores."
        )
    earlier = None
    with suppress(ValueError):
        earlier = find_rule(host, model)

    record = _record_on_scale(host, model, point, margin)
    n_rounds = host.rounds_in_use(model, record)[-1]
    if earlier:
        record.missing = earlier.record.missing if record.missing is None else record.missing
        n_rounds = _round_of(point, earlier, n_rounds)
    point = in_columns_of(point, classes, earlier)
    warn(doubt_about(point))
    host.store(model, _with_round(host, model, record, point, n_rounds))


def own_record(host: Host, model: Any, point: Point) -> Record:
    """For a point that we tuned for this model, and that so knows its column and its scale."""
    record = host.new_record(model, point.on_margins or None)
    classes = host.classes_of(model, len(point.labels)) or point._classes()
    if isinstance(point, MulticlassPoint) and set(classes) == set(point.labels):
        point = point._reordered(classes)  # Folds sort the classes, and CatBoost may not.
    point = point._named(classes)
    return _with_round(host, model, record, point, host.rounds_in_use(model, record)[-1])


def _with_round(host: Host, model: Any, record: Record, point: Point, n_rounds: int) -> Record:
    point = replace(point, on_margins=record.margin)
    record.rounds.append(Round(n_rounds, point, host.fingerprint(model, n_rounds, record)))
    return record


def _record_on_scale(host: Host, model: Any, point: Point, margin: bool | None) -> Record:
    """A threshold is a margin only if its training or the user says so, or nothing else can be."""
    if point.on_margins and margin is False:
        raise ValueError("The point comes from a training on margins. Leave out margin=False.")
    record = host.new_record(model, point.on_margins or margin)
    if not isinstance(point, OperatingPoint) or point.on_margins or margin:
        return record
    if record.margin and (margin is False or point.column is not None):
        raise only_margins_error()
    is_outside = math.isfinite(point.threshold) and not 0 <= point.threshold <= 1
    if is_outside and not record.margin and host.gives_probabilities(model):
        raise ValueError(
            f"The threshold {point.threshold} is no probability. If it is a margin (a raw score), "
            "pass margin=True. If it is on a score of your own, such as probability times amount, "
            "no model can apply it: work that score out, and call point.predict(score)."
        )
    return record


def _round_of(point: Point, earlier: Rule, n_rounds: int) -> int:
    """A point from the model's own training belongs to the round that it was tuned in."""
    logged = [each.n_rounds for each in earlier.record.rounds if each.point == point]
    if earlier.n_rounds in logged:
        return earlier.n_rounds
    if logged and n_rounds not in logged:
        raise other_round_error(logged[0], earlier.n_rounds)
    return n_rounds


def only_margins_error() -> ValueError:
    return ValueError(
        "This model's scores are margins, and the threshold is not on margins. Tune it on the "
        "model's own scores, with no sigmoid, and pass margin=True."
    )


def other_round_error(own: int, kept: int) -> ValueError:
    return ValueError(
        f"The point is from round {own} of this model's training, but the model predicts with "
        f"round {kept}, where its counts do not hold. Use operating_point(model), or with CatBoost "
        "attach(model, log). To keep the logger's best round, give it early_stopping_rounds."
    )
