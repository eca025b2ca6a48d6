"""The promise under other stoppers, on margins, and for continued, sliced and odd models."""

import inspect
import warnings

import lightgbm as lgb
import numpy as np
import pytest
import xgboost as xgb
from hosts import (
    LGB,
    OTHER,
    TRAIN,
    VALID,
    XGB,
    assert_promise,
    both_hosts,
    fit,
    logger,
    logistic_loss,
    native_loss,
)

from boostmetrics import eval_mcc

XGB_DART = {"booster": "dart", "rate_drop": 0.3}


def with_offset(part):
    return part._replace(offset=np.nan_to_num(part.x[:, 3] + part.x[:, 0]) / 2 - 1)


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("save_best", [True, False])
@pytest.mark.parametrize("patience", [None, 2, 50])
@pytest.mark.parametrize(("metric", "maximize"), [("MCC", True), ("logloss", False), ("auc", True)])
def test_xgboost_stopper(metric, maximize, patience, save_best, ours_first):
    log, results = logger(XGB, patience), {}
    theirs = xgb.callback.EarlyStopping(
        rounds=4, metric_name=metric, maximize=maximize, save_best=save_best
    )
    callbacks = (log, theirs) if ours_first else (theirs, log)
    params = {"eval_metric": ["logloss", "auc"]}
    model = XGB.train(*callbacks, rounds=200, params=params, evals_result=results)
    points = log.history["valid"]
    assert len(points) == len(results["valid"]["MCC"]) < 200
    assert assert_promise(XGB, model) == points[model.best_iteration]
    if patience:
        assert model.num_boosted_rounds() == log.best_n_rounds
    else:
        assert model.num_boosted_rounds() == len(points) - 4 * save_best


def test_an_xgboost_estimator_and_its_booster_predict_at_the_stoppers_round():
    log = logger(XGB)
    model = fit(XGB, log, xgb.callback.EarlyStopping(rounds=4, metric_name="logloss"))
    points = log.history["validation_0"]
    assert assert_promise(XGB, model) == points[model.best_iteration] != points[-1]
    assert assert_promise(XGB, model.get_booster()) == points[model.best_iteration]


def test_xgboost_stops_on_the_metric_alone():
    results = {}
    model = XGB.train(rounds=200, early_stopping_rounds=5, maximize=True, evals_result=results)
    assert model.best_iteration == np.argmax(results["valid"]["MCC"]) > 0


@pytest.mark.parametrize("ours_first", [True, False])
@pytest.mark.parametrize("keep", [True, False])
@pytest.mark.parametrize("patience", [None, 2, 50])
@pytest.mark.parametrize("metric", ["None", "binary_logloss", "auc"])
def test_lightgbm_stopper(metric, patience, keep, ours_first):
    log, results = logger(LGB, patience), {}
    theirs = lgb.early_stopping(4, first_metric_only=True, verbose=False)
    callbacks = LGB.recorder(results), *((log, theirs) if ours_first else (theirs, log))
    model = LGB.train(*callbacks, rounds=200, params={"metric": metric}, keep_training_booster=keep)
    points = log.history["valid"]
    assert len(points) == len(results["valid"]["MCC"]) < 200
    assert assert_promise(LGB, model) == points[model.best_iteration - 1]
    assert model.best_score["valid"]["MCC"] == points[model.best_iteration - 1].mcc
    if metric == "None":
        assert model.best_iteration == log.best_n_rounds


def test_lightgbm_knows_its_training_set_by_any_name():
    log = logger(LGB, 5)
    with pytest.raises(ValueError, match="only the training set"):
        LGB.train(log, sets={"fit": TRAIN})


@both_hosts
def test_custom_objective(host):
    log = logger(host, 5)
    model = host.train(log, params={"objective": native_loss})
    assert assert_promise(host, model).threshold in host.scores(model, VALID.x, margin=True)


def squared_loss(labels, margins):
    """Pulls every margin towards 0.4 or 0.6, where it looks like a probability."""
    return margins - (0.4 + 0.2 * labels), np.ones_like(margins)


def test_xgboost_margins_that_look_like_probabilities(tmp_path):
    params = {"objective": lambda margins, rows: squared_loss(rows.get_label(), margins)}
    booster = XGB.train(logger(XGB, 5), params=params)
    fit(XGB, logger(XGB, 5), objective=squared_loss).save_model(tmp_path / "model.json")
    for model in booster, xgb.Booster(model_file=tmp_path / "model.json"):
        margins = XGB.scores(model, VALID.x, margin=True)
        assert 0 < margins.min() < margins.max() < 1
        assert_promise(XGB, model)


@pytest.mark.skipif("feval" not in inspect.signature(xgb.train).parameters, reason="XGBoost 2 only")
@pytest.mark.filterwarnings("ignore:`feval` is deprecated")
def test_xgboost_feval():
    model = XGB.train(logger(XGB, 5), metric=None, feval=XGB.ours.mcc_eval)
    assert assert_promise(XGB, model).threshold in XGB.scores(model, VALID.x, margin=True)
    results, stop = {}, {"early_stopping_rounds": 5, "maximize": True}
    alone = XGB.train(metric=None, feval=XGB.ours.mcc_eval, evals_result=results, **stop)
    assert alone.best_iteration == np.argmax(results["valid"]["MCC"])


