"""What scikit-learn promises of a meta-estimator, and what the ensemble keeps."""

import threading

import numpy as np
import pandas as pd
import pytest
import sklearn
import threadpoolctl
import xgboost as xgb
from classifier_cases import (
    SPLITS,
    WEIGHTS,
    WORDS,
    X,
    Y,
    catboost,
    each_booster,
    lightgbm,
    make_rows,
    xgboost,
)
from routes import spy_on
from sklearn.base import clone
from sklearn.calibration import CalibratedClassifierCV
from sklearn.compose import make_column_transformer
from sklearn.dummy import DummyClassifier
from sklearn.ensemble import StackingClassifier, VotingClassifier
from sklearn.linear_model import LogisticRegression, SGDClassifier
from sklearn.model_selection import GridSearchCV, GroupKFold, LeaveOneOut
from sklearn.naive_bayes import GaussianNB
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeClassifier

from boostmetrics import OperatingPoint, at_threshold, best_threshold
from boostmetrics.sklearn import ThresholdClassifier, _trainers, threshold_scorer

pytestmark = pytest.mark.filterwarnings("error::UserWarning:test_classifier_conventions")
TRAIN = SPLITS[0][0]
FRAME = pd.DataFrame(X, columns=["a", "b c", "d", "e"])


@pytest.fixture
def routing():
    pytest.importorskip("sklearn", minversion="1.4")
    with sklearn.config_context(enable_metadata_routing=True):
        yield


def first_fold(estimator, *arguments, **params):
    clf = ThresholdClassifier(estimator, cv=SPLITS[:1], early_stopping_rounds=None)
    return clf.fit(X, Y, *arguments, **params).estimators_[0]


@pytest.mark.parametrize(
    "last", [LogisticRegression(), lightgbm(3), xgboost(3), catboost(3)], ids=type
)
@pytest.mark.parametrize("scaler_asks", [None, True, "own_weight"])
def test_weights_go_where_requested_and_otherwise_to_the_last_step(routing, last, scaler_asks):
    scaler = StandardScaler().set_fit_request(sample_weight=scaler_asks)
    more = {"own_weight": WEIGHTS**2} if scaler_asks == "own_weight" else {}
    fitted = first_fold(make_pipeline(scaler, last), WEIGHTS, **more)
    weights = {None: None, True: WEIGHTS[TRAIN], "own_weight": WEIGHTS[TRAIN] ** 2}[scaler_asks]
    assert fitted[0].mean_ == pytest.approx(np.average(X[TRAIN], 0, weights))
    rows = fitted[0].transform(X)
    plain = clone(last).fit(rows[TRAIN], Y[TRAIN], sample_weight=WEIGHTS[TRAIN])
    assert fitted[-1].predict_proba(rows) == pytest.approx(plain.predict_proba(rows))


@pytest.mark.parametrize("wrap", [lambda model: model, make_pipeline])
def test_routed_weights_reach_an_estimator_that_uses_them_and_passes_them_on(routing, wrap):
    model = wrap(CalibratedClassifierCV(LogisticRegression(), cv=2))
    with sklearn.config_context(enable_metadata_routing=False):
        unrouted = first_fold(model, WEIGHTS)
    assert first_fold(model, WEIGHTS).predict_proba(X) == pytest.approx(unrouted.predict_proba(X))


def test_an_estimator_whose_feature_names_are_none():
    class Automatic(GaussianNB):
        feature_names_in_ = property(lambda self: None, lambda self, _: None, lambda self: None)

    model, plain = Automatic().fit(X, Y), GaussianNB().fit(X, Y)
    assert first_fold(Automatic()).theta_ == pytest.approx(first_fold(GaussianNB()).theta_)
    assert threshold_scorer()(model, X, Y) == threshold_scorer()(plain, X, Y)


def test_weights_that_are_declined_count_only_for_the_cut(routing):
    model = LogisticRegression().set_fit_request(sample_weight=False)
    assert first_fold(model, WEIGHTS).coef_ == pytest.approx(first_fold(model).coef_)


@pytest.mark.parametrize("cv", [3, GroupKFold(3)])
def test_groups_pass_through_an_outer_search_to_our_folds_and_an_inner_search(routing, cv):
    inner = GridSearchCV(LogisticRegression(), {"C": [1]}, cv=GroupKFold(2))
    clf, groups = ThresholdClassifier(inner, cv=cv), np.arange(len(Y)) % 30
    outer = GridSearchCV(clf, {"smooth": [True]}, cv=GroupKFold(2), error_score="raise")
    assert (
        outer.fit(X, Y, groups=groups).best_estimator_.point_ == clf.fit(X, Y, groups=groups).point_
    )


