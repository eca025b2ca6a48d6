"""ThresholdClassifier and threshold_scorer on three or more classes."""

import pickle

import numpy as np
import pandas as pd
import pytest
from class_cases import LABELS, TRAIN, VALID
from classifier_cases import catboost, each_booster, lightgbm, rounds_in, xgboost
from sklearn.linear_model import LogisticRegression, RidgeClassifier
from sklearn.model_selection import KFold, cross_val_predict
from sklearn.tree import DecisionTreeClassifier

from boostmetrics import Cost, best_class_thresholds
from boostmetrics.sklearn import ThresholdClassifier, threshold_scorer

X, WORDS = TRAIN.x, LABELS[TRAIN.y]
SPLITS = list(KFold(3).split(X))
ESTIMATORS = [LogisticRegression(), DecisionTreeClassifier(), xgboost(9), lightgbm(9), catboost(9)]


def assert_consistent(clf):
    probabilities, decided = clf.predict_proba(VALID.x), clf.predict(VALID.x)
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (decided == clf.point_.predict(probabilities)).all()
    assert (decided == clf.classes_[clf.decision_function(VALID.x).argmax(axis=1)]).all()
    assert clf.threshold_ is clf.point_.thresholds
    assert (pickle.loads(pickle.dumps(clf)).predict(VALID.x) == decided).all()
    assert np.mean(decided == LABELS[VALID.y]) > 0.5


@pytest.mark.filterwarnings("ignore:The scores look like decisions")
@pytest.mark.parametrize("estimator", ESTIMATORS, ids=lambda each: type(each).__name__)
@pytest.mark.parametrize("ensemble", [True, False])
def test_the_thresholds_are_tuned_on_the_pooled_scores(estimator, ensemble):
    clf = ThresholdClassifier(estimator, cv=SPLITS, objective="f1", ensemble=ensemble).fit(X, WORDS)
    expected = best_class_thresholds(WORDS, clf.oof_scores_, objective="f1", smooth=True)
    assert clf.point_.to_dict() == expected.to_dict()
    assert_consistent(clf)


@pytest.mark.parametrize(
    ("booster", "params"),
    [(xgboost, {}), (lightgbm, {}), (catboost, {}), (catboost, {"class_names": [2, 0, 3, 1]})],
)
def test_the_round_is_the_one_that_plain_trainings_give(booster, params):
    clf = ThresholdClassifier(booster(6, **params), cv=SPLITS, smooth=False).fit(X, TRAIN.y)
    values = []
    for n_rounds in range(1, 7):
        scores = np.empty((len(X), 4))
        for train, held in SPLITS:
            model = booster(n_rounds, **params).fit(X[train], TRAIN.y[train])
            scores[np.ix_(held, model.classes_)] = model.predict_proba(X[held])
        values.append(best_class_thresholds(TRAIN.y, scores).mcc)
    assert (clf.n_rounds_, clf.point_.mcc) == (np.argmax(values) + 1, max(values))
    assert rounds_in(clf.estimators_[0]) in (clf.n_rounds_, 4 * clf.n_rounds_)


@each_booster
@pytest.mark.parametrize("n_classes", [3, 4])
def test_a_class_of_one_row_is_missing_from_a_fold(booster, n_classes):
    y = np.where((TRAIN.y == 0) | (TRAIN.y >= n_classes), 1, TRAIN.y)
    y[0] = 0
    clf = ThresholdClassifier(booster(9), cv=SPLITS).fit(X, LABELS[y])
    assert not clf.oof_scores_[SPLITS[0][1], 0].any()
    assert clf.point_.confusion[0].sum() == 1
    assert_consistent(clf)


WEIGHT_OF = dict(zip(LABELS.tolist(), [9.0, 1.0, 5.0, 2.0], strict=True))


@pytest.mark.parametrize(
    ("booster", "params"),
    [
        (lightgbm, {"class_weight": WEIGHT_OF}),
        (catboost, {"class_weights": WEIGHT_OF}),
        (catboost, {"class_weights": [9, 1, 5, 2]}),
        (catboost, {"class_weights": [2, 5, 1, 9], "class_names": LABELS[::-1].tolist()}),
    ],
)
def test_class_weights_with_a_fold_that_lacks_a_class(booster, params):
    y = LABELS[np.append(0, TRAIN.y[1:].clip(min=1))]
    clf = ThresholdClassifier(booster(3, **params), cv=SPLITS).fit(X, y)
    train, held = SPLITS[0]
    weights = [WEIGHT_OF[label] for label in y[train]]
    plain = booster(clf.n_rounds_).fit(X[train], y[train], sample_weight=weights)
    assert clf.oof_scores_[held, 1:] == pytest.approx(plain.predict_proba(X[held]), abs=1e-5)


