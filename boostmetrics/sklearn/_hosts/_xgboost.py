"""Following the rounds of an XGBClassifier."""

from contextlib import nullcontext
from typing import Any

import xgboost as xgb
from sklearn.base import clone

from ...xgboost import ThresholdLogger
from ...xgboost._booster import first_rounds, kind_of
from .._batch import Batch
from . import AfterRound, Held, towards_second_class

# These read an evaluation set's log, and the user has no such set here.
_STOPPERS = xgb.callback.EarlyStopping, ThresholdLogger


class _Relay(xgb.callback.TrainingCallback):
    def __init__(self, held: xgb.DMatrix | None, after_round: AfterRound) -> None:
        self._held, self._after_round = held, after_round

    def after_iteration(self, model: Any, epoch: int, evals_log: Any) -> bool:
        if self._held is None:
            return not self._after_round(None)
        # The booster caches a DMatrix's margins, so this costs one tree.
        margins = model.predict(self._held, output_margin=True)
        return not self._after_round(towards_second_class(margins))


side_by_side = nullcontext


def has_rounds(model: Any) -> bool:
    # A random forest grows all its trees in one round, and refuses callbacks.
    return all(kind.__name__ != "XGBRFClassifier" for kind in type(model).__mro__)


def train(model: Any, batch: Batch, held: Held, like: Any, after_round: AfterRound) -> Any:
    X, y, params = batch
    model = clone(model)
    callbacks = [each for each in model.callbacks or () if not isinstance(each, _STOPPERS)]
    relay = _Relay(held and _matrix_of(model, held[0]), after_round)
    model.set_params(early_stopping_rounds=None, callbacks=[*callbacks, relay])
    model.fit(X, y, **params)
    model.callbacks = callbacks or None
    return model


def _matrix_of(model: Any, X: Any) -> xgb.DMatrix:
    return xgb.DMatrix(
        X,
        missing=model.missing,
        nthread=model.n_jobs,
        feature_types=model.feature_types,
        enable_categorical=model.enable_categorical,
    )


def rounds_in(model: Any) -> int:
    return int(model.get_booster().num_boosted_rounds())


def cut(model: Any, n_rounds: int) -> bool:
    booster = model.get_booster()
    if not kind_of(booster).can_be_sliced:
        return False
    booster.load_model(first_rounds(booster, n_rounds).save_raw())
    return True
