"""How a drop-in comes by its threshold."""

import copy
import pickle
from functools import partial
from typing import Any

import numpy as np

from .._serving.attaching import own_record
from .._training.logger import Logger
from .._training.metric import Metric
from .._training.run import choose_watched
from .afterwards import tune_afterwards
from .call import FitCall, LabelledRows
from .folds import choose_by_folds


def trained_model(call: FitCall) -> Any:
    """A new model that carries its threshold."""
    metric, logger = _metric_of(call), call.own_logger
    wanted = (logger and logger.dataset) or (call.stopping and call.stopping.dataset) or None
    training = [name for name, rows in call.sets.items() if _are_same(rows, call.training)]
    if not call.sets or (wanted is None and len(training) == len(call.sets)):
        point, rounds = choose_by_folds(call, metric)
        return call.train_rounds(
            rounds, lambda model: call.HOST.store(model, own_record(call.HOST, model, point))
        )

    watched = choose_watched(list(call.sets), wanted, training)
    needs_only_the_cut = call.other_metrics and not (call.own_metrics or logger)
    if call.stops_on_other_metric or needs_only_the_cut or not call.takes_logger:
        return call.train_as_given(partial(tune_afterwards, call, metric, watched))

    # Left to choose, the logger also notices training rows that come in another container.
    running = _logger_for(call, watched if wanted or training else None)
    model = call.train_logged(metric, running)
    if logger:
        logger._latest = running._latest
    if call.HOST.load(model) is None:  # The logger could only choose the round.
        tune_afterwards(call, metric, watched, model)
    return model


def _metric_of(call: FitCall) -> Metric:
    wanted = call.own_logger and call.own_logger._wanted_metric
    metrics = [each for each in call.own_metrics if each.__name__ == wanted] or call.own_metrics
    if len(metrics) > 1:
        names = [each.__name__ for each in metrics]
        raise ValueError(
            f"eval_metric has several threshold metrics, {names}, and the model has one threshold. "
            f"Keep one, or add the callback ThresholdLogger(metric={names[0]!r})."
        )
    return metrics[0] if metrics else call.DEFAULT_METRIC


def _logger_for(call: FitCall, dataset: str | None) -> Logger:
    """The user's logger, or a copy of it with what it leaves unset filled in."""
    logger = call.own_logger or call.LOGGER(period=0)
    filled: dict[str, Any] = {} if call.own_logger else {"_is_read": False}
    if dataset and logger.dataset is None:
        filled["dataset"] = dataset
    if call.stopping and logger.early_stopping_rounds is None:
        filled["early_stopping_rounds"] = call.stopping.patience
        filled["min_delta"] = logger.min_delta or call.stopping.min_delta
    if filled:
        logger = copy.copy(logger)
        vars(logger).update(filled)
    return logger


def _are_same(rows: LabelledRows, training: LabelledRows) -> bool:
    """Many pass their training rows as an evaluation set, only to see them in the log."""
    if rows.X is training.X:
        return True
    if type(rows.X) is not type(training.X) or not np.array_equal(rows.y, training.y):
        return False
    if hasattr(rows.X, "get_label"):  # A Pool can be compared, but not pickled.
        return bool(rows.X == training.X)
    return pickle.dumps(rows.X) == pickle.dumps(training.X)
