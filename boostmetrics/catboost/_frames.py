"""What CatBoost shows neither a metric nor a callback, read from its frames on the call stack.

This is the only file of the adapter that goes beyond CatBoost's public interface. It changes only
what the user left unset. Where it does not find what it expects, it returns None.
"""

from contextlib import suppress
from typing import Any, NamedTuple

import numpy as np

from .._core.labels import plain
from .._training.logger import Logger
from .._training.stack import call_from
from .._types import Label

_NOT_AS_EXPECTED = AttributeError, KeyError, TypeError, ValueError
_NEVER = 2**30


class Training(NamedTuple):
    loss: str
    classes: list[Label] | None  # The label of each class number that the metric gets.
    has_class_weights: bool
    pools: list[Any]  # The validation sets, in the order of the metric's calls, if it has any.
    has_row_weights: bool  # Of the user's own, in the rows that `cv` splits.


def calling_training() -> Training | None:
    """The training that called our metric."""
    call = call_from("catboost")
    try:
        variables = call.variables("_train", "cv", "_tune_hyperparams")
        params, is_cv = variables["params"], "_train" not in call.frames  # A search splits too.
        prepared = variables.get("train_params", variables) if is_cv else variables
        rows = prepared["pool" if "cv" in call.frames else "train_pool"]
        loss = str(params.get("loss_function", params.get("objective"))).partition(":")[0]
        names = "class_weights", "auto_class_weights", "scale_pos_weight"
        return Training(
            loss,
            _classes(rows, params, loss),
            any(params.get(name) not in (None, "None") for name in names),
            [] if is_cv else list(variables["test_pool"]),
            is_cv and np.ptp(rows.get_weight()) > 0,
        )
    except _NOT_AS_EXPECTED:
        return None


def _classes(rows: Any, params: dict[str, Any], loss: str) -> list[Label] | None:
    """Those that occur, in CatBoost's order. None if it makes its own classes from numbers."""
    if "target_border" in params or not loss.startswith(("Logloss", "Focal", "MultiClass")):
        return None
    labels = rows.get_label()
    present = [
        *map(plain, set(labels.ravel().tolist() if isinstance(labels, np.ndarray) else labels))
    ]
    if declared := params.get("class_names"):
        spelled = {*present, *map(str, present)}
        kept = [name for name in map(plain, declared) if name in spelled or str(name) in spelled]
        return kept if len(kept) == len(present) else None
    try:
        return sorted(present, key=float)  # type: ignore[arg-type]
    except ValueError:  # Labels that all spell numbers are in their order. Others are text.
        return sorted(present, key=str)


def keep_rounds_for_the_logger() -> None:
    """Stop `use_best_model` from removing the trees of a round that a logger may choose.

    Turning it off would change the automatic learning rate, so it is given no round to cut to.
    """
    with suppress(*_NOT_AS_EXPECTED):
        variables = call_from("catboost").variables("_prepare_train_params")
        params, callbacks = variables["params"], variables["callbacks"] or ()
        is_stopping = any(isinstance(c, Logger) and c.early_stopping_rounds for c in callbacks)
        if is_stopping and "use_best_model" not in params:
            params.setdefault("best_model_min_trees", _NEVER)
