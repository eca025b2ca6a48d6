"""The logger as a LightGBM callback."""

import warnings
from dataclasses import dataclass, field
from typing import Any

import lightgbm as lgb
import numpy as np

from .._training import mailbox
from .._training.history import History, choose_watched
from .._training.logger import Logger
from .._training.metric import METRIC_NAME, altered_scores_error, pooled_point
from .._training.record import add_round, new_record
from ._booster import RECORD_ATTRIBUTE, Kind, evaluate, fingerprint, kind_of

_HELD_OUT = "valid"  # What lgb.cv calls each fold's held-out rows.


@dataclass
class _Training:
    """Holds no booster, because LightGBM never tells a callback that it may let go."""

    history: History
    kind: Kind
    record: dict[str, Any] = field(default_factory=dict)
    known_fingerprint: tuple[int, float] = (0, 0.0)
    best_iteration: int = 0
    best_results: list[Any] = field(default_factory=list)
    best_texts: list[str] = field(default_factory=list)


class ThresholdLogger(Logger):
    """Log the best threshold of each round, leave it on the model, and stop on MCC.

    It needs `mcc_eval` as a metric. Under `lgb.cv` it pools the folds' held-out scores.

    Parameters
    ----------
    early_stopping_rounds : int, optional
        Stop after this many rounds without a better MCC, and return the model of the best round.
        By default the logger neither stops nor cuts the model.
    min_delta : float
        By how much a round must beat the best one to replace it.
    dataset : str, optional
        The evaluation set to watch. By default the last one that is not the training set.
    period : int
        Print every this many rounds; 0 prints nothing.

    Examples
    --------
    >>> from boostmetrics.lightgbm import mcc_eval
    >>> x = np.arange(400.0).reshape(-1, 1) % 20
    >>> train, valid = (lgb.Dataset(part, part[:, 0] > 17) for part in (x[:300], x[300:]))
    >>> log = ThresholdLogger(early_stopping_rounds=3, period=0)
    >>> model = lgb.train(
    ...     {"objective": "binary", "verbose": -1}, train, 100, valid_sets=[valid],
    ...     feval=mcc_eval, callbacks=[log],
    ... )
    >>> log.best.mcc, log.best_n_rounds, len(log.history["valid_0"])
    (1.0, 1, 4)
    """

    _HOW_TO_PASS_SETS = "Pass valid_sets=[dvalid], or an evaluation set to an estimator's fit."
    _HOW_TO_PASS_METRIC = "Pass feval=mcc_eval, or eval_metric=mcc_eval to an estimator's fit."

    # After LightGBM's printer (10) and recorder (20), which would miss the round that we stop on,
    # and before its stopper (30), which would hide that round from us. A property, because
    # LightGBM writes a default into the instance's dictionary.
    @property
    def order(self) -> int:
        return 29

    def __call__(self, env: Any) -> None:
        is_first, is_cv = env.iteration == env.begin_iteration, isinstance(env.model, lgb.CVBooster)
        if is_first:
            self._latest = History()
            _refuse_several_machines(env.params)
        training = (self._read_folds if is_cv else self._read_sets)(env, is_first)
        history, boosters = training.history, env.model.boosters if is_cv else [env.model]
        is_last = env.iteration == env.end_iteration - 1
        if not self.early_stopping_rounds:
            if is_last:
                self._announce_end(history, history.last)
            return

        if history.rounds_since_best == 0:
            # A round that finds no split adds no tree, and a model is cut by its trees.
            training.best_iteration = env.iteration if is_cv else env.model.current_iteration() - 1
            training.best_results = list(env.evaluation_result_list)
            if training.kind.drops_trees:
                training.best_texts = [booster.model_to_string() for booster in boosters]
        if is_last or self._is_out_of_patience(history):
            del self._this_thread.training
            if training.best_texts and history.rounds_since_best:
                for booster, text in zip(boosters, training.best_texts, strict=True):
                    booster.model_from_string(text).free_dataset()
            self._announce_end(history, history.best)
            raise lgb.callback.EarlyStopException(training.best_iteration, training.best_results)

    def _read_sets(self, env: Any, is_first: bool) -> _Training:
        booster, results = env.model, env.evaluation_result_list
        logged = [result for result in results if result[1] == METRIC_NAME]
        names = [result[0] for result in logged]
        has_sets = bool(results or booster.valid_sets)
        readings = self._collect([result[2] for result in logged], has_sets=has_sets)
        if is_first:
            self._this_thread.training = self._begin(env, names, readings)
        training: _Training = self._this_thread.training
        points = {name: reading.point for name, reading in zip(names, readings, strict=True)}
        self._log_round(training.history, points)

        n_rounds = booster.current_iteration()
        mark = fingerprint(booster, n_rounds, training.known_fingerprint)
        if not training.kind.drops_trees:
            training.known_fingerprint = n_rounds, mark
        add_round(training.record, n_rounds, training.history.last, [mark])
        return training

    def _begin(self, env: Any, names: list[str], readings: list[mailbox.Reading]) -> _Training:
        booster, kind = env.model, kind_of(env.model)
        validation = dict(zip(booster.name_valid_sets, booster.valid_sets, strict=True))
        watched = choose_watched(names, self.dataset, training=set(names) - set(validation))
        dataset = validation.get(watched, booster.train_set)
        _require_unaltered(readings[names.index(watched)], booster, dataset)

        # When a model is continued, init_score holds that model's scores, which `predict` adds.
        init_score = dataset.get_init_score()
        offset = env.begin_iteration == 0 and init_score is not None and bool(np.any(init_score))
        if offset:
            kind.link()  # Raises now if `predict` could not apply it.
        if kind.linear_trees:
            warnings.warn(
                "Linear trees train on features rounded to float32, but predict from them as "
                "given. Unless yours are float32, rows at the threshold may be decided otherwise "
                "than logged.",
                stacklevel=4,
            )
        sigmoid = kind.unrounded_sigmoid(env.params)
        record = new_record(
            watched,
            margin=not kind.gives_probabilities,
            offset=offset,
            tolerance=kind.tolerance(own_link=offset or sigmoid is not None),
            sigmoid=sigmoid,
        )
        setattr(booster, RECORD_ATTRIBUTE, record)
        return _Training(History(watched, rounds_before=env.begin_iteration), kind, record)

    def _read_folds(self, env: Any, is_first: bool) -> _Training:
        boosters = env.model.boosters
        held_out = [booster.valid_sets[-1] for booster in boosters]
        # The log holds only means, but the last fold's held-out rows were measured last.
        own = [reading for reading in mailbox.recent() if reading.source() is held_out[-1]]
        if not own:
            raise self._missing_metric_error()
        if is_first:
            _require_unaltered(own[-1], boosters[-1], held_out[-1])
            history = History(choose_watched([_HELD_OUT], self.dataset))
            self._this_thread.training = _Training(history, kind_of(boosters[0]))
        training: _Training = self._this_thread.training
        folds = [evaluate(*fold) for fold in zip(boosters, held_out, strict=True)]
        self._log_round(training.history, {_HELD_OUT: pooled_point(folds, own[-1])})
        return training


def _require_unaltered(reading: mailbox.Reading, booster: lgb.Booster, rows: lgb.Dataset) -> None:
    if not np.array_equal(mailbox.glimpse_of(evaluate(booster, rows)[1]), reading.glimpse):
        raise altered_scores_error()


def _refuse_several_machines(params: dict[str, Any]) -> None:
    counts = [int(params.get(name) or 1) for name in ("num_machines", "num_machine")]
    for name in "machines", "workers", "nodes":
        machines = params.get(name) or []
        counts.append(len(machines.split(",") if isinstance(machines, str) else machines))
    if max(counts) > 1:
        raise ValueError(
            "ThresholdLogger cannot run in a distributed LightGBM training on several machines. "
            "LightGBM gives Python no way to combine the workers' rows, so each would tune its own "
            "threshold and stop at its own round. Train without the logger, then call "
            "best_threshold on the gathered validation scores."
        )
