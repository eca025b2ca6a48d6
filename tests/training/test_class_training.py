"""Three or more classes through the hosts' adapters."""

import pickle

import catboost as cb
import numpy as np
import oracle
import pytest
import xgboost as xgb
from catboost_host import CAT
from class_cases import (
    LABELS,
    TRAIN,
    VALID,
    WEIGHTED,
    booster,
    estimator,
    native_softmax_loss,
    own_argmax,
    softmax_loss,
)
from hosts import LGB, XGB, both_hosts, logger
from scipy.special import softmax
from sklearn.model_selection import KFold

from boostmetrics import OperatingPoint, best_class_thresholds, best_threshold

pytestmark = pytest.mark.filterwarnings("error::UserWarning:class_cases")
each_host = pytest.mark.parametrize(
    "host", [XGB, LGB, CAT], ids=["xgboost", "lightgbm", "catboost"]
)
KINDS = [
    *((make, host, {}) for make in (booster, estimator) for host in (XGB, LGB, CAT)),
    (estimator, XGB, {"objective": softmax_loss, "learning_rate": 0.05}),
    (booster, XGB, {"num_parallel_tree": 2, "booster": "dart", "rate_drop": 0.2}),
    (booster, XGB, {"booster": "gblinear"}),
    # XGBoost 2 breaks such trees when it slices a model.
    *[(booster, XGB, {"multi_strategy": "multi_output_tree"})] * (xgb.__version__ > "3"),
    (booster, LGB, {"objective": native_softmax_loss}),
    (booster, LGB, {"boosting": "rf", "bagging_fraction": 0.6, "bagging_freq": 1}),
    (booster, LGB, {"boosting": "dart"}),
    (booster, CAT, {"grow_policy": "Depthwise"}),
    (estimator, CAT, {"class_names": list(LABELS[::-1])}),
]
ONE_AGAINST_ALL = [
    (booster, LGB, {"objective": "multiclassova"}),
    (booster, CAT, {"loss_function": "MultiClassOneVsAll"}),
]


def assert_promise(host, model, part=VALID, data=None):
    point = host.ours.operating_point(model)
    true = np.sort(point.labels)[part.y]
    decided = host.ours.predict(model, part.x if data is None else data)
    assert oracle.table(true, decided, point.labels, part.weights) == point.confusion.tolist()
    assert point.mcc > 0.2
    return point


@pytest.mark.parametrize(("make", "host", "params"), KINDS + ONE_AGAINST_ALL)
def test_the_promise_holds_also_after_pickling(make, host, params):
    model = make(host, valid=WEIGHTED, **params)
    point = assert_promise(host, model, WEIGHTED)
    assert assert_promise(host, pickle.loads(pickle.dumps(model)), WEIGHTED) == point
    assert point.labels[0] in ((0,) if make is booster or host is XGB else LABELS)
    assert host.ours.predict(model, VALID.x[:1]) == host.ours.predict(model, VALID.x)[0]


@pytest.mark.parametrize(("make", "host", "params"), KINDS)
def test_a_baked_models_own_argmax_makes_our_decisions(make, host, params):
    model = make(host, metric=host.ours.ThresholdMetric("balanced_accuracy"), **params)
    labels, baked = np.array(host.ours.operating_point(model).labels), host.ours.bake(model)
    assert (labels[own_argmax(baked, VALID.x)] == host.ours.predict(model, VALID.x)).all()
    assert (own_argmax(baked, VALID.x) != own_argmax(model, VALID.x)).sum() > 20
    assert b"boostmetrics" not in pickle.dumps(baked)


@pytest.mark.tools
@each_host
def test_onnx_makes_our_decisions(host, tmp_path):
    from test_bake import onnx_labels

    model = booster(host, metric=host.ours.ThresholdMetric("balanced_accuracy"))
    served = onnx_labels(host.ours.bake(model), VALID.x, tmp_path)
    assert (served == host.ours.predict(model, VALID.x)).all()


@pytest.mark.parametrize(("make", "host", "params"), ONE_AGAINST_ALL)
def test_one_against_all_is_tuned_on_its_probabilities_and_cannot_be_baked(make, host, params):
    model = make(host, metric=host.ours.MCCMetric(smooth=True), **params)
    scores = model.predict_proba(VALID.x) if host is CAT else model.predict(VALID.x)
    assert host.ours.operating_point(model) == best_class_thresholds(VALID.y, scores, smooth=True)
    with pytest.raises(ValueError, match="cannot be baked: its objective is"):
        host.ours.bake(model)


@both_hosts
def test_every_round_is_best_class_thresholds(host, capsys):
    log = host.ours.ThresholdLogger(period=5)
    model = booster(host, log, metric=host.ours.ThresholdMetric("f1", smooth=True), rounds=5)
    for n_rounds, point in enumerate(log.history["valid"], 1):
        scores = host.scores(model, VALID.x, n_rounds)
        assert point == best_class_thresholds(VALID.y, scores, objective="f1", smooth=True)
    assert "at thresholds 0." in capsys.readouterr().out
    assert log.to_frame()["mcc"].tolist() == [point.mcc for point in log.history["valid"]]
    assert pickle.loads(pickle.dumps(log)).history == log.history


