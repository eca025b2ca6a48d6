"""How ThresholdClassifier chooses a booster's rounds."""

import importlib
import pickle
import re
import threading

import joblib
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from checks import run_python
from classifier_cases import (
    SPLITS,
    WEIGHTS,
    WORDS,
    X,
    Y,
    assert_counts,
    assert_same_cut,
    catboost,
    each_booster,
    lightgbm,
    make_rows,
    rounds_in,
    xgboost,
)
from scipy import sparse
from sklearn.base import clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler

from boostmetrics import best_threshold
from boostmetrics import lightgbm as our_lightgbm
from boostmetrics import xgboost as our_xgboost
from boostmetrics.sklearn import ThresholdClassifier

PATIENCE = 4


def classifier(estimator, **options):
    defaults = {"cv": SPLITS, "early_stopping_rounds": PATIENCE, "smooth": False}
    return ThresholdClassifier(estimator, **defaults | options)


def plain_scores(estimator, y=Y, column=1, **per_row):
    """Out-of-fold scores from the host alone."""
    scores = np.empty(len(y))
    for train, held in SPLITS:
        model = type(estimator)(**estimator.get_params())
        model.fit(X[train], y[train], **{name: value[train] for name, value in per_row.items()})
        scores[held] = model.predict_proba(X[held])[:, column]
    return scores


@each_booster
@pytest.mark.parametrize(
    ("choice", "weights"), [({}, None), ({"objective": "f1", "max_flagged": 0.1}, WEIGHTS)]
)
def test_the_round_is_the_one_that_plain_trainings_of_each_length_give(booster, choice, weights):
    clf = classifier(booster(), **choice).fit(X, Y, sample_weight=weights)
    per_row = {} if weights is None else {"sample_weight": weights}
    points = []
    while len(points) < clf.n_rounds_ + PATIENCE:
        scores = plain_scores(booster(len(points) + 1), **per_row)
        points.append(best_threshold(Y, scores, sample_weight=weights, **choice))
    assert np.argmax([point.value for point in points]) + 1 == clf.n_rounds_
    assert_same_cut(clf.point_, points[clf.n_rounds_ - 1])
    assert [rounds_in(model) for model in clf.estimators_] == [clf.n_rounds_] * 3


def test_the_patience_starts_once_the_limits_are_met():
    limits = {"min_precision": 0.45, "min_recall": 0.4}
    slow = {"learning_rate": 0.05, "num_leaves": 4}
    with pytest.raises(ValueError, match="No threshold meets") as whole:
        classifier(lightgbm(10, **slow), early_stopping_rounds=None, **limits).fit(X, Y)
    with pytest.raises(ValueError, match=re.escape(str(whole.value))):
        classifier(lightgbm(10, **slow), **limits).fit(X, Y)
    point = classifier(lightgbm(**slow), **limits).fit(X, Y).point_
    assert (point.precision >= 0.45, point.recall >= 0.4) == (True, True)


def test_on_one_split_the_smooth_round_and_cut_are_the_loggers():
    train, held = SPLITS[0]
    clf = classifier(xgboost(), cv=SPLITS[:1], smooth=True).fit(X, Y)
    log = our_xgboost.ThresholdLogger(early_stopping_rounds=PATIENCE, period=0)
    model = xgboost(eval_metric=our_xgboost.MCCMetric(smooth=True), callbacks=[log])
    model.fit(X[train], Y[train], eval_set=[(X[held], Y[held])], verbose=False)
    assert (clf.n_rounds_, clf.point_) == (log.best_n_rounds, log.best)


class RoundsSeen(xgb.callback.TrainingCallback):
    """A user's callback for any host, which can end the training."""

    def __init__(self, last=None, error=None):
        self.calls, self.last, self.error = [], last, error

    def __deepcopy__(self, memo):
        return self

    def goes_on(self, n_rounds):
        self.calls.append(n_rounds)
        if n_rounds == self.last and self.error:
            raise self.error
        return n_rounds != self.last

    def after_lightgbm_round(self, env):
        if not self.goes_on(env.iteration + 1):
            raise lgb.callback.EarlyStopException(env.iteration, env.evaluation_result_list)

    def after_iteration(self, info, epoch=None, evals_log=None):
        return self.goes_on(info.iteration) if epoch is None else not self.goes_on(epoch + 1)

    def fit(self, booster, **options):
        if booster is xgboost:
            return classifier(booster(callbacks=[self]), **options).fit(X, Y)
        callback = self if booster is catboost else lambda env: self.after_lightgbm_round(env)
        return classifier(booster(), **options).fit(X, Y, callbacks=[callback])


