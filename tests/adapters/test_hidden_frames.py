"""With a host's frames out of sight, the logger gives the same, and the host is left as it is."""

import lightgbm as lgb
import numpy as np
import pytest
from catboost_host import CAT
from hosts import LGB, VALID, XGB, assert_promise, both_hosts, fit, logger

from boostmetrics._training.stack import HostCall

pytestmark = pytest.mark.filterwarnings("ignore:boostmetrics does not know this release")


@pytest.fixture
def hide(monkeypatch):
    def missing(self, *functions):
        raise KeyError(functions)

    return lambda: monkeypatch.setattr(HostCall, "variables", missing)


@both_hosts
@pytest.mark.parametrize("patience", [None, 3])
@pytest.mark.parametrize("as_estimator", [False, True])
def test_the_logger_gives_the_same_model_and_point(host, patience, as_estimator, hide):
    def outcome():
        log = logger(host, patience)
        model = fit(host, log) if as_estimator else host.train(log)
        return assert_promise(host, model), log.history, host.ours.predict(model, VALID.x).tolist()

    seen = outcome()
    hide()
    assert outcome() == seen


def test_catboosts_logger_gives_the_same_model_and_point(hide):
    seen = CAT.attached()
    hide()
    hidden = CAT.attached()
    assert assert_promise(CAT, hidden) == assert_promise(CAT, seen)
    assert hidden.tree_count_ == seen.tree_count_


def test_xgboosts_stopper_is_left_alone_and_the_logger_says_so(hide):
    hide()
    with pytest.warns(UserWarning, match="lowest MCC for the best"):
        model = fit(XGB, logger(XGB), early_stopping_rounds=5)
    assert model.best_iteration == np.argmin(model.evals_result()["validation_0"]["MCC"])


def test_lightgbms_stopper_is_left_alone_and_the_metric_says_so(hide):
    hide()
    seen, log = {}, logger(LGB)
    callbacks = lgb.early_stopping(3, verbose=False), LGB.recorder(seen), log
    with pytest.warns(UserWarning, match='metric="None"'):
        model = LGB.train(*callbacks, params={"scale_pos_weight": 30, "learning_rate": 0.1})
    assert model.best_iteration == np.argmin(seen["valid"]["binary_logloss"]) + 1
    assert assert_promise(LGB, model) == log.history["valid"][model.best_iteration - 1]


def test_catboosts_parameters_are_left_alone_and_class_weights_are_warned_of(hide):
    hide()
    with pytest.warns(UserWarning, match="applied class weights to the held-out rows"):
        model = CAT.fit(CAT.logger(3), class_weights=[1, 5])
    assert model.get_all_params()["best_model_min_trees"] == 1
