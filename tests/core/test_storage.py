"""Saving and loading, and the samples that every later release must still open."""

import copy
import json
import logging
import math
import pickle
import re
from pathlib import Path

import joblib
import numpy as np
import pytest
import xgboost as xgb
from hosts import LGB, VALID, XGB, assert_promise, both_hosts, fit, logger, native_loss

from boostmetrics import Cost, OperatingPoint
from boostmetrics.lightgbm._text import read_from_text, write_into_text

STORED = Path(__file__).parents[1] / "stored" / "v1"


@pytest.mark.parametrize("suffix", ["json", "ubj"])
@pytest.mark.parametrize(
    "params",
    [
        {},
        {"objective": native_loss},
        {"booster": "dart", "rate_drop": 0.3},
        {"booster": "gblinear"},
    ],
)
@pytest.mark.filterwarnings("ignore:(?s).*are not used")
def test_xgboost_model_files(tmp_path, suffix, params):
    log, path = logger(XGB, 5), tmp_path / f"model.{suffix}"
    XGB.train(log, params=params).save_model(path)
    estimator = xgb.XGBClassifier()
    estimator.load_model(path)
    for model in xgb.Booster(model_file=path), estimator:
        assert assert_promise(XGB, model) == log.best


@both_hosts
@pytest.mark.parametrize("as_estimator", [False, True])
def test_pickle_and_joblib(host, as_estimator, tmp_path):
    log = logger(host, 5)
    model = fit(host, log) if as_estimator else host.train(log)
    joblib.dump(model, tmp_path / "model.joblib")
    for loaded in pickle.loads(pickle.dumps(model)), joblib.load(tmp_path / "model.joblib"):
        assert assert_promise(host, loaded) == log.best


@both_hosts
@pytest.mark.filterwarnings("ignore:.*flags nothing")
def test_an_infinite_threshold_survives(host):
    model = host.train(logger(host), rounds=2, metric=host.ours.MCCMetric(max_flagged=0))
    loaded = pickle.loads(pickle.dumps(model))
    assert host.ours.operating_point(loaded).threshold == math.inf
    json.dumps(record_of(loaded), allow_nan=False)


def record_of(model):
    if isinstance(model, xgb.Booster):
        return json.loads(model.attr("boostmetrics"))
    return json.loads(read_from_text(model))


@both_hosts
@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"version": 99}, "version 99, which is newer.*Upgrade"),
        ({"version": "1"}, "damaged"),
        ({"format": "other"}, "damaged"),
        ({"margin": "yes"}, "damaged"),
        ({"sigmoid": 0}, "sigmoid, 0, is not positive and finite"),
        ({"sigmoid": "inf"}, "not positive and finite"),
        ({"rounds": []}, "damaged"),
        ({"rounds": [{"n_rounds": 2}]}, "damaged: 'fingerprint' is missing"),
        ({"rounds": 5}, "damaged"),
    ],
)
def test_damaged_or_newer_records(host, change, message):
    model = host.train(logger(host), rounds=2)
    set_record(model, {**record_of(model), **change})
    with pytest.raises(ValueError, match=message):
        host.ours.operating_point(model)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ('"version": 3', '"version": 99', "newer"),
        ("}", "", "damaged"),
        ('"tn"', '"nt"', "'tn' is missing"),
        ("0.5", "NaN", "damaged"),
        ("0.5", '"0.5"', "damaged"),
        ("0.5", "null", "damaged"),
        ("44", "-44", "damaged"),
        ("44", "true", "damaged"),
    ],
)
def test_damaged_or_newer_points(old, new, message):
    with pytest.raises(ValueError, match=message):
        OperatingPoint.from_json(OperatingPoint(0.5, 1, 2, 3, 44).to_json().replace(old, new))


# The samples' models were trained on these rows, where the label is "x is 8 or 9, or row 0".
ROWS = (np.arange(200.0) % 10).reshape(-1, 1)
FLAGS = (ROWS[:, 0] >= 8).tolist()


def test_stored_point():
    point = OperatingPoint.from_json((STORED / "point.json").read_text())
    assert point == OperatingPoint(-math.inf, 0.1 + 0.2, 2.0, 0.0, 0.0)


