"""ThresholdClassifier and threshold_scorer as scikit-learn's users meet them."""

import importlib
import pickle
import sys

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
import sklearn
from classifier_cases import (
    SPLITS,
    WEIGHTS,
    WORDS,
    X,
    Y,
    assert_counts,
    assert_same_cut,
    lightgbm,
    xgboost,
)
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.linear_model import LinearRegression, LogisticRegression, RidgeClassifier
from sklearn.metrics import roc_auc_score
from sklearn.model_selection import (
    GridSearchCV,
    RepeatedStratifiedKFold,
    StratifiedGroupKFold,
    StratifiedKFold,
    TimeSeriesSplit,
    cross_val_predict,
    cross_val_score,
)
from sklearn.multioutput import MultiOutputClassifier
from sklearn.neighbors import KNeighborsClassifier
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import FunctionTransformer, StandardScaler, TargetEncoder
from sklearn.tree import DecisionTreeClassifier
from sklearn.utils.class_weight import compute_sample_weight
from sklearn.utils.estimator_checks import parametrize_with_checks

from boostmetrics import Cost, FBeta, best_threshold
from boostmetrics.sklearn import ThresholdClassifier, threshold_scorer

LINEAR = LogisticRegression()
CHOICES = [
    {},
    {"objective": "f1", "smooth": True},
    {"objective": FBeta(2), "max_fpr": 0.1},
    {"objective": "balanced_accuracy"},
    {"objective": "recall", "min_precision": 0.4},
    {"objective": "precision", "min_recall": 0.5, "smooth": True},
    {"objective": Cost(fp=1, fn=8), "prevalence": 0.1},
]


def classifier(estimator=LINEAR, **options):
    return ThresholdClassifier(estimator, **{"cv": SPLITS, "smooth": False} | options)


def median_score(clf, rows):
    return np.median([model.predict_proba(rows)[:, 1] for model in clf.estimators_], axis=0)


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks([ThresholdClassifier(LogisticRegression(), cv=2)])
def test_scikit_learns_checks(estimator, check, request):
    if "check_sample_weights_invariance(kind=zeros)" in request.node.name:
        pytest.skip("before scikit-learn 1.6 it drops rows, which changes the folds")
    if "check_classifiers_train" in request.node.name:
        # It wants probabilities cut at 0.5, so the rest of it runs on a model that gives none.
        estimator = ThresholdClassifier(RidgeClassifier(), cv=2)
    check(estimator)


@pytest.mark.parametrize("choice", CHOICES, ids=str)
def test_the_cut_is_tuned_on_the_pooled_scores(choice):
    clf = classifier(**choice).fit(X, Y)
    scores = cross_val_predict(LINEAR, X, Y, cv=SPLITS, method="predict_proba")[:, 1]
    assert np.array_equal(clf.oof_scores_, scores)
    assert_same_cut(clf.point_, best_threshold(Y, scores, **choice))
    assert np.array_equal(clf.predict(X), median_score(clf, X) >= clf.point_.threshold)
    assert clf.n_rounds_ is None


@pytest.mark.parametrize("choice", CHOICES, ids=str)
def test_every_objective_chooses_rounds(choice):
    clf = classifier(lightgbm(), early_stopping_rounds=3, **choice).fit(X, Y)
    assert_same_cut(clf.point_, best_threshold(Y, clf.oof_scores_, **choice))
    assert clf.n_rounds_ < 100


def test_the_default_is_smooth_on_five_stratified_folds():
    clf = ThresholdClassifier(LINEAR).fit(X, Y)
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    scores = cross_val_predict(LINEAR, X, Y, cv=folds, method="predict_proba")[:, 1]
    assert_same_cut(clf.point_, best_threshold(Y, scores, smooth=True))


def test_a_seed_shuffles_the_folds():
    first, again, other = (classifier(cv=3, random_state=seed).fit(X, Y) for seed in (0, 0, 1))
    assert first.point_ == again.point_ != other.point_


def test_ordered_rows_are_shuffled_without_a_seed_too():
    order = np.argsort(X[:, 0])
    unseeded, seeded, unshuffled = (
        classifier(**options).fit(X[order], Y[order]).point_
        for options in ({"cv": 3}, {"cv": 3, "random_state": 0}, {"cv": StratifiedKFold(3)})
    )
    assert unseeded == seeded != unshuffled


