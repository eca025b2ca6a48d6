"""CatBoost's metric, logger and `attach`, in real trainings."""

import copy
import logging
import math
import pickle
import warnings

import catboost as cb
import class_cases
import numpy as np
import oracle
import pandas as pd
import pytest
from catboost_host import CAT
from checks import counts
from hosts import OTHER, TRAIN, VALID, WEIGHTED, Part
from sklearn.base import clone

from boostmetrics import Cost, FBeta, OperatingPoint, best_class_thresholds, best_threshold
from boostmetrics.catboost import (
    MCCMetric,
    ThresholdLogger,
    ThresholdMetric,
    attach,
    mcc_eval,
    operating_point,
    predict,
)

pytestmark = pytest.mark.filterwarnings("error::UserWarning")


def assert_promise(model, part=VALID, positive=1):
    point, flagged = operating_point(model), predict(model, CAT.dataset(part)) == positive
    assert oracle.confusion(part.y == positive, flagged, part.weights) == counts(point)
    assert point.mcc > 0
    return point


def with_cities(part):
    frame = pd.DataFrame(part.x[:, 1:], columns=list("abcde"))
    frame["city"] = np.nan_to_num(part.x[:, 0] * 5).astype(int).astype(str)
    return part._replace(x=frame, y=np.array(["fine", "fraud"])[part.y])


def with_baseline(part):
    return part._replace(offset=np.nan_to_num(part.x[:, 0]) / 2)


class StopAt:
    def __init__(self, iteration):
        self.iteration = iteration

    def after_iteration(self, info):
        return info.iteration < self.iteration


# The metric


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("MCC", {}),
        ("MCC", {"smooth": True}),
        ("MCC", {"max_flagged": 0.05, "prevalence": 0.02}),
        ("F1", {"objective": "f1"}),
        ("F0.5", {"objective": FBeta(0.5)}),
        ("balanced_accuracy", {"objective": "balanced_accuracy"}),
        ("recall", {"objective": "recall", "max_fpr": 0.05}),
        ("precision", {"objective": "precision", "min_recall": 0.3}),
        ("savings", {"objective": Cost(1, 8)}),
    ],
)
def test_the_metric_alone_is_logged_and_maximised(name, options, capfd):
    metric = ThresholdMetric(**options)
    whole = CAT.fit(sets=[WEIGHTED], eval_metric=metric, iterations=8, use_best_model=False)
    stages = whole.staged_predict(VALID.x, prediction_type="RawFormulaVal")
    weights = WEIGHTED.weights
    expected = [best_threshold(VALID.y, s, sample_weight=weights, **options).value for s in stages]
    assert whole.evals_result_["validation"][name] == pytest.approx(expected, abs=1e-12)
    assert whole.best_iteration_ == np.argmax(expected)
    assert capfd.readouterr() == ("", "")


def test_the_metric_in_cv_and_beside_catboosts_own_metrics():
    params = CAT.estimator(iterations=4, loss_function="Logloss").get_params() | {"verbose": None}
    table = cb.cv(CAT.dataset(TRAIN), params, fold_count=2, logging_level="Silent")
    assert (table["test-MCC-mean"] > 0.2).all()
    assert_promise(CAT.attached(custom_metric=["MCC", "AUC", "F1"]))


def test_a_metric_survives_copies():
    for metric in mcc_eval, ThresholdMetric("f1", max_fpr=0.1):
        for copied in pickle.loads(pickle.dumps(metric)), copy.deepcopy(metric):
            assert (type(copied), repr(copied)) == (type(metric), repr(metric))
    assert repr(mcc_eval) == "MCCMetric()"


def test_two_classes_under_a_multiclass_loss_are_refused():
    with pytest.raises(cb.CatBoostError, match="one score a row"):
        CAT.fit(loss_function="MultiClass")


@pytest.mark.parametrize(
    "params",
    [{"class_weights": [1, 5]}, {"scale_pos_weight": 5}, {"auto_class_weights": "Balanced"}],
)
@pytest.mark.parametrize("valid", [VALID, WEIGHTED], ids=["plain", "weighted"])
def test_class_weights_do_not_weight_the_validation_rows(params, valid):
    model = CAT.attached(sets=[OTHER, valid], **params)
    scores = model.predict_proba(valid.x)[:, 1]
    assert assert_promise(model, valid) == best_threshold(
        valid.y, scores, sample_weight=valid.weights
    )
    alone = CAT.fit(sets=[valid], **params)
    best = best_threshold(valid.y, alone.predict_proba(valid.x)[:, 1], sample_weight=valid.weights)
    assert alone.best_score_["validation"]["MCC"] == pytest.approx(best.mcc)


