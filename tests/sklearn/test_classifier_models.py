"""The folds' models: their parameters, classes, files, scale and importances."""

import json

import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from classifier_cases import SPLITS, WORDS, X, Y, catboost, each_booster, lightgbm, xgboost
from scipy.special import expit, softmax
from sklearn.cluster import KMeans
from sklearn.feature_selection import SelectKBest
from sklearn.model_selection import GridSearchCV, KFold
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, OneHotEncoder, StandardScaler
from sklearn.tree import DecisionTreeClassifier

from boostmetrics.lightgbm import bake
from boostmetrics.sklearn import ThresholdClassifier, threshold_scorer

THREE = np.digitize(X[:, 0], [0.5, 1.5])


def fitted(model, y=Y, **options):
    return ThresholdClassifier(model, cv=SPLITS, **options).fit(X, y)


@each_booster
@pytest.mark.parametrize("ensemble", [True, False])
def test_the_models_have_the_users_parameters(booster, ensemble):
    model = booster(60)
    clf = fitted(model, early_stopping_rounds=3, ensemble=ensemble)
    assert clf.n_rounds_ < 60
    assert repr(clf.estimators_[0].get_params()) == repr(model.get_params())


def test_a_model_that_was_cut_keeps_its_thread_count():
    booster = fitted(xgboost(60), early_stopping_rounds=3).estimators_[0].get_booster()
    assert json.loads(booster.save_config())["learner"]["generic_param"]["nthread"] == "1"
    booster = fitted(lightgbm(60), early_stopping_rounds=3).estimators_[0].booster_
    assert booster.params["num_threads"] == 1


def logistic_loss(y, margins):
    p = expit(margins)
    return p - y, p * (1 - p)


def softmax_loss(y, margins):
    p = softmax(margins, axis=1)
    return p - np.eye(3)[y.astype(int)], 2 * p * (1 - p)


def searched(model):
    return GridSearchCV(model, {"num_leaves": [4]}, cv=2, scoring=threshold_scorer())


each_wrapper = pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline, searched])


@each_wrapper
def test_margins_are_not_given_out_as_probabilities(wrap):
    clf = fitted(wrap(lightgbm(10, objective=logistic_loss)))
    assert not hasattr(clf, "predict_proba")
    assert clf.point_.on_margins
    assert clf.point_.mcc > 0.3
    assert np.array_equal(clf.decision_function(X) > 0, clf.predict(X))


@each_wrapper
def test_the_margins_of_several_classes_become_probabilities(wrap):
    clf = fitted(wrap(lightgbm(10, objective=softmax_loss)), THREE)
    probabilities = clf.predict_proba(X)
    assert probabilities.min() >= 0
    assert probabilities.sum(axis=1) == pytest.approx(1)
    assert (clf.predict(X) == THREE).mean() > 0.95


@pytest.mark.parametrize("pos_label", ["fraud", "ok"])
def test_a_model_with_a_custom_loss_is_baked_at_its_margin(pos_label):
    clf = fitted(lightgbm(10, objective=logistic_loss), WORDS, pos_label=pos_label, ensemble=False)
    assert np.array_equal(bake(clf).predict(X, raw_score=True) > 0, clf.predict(X) == "ok")


@pytest.mark.parametrize(
    "model", [xgboost(10, objective="binary:logitraw"), lightgbm(30, objective="regression")]
)
def test_other_objectives_give_true_probabilities_or_none(model):
    clf = fitted(model, early_stopping_rounds=None)
    assert not hasattr(clf, "predict_proba") or abs(clf.predict_proba(X) - 0.5).max() <= 0.5


@pytest.mark.parametrize(
    ("declared", "plain"),
    [
        ({"class_names": [0, 1, 2, 4]}, {}),
        ({"class_names": np.array([4, 0, 2, 1])}, {"class_names": [4, 2, 1]}),
        ({"classes_count": 6}, {}),
        ({"classes_count": 5, "class_weights": [9, 1, 2, 9, 3]}, {"class_weights": [1, 2, 3]}),
        ({"class_weights": {0: 9, 1: 1, 2: 2, 4: 3}}, {"class_weights": [1, 2, 3]}),
    ],
)
@pytest.mark.parametrize("patience", [3, None])
def test_a_declared_catboost_class_without_rows(declared, plain, patience):
    y, options = 2**THREE, {"early_stopping_rounds": patience}
    clf, expected = (fitted(catboost(8, **each), y, **options) for each in (declared, plain))
    assert clf.point_ == expected.point_
    assert np.array_equal(clf.predict_proba(X), expected.predict_proba(X))


@pytest.mark.parametrize("options", [{}, {"early_stopping_rounds": None}, {"ensemble": False}])
def test_the_folds_write_no_files(options, tmp_path):
    files = {"allow_writing_files": True, "train_dir": str(tmp_path), "output_borders": "borders"}
    expected = fitted(catboost(8), **options).point_
    assert fitted(catboost(8, save_snapshot=True, **files), **options).point_ == expected
    clf = ThresholdClassifier(catboost(8, **files), cv=SPLITS, **options)
    assert clf.fit(X, Y, save_snapshot=True, snapshot_file="state").point_ == expected
    fitted(xgboost(8, callbacks=[xgb.callback.TrainingCheckPoint(tmp_path, interval=1)]), **options)
    assert not list(tmp_path.iterdir())


def test_catboosts_importances_are_those_of_the_rounds_that_it_keeps():
    model = fitted(catboost(), early_stopping_rounds=20).estimators_[0]
    assert model.feature_importances_.copy() == pytest.approx(model.get_feature_importance())


@pytest.mark.parametrize(
    ("step", "has_importances"),
    [
        (StandardScaler(), True),
        (FunctionTransformer(np.tanh), True),
        ("passthrough", True),
        (SelectKBest(k=1), True),
        (SelectKBest(k=3), False),  # Only the first column is clearly the best.
        (KMeans(3, n_init=1, random_state=0), False),
    ],
)
def test_importances_need_the_same_columns_in_every_fold(step, has_importances):
    pipeline = make_pipeline(step, DecisionTreeClassifier(max_depth=2))
    assert hasattr(fitted(pipeline), "feature_importances_") == has_importances
    assert fitted(pipeline, ensemble=False).feature_importances_.sum() == pytest.approx(1)


@pytest.mark.parametrize("last", ["c", "z"], ids=["fewer columns", "other columns"])
def test_folds_with_other_categories_have_no_importances(last):
    frame = pd.DataFrame({"kind": ["a", *"bcd" * 20, last]})
    pipeline = make_pipeline(OneHotEncoder(handle_unknown="ignore"), DecisionTreeClassifier())
    clf = ThresholdClassifier(pipeline, cv=KFold(2)).fit(frame, frame["kind"] == "b")
    with pytest.raises(AttributeError, match=r"OneHotEncoder.*ensemble=False"):
        _ = clf.feature_importances_
    assert "point_" in dir(clf)
