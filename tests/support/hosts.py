"""One way to run a real training in either host, so that a test is written once."""

import functools
import inspect
from typing import NamedTuple

import lightgbm as lgb
import numpy as np
import oracle
import pytest
import xgboost as xgb
from checks import counts

import boostmetrics.lightgbm
import boostmetrics.xgboost


class Part(NamedTuple):
    x: object
    y: object
    weights: object = None
    offset: object = None


def make_part(n_rows, seed):
    rng = np.random.default_rng(seed)
    x = rng.normal(size=(n_rows, 6))
    y = (x[:, 0] + x[:, 1] * x[:, 2] + rng.normal(size=n_rows) > 2).astype(int)
    x[rng.random(x.shape) < 0.03] = np.nan
    return Part(x, y)


TRAIN, VALID, OTHER = make_part(1500, 0), make_part(1000, 1), make_part(800, 2)
WEIGHTED = VALID._replace(weights=np.random.default_rng(3).integers(0, 12, 1000) / 4)


def logistic_loss(labels, margins):
    probability = 1 / (1 + np.exp(-margins))
    return probability - labels, probability * (1 - probability)


def native_loss(margins, dataset):
    return logistic_loss(dataset.get_label(), margins)


class XGBoost:
    ours = boostmetrics.xgboost
    held_out = "test"
    softmax = "multi:softprob"

    @staticmethod
    def dataset(part):
        if not isinstance(part, Part):
            return part
        return xgb.DMatrix(part.x, part.y, weight=part.weights, base_margin=part.offset)

    @staticmethod
    def params(params):
        defaults = {"objective": "binary:logistic", "max_depth": 4, "eta": 0.3, "nthread": 1}
        params = {**defaults, **(params or {})}
        if callable(params["objective"]):
            return {**params, "objective": "binary:logistic"}, params["objective"]
        return params, None

    def train(self, *callbacks, rounds=40, sets=None, train=TRAIN, params=None, start=None, **more):
        params, objective = self.params(params)
        dtrain = self.dataset(train)
        sets = {"valid": VALID} if sets is None else sets
        evals = [(dtrain if p is train else self.dataset(p), name) for name, p in sets.items()]
        return xgb.train(
            params,
            dtrain,
            rounds,
            evals=evals,
            obj=objective,
            custom_metric=more.pop("metric", self.ours.mcc_eval),
            callbacks=list(callbacks),
            verbose_eval=False,
            xgb_model=start,
            **more,
        )

    def cv(self, *callbacks, folds, rounds=30, train=TRAIN, params=None, name="MCC", **more):
        params, objective = self.params(params)
        table = xgb.cv(
            params,
            self.dataset(train),
            rounds,
            folds=folds,
            obj=objective,
            custom_metric=more.pop("metric", self.ours.mcc_eval),
            callbacks=list(callbacks),
            **more,
        )
        return name and list(table[f"test-{name}-mean"])

    def estimator(self, *callbacks, metric=ours.mcc_eval, **params):
        """An unfitted classifier, and a function that gives its `fit` arguments for some rows."""
        params = {"n_estimators": 40, "max_depth": 4, "n_jobs": 1, **params}
        model = xgb.XGBClassifier(eval_metric=metric, callbacks=[*callbacks], **params)
        return model, lambda part: {
            "eval_set": [(part.x, part.y)],
            "sample_weight_eval_set": None if part.weights is None else [part.weights],
            "base_margin_eval_set": None if part.offset is None else [part.offset],
            "verbose": False,
        }

    @staticmethod
    def recorder(results):
        class Recorder(xgb.callback.TrainingCallback):
            def before_iteration(self, model, epoch, evals_log):
                self.log = evals_log

            def after_training(self, model):
                results.update(self.log)
                return model

        return Recorder()

    @staticmethod
    def n_rounds(booster):
        return booster.num_boosted_rounds()

    @staticmethod
    def scores(booster, x, n_rounds=0, margin=False):
        return booster.predict(xgb.DMatrix(x), iteration_range=(0, n_rounds), output_margin=margin)


class LightGBM:
    ours = boostmetrics.lightgbm
    held_out = "valid"
    softmax = "multiclass"
    has_eval_x = "eval_X" in inspect.signature(lgb.LGBMClassifier.fit).parameters

    @staticmethod
    def dataset(part):
        return lgb.Dataset(part.x, part.y, weight=part.weights, init_score=part.offset)

    @staticmethod
    def params(params):
        defaults = {"objective": "binary", "num_leaves": 12, "learning_rate": 0.3}
        return {**defaults, "num_threads": 1, "verbose": -1, **(params or {})}

    def train(self, *callbacks, rounds=40, sets=None, train=TRAIN, params=None, start=None, **more):
        dtrain = self.dataset(train)
        sets = {"valid": VALID} if sets is None else sets
        return lgb.train(
            self.params(params),
            dtrain,
            rounds,
            valid_sets=[dtrain if p is train else self.dataset(p) for p in sets.values()] or None,
            valid_names=list(sets),
            feval=more.pop("metric", self.ours.mcc_eval),
            callbacks=list(callbacks),
            init_model=start,
            **more,
        )

    def cv(self, *callbacks, folds, rounds=30, train=TRAIN, params=None, name="MCC", **more):
        table = lgb.cv(
            self.params(params),
            self.dataset(train),
            rounds,
            folds=folds,
            feval=more.pop("metric", self.ours.mcc_eval),
            callbacks=list(callbacks),
            **more,
        )
        return name and table[f"valid {name}-mean"]

    def estimator(self, *callbacks, metric=ours.mcc_eval, **params):
        """An unfitted classifier, and a function that gives its `fit` arguments for some rows."""
        defaults = {"n_estimators": 40, "num_leaves": 12, "learning_rate": 0.3, "n_jobs": 1}
        return lgb.LGBMClassifier(**{**defaults, "verbose": -1, **params}), lambda part: {
            "eval_set": [(part.x, part.y)],
            "eval_sample_weight": None if part.weights is None else [part.weights],
            "eval_init_score": None if part.offset is None else [part.offset],
            "eval_metric": metric,
            "callbacks": list(callbacks),
        }

    recorder = staticmethod(lgb.record_evaluation)

    @staticmethod
    def n_rounds(booster):
        return booster.current_iteration()

    @staticmethod
    def scores(booster, x, n_rounds=0, margin=False):
        return booster.predict(x, num_iteration=n_rounds or None, raw_score=margin)


XGB, LGB = XGBoost(), LightGBM()
both_hosts = pytest.mark.parametrize("host", [XGB, LGB], ids=["xgboost", "lightgbm"])


def logger(host, patience=None, **options):
    quiet = functools.partial(host.ours.ThresholdLogger, period=0)
    return quiet(early_stopping_rounds=patience, **options)


def fit(host, *callbacks, train=TRAIN, valid=VALID, **params):
    model, arguments = host.estimator(*callbacks, **params)
    return model.fit(train.x, train.y, **arguments(valid))


def assert_promise(host, model, part=VALID, data=None):
    """`predict` reproduces the counts of `operating_point`, which is returned."""
    point = host.ours.operating_point(model)
    labels = host.ours.predict(model, part.x if data is None else data)
    assert oracle.confusion(part.y, labels, part.weights) == counts(point)
    assert point.mcc > 0
    return point
