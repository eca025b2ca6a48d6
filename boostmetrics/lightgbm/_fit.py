"""Training one fold of the classifier with an LGBMClassifier."""

import inspect
from contextlib import AbstractContextManager, nullcontext
from typing import Any

import lightgbm as lgb
import numpy as np

from .._training.logger import Logger
from .._training.trainer import (
    AfterRound,
    Fold,
    Settings,
    as_columns,
    as_reported,
    plain_clone,
    with_class_0_scaled,
)
from .._types import Array, Label
from ._booster import kind_of
from ._frames import STOPPER

TAKES_ANY_LABELS = True
STOPPING_PARAMS = (
    "early_stopping_round",
    "early_stopping_rounds",
    "early_stopping",
    "n_iter_no_change",
)
_STOPPERS = STOPPER, Logger
_BAGGING_SUFFIXES = "bagging_fraction", "sub_row", "subsample", "bagging"


class _Relay:
    order = 100  # After the user's callbacks, so that they see the last round too.

    def __init__(self, after_round: AfterRound) -> None:
        self._after_round = after_round
        self._scores: Array | None = None

    def __call__(self, env: Any) -> None:
        if env.iteration == env.begin_iteration:
            self._are_margins = not kind_of(env.model).gives_probabilities
        env.model.eval_valid(self._note_scores)
        if not self._after_round(self._scores):
            # -1 names no best round, which would go stale when the model is cut.
            raise lgb.callback.EarlyStopException(-1, env.evaluation_result_list)

    def _note_scores(self, scores: Array, _: lgb.Dataset) -> list[Any]:
        self._scores = as_reported(scores, self._are_margins)
        return []


unfitted_copy = plain_clone


def side_by_side() -> AbstractContextManager[Settings]:
    return nullcontext(nullcontext)


def has_rounds(model: Any) -> bool:
    return True


def favouring(model: Any, fold: Fold, positive: Label) -> Fold:
    if positive == np.unique(fold.y)[-1]:
        return fold
    params = model.get_params()
    swapped: dict[str, Any] = {}
    for suffix in _BAGGING_SUFFIXES:
        pos, neg = f"pos_{suffix}", f"neg_{suffix}"
        if pos in params or neg in params:
            swapped |= {pos: params.get(neg), neg: params.get(pos)}
    fold = fold._replace(overrides=swapped)
    is_scaled = model.objective in (None, "binary")
    return with_class_0_scaled(fold, params.get("scale_pos_weight")) if is_scaled else fold


def train(model: Any, fold: Fold, like: Any, after_round: AfterRound) -> Any:
    model = unfitted_copy(model)
    own = model.get_params()
    model.set_params(**{name: None for name in STOPPING_PARAMS if name in own}, **fold.overrides)
    _fit(model, fold, _Relay(after_round))
    return model.set_params(**{name: own.get(name) for name in fold.overrides})


def _fit(model: Any, fold: Fold, relay: _Relay) -> Any:
    X, y, params, held, _ = fold
    callbacks = [each for each in params.get("callbacks") or () if not isinstance(each, _STOPPERS)]
    params = params | {"callbacks": [*callbacks, relay]}
    if held is None:
        return model.fit(X, y, **params)
    # LightGBM takes a list of rows for training, but not for validation.
    X_held, y_held = np.asarray(held[0]) if isinstance(held[0], list) else held[0], held[1]
    if "eval_X" not in inspect.signature(model.fit).parameters:
        return model.fit(X, y, eval_set=[(X_held, y_held)], **params)
    # LightGBM 4.7 deprecates eval_set, and does not encode the labels of its successor.
    return model.fit(X, y, eval_X=X_held, eval_y=np.searchsorted(np.unique(y), y_held), **params)


def gives_margins(model: Any) -> bool:
    return callable(model.objective_)


def quick_probabilities(model: Any, rows: Array) -> Array | None:
    if type(model) is not lgb.LGBMClassifier or gives_margins(model):
        return None
    is_plain = not (model.booster_.pandas_categorical or getattr(model, "pred_early_stop", False))
    return (
        as_columns(np.asarray(model.booster_.predict(rows, num_threads=1)), False)
        if is_plain
        else None
    )


def rounds_in(model: Any) -> int:
    return int(model.booster_.current_iteration())


def cut(model: Any, n_rounds: int) -> bool:
    if kind_of(model.booster_).drops_trees:
        return False
    model.booster_.model_from_string(model.booster_.model_to_string(num_iteration=n_rounds))
    return True
