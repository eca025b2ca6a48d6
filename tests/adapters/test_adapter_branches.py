"""Branches of the adapters that ordinary trainings leave alone, or take without effect."""

import pickle
import warnings

import catboost as cb
import class_cases
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from catboost_host import CAT
from hosts import LGB, OTHER, TRAIN, VALID, XGB, Part, assert_promise, logger, native_loss

from boostmetrics import best_class_thresholds, best_threshold
from boostmetrics.lightgbm._text import without_record

pytestmark = pytest.mark.filterwarnings("error::UserWarning", "ignore:(?s).*deprecated")


def test_the_natural_call_then_attach_keeps_the_stoppers_round():
    model, arguments = XGB.estimator(early_stopping_rounds=3)
    model.fit(TRAIN.x, TRAIN.y, **arguments(VALID))
    assert model.best_iteration + 1 < model.get_booster().num_boosted_rounds()
    XGB.ours.attach(model, best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1]))
    assert_promise(XGB, model)


def test_lightgbm_attaches_to_a_best_round_of_one():
    model = LGB.train(rounds=5, keep_training_booster=True)
    model.best_iteration = 1
    assert_promise(LGB, LGB.ours.attach(model, best_threshold(VALID.y, model.predict(VALID.x))))


@pytest.mark.parametrize("objective", ["binary", native_loss])
def test_lightgbm_attaches_and_bakes_a_point_on_raw_scores(objective):
    model = LGB.train(rounds=8, params={"objective": objective})
    raw = model.predict(VALID.x, raw_score=True)
    point = best_threshold(VALID.y, raw)
    baked = LGB.ours.bake(LGB.ours.attach(model, point, margin=True))
    assert ((baked.predict(VALID.x) > 0.5) == point.predict(raw)).all()


def test_catboost_bakes_a_point_on_probabilities():
    model = CAT.fit()
    scores = model.predict_proba(VALID.x)[:, 1]
    point = best_threshold(VALID.y, scores)
    baked = CAT.ours.bake(CAT.ours.attach(model, point))
    assert (baked.predict(VALID.x) == point.predict(scores)).all()


def test_xgboost_bakes_a_point_on_the_probabilities_of_logitraw():
    model = XGB.estimator(objective="binary:logitraw", metric=None)[0].fit(TRAIN.x, TRAIN.y)
    scores = model.predict_proba(VALID.x)[:, 1]
    point = best_threshold(VALID.y, scores)
    baked = XGB.ours.bake(XGB.ours.attach(model, point))
    assert (baked.predict(VALID.x) == point.predict(scores)).all()


def test_catboosts_plain_model_takes_a_point_of_three_classes():
    x, y = class_cases.TRAIN.x, class_cases.TRAIN.y % 3
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    model = cb.CatBoost({"loss_function": "MultiClass", "iterations": 5} | quiet).fit(x, y)
    scores = model.predict(x, prediction_type="Probability")
    point = best_class_thresholds(y, scores)
    assert (CAT.ours.predict(CAT.ours.attach(model, point), x) == point.predict(scores)).all()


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


@pytest.mark.parametrize("weights", [None, np.where(TRAIN.x[:, 0] > 0, 5.0, 1.0)])
def test_catboost_resumes_with_weights(weights):
    options = {"train": TRAIN._replace(weights=weights)}
    first = CAT.fit(iterations=3, use_best_model=False, **options)
    assert_promise(CAT, CAT.attached(start=first, **options))


def test_catboost_attaches_twice_to_a_continued_model_that_it_has_cut():
    first, log = CAT.fit(sets=[], iterations=3), CAT.logger(2)
    model = CAT.fit(log, start=first, use_best_model=False, iterations=60)
    grown = model.tree_count_
    point = assert_promise(CAT, CAT.ours.attach(model, log))
    assert model.tree_count_ < grown
    assert assert_promise(CAT, CAT.ours.attach(model, log)) == point


def test_catboost_names_rescaling_as_why_the_best_round_is_gone():
    log = CAT.logger(2)
    model = CAT.fit(log, use_best_model=False, model_shrink_rate=0.01, iterations=60)
    with pytest.warns(UserWarning, match="rescaled its trees") as caught:
        CAT.ours.attach(model, pickle.loads(pickle.dumps(log)))  # A copy has no rows to tune on.
    assert "model_shrink_rate=0" in str(caught[0].message)


def test_a_first_tree_without_effect_does_not_make_a_set_the_training_set():
    valid = OTHER._replace(y=TRAIN.y[: len(OTHER.y)])
    train = Part(TRAIN.x[: len(OTHER.y)], valid.y)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        CAT.fit(train=train, sets=[valid], iterations=3, depth=0)
    assert not [each for each in caught if "training" in str(each.message)]


def test_dart_with_a_custom_objective_is_not_harmed_by_a_set_of_the_trainings_size():
    train = Part(TRAIN.x[: len(VALID.y)], TRAIN.y[: len(VALID.y)])
    options = {"train": train, "rounds": 1}
    params = {"objective": native_loss, "boosting": "dart", "drop_rate": 0.9, "skip_drop": 0}
    plain, logged = (
        LGB.train(params=params, **options),
        LGB.train(logger(LGB), params=params, **options),
    )
    assert without_record(logged.model_to_string()) == plain.model_to_string()
    assert_promise(LGB, logged)


def test_dart_with_its_own_objective_may_evaluate_the_training_set():
    sets = {"train": TRAIN, "valid": VALID}
    assert_promise(LGB, LGB.train(logger(LGB), sets=sets, params={"boosting": "dart"}, rounds=8))


def close_call(gap):
    """A tree without effect, so that the scores are the offsets: two values, `gap` apart."""
    train, valid = (
        Part(np.zeros((len(at), 1)), at % 4 == 1, offset=1.0 + gap * (at % 2))
        for at in (np.arange(100), np.arange(60))
    )
    return LGB.train(logger(LGB), train=train, sets={"valid": valid}, rounds=1)


def test_scores_that_differ_only_by_rounding_are_a_warning_if_the_rows_are_gone():
    assert LGB.ours.operating_point(close_call(1e-9)).precision == 0.5
    with pytest.warns(UserWarning, match="only by rounding"):
        close_call(2e-15)


def test_without_patience_the_last_round_is_the_one_that_is_recounted():
    x, train = VALID.x.copy(), lgb.Dataset(TRAIN.x, TRAIN.y, params={"verbose": -1})
    valid = train.create_valid(x, VALID.y)
    valid.free_raw_data, log = False, logger(LGB)
    valid.construct()
    x *= -1  # The bins now tell of other rows than the raw ones.
    model = lgb.train(LGB.params({}), train, 2, [valid], feval=LGB.ours.mcc_eval, callbacks=[log])
    first, last = log.history["valid_0"]
    assert first.mcc > 0.3 > last.mcc
    assert LGB.ours.operating_point(model) == last == best_threshold(VALID.y, model.predict(x))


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


@pytest.mark.parametrize("host", [XGB, LGB], ids=["xgboost", "lightgbm"])
def test_a_metric_that_is_called_with_bad_labels_names_them(host):
    with pytest.raises(ValueError, match=r"y_true|label") as caught:
        host.ours.mcc_eval(np.array([3, 7, 3]), np.array([0.0, 1.0, 0.0]))
    assert "softmax" not in str(caught.value)
    with pytest.raises(ValueError, match=r"empty|no rows|at least one row"):
        host.ours.mcc_eval(np.array([]), np.array([]))
