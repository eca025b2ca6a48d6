"""The metric and the logger under `xgb.train` and `lgb.train`."""

import copy
import gc
import math
import pickle
import weakref
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest
from checks import assert_is_cut, run_python
from hosts import OTHER, TRAIN, VALID, WEIGHTED, assert_promise, both_hosts, logger
from routes import spy_on

from boostmetrics._training import eval_sets

pytestmark = both_hosts


def mccs(log, name="valid"):
    return [point.mcc for point in log.history[name]]


@pytest.mark.parametrize("part", [VALID, WEIGHTED], ids=["plain", "weighted"])
def test_every_round_is_exact(host, part):
    log, results = logger(host), {}
    model = host.train(log, host.recorder(results), rounds=8, sets={"a": OTHER, "b": part})
    for name, rows in ("a", OTHER), ("b", part):
        assert len(log.history[name]) == 8
        for n_rounds, point in enumerate(log.history[name], 1):
            scores = host.scores(model, rows.x, n_rounds)
            assert_is_cut(point, oracle.best(rows.y, scores, rows.weights))
        assert results[name]["MCC"] == pytest.approx(mccs(log, name), abs=1e-6)
        assert len(results[name]) == 2  # The host's own metric and ours, but no threshold.
    assert assert_promise(host, model, part) == log.history["b"][-1]


def test_the_metric_works_alone(host):
    results = {}
    model = host.train(host.recorder(results), rounds=5, sets={"valid": WEIGHTED})
    _, *cells = oracle.best(WEIGHTED.y, host.scores(model, WEIGHTED.x), WEIGHTED.weights)
    assert results["valid"]["MCC"][-1] == pytest.approx(oracle.mcc(*cells), abs=1e-6)
    with pytest.raises(ValueError, match="carries no threshold"):
        host.ours.operating_point(model)


@pytest.mark.parametrize(("patience", "rounds"), [(1, 200), (6, 200), (100, 40)])
def test_the_model_is_cut_to_the_best_round(host, patience, rounds):
    log = logger(host, patience)
    model = host.train(log, rounds=rounds)
    assert log.best_n_rounds == np.argmax(mccs(log)) + 1 == host.n_rounds(model)
    assert min(rounds, log.best_n_rounds + patience) <= len(mccs(log)) < 200
    assert assert_promise(host, model) == log.best


def test_the_earliest_of_equal_rounds_wins(host):
    easy = TRAIN._replace(x=np.c_[TRAIN.y, TRAIN.y].astype(float))
    log = logger(host, 4)
    model = host.train(log, train=easy, sets={"valid": easy._replace()})
    assert mccs(log) == [1.0] * 5
    assert log.best_n_rounds == host.n_rounds(model) == 1


def test_a_gain_below_the_hosts_rounding_counts(host):
    # A heavy pair of rows that cannot be told apart makes every MCC smaller than six decimals show.
    x = np.vstack([VALID.x, np.tile([-3.0, 0, 0, 0, 0, 0], (2, 1))])
    part = VALID._replace(
        x=x, y=np.append(VALID.y, [0, 1]), weights=np.append([1] * 1000, [1e18] * 2)
    )
    log = logger(host, 10)
    host.train(log, sets={"valid": part}, params={"max_depth": 1})
    assert 0 < max(mccs(log)) < 1e-7
    assert log.best_n_rounds == np.argmax(mccs(log)) + 1 > 1


def test_min_delta(host):
    log = logger(host, 3, min_delta=0.9)
    host.train(log)
    assert (log.best_n_rounds, len(mccs(log))) == (1, 4)


