"""`XGBClassifier` and `LGBMClassifier`."""

import numpy as np
import pandas as pd
import pytest
from hosts import (
    LGB,
    OTHER,
    TRAIN,
    VALID,
    WEIGHTED,
    assert_promise,
    both_hosts,
    fit,
    logger,
    logistic_loss,
)
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV


@both_hosts
@pytest.mark.parametrize("part", [VALID, WEIGHTED], ids=["plain", "weighted"])
def test_fit_twice(host, part):
    log = logger(host, 5)
    model, arguments = host.estimator(log)
    for rows in OTHER, part:
        model.fit(TRAIN.x, TRAIN.y, **arguments(rows))
        assert assert_promise(host, model, rows) == log.best
        own_scores = model.predict_proba(rows.x)[:, 1]
        assert (log.best.predict(own_scores) == host.ours.predict(model, rows.x)).all()


@both_hosts
def test_clone(host):
    model, arguments = host.estimator(logger(host, 5))
    first = assert_promise(host, model.fit(TRAIN.x, TRAIN.y, **arguments(VALID)))
    assert assert_promise(host, clone(model).fit(TRAIN.x, TRAIN.y, **arguments(VALID))) == first


@both_hosts
@pytest.mark.parametrize("backend", ["threading", "loky"])
def test_grid_search(host, backend):
    import joblib

    def promise_holds(model, *_):
        return assert_promise(host, model).mcc

    model, arguments = host.estimator(logger(host, 5))
    grid = {"max_depth": [2, 3, 5]}
    scoring = promise_holds if backend == "threading" else None
    search = GridSearchCV(model, grid, scoring=scoring, cv=3, n_jobs=2, error_score="raise")
    with joblib.parallel_backend(backend):
        search.fit(TRAIN.x, TRAIN.y, **arguments(VALID))
    assert_promise(host, search.best_estimator_)


@both_hosts
def test_frames_with_categorical_columns(host):
    def as_frame(part):
        size = pd.cut(part.x[:, 0], [-9, -1, 0, 1, 2, 9], labels=list("cadbe")).as_unordered()
        return part._replace(x=pd.DataFrame({"size": size, "p": part.x[:, 1], "q": part.x[:, 2]}))

    options = {} if host is LGB else {"enable_categorical": True}
    model = fit(host, logger(host, 5), train=as_frame(TRAIN), valid=as_frame(VALID), **options)
    assert_promise(host, model, as_frame(VALID))
    assert_promise(host, model.booster_ if host is LGB else model.get_booster(), as_frame(VALID))


@both_hosts
def test_a_custom_objective(host):
    model = fit(host, logger(host, 5), objective=logistic_loss)
    point = assert_promise(host, model)
    assert assert_promise(host, model.booster_ if host is LGB else model.get_booster()) == point


@both_hosts
def test_dart(host):
    options = {"boosting_type": "dart"} if host is LGB else {"booster": "dart", "rate_drop": 0.2}
    log = logger(host, 5)
    assert assert_promise(host, fit(host, log, **options)) == log.best


@both_hosts
def test_one_class_warns_once(host):
    with pytest.warns(UserWarning, match="only one class") as caught:
        fit(host, logger(host, 3), valid=VALID._replace(y=0 * VALID.y))
    assert sum("one class" in str(warning.message) for warning in caught) == 1


@both_hosts
def test_an_unfitted_estimator(host):
    with pytest.raises(ValueError, match="fit"):
        host.ours.operating_point(host.estimator()[0])


@pytest.mark.parametrize("classes", [["fine", "fraud"], [1, 2], [-1, 1], [False, True]])
def test_lightgbm_predicts_its_own_labels(classes):
    def relabel(part):
        return part._replace(y=np.array(classes)[part.y])

    model = fit(LGB, logger(LGB, 5), train=relabel(TRAIN), valid=relabel(VALID))
    plain = LGB.ours.predict(fit(LGB, logger(LGB, 5)), VALID.x)
    assert LGB.ours.predict(model, VALID.x).tolist() == [classes[flag] for flag in plain]


@pytest.mark.skipif(not LGB.has_eval_x, reason="eval_X came with LightGBM 4.7")
@pytest.mark.parametrize("classes", [[0, 1], [1, 2], [-1, 1], [-1, 0], [-5, 1], [3, 7]])
def test_lightgbm_eval_x_and_eval_y(classes):
    log, classes = logger(LGB, 5), np.array(classes)
    model, arguments = LGB.estimator(log)
    options = {**arguments(VALID), "eval_set": None, "eval_X": VALID.x, "eval_y": classes[VALID.y]}
    model.fit(TRAIN.x, classes[TRAIN.y], **options)
    plain = fit(LGB, logger(LGB, 5))
    assert log.best == LGB.ours.operating_point(plain)
    assert (LGB.ours.predict(model, VALID.x) == classes[LGB.ours.predict(plain, VALID.x)]).all()


@both_hosts
def test_an_array_after_fitting_on_a_frame(host):
    train, valid = (p._replace(x=pd.DataFrame(p.x, columns=list("abcdef"))) for p in (TRAIN, VALID))
    model = fit(host, logger(host, 5), train=train, valid=valid)
    assert_promise(host, model)
    with pytest.raises(ValueError, match=r"5 (columns|features)|is 5"):
        host.ours.predict(model, VALID.x[:, :5])