@each_booster
def test_the_folds_stop_together(booster):
    seen = RoundsSeen()
    clf = seen.fit(booster)
    last = max(seen.calls)
    assert clf.n_rounds_ + PATIENCE - 1 <= last < 100
    # Older XGBoost runs its callbacks in any order, so the user's may miss the last round.
    assert sorted(n for n in seen.calls if n < last) == [n for n in range(1, last) for _ in SPLITS]


def test_the_patience_waits_while_the_probabilities_improve():
    seen, scores = RoundsSeen(), np.empty((100, len(Y)))
    clf = seen.fit(lambda: lightgbm(100, learning_rate=0.05))
    for train, held in SPLITS:
        model = lightgbm(100, learning_rate=0.05).fit(X[train], Y[train]).booster_
        scores[:, held] = [model.predict(X[held], num_iteration=n + 1) for n in range(100)]
    mccs, briers = [best_threshold(Y, each).mcc for each in scores], ((scores - Y) ** 2).mean(1)
    stalls = [(n, n - 1 - np.argmax(mccs[:n]), n - 1 - briers[:n].argmin()) for n in range(1, 101)]
    hasty = next(n for n, of_mcc, _ in stalls if of_mcc >= PATIENCE)
    last = next(n for n, *both in stalls if min(both) >= PATIENCE)
    assert hasty < max(seen.calls) == last
    assert clf.n_rounds_ == np.argmax(mccs[:last]) + 1


@each_booster
def test_a_users_callback_can_end_the_training(booster):
    seen = RoundsSeen(last=3)
    clf = seen.fit(booster)
    assert max(seen.calls) == 3
    assert np.array_equal(clf.oof_scores_, plain_scores(booster(clf.n_rounds_)))


@pytest.mark.parametrize("error", [ZeroDivisionError, KeyboardInterrupt])
def test_an_error_in_one_fold_ends_them_all(error):
    seen, threads = RoundsSeen(last=2, error=error), threading.active_count()
    with pytest.raises(error):
        seen.fit(lightgbm)
    assert (seen.calls, threading.active_count()) == ([1, 1, 1, 2], threads)


@pytest.mark.parametrize(
    ("booster", "params"),
    [
        (xgboost, {"booster": "dart", "rate_drop": 0.5}),
        (xgboost, {"subsample": 0.6, "num_parallel_tree": 2, "scale_pos_weight": 5}),
        (xgboost, {"tree_method": "approx", "objective": "multi:softprob", "num_class": 2}),
        (lightgbm, {"boosting_type": "dart", "drop_rate": 0.5, "skip_drop": 0}),
        (lightgbm, {"boosting_type": "rf", "subsample": 0.6, "subsample_freq": 1}),
        (lightgbm, {"class_weight": "balanced", "colsample_bytree": 0.5}),
        (catboost, {"model_shrink_rate": 0.1}),
        (catboost, {"grow_policy": "Depthwise"}),
        (catboost, {"class_weights": [1, 5]}),
        (catboost, {"loss_function": "MultiClass"}),
    ],
)
def test_the_kept_models_are_those_of_a_training_that_long(booster, params):
    clf = classifier(booster(**params)).fit(X, Y)
    assert clf.oof_scores_ == pytest.approx(plain_scores(booster(clf.n_rounds_, **params)))
    assert_counts(clf.point_, Y, clf.oof_scores_ >= clf.threshold_)


def test_catboost_with_fewer_splits_than_rounds_is_trained_again():
    params = {"depth": 1, "rsm": 0.1}
    clf = classifier(catboost(**params), smooth=True).fit(X, Y)
    assert all(1 in model.get_tree_leaf_counts() for model in clf.estimators_)
    assert np.array_equal(clf.oof_scores_, plain_scores(catboost(clf.n_rounds_, **params)))


def test_a_linear_booster_is_trained_again():
    def linear(n_rounds):
        return xgb.XGBClassifier(booster="gblinear", n_estimators=n_rounds, n_jobs=1)

    clf = classifier(linear(50)).fit(X, Y)
    assert np.array_equal(clf.oof_scores_, plain_scores(linear(clf.n_rounds_)))


