"""Following one CatBoost training through its log."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

from .._core.point import OperatingPoint
from .._training import mailbox, matching
from .._training.logger import Logger
from .._training.matching import Entry
from .._training.run import Run
from ._booster import LOGISTIC_LOSSES
from ._sets import EvaluationSet, Fit

TRAINING_SET = "learn"

# For each set and metric, the values so far. A round that `metric_period` skips adds none.
Metrics: TypeAlias = Mapping[str, Mapping[str, Sequence[float]]]


def measured_fit(metrics: Metrics) -> object:
    """The `Fit` of our metric whose latest value is in this log, or None."""
    latest = {values[-1] for each in metrics.values() for values in each.values() if values}
    fitting = (reading for reading in mailbox.latest() if reading.tuned.point.value in latest)
    return next((r.address() for r in fitting if isinstance(r.source(), EvaluationSet)), None)


class CatBoostRun(Run):
    def __init__(self, logger: Logger) -> None:
        super().__init__(logger)
        self.watched_set: EvaluationSet | None = None
        self._n_logged: dict[tuple[str, str], int] = {}

    def follow(self, info: Any, fit: object) -> None:
        history, log = self.history, self._new_entries(info.metrics)
        if history and history.watched not in log:
            return
        dealt = matching.deal(mailbox.collect(fit, self.seen), log)
        if history:
            # Under `metric_period`, CatBoost's stopper has only the last set measured each round.
            # Its rounds are the ones that a model can end on, so the other sets are let go.
            history.points = {name: row for name, row in history.points.items() if name in log}
            log = {name: log[name] for name in history.points}
        readings = self.match(log, dealt, training=[TRAINING_SET])
        logged = info.metrics[history.watched]
        is_logistic = any(name.partition(":")[0] in LOGISTIC_LOSSES for name in logged)
        if not history and isinstance(source := readings[history.watched].source(), EvaluationSet):
            self.watched_set, history.offset = source, source.has_baseline
            self.check_watched(source.holds_training_rows)
            cast(Fit, fit).is_followed = True
        for name, reading in readings.items():
            if is_logistic and isinstance(point := reading.tuned.point, OperatingPoint):
                tuned = reading.tuned._replace(point=_as_probability(point))
                readings[name] = reading._replace(tuned=tuned)
        self.add_round(readings, step=info.iteration)

    def _new_entries(self, metrics: Metrics) -> dict[str, list[Entry]]:
        log: dict[str, list[Entry]] = {}
        for name, each in metrics.items():
            for metric, values in each.items():
                if len(values) > self._n_logged.get((name, metric), 0):
                    self._n_logged[name, metric] = len(values)
                    log.setdefault(name, []).append(Entry(metric, values[-1]))
        return log


def _as_probability(point: OperatingPoint) -> OperatingPoint:
    """The same cut on the scale of `predict_proba`, unless its neighbours are equal there.

    The sigmoid keeps the order, so only the threshold needs it, and not each row in each round.
    """
    if point.threshold == math.inf:
        return replace(point, on_margins=False)
    threshold = _sigmoid(point.threshold)
    below = _sigmoid(2 * point.safe_threshold - point.threshold)
    middle = below / 2 + threshold / 2
    if below < middle < threshold or point.fn + point.tn == 0:
        return replace(point, threshold=threshold, safe_threshold=middle, on_margins=False)
    return point


def _sigmoid(margin: float) -> float:
    """In CatBoost's own order of operations, so that the result is one of its probabilities."""
    return 1 / (1 + math.exp(-margin)) if margin > -700 else 0.0
