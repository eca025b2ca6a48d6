"""Either class may be the positive one, from the metric to a baked model."""

import pickle

import catboost as cb
import class_cases
import numpy as np
import oracle
import pytest
import xgboost as xgb
from catboost_host import CAT
from checks import counts
from hosts import LGB, TRAIN, VALID, XGB, fit, logger

import boostmetrics
from boostmetrics import OperatingPoint, at_threshold, best_threshold, threshold_curve
from boostmetrics.sklearn import ThresholdClassifier

pytestmark = pytest.mark.filterwarnings(
    "error::boostmetrics.ThresholdWarning",
    "ignore:The model's point knows no gap",  # As that of at_threshold.
)

# The commoner label, then the rarer, which is the positive one.
PAIRS = [("ok", "fraud"), ("fine", "fraud"), (1, 0), (-1, 1), (1, -1), (2, 1), (True, False)]
each_pair = pytest.mark.parametrize(
    ("host", "pair"),
    [(XGB, (1, 0)), (XGB, (0, 1)), *((host, pair) for host in (LGB, CAT) for pair in PAIRS)],
    ids=lambda each: str(each) if isinstance(each, tuple) else type(each).__name__,
)


def labelled(pair):
    return (part._replace(y=np.array(pair)[part.y]) for part in (TRAIN, VALID))


def plain_model(host, train):
    if host is CAT:
        return CAT.estimator(eval_metric=None).fit(train.x, train.y)
    return host.estimator(metric=None, n_estimators=8)[0].fit(train.x, train.y)


def assert_served(host, model, point, pair):
    decided = host.ours.predict(model, VALID.x)
    assert oracle.confusion(VALID.y, decided == pair[1], None) == counts(point)
    assert set(decided.tolist()) == set(pair)
    assert point.mcc > 0.2
    assert (host.ours.bake(model).predict(VALID.x).ravel() == decided).all()


@each_pair
def test_a_metrics_positive_class_is_served_and_baked(host, pair):
    train, valid = labelled(pair)
    log, metric = logger(host, 3), host.ours.MCCMetric(pos_label=pair[1], min_recall=0.8)
    if host is CAT:
        model = CAT.ours.attach(CAT.fit(log, train=train, sets=[valid], eval_metric=metric), log)
    else:
        model = fit(host, log, train=train, valid=valid, metric=metric)
    assert host.ours.operating_point(model) == log.best
    assert (log.best.labels, log.best.recall >= 0.8) == (pair, True)
    assert_served(host, pickle.loads(pickle.dumps(model)), log.best, pair)
    scores = model.predict_proba(VALID.x)[:, list(model.classes_).index(pair[1])]
    decided = np.where(scores >= log.best.safe_threshold, pair[1], pair[0])
    assert (decided == host.ours.predict(model, VALID.x)).all()


@each_pair
def test_a_point_from_any_function_is_attached_for_its_own_class(host, pair):
    train, valid = labelled(pair)
    model = plain_model(host, train)
    scores = model.predict_proba(VALID.x)[:, list(model.classes_).index(pair[1])]
    best = best_threshold(valid.y, scores, pos_label=pair[1])
    for point in (
        OperatingPoint.from_json(best.to_json()),
        threshold_curve(valid.y, scores, pos_label=pair[1]).best,
        at_threshold(valid.y, scores, 0.3, pos_label=pair[1]),
    ):
        assert_served(host, host.ours.attach(model, point), point, pair)


@each_pair
def test_a_classifier_with_one_model_is_baked(host, pair):
    train, valid = labelled(pair)
    tuned = ThresholdClassifier(plain_model(host, train), cv="prefit", pos_label=pair[1])
    baked = host.ours.bake(tuned.fit(valid.x, valid.y))
    assert (baked.predict(VALID.x).ravel() == tuned.predict(VALID.x)).all()


@pytest.mark.parametrize("names", [["ok", "fraud"], ["fraud", "ok"]])
def test_catboost_takes_the_order_of_its_classes_from_class_names(names):
    train, valid = labelled(("ok", "fraud"))
    metric = CAT.ours.MCCMetric(pos_label="fraud")
    model = CAT.attached(train=train, sets=[valid], class_names=names, eval_metric=metric)
    assert_served(CAT, model, CAT.ours.operating_point(model), ("ok", "fraud"))


WORDS, FLAGS, ENCODED, ANSWERS = ("ok", "fraud"), (False, True), (1, 0), ("no", "yes")


def model_and_point(host, trained, tuned):
    (train, _), (_, valid) = labelled(trained), labelled(tuned)
    model = plain_model(host, train)
    scores = model.predict_proba(VALID.x)[:, list(model.classes_).index(trained[1])]
    return model, best_threshold(valid.y, scores, pos_label=tuned[1])


@pytest.mark.parametrize(
    ("host", "trained", "tuned"),
    [
        *((host, FLAGS, tuned) for host in (XGB, LGB, CAT) for tuned in (ANSWERS, (1, 2), (-1, 1))),
        (XGB, ENCODED, (1, -1)),
        (CAT, ("0", "1"), (0, 1)),
    ],
)
def test_another_spelling_is_taken_if_flags_and_sorted_places_agree(host, trained, tuned):
    model, point = model_and_point(host, trained, tuned)
    positive = host.ours.operating_point(host.ours.attach(model, point)).pos_label
    assert positive == (tuned[1] if host is XGB else trained[1])
    flagged = host.ours.predict(model, VALID.x) == positive
    assert oracle.confusion(VALID.y, flagged, None) == counts(point)