@pytest.mark.filterwarnings("ignore:.*XGBRFClassifier")
def test_xgboosts_random_forest_has_no_rounds():
    forest = xgb.XGBRFClassifier(n_estimators=3, n_jobs=1)
    clf = classifier(forest).fit(X, Y)
    assert clf.n_rounds_ is None
    assert np.array_equal(clf.oof_scores_, plain_scores(forest))


@pytest.mark.parametrize("ensemble", [True, False])
@pytest.mark.parametrize(
    ("booster", "params", "fit_params"),
    [
        (xgboost, {"early_stopping_rounds": 1}, {}),
        (xgboost, {"callbacks": [xgb.callback.EarlyStopping(rounds=1)]}, {}),
        (xgboost, {"callbacks": [our_xgboost.ThresholdLogger()]}, {}),
        (lightgbm, {"early_stopping_rounds": 1}, {}),
        (lightgbm, {}, {"callbacks": [lgb.early_stopping(1), our_lightgbm.ThresholdLogger()]}),
        (catboost, {"od_type": "Iter", "od_wait": 1, "use_best_model": True}, {}),
        (catboost, {"metric_period": 7, "eval_metric": "AUC"}, {"early_stopping_rounds": 1}),
    ],
)
def test_the_estimators_own_stopping_is_replaced(booster, params, fit_params, ensemble):
    clf = classifier(booster(**params), ensemble=ensemble).fit(X, Y, **fit_params)
    plain = classifier(booster(), ensemble=ensemble).fit(X, Y)
    assert np.array_equal(clf.predict_proba(X), plain.predict_proba(X))


@each_booster
def test_the_refit_has_the_chosen_rounds(booster):
    clf = classifier(booster(), ensemble=False).fit(X, Y)
    (model,) = clf.estimators_
    assert np.array_equal(model.predict_proba(X), booster(clf.n_rounds_).fit(X, Y).predict_proba(X))


@each_booster
@pytest.mark.parametrize("positive", [0, 1])
@pytest.mark.parametrize("prefit", [False, True])
def test_a_baked_classifier_decides_new_rows_as_predict_does(booster, positive, prefit):
    model, cv = (booster(9).fit(*make_rows(600, seed=1)), "prefit") if prefit else (booster(9), 2)
    clf = classifier(model, cv=cv, ensemble=False, pos_label=positive).fit(X, Y)
    baked = importlib.import_module(f"boostmetrics.{booster.__name__}").bake(clf)
    rows = np.vstack([X, make_rows(5000, seed=2)[0]])
    assert np.array_equal(baked.predict(rows), clf.predict(rows))
    assert not np.array_equal(baked.predict(X), clf.estimators_[0].predict(X))


def test_the_refit_keeps_catboosts_automatic_rate():
    folds, refit = (
        classifier(catboost(learning_rate=None), ensemble=ensemble).fit(X, Y)
        for ensemble in (True, False)
    )
    assert refit.estimators_[0].learning_rate_ == folds.estimators_[0].learning_rate_


@each_booster
@pytest.mark.parametrize(("patience", "n_rounds"), [(None, 30), (50, 30), (50, 1)])
def test_a_training_that_runs_to_its_end(booster, patience, n_rounds):
    clf = classifier(booster(n_rounds), early_stopping_rounds=patience).fit(X, Y)
    assert clf.n_rounds_ == n_rounds if patience is None else clf.n_rounds_ <= n_rounds
    assert np.array_equal(clf.oof_scores_, plain_scores(booster(clf.n_rounds_)))


@each_booster
@pytest.mark.parametrize(("y", "positive"), [(WORDS, "fraud"), (1 - Y, 0), (2 * Y - 1, 1)])
def test_the_spelling_of_the_labels_does_not_move_the_round(booster, y, positive):
    options = {"random_strength": 0, "bootstrap_type": "No"} if booster is catboost else {}
    clf = classifier(booster(**options), pos_label=positive, objective="f1").fit(X, y)
    plain = classifier(booster(**options), objective="f1").fit(X, Y)
    assert clf.n_rounds_ == plain.n_rounds_
    assert np.array_equal(clf.predict(X) == positive, plain.predict(X))


