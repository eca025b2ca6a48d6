"""The logger as an XGBoost callback."""

import json
import warnings
from dataclasses import dataclass, field
from typing import Any

import xgboost as xgb
from xgboost import collective

from .._point import OperatingPoint
from .._training import mailbox
from .._training.history import History, choose_watched, repeated_name_error
from .._training.logger import Logger
from .._training.metric import METRIC_NAME, multiclass_error, pooled_point
from .._training.record import add_round, new_record
from ._booster import RECORD_ATTRIBUTE, Kind, fingerprint, kind_of, probe_rows
from ._collective import current_cluster
from ._metric import evaluation_of, note_training
from ._scale import Scale, scale_of, shows_margins

_HELD_OUT = "test"  # What xgb.cv calls each fold's held-out rows.


@dataclass(eq=False)
class _Training:
    model: Any  # As it grows. Other callbacks may hand a slice of it to `after_training`.
    evals_log: Any = field(default_factory=dict)
    history: History = field(default_factory=History)
    record: dict[str, Any] = field(default_factory=dict)
    kind: Kind = field(init=False)
    scale: Scale = field(init=False)
    probe: xgb.DMatrix = field(init=False)
    best_copy: xgb.Booster | None = None

    @property
    def is_cv(self) -> bool:
        return not isinstance(self.model, xgb.Booster)


class ThresholdLogger(Logger, xgb.callback.TrainingCallback):
    """Log the best threshold of each round, leave it on the model, and stop on MCC.

    It needs `mcc_eval` as the metric. Under `xgb.cv` it pools the folds' held-out scores.

    Parameters
    ----------
    early_stopping_rounds : int, optional
        Stop after this many rounds without a better MCC, and return the model of the best round.
        By default the logger neither stops nor cuts the model.
    min_delta : float
        By how much a round must beat the best one to replace it.
    dataset : str, optional
        The evaluation set to watch. By default the last one that is not named as a training set.
    period : int
        Print every this many rounds; 0 prints nothing.

    Examples
    --------
    >>> import numpy as np
    >>> from boostmetrics.xgboost import mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (xgb.DMatrix(part, part > 17) for part in (x[:300], x[300:]))
    >>> log = ThresholdLogger(early_stopping_rounds=3, period=0)
    >>> model = xgb.train(
    ...     {"objective": "binary:logistic"}, train, 100, evals=[(valid, "valid")],
    ...     custom_metric=mcc_eval, callbacks=[log], verbose_eval=False,
    ... )
    >>> log.best.mcc, log.best_n_rounds, len(log.history["valid"])
    (1.0, 1, 4)
    """

    _HOW_TO_PASS_SETS = 'Pass evals=[(dvalid, "valid")], or eval_set= to an estimator\'s fit.'
    _HOW_TO_PASS_METRIC = "Pass custom_metric=mcc_eval, or eval_metric=mcc_eval to an estimator."

    def before_training(self, model: Any) -> Any:
        self._latest = History()
        self._this_thread.training = _Training(model)
        note_training(self._this_thread.training)
        # A continued model brings its old best round along, and an estimator would stop there.
        model.set_attr(best_iteration=None, best_score=None)
        return model

    def before_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self._this_thread.training.evals_log = evals_log
        return False

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        training: _Training = self._this_thread.training
        self._read_round(training)
        stop = self._is_out_of_patience(training.history)
        if stop and training.is_cv:  # xgb.cv cuts its table at this attribute.
            _mark_best(model, training.history)
        return stop

    def after_training(self, model: Any) -> Any:
        training: _Training = self._this_thread.training
        del self._this_thread.training
        # A callback that stops the training hides that round from those after it.
        logged = [metrics.get(METRIC_NAME, ()) for metrics in training.evals_log.values()]
        if logged and (not training.history or len(logged[0]) > len(training.history)):
            self._read_round(training)
        history = training.history
        if not history:
            return model
        _warn_if_minimised(training)
        final = history.best if self.early_stopping_rounds else _final_point(model, training)
        if not training.is_cv:
            if self.early_stopping_rounds:
                model = training.best_copy or training.model[: history.best_n_rounds]
                _mark_best(model, history)
            # Only one worker's model is returned, and that worker may have seen no validation row.
            scale = _agree(training.scale, None)
            model.set_attr(**{RECORD_ATTRIBUTE: json.dumps(training.record | scale._asdict())})
        self._announce_end(history, final)
        return model

    def _read_round(self, training: _Training) -> None:
        if training.is_cv:
            self._read_folds(training)
        else:
            self._read_sets(training)

    def _read_sets(self, training: _Training) -> None:
        booster, log = training.model, training.evals_log
        logged = [metrics[METRIC_NAME] for metrics in log.values() if METRIC_NAME in metrics]
        if any(len(values) != len(training.history) + 1 for values in logged):
            raise repeated_name_error(list(log))
        readings = self._collect([values[-1] for values in logged], has_sets=bool(log))
        by_name = dict(zip(log, readings, strict=True))
        if not training.history:
            watched = choose_watched(list(log), self.dataset)
            _begin(training, booster, watched, by_name[watched])
        history, reading = training.history, by_name[training.history.watched]

        self._log_round(history, {name: by_name[name].point for name in log})
        add_round(
            training.record, history.n_rounds, history.last, fingerprint(booster, training.probe)
        )
        if not isinstance(reading.source(), xgb.DMatrix):
            self._follow_estimator(training, reading)
        is_best = history.rounds_since_best == 0
        if self.early_stopping_rounds and is_best and not training.kind.can_be_sliced:
            training.best_copy = booster.copy()

    def _follow_estimator(self, training: _Training, reading: mailbox.Reading) -> None:
        if shows_margins(reading):
            training.scale = training.scale._replace(margin=True)
        other_stopper = training.model.attr("best_iteration") is not None
        if training.kind.drops_trees and other_stopper and not self.early_stopping_rounds:
            raise ValueError(
                "XGBoost's early stopping makes a DART estimator predict with trees that later "
                "rounds have changed, and no threshold fits those. Remove it, and pass "
                "ThresholdLogger(early_stopping_rounds=...), which keeps a copy of the best round."
            )

    def _read_folds(self, training: _Training) -> None:
        folds = training.model.cvfolds
        if METRIC_NAME not in training.evals_log.get(_HELD_OUT, ()):
            raise self._missing_metric_error()
        # The log holds only means, but the last fold's held-out rows were measured last.
        own = [reading for reading in mailbox.recent() if reading.source() is folds[-1].dtest]
        if not own:
            raise self._missing_metric_error()
        if not training.history:
            _begin(training, folds[-1].bst, choose_watched([_HELD_OUT], self.dataset), own[-1])
        margin = training.scale.margin
        held_out = [
            evaluation_of(fold.dtest, fold.bst.predict(fold.dtest, output_margin=margin))
            for fold in folds
        ]
        self._log_round(training.history, {_HELD_OUT: pooled_point(held_out, own[-1])})

    def _print(self, line: str) -> None:
        if collective.get_rank() == 0:
            collective.communicator_print(line)


