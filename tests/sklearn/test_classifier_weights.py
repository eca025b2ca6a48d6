"""Which class the weights favour, and whether they count in choosing the threshold."""

import numpy as np
import pytest
from classifier_cases import SPLITS, WEIGHTS, WORDS, X, Y, catboost, each_booster, lightgbm
from sklearn.linear_model import LogisticRegression
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from boostmetrics.sklearn import ThresholdClassifier

THREE = np.digitize(X[:, 0], [0.5, 1.5])  # Each class is rarer than the one before.
POSITIVE_FIRST = [(WORDS, "fraud"), (1 - Y, 0), (2 - Y, 1), (Y == 0, False)]


def assert_trains_as_on_flags(model, y, pos_label, weights=None, **options):
    named = ThresholdClassifier(model, cv=SPLITS, pos_label=pos_label, **options)
    flags = ThresholdClassifier(model, cv=SPLITS, **options).fit(X, Y, weights)
    assert named.fit(X, y, weights).oof_scores_ == pytest.approx(flags.oof_scores_, abs=1e-5)
    assert np.array_equal(named.predict(X) == pos_label, flags.predict(X))
    return named


@each_booster
@pytest.mark.parametrize(("y", "pos_label"), POSITIVE_FIRST)
def test_scale_pos_weight_weighs_the_positive_label(booster, y, pos_label):
    clf = assert_trains_as_on_flags(booster(8, scale_pos_weight=7.3), y, pos_label)
    assert clf.estimators_[0].get_params()["scale_pos_weight"] == 7.3


@each_booster
def test_scale_pos_weight_in_a_pipeline_with_weights_and_a_refit(booster):
    model = make_pipeline(StandardScaler(), booster(8, scale_pos_weight=5))
    assert_trains_as_on_flags(model, 1 - Y, 0, WEIGHTS, ensemble=False, early_stopping_rounds=None)


@pytest.mark.parametrize("order", [["ok", "fraud"], ["fraud", "ok"]])
def test_scale_pos_weight_whatever_order_catboost_is_given(order):
    given = ThresholdClassifier(
        catboost(8, scale_pos_weight=5, class_names=order), cv=SPLITS, pos_label="fraud"
    )
    flags = ThresholdClassifier(catboost(8, scale_pos_weight=5), cv=SPLITS).fit(X, Y)
    assert given.fit(X, WORDS).oof_scores_ == pytest.approx(flags.oof_scores_, abs=1e-5)


@pytest.mark.parametrize("name", ["neg_bagging_fraction", "neg_subsample", "pos_bagging"])
def test_lightgbm_thins_the_class_that_the_parameter_names(name):
    clf = assert_trains_as_on_flags(lightgbm(8, subsample_freq=1, **{name: 0.4}), WORDS, "fraud")
    assert clf.estimators_[0].classes_.tolist() == ["fraud", "ok"]


def tuned_totals(y, weights):
    clf = ThresholdClassifier(LogisticRegression(), cv=SPLITS).fit(X, y, weights)
    return clf.point_.confusion.sum(axis=1)


@pytest.mark.parametrize(
    ("y", "of_class"), [(Y, [1, 10]), (Y, [0.1, 0.11]), (1 - Y, [3, 1]), (THREE, [1, 9, 4])]
)
def test_weights_for_the_rarer_classes_count_only_in_training(y, of_class):
    assert tuned_totals(y, np.take(of_class, y)).tolist() == np.bincount(y).tolist()


@pytest.mark.parametrize(("y", "of_class"), [(Y, [10, 1]), (Y, [2, 2]), (THREE, [2, 1, 9])])
def test_weights_for_a_commoner_class_count_as_any_others(y, of_class):
    assert tuned_totals(y, np.take(of_class, y)) == pytest.approx(np.bincount(y) * of_class)


def test_class_weights_may_leave_rows_out():
    kept = np.arange(len(Y)) % 7 > 0
    assert tuned_totals(Y, kept * np.where(Y, 10, 1)).tolist() == np.bincount(Y[kept]).tolist()
