"""What XGBoost shows neither a metric nor a callback, read from its frames on the call stack.

This is the only file that goes beyond a host's public interface. Where it does not find what it
expects, it returns None and changes nothing.
"""

import inspect
from collections.abc import Iterator
from itertools import dropwhile, takewhile
from types import FrameType
from typing import Any, NamedTuple

import xgboost as xgb

_STOPPER_FIELDS = {"data", "maximize", "metric_name"}


class Training(NamedTuple):
    stoppers: list[Any]  # XGBoost's own `EarlyStopping` callbacks.
    epoch: int
    booster: Any
    dtrain: Any
    sets: dict[str, xgb.DMatrix]  # By name. Empty under `xgb.cv`.
    estimator: Any  # None under `xgb.train`, and on a cluster's workers.
    raw_sets: dict[str, Any]  # The rows that the estimator's `fit` made the sets from.


def measuring_training() -> Training | None:
    """The training that called our metric. None if a user's wrapper did, as it may negate it."""
    return _read(dropwhile(lambda frame: _package(frame) == "boostmetrics", _stack()))


def calling_training() -> Training | None:
    """The training that called our callback, which may be a user's subclass."""
    return _read(dropwhile(lambda frame: _package(frame) != "xgboost", _stack()))


def maximise(training: Training, metric: str) -> list[Any]:
    """Tell the stoppers that watch `metric`, and have no direction, that higher is better.

    Returns the stoppers that watch it. One that names no metric takes the last, the custom one.
    """
    ours = [each for each in training.stoppers if (each.metric_name or metric) == metric]
    for stopper in ours:
        if stopper.maximize is None:
            stopper.maximize = True
    return ours


def _read(frames: Iterator[FrameType]) -> Training | None:
    theirs = list(takewhile(lambda frame: _package(frame) == "xgboost", frames))
    loop = _variables(theirs, "before_iteration", "after_iteration")
    fit = _variables(theirs, "fit")
    try:
        callbacks, sets = loop["self"].callbacks, {name: rows for rows, name in loop["evals"] or ()}
        stoppers = [each for each in callbacks if isinstance(each, xgb.callback.EarlyStopping)]
        stoppers = [each for each in stoppers if vars(each).keys() >= _STOPPER_FIELDS]
        raw = dict(zip(sets, (rows for rows, _ in fit.get("eval_set") or ()), strict=False))
        found = loop["epoch"], loop["model"], loop["dtrain"], sets
    except (AttributeError, KeyError, TypeError, ValueError):
        return None
    return Training(stoppers, *found, fit.get("self"), raw)


def _variables(frames: list[FrameType], *functions: str) -> Any:
    return next((frame.f_locals for frame in frames if frame.f_code.co_name in functions), {})


def _stack() -> Iterator[FrameType]:
    frames, frame = [], inspect.currentframe()
    # Without this frame itself, whose list would keep every caller's variables alive in a cycle.
    while frame and (frame := frame.f_back):
        frames.append(frame)
    return iter(frames)


def _package(frame: FrameType) -> str:
    return str(frame.f_globals.get("__name__", "")).partition(".")[0]