def test_a_refit_uses_all_rows():
    clf = classifier(ensemble=False).fit(X, Y)
    assert clf.predict_proba(X) == pytest.approx(clone(LINEAR).fit(X, Y).predict_proba(X))
    assert clf.point_ == classifier().fit(X, Y).point_


@pytest.mark.parametrize(
    "estimator", [LINEAR, RidgeClassifier(), DecisionTreeClassifier(max_depth=2)]
)
@pytest.mark.parametrize(("y", "positive"), [(WORDS, "fraud"), (Y > 0, True), (Y + 1, 2)])
def test_a_prefit_model_reproduces_its_counts(estimator, y, positive):
    model = clone(estimator).fit(X[:300], y[:300])
    clf = clone(classifier(model, cv="prefit", pos_label=positive, objective="f1"))
    predicted = clf.fit(X[300:], y[300:], sample_weight=WEIGHTS[300:]).predict(X[300:])
    assert clf.estimators_ == [model]
    assert predicted.dtype == y.dtype
    assert clf.point_.mcc > 0.2
    assert_counts(clf.point_, Y[300:], predicted == positive, WEIGHTS[300:])
    assert np.array_equal(clf.decision_function(X[300:]) > 0, predicted == clf.classes_[1])
    assert hasattr(clf, "predict_proba") == hasattr(model, "predict_proba")


def test_folds_that_agree_on_the_threshold_flag_it():
    rows, y = np.repeat([[0], [1]], 30, axis=0), [0] * 30 + [1] * 21 + [0] * 9
    everything = np.arange(60)
    clf = classifier(DecisionTreeClassifier(), cv=[(everything, everything)] * 5).fit(rows, y)
    clf.threshold_ = 0.7
    assert np.mean([0.7] * 3) < 0.7
    assert clf.predict([[0], [1]]).tolist() == [0, 1]


@pytest.mark.parametrize("positive", ["fraud", "ok"])
def test_flagging_nothing_keeps_the_rows_in_order(positive):
    noise = X[:, 3:]
    clf = classifier(objective=Cost(fp=1, fn=0), pos_label=positive).fit(noise, WORDS)
    decision = clf.decision_function(noise)
    assert (clf.threshold_, positive in clf.predict(noise)) == (np.inf, False)
    assert np.array_equal(decision > 0, clf.predict(noise) == "ok")
    assert roc_auc_score(WORDS, decision) == roc_auc_score(WORDS, clf.predict_proba(noise)[:, 1])


def test_rows_that_are_never_held_out_do_not_count():
    amounts, cv = np.exp(X[:, 3]) * 5, TimeSeriesSplit(3)
    clf = classifier(lightgbm(20), cv=cv, objective=Cost(1, amounts), ensemble=False).fit(
        X, Y, WEIGHTS
    )
    assert np.array_equal(np.isnan(clf.oof_scores_), np.arange(600) < 150)
    options = {"sample_weight": WEIGHTS[150:], "objective": Cost(1, amounts[150:])}
    expected = best_threshold(Y[150:], clf.oof_scores_[150:], **options)
    assert_same_cut(clf.point_, expected)


def test_a_row_that_is_held_out_twice_counts_once():
    splits = list(RepeatedStratifiedKFold(n_splits=2, n_repeats=2, random_state=0).split(X, Y))
    halves = [classifier(cv=half).fit(X, Y).oof_scores_ for half in (splits[:2], splits[2:])]
    clf = classifier(cv=splits).fit(X, Y)
    assert clf.oof_scores_ == pytest.approx(np.mean(halves, axis=0))
    assert_counts(clf.point_, Y, clf.oof_scores_ >= clf.threshold_)


@pytest.mark.parametrize("cv", [3, StratifiedGroupKFold(3)])
def test_groups_stay_whole(cv):
    groups = np.arange(600) % 20
    splits = list(StratifiedGroupKFold(3).split(X, Y, groups))
    assert (
        classifier(cv=cv).fit(X, Y, groups=groups).point_ == classifier(cv=splits).fit(X, Y).point_
    )


