"""Following one CatBoost training through its log."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias

from .._core.point import OperatingPoint
from .._training import mailbox, matching
from .._training.logger import Logger
from .._training.matching import Entry
from .._training.run import Run
from ._metric import EvaluationSet, FirstScores

TRAINING_SET = "learn"
LOGISTIC_LOSSES = ("Logloss", "CrossEntropy", "Focal")
ONE_AGAINST_ALL = "MultiClassOneVsAll"

# For each set and metric, the values so far. A round that `metric_period` skips adds none.
Metrics: TypeAlias = Mapping[str, Mapping[str, Sequence[float]]]


def measuring_metric(metrics: Metrics) -> object:
    """The copy of our metric whose latest value is in this log, or None."""
    latest = {values[-1] for each in metrics.values() for values in each.values() if values}
    fitting = (reading for reading in mailbox.latest() if reading.tuned.point.value in latest)
    return next((r.address() for r in fitting if isinstance(r.source(), EvaluationSet)), None)


class CatBoostRun(Run):
    def __init__(self, logger: Logger) -> None:
        super().__init__(logger)
        self.first_scores: dict[str, FirstScores] = {}
        self._n_logged: dict[tuple[str, str], int] = {}

    def follow(self, info: Any, metric: object) -> None:
        history, log = self.history, self._new_entries(info.metrics)
        if history and history.watched not in log:
            return
        dealt = matching.deal(mailbox.collect(metric, self.seen), log)
        if history:
            # Under `metric_period`, CatBoost's stopper has only the last set measured each round.
            # Its rounds are the ones that a model can end on, so the other sets are let go.
            history.points = {name: row for name, row in history.points.items() if name in log}
            log = {name: log[name] for name in history.points}
        readings = self.match(log, dealt, training=[TRAINING_SET])
        logged = info.metrics[history.watched]
        is_logistic = any(name.partition(":")[0] in LOGISTIC_LOSSES for name in logged)
        were_margins = not getattr(metric, "_is_one_against_all", False)
        if any(name.partition(":")[0] == ONE_AGAINST_ALL for name in logged):
            vars(metric)["_is_one_against_all"] = True
        for name, reading in readings.items():
            source = reading.source()
            if info.iteration == 1 and isinstance(source, EvaluationSet) and source.first_scores:
                self.first_scores[name], source.is_followed = source.first_scores, True
                if name == history.watched:
                    self.check_watched(source.holds_training_rows)
            point = replace(reading.tuned.point, on_margins=were_margins)
            tuned = reading.tuned._replace(point=_as_probability(point) if is_logistic else point)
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
