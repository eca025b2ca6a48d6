"""What XGBoost shows neither a metric nor a callback, read from its frames on the call stack.

This is the only file of the adapter that goes beyond XGBoost's public interface. It changes only
what the user left unset. Where it does not find what it expects, it returns None.
"""

from collections import defaultdict
from dataclasses import dataclass
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import xgboost as xgb

from .._core.warnings import warn
from .._training.stack import HostCall, call_from
from .._types import Array
from ._booster import kind_of
from ._following import rises_with, slope_between

_LOOPS = "train", "cv"
_STOPPER_FIELDS = {"data", "maximize", "metric_name"}
_NOT_AS_EXPECTED = AttributeError, KeyError, TypeError, ValueError


class Training(NamedTuple):
    booster: Any
    dtrain: Any
    sets: dict[str, xgb.DMatrix]  # By name. Empty under `xgb.cv`.
    estimator: Any  # None under `xgb.train`, and on a cluster's workers.
    raw_sets: dict[str, Any]  # The rows that the estimator's `fit` made the sets from.


def calling_training() -> Training | None:
    """The training that called our metric or our callback, directly or through the user's code."""
    call = call_from("xgboost", _LOOPS)
    try:
        loop = call.variables("before_iteration", "after_iteration")
        fit: Any = next(call.callers("fit"), {})
        sets = {name: rows for rows, name in loop["evals"] or ()}
        # A wrapper between `fit` and the loop may have added sets, or replaced them.
        made = zip(fit.get("evals") or (), fit.get("eval_set") or (), strict=False)
        raw_by_matrix = {id(matrix): rows for (matrix, _), (rows, _) in made}
        raw = {name: raw_by_matrix[id(m)] for name, m in sets.items() if id(m) in raw_by_matrix}
        return Training(loop["model"], loop["dtrain"], sets, fit.get("self"), raw)
    except _NOT_AS_EXPECTED:
        return None


def folds_of(model: Any) -> list[tuple[xgb.Booster, xgb.DMatrix]]:
    """Each fold's booster and held-out rows, from what `xgb.cv` gives a callback for a model."""
    return [(fold.bst, fold.dtest) for fold in model.cvfolds]


class Steering(xgb.callback.TrainingCallback):
    """Tells XGBoost's stoppers which way is better. They guess from the name, and minimise ours.

    A wrapper may log our value negated or scaled. But the direction is moot until the logged value
    first changes, and then our own value shows whether the logged one follows it, and which way.
    """

    def __init__(self, stoppers: list[Any], n_built_in: int, n_folds: int) -> None:
        self.watches_last_set = any(not stopper.data for stopper in stoppers)
        self._open = [stopper for stopper in stoppers if stopper.maximize is None]
        self._left_alone: list[Any] = []  # They watch a custom metric that does not follow ours.
        self._n_built_in, self._n_folds = n_built_in, n_folds
        self._ours: dict[str, list[float]] = defaultdict(list)  # By set, in the order of the calls.
        self._log: Any = {}

    def note(self, dataset: str, value: float) -> None:
        if self._open or self._left_alone:
            self._ours[dataset].append(value)

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self._log = evals_log
        self._open = [stopper for stopper in self._open if not self._settles(stopper)]
        return False

    def after_training(self, model: Any) -> Any:
        for stopper in self._left_alone:
            metric, logged, candidates = self._watched_by(stopper)
            if not stopper.maximize and any(rises_with(ours, logged) for ours in candidates):
                warn(
                    f"XGBoost's early stopping minimised {metric!r}, which rose and fell with the "
                    "threshold metric. If higher is better, pass maximize=True, to xgb.train or to "
                    "xgb.callback.EarlyStopping. Otherwise pass maximize=False."
                )
        return model

    def _settles(self, stopper: Any) -> bool:
        _, logged, candidates = self._watched_by(stopper)
        if not candidates:
            return True
        if logged[-1] == logged[0]:
            return False
        slopes = (slope_between(ours[[0, -1]], logged[[0, -1]]) for ours in candidates)
        if slope := next(filter(None, slopes), None):
            stopper.maximize = slope > 0
        else:
            self._left_alone.append(stopper)
        return True

    def _watched_by(self, stopper: Any) -> tuple[str, Array, list[Array]]:
        """A stopper's metric, its value in each round, and the same for each of ours on that set.

        There are none of ours if the metric is a built-in one, or if ours skipped some rounds.
        """
        dataset = stopper.data or [*self._log][-1]
        custom = [*self._log.get(dataset, ())][self._n_built_in :]
        metric = stopper.metric_name or ["", *custom][-1]
        if metric not in custom:
            return metric, np.empty(0), []
        values = self._log[dataset][metric]
        logged = np.reshape(values, (len(values), -1))[:, 0]  # `cv` logs a mean and a spread.
        ours = np.array(self._ours[dataset])
        if not len(ours) or len(ours) % (len(logged) * self._n_folds):
            return metric, logged, []
        return metric, logged, [*ours.reshape(len(logged), self._n_folds, -1).mean(axis=1).T]


@dataclass(eq=False)
class EvaluationSet:
    """Stands for a set of rows, which an estimator shows a metric only as new arrays each round."""

    is_only_logged: bool  # It has the training's labels, and there is another set.


class MetricCall(NamedTuple):
    evals_log: Any
    dataset: str
    rows: EvaluationSet
    on_margins: bool
    is_wrapped: bool
    is_first: bool  # Of its training.
    steering: Steering


class _Known(NamedTuple):
    steering: Steering
    on_margins: bool
    sets: dict[str, EvaluationSet]


_known: WeakKeyDictionary[Any, _Known] = WeakKeyDictionary()  # By training.


def metric_call() -> MetricCall | None:
    """What the training that called our metric can tell. The first call adds the `Steering`."""
    call = call_from("xgboost", _LOOPS)
    try:
        measuring, callbacks = call.variables("eval_set"), call.variables("after_iteration")["self"]
        if is_first := callbacks not in _known:
            _known[callbacks] = _begin(call)
        (steering, on_margins, sets), name = _known[callbacks], measuring["evname"]
        return MetricCall(
            callbacks.history, name, sets[name], on_margins, call.is_wrapped, is_first, steering
        )
    except _NOT_AS_EXPECTED:
        return None


def _begin(call: HostCall) -> _Known:
    measuring, loop = call.variables("eval_set"), call.variables("after_iteration")
    callbacks, booster, evals = loop["self"], measuring["self"], measuring["evals"]
    kind = kind_of(booster)
    stoppers = [
        each
        for each in callbacks.callbacks
        if isinstance(each, xgb.callback.EarlyStopping) and vars(each).keys() >= _STOPPER_FIELDS
    ]
    n_folds = len(folds_of(loop["model"])) if callbacks.is_cv else 1
    steering = Steering(stoppers, kind.n_metrics, n_folds)
    if stoppers:
        callbacks.callbacks = [steering, *callbacks.callbacks]
    trained_on = loop["dtrain"].get_label()
    is_training = {name: np.array_equal(rows.get_label(), trained_on) for rows, name in evals}
    has_other = not all(is_training.values())
    sets = {name: EvaluationSet(has_other and each) for name, each in is_training.items()}
    return _Known(steering, bool(measuring["output_margin"]) or kind.gives_margins, sets)


def min_delta_of(stopper: xgb.callback.EarlyStopping) -> float:
    """XGBoost keeps this one option of its stopper private."""
    return float(vars(stopper).get("_min_delta", 0.0))