@pytest.mark.parametrize(
    ("rows", "y"),
    [
        (X.tolist(), Y.tolist()),
        (pd.DataFrame(X, index=np.arange(600)[::-1]), pd.Series(Y, dtype="Int64")),
        (pd.DataFrame(X), pd.Series(WORDS, dtype="category").cat.rename_categories([1, 0])),
        (pl.DataFrame(X), pl.Series(Y)),
    ],
)
def test_containers(rows, y):
    clf = classifier().fit(rows, y, sample_weight=pd.Series(WEIGHTS, index=np.arange(600)[::-1]))
    assert np.array_equal(clf.predict(rows), classifier().fit(X, Y, WEIGHTS).predict(X))


@pytest.mark.filterwarnings("ignore:.*TargetEncoder.random_state")
def test_a_pipelines_steps_see_only_training_rows():
    rows = np.round(X)
    pipeline = make_pipeline(TargetEncoder(random_state=0), StandardScaler(), lightgbm())
    clf = classifier(pipeline, early_stopping_rounds=3)
    clf.fit(rows, Y, standardscaler__sample_weight=WEIGHTS, lgbmclassifier__init_score=X[:, 3])
    pipeline.set_params(lgbmclassifier__n_estimators=clf.n_rounds_)
    for train, held in SPLITS:
        params = {"standardscaler__sample_weight": WEIGHTS, "lgbmclassifier__init_score": X[:, 3]}
        pipeline.fit(rows[train], Y[train], **{name: v[train] for name, v in params.items()})
        assert np.array_equal(clf.oof_scores_[held], pipeline.predict_proba(rows[held])[:, 1])


def test_samplers_see_only_training_rows():
    imblearn = pytest.importorskip("imblearn")
    smote = imblearn.over_sampling.SMOTE(random_state=0)
    pipeline = imblearn.pipeline.make_pipeline(StandardScaler(), smote, xgboost())
    clf = classifier(pipeline, early_stopping_rounds=3).fit(X, Y)
    pipeline.set_params(xgbclassifier__n_estimators=clf.n_rounds_)
    scores = cross_val_predict(pipeline, X, Y, cv=SPLITS, method="predict_proba")[:, 1]
    assert np.array_equal(clf.oof_scores_, scores)
    with pytest.raises(ValueError, match="SMOTE does not tell where its rows came from"):
        clf.fit(X, Y, WEIGHTS)


def test_weights_follow_the_rows_that_a_sampler_picks():
    imblearn = pytest.importorskip("imblearn")
    sampler = imblearn.under_sampling.RandomUnderSampler(random_state=0)
    clf = classifier(imblearn.pipeline.make_pipeline(sampler, LINEAR), ensemble=False)
    model = clf.fit(X, Y, WEIGHTS).estimators_[0]
    kept = model[0].sample_indices_
    assert model[1].coef_ == pytest.approx(clone(LINEAR).fit(X[kept], Y[kept], WEIGHTS[kept]).coef_)


def test_weights_that_the_estimator_cannot_take_still_count_for_the_cut():
    with pytest.warns(UserWarning, match="takes no sample_weight"):
        clf = classifier(KNeighborsClassifier()).fit(X, Y, WEIGHTS)
    assert_same_cut(clf.point_, best_threshold(Y, clf.oof_scores_, sample_weight=WEIGHTS))


@pytest.mark.parametrize("y", [Y, np.digitize(X[:, 0], [0.5, 1.5])], ids=["two", "three"])
def test_balanced_weights_are_class_weights(y):
    weights = 3 * compute_sample_weight("balanced", y).astype(np.float32)
    by_class = (
        classifier(LogisticRegression(class_weight=dict(zip(y, weights, strict=True))))
        .fit(X, y)
        .point_
    )
    assert np.array_equal(classifier().fit(X, y, weights).point_.confusion, by_class.confusion)

    def counted(clf, weights):
        return clf.fit(X, y, weights).point_.confusion.sum() / weights.sum(dtype=float)

    assert counted(classifier(), weights * np.linspace(1, 1.01, len(y))) == pytest.approx(1)
    # Where they train nothing, they can only be meant for the threshold.
    assert counted(classifier(clone(LINEAR).fit(X, y), cv="prefit"), weights) == pytest.approx(1)


