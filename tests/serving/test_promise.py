"""Where a metric's scores are not the model's: each case is right, or refused, or warned of."""

import warnings

import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from hosts import (
    LGB,
    OTHER,
    TRAIN,
    VALID,
    XGB,
    Part,
    assert_promise,
    both_hosts,
    fit,
    logger,
    native_loss,
)

from boostmetrics import best_threshold

pytestmark = pytest.mark.filterwarnings(
    "error::UserWarning:test_promise", "error::UserWarning:hosts"
)

BAGGING = {"bagging_fraction": 0.5, "bagging_freq": 1}
FOREST, DART = {"boosting": "rf", **BAGGING}, {"boosting": "dart", "drop_rate": 0.3}
stores_categories = pytest.mark.skipif(
    not hasattr(xgb.Booster, "get_categories"), reason="XGBoost 3.1 and newer"
)


def with_city(part, present="abcde", levels=None):
    """The first column as a category, in the rows that have one of the `present` levels."""
    city = np.array(list("abcde"))[np.digitize(np.nan_to_num(part.x[:, 0]), [-1, 0, 1, 1.5])]
    keep = np.isin(city, list(present))
    columns = {"p": part.x[keep, 1], "q": part.x[keep, 2]}
    return Part(pd.DataFrame({**columns, "city": pd.Categorical(city[keep], levels)}), part.y[keep])


def quantile(part, **options):
    return xgb.QuantileDMatrix(part.x, part.y, enable_categorical=True, **options)


@stores_categories
@pytest.mark.parametrize("stopper", ["ours", "save_best"])
def test_xgboost_keeps_its_categories_when_cut(stopper):
    train, valid = with_city(TRAIN), with_city(VALID, "bcde")
    theirs = xgb.callback.EarlyStopping(rounds=3, metric_name="MCC", maximize=True, save_best=True)
    callbacks = [logger(XGB, 3)] if stopper == "ours" else [theirs, logger(XGB)]
    model = fit(XGB, *callbacks, train=train, valid=valid, enable_categorical=True)
    assert model.get_booster().num_boosted_rounds() < 40
    assert_promise(XGB, model, valid)


@stores_categories
def test_a_slice_of_the_users_is_right_or_warns():
    valid = with_city(VALID, "bcde")
    model = fit(XGB, logger(XGB), train=with_city(TRAIN), valid=valid, enable_categorical=True)
    part = model.get_booster()[:5]
    if part.get_categories().empty():
        with pytest.warns(UserWarning, match="slice forgets the training's categories"):
            XGB.ours.predict(part, valid.x)
    else:
        assert_promise(XGB, part, valid)


def test_a_category_passed_as_plain_numbers_warns():
    train, valid = with_city(TRAIN), with_city(VALID)
    model = fit(XGB, logger(XGB, 3), train=train, valid=valid, enable_categorical=True)
    with pytest.warns(UserWarning, match="reads those as the categories' codes"):
        XGB.ours.predict(model, valid.x.assign(city=valid.x["city"].cat.codes))


@pytest.mark.parametrize("cause", ["other rows", "approx", "exact"])
def test_bins_that_the_trees_split_inside_warn(cause):
    if cause == "other rows":
        options = {"train": quantile(TRAIN), "start": XGB.train(train=OTHER, rounds=5)}
    else:
        options = {"train": XGB.dataset(TRAIN), "params": {"tree_method": cause}}
    sets = {"valid": quantile(VALID, ref=options["train"])}
    with pytest.warns(UserWarning, match="QuantileDMatrix.*splits inside.*plain DMatrix"):
        XGB.train(logger(XGB), rounds=5, sets=sets, **options)
    assert_promise(XGB, XGB.train(logger(XGB), rounds=5, **options))


def test_a_model_continued_on_the_same_bins_does_not_warn():
    train = quantile(TRAIN)
    options = {"train": train, "sets": {"valid": quantile(VALID, ref=train)}, "rounds": 5}
    assert_promise(XGB, XGB.train(logger(XGB), start=XGB.train(**options), **options))


