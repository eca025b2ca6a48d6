"""The hosts' own early stopping follows our metric, unless the user has said otherwise."""

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from hosts import LGB, OTHER, TRAIN, VALID, XGB, assert_promise, both_hosts, fit, logger

from boostmetrics._training import mailbox

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")

# The default logloss is at its lowest in the first rounds, long before MCC is at its highest.
TILTED = {"scale_pos_weight": 30, "learning_rate": 0.1}


def stopper(**options):
    return lgb.early_stopping(8, verbose=False, **options)


def best_of(values):
    return int(np.argmax(values)) + 1


@pytest.mark.parametrize("way", ["callback", "first_metric_only", "parameter"])
@pytest.mark.parametrize("as_estimator", [False, True])
def test_lightgbm_stops_on_our_metric(way, as_estimator):
    seen, params = {}, TILTED | ({"early_stopping_round": 8} if way == "parameter" else {})
    callbacks = [LGB.recorder(seen)]
    callbacks += [] if way == "parameter" else [stopper(first_metric_only=way != "callback")]
    if as_estimator:
        booster = fit(LGB, *callbacks, **params).booster_
    else:
        booster = LGB.train(*callbacks, params=params)
    (logged,) = seen.values()
    assert booster.best_iteration == best_of(logged["MCC"])
    assert booster.best_iteration > np.argmin(logged["binary_logloss"]) + 9
    assert [{*scores} for scores in booster.best_score.values()] == [{"MCC", "binary_logloss"}]


def test_lightgbm_cv_stops_on_our_metric():
    whole = LGB.cv(folds=None, params=TILTED, rounds=20)
    assert LGB.cv(stopper(), folds=None, params=TILTED, rounds=20) == whole[: best_of(whole)]


@pytest.mark.parametrize("as_estimator", [False, True])
def test_a_metric_that_the_user_named_still_stops_lightgbm(as_estimator):
    seen, params = {}, TILTED | {"metrics": "binary_logloss"}
    if as_estimator:
        booster = fit(LGB, stopper(), LGB.recorder(seen), **params).booster_
    else:
        booster = LGB.train(stopper(), LGB.recorder(seen), params=params)
    (logged,) = seen.values()
    assert booster.best_iteration == np.argmin(logged["binary_logloss"]) + 1


class Subclass(XGB.ours.MCCMetric):
    def __call__(self, *arguments, **keywords):
        return super().__call__(*arguments, **keywords)


def changed(change):
    return lambda scores, rows: ("mine", change(XGB.ours.mcc_eval(scores, rows)[1]))


@pytest.mark.parametrize(
    "metric",
    [Subclass(), *map(changed, [float, np.negative, lambda v: 100 * v, lambda v: 1 - v])],
)
def test_xgboost_finds_the_direction_through_a_wrapper(metric):
    seen = {}
    XGB.train(evals_result=seen)
    model = XGB.train(metric=metric, early_stopping_rounds=50)
    assert model.best_iteration + 1 == best_of(seen["valid"]["MCC"]) > 1


def test_the_logger_works_beside_xgboosts_stopper_under_cv():
    log = logger(XGB)
    values = XGB.cv(log, folds=None, early_stopping_rounds=3)
    assert len(values) == best_of(values) == len(log.history["test"]) - 3


def test_an_xgboost_booster_predicts_with_its_stoppers_round(tmp_path):
    log = logger(XGB)
    model = XGB.train(log, early_stopping_rounds=4)
    model.save_model(tmp_path / "model.json")
    assert model.best_iteration + 1 < model.num_boosted_rounds()
    for each in model, xgb.Booster(model_file=tmp_path / "model.json"):
        assert assert_promise(XGB, each) == log.best


def test_an_xgboost_model_remembers_what_stood_for_missing(tmp_path):
    train, valid = (part._replace(x=np.nan_to_num(part.x, nan=-999)) for part in (TRAIN, VALID))
    model = fit(XGB, logger(XGB, 3), train=train, valid=valid, missing=-999)
    model.get_booster().save_model(tmp_path / "model.json")
    loaded = xgb.Booster(model_file=tmp_path / "model.json")
    assert assert_promise(XGB, loaded, valid) == assert_promise(XGB, model, valid)


@both_hosts
@pytest.mark.parametrize(
    ("names", "watched"),
    [("valid test", "valid"), ("a Test_set", "a"), ("test", "test"), ("a latest", "latest")],
)
def test_a_test_set_is_watched_only_if_there_is_no_other(host, names, watched):
    log = logger(host, 3)
    model = host.train(log, sets=dict(zip(names.split(), [VALID, OTHER], strict=False)))
    assert host.ours.operating_point(model) == log.history[watched][log.best_n_rounds - 1]


@both_hosts
@pytest.mark.parametrize("has_logger", [False, True])
def test_a_finished_training_leaves_no_reading(host, has_logger):
    before = mailbox.next_serial()
    model = host.train(*[logger(host)] * has_logger, rounds=3)
    assert host.n_rounds(model) == 3
    assert [each for each in mailbox.latest() if each.serial > before] == []