@pytest.mark.parametrize(
    ("host", "trained", "tuned"),
    [
        *((host, trained, WORDS) for host in (XGB, LGB, CAT) for trained in (FLAGS, ENCODED)),
        *((host, WORDS, tuned) for host in (LGB, CAT) for tuned in (FLAGS, ENCODED)),
        (LGB, ANSWERS, FLAGS),  # The flags could as well be those of y == "no".
        (XGB, FLAGS, (2, 1)),
    ],
)
def test_otherwise_it_is_refused(host, trained, tuned):
    with pytest.raises(ValueError, match="labels that the model was trained on"):
        host.ours.attach(*model_and_point(host, trained, tuned))


def test_a_point_from_a_training_knows_its_column():
    train, valid = labelled(WORDS)
    metric = LGB.ours.MCCMetric(pos_label="fraud")
    fit(LGB, log := logger(LGB, 3), train=train, valid=valid, metric=metric)
    booster = plain_model(LGB, train).booster_
    flagged = LGB.ours.predict(LGB.ours.attach(booster, log.best), VALID.x) == "fraud"
    assert (flagged == log.best.predict(1 - booster.predict(VALID.x))).all()


def test_a_booster_remembers_the_labels_of_its_training():
    train, valid = labelled(WORDS)
    booster = fit(LGB, logger(LGB, 3), train=train, valid=valid).booster_
    scores = 1 - booster.predict(VALID.x)
    with pytest.raises(ValueError, match="labels that the model was trained on"):
        LGB.ours.attach(booster, best_threshold(VALID.y, scores))
    point = best_threshold(valid.y, scores, pos_label="fraud")
    flagged = LGB.ours.predict(LGB.ours.attach(booster, point), VALID.x) == "fraud"
    assert oracle.confusion(VALID.y, flagged, None) == counts(point)


def test_labels_that_were_only_attached_do_not_bar_numbers():
    model, point = model_and_point(XGB, FLAGS, ANSWERS)
    XGB.ours.attach(XGB.ours.attach(model, point), model_and_point(XGB, FLAGS, (0, 1))[1])
    flagged = XGB.ours.predict(model, VALID.x) == "yes"
    assert oracle.confusion(VALID.y, flagged, None) == counts(point)


def test_a_regressors_class_0_is_one_minus_its_prediction():
    train, valid = labelled((1, 0))
    for host, objective in (XGB, "reg:squarederror"), (LGB, "regression"):
        model = host.train(
            train=train, sets={"v": valid}, params={"objective": objective}, rounds=5
        )
        point = best_threshold(valid.y, 1 - host.scores(model, VALID.x), pos_label=0)
        flagged = host.ours.predict(host.ours.attach(model, point), VALID.x) == 0
        assert oracle.confusion(VALID.y, flagged, None) == counts(point)


@pytest.mark.parametrize("pair", [("ok", "fraud"), (2, 1)], ids=str)
def test_catboost_knows_the_labels_under_focal_loss_and_in_its_own_search(pair):
    train, valid = labelled(pair)
    metric = CAT.ours.ThresholdMetric("f1", pos_label=pair[1])
    loss = "Focal:focal_alpha=0.3;focal_gamma=2"
    model = CAT.attached(train=train, sets=[valid], eval_metric=metric, loss_function=loss)
    assert_served(CAT, model, CAT.ours.operating_point(model), pair)
    model = CAT.estimator(eval_metric=metric, iterations=8)
    found = model.grid_search({"depth": [2, 3]}, train.x, train.y, verbose=False)
    assert 0.3 < max(found["cv_results"]["test-F1-mean"]) < 0.7  # The common class has over 0.9.


def test_text_labels_that_would_make_the_common_class_positive_are_refused():
    train, valid = labelled(("ok", "fraud"))
    with pytest.raises(ValueError, match="pos_label='fraud'"):
        fit(LGB, train=train, valid=valid, metric=LGB.ours.MCCMetric(min_recall=0.9))
    with pytest.raises(cb.CatBoostError, match="pos_label='fraud'"):
        CAT.fit(train=train, sets=[valid], eval_metric=CAT.ours.ThresholdMetric("f1"))


def test_a_label_that_the_model_lacks_is_refused():
    train, valid = labelled(("ok", "fraud"))
    with pytest.raises(ValueError, match="'Fraud'"):
        fit(LGB, train=train, valid=valid, metric=LGB.ours.MCCMetric(pos_label="Fraud"))
    point = best_threshold(["bad", "good"], [1, 0], pos_label="bad")
    with pytest.raises(ValueError, match="'bad'"):
        LGB.ours.attach(plain_model(LGB, train), point)


@pytest.mark.parametrize("host", [XGB, LGB, CAT], ids=["xgboost", "lightgbm", "catboost"])
def test_the_advice_for_a_model_without_a_threshold_runs(host):
    words, _ = labelled(("fine", "fraud"))
    models = [(plain_model(host, TRAIN), TRAIN), (plain_model(host, class_cases.TRAIN), None)]
    models += [] if host is XGB else [(plain_model(host, words), words)]
    models += [] if host is CAT else [(host.train(rounds=3), TRAIN)]
    for model, part in models:
        x, y, *_ = part or class_cases.TRAIN
        with pytest.raises(ValueError, match="carries no threshold") as caught:
            host.ours.predict(model, x)
        code = str(caught.value).partition("now: ")[2]
        names = {"model": model, "X_valid": x, "y_valid": y, "xgboost": xgb}
        exec(code, vars(boostmetrics) | vars(host.ours) | names)
        assert (host.ours.predict(model, x) == y).mean() > 0.6
