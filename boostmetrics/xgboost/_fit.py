"""Training one fold of the classifier with an XGBClassifier."""

from contextlib import AbstractContextManager, nullcontext
from functools import partial
from typing import Any

import numpy as np
import xgboost as xgb
from xgboost.sklearn import XGBClassifier

from .._training.logger import Logger
from .._training.trainer import (
    AfterRound,
    Fold,
    Settings,
    as_reported,
    plain_clone,
    with_class_0_scaled,
)
from .._types import Array, Label
from ._booster import first_rounds, kind_of, matrix_for

TAKES_ANY_LABELS = False
# The first two read an evaluation set's log, and the user has no such set here. With the third,
# the folds would overwrite each other's files.
_LEFT_OUT = xgb.callback.EarlyStopping, Logger, xgb.callback.TrainingCheckPoint
_SCALED_OBJECTIVES = None, "binary:logistic", "binary:logitraw", "reg:logistic"


class _Relay(xgb.callback.TrainingCallback):
    def __init__(self, held: xgb.DMatrix | None, after_round: AfterRound) -> None:
        self._held, self._after_round = held, after_round

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if self._held is None:
            return not self._after_round(None)
        if not epoch:
            self._are_margins = kind_of(model).objective not in (
                "binary:logistic",
                "multi:softprob",
            )
        # The booster caches a DMatrix's margins, so this costs one tree.
        scores = model.predict(self._held, output_margin=self._are_margins)
        return not self._after_round(as_reported(scores, self._are_margins))


unfitted_copy = plain_clone


def side_by_side() -> AbstractContextManager[Settings]:
    return nullcontext(partial(xgb.config_context, **xgb.get_config()))


def has_rounds(model: Any) -> bool:
    # A random forest grows all its trees in one round, and refuses callbacks.
    return all(kind.__name__ != "XGBRFClassifier" for kind in type(model).__mro__)


def favouring(model: Any, fold: Fold, positive: Label) -> Fold:
    if positive == 1 or model.objective not in _SCALED_OBJECTIVES:
        return fold
    return with_class_0_scaled(fold, model.scale_pos_weight)


def train(model: Any, fold: Fold, like: Any, after_round: AfterRound) -> Any:
    model = unfitted_copy(model)
    callbacks = [each for each in model.callbacks or () if not isinstance(each, _LEFT_OUT)]
    own = {name: getattr(model, name) for name in fold.overrides} | {"callbacks": callbacks or None}
    relay = _Relay(fold.held and matrix_for(model, fold.held[0]), after_round)
    model.set_params(**fold.overrides, early_stopping_rounds=None, callbacks=[*callbacks, relay])
    model.fit(fold.X, fold.y, **fold.params)
    for name, value in own.items():  # `set_params` would configure the booster anew.
        setattr(model, name, value)
    return model


def gives_margins(model: Any) -> bool:
    return False


def quick_probabilities(model: Any, rows: Array) -> Array | None:
    if type(model) is not XGBClassifier or "c" in (model.get_booster().feature_types or ()):
        return None
    return np.asarray(model.predict_proba(rows, validate_features=False))


def rounds_in(model: Any) -> int:
    return int(model.get_booster().num_boosted_rounds())


def cut(model: Any, n_rounds: int) -> bool:
    booster = model.get_booster()
    if not kind_of(booster).can_be_sliced:
        return False
    booster.load_model(first_rounds(booster, n_rounds).save_raw())
    return True