@pytest.mark.parametrize("patience", [None, 3, 100])
@pytest.mark.parametrize(
    ("host", "params"),
    [
        (XGB, {"objective": "binary:logitraw"}),
        (XGB, {"objective": "reg:squarederror"}),
        (XGB, {"num_parallel_tree": 3, "subsample": 0.5}),
        (XGB, XGB_DART),
        (XGB, {"booster": "dart", "one_drop": 1}),
        (XGB, {"rate_drop": 0.3}),
        (XGB, {"booster": "gblinear", "eta": 0.5}),
        (LGB, {"objective": "cross_entropy"}),
        (LGB, {"objective": "regression"}),
        (LGB, {"boosting": "dart", "drop_rate": 0.3}),
        (LGB, {"boost": "dart", "objective": native_loss}),
        (LGB, {"boosting": "rf", "bagging_fraction": 0.5, "bagging_freq": 1}),
        (LGB, {"sigmoid": 2 / 3}),
        (LGB, {"min_gain_to_split": 25, "bagging_fraction": 0.5, "bagging_freq": 1}),
    ],
)
@pytest.mark.filterwarnings("ignore:(?s).*are not used")
def test_kinds_of_model(host, params, patience):
    for seed, part in enumerate([VALID, OTHER] * 2):
        log = logger(host, patience)
        model = host.train(log, rounds=25, sets={"valid": part}, params={**params, "seed": seed})
        assert assert_promise(host, model, part) == (
            log.best if patience else log.history["valid"][-1]
        )


@pytest.mark.parametrize(
    "params",
    [
        {"objective": "binary:logitraw"},
        {"objective": "binary:hinge"},
        {"objective": "multi:softprob", "num_class": 2},
        {"booster": "gblinear", "max_depth": None},
        {"booster": "gblinear", "max_depth": None, "early_stopping_rounds": 3},
        {"num_parallel_tree": 2},
        {"missing": 0.0},
    ],
)
@pytest.mark.filterwarnings("ignore:.*lowest MCC for the best")
def test_kinds_of_xgboost_estimator(params):
    train, valid = (part._replace(x=np.nan_to_num(part.x)) for part in (TRAIN, VALID))
    log = logger(XGB, None if "early_stopping_rounds" in params else 5)
    assert_promise(XGB, fit(XGB, log, train=train, valid=valid, **params), valid)


def test_xgboost_quantile_matrices():
    train = xgb.QuantileDMatrix(TRAIN.x, TRAIN.y)
    valid = xgb.QuantileDMatrix(VALID.x, VALID.y, ref=train)
    model = XGB.train(logger(XGB, 5), train=train, sets={"valid": valid})
    assert assert_promise(XGB, model) == assert_promise(XGB, model, data=valid)


@both_hosts
@pytest.mark.parametrize("way", ["train", "custom objective", "estimator"])
def test_offsets_must_come_with_the_new_rows(host, way):
    train, valid = with_offset(TRAIN), with_offset(VALID)
    if way == "estimator":
        model = fit(host, logger(host, 5), valid=valid)
    else:
        params = {"objective": native_loss} if way == "custom objective" else {"sigmoid": 1 / 3}
        params = {} if host is XGB and way == "train" else params
        model = host.train(logger(host, 5), train=train, sets={"valid": valid}, params=params)
    assert_promise(host, model, data=host.dataset(valid))
    with pytest.raises(
        ValueError, match=r"included an? (base_margin|init_score), and data has none"
    ):
        host.ours.predict(model, VALID.x)


def test_lightgbm_refuses_an_offset_that_it_could_not_apply():
    with pytest.raises(ValueError, match=r"init_score cannot be applied.*poisson"):
        LGB.train(logger(LGB), sets={"valid": with_offset(VALID)}, params={"objective": "poisson"})


@both_hosts
@pytest.mark.parametrize("patience", [None, 4])
def test_continued_training(host, patience):
    first = host.train(logger(host, 1), rounds=3)
    log, start = logger(host, patience), host.n_rounds(first)
    model = host.train(log, sets={"other": OTHER}, start=first, rounds=20)
    points = log.history["other"]
    assert log.best_n_rounds == start + np.argmax([point.mcc for point in points]) + 1
    assert host.n_rounds(model) == (log.best_n_rounds if patience else start + 20)
    assert assert_promise(host, model, OTHER) == points[host.n_rounds(model) - start - 1]
    assert log.to_frame()["round"].iloc[0] == start + 1
    assert_promise(host, first)


def test_a_continued_xgboost_estimator_forgets_its_old_best_round():
    first, log = fit(XGB, logger(XGB, 2)), logger(XGB)
    model, arguments = XGB.estimator(log, n_estimators=5)
    with warnings.catch_warnings():
        warnings.simplefilter("error")  # The same rows give the same bins, so the counts hold.
        model.fit(TRAIN.x, TRAIN.y, xgb_model=first, **arguments(VALID))
    assert assert_promise(XGB, model) == log.history["validation_0"][-1]