def test_an_estimator_continued_on_other_bins_is_tuned_again():
    log = logger(XGB)
    model, arguments = XGB.estimator(log, n_estimators=5)
    model.fit(TRAIN.x, TRAIN.y, xgb_model=XGB.train(train=OTHER, rounds=10), **arguments(VALID))
    point = assert_promise(XGB, model)
    assert point == log.history["validation_0"][-1]
    assert point == best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1])
    assert point.mcc != pytest.approx(model.evals_result()["validation_0"]["MCC"][-1], abs=1e-5)


@stores_categories
@pytest.mark.parametrize("patience", [None, 2])
def test_a_last_level_that_training_never_saw(patience):
    train, valid = with_city(TRAIN, "abcd", list("abcde")), with_city(VALID)
    options = {"enable_categorical": True, "early_stopping_rounds": patience}
    assert_promise(XGB, fit(XGB, logger(XGB), train=train, valid=valid, **options), valid)


@stores_categories
def test_bins_that_lack_a_last_level_warn():
    train, valid = with_city(TRAIN, "abcd", list("abcde")), with_city(VALID)
    dtrain = quantile(train)
    with pytest.warns(UserWarning, match="lack a categorical column's last level"):
        XGB.train(logger(XGB), rounds=2, train=dtrain, sets={"v": quantile(valid, ref=dtrain)})


def test_a_rare_last_level_that_training_saw_does_not_warn():
    train, valid = with_city(TRAIN), with_city(VALID)
    rare = (train.x["city"] != "e") | (np.arange(len(train.y)) < 30)
    train = Part(train.x[rare], train.y[rare])
    assert 0 < (train.x["city"] == "e").sum() < 5
    assert_promise(
        XGB, fit(XGB, logger(XGB), train=train, valid=valid, enable_categorical=True), valid
    )


@pytest.mark.parametrize("stopper", ["none", "ours", "theirs"])
@pytest.mark.parametrize("as_estimator", [False, True])
def test_linear_trees_are_tuned_again_on_the_models_predictions(stopper, as_estimator):
    train, valid = (part._replace(x=part.x + 1e7) for part in (TRAIN, VALID))
    log, results = logger(LGB, 2 if stopper == "ours" else None), {}
    callbacks = [log, LGB.recorder(results)]
    callbacks += [lgb.early_stopping(2, verbose=False)] * (stopper == "theirs")
    if as_estimator:
        model = fit(LGB, *callbacks, train=train, valid=valid, linear_tree=True)
    else:
        rows = [lgb.Dataset(part.x, part.y, free_raw_data=False) for part in (train, valid)]
        options = {"feval": LGB.ours.mcc_eval, "callbacks": callbacks}
        model = lgb.train(LGB.params({"linear_tree": True}), rows[0], 40, rows[1:], **options)
    point = assert_promise(LGB, model, valid)
    assert point in log.history["valid_0"]
    assert point.mcc not in results["valid_0"]["MCC"]


def test_a_base_margin_is_noticed_in_any_estimator():
    valid = VALID._replace(offset=np.nan_to_num(VALID.x[:, 0]))
    model = fit(XGB, logger(XGB), valid=valid, num_parallel_tree=2, n_estimators=5)
    assert_promise(XGB, model, data=XGB.dataset(valid))
    with pytest.raises(ValueError, match="included a base_margin"):
        XGB.ours.predict(model, VALID.x)


def test_hinge_scores_that_equal_a_leafs_margin_are_not_margins():
    params = {"objective": "binary:hinge", "base_score": 0, "reg_alpha": 1e9, "n_estimators": 1}
    with pytest.warns(UserWarning, match="scores are constant"):
        assert not XGB.ours.operating_point(fit(XGB, logger(XGB), **params)).on_margins


def test_xgboost_scores_above_one_need_not_be_margins():
    model = fit(XGB, logger(XGB), objective="count:poisson", n_estimators=80, learning_rate=1)
    assert XGB.scores(model.get_booster(), VALID.x).max() > 1
    assert not assert_promise(XGB, model).on_margins


