"""`attach`, and noticing that a model has changed since it last predicted."""

import pickle

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from catboost_host import CAT
from folds import FOLDS
from hosts import (
    LGB,
    OTHER,
    TRAIN,
    VALID,
    XGB,
    assert_promise,
    both_hosts,
    fit,
    logger,
    logistic_loss,
    native_loss,
)

from boostmetrics import Cost, OperatingPoint, at_threshold, best_threshold
from boostmetrics.lightgbm._text import without_record

FEW = VALID.x[:100]


@both_hosts
@pytest.mark.parametrize(
    "params", [{}, {"booster": "dart", "boosting": "dart", "rate_drop": 0.2}], ids=["plain", "dart"]
)
@pytest.mark.filterwarnings("ignore:(?s).*are not used")
def test_a_booster_takes_a_point_in_place_of_its_own(host, params):
    model = host.train(logger(host), rounds=8, sets={"other": OTHER}, params=params)
    host.ours.predict(model, FEW)
    point = best_threshold(VALID.y, host.scores(model, VALID.x), objective=Cost(1, 20))
    assert host.ours.attach(model, point) is model
    for each in model, pickle.loads(pickle.dumps(model)):
        assert assert_promise(host, each).to_dict() == point.to_dict()
        assert (host.ours.predict(each, FEW) == point.predict(host.scores(model, FEW))).all()


@both_hosts
def test_an_estimator_takes_a_point_for_the_rounds_that_it_uses(host):
    stopper = xgb.callback.EarlyStopping(rounds=2, metric_name="logloss")
    model = fit(host, stopper if host is XGB else lgb.early_stopping(2, verbose=False))
    point = best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1])
    assert assert_promise(host, host.ours.attach(model, point)) == point


@both_hosts
@pytest.mark.parametrize("is_custom", [False, True])
def test_the_point_of_cv_goes_on_the_final_model(host, is_custom):
    log, params = logger(host, 3), {"objective": native_loss} if is_custom else {}
    host.cv(log, folds=FOLDS, params=params)
    model = host.train(rounds=log.best_n_rounds, params=params, sets={}, metric=None)
    expected = log.best.predict(host.scores(model, VALID.x, margin=is_custom))
    assert expected.any()
    assert (host.ours.predict(host.ours.attach(model, log.best), VALID.x) == expected).all()


@both_hosts
@pytest.mark.parametrize(("threshold", "margin"), [(-1.0, True), (0.5, True)])
def test_a_point_on_margins(host, threshold, margin):
    model = host.train(rounds=10)
    point = at_threshold(VALID.y, host.scores(model, VALID.x, margin=True), threshold)
    assert assert_promise(host, host.ours.attach(model, point, margin=margin)) == point


@pytest.mark.parametrize("host", [XGB, LGB, CAT], ids=["xgboost", "lightgbm", "catboost"])
@pytest.mark.parametrize("threshold", [-1.0, 72.0])
@pytest.mark.parametrize("margin", [None, False])
def test_a_threshold_that_is_no_probability_is_refused(host, threshold, margin):
    model = CAT.fit() if host is CAT else host.train(rounds=2)
    with pytest.raises(ValueError, match=r"no probability.*margin=True"):
        host.ours.attach(model, OperatingPoint(threshold, 5, 5, 5, 5), margin=margin)


@both_hosts
@pytest.mark.parametrize("threshold", [-1.0, 0.5])
def test_a_model_with_only_margins_takes_no_probability(host, threshold):
    raw = "binary:logitraw" if host is XGB else native_loss
    model = host.train(rounds=10, params={"objective": raw}, metric=None)
    point = at_threshold(VALID.y, host.scores(model, VALID.x, margin=True), threshold)
    assert assert_promise(host, host.ours.attach(model, point)) == point
    with pytest.raises(ValueError, match="scores are margins"):
        host.ours.attach(model, point, margin=False)
    host.train(log := logger(host), rounds=2)
    with pytest.raises(ValueError, match="scores are margins"):
        host.ours.attach(model, log.best)


@both_hosts
def test_a_point_from_a_training_on_margins_stays_a_margin(host):
    host.train(log := logger(host), rounds=2, params={"objective": native_loss})
    with pytest.raises(ValueError, match="Leave out margin=False"):
        host.ours.attach(host.train(rounds=2), log.best, margin=False)


@both_hosts
def test_a_regressors_threshold_may_be_any_number(host):
    poisson = {"objective": "count:poisson" if host is XGB else "poisson"}
    model = host.train(
        rounds=10, train=TRAIN._replace(y=100 * TRAIN.y), params=poisson, metric=None
    )
    point = best_threshold(VALID.y, host.scores(model, VALID.x))
    assert point.threshold > 1
    assert assert_promise(host, host.ours.attach(model, point)) == point


@pytest.mark.parametrize("margin", [True, False])
def test_a_sum_of_catboost_models_takes_either_scale(margin):
    model = cb.sum_models([CAT.fit(eval_metric=None, random_seed=seed) for seed in (0, 1)])
    scores = model.predict(VALID.x) if margin else model.predict(VALID.x, "Probability")[:, 1]
    point = best_threshold(VALID.y, scores)
    decided = CAT.ours.predict(CAT.ours.attach(model, point, margin=margin), VALID.x)
    assert (decided == point.predict(scores)).all()


