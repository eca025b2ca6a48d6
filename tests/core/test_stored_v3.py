"""The samples in stored/v3, which every later release must open whole. Never regenerate them.

They were written on the oldest hosts, from the rows below.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from stored_models import each_stored_model
from test_stored_v2 import FirstColumn

import boostmetrics.catboost
import boostmetrics.lightgbm
import boostmetrics.xgboost
from boostmetrics import MulticlassPoint

STORED = Path(__file__).parents[1] / "stored" / "v3"
X = np.arange(200.0).reshape(-1, 1) % 20
GRADES = np.digitize(X[:, 0], [14, 18])
Y = np.where(np.arange(200) == 3, 2, GRADES)
TABLE = [[139, 0, 0], [0, 40, 0], [1, 0, 20]]


class NearestGrade(FirstColumn):
    def predict_proba(self, X):
        odds = np.eye(3)[np.digitize(np.asarray(X)[:, 0], [14, 18])] + [1.5, 0.1, 0.1]
        return odds / odds.sum(axis=1, keepdims=True)


class TaggedMetric(boostmetrics.xgboost.ThresholdMetric):
    pass


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((STORED / "objects.pickle").read_bytes())


def test_point(stored):
    for point in MulticlassPoint.from_json((STORED / "point.json").read_text()), stored["point"]:
        assert (point.labels, point.objective) == (("a", "b", "c"), "F1")
        assert point.confusion.tolist() == TABLE
        assert point.predict(NearestGrade().predict_proba(X[13:19:2])).tolist() == ["a", "b", "b"]


@each_stored_model
def test_model(adapter, load, name):
    model = load(STORED / name)
    assert adapter.operating_point(model).confusion.tolist() == TABLE
    assert adapter.predict(model, X).tolist() == GRADES.tolist()


@pytest.mark.parametrize("host", ["xgboost", "lightgbm", "catboost"])
def test_logger(stored, host):
    assert stored[host].best.confusion.tolist() == TABLE
    assert {len(points) for points in stored[host].history.values()} == {3}


def test_a_metrics_subclass(stored):
    assert (stored["metric"].__name__, stored["metric"].tag) == ("F1", "mine")


def test_classifiers(stored):
    assert stored["classifier"].predict(X).tolist() == GRADES.tolist()
    assert stored["binary classifier"].predict(X).tolist() == (GRADES > 0).tolist()
    assert stored["classifier"].oof_scores_.shape == (200, 3)


def test_evaluation_and_comparison(stored):
    evaluation, comparison = stored["evaluation"], stored["comparison"]
    assert evaluation.confusion.tolist() == TABLE
    assert evaluation.segments["odd"].values["accuracy"] == 0.99
    low, high = comparison.intervals["accuracy"]
    assert 0 < low < comparison.differences["accuracy"] == pytest.approx(0.3)
    assert 0.3 < high < 0.4