@pytest.mark.parametrize(
    ("booster", "params"),
    [
        (lightgbm, {"class_weight": {"fraud": 5, "ok": 1}}),
        (catboost, {"class_names": ["ok", "fraud"], "class_weights": [1, 5]}),
        (catboost, {"class_weights": {"ok": 1, "fraud": 5}}),
    ],
)
def test_parameters_can_name_the_users_labels(booster, params):
    clf = classifier(booster(**params), pos_label="fraud").fit(X, WORDS)
    column = list(clf.estimators_[0].classes_).index("fraud")
    values = [
        best_threshold(Y, plain_scores(booster(n + 1, **params), WORDS, column)).mcc
        for n in range(clf.n_rounds_ + PATIENCE)
    ]
    assert (np.argmax(values) + 1, max(values)) == (clf.n_rounds_, clf.point_.mcc)


@pytest.mark.parametrize(
    ("booster", "name"),
    [(xgboost, "base_margin"), (lightgbm, "init_score"), (catboost, "baseline")],
)
def test_per_row_parameters_are_split_with_the_rows(booster, name):
    per_row = {name: X[:, 3] / 4}
    clf = classifier(booster()).fit(X, Y, **per_row)
    assert np.array_equal(clf.oof_scores_, plain_scores(booster(clf.n_rounds_), **per_row))


@pytest.mark.parametrize(
    "estimator",
    [xgboost(enable_categorical=True), lightgbm(), catboost(cat_features=["city"])],
    ids=type,
)
def test_frames_with_categories(estimator):
    city = pd.Categorical(np.array(list("abcde"))[np.digitize(X[:, 0], [-1, 0, 1, 1.5])])
    frame = pd.DataFrame({"x": X[:, 1], "city": city}, index=np.arange(len(Y))[::-1])
    clf = clone(classifier(estimator)).fit(frame, pd.Series(Y, frame.index))
    for model, (_, held) in zip(clf.estimators_, SPLITS, strict=True):
        assert np.array_equal(model.predict_proba(frame.iloc[held])[:, 1], clf.oof_scores_[held])
    assert clf.point_.mcc > 0.25
    with pytest.raises(ValueError, match="feature names should match"):
        clf.predict(frame[["city", "x"]])


@each_booster
def test_sparse_rows_nested_pipelines_and_parallel_folds_change_nothing(booster):
    plain = classifier(booster()).fit(X, Y, sample_weight=WEIGHTS)
    inner = make_pipeline(StandardScaler(with_mean=False, with_std=False), booster())
    nested = Pipeline([("idle", "passthrough"), ("inner", inner)])
    with joblib.parallel_backend("threading"):
        clf = classifier(nested, n_jobs=2).fit(sparse.coo_matrix(X), Y, sample_weight=WEIGHTS)
    assert (clf.n_rounds_, clf.point_) == (plain.n_rounds_, plain.point_)
    assert np.array_equal(clf.predict(sparse.csr_matrix(X)), plain.predict(X))


@each_booster
def test_the_models_hold_nothing_of_ours_and_the_users_is_untouched(booster, capfd):
    estimator = booster()
    before = pickle.dumps(estimator)
    clf = classifier(estimator).fit(X, Y)
    assert pickle.dumps(estimator) == before
    assert capfd.readouterr() == ("", "")
    assert b"boostmetrics" not in pickle.dumps(clf.estimators_)
    assert np.array_equal(pickle.loads(pickle.dumps(clf)).predict_proba(X), clf.predict_proba(X))
    assert len(clf.estimators_[0].feature_importances_) == 4


def test_a_users_evaluation_set_is_refused():
    with pytest.raises(ValueError, match="makes its own validation sets"):
        classifier(lightgbm()).fit(X, Y, eval_set=[(X, Y)])


def test_predicting_imports_no_other_host_and_no_numba(tmp_path):
    (tmp_path / "clf.pickle").write_bytes(pickle.dumps(classifier(lightgbm()).fit(X, Y)))
    (tmp_path / "serve.py").write_text(
        "import pickle, sys\n"
        "clf = pickle.load(open('clf.pickle', 'rb'))\n"
        "clf.predict([[0, 0, 0, 0]])\n"
        "print('numba' in sys.modules)\n"
        "clf.set_params(cv=2).fit([[0], [1]] * 50, [0, 1] * 50)\n"
        "print({'xgboost', 'catboost', 'lightgbm'} & set(sys.modules))\n"
    )
    assert run_python("serve.py", cwd=tmp_path).split() == ["False", "{'lightgbm'}"]