def test_class_weights_under_cv_are_removed_unless_the_rows_have_their_own():
    def values(part, **more):
        params = CAT.estimator(iterations=3, loss_function="Logloss", **more).get_params()
        options = {"fold_count": 2, "logging_level": "Silent"}
        return cb.cv(CAT.dataset(part), params | {"verbose": None}, **options)["test-MCC-mean"]

    # On reweighted classes, MCC would be near that of even ones: above 0.55.
    assert 0.2 < values(VALID, auto_class_weights="Balanced").max() < 0.5
    with pytest.warns(UserWarning, match="applied class weights to the held-out rows"):
        values(WEIGHTED, auto_class_weights="Balanced")


def test_a_catboost_model_with_the_metric_is_cloned():
    model = clone(CAT.estimator(eval_metric=CAT.ours.ThresholdMetric("f1"), iterations=3))
    assert "F1" in model.fit(TRAIN.x, TRAIN.y, eval_set=VALID[:2]).evals_result_["validation"]


def test_a_first_tree_without_effect_does_not_make_a_set_the_training_set():
    valid = OTHER._replace(y=TRAIN.y[: len(OTHER.y)])
    train = Part(TRAIN.x[: len(OTHER.y)], valid.y)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        CAT.fit(train=train, sets=[valid], iterations=3, depth=0)
    assert not [each for each in caught if "training" in str(each.message)]


# The logger


def test_each_rounds_threshold_is_that_of_predict_proba():
    log = CAT.logger()
    model = CAT.fit(log, sets=[OTHER, VALID], iterations=6, use_best_model=False)
    assert list(log.history) == ["learn", "validation_0", "validation_1"]
    for name, part in ("validation_0", OTHER), ("validation_1", VALID):
        for n_trees, point in enumerate(log.history[name], 1):
            expected = best_threshold(part.y, model.predict_proba(part.x, ntree_end=n_trees)[:, 1])
            assert point == expected
            assert point.safe_threshold == pytest.approx(expected.safe_threshold, rel=1e-12)


def test_it_stops_prints_and_cuts(capsys, caplog):
    log = ThresholdLogger(early_stopping_rounds=3)
    model = CAT.fit(log, iterations=200, use_best_model=False)
    values = [point.mcc for point in log.history["validation"]]
    best = int(np.argmax(values)) + 1
    assert model.tree_count_ == len(values) == best + 3
    assert attach(model, log) is model
    assert (model.tree_count_, log.best_n_rounds, assert_promise(model)) == (best, best, log.best)
    lines = capsys.readouterr().out.splitlines()
    assert len(lines) == best + 4
    assert lines[-1].startswith(f"kept round {best} of {best + 3}  validation: MCC")

    with caplog.at_level(logging.INFO):
        CAT.fit(ThresholdLogger(logger=logging.getLogger("job")), iterations=2)
    assert len(caplog.records) == 2


@pytest.mark.parametrize(
    "params",
    [
        {"use_best_model": True},
        {"use_best_model": True, "best_model_min_trees": 20},
        {"early_stopping_rounds": 2},
        {"early_stopping_rounds": 4, "metric_period": 5, "use_best_model": True},
        {"metric_period": 3},
        {"metric_period": 3, "use_best_model": True},
        {"boost_from_average": True},
        {"boosting_type": "Ordered"},
        {"grow_policy": "Lossguide"},
        {"grow_policy": "Depthwise"},
        {"loss_function": "CrossEntropy"},
        {"eval_metric": MCCMetric(smooth=True)},
    ],
    ids=str,
)
@pytest.mark.parametrize("patience", [None, 4])
def test_the_promise(params, patience):
    log = CAT.logger(patience)
    model = CAT.fit(log, sets=[OTHER, WEIGHTED], **{"use_best_model": False} | params)
    n_trees = model.tree_count_
    point = assert_promise(attach(model, log), WEIGHTED)
    if patience is None:
        assert model.tree_count_ == n_trees
    else:
        assert point == log.best
        assert model.tree_count_ == (n_trees if "grow_policy" in params else log.best_n_rounds)
    assert assert_promise(attach(model, log), WEIGHTED) == point