def _begin(training: _Training, booster: xgb.Booster, watched: str, first: mailbox.Reading) -> None:
    training.kind, training.probe = kind_of(booster), probe_rows(booster)
    if training.kind.n_classes > 2:  # multi:softmax shows the metric only one column.
        raise multiclass_error(training.kind.n_classes)
    training.history = History(watched, rounds_before=booster.num_boosted_rounds() - 1)
    training.record = new_record(watched)
    try:
        scale, fault = scale_of(booster, first, training.probe), None
    except ValueError as error:
        scale, fault = Scale(), error
    training.scale = _agree(scale, fault)


def _agree(scale: Scale, fault: Exception | None) -> Scale:
    if cluster := current_cluster():
        return Scale(*map(bool, cluster.raise_together(fault, *scale)))
    if fault:
        raise fault
    return scale


def _mark_best(model: Any, history: History) -> None:
    model.set_attr(best_iteration=str(history.best_n_rounds - 1), best_score=str(history.best.mcc))


def _warn_if_minimised(training: _Training) -> None:
    """XGBoost guesses a metric's direction from its name, and guesses wrong for MCC."""
    score, log = training.model.attr("best_score"), training.evals_log
    values = [*log.values()][-1].get(METRIC_NAME, [0.0])
    values = [value[0] if training.is_cv else value for value in values]
    if score is not None and float(score) == min(values) < max(values):
        warnings.warn(
            "XGBoost's own early stopping took the round with the lowest MCC for the best. Remove "
            "its early_stopping_rounds and pass ThresholdLogger(early_stopping_rounds=...), or "
            "pass maximize=True.",
            stacklevel=2,
        )


def _final_point(model: Any, training: _Training) -> OperatingPoint:
    """The point of the round that another stopper chose, if there was one, or else the last."""
    history, chosen = training.history, model.attr("best_iteration")
    if chosen is None:
        return history.last
    return history.points[history.watched][int(chosen) - history.rounds_before]