@pytest.mark.parametrize(
    ("sets", "dataset", "watched"),
    [
        ({"valid": VALID, "train": TRAIN}, None, "valid"),
        ({"Training": TRAIN, "a": VALID, "b": OTHER}, None, "b"),
        ({"a": VALID, "b": OTHER}, "a", "a"),
        ({"train": TRAIN, "a": VALID}, "train", "train"),
    ],
)
def test_the_watched_set(host, sets, dataset, watched):
    log = logger(host, 5, dataset=dataset)
    model = host.train(log, sets=sets)
    assert set(log.history) == set(sets)
    assert log.best.mcc == max(mccs(log, watched))
    assert assert_promise(host, model, sets[watched]) == log.best


def test_a_logger_can_be_used_again(host):
    used, fresh = logger(host, 5), logger(host, 5)
    first = host.train(used, sets={"other": OTHER})
    host.train(used)
    host.train(fresh)
    assert (used.history, used.best_n_rounds) == (fresh.history, fresh.best_n_rounds)
    assert_promise(host, first, OTHER)


def test_one_logger_in_concurrent_trainings(host):
    log, parts = logger(host, 5), [VALID, OTHER, WEIGHTED] * 2
    with ThreadPoolExecutor(3) as pool:
        models = list(pool.map(lambda part: host.train(log, sets={"valid": part}), parts))
    for model, part in zip(models, parts, strict=True):
        alone = logger(host, 5)
        host.train(alone, sets={"valid": part})
        assert assert_promise(host, model, part) == alone.best


def test_each_round_is_searched_once_even_for_two_loggers(host, monkeypatch):
    calls = spy_on(monkeypatch, eval_sets, "tune_round")
    first, second = logger(host, dataset="a"), logger(host)
    host.train(first, second, rounds=7, sets={"a": VALID, "b": OTHER})
    assert len(calls) == 14
    assert first.history == second.history
    assert first.best != second.best


def test_nothing_keeps_the_model_alive(host):
    log = logger(host)
    model = weakref.ref(host.train(log, rounds=3))
    gc.collect()
    assert model() is None


def test_printing(host, capsys):
    name = "100%s{0}$"
    log = logger(host, 100, period=2)
    host.train(log, rounds=5, sets={name: VALID})
    second, fourth = log.history[name][1::2]
    assert capsys.readouterr().out.splitlines() == [
        f"round 2  {name}: MCC {second.mcc:.5f} at threshold {second.threshold:.6g}",
        f"round 4  {name}: MCC {fourth.mcc:.5f} at threshold {fourth.threshold:.6g}",
        f"kept round {log.best_n_rounds} of 5  {name}: MCC {log.best.mcc:.5f} "
        f"at threshold {log.best.threshold}",
    ]
    host.train(logger(host, 2))
    assert capsys.readouterr().out == ""


def test_to_frame(host):
    log = logger(host)
    host.train(log, rounds=3, sets={"a": VALID, "b": OTHER})
    frame = log.to_frame()
    assert frame["dataset"].tolist() == list("aaabbb")
    assert frame["round"].tolist() == [1, 2, 3] * 2
    assert frame["mcc"].tolist() == mccs(log, "a") + mccs(log, "b")
    assert frame["tn"].iloc[-1] == log.history["b"][-1].tn


def test_two_class_softmax(host):
    log = logger(host, 5)
    model = host.train(log, params={"objective": host.softmax, "num_class": 2})
    assert_is_cut(log.best, oracle.best(VALID.y, host.scores(model, VALID.x)[:, 1]))
    assert assert_promise(host, model) == log.best


def test_one_class_scores_zero_and_warns_once(host):
    log = logger(host, 3)
    with pytest.warns(UserWarning, match="only one class") as caught:
        host.train(log, sets={"valid": VALID._replace(y=0 * VALID.y)})
    assert len(caught) == 1
    assert mccs(log) == [0] * 4


def test_stopping_follows_the_limits(host):
    limits = {"max_flagged": 0.03, "min_precision": 0.5}
    log = logger(host, 8)
    model = host.train(log, metric=host.ours.MCCMetric(**limits))
    assert_is_cut(log.best, oracle.best(VALID.y, host.scores(model, VALID.x), **limits))
    assert assert_promise(host, model).mcc == max(mccs(log))


