"""The samples in stored/v2, which every later release must open whole. Never regenerate them.

They were written on the oldest hosts, from the rows below.
"""

import pickle
from pathlib import Path

import numpy as np
import pytest
from checks import counts
from sklearn.base import BaseEstimator, ClassifierMixin
from stored_models import each_stored_model

from boostmetrics import Cost, FBeta, OperatingPoint

STORED = Path(__file__).parents[1] / "stored" / "v2"
X = np.arange(200.0).reshape(-1, 1) % 20
Y = (X[:, 0] >= 16) | (np.arange(200) == 3)


class FirstColumn(ClassifierMixin, BaseEstimator):
    """The stored classifier's model. Unlike one of scikit-learn's, its pickle cannot go stale."""

    def fit(self, X, y):
        self.classes_ = np.unique(y)
        return self

    def decision_function(self, X):
        return np.asarray(X)[:, 0]

    def __getstate__(self):
        return vars(self)

    def __setstate__(self, state):
        vars(self).update(state)


@pytest.fixture(scope="module")
def stored():
    return pickle.loads((STORED / "objects.pickle").read_bytes())


def test_point():
    point = OperatingPoint.from_json((STORED / "point.json").read_text())
    assert point == OperatingPoint(16.0, 40, 0, 1, 159)
    assert (point.objective, point.value, point.safe_threshold) == ("savings", 40 / 41, 15.5)


@each_stored_model
def test_model(adapter, load, name):
    model = load(STORED / name)
    point = adapter.operating_point(model)
    assert (point.objective, counts(point)) == ("F2", (40, 0, 1, 159))
    assert point.safe_threshold < point.threshold
    assert adapter.predict(model, X).tolist() == (X[:, 0] >= 16).tolist()


@pytest.mark.parametrize("host", ["xgboost", "lightgbm", "catboost"])
def test_metric_and_logger(stored, host):
    metric, log = stored[host]
    assert repr(metric) == "ThresholdMetric(n_jobs=1, objective=FBeta(beta=2), max_fpr=0.5)"
    assert "metric='F2'" in repr(log)
    assert (log.best_n_rounds, log.best.tp) == (1, 40)
    assert {len(points) for points in log.history.values()} == {2}


def test_results_and_objectives(stored):
    assert stored["objectives"] == [FBeta(2), Cost(1, [2, 3])]
    curve, assessment = stored["curve"], stored["assessment"]
    assert (curve.best.threshold, curve.best.objective, curve.value.max()) == (16, "F1", 80 / 81)
    assert assessment.point.objective == "F1"
    assert (assessment.expected["precision"], assessment.intervals["fpr"]) == (1, (0, 0))


def test_classifier_and_scorer(stored):
    classifier = stored["classifier"]
    assert (classifier.threshold_, classifier.pos_label) == (16, "fraud")
    assert classifier.predict([[15], [16]]).tolist() == ["fine", "fraud"]
    assert stored["scorer"](FirstColumn().fit(X, Y), X, Y) == 80 / 81
