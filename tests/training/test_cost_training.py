"""A cost matrix in each host's training, and on the model that comes out."""

import pickle

import catboost as cb
import lightgbm as lgb
import numpy as np
import oracle
import pytest
import xgboost as xgb
from catboost_host import CAT
from class_cases import LABELS, VALID, WEIGHTED, booster, estimator, native_softmax_loss
from cost_cases import COSTS, SHUFFLE, reordered
from hosts import LGB, XGB, logger

from boostmetrics import CostMatrix, best_class_thresholds, plot

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
all_hosts = pytest.mark.parametrize(
    "host", [XGB, LGB, CAT], ids=["xgboost", "lightgbm", "catboost"]
)


def metric_of(host, labels=(0, 1, 2, 3)):
    matrix = CostMatrix(reordered(COSTS, SHUFFLE), np.array(labels)[SHUFFLE])
    return pickle.loads(pickle.dumps(host.ours.ThresholdMetric(matrix, smooth=True)))


def assert_promise(host, model, part=VALID, labels=(0, 1, 2, 3)):
    point, decisions = host.ours.operating_point(model), host.ours.predict(model, part.x)
    table = oracle.table(np.array(labels)[part.y], decisions, labels, part.weights)
    assert point.confusion.tolist() == table
    assert point.value == pytest.approx(oracle.matrix_savings(table, COSTS))
    assert point.value > 0


def reloaded(host, model, path):
    model.save_model(path)
    if host is CAT:
        return cb.CatBoostClassifier().load_model(path)
    return (xgb if host is XGB else lgb).Booster(model_file=path)


@all_hosts
@pytest.mark.parametrize("part", [VALID, WEIGHTED], ids=["plain", "weighted"])
def test_the_model_its_file_and_its_pickle_decide_as_logged(host, part, tmp_path):
    model = booster(host, valid=part, metric=metric_of(host))
    from_file = reloaded(host, model, str(tmp_path / "model.json"))
    for each in model, from_file, pickle.loads(pickle.dumps(model)):
        assert_promise(host, each, part)
    assert host.ours.predict(model, VALID.x[:1])[0] == host.ours.predict(model, VALID.x)[0]


@pytest.mark.parametrize("host", [LGB, CAT], ids=["lightgbm", "catboost"])
@pytest.mark.parametrize("labels", [LABELS, np.array([3, 10, 20, 100])], ids=["text", "numbers"])
def test_the_matrix_is_in_the_users_labels(host, labels):
    assert_promise(host, estimator(host, labels, metric=metric_of(host, labels)), VALID, labels)


def test_the_margins_of_a_custom_loss_are_priced_as_probabilities():
    assert_promise(LGB, booster(LGB, metric=metric_of(LGB), objective=native_softmax_loss))


@all_hosts
def test_a_point_that_was_tuned_elsewhere_can_be_attached(host):
    model = estimator(host)
    labels = model.classes_
    scores = model.predict_proba(VALID.x)
    point = best_class_thresholds(labels[VALID.y], scores, objective=CostMatrix(COSTS))
    assert_promise(host, host.ours.attach(model, point), VALID, labels)


@all_hosts
def test_bake_refuses(host):
    with pytest.raises(ValueError, match=r"cannot be baked.*CostMatrix"):
        host.ours.bake(booster(host, metric=metric_of(host)))


@all_hosts
def test_a_matrix_for_other_classes_ends_the_training(host):
    with pytest.raises((ValueError, cb.CatBoostError), match="but the classes are"):
        booster(host, metric=metric_of(host, LABELS))


def test_a_pickled_logger_keeps_the_costs_and_can_be_drawn():
    log = logger(LGB, 4)
    booster(LGB, log, metric=metric_of(LGB))
    twin = pickle.loads(pickle.dumps(log))
    assert (twin.history, twin.best.costs[0].tolist()) == (log.history, [0, 29, 8, 11])
    assert twin.to_frame()["value"].max() >= log.best.value
    assert "savings" in plot.history(twin).get_title()
    assert "savings" in plot.confusion(twin.best).get_title()
