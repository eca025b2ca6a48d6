"""ThresholdClassifier under a cost matrix."""

import pickle

import numpy as np
import oracle
import pytest
from class_cases import LABELS, TRAIN, VALID
from cost_cases import COSTS, SHUFFLE, reordered
from lightgbm import LGBMClassifier
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.model_selection import TimeSeriesSplit

from boostmetrics import CostMatrix, best_class_thresholds
from boostmetrics.lightgbm import bake
from boostmetrics.sklearn import ThresholdClassifier

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
MATRIX, Y = CostMatrix(reordered(COSTS, SHUFFLE), LABELS[SHUFFLE]), LABELS[TRAIN.y]


def fitted(model=None, **options):
    clf = ThresholdClassifier(model or LogisticRegression(), **{"objective": MATRIX} | options)
    return clone(clf).fit(TRAIN.x, Y)


def assert_takes_the_least_cost(clf):
    expected = oracle.cheapest_decisions(clf.predict_proba(VALID.x), clf.threshold_, COSTS)
    assert clf.predict(VALID.x).tolist() == LABELS[expected].tolist()
    assert clf.decision_function(VALID.x).argmax(axis=1).tolist() == expected


def test_it_and_its_pickle_decide_by_the_least_expected_cost():
    clf = fitted()
    assert clf.point_ == best_class_thresholds(Y, clf.oof_scores_, objective=MATRIX)
    assert_takes_the_least_cost(clf)
    assert_takes_the_least_cost(pickle.loads(pickle.dumps(clf)))


def test_setting_the_thresholds_keeps_the_costs():
    clf = fitted()
    before = clf.predict(VALID.x)
    clf.threshold_ = [9, 1, 1, 1]
    assert_takes_the_least_cost(clf)
    assert (clf.predict(VALID.x) == LABELS[0]).sum() < (before == LABELS[0]).sum()


def test_setting_the_point_brings_its_costs_or_drops_them():
    clf = fitted(objective="mcc")
    plain, before = clf.point_, clf.predict(VALID.x)
    clf.point_ = best_class_thresholds(Y, clf.oof_scores_, objective=MATRIX)
    assert_takes_the_least_cost(clf)
    clf.point_ = plain
    assert (clf.predict(VALID.x) == before).all()


class Drifting(LogisticRegression):
    """The more rows it has seen, the more it favours the first class."""

    def fit(self, X, y):
        super().fit(X, y).intercept_[0] += len(y) / 200
        return self


@pytest.mark.parametrize("ensemble", [True, False])
def test_a_time_series_carries_the_calibration_to_the_final_model(ensemble):
    clf = fitted(Drifting(), cv=TimeSeriesSplit(3), ensemble=ensemble)
    assert_takes_the_least_cost(clf)
    scores, shares = clf.predict_proba(VALID.x), np.bincount(VALID.y) / len(VALID.y)
    assert oracle.scaled(scores, clf.threshold_).mean(axis=0) == pytest.approx(shares, abs=0.06)
    if not ensemble:
        assert oracle.scaled(scores, clf.point_.thresholds)[:, 0].mean() > shares[0] + 0.2


def test_a_booster_stops_on_the_savings_and_cannot_be_baked():
    model = LGBMClassifier(num_leaves=4, learning_rate=0.3, n_jobs=1, verbose=-1)
    clf = fitted(model, cv=2, ensemble=False, early_stopping_rounds=3)
    assert clf.n_rounds_ < 100
    assert_takes_the_least_cost(clf)
    with pytest.raises(ValueError, match=r"cannot be baked.*CostMatrix"):
        bake(clf)


@pytest.mark.parametrize(
    ("options", "cause"),
    [({"objective": CostMatrix(COSTS, range(4))}, "the classes are"), ({"max_fpr": 0.1}, "binary")],
)
def test_what_does_not_fit_the_classes_is_refused(options, cause):
    with pytest.raises(ValueError, match=cause):
        fitted(**options)
