"""Tuning a finished model's threshold on a validation set."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from .._core.labels import read_labels
from .._core.point import OperatingPoint
from .._core.warnings import warn
from .._serving.record import Round
from .._serving.rule import UNMET_LIMITS, Rule
from .._training import mailbox
from .._training.eval_sets import EvalSet
from .._training.metric import Context, Metric
from .._training.offsets import varies_by_row
from .._types import Array, Label
from .call import FitCall

_NOT_YET_TUNED = OperatingPoint(0, 0, 0, 0, 0)


def tune_afterwards(call: FitCall, metric: Metric, watched: str, model: Any) -> None:
    """The point is that which `metric` would have logged for the round that the model kept."""
    host, rows = call.HOST, call.sets[watched]
    has_offset = rows.offset is not None and bool(np.any(rows.offset))
    if varies_by_row(call.training.offset) and rows.offset is None:
        raise ValueError(
            "The training rows have an offset (base_margin, init_score or baseline), and the "
            "validation rows have none, so their scores are on another scale. Give them theirs."
        )
    record = replace(host.new_record(model, call.margin), dataset=watched, offset=has_offset)
    (n_rounds,) = host.rounds_in_use(model, record)
    rule = Rule(record, n_rounds, _NOT_YET_TUNED, True, host.ROUGHNESS)
    scores = host.scores(model, call.scorable(rows), rule)

    n_classes = scores.shape[1] if scores.ndim == 2 else 2
    classes = host.classes_of(model, n_classes) or range(n_classes)
    eval_set = EvalSet(_class_numbers(rows.y, classes), scores, rows.weights)
    metric._measure(eval_set, Context(scores, scores, classes, record.margin))
    tuned = mailbox.collect(scores)[-1].tuned
    marks = host.fingerprint(model, n_rounds, record)
    record.rounds.append(Round(n_rounds, tuned.point, marks, tuned.met_limits))
    host.store(model, record)
    warn(tuned.doubt)
    warn(None if tuned.met_limits else UNMET_LIMITS)


def _class_numbers(y: Any, classes: Sequence[Label]) -> Array:
    labels, mend = read_labels(y, "the validation set's y"), "Spell them as in training."
    # CatBoost matches labels by their text, and LightGBM's eval_y must be class numbers already.
    for spelling in [*classes], [*map(str, classes)], [*range(len(classes))]:
        if set(labels.classes) <= set(spelling):
            return labels.among(spelling, "The validation set", mend)
    return labels.among(classes, "The validation set", mend)