def test_stored_xgboost_model():
    model = xgb.Booster(model_file=STORED / "xgboost.json")
    assert XGB.ours.operating_point(model) == OperatingPoint(0.6230793595314026, 40, 0, 1, 159)
    assert XGB.ours.predict(model[:1], ROWS).tolist() == FLAGS


def test_stored_lightgbm_model():
    model = pickle.loads((STORED / "lightgbm.pickle").read_bytes())
    assert LGB.ours.operating_point(model) == OperatingPoint(0.3706508525038994, 40, 0, 1, 159)
    assert LGB.ours.predict(model, ROWS).tolist() == FLAGS


def test_stored_objects():
    stored = pickle.loads((STORED / "objects.pickle").read_bytes())
    assert stored["point"] == OperatingPoint(0.25, 1, 2, 3, 4)
    assert (stored["curve"].roc_auc, stored["curve"].best.threshold) == (0.75, 4)
    assert stored["assessment"].mcc_interval == (0.1, 0.9)
    for host in "xgboost", "lightgbm":
        metric, log = stored[host]
        assert repr(metric) == "MCCMetric(n_jobs=1, max_fpr=0.5)"
        assert (log.period, log.best_n_rounds, log.best.tp, len(log.history["valid"])) == (
            0,
            1,
            40,
            2,
        )


DROP = object()
JUNK = DROP, None, True, -1, 1.5, 10**400, math.nan, "", "x" * 10_000, [], [[]], {}, {"a": 1}


def edits(data):
    """Every copy of plain `data` with one value, at any depth, replaced by junk or dropped."""
    for key in data if isinstance(data, dict) else range(len(data)):
        deeper = edits(data[key]) if isinstance(data[key], dict | list) else ()
        for value in *JUNK, *deeper:
            edited = copy.copy(data)
            edited[key] = value
            if value is DROP:
                del edited[key]
            yield edited


def count_refused(use, stored):
    """`use` must take each edit of `stored` in its stride, or raise a short `ValueError`."""
    messages = []
    for edited in edits(stored):
        try:
            use(edited)
        except ValueError as error:
            messages.append(str(error))
    assert max(map(len, messages)) < 600
    expected = re.compile("damaged|newer|only for rounds|not those")
    assert [each for each in messages if not expected.search(each)] == []
    return len(messages)


@both_hosts
def test_a_damaged_logger_raises_value_error_or_works(host):
    log = logger(host, 2, metric="MCC", logger=logging.getLogger("training"))
    host.train(log, rounds=2)
    state = log.__getstate__()

    def use(edited):
        twin = type(log).__new__(type(log))
        twin.__setstate__(edited)
        assert twin.best in twin.history["valid"]
        assert twin.best_n_rounds in twin.to_frame()["round"].tolist()
        assert repr(pickle.loads(pickle.dumps(twin))) == repr(twin)

    use(state)
    assert count_refused(use, state) > 300


@both_hosts
def test_a_damaged_metric_raises_value_error_or_works(host):
    metric = host.ours.ThresholdMetric(Cost(1, 5), n_jobs=1, smooth=True, max_fpr=0.5)

    def use(edited):
        twin = type(metric).__new__(type(metric))
        twin.__setstate__(edited)
        twin(np.array([0, 0, 1]), np.array([0.1, 0.2, 0.3]))

    use(metric.__getstate__())
    assert count_refused(use, metric.__getstate__()) > 80


def set_record(model, record):
    if isinstance(model, xgb.Booster):
        model.set_attr(boostmetrics=json.dumps(record))
    else:
        write_into_text(model, json.dumps(record))


@both_hosts
@pytest.mark.filterwarnings("ignore:.*flags nothing")
def test_a_damaged_record_raises_value_error_or_works(host):
    model = host.train(logger(host), rounds=1)

    def use(edited):
        set_record(model, edited)
        host.ours.operating_point(model).to_json()
        if edited.get("offset") is not True:
            host.ours.predict(model, VALID.x[:3])

    assert count_refused(use, record_of(model)) > 200


@both_hosts
def test_pickles_that_hold_no_metric_or_logger_need_no_boostmetrics(host):
    estimator = fit(host, logger(host), n_estimators=2)
    assert b"boostmetrics." + host.ours.__name__.split(".")[1].encode() not in pickle.dumps(
        estimator if host is LGB else estimator.get_booster()
    )
    assert (b"boostmetrics.xgboost" in pickle.dumps(estimator)) == (host is XGB)