@pytest.mark.parametrize(
    ("params", "cause"),
    [
        ({**DART, **BAGGING, "min_gain_to_split": 8}, "DART found no split"),
        ({**FOREST, "min_gain_to_split": 30, "feature_fraction": 0.6}, "forest found no split"),
    ],
    ids=["dart", "rf"],
)
def test_a_lightgbm_round_without_a_split(params, cause):
    params = {**params, "seed": 3}
    with pytest.raises(ValueError, match=f"{cause}.*Lower min_gain_to_split"):
        LGB.train(logger(LGB), rounds=200, params=params)
    # A logger that keeps the best round has a model from before the harm.
    log = logger(LGB, 200)
    with pytest.warns(UserWarning, match=f"ends at its best round so far.*{cause}"):
        model = LGB.train(log, rounds=200, params=params)
    assert assert_promise(LGB, model) == log.best


def test_dart_with_a_custom_objective_cannot_evaluate_its_training_set():
    params, sets = {**DART, "objective": native_loss}, {"train": TRAIN, "valid": VALID}
    with pytest.raises(ValueError, match="Take the training set out"):
        LGB.train(logger(LGB), params=params, sets=sets)


@pytest.mark.parametrize("params", [{"sigmoid": 1 / 3}, {"objective": "regression"}])
def test_a_forest_predicts_from_the_mean_of_its_trees(params):
    assert_promise(LGB, LGB.train(logger(LGB), rounds=10, params=FOREST | params))


@pytest.mark.parametrize(
    "params", [DART | {"learning_rate": 1e-13}, FOREST | {"max_delta_step": 1e-11}]
)
def test_tiny_leaves_flag_no_extra_rows(params):
    params = {**params, "boost_from_average": False, "num_leaves": 4}
    model = LGB.train(logger(LGB), rounds=8, params=params)
    point = assert_promise(LGB, model)
    assert 0 < point.threshold - point.safe_threshold < 1e-12 * point.threshold


@both_hosts
def test_predict_allows_for_rounding_but_never_passes_the_midpoint(host):
    model = host.train(logger(host), rounds=10)
    point, scores = host.ours.operating_point(model), host.scores(model, VALID.x)
    row, step = VALID.x[scores == point.threshold], np.spacing(scores.dtype.type(point.threshold))

    def is_flagged(steps_above, steps_to_midpoint):
        threshold = point.threshold + steps_above * float(step)
        safe = threshold - steps_to_midpoint * float(step)
        host.ours.attach(model, type(point)(threshold, 1, 1, 1, 1, safe_threshold=safe))
        return bool(host.ours.predict(model, row).all())

    assert is_flagged(3, 1000)
    assert not is_flagged(3, 2)
    assert not is_flagged(100, 1000)


def test_an_estimators_pred_early_stop_is_left_out():
    early = {"pred_early_stop": True, "pred_early_stop_freq": 2, "pred_early_stop_margin": 1}
    model = fit(LGB, logger(LGB), **early)
    point = assert_promise(LGB, model)
    assert point.predict(model.predict_proba(VALID.x)[:, 1]).sum() != point.tp + point.fp


def test_lightgbm_checks_a_frames_columns():
    names = ["a", "b c", "d", "e", "f", "g"]
    train, valid = (p._replace(x=pd.DataFrame(p.x, columns=names)) for p in (TRAIN, VALID))
    model = LGB.train(logger(LGB), rounds=3, train=train, sets={"valid": valid})
    for same in valid.x, VALID.x, pd.DataFrame(VALID.x):
        assert_promise(LGB, model, data=same)
    with pytest.raises(ValueError, match="training's columns, in their order"):
        LGB.ours.predict(model, valid.x[names[::-1]])
    with pytest.warns(UserWarning, match="taken by position"):
        LGB.ours.predict(model, valid.x.add_prefix("other"))
    assert_promise(LGB, LGB.train(logger(LGB), rounds=3), data=valid.x)