@pytest.mark.parametrize("earlier_rows", [TRAIN, OTHER], ids=["resumed", "merged"])
@pytest.mark.parametrize("least", [None, 1, 20, 40])
def test_a_continued_model_counts_its_earlier_rounds(earlier_rows, least):
    log, start = CAT.logger(), CAT.fit(train=earlier_rows, iterations=3, use_best_model=False)
    params = {"best_model_min_trees": least, "use_best_model": least is not None}
    model = CAT.fit(log, start=start, learning_rate=1, **params)
    assert_promise(attach(model, log))
    assert log.to_frame()["round"][0] == 4


def test_a_training_that_rescaled_its_trees_is_resumed():
    earlier = CAT.fit(iterations=3, model_shrink_rate=0.1, use_best_model=False)
    assert_promise(CAT.attached(start=earlier.copy()))
    assert_promise(CAT.attached(start=earlier))


def test_categories_and_text_labels():
    train, valid = with_cities(TRAIN), with_cities(VALID)
    model = CAT.attached(train=train, sets=[valid])
    assert_promise(model, valid, "fraud")
    labels = predict(model, valid.x)
    np.testing.assert_array_equal(predict(model, valid.x.iloc[0]), labels[:1])
    np.testing.assert_array_equal(predict(model, valid.x[[*"edcba", "city"]]), labels)
    swapped = CAT.attached(train=train, sets=[valid], class_names=["fraud", "fine"])
    assert_promise(swapped, valid, "fine")


def test_categories_that_the_metric_saw_otherwise_are_tuned_again():
    valid = with_cities(VALID)
    rows = {"train": with_cities(TRAIN), "sets": [valid], "iterations": 6}
    start = CAT.fit(**rows | {"train": with_cities(OTHER)})
    for options in {"start": start}, {"ctr_leaf_count_limit": 3}:
        assert_promise(CAT.attached(**options, **rows), valid, "fraud")


def test_rows_that_are_out_of_reach_warn_where_catboost_is_known_to_differ():
    rows = {"train": with_cities(TRAIN), "sets": [with_cities(VALID)], "iterations": 3}
    log = CAT.logger(dataset="learn")
    with pytest.warns(UserWarning, match="category statistics"):
        attach(CAT.fit(log, **rows), log)
    log = CAT.logger(2)
    model = CAT.fit(log, model_shrink_rate=0.1, use_best_model=True)
    with pytest.warns(UserWarning, match="rescaled its trees"):
        attach(model, pickle.loads(pickle.dumps(log)))


def test_a_baseline_is_needed_again_even_after_pickling_the_logger():
    valid, log = VALID._replace(offset=np.eye(1, 1000, 7)[0]), CAT.logger(3)  # In one row only.
    model = CAT.fit(log, train=with_baseline(TRAIN), sets=[valid])
    assert_promise(attach(model, pickle.loads(pickle.dumps(log))), valid)
    for data in VALID.x, CAT.dataset(VALID):
        with pytest.raises(ValueError, match=r"Pool\(X, baseline="):
            predict(model, data)


def test_the_loggers_round_outlasts_use_best_model_unless_the_user_sets_it():
    options = {"eval_metric": MCCMetric(smooth=True), "iterations": 20, "learning_rate": 0.5}
    log = CAT.logger(30)
    assert assert_promise(attach(CAT.fit(log, **options), log)) == log.best
    model = CAT.fit(log, use_best_model=True, **options)
    n_trees = model.tree_count_
    assert n_trees < log.best_n_rounds
    with pytest.warns(UserWarning, match=f"use_best_model unset.*keeps round {n_trees},"):
        attach(model, log)
    assert assert_promise(model) == log.history["validation"][n_trees - 1]


def test_keeping_the_loggers_round_leaves_the_automatic_learning_rate():
    plain, logged = (CAT.fit(*logs, learning_rate=None) for logs in ([], [CAT.logger(3)]))
    assert plain.learning_rate_ == logged.learning_rate_
    assert "best_model_min_trees" not in logged.get_params()


def test_a_model_with_too_few_splits_for_shrink_is_cut_too():
    log = CAT.logger(6)
    model = CAT.fit(
        log,
        eval_metric=MCCMetric(smooth=True),
        depth=1,
        rsm=0.05,
        iterations=200,
        use_best_model=False,
    )
    assert (model.get_tree_leaf_counts() > 1).sum() < log.best_n_rounds < model.tree_count_
    assert assert_promise(attach(model, log)) == log.best


