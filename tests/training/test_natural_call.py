"""The calls that a newcomer tries first: each is right, or is told its fix."""

import numpy as np
import pytest
import xgboost as xgb
from catboost_host import CAT
from hosts import LGB, TRAIN, VALID, XGB, Part, both_hosts, fit, logger
from sklearn.model_selection import GridSearchCV

from boostmetrics import best_threshold, eval_mcc, threshold_curve

pytestmark = pytest.mark.filterwarnings("error::UserWarning")
COPY = Part(TRAIN.x.copy(), TRAIN.y.copy())


def logged(model, name="MCC"):
    return model.evals_result()["validation_0"][name]


@pytest.mark.parametrize(
    "metric",
    [XGB.ours.mcc_eval, XGB.ours.ThresholdMetric("f1", smooth=True), eval_mcc],
    ids=lambda metric: metric.__name__,
)
def test_an_estimators_stopper_maximises(metric):
    model = fit(XGB, metric=metric, early_stopping_rounds=5)
    assert 0 < model.best_iteration == np.argmax(logged(model, metric.__name__))


@pytest.mark.parametrize("named", [{}, {"metric_name": "MCC", "data_name": "valid"}])
def test_a_stopper_among_the_callbacks_maximises(named):
    seen = {}
    model = XGB.train(xgb.callback.EarlyStopping(rounds=5, **named), evals_result=seen)
    assert 0 < model.best_iteration == np.argmax(seen["valid"]["MCC"])


def test_cv_and_searches_maximise():
    values = XGB.cv(folds=None, early_stopping_rounds=5)
    assert 0 < np.argmax(values) == len(values) - 1
    model, arguments = XGB.estimator(early_stopping_rounds=5)
    search = GridSearchCV(model, {"max_depth": [2, 3]}, cv=2).fit(*TRAIN[:2], **arguments(VALID))
    assert 0 < search.best_estimator_.best_iteration == np.argmax(logged(search.best_estimator_))


def negated(scores, rows):
    return "loss", -XGB.ours.mcc_eval(scores, rows)[1]


@pytest.mark.parametrize(
    ("stopper", "metric", "name"),
    [
        ({"maximize": False}, XGB.ours.mcc_eval, "MCC"),
        ({"metric_name": "logloss"}, XGB.ours.mcc_eval, "logloss"),
        ({}, negated, "loss"),
    ],
)
def test_what_the_user_minimises_stays_minimised(stopper, metric, name):
    seen, stopper = {}, xgb.callback.EarlyStopping(rounds=5, **stopper)
    model = XGB.train(stopper, metric=metric, evals_result=seen)
    assert model.best_iteration == np.argmin(seen["valid"][name])


@both_hosts
def test_predict_without_a_threshold_shows_both_ways_on(host):
    with pytest.raises(ValueError, match=r"ThresholdLogger\(.*attach\(model, best_threshold"):
        host.ours.predict(fit(host), VALID.x)


TRAININGS = {
    "xgboost": lambda last, **how: XGB.train(logger(XGB, 3, **how), sets={"a": VALID, "b": last}),
    "lightgbm": lambda last, **how: LGB.train(logger(LGB, 3, **how), sets={"a": VALID, "b": last}),
    "catboost": lambda last, **how: CAT.fit(CAT.logger(3, **how), sets=[VALID, last]),
    "xgboost alone": lambda last: XGB.train(sets={"a": VALID, "b": last}, early_stopping_rounds=3),
    "catboost alone": lambda last: CAT.fit(sets=[VALID, last]),
    "estimator": lambda last: fit(XGB, valid=last, early_stopping_rounds=3),
    "estimator with logger": lambda last: fit(XGB, logger(XGB), valid=last),
}


@pytest.mark.parametrize("way", TRAININGS)
def test_watching_the_training_rows_warns(way):
    for same in [COPY] if way == "lightgbm" else [COPY, TRAIN]:
        with pytest.warns(UserWarning, match="is the training set.*validation set last"):
            TRAININGS[way](same)
    TRAININGS[way](TRAIN._replace(x=TRAIN.x[::-1]))  # Other rows with the same labels.


@pytest.mark.parametrize("way", ["xgboost", "lightgbm", "catboost"])
def test_a_logger_that_was_told_its_set_does_not_warn(way):
    model = TRAININGS[way](COPY, dataset="validation_0" if way == "catboost" else "a")
    assert model is not None


@both_hosts
def test_patience_starts_at_the_first_round_that_meets_the_limits(host):
    log = logger(host, 2)
    stumps = {"max_depth": 1, "learning_rate": 0.1}
    host.train(log, params=stumps, metric=host.ours.MCCMetric(max_flagged=0.02), rounds=80)
    assert [point.tp for point in log.history["valid"][:3]] == [0, 0, 0]
    assert 0 < log.best.flagged <= 0.02


RNG = np.random.default_rng(0)
TRUTH = np.arange(5000) % 25 == 0
SCORES = RNG.normal(size=5000) + 1.5 * TRUTH


@pytest.mark.parametrize("function", [best_threshold, threshold_curve])
@pytest.mark.parametrize("options", [{}, {"objective": "f1"}, {"sample_weight": RNG.random(5000)}])
def test_reversed_scores_warn(function, options):
    with pytest.warns(UserWarning, match="reversed.*pos_label.*other column"):
        function(TRUTH, -SCORES, **options)


def test_reversed_scores_warn_before_an_unmet_limit_raises():
    with pytest.warns(UserWarning, match="reversed"), pytest.raises(ValueError, match="No thr"):
        best_threshold(TRUTH, -SCORES, min_precision=0.5)


def test_noise_and_weak_scores_are_not_taken_for_reversed():
    rng = np.random.default_rng(1)
    for n_rows, signal in [(40, 0), (300, 0), (300, 0.2), (50_000, 0), (50_000, 0.05)] * 40:
        truth = np.arange(n_rows) % 10 == 0
        assert best_threshold(truth, rng.normal(size=n_rows) + signal * truth).mcc >= 0


@both_hosts
def test_a_useless_final_model_warns(host):
    no_split = {"min_child_weight": 1e9}
    with pytest.warns(UserWarning, match="scores are constant") as caught:
        model = host.train(logger(host, 3), params=no_split)
    assert len(caught) == 1
    with pytest.warns(UserWarning, match="flags every row"):
        host.ours.attach(model, host.ours.operating_point(model))
    with pytest.warns(UserWarning, match="reversed"):
        host.train(logger(host, 3), sets={"valid": VALID._replace(y=1 - VALID.y)})


def test_constant_early_rounds_do_not_warn():
    log, rates = logger(XGB, 10), xgb.callback.LearningRateScheduler([0.0] * 3 + [0.3] * 17)
    XGB.train(log, rates, params={"eta": 0}, rounds=20)
    assert (log.history["valid"][0].flagged, log.best.mcc > 0.3) == (1, True)


@both_hosts
def test_a_metric_among_the_callbacks_is_told_its_place(host):
    with pytest.raises(TypeError, match=r"ThresholdLogger\(\)|TrainingCallback"):
        host.train(host.ours.mcc_eval)
