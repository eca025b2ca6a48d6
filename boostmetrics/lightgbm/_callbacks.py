"""The one callback that we put in the place of a training's own, and how to reach it."""

from contextlib import AbstractContextManager, nullcontext, suppress
from typing import Any, NamedTuple, Protocol

import lightgbm as lgb
import numpy as np

from .._core.warnings import warn
from .._training.logger import Logger
from .._training.slips import HostPart, refuse_other_host
from . import _frames
from ._frames import NOT_AS_EXPECTED, Call, Training, current_call
from ._validation import note_columns
from ._workers import Workers, refuse_several_machines


class Follower(Protocol):
    """A logger's run."""

    def follow(self, env: Any) -> None:
        """Read this round, unless that has been done."""

    def end(self, env: Any, best_iteration: int | None) -> None:
        """`best_iteration` is as the callback that stopped the training gave it, if one did."""


class Stop(NamedTuple):
    """What an `EarlyStopException` says."""

    best_iteration: int
    best_score: Any


class CallbackWrapper:
    """Takes the place of a training's callbacks, and calls them.

    So it can keep the default metric from LightGBM's stopper, which would stop on any metric. It
    sees the training end, whichever callback ends it. And it keeps Dask's workers in step.
    """

    def __init__(self, training: Training, booster: lgb.Booster, *, on_all_workers: bool) -> None:
        self.training = training
        self.followers: list[Follower] = []
        self.workers: Workers | None = None
        if training.dask_place:
            self.workers = Workers(booster, training, on_all_workers)
            self.training = training._replace(classes=self.workers.classes)
        else:
            refuse_several_machines(booster)
        for callback in training.callbacks:
            if isinstance(callback, HostPart):
                refuse_other_host(callback, "lightgbm")

        # With one min_delta for each metric, the user has asked for them all.
        stoppers = [each for each in training.callbacks if _frames.is_stopper(each)]
        stoppers = [each for each in stoppers if np.size(_frames.settings_of(each)[1]) < 2]
        if stoppers and training.lacks_estimator:
            raise lost_estimator_error("whether early stopping is to follow a built-in metric too")
        loggers = [each for each in training.callbacks if isinstance(each, Logger)]
        ours = {each._hidden_metric for each in loggers if each._hidden_metric}
        self._steered = set(map(id, stoppers)) if ours or not training.names_a_metric else set()
        self._hidden_names: set[str] | None = ours or None  # Otherwise the default metric's.
        self._results: dict[int, Any] = {}  # By round, for a stopper that saw only some of them.

    def guard(self) -> AbstractContextManager[None]:
        """Around code that may raise on one worker while the others wait for it."""
        return self.workers.leaving_on_error() if self.workers else nullcontext()

    def __call__(self, env: Any) -> None:
        is_last = env.iteration == env.end_iteration - 1
        with self.guard():
            if self.workers:
                self.workers.raise_if_due(is_last_round=False)
                self.workers.complete_log(env.evaluation_result_list, address=self)
            stop = self._call_all(env, is_last)
            if self.workers:
                stop = self.workers.first_of_all(stop)
            if stop or is_last:
                while self.followers:
                    self.followers.pop(0).end(env, stop.best_iteration if stop else None)
                if self.workers:
                    self.workers.raise_if_due(is_last_round=True)
                    self.workers.close()
        if stop:
            results = self._results.get(stop.best_iteration, stop.best_score)
            raise lgb.callback.EarlyStopException(stop.best_iteration, results)

    def _call_all(self, env: Any, is_last: bool) -> Stop | None:
        stop, waiting = None, iter(self.training.callbacks)
        for callback in waiting:
            is_steered = id(callback) in self._steered
            if stop := _stop_by(callback, self._for_stopper(env) if is_steered else env):
                break
        if stop or is_last:
            # The last round needs its threshold, though a stopper ran before the logger, or the
            # user's own callback calls the logger only now and then.
            loggers = [each for each in waiting if isinstance(each, Logger)]
            for follow in *loggers, *(each.follow for each in self.followers):
                stop = _stop_by(follow, env) or stop
        return stop

    def _for_stopper(self, env: Any) -> Any:
        if self._hidden_names is None:
            booster = getattr(env.model, "boosters", [env.model])[0]
            names = {result[1] for result in booster.eval_valid()}
            self._hidden_names = self.workers.first_of_all(names) if self.workers else names
        results = self._results[env.iteration] = env.evaluation_result_list
        # Under `cv`, older releases put the set's name before the metric's.
        hidden = self._hidden_names or ()
        custom = [each for each in results if each[1].split(" ")[-1] not in hidden]
        fields = "model", "params", "iteration", "begin_iteration", "end_iteration"
        return type(env)(*(getattr(env, name) for name in fields), custom or results)


def _stop_by(callback: Any, env: Any) -> Stop | None:
    try:
        callback(env)
    except lgb.callback.EarlyStopException as stop:
        return Stop(stop.best_iteration, stop.best_score)
    return None


def lost_estimator_error(fact: str) -> ValueError:
    return ValueError(
        f"The metric cannot reach the estimator, so it cannot tell {fact}. That happens if a "
        "wrapper runs lgb.train on another thread than fit. Let one thread run both."
    )


class MetricCall(NamedTuple):
    wrapper: CallbackWrapper
    booster: lgb.Booster
    dataset: lgb.Dataset
    is_wrapped: bool


def metric_call() -> MetricCall | None:
    """What the training that called our metric can tell. The first call adds the wrapper."""
    call = current_call()
    if not call.is_measuring:
        return None
    try:
        booster, dataset = call.measured()
        wrapper = _wrapper_in(call) if call.is_in_training else None
        training = call.training() if call.is_in_training and not wrapper else None
    except NOT_AS_EXPECTED:
        warn(
            "boostmetrics does not know this release of LightGBM's training loop. Its own early "
            'stopping also follows the built-in metric, unless you pass metric="None", and the '
            "metric sees class numbers in place of labels."
        )
        return None
    if training:
        wrapper = CallbackWrapper(training, booster, on_all_workers=False)
        call.callbacks()[:] = [wrapper]
    if wrapper is None:  # The user's own loop.
        refuse_several_machines(booster)
        return None
    return MetricCall(wrapper, booster, dataset, call.stack.is_wrapped)


def calling_wrapper() -> CallbackWrapper | None:
    """That of the training that called our callback."""
    try:
        return _wrapper_in(current_call())
    except NOT_AS_EXPECTED:
        return None


def _wrapper_in(call: Call) -> CallbackWrapper | None:
    callbacks = call.callbacks()
    return callbacks[0] if callbacks and type(callbacks[0]) is CallbackWrapper else None


def prepare_for_logger() -> None:
    """To be called while `train` sorts its callbacks, when the datasets still have their rows."""
    call = current_call()
    with suppress(*NOT_AS_EXPECTED):
        for dataset in call.datasets():
            note_columns(dataset)
        if call.dask_place():  # A worker without validation rows never calls the metric.
            call.before_each_round(_wrap_callbacks)


def _wrap_callbacks(env: Any) -> None:
    call = current_call()
    if _wrapper_in(call) is None:
        call.callbacks()[:] = [CallbackWrapper(call.training(), env.model, on_all_workers=True)]
