"""The samples in stored/v4, which every later release must open whole. Never regenerate them.

They were written on the oldest hosts, from the rows of `test_stored_v2`. The positive class is the
model's class 0: "fraud" beside "ok", or for XGBoost 0 beside 1.
"""

import pickle
from pathlib import Path

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from checks import counts
from stored_models import each_stored_model
from test_stored_v2 import X

import boostmetrics.lightgbm
import boostmetrics.xgboost
from boostmetrics import OperatingPoint

STORED = Path(__file__).parents[1] / "stored" / "v4"
COUNTS, DECIDED = (40, 0, 1, 159), np.where(X[:, 0] >= 16, "fraud", "ok")


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((STORED / "objects.pickle").read_bytes())


def test_point(stored):
    for point in OperatingPoint.from_json((STORED / "point.json").read_text()), stored["point"]:
        assert (point.labels, point.column, counts(point)) == (("ok", "fraud"), 0, COUNTS)


@each_stored_model
def test_model(adapter, load, name):
    model = load(STORED / name)
    point = adapter.operating_point(model)
    assert (point.column, counts(point)) == (0, COUNTS)
    assert ((adapter.predict(model, X) == point.pos_label) == (DECIDED == "fraud")).all()


@pytest.mark.parametrize("name", ["lightgbm.txt", "lightgbm_trainable.txt"])
def test_lightgbms_text(name):
    model = lgb.Booster(model_file=STORED / name)
    assert counts(boostmetrics.lightgbm.operating_point(model)) == COUNTS
    assert (boostmetrics.lightgbm.predict(model, X) == DECIDED).all()


def test_xgboost_remembers_missing_and_its_best_round():
    model = xgb.Booster(model_file=STORED / "xgboost.json")
    assert model.best_iteration + 1 < model.num_boosted_rounds()
    marked, absent = (boostmetrics.xgboost.predict(model, np.array([[x]])) for x in (99.0, np.nan))
    assert marked == absent != boostmetrics.xgboost.predict(model, np.array([[98.0]]))


@pytest.mark.parametrize("host", ["xgboost", "lightgbm", "catboost"])
def test_metric_and_logger(stored, host):
    metric, log = stored[host]
    assert f"pos_label={log.best.pos_label!r}" in repr(metric)
    assert (log.best.column, counts(log.best)) == (0, COUNTS)


def test_a_classifier_of_a_time_series(stored):
    clf = pickle.loads(pickle.dumps(stored["classifier"]))
    assert (clf.predict(X) == "odd").tolist() == (X[:, 0] >= 16).tolist()
    threshold, clf.point_ = clf.threshold_, clf.point_
    assert (clf.point_.pos_label, clf.threshold_) == ("odd", threshold)


def test_evaluation_and_comparison(stored):
    evaluation, comparison = stored["evaluation"], stored["comparison"]
    assert (evaluation.labels, evaluation.n_rows) == (("a", "b", "c"), 200)
    assert evaluation.classes["c"].segments["odd"].confusion.tolist() == [[89, 0], [1, 10]]
    assert comparison.new.confusion.tolist() == evaluation.confusion.tolist()
    assert comparison.baseline.values["accuracy"] == pytest.approx(0.695)
