"""What XGBoost shows neither a metric nor a callback, read from its frames on the call stack.

This is the only file of the adapter that goes beyond XGBoost's public interface. It changes only
what the user left unset. Where it does not find what it expects, it returns None.
"""

from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
import xgboost as xgb

from .._training.stack import call_from
from ._booster import kind_of

_STOPPER_FIELDS = {"data", "maximize", "metric_name"}
_NOT_AS_EXPECTED = AttributeError, KeyError, TypeError, ValueError
_LOG_PRECISION = 2e-6  # Of a difference, since XGBoost may round what it logs to six decimals.


class Training(NamedTuple):
    booster: Any
    dtrain: Any
    sets: dict[str, xgb.DMatrix]  # By name. Empty under `xgb.cv`.
    estimator: Any  # None under `xgb.train`, and on a cluster's workers.
    raw_sets: dict[str, Any]  # The rows that the estimator's `fit` made the sets from.


def calling_training() -> Training | None:
    """The training that called our metric or our callback, directly or through the user's code."""
    call = call_from("xgboost")
    try:
        loop = call.variables("before_iteration", "after_iteration")
        fit = call.variables("fit") if "fit" in call.frames else {}
        sets = {name: rows for rows, name in loop["evals"] or ()}
        raw = dict(zip(sets, (rows for rows, _ in fit.get("eval_set") or ()), strict=False))
        return Training(loop["model"], loop["dtrain"], sets, fit.get("self"), raw)
    except _NOT_AS_EXPECTED:
        return None


class Steering(xgb.callback.TrainingCallback):
    """Tells XGBoost's stoppers which way is better. They guess from the name, and minimise ours.

    A wrapper may log our value negated or scaled. But the direction is moot until the logged value
    first changes, and then our own value shows whether that was a gain.
    """

    def __init__(self, stoppers: list[Any], n_built_in: int, n_folds: int) -> None:
        self.watches_last_set = any(not stopper.data for stopper in stoppers)
        self._open = [stopper for stopper in stoppers if stopper.maximize is None]
        self._n_built_in, self._n_folds = n_built_in, n_folds
        self._first: dict[str, list[float]] = {}  # Our values by set, in the first round,
        self._latest: dict[str, list[float]] = {}  # and in this one.

    def note(self, dataset: str, value: float) -> None:
        if self._open:
            self._latest.setdefault(dataset, []).append(value)

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        self._first = self._first or self._latest
        self._open = [each for each in self._open if not self._settles(each, evals_log)]
        self._latest = {}
        return False

    def _settles(self, stopper: Any, evals_log: Any) -> bool:
        dataset = stopper.data or [*evals_log][-1]
        custom = [*evals_log.get(dataset, ())][self._n_built_in :]
        metric = stopper.metric_name or [None, *custom][-1]
        first, latest = self._first.get(dataset, []), self._latest.get(dataset, [])
        if metric not in custom or not first or len(first) != len(latest):
            return True
        logged = evals_log[dataset][metric]
        change = np.ravel(logged[-1])[0] - np.ravel(logged[0])[0]  # `cv` logs a mean and a spread.
        if change == 0:
            return False
        gains = np.subtract(latest, first).reshape(self._n_folds, -1).mean(axis=0)
        is_same = abs(abs(gains) - abs(change)) <= _LOG_PRECISION
        # Beside other custom metrics, only one that moves as ours does is taken to be ours.
        if gain := [0, *(gains[is_same] if is_same.any() or len(custom) > 1 else gains)][-1]:
            stopper.maximize = bool(gain * change > 0)
        return True


class MetricCall(NamedTuple):
    evals_log: Any
    dataset: str
    on_margins: bool
    is_wrapped: bool
    is_first: bool  # Of its training.
    steering: Steering


_known: WeakKeyDictionary[Any, tuple[Steering, bool]] = WeakKeyDictionary()  # By training.


def metric_call() -> MetricCall | None:
    """What the training that called our metric can tell. The first call adds the `Steering`."""
    call = call_from("xgboost")
    try:
        measuring, loop = call.variables("eval_set"), call.variables("after_iteration")
        callbacks, dataset = loop["self"], measuring["evname"]
        if is_first := callbacks not in _known:
            kind = kind_of(measuring["self"])
            stoppers = [
                each
                for each in callbacks.callbacks
                if isinstance(each, xgb.callback.EarlyStopping)
                and vars(each).keys() >= _STOPPER_FIELDS
            ]
            n_folds = len(getattr(loop["model"], "cvfolds", [0]))
            steering = Steering(stoppers, kind.n_metrics, n_folds)
            on_margins = bool(measuring["output_margin"]) or kind.gives_margins
            _known[callbacks] = steering, on_margins
            if stoppers:
                callbacks.callbacks = [steering, *callbacks.callbacks]
        steering, on_margins = _known[callbacks]
        return MetricCall(
            callbacks.history, dataset, on_margins, call.is_wrapped, is_first, steering
        )
    except _NOT_AS_EXPECTED:
        return None