@both_hosts
def test_continuing_without_the_logger_leaves_no_threshold(host):
    model = host.train(rounds=2, start=host.train(logger(host), rounds=5))
    with pytest.raises(ValueError, match=r"only for rounds 1 to 5|carries no threshold"):
        host.ours.predict(model, VALID.x)


def test_xgboost_slices():
    log = logger(XGB)
    model = XGB.train(log, rounds=12)
    assert assert_promise(XGB, model[:5]) == log.history["valid"][4]
    regrown = XGB.train(rounds=3, start=model[:5], params={"eta": 0.1})
    dart = XGB.train(logger(XGB), rounds=12, params=XGB_DART)
    for other in model[1:6], model[::2], model[3], regrown, dart[:5]:
        with pytest.raises(ValueError, match="not those that its threshold was tuned on"):
            XGB.ours.operating_point(other)


def test_a_continued_model_cut_back_below_its_points():
    model = XGB.train(logger(XGB, 2), start=XGB.train(rounds=4))
    with pytest.raises(ValueError, match=r"predicts with 3 rounds.*only for rounds 5 to"):
        XGB.ours.operating_point(model[:3])


def test_xgboost_dart_estimator_under_the_hosts_stopper_is_refused_at_once():
    log = logger(XGB)
    with pytest.raises(ValueError, match="DART estimator"):
        fit(XGB, log, early_stopping_rounds=10, **XGB_DART)
    assert len(log.history["validation_0"]) <= 2


def test_lightgbm_models_changed_in_place():
    log = logger(LGB)
    model = LGB.train(log, rounds=12, keep_training_booster=True)
    model.rollback_one_iter()
    assert assert_promise(LGB, model) == log.history["valid"][10]
    model.best_iteration = 4
    assert assert_promise(LGB, model) == log.history["valid"][3]
    model.model_from_string(model.model_to_string(start_iteration=2, num_iteration=4))
    with pytest.raises(ValueError, match="not those that its threshold was tuned on"):
        LGB.ours.operating_point(model)


def test_lightgbm_dataset_without_rows():
    model = LGB.train(logger(LGB), rounds=2)
    with pytest.raises(ValueError, match="freed its rows"):
        LGB.ours.predict(model, LGB.dataset(VALID).construct())


def test_xgboost_multi_label_and_softmax_are_refused():
    two_labels = TRAIN._replace(y=np.c_[TRAIN.y, 1 - TRAIN.y])
    with pytest.raises(ValueError, match="multi-label"):
        XGB.train(train=two_labels, sets={"valid": two_labels})
    with pytest.raises(ValueError, match="multi:softprob"):
        XGB.train(logger(XGB), params={"objective": "multi:softmax", "num_class": 3})


def test_two_columns_of_margins_are_refused():
    with pytest.raises(ValueError, match="two columns that are not probabilities"):
        XGB.ours.mcc_eval(np.array([0, 1]), np.array([[0.5, 2.0], [-1.0, 1.0]]))


def test_lightgbm_on_several_machines_is_refused():
    # Without a list of machines, LightGBM opens no socket.
    with pytest.raises(ValueError, match=r"several machines.*no way to combine"):
        LGB.train(logger(LGB, 5), params={"num_machines": 2})


def test_xgboost_minimising_mcc_is_pointed_out():
    with pytest.warns(UserWarning, match="lowest MCC for the best"):
        XGB.train(logger(XGB), early_stopping_rounds=5, maximize=False)


@pytest.mark.parametrize(("host", "other"), [(XGB, LGB), (LGB, XGB)])
def test_the_wrong_metric_is_named(host, other):
    with pytest.raises(TypeError, match=f"Import it from {host.ours.__name__}"):
        host.train(metric=other.ours.mcc_eval)
    with pytest.raises(ValueError, match="whichever is training"):
        host.train(metric=eval_mcc)


def test_lightgbm_linear_trees_hold_on_float32_and_say_so():
    train, valid = (p._replace(x=(p.x / 10 + 40.7).astype(np.float32)) for p in (TRAIN, VALID))
    for rounds in range(2, 10):
        with pytest.warns(UserWarning, match="float32"):
            model = LGB.train(
                logger(LGB),
                rounds=rounds,
                train=train,
                sets={"valid": valid},
                params={"linear_tree": True},
            )
        assert_promise(LGB, model, valid)


def test_xgboost_estimator_whose_metric_applies_the_sigmoid():
    def MCC(labels, margins):
        return XGB.ours.mcc_eval(labels, 1 / (1 + np.exp(-margins)))

    def fitted(**params):
        model, arguments = XGB.estimator(logger(XGB, 5), objective=logistic_loss, **params)
        return model.set_params(eval_metric=MCC).fit(TRAIN.x, TRAIN.y, **arguments(VALID))

    for params in {}, {"num_parallel_tree": 2}:
        with pytest.raises(ValueError, match="other scores than the model predicts"):
            fitted(**params)