@pytest.mark.parametrize("use_best_model", [None, False, True])
@pytest.mark.parametrize("boost_from_average", [False, True])
def test_a_model_whose_trees_were_rescaled_is_cut_and_tuned_again(
    use_best_model, boost_from_average
):
    log = CAT.logger(2)
    options = {"use_best_model": use_best_model, "boost_from_average": boost_from_average}
    model = attach(CAT.fit(log, model_shrink_rate=0.1, iterations=80, **options), log)
    assert (assert_promise(model), model.tree_count_) == (log.best, log.best_n_rounds)


@pytest.mark.parametrize("patience", [None, 20])
def test_a_stopper_of_the_users_gives_the_same_before_the_logger_and_after_it(patience):
    def outcome(order):
        log = CAT.logger(patience)
        model = attach(CAT.fit(*[StopAt(6), log][::order], use_best_model=False), log)
        return assert_promise(model), model.tree_count_, len(log.history["validation"])

    assert outcome(1) == outcome(-1)
    assert outcome(1)[-1] == 6


@pytest.mark.parametrize("n_before", [0, 2])
def test_a_last_round_that_metric_period_skipped(n_before):
    log, start = CAT.logger(), CAT.fit(iterations=2, use_best_model=False) if n_before else None
    model = CAT.fit(StopAt(6), log, start=start, metric_period=4, use_best_model=False)
    with pytest.warns(UserWarning, match=f"cut to round {n_before + 5}"):
        assert_promise(attach(model, log))


def test_a_skipped_round_of_a_model_that_cannot_be_cut_is_refused():
    log = CAT.logger()
    model = CAT.fit(StopAt(6), log, model_shrink_rate=0.1, use_best_model=False, metric_period=4)
    with pytest.raises(ValueError, match="no threshold for that round"):
        attach(model, pickle.loads(pickle.dumps(log)))  # A copy has no rows to tune on.


def test_another_set_can_be_watched():
    log = CAT.logger(3, dataset="validation_0")
    model = CAT.fit(log, sets=[VALID, *[OTHER] * 11], use_best_model=False)
    assert assert_promise(attach(model, log)) == log.best


def test_a_training_resumed_from_a_snapshot(tmp_path):
    files = {"allow_writing_files": True, "train_dir": str(tmp_path), "save_snapshot": True}
    CAT.fit(iterations=4, use_best_model=False, **files)
    log = CAT.logger()
    assert_promise(attach(CAT.fit(log, iterations=9, use_best_model=False, **files), log))
    assert list(log.to_frame()["round"].unique()) == [5, 6, 7, 8, 9]


def test_unmet_limits_flag_nothing():
    metric = MCCMetric(min_precision=0.99, min_recall=0.99)
    with pytest.warns(UserWarning, match="no threshold met the limits"):
        model = CAT.attached(eval_metric=metric)
    with pytest.warns(UserWarning, match="no threshold met the limits"):
        assert not predict(model, VALID.x).any()


def test_margins_whose_probabilities_are_all_one_stay_margins():
    train, valid = (p._replace(offset=np.nan_to_num(p.x[:, 0]) + 60) for p in (TRAIN, VALID))
    model = CAT.attached(train=train, sets=[valid], learning_rate=1e-3, iterations=2)
    assert assert_promise(model, valid).on_margins


@pytest.mark.parametrize("loss", ["RMSE", "Poisson"])
def test_a_regressor(loss):
    log, metric = CAT.logger(3), ThresholdMetric("balanced_accuracy")  # CatBoost refuses "MCC".
    model = cb.CatBoostRegressor(
        **CAT.estimator(loss_function=loss, eval_metric=metric).get_params()
    )
    model.fit(TRAIN.x, TRAIN.y, eval_set=(VALID.x, VALID.y), callbacks=[log])
    assert assert_promise(attach(model, log)).on_margins
    assert_promise(attach(model, best_threshold(VALID.y, model.predict(VALID.x))))


def test_a_training_inside_a_callback():
    class Inner:
        def after_iteration(self, info):
            if info.iteration == 2:
                CAT.fit(log, sets=[OTHER], iterations=140, depth=1)
            return True

    log = CAT.logger()
    assert_promise(attach(CAT.fit(Inner(), log, iterations=5), log))