def test_catboost_refuses_further_columns_unless_it_knows_their_names():
    wide = np.c_[np.arange(1000), VALID.x]
    model = CAT.attached()
    for rows in wide, wide[0], wide[:2].tolist(), cb.Pool(wide), pd.DataFrame(wide):
        with pytest.raises(ValueError, match="Pass the same columns"):
            CAT.ours.predict(model, rows)
    model.set_feature_names([f"x{at + 1}" for at in range(VALID.x.shape[1])])
    named = pd.DataFrame(wide).add_prefix("x")
    assert (CAT.ours.predict(model, named) == CAT.ours.predict(model, VALID.x)).all()


def test_an_xgboost_estimator_with_a_custom_objective_takes_a_probability():
    model = fit(XGB, objective=logistic_loss, n_estimators=5)
    point = best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1])
    assert_promise(XGB, XGB.ours.attach(model, point))


def test_an_init_score_is_ambiguous_for_an_attached_point():
    model = LGB.ours.attach(LGB.train(rounds=1), OperatingPoint(0.5, 1, 1, 1, 1))
    with pytest.raises(ValueError, match="does not say whether its scores had one"):
        LGB.ours.predict(model, LGB.dataset(VALID._replace(offset=np.ones(1000))))


@both_hosts
def test_what_attach_refuses(host):
    point = OperatingPoint(0.5, 1, 1, 1, 1)
    with pytest.raises(TypeError, match="point must be an OperatingPoint, but got float"):
        host.ours.attach(host.train(rounds=1), 0.5)
    with pytest.raises(TypeError, match="Booster or a fitted estimator"):
        host.ours.attach(point, point)
    three = host.train(rounds=1, params={"objective": host.softmax, "num_class": 3}, metric=None)
    with pytest.raises(ValueError, match="multiclass one has 3 classes"):
        host.ours.attach(three, point)


@pytest.mark.parametrize(
    "params", [{}, {"objective": logistic_loss}, {"missing": 0.0}, {"early_stopping_rounds": 2}]
)
@pytest.mark.filterwarnings("ignore:.*lowest MCC for the best")
def test_xgboost_decides_a_few_rows_in_place_as_it_does_many(params, monkeypatch):
    train, valid = (part._replace(x=np.nan_to_num(part.x).round()) for part in (TRAIN, VALID))
    model = fit(XGB, logger(XGB), train=train, valid=valid, n_estimators=10, **params)
    expected = XGB.ours.predict(model, valid.x).tolist()
    XGB.ours.predict(model, valid.x[:1])
    monkeypatch.setattr(xgb.Booster, "predict", None)  # The other route would need it.
    parts = np.split(valid.x, [0, 1, *range(100, 1000, 100)])
    assert [label for rows in parts for label in XGB.ours.predict(model, rows)] == expected


def changes_to(host, model):
    if host is XGB:
        other = host.train(rounds=10, train=OTHER)
        other.set_attr(**model.attributes())
        return {
            "trained further": lambda: model.update(host.dataset(TRAIN), 10),
            "edited": lambda: model.set_param("base_score", 0.9),
            "replaced": lambda: model.load_model(other.save_raw()),
            "stripped": lambda: model.set_attr(boostmetrics=None),
        }
    return {
        "trained further": model.update,
        "edited": lambda: model.set_leaf_output(5, 0, model.get_leaf_output(5, 0) + 1e-6),
        "replaced": lambda: model.model_from_string(
            host.train(rounds=10, train=OTHER).model_to_string()
        ),
        "stripped": lambda: model.model_from_string(without_record(model.model_to_string())),
    }


@both_hosts
@pytest.mark.parametrize("change", ["trained further", "edited", "replaced", "stripped"])
def test_a_change_after_a_prediction_is_noticed(host, change):
    options = {"keep_training_booster": True} if host is LGB else {}
    model = host.train(logger(host), rounds=10, **options)
    for rows in FEW, VALID.x:
        host.ours.predict(model, rows)
    changes_to(host, model)[change]()
    for rows in FEW, VALID.x:
        with pytest.raises(ValueError, match=r"only for rounds|not those that|carries no thresh"):
            host.ours.predict(model, rows)


@both_hosts
def test_a_point_from_another_round_of_the_same_training_is_refused(host):
    log = logger(host)
    model = host.train(log, rounds=10)
    first, *_, last = log.history["valid"]
    with pytest.raises(ValueError, match=r"from round 1 of this model's training.*round 10"):
        host.ours.attach(model, first)
    assert host.ours.operating_point(host.ours.attach(model, last)) == last
    other = host.train(rounds=12, train=OTHER)
    assert host.ours.operating_point(host.ours.attach(other, first)) == first


def test_catboost_refuses_a_point_from_another_round_too():
    log = CAT.logger()
    model = CAT.fit(log, use_best_model=False)
    with pytest.raises(ValueError, match="from round 1 of this model's training"):
        CAT.ours.attach(model, log.history["validation"][0])