def test_files_keep_the_thresholds(tmp_path):
    for host, load in (XGB, xgb.Booster), (CAT, cb.CatBoostClassifier):
        model, loaded, path = booster(host), load(), str(tmp_path / "model.ubj")
        model.save_model(path)
        loaded.load_model(path)
        assert assert_promise(host, loaded) == host.ours.operating_point(model)


@both_hosts
def test_cv_pools_the_folds(host):
    log, folds = logger(host, 3), list(KFold(3).split(TRAIN.x))
    params = {"objective": host.softmax, "num_class": 4}
    host.cv(log, folds=folds, train=TRAIN, params=params, rounds=8)
    assert log.best.confusion.sum(axis=1).tolist() == np.bincount(TRAIN.y).tolist()
    final = host.ours.attach(booster(host, logger(host), rounds=log.best_n_rounds), log.best)
    assert (
        host.ours.predict(final, VALID.x) == log.best.predict(host.scores(final, VALID.x))
    ).all()


def test_xgboosts_own_stopper_maximises():
    model, arguments = XGB.estimator(early_stopping_rounds=5)
    model.fit(TRAIN.x, TRAIN.y, **arguments(VALID))
    assert 0 < model.best_iteration == np.argmax(model.evals_result()["validation_0"]["MCC"])


@each_host
def test_a_point_is_attached_with_its_labels(host):
    model = estimator(host)
    point = best_class_thresholds(LABELS[VALID.y], model.predict_proba(VALID.x), objective="f1")
    assert assert_promise(host, host.ours.attach(model, point)).labels == tuple(LABELS)
    with pytest.raises(ValueError, match="multiclass one has 4 classes"):
        host.ours.attach(model, OperatingPoint(0.5, 1, 1, 1, 1))
    order = np.array(model.classes_)[::-1]
    turned = best_class_thresholds(
        order[3 - VALID.y], model.predict_proba(VALID.x)[:, ::-1], labels=order
    )
    with pytest.raises(ValueError, match=r"labels=model\.classes_"):
        host.ours.attach(model, turned)


@each_host
@pytest.mark.parametrize("absent", [0, 3])
def test_a_class_that_the_validation_rows_lack(host, absent):
    valid = VALID._replace(x=VALID.x[VALID.y != absent], y=VALID.y[VALID.y != absent])
    assert not assert_promise(host, estimator(host, valid=valid), valid).confusion[absent].any()


@each_host
def test_offsets_must_come_with_the_new_rows(host):
    train, valid = (part._replace(offset=part.x[:, :4] / 2) for part in (TRAIN, VALID))
    model = booster(host, train=train, valid=valid)
    assert_promise(host, model, data=host.dataset(valid))
    with pytest.raises(ValueError, match="and data has none"):
        host.ours.predict(model, VALID.x)


@pytest.mark.skipif(not LGB.has_eval_x, reason="eval_X came with LightGBM 4.7")
def test_lightgbm_eval_y_is_read_in_the_models_labels():
    model, arguments = LGB.estimator(logger(LGB, 4), n_estimators=15, metric=LGB.ours.mcc_eval)
    options = arguments(VALID) | {"eval_set": None, "eval_X": VALID.x, "eval_y": VALID.y + 1}
    model.set_params(metric="None").fit(TRAIN.x, TRAIN.y + 1, **options)
    assert assert_promise(LGB, model).labels == (1, 2, 3, 4)
    model.fit(TRAIN.x, TRAIN.y + 1, **options | {"eval_y": VALID.y.clip(1) + 1})
    rows_of_each = LGB.ours.operating_point(model).confusion.sum(axis=1)
    assert rows_of_each.tolist() == np.bincount(VALID.y.clip(1)).tolist()


def test_class_numbers_in_place_of_probabilities_are_refused():
    with pytest.raises(ValueError, match="multi:softprob"):
        booster(XGB, objective="multi:softmax")
    model = XGB.train(
        train=TRAIN, sets={}, params={"objective": "multi:softmax", "num_class": 4}, rounds=2
    )
    point = XGB.ours.operating_point(booster(XGB))  # An attached point gets the margins' softmax.
    probabilities = softmax(XGB.scores(model, VALID.x, margin=True), axis=1)
    decided = XGB.ours.predict(XGB.ours.attach(model, point), VALID.x)
    assert (decided == point.predict(probabilities)).all()


@each_host
@pytest.mark.parametrize("options", [{"max_flagged": 0.1}, {"prevalence": 0.1}])
def test_limits_name_the_way_through_one_class(host, options):
    with pytest.raises((ValueError, cb.CatBoostError), match="one class against the rest"):
        booster(host, metric=host.ours.MCCMetric(**options))


@both_hosts
def test_two_classes_stay_binary(host):
    train, valid = (part._replace(y=part.y == 1) for part in (TRAIN, VALID))
    model = booster(host, train=train, valid=valid, num_class=2)
    assert host.ours.operating_point(model) == best_threshold(
        valid.y, host.scores(model, valid.x)[:, 1]
    )
