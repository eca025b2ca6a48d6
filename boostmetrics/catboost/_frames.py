"""What CatBoost shows neither a metric nor a callback, read from its frames on the call stack.

This is the only file of the adapter that goes beyond CatBoost's public interface. What it changes
for a training, `attach` puts back. Where it does not find what it expects, it changes nothing.
"""

import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any, NamedTuple, TypeVar

import numpy as np

from .._core.labels import plain
from .._training.logger import Logger
from .._training.stack import HostCall, call_from
from .._types import Label

_LOOPS = "_train", "select_features", "cv", "_tune_hyperparams"
_NOT_AS_EXPECTED = AttributeError, KeyError, TypeError, ValueError
_CLASS_WEIGHTS = "class_weights", "auto_class_weights", "scale_pos_weight"
_LEAST_TREES = "best_model_min_trees"
_NEVER = 2**30  # Added to the user's least number of trees, which is thus not lost.
_STATE = "boostmetrics state"  # No variable can have this name.

State = TypeVar("State")


class Training(NamedTuple):
    loss: str
    classes: list[Label] | None  # The label of each class number that the metric gets.
    has_class_weights: bool
    pools: list[Any]  # The validation sets, in the order of the metric's calls, if it has any.
    n_rows: int  # Of the training set.
    splits_rows: bool  # As `cv` and the searches do. Their held-out rows are in no pool.
    has_row_weights: bool  # Of the user's own, in the rows that are split.
    least_trees: int  # The user's best_model_min_trees, or 0.
    rounds_before: int  # Those of the init_model.


def training_state(begin: Callable[[Training], State]) -> State | None:
    """What `begin` made of the training that called our metric, at the first such call.

    It is kept among the variables of CatBoost's loop, and so lives as long as the training does.
    The metric cannot keep it, since one that a user's wrapper calls may serve many trainings.
    """
    call = call_from("catboost", _LOOPS)
    try:
        variables = call.variables(*_LOOPS)
        if _STATE not in variables:
            variables[_STATE] = begin(_training_of(call))
    except _NOT_AS_EXPECTED:
        return None
    state: State = variables[_STATE]
    return state


def _training_of(call: HostCall) -> Training:
    variables = call.variables(*_LOOPS)
    params, start = variables["params"], variables.get("init_model")
    if "cv" in call.frames:
        rows, pools = variables["pool"], None
    elif "_tune_hyperparams" in call.frames:
        rows, pools = variables["train_params"]["train_pool"], None
    elif "select_features" in call.frames:
        rows, pools = variables["train_pool"], variables["train_params"]["eval_sets"]
    else:
        rows, pools = variables["train_pool"], variables["test_pool"]
    loss = str(params.get("loss_function", params.get("objective"))).partition(":")[0]
    weights = [
        each.get(name)
        for each in (params, *variables.get("param_grid", ()))
        for name in _CLASS_WEIGHTS
    ]
    return Training(
        loss,
        _classes(rows, params, loss),
        has_class_weights=any(str(each) != "None" for each in weights),
        pools=list(pools or ()),
        n_rows=rows.num_row(),
        splits_rows=pools is None,
        has_row_weights=pools is None and np.ptp(rows.get_weight()) > 0,
        least_trees=(params.get(_LEAST_TREES) or 0) % _NEVER,
        rounds_before=0 if start is None else start.tree_count_,
    )


def _classes(rows: Any, params: dict[str, Any], loss: str) -> list[Label] | None:
    """Those that occur, in CatBoost's order. None if it makes its own classes from numbers."""
    if "target_border" in params or not loss.startswith(("Logloss", "Focal", "MultiClass")):
        return None
    labels = rows.get_label()
    present = [
        *map(plain, set(labels.ravel().tolist() if isinstance(labels, np.ndarray) else labels))
    ]
    if (declared := params.get("class_names")) is not None and len(declared):
        spelled = {*present, *map(str, present)}
        kept = [name for name in map(plain, declared) if name in spelled or str(name) in spelled]
        return kept if len(kept) == len(present) else None
    try:
        return sorted(present, key=float)  # type: ignore[arg-type]
    except ValueError:  # Labels that all spell numbers are in their order. Others are text.
        return sorted(present, key=str)


def prepare_for_loggers() -> None:
    """While CatBoost prepares a training: see to it that its loggers get and keep every round."""
    with suppress(*_NOT_AS_EXPECTED):
        variables = call_from("catboost", _LOOPS).variables("_prepare_train_params")
        params, callbacks = variables["params"], variables["callbacks"] or ()
        loggers = [each for each in callbacks if isinstance(each, Logger)]
        if loggers:
            params["callbacks"]._callbacks = [_Callbacks(callbacks)]
        # `use_best_model` would remove the trees of a round that a logger may choose. Turning it
        # off would change the automatic learning rate, so it is given no round to cut to.
        if any(log.early_stopping_rounds for log in loggers) and "use_best_model" not in params:
            params[_LEAST_TREES] = _NEVER + (params.get(_LEAST_TREES) or 0) % _NEVER


class _Callbacks:
    """CatBoost skips the callbacks after one that stops the training. This still calls loggers."""

    def __init__(self, callbacks: Any) -> None:
        self._callbacks = callbacks

    def after_iteration(self, info: Any) -> bool:
        goes_on = True
        for callback in self._callbacks:
            if goes_on or isinstance(callback, Logger):
                goes_on = callback.after_iteration(info) and goes_on
        return bool(goes_on)


def restore_least_trees(model: Any) -> None:
    """Take what `prepare_for_loggers` added out of the model's two copies of its parameters."""
    with suppress(*_NOT_AS_EXPECTED):
        metadata = model.get_metadata()
        params, options = json.loads(metadata["params"]), json.loads(metadata["output_options"])
        if (least := options[_LEAST_TREES] - _NEVER) < 0:
            return
        options[_LEAST_TREES] = least or 1
        if least:
            params["flat_params"][_LEAST_TREES] = least
        else:
            del params["flat_params"][_LEAST_TREES]
        metadata["params"], metadata["output_options"] = json.dumps(params), json.dumps(options)


def restate_stopping(model: Any, patience: int | None, p_value: float, keeps_metric: bool) -> None:
    """Have a drop-in's stored parameters name the user's early stopping, and not our stand-ins.

    A loaded model takes these for its own, and could not train with a mere name of a callback.
    """
    with suppress(*_NOT_AS_EXPECTED):
        params = json.loads(model.get_metadata()["params"])
        given, metrics = params["flat_params"], params["metrics"]
        given.pop("callbacks", None)
        if not keeps_metric:
            given.pop("eval_metric", None)
            metrics["eval_metric"] = metrics["objective_metric"]
        if patience:
            given |= {"od_wait": patience} | ({"od_pval": p_value} if p_value else {})
            params["boosting_options"]["od_config"] = {
                "type": "IncToDec" if p_value else "Iter",
                "wait_iterations": patience,
                "stop_pvalue": p_value,
            }
        model.get_metadata()["params"] = json.dumps(params)
