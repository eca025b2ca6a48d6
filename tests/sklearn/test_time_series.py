"""On a time series, the classifier flags its out-of-fold share of rows like its latest ones."""

import importlib
import pickle

import numpy as np
import pytest
from classifier_cases import each_booster, lightgbm
from sklearn.ensemble import RandomForestClassifier
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import KFold, TimeSeriesSplit

from boostmetrics import at_threshold, best_threshold
from boostmetrics.sklearn import ThresholdClassifier

pytestmark = pytest.mark.filterwarnings("error::boostmetrics.ThresholdWarning")
each_way = pytest.mark.parametrize("ensemble", [True, False])
RNG = np.random.default_rng(0)
X, NEW = RNG.normal(size=(2, 3000, 3))
RISK = np.linspace(-3.5, -0.5, 3000) + 0.6 * X[:, 0] + RNG.logistic(size=3000)
Y = (RISK > 0).astype(int)
CV = TimeSeriesSplit(3)


def classifier(estimator, **options):
    defaults = {"cv": CV, "max_flagged": 0.1, "early_stopping_rounds": None}
    return ThresholdClassifier(estimator, **defaults | options)


@each_way
@pytest.mark.parametrize(
    "estimator",
    [
        lightgbm(20),
        LogisticRegression(),
        RidgeClassifier(),
        RandomForestClassifier(15, max_depth=10, random_state=0),
    ],
    ids=type,
)
def test_the_share_holds_while_the_base_rate_rises(estimator, ensemble):
    clf = classifier(estimator, ensemble=ensemble, pos_label="fraud")
    flagged = clf.fit(X, np.where(Y, "fraud", "ok")).predict(NEW) == "fraud"
    assert 0.6 < flagged.mean() / clf.point_.flagged < 1.6
    assert clf.point_ == at_threshold(Y[750:], clf.oof_scores_[750:], clf.point_.threshold)


@each_way
def test_a_point_that_the_user_sets_is_carried_over_too(ensemble):
    clf = classifier(LogisticRegression(), ensemble=ensemble).fit(X, Y)
    clf = pickle.loads(pickle.dumps(clf))
    clf.point_ = best_threshold(Y[750:], clf.oof_scores_[750:], objective="recall", max_flagged=0.3)
    assert clf.predict(NEW).mean() == pytest.approx(0.3, abs=0.08)
    clf.threshold_ = 0.2
    assert np.array_equal(clf.predict(NEW), clf.predict_proba(NEW)[:, 1] >= 0.2)


@each_way
def test_the_share_is_one_of_weight(ensemble):
    def weights(rows):
        return np.where(rows[:, 0] > 0.5, 0.1, 1.0) * (rows[:, 1] < 1)

    clf = classifier(LogisticRegression(), ensemble=ensemble).fit(X, Y, weights(X))
    share = np.average(clf.predict(NEW), weights=weights(NEW))
    assert 0.6 < share / clf.point_.flagged < 1.6


@each_way
def test_each_of_several_classes_keeps_its_share(ensemble):
    clf = classifier(LogisticRegression(), ensemble=ensemble, max_flagged=None, objective="f1")
    decided = clf.fit(X, np.digitize(RISK, [-1, 0.5])).predict(NEW)
    assert np.bincount(decided) / 3000 == pytest.approx(clf.point_.confusion.sum(0) / 2250, rel=0.3)


def test_ties_that_put_the_share_out_of_reach_warn():
    rows = np.where(np.arange(3000)[:, None] < 2300, X, 0)
    with pytest.warns(UserWarning, match=r"nearest cut flags 0\.0%"):
        classifier(LogisticRegression()).fit(rows, Y)


def test_the_splits_tell_the_order_and_not_the_rows():
    order = np.random.default_rng(1).permutation(3000)
    places = np.argsort(order)
    splits = [(places[train], places[held]) for train, held in CV.split(X)]
    clf = classifier(LogisticRegression(), cv=splits, ensemble=False).fit(X[order], Y[order])
    assert 0.6 < clf.predict(NEW).mean() / clf.point_.flagged < 1.6


@pytest.mark.parametrize(
    ("cv", "ensemble"),
    [(3, True), (KFold(3), False), (0.3, False), ([(range(2000), range(2000, 3000))], True)],
)
def test_other_splits_keep_the_points_threshold(cv, ensemble):
    clf = classifier(LogisticRegression(), cv=cv, ensemble=ensemble).fit(X, Y)
    assert clf.threshold_ == clf.point_.threshold


def test_the_refit_has_seen_all_rows():
    clf = classifier(LogisticRegression(), ensemble=False).fit(X, Y)
    assert clf.predict_proba(NEW) == pytest.approx(
        LogisticRegression().fit(X, Y).predict_proba(NEW)
    )


@each_booster
def test_a_baked_model_decides_as_predict_does(booster):
    ours = importlib.import_module(f"boostmetrics.{booster.__name__}")
    clf = classifier(booster(8), ensemble=False).fit(X, Y)
    scores = np.sort(clf.predict_proba(NEW)[:, 1])
    for threshold in clf.threshold_, scores[2000]:
        clf.threshold_ = threshold
        assert np.array_equal(ours.bake(clf).predict(NEW), clf.predict(NEW))


@pytest.mark.parametrize("ensemble", [True, False])
def test_one_split_is_no_time_series(ensemble):
    split = np.arange(1500), np.arange(1500, 3000)
    clf = ThresholdClassifier(LogisticRegression(), cv=[split], ensemble=ensemble).fit(X, Y)
    assert clf.threshold_ == clf.point_.threshold
