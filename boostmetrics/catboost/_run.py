"""Following one CatBoost training through its log."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any, TypeAlias, cast

from .._core.point import OperatingPoint
from .._core.scores import sigmoid
from .._training import mailbox, matching
from .._training.eval_sets import EvalSet
from .._training.logger import Logger
from .._training.mailbox import Reading
from .._training.matching import Entry
from .._training.run import Run
from ._booster import LOGISTIC_LOSSES, threads_of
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
        self._latest: Reading | None = None  # The watched set's.
        self._is_logistic = False
        self._n_logged: dict[tuple[str, str], int] = {}

    def follow(self, info: Any, fit: object) -> None:
        is_resuming = info.iteration > 1 and not self._n_logged
        history, log = self.history, self._new_entries(info.metrics)
        if not log or (history and history.watched not in log):
            return
        collected = mailbox.collect(fit, self.seen)
        if is_resuming and len(collected) < len(log):
            return  # `metric_period` skips this round, and the log's values are the snapshot's.
        dealt = matching.deal(collected, log)
        if history:
            # Under `metric_period`, CatBoost's stopper has only the last set measured each round.
            # Its rounds are the ones that a model can end on, so the other sets are let go.
            history.points = {name: row for name, row in history.points.items() if name in log}
            log = {name: log[name] for name in history.points}
        readings = self.match(log, dealt, training=[TRAINING_SET])
        self._latest = readings[history.watched]
        if not history:
            losses = (name.partition(":")[0] for name in info.metrics[history.watched])
            self._is_logistic = any(name in LOGISTIC_LOSSES for name in losses)
            if isinstance(source := self._latest.source(), EvaluationSet):
                self._begin(source, cast(Fit, fit))
        self._add(readings, info.iteration)

    def replayed(self, model: Any, steps: Sequence[int]) -> "CatBoostRun":
        """The run of a logger that saw all of `steps`, made from the finished model's stages."""
        rows, like = self.watched_set, self._latest
        assert rows is not None
        assert like is not None
        run, watched = CatBoostRun(self.logger), self.history.watched
        run.watched_set, run._is_logistic = rows, self._is_logistic
        run.least_rounds, history = self.least_rounds, run.history
        for name in "watched", "metric", "rounds_before", "offset":
            setattr(history, name, getattr(self.history, name))
        stages = model.staged_predict(rows.pool, "RawFormulaVal", thread_count=threads_of(model))
        measured, best_at_stop = set(steps), None
        for step, margins in enumerate(stages, 1 - history.rounds_before):
            if step in measured:
                scores = margins if like.setup.on_margins else sigmoid(margins)
                tuned = like.setup.tune(EvalSet(rows.labels, scores, rows.weights))
                run._add({watched: like._replace(tuned=tuned)}, step)
                if best_at_stop is None and run.is_out_of_patience:
                    best_at_stop = history.best_index
        if best_at_stop is not None:
            history.best_index = best_at_stop
        return run

    def _begin(self, watched: EvaluationSet, fit: Fit) -> None:
        self.watched_set, self.history.offset = watched, watched.has_baseline
        self.check_watched(watched.holds_training_rows)
        fit.is_followed = True
        if fit.training:
            self.history.rounds_before = fit.training.rounds_before
            self.least_rounds = fit.training.least_trees if self.keeps_best else 0

    def _add(self, readings: dict[str, Reading], step: int) -> None:
        for name, reading in readings.items():
            if self._is_logistic and isinstance(point := reading.tuned.point, OperatingPoint):
                tuned = reading.tuned._replace(point=_as_probability(point))
                readings[name] = reading._replace(tuned=tuned)
        self.add_round(readings, step)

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
