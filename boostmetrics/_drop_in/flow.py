"""How a drop-in comes by its threshold: from folds, from the logger, or after the training."""

import copy
from functools import partial
from typing import Any

import numpy as np

from .._core.cost_matrix import require_one_order
from .._serving.attaching import own_record
from .._training.logger import Logger
from .._training.metric import Metric
from .._training.run import choose_watched
from .afterwards import tune_afterwards
from .call import FitCall
from .folds import choose_by_folds
from .rows import are_same


def trained_model(call: FitCall) -> Any:
    """A new model that carries its threshold."""
    _require_one_label_a_row(call.training.y)
    metric, watched = _metric_of(call), _validation_set(call)
    require_one_order(metric._choice.objective, call.training.y)
    if watched is None:
        return _by_folds(call, metric)
    if call.own_logger and not call.takes_logger:
        raise ValueError(
            "ThresholdLogger cannot follow this training, since CatBoost cannot run our metric in "
            "it: beside another eval_metric, on a GPU, or under a multiclass loss on two classes. "
            "Leave the logger out. The model still gets its threshold."
        )
    names_only_others = bool(call.other_metrics or call.stops_on_other_metric) and not (
        call.own_metrics or call.own_logger
    )
    if names_only_others or not call.takes_logger:
        return call.train_as_given(partial(tune_afterwards, call, metric, watched))
    return _by_logger(call, metric, watched)


def _by_folds(call: FitCall, metric: Metric) -> Any:
    point, rounds = choose_by_folds(call, metric)
    host = call.HOST
    return call.train_rounds(
        rounds, lambda model: host.store(model, own_record(host, model, point))
    )


def _by_logger(call: FitCall, metric: Metric, watched: str) -> Any:
    logger = _logger_for(call, metric, watched)
    model = call.train_logged(metric, logger)
    if call.own_logger:
        call.own_logger._latest = logger._latest
    if call.HOST.load(model) is None:  # The logger could only choose the round.
        tune_afterwards(call, metric, watched, model)
    return model


def _logger_for(call: FitCall, metric: Metric, watched: str) -> Logger:
    """The user's logger. If it lacks an option that the call sets, a copy runs in its place."""
    own, stopping = call.own_logger, call.stopping
    needs_patience = stopping and not (own and own.early_stopping_rounds)
    if own and not needs_patience and (own.dataset or len(call.sets) == 1):
        return own
    logger = copy.copy(own) if own else call.LOGGER(period=0)
    logger._is_read = own is not None
    logger.dataset = watched
    if call.stops_on_other_metric:
        logger._hidden_metric = metric.__name__
    elif stopping and needs_patience:
        logger.early_stopping_rounds = stopping.patience
        logger.min_delta = logger.min_delta or stopping.min_delta
    return logger


def _validation_set(call: FitCall) -> str | None:
    """Its name. Many pass their training rows as a set too, only to see them in the log."""
    wanted = call.own_logger.dataset if call.own_logger else None
    wanted = wanted or (call.stopping.dataset if call.stopping else None)
    training = [
        name for name, rows in call.sets.items() if are_same(rows, call.training, call.table_of)
    ]
    if not call.sets or (wanted is None and len(training) == len(call.sets)):
        return None
    return choose_watched(list(call.sets), wanted, training)


def _metric_of(call: FitCall) -> Metric:
    wanted = call.own_logger._wanted_metric if call.own_logger else None
    metrics = [each for each in call.own_metrics if each.__name__ == wanted] or call.own_metrics
    if len(metrics) > 1:
        names = [each.__name__ for each in metrics]
        raise ValueError(
            f"eval_metric has several threshold metrics, {names}, and the model has one threshold. "
            f"Keep one, or add the callback ThresholdLogger(metric={names[0]!r})."
        )
    return metrics[0] if metrics else call.DEFAULT_METRIC


def _require_one_label_a_row(y: Any) -> None:
    if y is None:
        raise ValueError("fit requires y to be passed, but the target y is None.")
    shape = y.shape if hasattr(y, "shape") else np.asarray(y).shape
    if len(shape) == 2 and shape[1] > 1:
        raise ValueError(
            f"y has {shape[1]} columns, and a threshold serves one. For several labels a row, "
            "wrap this classifier in MultiOutputClassifier."
        )
