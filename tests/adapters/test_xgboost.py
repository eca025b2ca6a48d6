"""What is particular to XGBoost: its stopper's round, its objectives and its matrices."""

import class_cases
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from hosts import TRAIN, VALID, XGB, assert_promise, logger

from boostmetrics import best_threshold

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:(?s).*deprecated")


def test_the_natural_call_then_attach_keeps_the_stoppers_round():
    model, arguments = XGB.estimator(early_stopping_rounds=3)
    model.fit(TRAIN.x, TRAIN.y, **arguments(VALID))
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    XGB.ours.attach(model, best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1]))
    assert_promise(XGB, model)


def test_a_point_on_the_probabilities_of_logitraw_is_attached():
    model = XGB.estimator(objective="binary:logitraw", metric=None)[0].fit(TRAIN.x, TRAIN.y)
    scores = model.predict_proba(VALID.x)[:, 1]
    point = best_threshold(VALID.y, scores)
    decided = XGB.ours.predict(XGB.ours.attach(model, point), VALID.x)
    assert (decided == point.predict(scores)).all()


def test_xgboost_bakes_a_point_on_the_probabilities_of_logitraw():
    model = XGB.estimator(objective="binary:logitraw", metric=None)[0].fit(TRAIN.x, TRAIN.y)
    scores = model.predict_proba(VALID.x)[:, 1]
    point = best_threshold(VALID.y, scores)
    baked = XGB.ours.bake(XGB.ours.attach(model, point))
    assert (baked.predict(VALID.x) == point.predict(scores)).all()


@pytest.mark.skipif(xgb.__version__ < "3.2", reason="older releases do not clamp base_score")
def test_a_copy_whose_scores_did_not_move_as_intended_is_refused():
    params = {"base_score": 1e-9, "min_child_weight": 0, "max_delta_step": 1}
    with pytest.raises(ValueError, match=r"cannot be baked: its copy's margins are off by up to 6"):
        XGB.ours.bake(XGB.train(logger(XGB), rounds=3, params=params))


def test_xgboosts_softmax_model_takes_a_logged_point_on_margins():
    log, (x, y, *_) = logger(XGB), class_cases.VALID
    model = xgb.train(
        {"objective": "multi:softmax", "num_class": 4, "nthread": 1},
        XGB.dataset(class_cases.TRAIN),
        3,
        obj=class_cases.native_softmax_loss,
        evals=[(xgb.DMatrix(x, y), "valid")],
        custom_metric=XGB.ours.mcc_eval,
        callbacks=[log],
        verbose_eval=False,
    )
    point = XGB.ours.operating_point(model)
    decided = XGB.ours.predict(XGB.ours.attach(model, point), x)
    assert np.bincount(4 * y + decided, minlength=16).tolist() == point.confusion.ravel().tolist()


def test_a_matrix_without_names_is_refused_by_an_estimator_that_had_names():
    model, arguments = XGB.estimator(logger(XGB), n_estimators=3)
    train, valid = (
        part._replace(x=pd.DataFrame(part.x, columns=[*"abcdef"])) for part in (TRAIN, VALID)
    )
    model.fit(train.x, train.y, **arguments(valid))
    with pytest.raises(ValueError, match=r"a, b, c|feature.names"):
        XGB.ours.predict(model, xgb.DMatrix(VALID.x))


def test_bins_that_hold_every_category_are_no_warning():
    def matrix(part, **options):
        kind = pd.Categorical(np.digitize(np.nan_to_num(part.x[:, 0]), [0, 1]))
        frame = pd.DataFrame({"kind": kind, "size": part.x[:, 1]})
        return xgb.QuantileDMatrix(frame, part.y, enable_categorical=True, **options)

    train = matrix(TRAIN)
    log = logger(XGB)
    XGB.train(log, train=train, sets={"valid": matrix(VALID, ref=train)}, rounds=3)
    assert log.best.mcc > 0