@pytest.mark.parametrize(
    "wrap",
    [
        list,
        pl.Series,
        pa.array,
        lambda labels: pl.Series(labels).cast(pl.Categorical),
        lambda labels: pd.Series(labels, dtype="category"),
        lambda labels: pa.chunked_array([pa.array(labels).dictionary_encode()]),
    ],
)
def test_a_null_among_the_labels_is_missing(wrap):
    words = np.array(["a", "b", "c"])[np.digitize(X[:, 0], [0, 1])].tolist()
    clf = classifier().fit(X, wrap(words))
    assert clf.predict(X).tolist() == classifier().fit(X, words).predict(X).tolist()
    for call in clf.fit, lambda *rows: threshold_scorer()(clf, *rows):
        with pytest.raises(ValueError, match="missing value"):
            call(X, wrap([*words[:-1], None]))


def test_each_of_several_labels_gets_its_own_threshold():
    labels = np.column_stack([Y, X[:, 3] > 1])
    one = classifier(lightgbm(), cv=3, early_stopping_rounds=3)
    predicted = MultiOutputClassifier(one).fit(X, labels).predict(X)
    assert predicted.T.tolist() == [one.fit(X, y).predict(X).tolist() for y in labels.T]


def test_a_search_reaches_the_estimator_and_the_choice():
    grid = {"estimator__C": [1e-4, 1], "max_flagged": [0.02, None]}
    search = GridSearchCV(classifier(cv=2), grid, scoring="matthews_corrcoef", cv=2).fit(X, Y)
    assert len(set(search.cv_results_["mean_test_score"])) > 2
    assert search.best_params_["max_flagged"] is None


def test_folds_in_other_processes_and_the_progress_bar(capsys):
    assert classifier(n_jobs=2, progress=True).fit(X, Y).point_ == classifier().fit(X, Y).point_
    assert "3/3" in capsys.readouterr().err
    clf = classifier(lightgbm(), early_stopping_rounds=2, progress=True).fit(X, Y)
    assert f"{clf.n_rounds_ + 1}round" in capsys.readouterr().err


def test_the_state_has_a_version():
    clf = classifier(objective=FBeta(2), pos_label="fraud").fit(X, WORDS)
    loaded = pickle.loads(pickle.dumps(clf))
    assert (loaded.point_.objective, loaded.predict(X).tolist()) == ("F2", clf.predict(X).tolist())
    with pytest.raises(ValueError, match="Upgrade boostmetrics"):
        loaded.__setstate__(clf.__getstate__() | {"version": 4})
    with pytest.raises(ValueError, match="damaged"):
        loaded.__setstate__(clf.__getstate__() | {"attributes": 3})
    scorer = threshold_scorer()
    with pytest.raises(ValueError, match="Upgrade boostmetrics"):
        scorer.__setstate__(scorer.__getstate__() | {"version": 2})


def test_the_missing_package_is_named_as_pip_knows_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "sklearn", None)
    monkeypatch.delitem(sys.modules, "boostmetrics.sklearn")
    with pytest.raises(ImportError, match="pip install scikit-learn"):
        importlib.import_module("boostmetrics.sklearn")


@pytest.mark.parametrize("make_frame", [pd.DataFrame, pl.DataFrame])
def test_reordered_columns_never_reach_lightgbm(make_frame):
    columns = dict(zip(["a b", "c", "d", "e"], X.T, strict=True))
    frame, reordered = make_frame(columns), make_frame(dict(reversed(columns.items())))
    clf = classifier(make_pipeline(FunctionTransformer(np.asarray), lightgbm(5))).fit(frame, Y)
    assert np.array_equal(clf.predict_proba(reordered), clf.predict_proba(frame))
    prefit = classifier(lightgbm(5).fit(pd.DataFrame(columns), Y), cv="prefit").fit(frame, Y)
    with pytest.raises(ValueError, match="in the same order"):
        prefit.predict(reordered)
    with pytest.raises(ValueError, match="in the same order"):
        prefit.fit(reordered, Y)