def test_a_prefit_model_and_the_scorer():
    model = LogisticRegression().fit(X, WORDS)
    expected = best_class_thresholds(LABELS[VALID.y], model.predict_proba(VALID.x))
    clf = ThresholdClassifier(model, cv="prefit", smooth=False).fit(VALID.x, LABELS[VALID.y])
    assert clf.point_ == expected
    assert threshold_scorer()(model, VALID.x, LABELS[VALID.y]) == expected.mcc


def test_the_scores_are_those_of_cross_val_predict():
    clf = ThresholdClassifier(LogisticRegression(), cv=SPLITS).fit(X, WORDS)
    expected = cross_val_predict(LogisticRegression(), X, WORDS, cv=SPLITS, method="predict_proba")
    assert clf.oof_scores_ == pytest.approx(expected)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"max_flagged": 0.1}, "one class against the rest"),
        ({"objective": Cost(1, 5)}, "one class against the rest"),
        ({"pos_label": "rust"}, "one class against the rest"),
        ({"estimator": RidgeClassifier()}, "without predict_proba"),
    ],
)
def test_what_cannot_work_says_so(options, message):
    with pytest.raises(ValueError, match=message):
        ThresholdClassifier(**{"estimator": LogisticRegression()} | options).fit(X, WORDS)


@pytest.mark.parametrize("names", [["10", "2", "33", "1"], ["9", "10", "9", "9"]])
def test_catboost_orders_labels_that_spell_numbers_otherwise(names):
    letters = np.array(list("abcd"))[np.unique(names, return_inverse=True)[1]]
    numeric, plain = (
        ThresholdClassifier(catboost(8).set_params(learning_rate=0.1), cv=2).fit(
            TRAIN.x, np.array(labels)[TRAIN.y]
        )
        for labels in (names, letters)
    )
    assert numeric.n_rounds_ > 3
    assert numeric.point_.mcc == pytest.approx(plain.point_.mcc, abs=0.05)


def test_categories_in_their_own_order_still_match_the_sorted_columns():
    y = pd.Series(pd.Categorical.from_codes(TRAIN.y, ["none", "mild", "moderate", "severe"]))
    scores = LogisticRegression().fit(TRAIN.x, y).predict_proba(TRAIN.x)
    assert best_class_thresholds(y, scores) == best_class_thresholds(y.tolist(), scores)


def test_a_point_for_other_columns_cannot_be_set():
    clf = ThresholdClassifier(LogisticRegression(), cv=2).fit(TRAIN.x, TRAIN.y)
    turned = best_class_thresholds(TRAIN.y, clf.oof_scores_[:, ::-1], labels=[3, 2, 1, 0])
    with pytest.raises(ValueError, match="does not fit the classes"):
        clf.point_ = turned
    for thresholds in 0.5, [1, 1, 1], [1, 1, 1, 0], [1, 1, 1, np.nan]:
        with pytest.raises(ValueError, match="4 positive, finite numbers"):
            clf.threshold_ = thresholds


def test_a_fitted_model_and_the_rows_may_each_lack_a_class():
    model, kept = LogisticRegression().fit(TRAIN.x, TRAIN.y), TRAIN.y < 3
    clf = ThresholdClassifier(model, cv="prefit").fit(TRAIN.x[kept], TRAIN.y[kept])
    assert clf.point_.confusion.sum(axis=1).tolist() == [*np.bincount(TRAIN.y[kept]), 0]
    y, scores = np.append(4, TRAIN.y[1:]), np.pad(model.predict_proba(TRAIN.x), [(0, 0), (0, 1)])
    assert threshold_scorer()(model, TRAIN.x, y) == best_class_thresholds(y, scores).mcc
    with pytest.raises(ValueError, match="Spell the labels"):
        threshold_scorer()(model, TRAIN.x, TRAIN.y + 1)