def test_mistakes_name_their_fix():
    with pytest.raises(cb.CatBoostError, match="eval_metric=mcc_eval"):
        CAT.fit(CAT.logger(), eval_metric="MCC")
    with pytest.raises(cb.CatBoostError, match="no validation set"):
        CAT.fit(CAT.logger(), sets=[])
    log = CAT.logger()
    with pytest.raises(ValueError, match="seen no round"):
        attach(CAT.fit(iterations=2), log)
    first, second = CAT.fit(log, iterations=3), CAT.fit(log, iterations=3, depth=2)
    with pytest.raises(ValueError, match="not the one that made this model"):
        attach(first, log)
    with pytest.raises(ValueError, match=r"attach\(model, log\)"):
        predict(second, VALID.x)
    with pytest.raises(TypeError, match="Leave out margin"):
        attach(second, log, margin=True)
    with pytest.raises(ValueError, match="not fitted"):
        attach(CAT.estimator(), log)
    with pytest.raises(TypeError, match="CatBoost model"):
        operating_point("model.cbm")


# The model


@pytest.mark.parametrize("policy", ["SymmetricTree", "Lossguide"])
def test_the_threshold_survives_files_and_pickle(policy, tmp_path):
    valid = with_cities(VALID)
    model = CAT.attached(train=with_cities(TRAIN), sets=[valid], grow_policy=policy)
    copies = [pickle.loads(pickle.dumps(model)), copy.deepcopy(model)]
    for kind in "cbm", "json":
        model.save_model(str(tmp_path / kind), format=kind)
        copies.append(cb.CatBoostClassifier().load_model(str(tmp_path / kind), format=kind))
    for loaded in copies:
        assert assert_promise(loaded, valid, "fraud") == operating_point(model)


def test_a_changed_model_has_no_threshold():
    shorter, rescaled = CAT.attached(None), CAT.attached(None)
    longer = CAT.fit(start=shorter, iterations=2)
    shorter.shrink(3)
    rescaled.set_scale_and_bias(1.0, 0.5)
    for model in shorter, rescaled, longer, CAT.attached().fit(CAT.dataset(OTHER), eval_set=None):
        with pytest.raises(ValueError, match="threshold"):
            predict(model, VALID.x)


def test_a_point_is_attached_on_its_own_scale():
    model = CAT.fit()
    raw = model.predict(VALID.x, prediction_type="RawFormulaVal")
    assert_promise(attach(model, best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1])))
    negative = best_threshold(VALID.y, raw)
    with pytest.raises(ValueError, match="pass margin=True"):
        attach(model, negative)
    assert_promise(attach(model, negative, margin=True))
    between = OperatingPoint(0.5, 1, 1, 1, 1)
    assert (predict(attach(model, between, margin=True), VALID.x) == (raw >= 0.5)).all()
    assert not predict(attach(model, OperatingPoint(math.inf, 0, 0, 1, 1)), VALID.x).any()

    plain = cb.train(CAT.dataset(TRAIN), CAT.estimator(loss_function="Logloss").get_params())
    with pytest.raises(ValueError, match="margin=False or margin=True"):
        attach(plain, between)
    labels = predict(attach(plain, between, margin=False), VALID.x)
    np.testing.assert_array_equal(labels, plain.predict(VALID.x) >= 0)


def test_catboost_bakes_a_point_on_probabilities():
    model = CAT.fit()
    scores = model.predict_proba(VALID.x)[:, 1]
    point = best_threshold(VALID.y, scores)
    baked = CAT.ours.bake(CAT.ours.attach(model, point))
    assert (baked.predict(VALID.x) == point.predict(scores)).all()


def test_catboosts_plain_model_takes_a_point_of_three_classes():
    x, y = class_cases.TRAIN.x, class_cases.TRAIN.y % 3
    quiet = {"verbose": False, "allow_writing_files": False, "thread_count": 1}
    model = cb.CatBoost({"loss_function": "MultiClass", "iterations": 5} | quiet).fit(x, y)
    scores = model.predict(x, prediction_type="Probability")
    point = best_class_thresholds(y, scores)
    assert (CAT.ours.predict(CAT.ours.attach(model, point), x) == point.predict(scores)).all()


def test_catboost_allows_for_rounding_and_for_no_more():
    train, valid = (part._replace(offset=np.zeros(len(part.y))) for part in (TRAIN, VALID))
    model = CAT.attached(train=train, sets=[valid], iterations=9)
    point = CAT.ours.operating_point(model)
    ulp = np.finfo(float).eps * max(1, abs(np.log(point.threshold / (1 - point.threshold))))

    def n_flagged(lower_by):
        rows = CAT.dataset(valid._replace(offset=valid.offset - lower_by))
        return CAT.ours.predict(model, rows).sum()

    assert n_flagged(200 * ulp) == point.tp + point.fp > n_flagged(2000 * ulp)
