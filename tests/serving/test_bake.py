"""A baked model makes our decisions through the host's own predict, its file, and ONNX."""

import functools
import math
import pickle
from dataclasses import replace

import catboost as cb
import lightgbm as lgb
import numpy as np
import pandas as pd
import pytest
import xgboost as xgb
from catboost_host import CAT
from checks import run_python
from hosts import LGB, TRAIN, VALID, XGB, fit, logger, logistic_loss, native_loss

from boostmetrics import OperatingPoint, best_threshold

# Few values, so that many rows tie with the threshold, and all of them exact in float32.
COARSE_TRAIN, COARSE = (p._replace(x=p.x.round().astype(np.float32)) for p in (TRAIN, VALID))
FOREST = {"boosting": "rf", "bagging_fraction": 0.5, "bagging_freq": 1}


def booster(host, rounds=12, patience=4, **params):
    sets = {"valid": COARSE}
    log = logger(host, patience)
    return host.train(log, train=COARSE_TRAIN, sets=sets, rounds=rounds, params=params)


def estimator(host, patience=4, **params):
    rows = {"train": COARSE_TRAIN, "valid": COARSE}
    return fit(host, logger(host, patience), **rows, **{"n_estimators": 12} | params)


def catboost(host, **params):
    return host.attached(train=COARSE_TRAIN, sets=[COARSE], **params)


def case(make, host, **params):
    name = "-".join([type(host).__name__, make.__name__, *params])
    return pytest.param(host, functools.partial(make, host, **params), id=name)


PLAIN = [
    case(booster, XGB),
    case(estimator, XGB),
    case(booster, LGB),
    case(estimator, LGB),
    case(catboost, CAT),
]
EXPORTABLE = [
    *PLAIN,
    case(booster, XGB, rounds=1, base_score=0.01, min_child_weight=0),
    case(booster, XGB, booster="dart", rate_drop=0.3),
    case(booster, XGB, objective=native_loss),
    case(estimator, XGB, objective="binary:logitraw"),
    case(estimator, XGB, objective=logistic_loss),
    case(estimator, XGB, scale_pos_weight=1000),
    case(booster, LGB, rounds=1),
    case(booster, LGB, objective="cross_entropy"),
    case(booster, LGB, objective=native_loss),
    case(estimator, LGB, objective=logistic_loss),
    case(booster, LGB, sigmoid=2 / 3),
    case(booster, LGB, boosting="dart", drop_rate=0.3),
    case(booster, LGB, **FOREST),
    case(catboost, CAT, iterations=1),
    case(catboost, CAT, boost_from_average=True),
    case(catboost, CAT, patience=None, model_shrink_rate=0.1),
]
OTHERS = [
    case(booster, XGB, num_parallel_tree=3, subsample=0.5),
    case(booster, XGB, objective="reg:logistic"),
    case(booster, XGB, booster="gblinear", max_depth=None),
    case(booster, LGB, linear_tree=True),
    case(estimator, LGB, pred_early_stop=True, pred_early_stop_freq=1, pred_early_stop_margin=0.5),
    case(catboost, CAT, patience=None, grow_policy="Lossguide"),
    case(catboost, CAT, loss_function="CrossEntropy"),
    case(catboost, CAT, loss_function="Focal:focal_alpha=0.5;focal_gamma=2"),
]


def own_labels(model, x):
    if isinstance(model, xgb.Booster):
        return model.predict(xgb.DMatrix(x)) > 0.5
    return model.predict(x) > 0.5 if isinstance(model, lgb.Booster) else model.predict(x)


def through_file(model, folder):
    path = str(folder / "model.json")
    if isinstance(model, lgb.Booster | lgb.LGBMModel):
        getattr(model, "booster_", model).save_model(path)
        return lgb.Booster(model_file=path)
    model.save_model(path)
    if isinstance(model, cb.CatBoost):
        return cb.CatBoostClassifier().load_model(path)
    return xgb.Booster(model_file=path)


def onnx_labels(model, x, folder):
    import onnxmltools
    import onnxruntime
    from onnxmltools.convert.common.data_types import FloatTensorType

    path = str(folder / "model.onnx")
    if isinstance(model, cb.CatBoost):
        model.save_model(path, format="onnx")
    else:
        is_xgboost = isinstance(model, xgb.Booster | xgb.XGBModel)
        convert = onnxmltools.convert_xgboost if is_xgboost else onnxmltools.convert_lightgbm
        types = [("features", FloatTensorType([None, x.shape[1]]))]
        onnxmltools.utils.save_model(convert(model, initial_types=types), path)
    return onnxruntime.InferenceSession(path).run(["label"], {"features": x})[0]