@pytest.mark.parametrize(
    ("options", "y", "error", "phrase"),
    [
        ({"objective": "f1"}, WORDS, ValueError, "Pass pos_label='fraud'"),
        ({"pos_label": "Fraud"}, WORDS, ValueError, "not among the labels"),
        ({"min_recall": 0.5}, np.arange(600) % 3, ValueError, "only serve a binary"),
        ({}, np.column_stack([Y, Y]), ValueError, "MultiOutputClassifier"),
        ({}, [None, *WORDS[1:]], ValueError, "missing value"),
        ({"min_precision": 0.99, "min_recall": 0.99}, Y, ValueError, "min_precision"),
        ({"objective": Cost(1, [2, 3])}, Y, ValueError, "2 amounts, but fit got 600"),
        ({"early_stopping_rounds": 0}, Y, ValueError, "at least 1"),
        ({"ensemble": "no"}, Y, TypeError, "True or False"),
        ({"estimator": LinearRegression()}, Y, TypeError, "gives no scores"),
        ({"cv": "prefit"}, Y, NotFittedError, "needs a fitted estimator"),
        ({"cv": "prefit", "estimator": clone(LINEAR).fit(X, Y)}, WORDS, ValueError, "Spell"),
        ({"cv": iter([])}, Y, ValueError, "no splits"),
        ({"cv": [(Y == 0, Y == 1)]}, Y, ValueError, "split 1 have only one class"),
        ({"cv": [(Y >= 0, Y == 1)]}, Y, ValueError, "held-out rows have only one class"),
    ],
)
def test_errors_name_the_cause(options, y, error, phrase):
    with pytest.raises(error, match=phrase):
        classifier(**options).fit(X, y)


@pytest.mark.parametrize("choice", CHOICES, ids=str)
@pytest.mark.parametrize("estimator", [LINEAR, RidgeClassifier()])
def test_the_scorer_gives_the_value_at_the_tuned_cut(estimator, choice):
    model = clone(estimator).fit(X, WORDS)
    scorer = pickle.loads(pickle.dumps(threshold_scorer(pos_label="fraud", **choice)))
    expected = best_threshold(Y, -model.decision_function(X), sample_weight=WEIGHTS, **choice)
    assert scorer(model, X, pd.Series(WORDS), sample_weight=WEIGHTS) == pytest.approx(
        expected.value
    )


def test_the_scorer_in_cross_validation_and_searches():
    expected = [
        best_threshold(
            Y[held], clone(LINEAR).fit(X[train], Y[train]).decision_function(X[held])
        ).mcc
        for train, held in SPLITS
    ]
    scores = cross_val_score(LINEAR, X, WORDS, cv=SPLITS, scoring=threshold_scorer())
    assert scores == pytest.approx(expected)
    scoring = {"mcc": threshold_scorer(), "auc": "roc_auc"}
    search = GridSearchCV(LINEAR, {"C": [1]}, scoring=scoring, refit="mcc", cv=SPLITS)
    assert search.fit(X, Y, sample_weight=np.ones(600)).best_score_ == pytest.approx(scores.mean())


@pytest.mark.skipif(sklearn.__version__.startswith("1.3."), reason="searches route from 1.4")
def test_metadata_routing_reaches_the_classifier_and_the_scorer():
    with sklearn.config_context(enable_metadata_routing=True):
        clf = classifier(cv=2).set_fit_request(sample_weight=True)
        scorer = threshold_scorer().set_score_request(sample_weight=True)
        params = {"sample_weight": WEIGHTS}
        (score,) = cross_val_score(clf, X, Y, cv=SPLITS[:1], scoring=scorer, params=params)
    train, held = SPLITS[0]
    clf.fit(X[train], Y[train], WEIGHTS[train])
    assert score == scorer(clf, X[held], Y[held], WEIGHTS[held])


def test_the_scorer_ranks_unmet_limits_last_and_refuses_what_it_cannot_score():
    model = clone(LINEAR).fit(X, Y)
    assert threshold_scorer(min_precision=0.99, min_recall=0.99)(model, X, Y) == 0
    with pytest.raises(ValueError, match="one amount a row"):
        threshold_scorer(objective=Cost(1, WEIGHTS))
    with pytest.raises(ValueError, match="Spell the labels"):
        threshold_scorer()(model, X, WORDS)