@pytest.mark.filterwarnings("error")
def test_training_goes_on_after_rounds_that_meet_no_limit(host):
    log = logger(host, 20)
    host.train(log, metric=host.ours.MCCMetric(max_flagged=0.002), params={"max_depth": 2})
    assert (log.history["valid"][0].threshold, mccs(log)[0]) == (math.inf, 0)
    assert log.best.mcc > 0


@pytest.mark.parametrize("patience", [None, 3])
def test_ending_on_a_round_that_meets_no_limit_warns(host, patience):
    impossible = host.ours.MCCMetric(min_recall=1, max_fpr=0)
    with pytest.warns(UserWarning, match="no threshold met the limits") as caught:
        model = host.train(logger(host, patience), rounds=5, metric=impossible)
    assert len(caught) == 1
    point = host.ours.operating_point(model)
    assert (point.threshold, point.tp, point.fp, point.fn) == (math.inf, 0, 0, VALID.y.sum())
    with pytest.warns(UserWarning, match="flags nothing"):
        assert not host.ours.predict(model, VALID.x).any()


def test_clear_errors(host):
    with pytest.raises(ValueError, match=r"no MCC from mcc_eval.*=mcc_eval"):
        host.train(logger(host), metric=None)
    with pytest.raises(ValueError, match="needs an evaluation set"):
        host.train(logger(host), sets={})
    with pytest.raises(ValueError, match=r"dataset='vaild' is not .*\['valid'\]"):
        host.train(logger(host, dataset="vaild"))
    with pytest.raises(ValueError, match=r"only the training set.*dataset='train'"):
        host.train(logger(host), sets={"train": TRAIN})
    with pytest.raises(ValueError, match="soft labels"):
        host.train(sets={"valid": VALID._replace(y=VALID.y / 2)})
    with pytest.raises(TypeError, match="Booster or a fitted estimator"):
        host.ours.operating_point({})
    with pytest.raises(ValueError, match="has seen no round"):
        _ = logger(host).best


def test_a_metric_that_only_shares_the_name_is_refused(host):
    def impostor(scores, dataset):
        return ("MCC", 0.123, True)[: 3 if host.held_out == "valid" else 2]

    with pytest.raises(ValueError, match="no MCC from mcc_eval"):
        host.train(logger(host), metric=impostor)


def test_a_wrapper_that_changes_the_scale_is_refused(host):
    with pytest.raises(ValueError, match="other scores than the model predicts"):
        host.train(logger(host), metric=lambda scores, rows: host.ours.mcc_eval(scores / 2, rows))


@pytest.mark.parametrize(
    "options",
    [
        {"early_stopping_rounds": 0},
        {"early_stopping_rounds": 2.5},
        {"min_delta": -1},
        {"min_delta": math.nan},
        {"period": -1},
        {"dataset": 0},
    ],
)
def test_bad_logger_options(host, options):
    with pytest.raises((ValueError, TypeError), match=next(iter(options))):
        host.ours.ThresholdLogger(**options)


@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda it: pickle.loads(pickle.dumps(it))])
def test_copies_of_metric_and_logger_work(host, duplicate):
    log, metric = logger(host, 4, min_delta=0.001), host.ours.MCCMetric(n_jobs=1, min_recall=0.9)
    host.train(log, metric=metric)
    twin = duplicate(log)
    assert (twin.history, twin.best, repr(twin)) == (log.history, log.best, repr(log))
    host.train(twin, metric=duplicate(metric))
    assert twin.history == log.history


def test_an_adapter_without_its_host_says_what_to_install(host):
    name = host.ours.__name__.split(".")[1]
    code = f"""
import sys
sys.modules["{name}"] = None
try:
    import boostmetrics.{name}
except ImportError as error:
    print(error)
"""
    assert f"pip install {name}" in run_python("-c", code)