@pytest.mark.parametrize(("host", "make"), EXPORTABLE + OTHERS)
@pytest.mark.filterwarnings("ignore:Linear trees", "ignore:Cannot compute class probabilities")
def test_the_hosts_own_cut_makes_our_decisions(host, make, tmp_path):
    model = make()
    ours, before = host.ours.predict(model, COARSE.x), own_labels(model, COARSE.x)
    baked = host.ours.bake(model)
    assert type(baked) is type(model)
    assert 0 < ours.sum() < len(ours)
    for plain in baked, through_file(baked, tmp_path):
        np.testing.assert_array_equal(own_labels(plain, COARSE.x), ours)
    assert b"boostmetrics" not in pickle.dumps(baked)
    np.testing.assert_array_equal(own_labels(model, COARSE.x), before)
    np.testing.assert_array_equal(host.ours.predict(model, COARSE.x), ours)


@pytest.mark.tools
@pytest.mark.parametrize(("host", "make"), EXPORTABLE)
def test_onnx_makes_our_decisions(host, make, tmp_path):
    model = make()
    labels = onnx_labels(host.ours.bake(model), COARSE.x, tmp_path)
    np.testing.assert_array_equal(labels, host.ours.predict(model, COARSE.x))


@pytest.mark.tools
@pytest.mark.parametrize(("host", "make"), [PLAIN[1], *PLAIN[3:]])
def test_onnx_flags_every_row_if_the_threshold_does(host, make, tmp_path):
    model = make(**{"iterations" if host is CAT else "n_estimators": 1})
    lowest = float(model.predict_proba(COARSE.x)[:, 1].min())
    baked = host.ours.bake(host.ours.attach(model, OperatingPoint(lowest, 10, 90, 0, 0)))
    assert baked.predict(COARSE.x).all()
    assert onnx_labels(baked, COARSE.x, tmp_path).all()


@pytest.mark.parametrize(("host", "make"), [PLAIN[1], *PLAIN[3:]])
def test_margins_move_by_a_constant_that_puts_the_cut_in_mid_gap(host, make):
    model = make()
    before, after = (m.predict_proba(COARSE.x)[:, 1] for m in (model, host.ours.bake(model)))
    flagged = host.ours.predict(model, COARSE.x) == 1
    middle = (before[flagged].min() + before[~flagged].max()) / 2
    shift = np.log(before / (1 - before)) - np.log(after / (1 - after))
    np.testing.assert_allclose(shift, math.log(middle / (1 - middle)), atol=1e-4)


@pytest.mark.tools
def test_pickles_and_files_load_without_boostmetrics(tmp_path):
    models = {host: make() for host, make in (PLAIN[index].values for index in (1, 3, 4))}
    baked = [host.ours.bake(model) for host, model in models.items()]
    (tmp_path / "all.pickle").write_bytes(pickle.dumps((baked, COARSE.x)))
    baked[0].save_model(tmp_path / "model.ubj")
    baked[1].booster_.save_model(tmp_path / "model.txt")
    baked[2].save_model(str(tmp_path / "model.cbm"))
    server = """
import pickle, sys
sys.modules["boostmetrics"] = None
models, x = pickle.load(open("all.pickle", "rb"))
print([model.predict(x).tolist() for model in models])

import catboost, lightgbm, xgboost
scores = (
    xgboost.Booster(model_file="model.ubj").predict(xgboost.DMatrix(x)),
    lightgbm.Booster(model_file="model.txt").predict(x),
    catboost.CatBoostClassifier().load_model("model.cbm").predict_proba(x)[:, 1],
)
print([(each > 0.5).astype(int).tolist() for each in scores])
"""
    expected = [host.ours.predict(model, COARSE.x).tolist() for host, model in models.items()]
    assert run_python("-c", server, cwd=tmp_path).splitlines() == [str(expected)] * 2


def test_rounds_after_the_best_one_are_left_out(tmp_path):
    stopper = xgb.callback.EarlyStopping(rounds=4, metric_name="logloss")
    first = fit(XGB, logger(XGB), stopper, learning_rate=1)
    assert first.best_iteration + 1 < first.get_booster().num_boosted_rounds()
    second = LGB.train(logger(LGB, 4), keep_training_booster=True)
    assert second.best_iteration < second.current_iteration()
    for host, model in (XGB, first), (LGB, second):
        loaded = through_file(host.ours.bake(model), tmp_path)
        assert (own_labels(loaded, VALID.x) == host.ours.predict(model, VALID.x)).all()