def test_xgboost_recounts_rows_that_are_still_at_hand():
    valid = xgb.DMatrix(VALID.x, VALID.y)

    class Shift(xgb.callback.TrainingCallback):
        def after_training(self, model):
            valid.set_base_margin(np.full(len(VALID.y), 3.0))
            return model

    shift = Shift()

    class Late(XGB.ours.ThresholdLogger):  # Older releases call callbacks in any order.
        def after_training(self, model):
            return super().after_training(shift.after_training(model))

    model = XGB.train(Late(period=0), rounds=3, sets={"valid": valid})
    assert XGB.ours.operating_point(model) == best_threshold(VALID.y, model.predict(valid))


@both_hosts
@pytest.mark.parametrize("as_estimator", [False, True])
def test_a_limit_on_the_commoner_class_warns_once(host, as_estimator):
    def limit_warnings(flip, *metrics):
        train, valid = (part._replace(y=part.y ^ flip) for part in (TRAIN, VALID))
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            if as_estimator:
                fit(host, logger(host), train=train, valid=valid, metric=metrics[0], n_estimators=3)
            else:
                sets = {"valid": valid}
                host.train(logger(host), rounds=3, train=train, sets=sets, metric=metrics[0])
        return sum("is the commoner one" in str(each.message) for each in caught)

    limited = host.ours.MCCMetric(min_recall=0.5)
    assert [limit_warnings(1, limited), limit_warnings(1, limited)] == [1, 1]
    assert [limit_warnings(0, limited), limit_warnings(1, host.ours.mcc_eval)] == [0, 0]
    by_objective = [host.ours.ThresholdMetric(name) for name in ("f1", "balanced_accuracy")]
    assert [limit_warnings(1, metric) for metric in by_objective] == [1, 0]


def test_an_xgboost_estimator_logs_a_metric_under_the_name_it_is_given():
    metric, log = XGB.ours.MCCMetric(), logger(XGB)
    metric.__name__ = "mine"
    model = fit(XGB, log, metric=metric, n_estimators=3)
    assert "mine" in model.evals_result()["validation_0"]
    assert_promise(XGB, model)


@both_hosts
def test_the_metric_used_as_a_scorer_says_so(host):
    with pytest.raises(TypeError, match=r"called as a scikit-learn scorer.*threshold_scorer"):
        host.ours.mcc_eval(host.estimator()[0], TRAIN.x, TRAIN.y)


@pytest.mark.filterwarnings("ignore:y_true has only one class")
def test_xgboost_ranker_says_so():
    model = xgb.XGBRanker(n_estimators=2, eval_metric=XGB.ours.mcc_eval, callbacks=[logger(XGB)])
    sets = {"eval_set": [VALID[:2]], "eval_group": [[100] * 10], "verbose": False}
    with pytest.raises(ValueError, match="XGBRanker measures each query group apart"):
        model.fit(TRAIN.x, TRAIN.y, group=[100] * 15, **sets)


def test_xgboost_weights_by_group_say_so():
    train, valid = (
        xgb.DMatrix(*part[:2], group=[100] * n, weight=np.ones(n))
        for part, n in ((TRAIN, 15), (VALID, 10))
    )
    with pytest.raises(ValueError, match="10 weights, as when there is one for each query group"):
        XGB.train(train=train, sets={"valid": valid}, params={"objective": "rank:pairwise"})


@pytest.mark.filterwarnings("ignore:(?s).*manually specified the `updater`")
def test_xgboost_updating_trees():
    params = {"process_type": "update", "updater": "refresh"}
    options = {"rounds": 5, "train": OTHER, "params": params, "start": XGB.train(rounds=8)}
    for patience in None, 1:
        assert_promise(XGB, XGB.train(logger(XGB, patience), **options))
    assert_promise(XGB, XGB.train(logger(XGB), early_stopping_rounds=1, maximize=True, **options))