class Noting(Pipeline):
    def fit(self, X, y, **params):
        self.n_rows_ = len(X)
        return super().fit(X, y, **params)


@pytest.mark.parametrize("last", [LogisticRegression(), lightgbm(5)], ids=type)
def test_a_pipelines_own_fit_runs_and_uses_its_memory(last, tmp_path):
    pipeline = Noting([("scale", StandardScaler()), ("last", last)], memory=str(tmp_path))
    model = ThresholdClassifier(pipeline, cv=SPLITS).fit(X, Y).estimators_[0]
    assert (model.n_rows_, type(model[-1]), any(tmp_path.rglob("*.pkl"))) == (400, type(last), True)


def test_a_sampler_sees_the_users_labels_and_later_steps_get_its_rows_weights():
    imblearn = pytest.importorskip("imblearn")
    sampler = imblearn.under_sampling.RandomUnderSampler(sampling_strategy={"ok": 100})
    pipeline = imblearn.pipeline.make_pipeline(sampler, StandardScaler(), xgboost(3))
    clf = ThresholdClassifier(pipeline, ensemble=False, pos_label="fraud")
    model = clf.fit(X, WORDS, WEIGHTS, standardscaler__sample_weight=WEIGHTS).estimators_[0]
    kept = model[0].sample_indices_
    assert np.bincount(Y[kept]).tolist() == [100, Y.sum()]
    assert model[1].mean_ == pytest.approx(np.average(X[kept], 0, WEIGHTS[kept]))


def test_folds_keep_the_callers_settings():
    seen = set()

    class Note(xgb.callback.TrainingCallback):
        def after_iteration(self, model, epoch, evals_log):
            pools = threadpoolctl.ThreadpoolController().select(user_api="openmp").info()
            threads = {pool["num_threads"] for pool in pools}
            seen.add(
                (sklearn.get_config()["assume_finite"], xgb.get_config()["verbosity"], *threads)
            )

    limits = threadpoolctl.threadpool_limits(3, user_api="openmp")
    with sklearn.config_context(assume_finite=True), xgb.config_context(verbosity=0), limits:
        model = xgb.XGBClassifier(n_estimators=1, callbacks=[Note()], verbosity=0)
        ThresholdClassifier(model, cv=2).fit(X, Y)
    assert seen == {(True, 0, 3)}


def test_a_thread_that_cannot_start_is_an_error(monkeypatch):
    start, n_threads = threading.Thread.start, threading.active_count()

    def limited(thread):
        if threading.active_count() >= n_threads + 2:
            raise RuntimeError("can't start new thread")
        start(thread)

    monkeypatch.setattr(threading.Thread, "start", limited)
    with pytest.raises(RuntimeError, match="can't start"):
        ThresholdClassifier(lightgbm(3)).fit(X, Y)
    assert threading.active_count() == n_threads


@pytest.mark.parametrize(
    "wrap", [lambda model: model, make_pipeline, lambda m: GridSearchCV(m, {})]
)
def test_reordered_columns_are_refused_for_a_model_that_the_user_fitted(wrap):
    model, turned = wrap(lightgbm(3)).fit(FRAME, Y), FRAME.iloc[:, ::-1]
    calls = [
        ThresholdClassifier(model, cv="prefit").fit,
        lambda *rows: threshold_scorer()(model, *rows),
    ]
    if hasattr(sklearn, "frozen"):
        calls.append(ThresholdClassifier(sklearn.frozen.FrozenEstimator(model)).fit)
    for call in calls:
        with pytest.raises(ValueError, match="in the same order"):
            call(turned, Y)


def test_a_fitted_pipeline_that_picks_its_columns_takes_any_order():
    picker = make_column_transformer((StandardScaler(), ["a", "d"]))
    model = make_pipeline(picker, LogisticRegression()).fit(FRAME, Y)
    assert threshold_scorer()(model, FRAME.iloc[:, ::-1], Y) == threshold_scorer()(model, FRAME, Y)