@pytest.mark.parametrize("host", [XGB, LGB, CAT], ids=lambda host: type(host).__name__)
def test_categories_column_names_and_labels_are_kept(host):
    def as_frame(part):
        city = np.array(list("abcde"))[np.digitize(part.x[:, 0], [-1, 0, 1, 1.5])]
        frame = pd.DataFrame({"größe": part.x[:, 1], "city": pd.Categorical(city)})
        return part._replace(x=frame, y=part.y if host is XGB else np.array(["no", "yes"])[part.y])

    train, valid = as_frame(TRAIN), as_frame(VALID)
    if host is CAT:
        model = CAT.attached(train=train, sets=[valid])
    else:
        options = {"enable_categorical": True} if host is XGB else {}
        model = fit(host, logger(host, 3), train=train, valid=valid, **options)
    ours = host.ours.predict(model, valid.x)
    assert set(ours) == set(valid.y)
    np.testing.assert_array_equal(host.ours.bake(model).predict(valid.x), ours)


def test_catboosts_own_threshold_and_scale_do_not_get_in_the_way():
    model = CAT.fit()
    model.set_probability_threshold(0.9)
    model.set_scale_and_bias(0.5, 1.0)
    point = best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1])
    assert (
        CAT.ours.bake(CAT.ours.attach(model, point)).predict(VALID.x).sum() == point.tp + point.fp
    )


@pytest.mark.parametrize(
    ("host", "make"),
    [
        case(booster, XGB, objective="reg:squarederror"),
        case(booster, XGB, objective="binary:hinge"),
        case(booster, XGB, objective="multi:softprob", num_class=2),
        case(booster, LGB, objective="regression"),
        case(booster, LGB, objective="multiclass", num_class=2),
    ],
)
def test_an_objective_without_a_logistic_cut_is_refused(host, make):
    with pytest.raises(ValueError, match="cannot be baked: its objective is"):
        host.ours.bake(make())


def test_a_catboost_loss_without_a_logistic_cut_is_refused():
    model = CAT.fit(loss_function="MultiClass", eval_metric=None)
    CAT.ours.attach(model, best_threshold(VALID.y, model.predict_proba(VALID.x)[:, 1]))
    with pytest.raises(ValueError, match="cannot be baked: its objective is MultiClass"):
        CAT.ours.bake(model)


@pytest.mark.parametrize(("host", "regressor"), [(XGB, xgb.XGBRegressor), (LGB, lgb.LGBMRegressor)])
def test_a_regressor_is_refused(host, regressor):
    model = regressor(n_estimators=2, n_jobs=1).fit(TRAIN.x, TRAIN.y)
    host.ours.attach(model, best_threshold(VALID.y, model.predict(VALID.x)))
    with pytest.raises(ValueError, match="Regressor has no cut to move"):
        host.ours.bake(model)


@pytest.mark.parametrize("host", [XGB, LGB, CAT], ids=lambda host: type(host).__name__)
def test_an_offset_is_refused(host):
    train, valid = (p._replace(offset=np.nan_to_num(p.x[:, 3]) / 2) for p in (TRAIN, VALID))
    if host is CAT:
        model = CAT.attached(train=train, sets=[valid])
    else:
        model = host.train(logger(host), train=train, sets={"valid": valid}, rounds=3)
    with pytest.raises(ValueError, match=r"cannot be baked.*offset for each row"):
        host.ours.bake(model)


@pytest.mark.parametrize(("host", "make"), [PLAIN[1], *PLAIN[3:]])
def test_thresholds_with_little_or_no_room(host, make):
    model = make()
    point, ours = host.ours.operating_point(model), host.ours.predict(model, COARSE.x)

    def bake_at(other):
        return host.ours.bake(host.ours.attach(model, other))

    def with_gap(gap):
        return replace(point, safe_threshold=point.threshold * (1 - gap))

    with pytest.warns(UserWarning, match="knows no gap"):
        np.testing.assert_array_equal(bake_at(with_gap(0)).predict(COARSE.x), ours)
    with pytest.warns(UserWarning, match="added in float32"):
        bake_at(with_gap(2e-7 * (1 - point.threshold)))
    with pytest.raises(ValueError, match=r"cannot be baked.*lost in rounding"):
        bake_at(with_gap(2e-8 if host is XGB else 1.2e-16))
    with pytest.raises(ValueError, match=r"cannot be baked.*threshold of inf"):
        bake_at(OperatingPoint(math.inf, 0, 0, 10, 90))


def test_a_model_without_a_threshold_is_refused():
    for host, model in (XGB, XGB.train(rounds=1)), (LGB, LGB.train(rounds=1)), (CAT, CAT.fit()):
        with pytest.raises(ValueError, match="carries no threshold"):
            host.ours.bake(model)
