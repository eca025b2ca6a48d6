"""What LightGBM shows neither a metric nor a callback, read from its frames on the call stack.

This is the only file of the adapter that goes beyond LightGBM's public interface. It changes only
what the user left unset. Where it does not find what it expects, it returns None.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import lightgbm as lgb
import numpy as np

from .._core.warnings import warn
from .._training.stack import HostCall, call_from
from .._types import Label

_LOOPS = "train", "cv"
_METRIC_PARAMS = "metric", "metrics", "metric_types"
_NOT_AS_EXPECTED = AttributeError, KeyError, TypeError, ValueError
_STOPPER = type(lgb.early_stopping(1, verbose=False))


class CallbackWrapper:
    """Takes the place of a training's callbacks, and calls them.

    So it can keep the default metric from LightGBM's stopper, which would stop on any metric. And
    it sees the training end, whichever callback ends it.
    """

    def __init__(self, call: HostCall) -> None:
        loop = call.variables("train", "cv")
        self._callbacks = list(loop["callbacks_after_iter"])
        self.is_reloaded = not loop.get("keep_training_booster", True)  # From its text, at the end.
        self.classes: list[Label] | None = None  # A classifier's labels.
        self.has_raw_labels = False  # The evaluation sets' labels are not class numbers.
        self.raw_rows: dict[int, Any] = {}  # By the id of the `Dataset`, which has freed them.
        # Each is called with the last round's `env`, and the best round's index or None.
        self.endings: list[Callable[[Any, int | None], None]] = []

        params, built_in = loop["params"], []
        if fit := next(call.callers("fit"), None):  # It has filled in the default metric by now.
            params, built_in = fit["self"].get_params(), fit["eval_metrics_builtin"]
            pairs = zip(fit["valid_sets"], fit["eval_set"] or (), strict=True)
            self.raw_rows = {id(dataset): rows for dataset, (rows, _) in pairs}
            if isinstance(fit["self"], lgb.LGBMClassifier):
                self.classes = np.asarray(fit["self"]._classes).tolist()
                self.has_raw_labels = fit.get("eval_y") is not None
        self._hides_default = not (built_in or any(map(params.get, _METRIC_PARAMS)))
        self._default_names: set[str] | None = None
        self._results: dict[int, Any] = {}  # By round, for a stopper that saw only some of them.

    def __call__(self, env: Any) -> None:
        try:
            for callback in self._callbacks:
                callback(self._for_stopper(env) if self._is_steered(callback) else env)
        except lgb.callback.EarlyStopException as stop:
            stop.best_score = self._results.get(stop.best_iteration, stop.best_score)
            self._end(env, stop.best_iteration)
            raise
        if env.iteration == env.end_iteration - 1:
            self._end(env, None)

    def _is_steered(self, callback: Any) -> bool:
        # With one min_delta for each metric, the user has asked for them all.
        is_stopper = self._hides_default and isinstance(callback, _STOPPER)
        return is_stopper and np.size(getattr(callback, "min_delta", 0)) < 2

    def _for_stopper(self, env: Any) -> Any:
        if self._default_names is None:
            booster = getattr(env.model, "boosters", [env.model])[0]
            self._default_names = {result[1] for result in booster.eval_valid()}
        results = self._results[env.iteration] = env.evaluation_result_list
        # Under `cv`, older releases put the set's name before the metric's.
        custom = [each for each in results if each[1].split(" ")[-1] not in self._default_names]
        fields = "model", "params", "iteration", "begin_iteration", "end_iteration"
        return type(env)(*(getattr(env, name) for name in fields), custom or results)

    def _end(self, env: Any, best_iteration: int | None) -> None:
        while self.endings:
            self.endings.pop(0)(env, best_iteration)


class MetricCall(NamedTuple):
    wrapper: CallbackWrapper
    booster: lgb.Booster
    dataset: lgb.Dataset
    is_wrapped: bool


def metric_call() -> MetricCall | None:
    """What the training that called our metric can tell. The first call adds the wrapper."""
    call = call_from("lightgbm", _LOOPS)
    if not call.frames.keys() & {"train", "cv"}:
        return None
    try:
        measuring = call.variables("__inner_eval")
        booster, dataset = measuring["self"], measuring["cur_data"]
        if (wrapper := _wrapper_in(call)) is None:
            wrapper = CallbackWrapper(call)
            call.variables("train", "cv")["callbacks_after_iter"][:] = [wrapper]
    except _NOT_AS_EXPECTED:
        warn(
            "boostmetrics does not know this release of LightGBM's training loop. Its own early "
            'stopping also follows the built-in metric, unless you pass metric="None", and the '
            "metric sees class numbers in place of labels."
        )
        return None
    return MetricCall(wrapper, booster, dataset, call.is_wrapped)


def calling_wrapper() -> CallbackWrapper | None:
    """That of the training that called our callback."""
    try:
        return _wrapper_in(call_from("lightgbm", _LOOPS))
    except _NOT_AS_EXPECTED:
        return None


def _wrapper_in(call: HostCall) -> CallbackWrapper | None:
    callbacks = call.variables("train", "cv")["callbacks_after_iter"]
    return callbacks[0] if callbacks and isinstance(callbacks[0], CallbackWrapper) else None


def edit_before_reload(booster: lgb.Booster, edit: Callable[[str], str]) -> None:
    """`train` ends by reloading the booster from its text. This saves us a reload of our own."""

    def edited_once(*arguments: Any, **keywords: Any) -> str:
        del vars(booster)["model_to_string"]
        return edit(booster.model_to_string(*arguments, **keywords))

    vars(booster)["model_to_string"] = edited_once


def version_of(booster: lgb.Booster) -> object:
    """An object that `model_from_string` replaces."""
    return vars(booster).get("_handle")
