"""A LightGBM training gives the same result whoever calls it, and whatever else it calls."""

import functools
import warnings
from concurrent.futures import ThreadPoolExecutor

import lightgbm as lgb
import numpy as np
import pytest
from hosts import LGB, OTHER, TRAIN, VALID, assert_promise, fit, logger
from sklearn.model_selection import KFold

from boostmetrics import ThresholdWarning
from boostmetrics.lightgbm import ThresholdMetric, mcc_eval, operating_point

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
FOLDS = list(KFold(3).split(TRAIN.x))


def decorated(function):
    @functools.wraps(function)
    def outer(*arguments, **keywords):
        return function(*arguments, **keywords)

    return outer


def copying(train):
    def outer(*, params, feval, callbacks, **keywords):
        return train(params={**params}, feval=[*feval], callbacks=[*callbacks], **keywords)

    return outer


def fit_on_1_and_2():
    """Its result hangs on the labels and on the stopper, which only `fit` can tell."""
    train, valid = (part._replace(y=part.y + 1) for part in (TRAIN, VALID))
    callbacks = logger(LGB), lgb.early_stopping(5, verbose=False)
    metric = ThresholdMetric("f1", pos_label=1)
    model = fit(LGB, *callbacks, train=train, valid=valid, metric=metric, scale_pos_weight=30)
    return operating_point(model), model.best_iteration_, model.evals_result_


@pytest.mark.parametrize(
    ("owner", "name", "wrap"),
    [
        (lgb.sklearn, "train", decorated),
        (lgb.sklearn, "train", copying),
        (lgb.LGBMModel, "fit", decorated),
        (lgb.Booster, "eval_valid", decorated),
    ],
)
def test_any_code_may_lie_between_lightgbms_frames(owner, name, wrap, monkeypatch):
    plain = fit_on_1_and_2()
    assert (plain[0].pos_label, plain[0].tp + plain[0].fn) == (1, (VALID.y == 0).sum())
    monkeypatch.setattr(owner, name, wrap(getattr(owner, name)))
    assert fit_on_1_and_2() == plain


def test_an_estimator_on_another_thread_is_out_of_reach(monkeypatch):
    def threaded(**keywords):
        with ThreadPoolExecutor(1) as pool:
            return pool.submit(lgb.train, **keywords).result()

    monkeypatch.setattr(lgb.sklearn, "train", threaded)
    assert_promise(LGB, fit(LGB, logger(LGB, 3)))
    with pytest.raises(ValueError, match=r"pos_label=1.*another thread"):
        fit(LGB, metric=ThresholdMetric("f1", pos_label=1))
    with pytest.raises(ValueError, match=r"early stopping.*another thread"):
        fit(LGB, lgb.early_stopping(3))


@pytest.mark.parametrize("place", ["callback", "metric", "decorator"])
def test_an_inner_training_does_not_take_the_outer_estimators_labels(place, monkeypatch):
    points = []

    def inner(*_):
        points.append(operating_point(LGB.train(logger(LGB), rounds=2, sets={"other": OTHER})))

    def metric(labels, scores):
        if place == "metric":
            inner()
        return mcc_eval(labels, scores)

    if place == "decorator":
        monkeypatch.setattr(lgb.sklearn, "train", lambda **given: inner() or lgb.train(**given))
    train, valid = (part._replace(y=np.array(["no", "yes"])[part.y]) for part in (TRAIN, VALID))
    callbacks = [logger(LGB), *[inner] * (place == "callback")]
    model = fit(LGB, *callbacks, train=train, valid=valid, metric=metric, n_estimators=2)
    assert operating_point(model).pos_label == "yes"
    assert {point.pos_label for point in points} == {1}


def test_a_callback_may_call_the_metric_itself():
    values = []

    def watch(env):
        values.append(mcc_eval(OTHER.y, env.model.predict(OTHER.x))[1])

    assert_promise(LGB, LGB.train(watch, logger(LGB), rounds=3))
    assert len(values) == 3


def stopper_at(iteration, back=0):
    def stop(env):
        if env.iteration == iteration:
            raise lgb.callback.EarlyStopException(iteration - back, env.evaluation_result_list)

    return stop


@pytest.mark.parametrize(("iteration", "back"), [(0, 0), (4, 0), (4, 2), (39, 0)])
@pytest.mark.parametrize("patience", [None, 50])
def test_a_users_stopper_gives_the_same_before_the_logger_as_after_it(iteration, back, patience):
    def outcome(order):
        log, stop = logger(LGB, patience), stopper_at(iteration, back)
        stop.order = order
        model = LGB.train(log, stop)
        return assert_promise(LGB, model), model.current_iteration(), log.history

    assert outcome(-1) == outcome(100)


def test_cv_logs_the_round_of_a_users_stopper():
    log = logger(LGB)
    assert len(LGB.cv(log, stopper_at(4), folds=FOLDS)) == len(log.history["valid"]) == 5


def test_a_logger_that_is_called_now_and_then_has_the_last_round():
    log = logger(LGB)
    model = LGB.train(lambda env: env.iteration % 4 == 1 and log(env), rounds=12)
    assert assert_promise(LGB, model) == log.history["valid"][-1]
    assert log.to_frame()["round"].tolist() == [2, 6, 10, 12]


def test_a_second_logger_sees_the_round_in_which_the_first_stops():
    logs = [logger(LGB, 3), *(logger(LGB) for _ in range(5))]  # Equal orders run in any order.
    assert_promise(LGB, LGB.train(*logs))
    assert all(log.history == logs[0].history for log in logs)


def test_a_decorated_stopper_follows_our_metric():
    seen, stopper = {}, decorated(lgb.early_stopping(5, verbose=False))
    model = LGB.train(stopper, LGB.recorder(seen), params={"scale_pos_weight": 30})
    assert model.best_iteration == np.argmax(seen["valid"]["MCC"]) + 1
    assert model.best_iteration != np.argmin(seen["valid"]["binary_logloss"]) + 1


def test_the_users_own_loop_gets_no_warning():
    booster = lgb.Booster(LGB.params({}), train := LGB.dataset(TRAIN))
    booster.add_valid(train.create_valid(VALID.x, VALID.y), "valid").update()
    with warnings.catch_warnings():
        warnings.simplefilter("error", ThresholdWarning)
        assert booster.eval_valid(mcc_eval)[-1][2] == mcc_eval(VALID.y, booster.predict(VALID.x))[1]


def test_the_metric_alone_refuses_several_machines_without_dask():
    with pytest.raises(ValueError, match="several machines without Dask"):
        LGB.train(params={"num_machines": 2})