def test_stacking_inside_and_outside():
    inside = ThresholdClassifier(StackingClassifier([("a", GaussianNB())], cv=2), cv=2).fit(X, Y)
    outside = StackingClassifier([("a", ThresholdClassifier(GaussianNB(), cv=2))], cv=2).fit(X, Y)
    assert inside.predict_proba(X).shape == outside.predict_proba(X).shape == (600, 2)


class HingeOnOddRows(SGDClassifier):
    def fit(self, X, y):
        self.loss = "hinge" if len(y) % 2 else "log_loss"
        return super().fit(X, y)


def test_folds_do_not_mix_margins_and_probabilities():
    splits = [(np.arange(301, 600), np.arange(300)), (np.arange(300), np.arange(300, 600))]
    clf = ThresholdClassifier(HingeOnOddRows(loss="log_loss", random_state=0), cv=splits).fit(X, Y)
    assert not hasattr(clf, "predict_proba")
    assert np.array_equal(clf.oof_scores_[300:], clf.estimators_[1].decision_function(X[300:]))


@pytest.mark.parametrize("positive", [0, 1])
def test_the_decision_function_is_finite_and_keeps_the_order_of_tiny_scores(positive):
    clf = ThresholdClassifier(GaussianNB(), pos_label=positive).fit(X + 3 * Y[:, None], Y)
    rows = np.linspace(-90, 90, 400)[:, None] * np.ones(4)
    scores, decision = clf.predict_proba(rows)[:, positive], clf.decision_function(rows)
    assert np.isfinite(decision).all()
    assert np.array_equal(decision > 0, clf.predict(rows))
    ranks = [
        np.unique(each, return_inverse=True)[1] for each in (scores, (2 * positive - 1) * decision)
    ]
    assert np.array_equal(*ranks)


def test_the_names_of_scikit_learns_tuner():
    clf = ThresholdClassifier(DecisionTreeClassifier(max_depth=3)).fit(X, Y)
    assert np.exp(clf.predict_log_proba(X)) == pytest.approx(clf.predict_proba(X))
    each = [model.feature_importances_ for model in clf.estimators_]
    assert clf.feature_importances_ == pytest.approx(np.mean(each, axis=0))
    once = ThresholdClassifier(LogisticRegression(), cv=0.25).fit(X, Y)
    assert (len(once.estimators_), np.isfinite(once.oof_scores_).sum()) == (1, 150)
    assert not hasattr(once, "feature_importances_")


def test_a_threshold_that_the_user_sets_is_used_and_noticed():
    clf = ThresholdClassifier(LogisticRegression()).fit(X, Y)
    clf.threshold_ = 0.6
    assert np.array_equal(clf.predict(X), clf.predict_proba(X)[:, 1] >= 0.6)
    with pytest.warns(UserWarning, match="point_ still has the counts"):
        assert clf.point_.threshold != 0.6
    clf.point_ = best_threshold(Y, clf.oof_scores_, min_recall=0.9)
    assert clf.point_ == at_threshold(Y, clf.oof_scores_, clf.threshold_)


@pytest.mark.parametrize(("booster", "column"), [(lightgbm, 0), (xgboost, 1)])
def test_a_point_that_the_user_sets_gets_the_labels_and_the_models_column(booster, column):
    clf = ThresholdClassifier(booster(3), cv=2, pos_label="fraud").fit(X, WORDS)
    for y, pos_label in (WORDS, "fraud"), (WORDS == "fraud", None), (Y, None):
        assert (clf.point_.labels, clf.point_.column) == (("ok", "fraud"), column)
        clf.point_ = best_threshold(y, clf.oof_scores_, pos_label=pos_label)
    state = clf.__getstate__()
    old = {name: value for name, value in state["attributes"].items() if "point" not in name}
    old |= {"point_": best_threshold(Y, clf.oof_scores_), "threshold_": old.pop("_threshold")}
    loaded = ThresholdClassifier(None)
    loaded.__setstate__(state | {"version": 2, "attributes": old})
    assert (loaded.point_.labels, loaded.point_.column) == (("ok", "fraud"), column)
    assert np.array_equal(loaded.predict(X), clf.predict(X))


