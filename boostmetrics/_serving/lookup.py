"""Finding the rule of the round that a model predicts with."""

from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from typing import Any

from .._core.labels import are_numbered
from .._types import Label
from .host import Host
from .record import Record, Round, read_record
from .rule import Rule


def rule_of(host: Host, model: Any, start: int = 0, end: int = 0) -> Rule:
    """For the rounds from `start` to `end`. An `end` of 0 stands for those that the model uses."""
    if start:
        raise ValueError(
            f"No threshold fits the scores of a model without its first {start} rounds. Start at "
            "0, or cut the scores of predict_proba yourself."
        )
    if end:
        return _rule_of_round(host, model, _record_of(host, model), int(end))
    return host.remembered(model, partial(find_rule, host, model))


def find_rule(host: Host, model: Any, record: Record | None = None) -> Rule:
    """The rule that `record`, by default the model's own, has for the model as it is now."""
    record = record or _record_of(host, model)
    *preferred, last = host.rounds_in_use(model, record)
    for n_rounds in preferred:
        with suppress(ValueError):
            return _rule_of_round(host, model, record, n_rounds)
    return _rule_of_round(host, model, record, last)


def rule_at(host: Host, model: Any, record: Record, entry: Round) -> Rule:
    point = entry.point
    if classes := host.classes_of(model, len(point.labels)):
        point = point._named(classes)
    return Rule(record, entry.n_rounds, point, entry.met_limits, host.ROUGHNESS)


def _rule_of_round(host: Host, model: Any, record: Record, n_rounds: int) -> Rule:
    marks = host.fingerprint(model, n_rounds, record)
    return rule_at(host, model, record, record.find(n_rounds, marks, host.FINGERPRINT_PRECISION))


def _record_of(host: Host, model: Any) -> Record:
    if (stored := host.load(model)) is None:
        logged, tuned = host.advice(model)
        raise ValueError(
            "The model carries no threshold. If it is baked, use its own predict. The metric alone "
            f"stores no threshold, so train with the logger: {logged}. Or tune one now: "
            f"attach(model, {tuned})"
        )
    return read_record(stored)


def tuning_advice(
    scores: str, n_classes: int, has_columns: bool, labels: Sequence[Label] | None
) -> str:
    """Code that tunes a point on `scores`, which is code too."""
    if n_classes > 2:
        named = ", labels=model.classes_" if labels else ""
        return f"best_class_thresholds(y_valid, {scores}{named}, smooth=True)"
    is_plain = not labels or (are_numbered(labels) and labels[1] == 1)
    named = "" if is_plain else ", pos_label=model.classes_[1]"
    return f"best_threshold(y_valid, {scores}{'[:, 1]' * has_columns}{named}, smooth=True)"
