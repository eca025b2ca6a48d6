"""The three drop-ins, behind one way of asking for things."""

from typing import NamedTuple

import catboost as cb
import lightgbm as lgb
import numpy as np
import oracle
import pytest
import xgboost as xgb
from sklearn.datasets import make_classification

import boostmetrics.catboost
import boostmetrics.lightgbm
import boostmetrics.xgboost


class Split(NamedTuple):
    x: np.ndarray
    y: np.ndarray
    valid_x: np.ndarray
    valid_y: np.ndarray

    @property
    def train(self):
        return self.x, self.y

    @property
    def valid(self):
        return self.valid_x, self.valid_y

    def named(self, labels):
        return self._replace(y=np.array(labels)[self.y], valid_y=np.array(labels)[self.valid_y])


def split_of(shares):
    options = {"n_informative": 4, "flip_y": 0.05, "class_sep": 0.8, "random_state": 1}
    x, y = make_classification(1000, 6, n_classes=len(shares), weights=shares, **options)
    return Split(x[:600].astype("f4"), y[:600], x[600:].astype("f4"), y[600:])


TWO, THREE = split_of([0.88, 0.12]), split_of([0.7, 0.2, 0.1])


class Library:
    def make(self, *, plain=False, metric=None, callbacks=None, patience=None, rounds=12, **params):
        """An estimator, and the keywords of its `fit`, with each option where the host takes it."""
        kind = self.plain if plain else getattr(self.ours, self.plain.__name__)
        options = {"eval_metric": metric, "callbacks": callbacks, "early_stopping_rounds": patience}
        options = {name: value for name, value in options.items() if value is not None}
        for_fit = {name: options.pop(name) for name in self.in_fit if name in options}
        return kind(**self.params | {"n_estimators": rounds} | options | params), for_fit

    def fit(self, data=TWO, *, valid=True, fit=(), **options):
        model, for_fit = self.make(**options)
        sets = {"eval_set": [data.valid], **self.silence} if valid else {}
        return model.fit(*data.train, **sets | for_fit | dict(fit))

    def __repr__(self):
        return self.plain.__name__


class XGBoost(Library):
    ours, plain, in_fit = boostmetrics.xgboost, xgb.XGBClassifier, ()
    auc, continued, offset = "auc", "xgb_model", "base_margin"

    def __init__(self):
        self.params, self.silence = {"max_depth": 3, "n_jobs": 1}, {"verbose": False}

    def n_rounds(self, model):
        return getattr(model, "best_iteration", model.get_booster().num_boosted_rounds() - 1) + 1

    def first_rounds(self, n_rounds):
        return {"iteration_range": (0, n_rounds)}

    def weighted(self, data, weights):
        return {"sample_weight_eval_set": [weights]}


class LightGBM(Library):
    ours, plain, in_fit = boostmetrics.lightgbm, lgb.LGBMClassifier, ("eval_metric", "callbacks")
    auc, continued, offset = "auc", "init_model", "init_score"

    def __init__(self):
        self.params = {"num_leaves": 8, "learning_rate": 0.3, "n_jobs": 1, "verbose": -1}
        self.silence = {}

    def n_rounds(self, model):
        return model.booster_.current_iteration()

    def first_rounds(self, n_rounds):
        return {"num_iteration": n_rounds}

    def weighted(self, data, weights):
        return {"eval_sample_weight": [weights]}


class CatBoost(Library):
    ours, plain, in_fit = boostmetrics.catboost, cb.CatBoostClassifier, ("callbacks",)
    auc, continued, offset = "AUC", "init_model", "baseline"

    def __init__(self):
        quiet = {"thread_count": 1, "verbose": False, "allow_writing_files": False}
        self.params = {"depth": 4, "learning_rate": 0.5, "border_count": 32} | quiet
        self.silence = {}

    def n_rounds(self, model):
        return model.tree_count_

    def first_rounds(self, n_rounds):
        return {"ntree_end": n_rounds}

    def weighted(self, data, weights):
        return {"eval_set": cb.Pool(*data.valid, weight=weights)}


XGB, LGB, CAT = XGBoost(), LightGBM(), CatBoost()
each_library = pytest.mark.parametrize("library", [XGB, LGB, CAT], ids=repr)
each_size = pytest.mark.parametrize("data", [TWO, THREE], ids=["two", "three"])
with_and_without_set = pytest.mark.parametrize("valid", [True, False], ids=["eval_set", "folds"])


def assert_counts(model, x, y, weights=None, **options):
    """The model's own `predict` gives its point's counts on these rows."""
    point, decided = model.point_, np.ravel(model.predict(x, **options))
    np.testing.assert_allclose(point.confusion, oracle.table(y, decided, point.labels, weights))
    assert point.mcc > 0.1