@pytest.mark.parametrize(
    ("name", "value", "phrase"),
    [
        ("point_", at_threshold(WORDS, X[:, 0], 0.5, pos_label="ok"), "flags 'ok'"),
        ("point_", at_threshold(Y + 3, X[:, 0], 0.5, pos_label=4), "flags 4"),
        ("point_", OperatingPoint(np.nan, 1, 1, 1, 1), "NaN"),
        ("point_", OperatingPoint(-1.5, 1, 1, 1, 1, on_margins=True), "on margins"),
        ("point_", 0.5, "set threshold_"),
        *[("threshold_", value, "one number") for value in (np.nan, None, "0.5", [0.1, 0.9])],
    ],
)
def test_what_cannot_decide_is_not_set(name, value, phrase):
    clf = ThresholdClassifier(GaussianNB(), pos_label="fraud").fit(X, WORDS)
    with pytest.raises((TypeError, ValueError), match=phrase):
        setattr(clf, name, value)
    assert clf.threshold_ == clf.point_.threshold < 1


@pytest.mark.parametrize("cv", [3, 5, 10])
def test_an_ensemble_of_trees_flags_as_the_majority_of_them_do(cv):
    clf = ThresholdClassifier(DecisionTreeClassifier(random_state=0), cv=cv).fit(X, Y)
    rows = make_rows(2000, seed=5)[0]
    votes = np.mean([tree.predict(rows) for tree in clf.estimators_], axis=0)
    assert np.array_equal(clf.predict(rows), votes >= 0.5)
    assert np.array_equal(clf.predict(rows), clf.predict_proba(rows)[:, 1] >= clf.threshold_)


def test_a_classifier_that_learnt_nothing_warns():
    with pytest.warns(UserWarning, match="constant") as caught:
        ThresholdClassifier(DummyClassifier(), cv=7).fit(X, Y)
    assert len(caught) == 1
    ThresholdClassifier(GaussianNB(), cv=LeaveOneOut()).fit(X[:60] + Y[:60, None], Y[:60])


def test_the_scorer_warns_of_a_useless_model_but_not_of_a_tree():
    with pytest.warns(UserWarning, match="constant"):
        threshold_scorer()(DummyClassifier().fit(X, Y), X, Y)
    with pytest.warns(UserWarning, match="reversed"):
        threshold_scorer()(GaussianNB().fit(X, Y), X, 1 - Y)
    assert 0 < threshold_scorer()(DecisionTreeClassifier().fit(X[TRAIN], Y[TRAIN]), X, Y) < 1


def test_labels_that_an_outer_estimator_recoded_warn_only_where_the_side_matters():
    def fit(**options):
        VotingClassifier([("a", ThresholdClassifier(GaussianNB(), **options))]).fit(X, WORDS)

    with pytest.warns(UserWarning, match="pos_label=0"):
        fit(objective="f1")
    fit(objective="f1", pos_label=0)
    fit()


@each_booster
def test_a_small_frame_is_read_once_and_scored_alike(booster, monkeypatch):
    frame = FRAME.assign(d=(X[:, 2] * 3).astype(int), e=X[:, 3] > 0)
    clf = ThresholdClassifier(booster(5), cv=SPLITS).fit(frame, Y)
    quick = spy_on(monkeypatch, _trainers.trainer_of(clf.estimator), "quick_probabilities")
    assert np.array_equal(clf.predict_proba(frame[:9]), clf.predict_proba(frame)[:9])
    assert [each.shape for each in quick] == [(9, 2)] * 3


@each_booster
def test_a_few_rows_of_an_array_are_checked_once_and_scored_alike(booster, monkeypatch):
    clf = ThresholdClassifier(booster(5), cv=SPLITS).fit(X, Y)
    quick = spy_on(monkeypatch, _trainers.trainer_of(clf.estimator), "quick_probabilities")
    assert np.array_equal(clf.predict_proba(X[:9]), clf.predict_proba(X)[:9])
    with pytest.raises(Exception, match=r"(?i)feature"):
        clf.predict(X[:9, :1])
    assert [each.shape for each in quick] == [(9, 2)] * 3


def test_a_subclass_scores_a_small_frame_through_its_own_predict_proba():
    class Tempered(type(xgboost())):
        def predict_proba(self, X):
            return super().predict_proba(X) / 2 + 0.25

    clf = ThresholdClassifier(Tempered(n_estimators=5), cv=SPLITS).fit(FRAME, Y)
    assert np.array_equal(clf.predict_proba(FRAME[:9]), clf.predict_proba(FRAME)[:9])


def test_a_catboost_fold_claims_no_best_round():
    clf = ThresholdClassifier(catboost(), cv=SPLITS, early_stopping_rounds=3).fit(X, Y)
    assert (clf.estimators_[0].get_best_iteration(), clf.n_features_in_) == (None, 4)
